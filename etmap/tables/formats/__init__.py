"""Cells from each kind of file: delimited text, workbooks, point layers and DataFrames."""
