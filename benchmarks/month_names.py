"""Rebuild `etmap/data/months.csv` and `world_months.csv` from Unicode's CLDR.

The first has the languages of `words.csv`, and the second every language and the other calendars.
They are kept in files because loading Babel's locales would slow each run. Babel has only the
Gregorian calendar, so the others come from the CLDR in Node.js, which must be installed.
"""

import csv
import json
import subprocess
from collections import Counter
from pathlib import Path

from babel import Locale, localedata

from etmap.tables.timing.month_names import GREGORIAN, name_key

DATA = Path(__file__).parents[1] / "etmap" / "data"
# Countries that have their own names for the months.
REGIONS = {"ar": ["ar_SY", "ar_MA", "ar_DZ"], "fa": ["fa_AF"], "de": ["de_AT"]}
# CLDR's name for each calendar, and the languages that it is written in.
CALENDARS = {
    "solar-hijri": ("persian", ["en", "fa", "fa-AF", "ps"]),
    "ethiopian": ("ethiopic", ["en", "am"]),
}
NAMES_IN_NODE = """
const [calendar, locale] = process.argv.slice(1), names = {};
const month = (language, form, day) =>
  new Intl.DateTimeFormat(language, {calendar, month: form}).format(new Date(2020, 0, day));
for (let day = 1; day <= 366; day++)
  names[parseInt(month("en", "numeric", day))] = [month(locale, "long", day)];
console.log(JSON.stringify(Object.values(names)));
"""


def names_of(month: int, language: str) -> list[str]:
    """A month's full and short names, as they are written alone and within a date."""
    names = {
        Locale.parse(locale).months[context][width][month].rstrip(".")
        for locale in [language, *REGIONS.get(language, [])]
        for context in ("format", "stand-alone")
        for width in ("wide", "abbreviated")
    }
    return sorted(names)


def keys_of(names: list[list[str]], calendar: str) -> tuple[str, ...]:
    """Each month's names as etmap compares them, less numbers and any that two months share."""
    keys = [{name_key(name, calendar) for name in month} for month in names]
    counts = Counter(key for month in keys for key in month)
    usable = {key for key, count in counts.items() if count == 1 and not key[0].isdigit()}
    return tuple(" ".join(sorted(month & usable)) for month in keys)


def write_world_months() -> None:
    """Write a row for each calendar and language. Languages with the same names share one."""
    rows: dict[tuple[str, ...], tuple[str, str]] = {}
    for locale in sorted(localedata.locale_identifiers()):
        names = [names_of(month, locale) for month in range(1, 13)]
        if "M01" not in names[0]:  # CLDR's stand-in for a name that it lacks
            rows.setdefault(keys_of(names, GREGORIAN), (GREGORIAN, locale))
    for calendar, (cldr_name, locales) in CALENDARS.items():
        for locale in locales:
            output = subprocess.check_output(["node", "-e", NAMES_IN_NODE, cldr_name, locale])
            rows[keys_of(json.loads(output), calendar)] = calendar, locale
    with (DATA / "world_months.csv").open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(["calendar", "language", *range(1, 14)])
        for keys, label in rows.items():
            if any(keys):
                writer.writerow([*label, *keys, *[""] * (13 - len(keys))])


def write_months() -> None:
    """Write the table that has the same form as `words.csv`."""
    with (DATA / "words.csv").open(encoding="utf-8-sig", newline="") as file:
        header = next(csv.reader(file))
    with (DATA / "months.csv").open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(header)
        for month in range(1, 13):
            names = ["; ".join(names_of(month, language)) for language in header[2:]]
            writer.writerow(["month", month, *names])


if __name__ == "__main__":
    write_months()
    write_world_months()
