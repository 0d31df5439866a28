"""Read a cropping plan from any table, as people type it."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from etmap.crops.catalogue import KC_COLUMNS, STAGE_COLUMNS, crops_named, shortest_season
from etmap.crops.decades import YEAR, date_label
from etmap.crops.plan import CroppingPlan
from etmap.crops.plan_tables.columns import (
    HECTARES_IN,
    PLAN_COLUMNS,
    SIZE_COLUMNS,
    cell_number,
    header_unit,
)
from etmap.crops.plan_tables.dates import read_days, says_all_year, unread_dates
from etmap.crops.plan_tables.sheets import Rows, crop_rows, table_as_told
from etmap.crops.planned import PlannedCrop
from etmap.crops.season import PADDY_COLUMNS
from etmap.crops.soil.roots import SOIL_COLUMNS
from etmap.errors import Finding, InputError, some_of
from etmap.settings.reading import TableOptions
from etmap.tables.numbers import (
    DECIMAL_MARKS,
    shown_mark,
    without_doubt,
)
from etmap.tables.read import Table, TableSource
from etmap.tables.spelling import words

_FIGURES = (
    *(*KC_COLUMNS, *STAGE_COLUMNS, "days", "height", "cover", "efficiency"),
    *(*PADDY_COLUMNS, *SOIL_COLUMNS),
)
_LEAST_PERCENT = {"cover": 1, "efficiency": 10, "depletion": 5}
# Headers of columns that say nothing of a crop, as those of a layer of places.
_REMARKS = re.compile(
    r"(?i)(note|remark|comment).*|seasons?|(s[rl]?\W*)?(no|#)\W*|lat(itude)?|lon(gitude)?|cca.*"
)
_BARE_AREA = re.compile(r"(?i)((crop|cropped|planted).)?(area|superficie|surface|land)")
_FLOODING = ("layer_mm", "percolation_mm_day")
_LONG_SEASON = 200  # days; sugarcane, banana and cassava are never ripe sooner
_HALF_A_MONTH = 16  # days, by which a harvest that is given as a month alone may be out


def read_plan(
    source: TableSource, date_order: str | None = None, *, reading: TableOptions | None = None
) -> CroppingPlan:
    """Read a cropping plan.

    Parameters
    ----------
    source : path or DataFrame
        A table with a row for each crop, and any of `PLAN_COLUMNS`.
    date_order : {"dmy", "mdy"}, optional
        Settles dates such as `01/11`.
    reading : TableOptions, optional
        The run's `sheet`, `encoding` and `decimal`. They may be meant for the records, so each
        settles only what the plan leaves open.

    Returns
    -------
    CroppingPlan
        Its `findings` name every sheet, row, column and cell that was not used.
    """
    reading = reading or TableOptions()
    table, used_options = table_as_told(source, reading)
    rows, skipped = crop_rows(table)
    size = next((name for name in SIZE_COLUMNS if name in table.columns), "share")
    if size != "share" and reading.decimal:
        if (settled := _with_mark(table, rows, size, reading.decimal)) != rows:
            used_options.add("decimal")
        rows = settled
    # Whatever cannot be read is passed over at first, so that one run lists every mistake.
    mistakes: list[str] = []
    planting, lengths = _dates(table, rows, date_order, mistakes)
    shares = _sizes(table, rows, size, mistakes)
    zones = _zones(table, rows, mistakes)
    findings = [*table.findings, *skipped, *_unused_columns(table, size)]
    labels, crops = _labels(rows, planting, zones), []
    for line, row in rows.items():
        place, days = table.place(line), planting.get(line)
        figures = _figures(table, line, row, mistakes)
        unused = _unused_cells(row, figures, has_both_dates=line in lengths)
        for name, why in unused.items():
            figures.pop(name, None)
            header = table.columns[name].header if name in table.columns else name
            findings.append(
                Finding("plan-cell-unused", f"{place}: {header} was not used, as {why}.")
            )
        with _noting(mistakes):
            if line in lengths and "harvest" not in unused:
                figures["days"] = _season_days(row, lengths[line], figures, place)
            crop = PlannedCrop(
                row["crop"],
                labels[line],
                days.start if days else None,
                shares.get(line, 0),
                figures,
                place,
                planting_days=len(days) if days else 1,
                zone=zones.get(line, ""),
            )
            crops.append(crop)
    if mistakes:
        raise InputError("\n".join(dict.fromkeys(mistakes)))
    findings += _doubtful_area_unit(table, rows, shares)
    return CroppingPlan(
        table.name, tuple(crops), size != "share", tuple(findings), frozenset(used_options)
    )


@contextmanager
def _noting(mistakes: list[str]) -> Iterator[None]:
    """Add a refusal to the list, and go on."""
    try:
        yield
    except InputError as error:
        mistakes.append(str(error))


def _dates(
    table: Table, rows: Rows, date_order: str | None, mistakes: list[str]
) -> tuple[dict[int, range], dict[int, int]]:
    """As `read_days`. A row whose dates are mistakes gets any day, so that its crop is checked."""
    readable = {}
    for line, row in rows.items():
        unread = unread_dates(row)
        for name in unread:
            mistakes.append(
                f"{table.place(line)}: {name} {row[name]!r} is no date. Write it as 15 Nov."
            )
        if not unread:
            readable[line] = row
    with _noting(mistakes):
        planting, lengths = read_days(readable, table.place, date_order)
        return dict.fromkeys(rows.keys() - readable.keys(), range(1)) | planting, lengths
    return dict.fromkeys(rows, range(1)), {}


def _sizes(table: Table, rows: Rows, size: str, mistakes: list[str]) -> dict[int, float]:
    """Each crop's hectares, or its part of the land."""
    if size not in table.columns:
        if len({row.get("zone") for row in rows.values()}) < len(rows):
            others = f" Columns not recognised: {some_of(table.unused, 8)}." if table.unused else ""
            mistakes.append(
                f"{table.name}: has no column `share`, with each crop's % of the area.{others}"
            )
        return dict.fromkeys(rows, 1.0)
    sizes = {}
    for line in rows:
        with _noting(mistakes):
            sizes[line] = _required(table, rows, line, size)
    if len(sizes) < len(rows):
        return sizes
    for zone in dict.fromkeys(row.get("zone") for row in rows.values()):
        if not any(sizes[line] for line, row in rows.items() if row.get("zone") == zone):
            where = f" in {zone}" if zone else ""
            mistakes.append(
                f"{table.name}: every crop{where} has a share of 0, so nothing is grown."
            )
    if size == "share":
        return _shares(table, rows, sizes, mistakes)
    return {line: area * HECTARES_IN[size] for line, area in sizes.items()}


def _figures(
    table: Table, line: int, row: Mapping[str, str], mistakes: list[str]
) -> dict[str, float]:
    """A row's numbers, with `cover` in % and other parts as shares, however they were typed."""
    figures = {}
    for name in [name for name in _FIGURES if name in row]:
        with _noting(mistakes):
            figures[name] = cell_number(table, line, name, row[name])
    for name, least in _LEAST_PERCENT.items():
        if name not in figures:
            continue
        if figures[name] <= 1 and "%" not in row[name]:
            figures[name] *= 100
        if figures[name] < least:
            del figures[name]
            mistakes.append(
                f"{table.place(line)}: {table.columns[name].header} {row[name]!r} is impossible. "
                f"It should be from {least} to 100 %."
            )
    for name in figures.keys() & {"efficiency", "depletion"}:
        figures[name] /= 100
    return figures


def _unused_cells(
    row: Mapping[str, str], figures: Mapping[str, float], *, has_both_dates: bool
) -> dict[str, str]:
    """The cells that do not apply to a row's crop, as when a column was filled down, and why."""
    crop, entries = row["crop"], crops_named(row["crop"])
    growth = entries[0].growth if entries else "unknown"
    why = "the row has the whole date in another column"
    unused = {name: why for name in row if name.startswith(("planting_", "harvest_"))}
    if growth not in ("paddy", "unknown"):
        unused |= {name: f"{crop} is not flooded" for name in _FLOODING if figures.get(name)}
    if "harvest" not in row:
        return unused
    if says_all_year(row["harvest"]):
        if growth not in ("evergreen", "forage"):
            unused["harvest"] = f"{row['harvest']!r} is no date, and {crop} has a season"
    elif growth == "evergreen":
        unused["harvest"] = f"{crop} needs water all year"
    elif not has_both_dates:
        unused["harvest"] = f"{crop} has no date in the planting column to start its season"
    return unused


def _season_days(
    row: Mapping[str, str], to_harvest: int, figures: Mapping[str, float], place: str
) -> float:
    """A season's length, given the days until its harvest date comes round."""
    if "days" in figures:
        if _HALF_A_MONTH < (figures["days"] - to_harvest) % YEAR < YEAR - _HALF_A_MONTH:
            raise InputError(
                f"{place}: the season has {figures['days']:g} days, but harvest "
                f"{row['harvest']!r} gives it {to_harvest}. Correct or remove one of them."
            )
        return figures["days"]
    # Cane that is planted in February and cut in March has stood for thirteen months.
    entries, tabled = crops_named(row["crop"]), shortest_season(row["crop"])
    is_slow = tabled > _LONG_SEASON and not entries[0].is_perennial
    if is_slow and to_harvest < min(_LONG_SEASON, 0.7 * tabled):
        return to_harvest + YEAR
    return to_harvest


def _with_mark(table: Table, rows: Rows, size: str, decimal: str) -> Rows:
    """The rows with areas such as `1,250` settled, unless the plan shows its own decimal mark."""
    if shown_mark(
        [row[name] for row in rows.values() for name in (size, *_FIGURES) if name in row]
    ):
        return rows
    is_text_file = table.row_word == "line"  # elsewhere, a point is that of a true number
    settled = {line: dict(row) for line, row in rows.items()}
    for row in settled.values():
        if size in row and (is_text_file or "," in row[size]):
            row[size] = without_doubt(row[size], DECIMAL_MARKS[decimal])
    return settled


def _shares(
    table: Table, rows: Rows, percent: dict[int, float], mistakes: list[str]
) -> dict[int, float]:
    """Each crop's part of the land. A spreadsheet's cell that shows 40% holds 0.4."""
    bare = [line for line, row in rows.items() if "%" not in row["share"] and percent[line]]
    unit = header_unit(table, "share")
    small = [line for line in bare if percent[line] <= 1 and (unit is None or unit.scale == 1)]
    if len(small) == sum(map(bool, percent.values())):
        return percent
    for line in small:
        if percent[line] < 1 or len(small) == len(bare):
            mistakes.append(
                f"{table.place(line)}: share {rows[line]['share']} could be {percent[line]:g} % or "
                f"{100 * percent[line]:g} %. Write it with a % sign."
            )
    return {line: value / 100 for line, value in percent.items()}


def _required(table: Table, rows: Rows, line: int, name: str) -> float:
    if name not in rows[line]:
        raise InputError(
            f"{table.place(line)}: {rows[line]['crop']} has no {PLAN_COLUMNS[name].meaning}."
        )
    return cell_number(table, line, name, rows[line][name])


def _zones(table: Table, rows: Rows, mistakes: list[str]) -> dict[int, str]:
    """Each row's zone, spelled as it was first. A plan has one for every row or for none."""
    spelled: dict[str, str] = {}
    zones = {
        line: spelled.setdefault(" ".join(words(row["zone"])), row["zone"].strip())
        for line, row in rows.items()
        if "zone" in row
    }
    if zones:
        lacking = [line for line in rows if line not in zones]
        mistakes += [f"{table.place(line)}: has no zone. Fill it in." for line in lacking]
    return zones


def _labels(rows: Rows, planting: Mapping[int, range], zones: Mapping[int, str]) -> dict[int, str]:
    """A name for each row that no other of its zone has, even as a file's: `maize 15 Jul`."""
    labels = {line: " ".join(row["crop"].split()) for line, row in rows.items()}
    dates = {line: date_label(days.start) for line, days in planting.items()}
    for suffixes in (dates, {line: f"({count})" for count, line in enumerate(rows, 1)}):
        keys = {line: (zones.get(line), file_stem(label)) for line, label in labels.items()}
        uses = Counter(keys.values())
        for line, label in labels.items():
            if uses[keys[line]] > 1 and line in suffixes:
                labels[line] = f"{label} {suffixes[line]}"
    return labels


def file_stem(label: str) -> str:
    """A crop's or a place's label as part of a file's name."""
    return "_".join(words(label))[-60:] or "_"


def _unused_columns(table: Table, size: str) -> Iterator[Finding]:
    """A misspelt column would quietly leave FAO-56's figure in place of the user's."""
    remarks = [header for header in table.unused if _REMARKS.fullmatch(header)]
    unknown = [header for header in table.unused if header not in remarks]
    before = f"{table.name}: these columns of the plan were not used"
    if unknown:
        yield Finding("plan-column-unused", f"{before}: {', '.join(unknown)}.")
    if remarks:
        yield Finding("plan-column-unused", f"{before}: {', '.join(remarks)}.", "note")
    for name in SIZE_COLUMNS:
        if name in table.columns and name != size:
            yield Finding(
                "plan-column-unused",
                f"{table.name}: {table.columns[name].header!r} was not used, as "
                f"{table.columns[size].header!r} says how much land each crop has.",
            )


def _doubtful_area_unit(table: Table, rows: Rows, shares: Mapping[int, float]) -> Iterator[Finding]:
    """Under a bare `Area`, hectares would pass for %."""
    header = table.columns["share"].header if "share" in table.columns else ""
    is_marked = any("%" in row.get("share", "") for row in rows.values())
    is_whole = round(sum(shares.values()), 2) == 1
    if _BARE_AREA.fullmatch(header) and not (is_marked or is_whole):
        yield Finding(
            "plan-area-unit",
            f"{table.name}: {header!r} was read as each crop's share of the scheme. Head it "
            "`area (ha)` if it is in hectares, or else `area (%)`.",
        )
