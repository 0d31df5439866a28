"""`etmap train`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Option

from etmap.cli.console import print_table, progress_bar, say
from etmap.cli.options import Overwrite, Stations
from etmap.cli.reading import with_reading_options


@with_reading_options
def command(
    stations: Stations,
    output: Annotated[Path, Option("--output", "-o", metavar="MODEL", help="The file to write.")],
    learner: Annotated[
        str,
        Option(
            metavar="NAME",
            help="boosted, or one of tree, tree-boost, forest, mlp, grnn, cascade, rbf, gep, gmdh "
            "and svm.",
        ),
    ] = "boosted",
    features: Annotated[
        str | None,
        Option(
            metavar="paper|etmap",
            help="For those ten: Tmax and Tmin alone (the default), or etmap's features.",
        ),
    ] = None,
    seed: Annotated[int, Option(help="The same stations and seed give the same model.")] = 0,
    quick: Annotated[bool, Option("--quick", help="A smaller boosted model, sooner.")] = False,
    overwrite: Overwrite = False,
    **reading: Any,
) -> None:
    """Fit a model on stations with a known ET0, and score it at held-out ones."""
    from etmap.workflow.train import train_model

    with progress_bar() as progress:
        training = train_model(
            stations,
            output,
            learner=learner,
            features=features,
            seed=seed,
            quick=quick,
            overwrite=overwrite,
            progress=progress,
            **reading,
        )
    print_table(training.scores)
    say(training.verdict)
    say(f"Wrote {training.path}. Use it with --model.")
