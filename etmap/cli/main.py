"""The `etmap` program."""

import io
import logging
import sys
from concurrent.futures import BrokenExecutor
from pkgutil import resolve_name
from typing import Annotated

import typer

from etmap import __version__
from etmap.cli.console import WarningPrinter, greet_caller, say, say_unread
from etmap.errors import EtmapError, SettingsError, UnreadTableError
from etmap.messages import spelling

# Where each command is in this package, and its summary. Only the one asked for is loaded.
COMMANDS = {
    "map": ("commands:map_command", "Make maps of ET0 over a region."),
    "interpolate": ("commands:interpolate_command", "Give ET0 at your own places."),
    "et0": ("commands:et0_command", "Give ET0 at the stations."),
    "water": ("water:command", "Give irrigation need and canal duty for a cropping plan."),
    "crops": ("crops:command", "List the bundled crops and their stage lengths."),
    "check": ("check:command", "Show how your files are read, and what looks wrong."),
    "batch": ("commands:batch_command", "Run many jobs from a job file."),
    "init": ("commands:init_command", "Copy the example to a folder."),
    "plugin": ("commands:plugin_command", "Write the plugin for QGIS."),
    "forecast": ("forecast:command", "Forecast daily ET0."),
    "greenhouse": ("greenhouse:command", "Advise on greenhouse irrigation."),
    "train": ("commands:train_command", "Fit a model of your own."),
    "compare": ("commands:compare_command", "Score machine-learning models at your stations."),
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
    for name, (place, summary) in COMMANDS.items():
        if name not in asked:
            app.command(name, help=summary)(lambda: None)
            continue
        command = resolve_name(f"etmap.cli.{place}")
        if isinstance(command, typer.Typer):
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
    except UnreadTableError as error:
        say_unread(error, arguments)
        sys.exit(1)
    except (EtmapError, OSError) as error:
        say(f"error: {error}")
        sys.exit(2 if isinstance(error, SettingsError) else 1)
    except BrokenExecutor:
        say("error: The process that draws the pictures was stopped. Memory may be short.")
        sys.exit(1)
    finally:
        logger.removeHandler(printer)
