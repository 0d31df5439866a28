"""How much input etmap takes. Past these it refuses at once, before memory runs out."""

from etmap.errors import LimitError

MOST_ROWS = 10_000_000
MOST_COLUMNS = 2_000
MOST_FILES = 50_000
MOST_STATIONS = 200_000
MOST_BYTES = 1_500_000_000  # of one file, or one zip, once unpacked


def check_rows(name: str, rows: int) -> None:
    """Refuse more than `MOST_ROWS`."""
    _check(name, rows, MOST_ROWS, "rows", "Split the stations between several runs.")


def check_columns(name: str, columns: int) -> None:
    """Refuse more than `MOST_COLUMNS`."""
    _check(name, columns, MOST_COLUMNS, "columns", "Give each station and time a row of its own.")


def check_files(name: str, files: int) -> None:
    """Refuse more than `MOST_FILES`."""
    _check(name, files, MOST_FILES, "files", "Name a folder that holds only the records.")


def check_stations(name: str, stations: int) -> None:
    """Refuse more than `MOST_STATIONS`."""
    _check(name, stations, MOST_STATIONS, "stations", "Does the id or position change on each row?")


def check_bytes(name: str, size: int) -> None:
    """Refuse more than `MOST_BYTES`."""
    _check(name, size, MOST_BYTES, "bytes, unpacked", "Split it, or drop unneeded columns.")


def _check(name: str, amount: int, most: int, what: str, remedy: str) -> None:
    if amount > most:
        raise LimitError(f"{name}: past etmap's limit of {most:,} {what}. {remedy}")
