"""The `etmap` program."""

import io
import logging
import sys
from importlib import import_module
from typing import Annotated

import typer

from etmap import __version__
from etmap.cli.console import WarningPrinter, say
from etmap.cli.qgis import greet_caller
from etmap.errors import EtmapError, SettingsError
from etmap.messages import spelling

# Each has a module of its name here, which is loaded only when that command is asked for.
COMMANDS = {
    "map": "Make maps of ET0 over a region.",
    "interpolate": "Give ET0 at your own places.",
    "et0": "Give ET0 at the stations.",
    "water": "Give irrigation need and canal duty for a cropping plan.",
    "crops": "List the bundled crops and their stage lengths.",
    "check": "Show how your files are read, and what looks wrong.",
    "batch": "Run many jobs from a job file.",
    "init": "Copy the example to a folder.",
    "plugin": "Write the plugin for QGIS.",
    "forecast": "Forecast daily ET0.",
    "greenhouse": "Advise on greenhouse irrigation.",
    "train": "Fit a model of your own.",
    "compare": "Score machine-learning models at your stations.",
}


def _show_version(asked: bool) -> None:
    if asked:
        typer.echo(f"etmap {__version__}")
        raise typer.Exit


def _program(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Maps of reference evapotranspiration (ET0) from weather-station records."""


def _app(asked: list[str]) -> typer.Typer:
    app = typer.Typer(
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        callback=_program,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    )
    for name, summary in COMMANDS.items():
        if name not in asked:
            app.command(name, help=summary)(lambda: None)
        elif isinstance(command := import_module(f"etmap.cli.{name}").command, typer.Typer):
            app.add_typer(command, name=name, short_help=summary)
        else:
            from etmap.cli.flags import GroupedHelp

            app.command(name, cls=GroupedHelp, short_help=summary)(command)
    return app


def main(arguments: list[str] | None = None) -> None:
    """Run a command. Exit 0 if it worked, 1 for bad data or a failed job, 2 for wrong usage."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        # Windows would write a redirected table in a code page that cannot hold every name.
        sys.stdout.reconfigure(encoding="utf-8")
    arguments = sys.argv[1:] if arguments is None else arguments
    logger, printer = logging.getLogger("etmap"), WarningPrinter()
    logger.addHandler(printer)
    try:
        with spelling(greet_caller()):
            _app(arguments[:2])(arguments, prog_name="etmap")
    except (EtmapError, OSError) as error:
        say(f"error: {error}")
        sys.exit(2 if isinstance(error, SettingsError) else 1)
    finally:
        logger.removeHandler(printer)
