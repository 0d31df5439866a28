"""`etmap train`."""

from typing import Any

from etmap.cli.console import print_table, progress_bar, say
from etmap.cli.flags import with_flags
from etmap.settings.estimating import TrainSettings


@with_flags(TrainSettings, "stations")
def command(**given: Any) -> None:
    """Fit a model on stations with a known ET0, and score it at held-out ones."""
    from etmap.workflow.train import train_model

    with progress_bar() as progress:
        training = train_model(**given, progress=progress)
    print_table(training.scores)
    say(training.verdict)
    say(f"Wrote {training.path}. Use it with --model.")
