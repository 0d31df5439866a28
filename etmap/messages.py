"""Small pieces of messages."""

from collections.abc import Callable, Sequence

from etmap.errors import some_of


def counted(number: int, noun: str) -> str:
    """`1 row`, `1,200 rows`."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def station_label(station: str, name: str) -> str:
    """A station as messages name it: `Multan (41675)`."""
    return station if name in ("", station) else f"{name} ({station})"


def missing_temperatures(
    name: str, lacking: Sequence[str], *, mean: str | None, unused: Sequence[str]
) -> str:
    """Say that ET0 needs both temperatures, and how to point at them."""
    message = (
        f"{name}: has no {' and '.join(lacking)}, and no et0. ET0 needs both the maximum and the "
        "minimum temperature"
    )
    message += f"; the mean ({mean!r}) is not enough." if mean else "."
    if unused:
        message += f" Columns not recognised: {some_of(unused, 8)}."
    return f"{message} Add what is missing, or point to it with --column {lacking[0]}=HEADER."


# Called with the stage's name, the steps done and the steps in all.
Progress = Callable[[str, int, int], None]


def silent(stage: str, done: int, total: int) -> None:
    """Show no progress."""
