"""`etmap compare`."""

import sys
from typing import Annotated, Any

from typer import Option

from etmap.cli.console import progress_bar, say
from etmap.cli.options import OutputFolder, Overwrite, Stations
from etmap.cli.reading import with_reading_options
from etmap.learn.catalog import LEARNERS
from etmap.messages import Progress, silent

_SHOWN = ["model", "rmse", "mae", "bias", "r", "r2", "nse", "train_rmse"]


@with_reading_options
def command(
    stations: Stations,
    output: OutputFolder,
    models: Annotated[
        list[str] | None,
        Option(
            metavar="A,B",
            help=f"Only these of {', '.join(LEARNERS)}, hargreaves, pmt and boosted.",
        ),
    ] = None,
    features: Annotated[
        str,
        Option(
            metavar="paper|etmap",
            help="For the paper's ten models: Tmax and Tmin alone, or etmap's features.",
        ),
    ] = "paper",
    test_stations: Annotated[
        list[str] | None,
        Option(metavar="A,B", help="Test on these ids or names and train on the rest, just once."),
    ] = None,
    seed: Annotated[int, Option(help="The same stations and seed give the same scores.")] = 0,
    overwrite: Overwrite = False,
    **reading: Any,
) -> None:
    """Score ten machine-learning models, two equations and etmap's own at held-out stations."""
    from etmap.workflow.compare import compare_models

    with progress_bar() as bar:
        comparison = compare_models(
            stations,
            output,
            models=models,
            features=features,
            test_stations=test_stations,
            seed=seed,
            overwrite=overwrite,
            progress=_line_by_line() if bar is silent else bar,
            **reading,
        )
    say(f"Scores in mm/day at {comparison.summary}, best first:")
    table = comparison.scores[_SHOWN].to_string(index=False, float_format="%.3f", na_rep="")
    sys.stdout.write(table + "\n")
    if comparison.formulas:
        sys.stdout.write("\n" + comparison.formulas_text())
    say(f"Wrote {output}")


def _line_by_line() -> Progress:
    """Where there can be no bar, a line for each model, as a run takes minutes."""
    begun: set[str] = set()

    def report(model: str, done: int, total: int) -> None:
        if model not in begun:
            begun.add(model)
            say(f"{done / total:4.0%} {model}")

    return report
