"""A tool's fields as Processing parameters, and their values as etmap's arguments."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from qgis.core import (
    NULL,
    QgsCoordinateReferenceSystem,
    QgsProcessing,
    QgsProcessingContext,
    QgsProcessingException,
    QgsProcessingParameterBoolean,
    QgsProcessingParameterCrs,
    QgsProcessingParameterDefinition,
    QgsProcessingParameterEnum,
    QgsProcessingParameterExtent,
    QgsProcessingParameterFeatureSource,
    QgsProcessingParameterFile,
    QgsProcessingParameterMatrix,
    QgsProcessingParameterMultipleLayers,
    QgsProcessingParameterNumber,
    QgsProcessingParameterPoint,
    QgsProcessingParameterRasterLayer,
    QgsProcessingParameters,
    QgsProcessingParameterString,
    QgsProperty,
    QgsRectangle,
)

from .extent import in_degrees
from .layers import as_file
from .plan import PLAN_COLUMNS, plan_file, plan_rows

_WGS84 = "EPSG:4326"


@dataclass(frozen=True)
class Field:
    """One field of a dialog. Several can fill one option, as a country or a layer fill `region`."""

    name: str
    option: str
    kind: str
    label: str
    help: str
    default: Any
    choices: Sequence[str]
    repeats: bool
    optional: bool
    advanced: bool
    hidden: bool
    shown_with: Sequence[str]  # the dialog shows it once any of these fields is filled in

    @property
    def flag(self) -> str:
        """Its option on the command line."""
        return f"--{self.option.replace('_', '-')}"

    def parameter(self) -> QgsProcessingParameterDefinition:
        """The field as Processing shows it. What is missing or wrong is for etmap to say."""
        number = QgsProcessingParameterNumber.Type
        kind, details = {
            "layer": (
                QgsProcessingParameterFeatureSource,
                {"types": [QgsProcessing.SourceType.TypeVector]},
            ),
            "files": (
                QgsProcessingParameterMultipleLayers,
                {"layerType": QgsProcessing.SourceType.TypeFile},
            ),
            "raster": (QgsProcessingParameterRasterLayer, {}),
            "file": (QgsProcessingParameterFile, {}),
            "extent": (QgsProcessingParameterExtent, {}),
            "point": (QgsProcessingParameterPoint, {}),
            "crs": (QgsProcessingParameterCrs, {}),
            "switch": (QgsProcessingParameterBoolean, {}),
            "integer": (QgsProcessingParameterNumber, {"type": number.Integer}),
            "number": (QgsProcessingParameterNumber, {"type": number.Double}),
            # By word and not by number, so that a saved model survives a new choice.
            "choice": (
                QgsProcessingParameterEnum,
                {"options": self.choices, "usesStaticStrings": True},
            ),
            "plan": (QgsProcessingParameterMatrix, {"headers": PLAN_COLUMNS, "numberRows": 1}),
            "text": (QgsProcessingParameterString, {"multiLine": self.repeats}),
        }[self.kind]
        parameter = kind(
            self.name,
            self.label if self.name == self.option.upper() else f"… or {self.label.lower()}",
            defaultValue=self.default,
            optional=self.optional,
            **details,
        )
        parameter.setHelp(self.help)
        if self.advanced:
            parameter.setFlags(parameter.flags() | parameter.Flag.FlagAdvanced)
        if self.hidden:
            parameter.setFlags(parameter.flags() | parameter.Flag.FlagHidden)
        return parameter

    def values(self, parameters: Mapping[str, Any], context: QgsProcessingContext) -> list[Any]:
        """What the field holds, which may be nothing or several things."""
        value = parameters.get(self.name)
        if isinstance(value, QgsProperty):
            value, _ = value.value(context.expressionContext())
        if self.kind == "plan":
            rows = plan_rows(value)
            return [rows] if rows else []
        if isinstance(value, Mapping):
            value = [f"{name}={text}" for name, text in value.items()]
        elif isinstance(value, str) and self.repeats and self.kind == "text":
            value = value.splitlines()
        values = value if isinstance(value, (list, tuple)) else [value]
        return [one for one in values if one not in (None, NULL) and str(one).strip()]

    def text(self, value: Any, context: QgsProcessingContext) -> str | None:
        """One value as etmap reads it, or None if it is the default."""
        if self.kind in ("layer", "files", "raster", "file"):
            return as_file(value, context)
        if self.kind == "plan":
            return plan_file(value)
        parameter, read = self.parameter(), QgsProcessingParameters
        given, degrees = {self.name: value}, QgsCoordinateReferenceSystem(_WGS84)
        if self.kind in ("extent", "point") and not parameter.checkValueIsAcceptable(
            value, context
        ):
            raise QgsProcessingException(f"“{self.label}”: cannot read {value}.")
        if self.kind == "extent":
            box = read.parameterAsExtent(parameter, given, context)
            crs = read.parameterAsExtentCrs(parameter, given, context)
            edges = in_degrees(box, degrees if _lacks_crs(value) else crs, context)
            return ",".join(f"{edge:.6f}" for edge in edges)
        if self.kind == "point":
            point = read.parameterAsPoint(parameter, given, context, degrees)
            return f"{point.y():.6f},{point.x():.6f}"
        if self.kind == "crs":
            crs = read.parameterAsCrs(parameter, given, context)
            if crs.isValid():
                return str(crs.authid() if crs.authid().startswith("EPSG:") else crs.toWkt())
            return value if isinstance(value, str) else None
        if self.kind == "switch":
            word = self.choices[0] if self.choices else ""  # a switch can stand for a value
            return word if read.parameterAsBoolean(parameter, given, context) else None
        if self.kind == "choice" and str(value) in map(str, range(len(self.choices))):
            value = self.choices[int(value)]  # as scripts give a choice to other tools
        return None if value == self.default else str(value)


def _lacks_crs(extent: Any) -> bool:
    """Whether an extent is four bare numbers. They are degrees, whatever the project's CRS."""
    if isinstance(extent, str):
        return bool(re.fullmatch(r"[-+\d.,eE\s]+", extent))
    return type(extent) is QgsRectangle


def arguments_from(
    fields: Sequence[Field], parameters: Mapping[str, Any], context: QgsProcessingContext
) -> tuple[list[str], list[str]]:
    """The flags, and the sources that follow `--`. No text of a user's can become a flag."""
    flags, sources = [], []
    filled: dict[str, Field] = {}
    for field in fields:
        for value in field.values(parameters, context):
            text = field.text(value, context)
            if text is None:
                continue
            if field.option in filled and not field.repeats:
                other = filled[field.option]
                if other is field:
                    raise QgsProcessingException(f"“{field.label}” takes one value.")
                raise QgsProcessingException(
                    f"Fill in “{other.label}” or “{field.label}”, not both."
                )
            filled[field.option] = field
            if field.option == "stations":
                sources.append(text)
            else:
                flags.append(f"{field.flag}={text}" if text else field.flag)
    return flags, sources
