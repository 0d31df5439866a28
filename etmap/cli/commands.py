"""The commands that only call a workflow and say what it gave.

Each imports its workflow as it runs, so that `--help` loads no heavy library.
"""

import json
import math
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

from typer import Exit, echo

from etmap.cli.console import print_table, progress_bar, say, show_table
from etmap.cli.flags import with_flags
from etmap.messages import Progress, counted, silent
from etmap.settings.base import REQUIRED
from etmap.settings.batch import BatchSettings, InitSettings
from etmap.settings.estimating import CompareSettings, Et0Settings, TrainSettings
from etmap.settings.interpolating import InterpolateSettings
from etmap.settings.mapping import MapSettings
from etmap.settings.plugin import PluginSettings

if TYPE_CHECKING:
    from etmap.maps.job import MapJob
    from etmap.maps.source import Source


@with_flags(MapSettings, "stations", output="rasters")
def map_command(**given: Any) -> None:
    """Make monthly and annual ET0 maps, with rain and its balance where there is rain."""
    from etmap.workflow.maps import make_maps

    with progress_bar() as progress:
        result = make_maps(**given, progress=progress)
    grid, output = result.grid, Path(given["output"])
    rasters = counted(len(result.layers), "raster")
    say(f"Wrote {rasters} of {grid.width} x {grid.height} cells to {output}")
    if "rasters_only" not in given:
        for review in result.job.reviews.values():
            say(_typical_total(result.job, review.source))
        project = next(file for file in result.files if file.suffix == ".qgz")
        say(f"Open {project} in QGIS, or {output / 'report.html'} in a browser.")


def _typical_total(job: "MapJob", source: "Source") -> str:
    """A source's typical total, with its 90 % interval if it has one."""
    from etmap.maps.captions import potential_formula

    total, half_width = job.typical(source)
    if math.isnan(total):
        return f"{source.quantity.label} has no total, because some months are missing."
    unit = "mm/year" if source.timeline.has_whole_year else "mm in all"
    formula = potential_formula(job) if source is job.source else None
    label = f"Potential ET by {formula.title}" if formula else source.quantity.label
    text = f"{label} at a typical place: {total:,.0f} {unit}"
    if not (half_width >= 0 and total):
        return f"{text}."
    return f"{text}, within {half_width:,.0f} mm ({half_width / total:.0%}) nine times in ten."


@with_flags(InterpolateSettings, "stations")
def interpolate_command(**given: Any) -> None:
    """ET0 at your own places, such as farms, or its mean over basins."""
    from etmap.cli.readable import et0_lines
    from etmap.workflow.interpolate import interpolate_at

    show_table(interpolate_at(**given), given.get("output"), et0_lines)


@with_flags(Et0Settings, "stations")
def et0_command(**given: Any) -> None:
    """Grass-reference ET0 in mm/day for each station and month or day."""
    from etmap.cli.readable import et0_lines
    from etmap.workflow.et0 import estimate_et0

    show_table(estimate_et0(**given), given.get("output"), et0_lines)


@with_flags(BatchSettings, "job_file")
def batch_command(**given: Any) -> None:
    """Run many map jobs, skipping those that are up to date. Prints a JSON summary."""
    from etmap.workflow.batch.run import run_batch

    with progress_bar() as progress:
        summary = run_batch(**given, progress=progress)
    echo(json.dumps(summary.to_json(), indent=2))
    say(", ".join(f"{count} {status}" for status, count in summary.counts.items()))
    for job in summary.jobs:
        if job.error:
            say(f"error: {job.name}: {job.error}")
    raise Exit(1 if summary.counts["failed"] else 0)


@with_flags(InitSettings, "folder")
def init_command(**given: Any) -> None:
    """Copy the Colorado example and a job file that maps it."""
    from etmap.workflow.example import MADE_UP_FILES, init_example

    written = init_example(**given)
    if given.get("made_up"):
        say(f"Wrote {' and '.join(MADE_UP_FILES)} to {written}. They are only for practice.")
    else:
        folder = written.parent.resolve()
        say(f'Wrote the example to {folder}. Map it with: etmap batch "{written}"')


@with_flags(PluginSettings, output="etmap_qgis.zip")
def plugin_command(**given: Any) -> None:
    """Write a QGIS plugin that runs this installation of etmap."""
    from etmap.workflow.plugin.archive import write_plugin

    say(f"Wrote {write_plugin(**given)}")
    say("In QGIS, choose Plugins > Manage and Install Plugins > Install from ZIP.")


@with_flags(TrainSettings, "stations")
def train_command(**given: Any) -> None:
    """Fit a model on stations with a known ET0, and score it at held-out ones."""
    from etmap.workflow.train import train_model

    with progress_bar() as progress:
        training = train_model(**given, progress=progress)
    print_table(training.scores)
    say(training.verdict)
    say(f"Wrote {training.path}. Use it with --model.")


_SCORE_COLUMNS = ["model", "rmse", "mae", "bias", "r", "r2", "nse", "train_rmse"]


@with_flags(CompareSettings, "stations", output=REQUIRED)
def compare_command(**given: Any) -> None:
    """Score ten machine-learning models, two equations and etmap's own at held-out stations."""
    from etmap.workflow.compare import compare_models

    with progress_bar() as bar:
        comparison = compare_models(**given, progress=_line_by_line() if bar is silent else bar)
    say(f"Scores in mm/day at {comparison.summary}, best first:")
    table = comparison.scores[_SCORE_COLUMNS].to_string(index=False, float_format="%.3f", na_rep="")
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
