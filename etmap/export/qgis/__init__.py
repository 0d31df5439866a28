"""What QGIS opens: styles, the GeoPackage and the project."""
