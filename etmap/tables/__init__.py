"""From files to typed tables, against any glossary of columns. Nothing here knows of stations.

`read.read_tables` runs these stages in order:

1. Files: `files` finds and opens them, within `limits`. `parts` names any that are skipped.
2. Cells: `delimited` and `frames` each give `cells.Cells`, the table as written.
   They find its header with `header_row`.
3. Columns: `headers` says what each header means, and `titles` adds what the text around it says.
4. Rows: `times` dates them, and `record_rows` tells records from totals and notes.
5. Values: `values` reads each column, in canonical units.

`table.interpret` runs stages 3 to 5 and gives a `table.Table`. `bounds` then sets impossible values
aside. `spelling`, `numbers` and `dates` parse single cells, and `subdaily` reduces hours to days.
"""
