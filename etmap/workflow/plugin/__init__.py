"""`etmap plugin`: the QGIS plugin's zip, and the dialogs that it describes."""
