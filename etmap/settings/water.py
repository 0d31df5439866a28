"""Options of crop water requirements."""

import re

from etmap.errors import SettingsError, did_you_mean

RAIN_FORMULAS = ("usda", "dependable")


def rain_method(written: str) -> str:
    """A method of effective rain in its plain spelling: `usda`, `dependable` or `80%`."""
    text = str(written).strip().casefold()
    if text in RAIN_FORMULAS:
        return text
    if match := re.fullmatch(r"(\d*[.,]?\d+)\s*(%?)", text):
        number = float(match[1].replace(",", "."))
        percent = number if match[2] or number > 1 else number * 100
        if percent <= 100:
            return f"{percent:g}%"
    raise SettingsError(
        f"There is no method of effective rain '{written}'.{did_you_mean(text, RAIN_FORMULAS)} "
        "Choose usda, dependable, or a share of the rain from 0% to 100%."
    )
