"""The files of particular programs and weather services.

`services` lists what each service's headers mean, and most new layouts need only an entry there.
`recognition` applies an entry to a table, with any step from `adjustments` or `reanalysis`.
Formats that have no plain header have their readers in `crop_models`, `fao`, `texts` and `wmo`.
"""
