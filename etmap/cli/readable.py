"""Results as a person reads them on a terminal. A pipe or a file gets the whole table as CSV."""

from collections.abc import Iterator

import pandas as pd

from etmap.errors import some_of
from etmap.messages import aligned, counted, option
from etmap.physics.calendar import MONTH_NAMES, days_in_month

_MOST_ROWS = 31  # a month of days
_MOST_LINES = 20
_LONGEST_NAME = 18
_MONTHS = [name[:3] for name in MONTH_NAMES]


def et0_lines(table: pd.DataFrame) -> Iterator[str]:
    """A few values one under another, or else each place's months side by side."""
    rows = _with_times(table)
    methods = ", ".join(map(str, rows["method"].dropna().unique()))
    if len(rows) <= _MOST_ROWS:
        yield f"ET0 in mm/day, by method: {methods}"
        yield from _listed(rows)
    else:
        means = " (means of the days)" if rows["date"].notna().any() else ""
        yield f"ET0 in mm/day{means}, by method: {methods}"
        yield from _by_month(rows)
    yield from _heights_from_dem(rows)
    yield _how_to_get_all(table)


def forecast_lines(table: pd.DataFrame) -> Iterator[str]:
    """The days ahead of the first few stations."""
    rows = _with_times(table)
    first = rows["station"].unique()[: max(_MOST_ROWS // int(rows["horizon"].max()), 1)]
    yield "Forecast ET0 in mm/day"
    yield from _listed(rows[rows["station"].isin(first)])
    yield _how_to_get_all(table)


def advice_lines(advice: pd.DataFrame) -> Iterator[str]:
    """What to give each zone on its last days."""
    days = advice.groupby("zone", observed=True).tail(
        max(_MOST_LINES // advice["zone"].nunique(), 1)
    )
    digits = 2 if days["irrigation"].max() >= 1 else 3
    columns = {
        "zone": days["zone"].astype(str),
        "day": days["date"].dt.strftime("%Y-%m-%d"),
        "uptake": _numbers(days["uptake"], digits),
        "give": _numbers(days["irrigation"], digits),
        "90 % interval": _intervals(days, "irrigation", digits),
    }
    yield f"Irrigation ({advice['unit'].iloc[0]})"
    yield from _lines(columns, left=2)
    yield _how_to_get_all(advice)


def _heights_from_dem(rows: pd.DataFrame) -> Iterator[str]:
    if "elevation_source" not in rows:
        return
    places = rows[rows["elevation_source"] == "dem"].drop_duplicates("station")
    if len(places):
        heights = map("{} ({:,.0f} m)".format, places["name"], places["elevation"])
        yield f"Height from the DEM: {_printable(some_of(heights))}."
        yield f"Give the true one with {option('at', 'LAT,LON,ELEVATION')} or an elevation column."


def _with_times(table: pd.DataFrame) -> pd.DataFrame:
    """The rows with a `date`, `year` (0 for normals), `month`, and their length in `days`."""
    rows = table.reindex(columns=table.columns.union(["date", "year", "month"], sort=False))
    date = pd.to_datetime(rows["date"])
    year = date.dt.year.fillna(rows["year"].astype(float))
    month = date.dt.month.fillna(rows["month"].astype(float))
    length = days_in_month(month.to_numpy(int), year.to_numpy(float))
    days = pd.Series(length, rows.index).mask(date.notna(), 1)
    names = rows["name"].astype("string").fillna("")
    names = names.mask(names == "", rows["station"].astype("string"))
    return rows.assign(date=date, year=year.fillna(0), month=month, days=days, name=names)


def _listed(rows: pd.DataFrame) -> Iterator[str]:
    years = rows["year"].map(lambda year: f" {year:.0f}" if year else "")
    months = rows["month"].map(lambda month: _MONTHS[int(month) - 1]) + years
    columns = {
        "place": rows["name"].mask(rows["station"].eq(rows["station"].shift()), ""),
        "when": rows["date"].dt.strftime("%Y-%m-%d").fillna(months),
        "ET0": _numbers(rows["et0"], 2),
        "90 % interval": _intervals(rows, "et0", 2),
    }
    if "rain" in rows:
        columns["rain, mm"] = _numbers(rows["rain"], 0)
    yield from _lines(columns, left=2)
    years = _years(rows).dropna(subset="total")
    for name, year, total in zip(years["name"], years["year"], years["total"], strict=True):
        when = f"in {year:.0f}" if year else "a year"
        yield f"{_printable(name)}: {total:,.0f} mm {when}"


def _by_month(rows: pd.DataFrame) -> Iterator[str]:
    years = _years(rows)
    shown = years.head(_MOST_LINES)
    dated = shown["year"].map(lambda year: f" {year:.0f}" if year else "")
    names = shown["name"].str[: _LONGEST_NAME - dated.str.len().max()] + dated
    months = {name: _numbers(shown[month], 1) for month, name in enumerate(_MONTHS, start=1)}
    yield from _lines({"": names, **months, "mm/year": _numbers(shown["total"], 0)}, left=1, gap=1)
    if len(years) > len(shown):
        yield f"  and {counted(len(years) - len(shown), 'more line')}"


def _years(rows: pd.DataFrame) -> pd.DataFrame:
    """A row for each place and year: its months' means, and its total if no day is missing."""
    keys, known = ["station", "name", "year"], rows["et0"].notna()
    rows = rows.assign(total=rows["et0"] * rows["days"], days=rows["days"].where(known))
    sums = rows.groupby(keys, sort=False, observed=True)[["total", "days"]].sum()
    means = rows.groupby([*keys, "month"], observed=True)["et0"].mean().unstack()
    years = sums.join(means.reindex(columns=range(1, 13))).reset_index()
    february = days_in_month(2, years["year"].where(years["year"] > 0).to_numpy(float))
    length = 365 - 28 + february
    return years.assign(total=years["total"].where(years["days"] == length))


def _numbers(values: pd.Series, digits: int) -> pd.Series:
    return values.map(lambda value: "" if pd.isna(value) else f"{value:z,.{digits}f}")


def _intervals(rows: pd.DataFrame, name: str, digits: int) -> pd.Series:
    low, high = (_numbers(rows[f"{name}_{end}"], digits) for end in ("low", "high"))
    return (low + " to " + high).where(low != "", "")


def _lines(columns: dict[str, pd.Series], *, left: int, gap: int = 2) -> Iterator[str]:
    columns = {name: texts for name, texts in columns.items() if (texts != "").any()}
    rows = (list(map(_printable, row)) for row in zip(*columns.values(), strict=True))
    return aligned([list(columns), *rows], numbers_from=left, gap=gap)


def _printable(text: str) -> str:
    """Users' text, less the codes that would steer the terminal."""
    return "".join(letter if letter.isprintable() else " " for letter in text)


def _how_to_get_all(table: pd.DataFrame) -> str:
    return f"Add -o FILE.csv for the whole table ({counted(len(table), 'row')})."
