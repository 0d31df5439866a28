"""The tools: each fills in a command from its dialog, runs it and shows what it made."""

from __future__ import annotations

import hashlib
import json
import re
import sqlite3
from collections.abc import Collection, Mapping
from contextlib import closing, suppress
from html import escape
from itertools import groupby
from pathlib import Path
from typing import Any

from qgis.core import (
    QgsProcessingAlgorithm,
    QgsProcessingContext,
    QgsProcessingException,
    QgsProcessingFeedback,
    QgsProcessingOutputFile,
    QgsProcessingOutputRasterLayer,
    QgsProcessingOutputString,
    QgsProcessingOutputVectorLayer,
    QgsProcessingParameterBoolean,
    QgsProcessingParameterFileDestination,
    QgsProcessingParameterFolderDestination,
)
from qgis.PyQt.QtGui import QIcon
from qgis.PyQt.QtWidgets import QDialog, QWidget

from .dialog import tool_dialog
from .fields import Field, arguments_from
from .point import Point
from .program import MANIFEST, TableQuestionError, run_etmap
from .question import ask, can_ask
from .results import load_results, released

Values = Mapping[str, Any]
# The report is a plain file: QGIS's batch dialog fails on an HTML output.
_OUTPUTS = {".tif": QgsProcessingOutputRasterLayer, ".csv": QgsProcessingOutputVectorLayer}


class Tool(QgsProcessingAlgorithm):
    """A command that writes nothing. What it prints goes to the log."""

    def __init__(self, tool: Values) -> None:
        super().__init__()
        self.tool = tool
        fields = (Field(**field) for field in tool["fields"])
        self.fields = sorted(fields, key=lambda field: field.advanced)

    def createInstance(self) -> Tool:
        return type(self)(self.tool)

    def name(self) -> str:
        return str(self.tool["name"])

    def displayName(self) -> str:
        return str(self.tool["title"])

    def shortDescription(self) -> str:
        return str(self.tool["help"])

    def shortHelpString(self) -> str:
        lines = [escape(self.tool["help"])]
        shown = [field for field in self.fields if not field.hidden]
        for is_advanced, fields in groupby(shown, lambda field: field.advanced):
            if is_advanced:
                lines.append("<h3>Advanced parameters</h3>")
            lines += [f"<b>{escape(one.label)}</b><br>{escape(one.help)}" for one in fields]
        for field in shown:
            if field.kind == "plan":
                lines += ["<h3>Crops</h3>", escape("; ".join(field.choices))]
        return "\n".join(lines)

    def createCustomParametersWidget(self, parent: QWidget | None = None) -> QDialog | None:
        return tool_dialog(self.create(), self.fields, parent)

    def tags(self) -> list[str]:
        return ["evapotranspiration", "ET0", "ETo", "irrigation", "FAO-56", "climate"]

    def icon(self) -> QIcon:
        return self.provider().icon()

    def initAlgorithm(self, configuration: Values | None = None) -> None:
        for field in self.fields:
            self.addParameter(field.parameter())
        self.add_outputs()

    def checkParameterValues(
        self, parameters: Values, context: QgsProcessingContext
    ) -> tuple[bool, str]:
        # QGIS would refuse `wmo`, a country, and every file that it cannot open as a layer.
        for option in self.tool["required"]:
            fields = [field for field in self.fields if field.option == option]
            if not any(field.values(parameters, context) for field in fields):
                return False, f"Fill in {' or '.join(f'“{field.label}”' for field in fields)}."
        return True, ""

    def processAlgorithm(
        self, parameters: Values, context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> Values:
        is_complete, problem = self.checkParameterValues(parameters, context)
        if not is_complete:  # a model does not ask first
            raise QgsProcessingException(problem)
        self.flags, self.sources = arguments_from(self.fields, parameters, context)
        return self.produce(parameters, context, feedback)

    def run_command(self, feedback: QgsProcessingFeedback, *more_flags: str) -> str:
        """Run etmap with what the fields hold, and log what it prints."""
        printed = None
        while printed is None:
            arguments = [self.name(), *self.flags, *more_flags, "--", *self.sources]
            try:
                printed = run_etmap(arguments, feedback)
            except TableQuestionError as error:
                self.ask_how_to_read(error, feedback)
        for line in printed.splitlines():
            feedback.pushConsoleInfo(line.replace("  ", "\N{NO-BREAK SPACE}" * 2))  # keeps columns
        return printed

    def ask_how_to_read(self, error: TableQuestionError, feedback: QgsProcessingFeedback) -> None:
        """Put the user's answers in place of the reading options, or fail if there are none."""
        fields = [field for field in self.fields if field.option in MANIFEST["reading_options"]]
        by_flag = {field.flag: field for field in fields}
        given: dict[str, list[str]] = {}
        other_flags = []
        for argument in self.flags:
            flag, _, text = argument.partition("=")
            if flag in by_flag:
                given.setdefault(by_flag[flag].option, []).append(text)
            else:
                other_flags.append(argument)
        answers = ask(error, given, fields) if can_ask(feedback) else None
        if answers is None:
            raise QgsProcessingException(str(error)) from None
        self.flags = other_flags
        feedback.pushInfo("To read such a table at once, fill in these advanced parameters:")
        for field in fields:
            if texts := answers.get(field.option):
                self.flags += [f"{field.flag}={text}" for text in texts]
                feedback.pushInfo(f"“{field.label}”")
                for text in texts:
                    feedback.pushConsoleInfo(text)

    def add_outputs(self) -> None:
        """Declare what the tool gives to a model or a script."""
        self.addOutput(QgsProcessingOutputString("REPORT", "What was found"))

    def produce(
        self, parameters: Values, context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> Values:
        """Run the command and give the outputs."""
        return {"REPORT": self.run_command(feedback)}


class TableTool(Tool):
    """A command that writes one table."""

    def add_outputs(self) -> None:
        self.addParameter(_load_switch())
        self.addParameter(QgsProcessingParameterFileDestination("OUTPUT", "Output", "CSV (*.csv)"))

    def produce(
        self, parameters: Values, context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> Values:
        path = _output(self, parameters, context)
        with released(context.project(), [path]):
            # QGIS has asked about an existing file, and etmap never replaces its own input.
            self.run_command(feedback, f"--output={path}", "--overwrite")
        if self.parameterAsBoolean(parameters, "LOAD", context):
            load_results(context.project(), path, [path])
        return {"OUTPUT": str(path)}


class FolderTool(Tool):
    """A command that writes a folder."""

    def add_outputs(self) -> None:
        self.addParameter(_load_switch())
        self.addParameter(QgsProcessingParameterFolderDestination("OUTPUT", "Output"))
        for name, file in self.tool["files"].items():
            self.addOutput(_OUTPUTS.get(Path(file).suffix, QgsProcessingOutputFile)(name, file))

    def produce(
        self, parameters: Values, context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> Values:
        folder = _output(self, parameters, context)
        earlier = _recorded(folder)
        edited = [path.name for path, sha256 in earlier.items() if _is_edited(path, sha256)]
        if edited and "--overwrite" not in self.flags:
            raise QgsProcessingException(
                f"{', '.join(edited)} in {folder} changed after etmap wrote it. Choose another "
                "folder, or tick “Overwrite” under the advanced parameters. Your versions are "
                "then kept beside the new results."
            )
        flags = [f"--output={folder}"]
        if earlier:
            flags.append("--overwrite")
        with released(context.project(), earlier):
            self.run_command(feedback, *flags)
        written = _recorded(folder)
        files = {name: _written_as(file, written) for name, file in self.tool["files"].items()}
        if self.parameterAsBoolean(parameters, "LOAD", context):
            shown = [path for path in written if path.suffix != ".csv" or path in files.values()]
            point = self.clicked_point(parameters, context, written)
            load_results(context.project(), folder, shown, self.main_raster(written), point)
        return {"OUTPUT": str(folder)} | {
            name: str(path) if path else None for name, path in files.items()
        }

    def clicked_point(
        self, parameters: Values, context: QgsProcessingContext, written: Collection[Path]
    ) -> Point | None:
        """The place that the tool was run for, if it was given as a point."""
        for field in self.fields:
            if field.kind == "point" and (values := field.values(parameters, context)):
                lat, lon = str(field.text(values[0], context)).split(",")
                tables = ("peaks.csv", "crop_seasons.csv", "balance.csv")
                return Point(float(lon), float(lat), *(_written_as(x, written) for x in tables))
        return None

    def main_raster(self, written: Collection[Path]) -> str:
        """The name of the map to switch on, for results that have no project to say so."""
        names = [path.name for path in written if path.suffix == ".tif"]
        wanted = list(self.tool["files"].values())
        if "--irrigate=none" in (flag.strip().lower() for flag in self.flags):
            wanted = [name for name in names if name.startswith("yield_loss")] + wanted
        return next((name for name in wanted if name in names), "")


def algorithm_for(tool: Values) -> Tool:
    """The algorithm for a tool of the manifest."""
    return {"": Tool, "FILE": TableTool, "DIR": FolderTool}[tool["writes"]](tool)


def _load_switch() -> QgsProcessingParameterBoolean:
    return QgsProcessingParameterBoolean("LOAD", "Load the results into this project", True)


def _output(tool: Tool, parameters: Values, context: QgsProcessingContext) -> Path:
    given = {"OUTPUT": parameters.get("OUTPUT") or "TEMPORARY_OUTPUT"}
    return Path(tool.parameterAsFileOutput(given, "OUTPUT", context)).expanduser().resolve()


def _recorded(folder: Path) -> dict[Path, str]:
    """The files that etmap wrote to a folder, each with its hash."""
    try:
        outputs = json.loads((folder / "run.json").read_bytes())["outputs"]
        return {folder / name: sha256 for name, sha256 in outputs.items()}
    except (OSError, ValueError, KeyError, TypeError, AttributeError):
        return {}


def _written_as(name: str, written: Collection[Path]) -> Path | None:
    """This run's file of a name. It is `scheme_new.csv` if the user has edited `scheme.csv`."""
    return next((x for x in written if re.sub(r"_new\d*(?=\.)", "", x.name) == name), None)


def _is_edited(path: Path, sha256: str) -> bool:
    """Whether a user has worked on a file that a new run would replace."""
    # Rasters are large and seldom edited, and etmap itself keeps a project that was saved.
    if path.suffix in (".tif", ".nc", ".qgz") or not path.is_file():
        return False
    if path.suffix == ".gpkg":
        # QGIS alters its bytes just by opening it. etmap dates its layers in the year 2000.
        with suppress(sqlite3.Error), closing(sqlite3.connect(path)) as layers:
            later = "SELECT 1 FROM gpkg_contents WHERE last_change > '2000-12'"
            return bool(layers.execute(later).fetchall())
    return hashlib.sha256(path.read_bytes()).hexdigest() != sha256
