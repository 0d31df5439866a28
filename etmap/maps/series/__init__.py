"""Series of any length at places or over polygons, as a table and with no rasters."""
