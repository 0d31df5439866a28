"""Station records: from files to one checked `stationset.StationSet`.

`read.read_stations` runs these stages in order:

1. Cells: `etmap.tables` opens each file, and `sources` those in a program's or service's format.
2. Layout: `layouts` parts stacked tables, unstacks wide ones, and reads titles and file names.
3. Tables: `station_tables` picks the columns of weather, and `site_lists` those of positions.
4. Stations: `sites` finds each row's station, and where that stands.
5. Rows: `rows` joins all tables, `days` reduces hours to days, and `steps` tells days from months.
6. Checks: `checks` sets aside what cannot be true.

`aggregate` then turns days into months, and months into normals.
"""
