"""Small pieces of messages."""


def counted(number: int, noun: str) -> str:
    """`1 row`, `1,200 rows`."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def station_label(station: str, name: str) -> str:
    """A station as messages name it: `Multan (41675)`."""
    return station if name in ("", station) else f"{name} ({station})"
