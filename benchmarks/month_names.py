"""Rebuild `etmap/data/months.csv` from Unicode's CLDR, for the languages of `words.csv`.

Any header or file name may be a month, so every run needs all the names. They are kept in a file
because loading Babel's locales would add a tenth of a second to each run.
"""

import csv
from pathlib import Path

from babel import Locale

DATA = Path(__file__).parents[1] / "etmap" / "data"
# Countries that have their own names for the months.
REGIONS = {"ar": ["ar_SY", "ar_MA", "ar_DZ"], "fa": ["fa_AF"], "de": ["de_AT"]}


def names_of(month: int, language: str) -> list[str]:
    """A month's full and short names, as they are written alone and within a date."""
    names = {
        Locale.parse(locale).months[context][width][month].rstrip(".")
        for locale in [language, *REGIONS.get(language, [])]
        for context in ("format", "stand-alone")
        for width in ("wide", "abbreviated")
    }
    return sorted(names)


def main() -> None:
    """Write the table, in the same form as `words.csv`."""
    with (DATA / "words.csv").open(encoding="utf-8-sig", newline="") as file:
        header = next(csv.reader(file))
    with (DATA / "months.csv").open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(header)
        for month in range(1, 13):
            names = ["; ".join(names_of(month, language)) for language in header[2:]]
            writer.writerow(["month", month, *names])


if __name__ == "__main__":
    main()
