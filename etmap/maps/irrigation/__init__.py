"""Irrigation need from the sources of maps.

Stations, places and cells differ only in where their `climate` comes from. A zone of a study is
one of some `points`, or the mean of the cells in part of a `region`.
"""
