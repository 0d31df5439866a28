"""The `etmap` program."""

import io
import logging
import sys
from importlib import import_module
from typing import Annotated

import typer

from etmap import __version__
from etmap.cli.console import WarningPrinter, say
from etmap.errors import EtmapError, SettingsError

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
for name in ("init", "check", "et0", "map", "interpolate", "train", "compare", "batch", "forecast"):
    app.command(name)(import_module(f"etmap.cli.{name}").command)
app.add_typer(import_module("etmap.cli.greenhouse").app, name="greenhouse")


def _show_version(asked: bool) -> None:
    if asked:
        typer.echo(f"etmap {__version__}")
        raise typer.Exit


@app.callback()
def _program(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Maps of reference evapotranspiration (ET0) from weather-station records."""


def main(arguments: list[str] | None = None) -> None:
    """Run a command. Exit 0 if it worked, 1 for bad data or a failed job, 2 for wrong usage."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        # Windows would write a redirected table in a code page that cannot hold every name.
        sys.stdout.reconfigure(encoding="utf-8")
    logger, printer = logging.getLogger("etmap"), WarningPrinter()
    logger.addHandler(printer)
    try:
        app(arguments, prog_name="etmap")
    except (EtmapError, OSError) as error:
        say(f"error: {error}")
        sys.exit(2 if isinstance(error, SettingsError) else 1)
    finally:
        logger.removeHandler(printer)
