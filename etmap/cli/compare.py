"""`etmap compare`."""

import sys
from typing import Any

from etmap.cli.console import progress_bar, say
from etmap.cli.flags import with_flags
from etmap.messages import Progress, silent
from etmap.settings.base import REQUIRED
from etmap.settings.estimating import CompareSettings

_SHOWN = ["model", "rmse", "mae", "bias", "r", "r2", "nse", "train_rmse"]


@with_flags(CompareSettings, "stations", output=REQUIRED)
def command(**given: Any) -> None:
    """Score ten machine-learning models, two equations and etmap's own at held-out stations."""
    from etmap.workflow.compare import compare_models

    with progress_bar() as bar:
        comparison = compare_models(**given, progress=_line_by_line() if bar is silent else bar)
    say(f"Scores in mm/day at {comparison.summary}, best first:")
    table = comparison.scores[_SHOWN].to_string(index=False, float_format="%.3f", na_rep="")
    sys.stdout.write(table + "\n")
    if comparison.formulas:
        sys.stdout.write("\n" + comparison.formulas_text())
    say(f"Wrote {given['output']}")


def _line_by_line() -> Progress:
    """Where there can be no bar, a line for each model, as a run takes minutes."""
    begun: set[str] = set()

    def report(model: str, done: int, total: int) -> None:
        if model not in begun:
            begun.add(model)
            say(f"{done / total:4.0%} {model}")

    return report
