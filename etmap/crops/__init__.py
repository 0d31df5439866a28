"""Crop water on plain arrays, whether their places are stations, the user's own or a map's cells.

`plan_table` reads a `plan`. With the `catalogue` and the `stages` that fit a climate, the plan
gives each crop a `season`. Seasons and a `climate` give the `need`, and `study` makes its tables.
"""
