"""A list of the user's own places, read as a table of sites is."""

import pandas as pd

from etmap.errors import InputError
from etmap.records.identity import mentions_in
from etmap.records.station_tables import sites_table
from etmap.settings.reading import TableOptions
from etmap.tables.files import find_files
from etmap.tables.frames import read_frame
from etmap.tables.headers import Lexicon
from etmap.tables.read import Source, read_cells, read_each
from etmap.variables import STATION_COLUMNS


def read_places(source: Source, options: TableOptions) -> pd.DataFrame:
    """`station`, `name`, `lat`, `lon` and `elevation` (NaN if not given), in the source's order."""
    lexicon = Lexicon(STATION_COLUMNS, options).with_any_sheet()
    if isinstance(source, pd.DataFrame):
        tables = [
            sites_table(read_frame(source, lexicon, name="the places", stem="place"), lexicon)
        ]
    else:
        tables = read_each(
            find_files(source),
            lambda file: [sites_table(cells, lexicon) for cells in read_cells(file, lexicon)],
            [],
        )
    places = [mention for table in tables for mention in mentions_in(table)[1]]
    low, high = STATION_COLUMNS["elevation"].limits
    for place in places:
        if not place.is_placed:
            raise InputError(f"{place.where}: {place.station} has no lat and lon. Fill them in.")
        if place.elevation < low or place.elevation > high:
            raise InputError(f"{place.where}: an elevation of {place.elevation:g} m is impossible.")
    return pd.DataFrame(
        [(p.station, p.name or p.station, p.lat, p.lon, p.elevation) for p in places],
        columns=["station", "name", "lat", "lon", "elevation"],
    )
