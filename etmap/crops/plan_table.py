"""Read a cropping plan from any table, as people type it."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from etmap.crops.catalogue import KC_COLUMNS, STAGE_COLUMNS, crops_named, shortest_season
from etmap.crops.decades import YEAR, date_label
from etmap.crops.plan import CroppingPlan, PlannedCrop
from etmap.crops.plan_dates import is_date, read_days, says_all_year, unread_dates, with_whole_dates
from etmap.crops.season import LONGEST_SEASON, PADDY_COLUMNS
from etmap.errors import Finding, InputError, LimitError, some_of
from etmap.settings.reading import TableOptions
from etmap.spatial.boundaries import read_layer
from etmap.tables.files import WORKBOOKS, NoRecordsError, find_files
from etmap.tables.numbers import (
    DECIMAL_MARKS,
    AmbiguousNumberError,
    parse_numbers,
    shown_mark,
    without_doubt,
)
from etmap.tables.read import Table, TableSource, read_tables
from etmap.tables.spelling import find_unit, is_blank, is_note, words
from etmap.variables import Unit, Variable, glossary


def _column(
    name: str, meaning: str, aliases: str, *units: Unit, limits: tuple[float, float] = (0, 0)
) -> Variable:
    return Variable(name, meaning, aliases, units, limits)


def _stage(name: str, stage: str, *short: str) -> Variable:
    forms = ("{}", "l {}", "days {}", "{} stage", "{} length", "{} stage length", "{} stage days")
    aliases = ", ".join(form.format(word) for word in (stage, *short) for form in forms)
    return _column(name, f"length of the {stage} stage", aliases, _DAYS, limits=_SEASON)


_DAYS, _SEASON, _KC = Unit("days", "d"), (0, LONGEST_SEASON), (0, 2)
_MM = Unit("mm"), Unit("cm", scale=10)
_PERCENT = Unit("%", "percent, pct"), Unit("fraction", "frac, 0-1", 100)
# fmt: off
PLAN_COLUMNS = glossary(
    _column("crop", "crop", "crops, crop name, crop type, cultivo, cultivos, culture, cultures, "
            "cultura, name"),
    _column("zone", "zone", "zone name, command, command name, canal, distributary, block, "
            "sector, zona, secteur"),
    _column("planting", "planting date", "planting date, plant date, planted, planted on, "
            "planting time, sowing, sowing date, sown, sown on, sow, "
            "sow date, sowing time, seeding, seeding date, transplanting, "
            "transplanting date, planting sowing date, start, start date, siembra, fecha siembra, "
            "semis, date semis, plantation, date plantation, plantio, data plantio, date, from"),
    _column("harvest", "harvest date", "harvest date, harvesting, harvesting date, harvested, "
            "end date, cosecha, fecha cosecha, recolte, date recolte, colheita"),
    _column("planting_month", "month of planting", "sowing month, start month"),
    _column("planting_day", "day of planting", "sowing day, start day, planting doy, sowing doy"),
    _column("harvest_month", "month of harvest", "end month"),
    _column("harvest_day", "day of harvest", "end day, harvest doy"),
    _column("share", "share of the area", "area share, share area, percent, percentage, pct, "
            "area percent, area percentage, percent area, area fraction, fraction, proportion, "
            "intensity, cropping intensity, crop share, land share, porcentaje, pourcentage, part, "
            "area, cropped area, crop area, planted area, superficie, surface, land",
            *_PERCENT, limits=(0, 100)),
    _column("area_ha", "area in hectares", "hectares, ha, area hectares, cropped area ha, "
            "crop area ha, planted area ha, superficie ha, surface ha", limits=(0, 1e8)),
    _column("area_acres", "area in acres", "acres, area acre, area ac, acreage", limits=(0, 1e8)),
    _column("efficiency", "irrigation efficiency", "irrigation efficiency, field efficiency, "
            "application efficiency, eff, eficiencia, efficience", *_PERCENT, limits=(0, 100)),
    _column("cover", "ground cover", "ground cover, canopy, canopy cover, cobertura",
            *_PERCENT, limits=(0, 100)),
    _column("kc_ini", "initial Kc", "kc initial, kc init, kc1, kc i", limits=_KC),
    _column("kc_mid", "mid-season Kc", "kc mid season, kc middle, kc2", limits=_KC),
    _column("kc_end", "final Kc", "kc late, kc final, kc fin, kc harvest, kc3", limits=_KC),
    _stage("days_ini", "initial", "ini", "init"),
    _stage("days_dev", "development", "dev"),
    _stage("days_mid", "mid-season", "mid"),
    _stage("days_late", "late", "late season"),
    _column("days", "season's length", "duration, total days, season days, season length, length, "
            "growing period, growing days, crop duration, crop period, base period, duracion",
            _DAYS, Unit("weeks", "week", 7), Unit("months", "month", YEAR / 12), limits=_SEASON),
    _column("height", "crop's height", "crop height, plant height, height m, height cm, "
            "max height, h, altura, hauteur",
            Unit("m"), Unit("cm", scale=0.01), Unit("ft", "feet", 0.3048), limits=(0, 30)),
    _column("preparation_mm", "water for land preparation", "preparation, land preparation, "
            "land prep, puddling, saturation", *_MM, limits=(0, 1000)),
    _column("layer_mm", "water layer", "layer, water layer", *_MM, limits=(0, 500)),
    _column("percolation_mm_day", "percolation", "percolation, deep percolation, seepage, perc",
            Unit("mm/day", "mm"), Unit("cm/day", scale=10), limits=(0, 100)),
)
# fmt: on

MOST_CROPS = 100
# Every cell is read as plain text. A plan has no gaps to pass over, so a bad cell must stop the
# run, and a first row such as `alfalfa,,20%` must not be taken for the header's units.
_AS_TEXT = {name: replace(column, kind="text", units=()) for name, column in PLAN_COLUMNS.items()}
_FIGURES = (*KC_COLUMNS, *STAGE_COLUMNS, "days", "height", "cover", "efficiency", *PADDY_COLUMNS)
_LEAST_PERCENT = {"cover": 1, "efficiency": 10}
HECTARES_IN = {"area_ha": 1.0, "area_acres": 0.404686}
_TOTAL = re.compile(r"\b(sub)?totals?\b|\bsum\b|\bintensity\b", re.IGNORECASE)
_TOTAL_WORDS = frozenset(
    words("total totals subtotal subtotals sub grand sum cropping cropped intensity area annual")
    + words("of all crops season kharif rabi")
)
# Headers of columns that say nothing of a crop, as those of a layer of places.
_REMARKS = re.compile(
    r"(?i)(note|remark|comment).*|seasons?|(s[rl]?\W*)?(no|#)\W*|lat(itude)?|lon(gitude)?|cca.*"
)
_SIZE_COLUMNS = ("share", *HECTARES_IN)  # the first that a plan has is used
_BARE_AREA = re.compile(r"(?i)((crop|cropped|planted).)?(area|superficie|surface|land)")
_PLANTING = frozenset({"planting", "planting_month", "planting_day"})
_LAYERS = (".geojson", ".gpkg", ".shp")
_FLOODING = ("layer_mm", "percolation_mm_day")
_LONG_SEASON = 200  # days; sugarcane, banana and cassava are never ripe sooner
_HALF_A_MONTH = 16  # days, by which a harvest that is given as a month alone may be out
_Rows = Mapping[int, Mapping[str, str]]  # the filled cells of each line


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
    table, used_options = _table_as_told(source, reading)
    rows, skipped = _crop_rows(table)
    size = next((name for name in _SIZE_COLUMNS if name in table.columns), "share")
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
    table: Table, rows: _Rows, date_order: str | None, mistakes: list[str]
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


def _sizes(table: Table, rows: _Rows, size: str, mistakes: list[str]) -> dict[int, float]:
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
    """A row's numbers, with `cover` in % and `efficiency` as a share, however they were typed."""
    figures = {}
    for name in [name for name in _FIGURES if name in row]:
        with _noting(mistakes):
            figures[name] = _number(table, line, name, row[name])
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
    if "efficiency" in figures:
        figures["efficiency"] /= 100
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


def _table_as_told(source: TableSource, reading: TableOptions) -> tuple[Table, set[str]]:
    """The plan's table, and the names of the options that it was read by."""
    options: dict[str, Any] = {}
    if reading.encoding and not _is_utf8(source):
        options["encoding"] = reading.encoding
    table = None
    if reading.sheet:
        with suppress(InputError):  # no plan is on that sheet, so it is the records'
            table = _plan_table(source, TableOptions(sheet=reading.sheet, **options))
            options["sheet"] = reading.sheet
    table = table or _plan_table(source, TableOptions(**options))
    idle = {finding.idle_option for finding in table.findings}
    findings = tuple(finding for finding in table.findings if not finding.idle_option)
    return replace(table, findings=findings), options.keys() - idle


def _is_utf8(source: TableSource) -> bool:
    """Whether all its text is valid UTF-8, which text in another encoding hardly ever is."""
    if isinstance(source, pd.DataFrame):
        return True
    try:
        for file in find_files(source):
            if file.suffix not in WORKBOOKS:
                file.read_bytes().decode()
    except UnicodeError:
        return False
    return True


def _with_mark(table: Table, rows: _Rows, size: str, decimal: str) -> _Rows:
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


def _plan_table(source: TableSource, options: TableOptions) -> Table:
    wanted = "A cropping plan needs a header with crop, planting and share, and a row for each crop"
    is_layer = False
    if not isinstance(source, pd.DataFrame) and Path(source).suffix.lower() in _LAYERS:
        source, is_layer = read_layer(Path(source), None, None).fields, True
    try:
        tables = read_tables(source, _AS_TEXT, options)
        columns = {"share": _share_by_another_name(tables[0])}
        columns["zone"] = _zone_by_another_name(tables[0], is_layer=is_layer)
        if named := {name: header for name, header in columns.items() if header}:
            options = options.model_copy(update={"column": named})
            tables = read_tables(source, _AS_TEXT, options)
    except NoRecordsError as error:
        name = "the table" if isinstance(source, pd.DataFrame) else source
        raise InputError(f"{name}: holds no plan. {wanted}.") from error
    plans = [table for table in tables if "crop" in table.columns]
    if not plans:
        others = f" It has {some_of(tables[0].unused, 8)}." if tables[0].unused else ""
        raise InputError(f"{tables[0].name}: has no column of crops. {wanted}.{others}")
    plans = [table for table in plans if not _PLANTING.isdisjoint(table.columns)] or plans
    if len(plans) > 1:
        raise InputError(
            f"{some_of(table.name for table in plans)} each hold a cropping plan. "
            "Save the one that you want in a file of its own."
        )
    plan = plans[0]
    beside = [table for table in tables if table is not plan]
    if not beside:
        return plan
    names = ", ".join(table.name for table in beside)
    message = f"The plan is {plan.name}. These tables beside it were not used: {names}."
    of_others = [finding for table in beside for finding in table.findings]
    return plan.with_findings([Finding("plan-table-unused", message), *of_others])


def _share_by_another_name(table: Table) -> str | None:
    """The header `%`; or `cover`, where nothing else shares the land among several crops."""
    if "%" in table.unused and "share" not in table.columns:
        return "%"
    if "cover" in table.columns and table.columns.keys().isdisjoint(_SIZE_COLUMNS):
        return table.columns["cover"].header if len(table.frame) > 1 else None
    return None


def _zone_by_another_name(table: Table, *, is_layer: bool) -> str | None:
    """The names of polygons or places that have their crops in their own fields."""
    unused = {"".join(words(header)): header for header in table.unused}
    if "zone" in table.columns or not (is_layer or unused.keys() & {"lat", "latitude"}):
        return None
    return unused.get("name") or unused.get("station")


def _crop_rows(table: Table) -> tuple[_Rows, list[Finding]]:
    """The rows of crops, and findings that name the rest: totals, footnotes and headings."""
    rows, findings = {}, []
    filled = {
        line: {
            name: text
            for name, text in cells.items()
            if isinstance(text, str) and not is_blank(text)
        }
        for line, cells in table.frame.head(10 * MOST_CROPS).to_dict("index").items()
    }
    for line, row in with_whole_dates(filled).items():
        if not row:
            continue
        if "crop" not in row and is_date(row.get("planting", "")):
            raise InputError(f"{table.place(line)}: has a planting date but no crop. Name it.")
        if skipped := _not_a_crop(row, table.place(line)):
            findings.append(skipped)
        else:
            rows[line] = row
    if not rows:
        raise InputError(f"{table.name}: names no crop under its header.")
    in_one_zone = max(Counter(row.get("zone") for row in rows.values()).values())
    if in_one_zone > MOST_CROPS or len(table.frame) > 10 * MOST_CROPS:
        raise LimitError(
            f"{table.name}: a cropping plan can have at most {MOST_CROPS} crops in a zone, "
            f"and {10 * MOST_CROPS:,} rows."
        )
    return rows, findings


def _not_a_crop(row: Mapping[str, str], place: str) -> Finding | None:
    """Why a row is passed over, if it is. It is a warning if the row may yet be meant as a crop."""
    name = row.get("crop", "")
    if not name:
        why = "it names no crop"
        is_doubtful = any(re.search(r"\d", text) for text in row.values())
    elif name.casefold() == "fallow":
        why, is_doubtful = "fallow land takes no water", False
    elif crops_named(name) or "planting" in row:
        return None
    elif _TOTAL.search(name):
        why = "it was taken for a total"
        # What else the label says may be a crop: `citrus total`, `choy sum`.
        is_doubtful = not _TOTAL_WORDS.issuperset(words(name))
    elif row.keys() == {"crop"} and _is_heading(name):
        why, is_doubtful = "it was taken for a heading or a footnote", False
    else:
        return None
    message = f"{place}: the row {', '.join(row.values())!r} was not used, as {why}."
    return Finding("plan-row-unused", message, "warning" if is_doubtful else "note")


def _is_heading(text: str) -> bool:
    said = words(text)
    names_group = not {"kharif", "rabi", "season", "crops", "perennials"}.isdisjoint(said)
    return is_note(text) or names_group or len(said) > 4


def _shares(
    table: Table, rows: _Rows, percent: dict[int, float], mistakes: list[str]
) -> dict[int, float]:
    """Each crop's part of the land. A spreadsheet's cell that shows 40% holds 0.4."""
    bare = [line for line, row in rows.items() if "%" not in row["share"] and percent[line]]
    unit = _header_unit(table, "share")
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


def _required(table: Table, rows: _Rows, line: int, name: str) -> float:
    if name not in rows[line]:
        raise InputError(
            f"{table.place(line)}: {rows[line]['crop']} has no {PLAN_COLUMNS[name].meaning}."
        )
    return _number(table, line, name, rows[line][name])


def _number(table: Table, line: int, name: str, text: str) -> float:
    """A cell in its column's first unit, if it is a possible value."""
    variable, header = PLAN_COLUMNS[name], table.columns[name].header
    cell = f"{table.place(line)}: {header} {text!r}"
    try:
        parsed = parse_numbers([text], decimal=None, units=variable.units)
    except AmbiguousNumberError:
        thousands = name in HECTARES_IN
        parsed = parse_numbers([text], decimal="." if thousands else ",")
    if parsed.unreadable[0]:
        raise InputError(f"{cell} is no number.")
    unit = parsed.unit or _header_unit(table, name)
    value = float(parsed.values[0]) * (unit.scale if unit else 1)
    low, high = variable.limits
    if not low <= value <= high:
        hint = " For hectares, head the column `area (ha)`." if name == "share" else ""
        raise InputError(
            f"{cell} is impossible. It should be from {low:g} to "
            f"{f'{high:g} {variable.unit}'.strip()}.{hint}"
        )
    return value


def _header_unit(table: Table, name: str) -> Unit | None:
    """The unit in a header's brackets, or in its last word: `Height (cm)`, `height_cm`."""
    header, units = table.columns[name].header, PLAN_COLUMNS[name].units
    stated = re.search(r"[(\[](.+?)[)\]]", header)
    unit = find_unit(stated[1] if stated else "".join(words(header)[-1:]), units)
    if stated and units and unit is None and "%" not in stated[1]:
        raise InputError(
            f"{table.name}: column {header!r} is in a unit that etmap does not know for the "
            f"{PLAN_COLUMNS[name].meaning}. Give it in {units[0].name}."
        )
    return unit


def _zones(table: Table, rows: _Rows, mistakes: list[str]) -> dict[int, str]:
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


def _labels(rows: _Rows, planting: Mapping[int, range], zones: Mapping[int, str]) -> dict[int, str]:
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
    for name in _SIZE_COLUMNS:
        if name in table.columns and name != size:
            yield Finding(
                "plan-column-unused",
                f"{table.name}: {table.columns[name].header!r} was not used, as "
                f"{table.columns[size].header!r} says how much land each crop has.",
            )


def _doubtful_area_unit(
    table: Table, rows: _Rows, shares: Mapping[int, float]
) -> Iterator[Finding]:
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
