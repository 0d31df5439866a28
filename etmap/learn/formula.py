"""Writing a fitted formula as lines of Python."""

from collections.abc import Sequence


def weighted_sum(weights: Sequence[float], terms: Sequence[str]) -> str:
    """For example `1.5 - 2*a`. The term "1" is the constant, and zero weights are left out."""
    parts = [
        f"{weight:.7g}" if term == "1" else f"{weight:.7g}*{term}"
        for weight, term in zip(weights, terms, strict=True)
        if weight != 0
    ]
    text = parts[0] if parts else "0"
    for part in parts[1:]:
        text += f" - {part[1:]}" if part.startswith("-") else f" + {part}"
    return text


def input_names(names: Sequence[str] | None, count: int) -> Sequence[str]:
    """The caller's names for the inputs, or `x0`, `x1`, ..."""
    if names is None:
        return [f"x{column}" for column in range(count)]
    if len(names) != count:
        raise ValueError(f"Expected {count} names, got {len(names)}.")
    return names
