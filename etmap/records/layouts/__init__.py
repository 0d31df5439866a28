"""The ways in which people arrange records, each brought to a long table with a row for each time.

`titles` parts tables that stand one under another, and reads what stands above each. `wide`
unstacks months that run across. `file_names` takes a station or year from the name of a file.
"""
