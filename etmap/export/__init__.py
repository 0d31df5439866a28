"""Files that etmap writes: rasters, tables, QGIS projects, figures and the report."""
