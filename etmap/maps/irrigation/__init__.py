"""Irrigation need from the sources of maps: in cells, at places and at stations."""
