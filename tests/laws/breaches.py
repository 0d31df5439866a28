"""Known breaches of the laws. Delete an entry when its cause is mended.

A pattern matches a test's name, a space and its parameters.
"""

_CELL = "test_et0_and_its_interval"
_OF_STATIONS = (
    "date_order elevation encoding interpolator lat lon neighbors "
    "no_screening power sheet sites step strict wind_height wmo_source"
)

BREACHES = {
    # One place and time has one value.
    "the model is fitted to a sample of the cells that a run happens to have": [
        "test_region_and_cell_size grids-*-temperatures-large",
        "test_region_and_cell_size mixed-normals-large",
        "test_derived_maps grids-*-temperatures",
        "test_derived_maps mixed-normals",
    ],
    "the period changes a grid's mean year, and the months beside its first and last": [
        "test_a_year_alone et0-grids-*-temperatures",
        "test_a_year_alone et0-grids-months-all",
        "test_a_year_among_fewer_years grids-*-temperatures",
        "test_a_year_among_fewer_years grids-months-all",
    ],
    "the period changes the stations' normals and anomalies": [
        "test_a_year_alone *-stations-*",
        "test_a_year_alone *-mixed-*",
        "test_a_year_among_fewer_years stations-*",
        "test_a_year_among_fewer_years mixed-*",
        "test_a_day_alone stations-*",
    ],
    "the February of a period of one leap year has 28 days of rain": ["test_a_year_alone rain-*"],
    # The form of the data does not matter.
    "the model gives a cell and a station slightly different values, and more so with gaps": [
        f"{_CELL} *-temperatures-*"
    ],
    "a cell's missing values are taken from the cells around it": [
        f"{_CELL} {fault}-all-{view}"
        for fault in ("short-gap", "long-gap", "no-tmin", "impossible-heat", "tmin-above-tmax")
        for view in ("normals-mean", "months-years", "days-days")
    ]
    + [f"{_CELL} {fault}-all-days-years" for fault in ("long-gap", "no-tmin")],
    "a cell that lacks an input for a while gets another estimate, and no interval": [
        f"{_CELL} {fault}-all-*"
        for fault in ("humidity-gap", "wind-gap", "negative-wind", "impossible-sun")
    ],
    "a cell's missing or negative rain is filled in": [
        "test_rain *-months-years",
        "test_rain *-days-years",
        "test_rain negative-rain-days-mean",
    ],
    "a lone station's rain is dropped altogether for one gap": [
        "test_rain *-normals-mean",
        "test_rain *-days-days",
    ],
    # Nothing vanishes.
    "a grid file with no variable that etmap knows is passed over": ["test_a_file grids-snow.nc-*"],
    "a place with no position is logged, but is not among the findings": ["test_a_place unplaced*"],
    "the region's findings are not passed on": ["test_a_zone *", "test_a_zone_of_a_batch"],
    "options are ignored where the files do not call for them": [
        *(f"test_an_option {name}-*" for name in ("decimal", "zone_field")),
        "test_an_option wmo_source-stations-*",
        "test_an_option wmo_source-mixed-*",
        "test_an_option site-*-check",
        "test_an_option warming-*-check",
        "test_an_option monthly_unit-*-water",
    ],
    "utf-16 for a file without a byte order mark raises UnicodeError": [
        "test_an_option encoding-stations-*"
    ],
    "options for stations are ignored where there are none": [
        *(f"test_an_option {name}-grids-*" for name in _OF_STATIONS.split()),
        *(f"test_an_option {name}-world-*" for name in _OF_STATIONS.split()),
        *(f"test_an_option {name}-world-*" for name in ("column", "missing", "unit")),
        "test_an_option max_distance-grids-*",
    ],
}
