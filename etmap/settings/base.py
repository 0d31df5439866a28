"""Settings from flags, job files and Python calls, checked and their mistakes put in words."""

from collections.abc import Callable, Mapping
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from etmap.errors import SettingsError, did_you_mean

Settings = TypeVar("Settings", bound=BaseModel)


def validated(kind: type[Settings], given: Mapping[str, Any]) -> Settings:
    """Build settings, or raise one error that lists every mistake by its flag."""
    try:
        return kind.model_validate(dict(given))
    except ValidationError as error:
        raise SettingsError("\n".join(mistakes(kind, error, _as_flag))) from None


def mistakes(
    kind: type[BaseModel], error: ValidationError, spell: Callable[[str, object], str]
) -> list[str]:
    """A sentence for each thing that is wrong. `spell` writes a key and value as the user did."""
    lines = []
    for problem in error.errors():
        key = str(problem["loc"][0]) if problem["loc"] else ""
        reason = problem["msg"].removeprefix("Value error, ").replace("Input should", "it should")
        if problem["type"].startswith("date"):
            reason = "write the day as 2025-11-18"
        reason += "" if reason.endswith((".", "?")) else "."
        if problem["type"] == "extra_forbidden":
            lines.append(f"{key} is not a setting.{did_you_mean(key, kind.model_fields)}")
        elif problem["type"] == "missing":
            lines.append(f"{key} is missing.")
        elif not key or reason.startswith(key):
            lines.append(reason)
        else:
            lines.append(f"{spell(key, problem['input'])}: {reason}")
    return lines


def _as_flag(key: str, value: object) -> str:
    flag = f"--{key.replace('_', '-')}"
    return f"{flag} {value}" if isinstance(value, str | int | float) else flag
