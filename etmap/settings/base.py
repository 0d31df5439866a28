"""How an option is declared and checked. Flags, job keys and keywords all come from this."""

import datetime
import functools
import inspect
import operator
import os
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from inspect import Parameter
from pathlib import Path
from types import UnionType
from typing import (
    Any,
    ClassVar,
    Literal,
    Protocol,
    Self,
    TypeVar,
    Union,
    get_args,
    get_origin,
    runtime_checkable,
)

from pydantic import BaseModel, ConfigDict, Field, ValidationError, ValidationInfo, field_validator

from etmap.errors import SettingsError, check_choice, did_you_mean
from etmap.messages import option

MAIN = "Main options"
REQUIRED: Any = ...


@runtime_checkable
class InMemory(Protocol):
    """A DataFrame, GeoDataFrame or xarray Dataset, given in the place of a file."""

    def pipe(self, *arguments: Any, **keywords: Any) -> Any: ...


@runtime_checkable
class Geometry(Protocol):
    """A shapely polygon in longitude and latitude, given in the place of a boundary file."""

    def buffer(self, *arguments: Any, **keywords: Any) -> Any: ...


def declare(
    default: Any, text: str, *, metavar: str = "", main: bool = False, **bounds: Any
) -> Any:
    """Declare an option, as a field of a `Settings` class.

    Parameters
    ----------
    default : object
        Its value if the user gives none, or `REQUIRED`.
    text : str
        Its help, in `--help`, `help()` and the QGIS dialogs.
    metavar : str
        What `--help` calls its value. With FILE or FOLDER in it, the option is taken for a path.
    main : bool
        Whether it is shown ahead of the other options.
    **bounds
        pydantic's limits, such as ``ge=1``.
    """
    shown = {"metavar": metavar, "main": main}
    return Field(default, description=text, json_schema_extra=shown, **bounds)  # type: ignore[arg-type]


@dataclass(frozen=True)
class Declaration:
    """One option, as a front end needs it."""

    name: str
    annotation: Any
    default: Any  # REQUIRED if it has none
    help: str
    metavar: str
    group: str

    @property
    def choices(self) -> tuple[str, ...]:
        """The words that it takes, if it takes only some."""
        return _choices(self.annotation)

    @property
    def repeats(self) -> bool:
        """Whether it takes several values."""
        origin, arguments = get_origin(self.annotation), get_args(self.annotation)
        return origin is dict or (origin is tuple and ... in arguments)


class Settings(BaseModel):
    """Checked options. Words may be in any letter case, and paths may start with `~`."""

    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        allow_inf_nan=False,
        arbitrary_types_allowed=True,
        defer_build=True,  # a run needs one command's checks, and not those of all
    )
    heading: ClassVar[str] = "Other options"  # of the options that a class itself declares

    @field_validator("*", mode="before")
    @classmethod
    def _as_typed(cls, given: Any, info: ValidationInfo) -> Any:
        annotation = cls.model_fields[str(info.field_name)].annotation
        # Not Path's expanduser, which raises on `~$lock`.
        text = os.path.expanduser if info.field_name in cls.path_options() else os.fspath
        if get_origin(annotation) is tuple and ... in get_args(annotation):
            several = given if isinstance(given, list | tuple) else [given]
            return [text(one) if isinstance(one, str | os.PathLike) else one for one in several]
        if not isinstance(given, str | os.PathLike):
            return given
        if _choices(annotation):
            return str(given).strip().lower()
        if Path in (annotation, *get_args(annotation)):
            return Path(text(given))
        return text(given)

    @classmethod
    @cache
    def path_options(cls) -> tuple[str, ...]:
        """The options that may name a file or folder, as their type or their metavar shows."""
        return tuple(
            name
            for name, field in cls.model_fields.items()
            if _takes_files(field.annotation)
            or re.search("FILE|FOLDER", str(field.json_schema_extra))
        )

    @classmethod
    def checked(cls, given: Mapping[str, Any]) -> Self:
        """Build the settings, or raise one error that lists every mistake."""
        try:
            return cls.model_validate(dict(given))
        except ValidationError as error:
            raise SettingsError("\n".join(cls.mistakes(error).values())) from None

    @classmethod
    def of(cls, wider: "Settings") -> Self:
        """This part of a command's settings."""
        return cls.model_construct(**{name: getattr(wider, name) for name in cls.model_fields})

    def changed(self, names: Iterable[str]) -> list[str]:
        """Those of some options that do not have their default."""
        fields, changed = type(self).model_fields, []
        for name in filter(fields.__contains__, names):
            given = getattr(self, name)
            if isinstance(given, InMemory) or given != fields[name].default:
                changed.append(name)
        return changed

    @classmethod
    def mistakes(cls, error: ValidationError) -> dict[str, str]:
        """A sentence for each option that is wrong; under "" if it is about several."""
        sentences: dict[str, str] = {}
        for problem in error.errors():
            key, given = str(problem["loc"][0]) if problem["loc"] else "", problem["input"]
            reason = problem["msg"].removeprefix("Value error, ")
            if problem["type"] == "extra_forbidden":
                reason = f"{key} is not a setting.{did_you_mean(key, cls.model_fields)}"
            elif problem["type"] == "missing":
                reason = f"{key} is missing"
            elif key:
                if problem["type"] == "literal_error":
                    choices = _choices(cls.model_fields[key].annotation)
                    reason = f"choose from {', '.join(choices)}.{did_you_mean(str(given), choices)}"
                elif problem["type"].startswith("date"):
                    reason = "write the day as 2025-11-18"
                shown = given if isinstance(given, str | int | float) else None
                reason = f"{option(key, shown)}: {reason.replace('Input should', 'it should')}"
            sentences.setdefault(key, reason if reason.endswith((".", "?")) else f"{reason}.")
        return sentences

    @classmethod
    def declarations(cls) -> Iterator[Declaration]:
        """Every option by group, the main ones first."""
        groups: dict[str, list[Declaration]] = {MAIN: []}
        seen = set()
        for owner in cls.__mro__:
            for name in getattr(owner, "__annotations__", ()):
                if name in cls.model_fields and name not in seen:
                    seen.add(name)
                    field = cls.model_fields[name]
                    shown: Any = field.json_schema_extra
                    group = MAIN if shown["main"] else vars(owner).get("heading", Settings.heading)
                    default = REQUIRED if field.is_required() else field.default
                    text = field.description or ""
                    groups.setdefault(group, []).append(
                        Declaration(name, field.annotation, default, text, shown["metavar"], group)
                    )
        for group in sorted(groups, key=lambda group: group == Settings.heading):
            yield from groups[group]


class Writing(Settings):
    """Where a command's results go."""

    output: Path | None = declare(
        None, "Write the table to this CSV file.", metavar="FILE", main=True
    )
    overwrite: bool = declare(False, "Replace earlier results.", main=True)


def names_from(given: Any, kind: str, choices: Collection[str]) -> tuple[str, ...]:
    """Checked names, each once, from a list or from `a,b`. The word `all` stands for every one."""
    text = given if isinstance(given, str) else ",".join(map(str, given))
    names = tuple(dict.fromkeys(text.lower().replace("_", "-").replace(",", " ").split()))
    if names == ("all",):
        return tuple(choices)
    try:
        for name in names or [""]:
            check_choice(kind, name, choices)
    except SettingsError as error:
        raise ValueError(str(error)) from None  # pydantic lists only these among the mistakes
    return names


def _takes_files(annotation: Any) -> bool:
    return annotation in (Path, InMemory) or any(map(_takes_files, get_args(annotation)))


def _choices(annotation: Any) -> tuple[str, ...]:
    parts = [part for part in get_args(annotation) if part is not type(None)]
    if get_origin(annotation) is Literal:
        return tuple(parts)
    return _choices(parts[0]) if len(parts) == 1 else ()


Result = TypeVar("Result")


def with_keywords(
    kind: type[Settings], *positional: str
) -> Callable[[Callable[..., Result]], Callable[..., Result]]:
    """Turn `function(settings, *, ...)` into one that takes each option as an argument.

    None stands for an option's default. `help()` shows every option with its type and text.
    """
    declared = {each.name: each for each in kind.declarations()}
    names = list(dict.fromkeys([*positional, *declared]))

    def decorate(function: Callable[..., Result]) -> Callable[..., Result]:
        original = inspect.signature(function)
        _, *extras = original.parameters.values()

        @functools.wraps(function)
        def call(*arguments: Any, **keywords: Any) -> Result:
            first = {name: keywords.pop(name) for name in positional if name in keywords}
            given = signature.bind_partial(*arguments, **first).arguments
            passed_on = {p.name: keywords.pop(p.name) for p in extras if p.name in keywords}
            options = {name: x for name, x in (given | keywords).items() if x is not None}
            return function(kind.checked(options), **passed_on)

        options = [_parameter(declared[name], name in positional) for name in names]
        signature = original.replace(parameters=[*options, *extras])
        call.__signature__ = signature  # type: ignore[attr-defined]
        call.__annotations__ = {p.name: p.annotation for p in signature.parameters.values()}
        call.__annotations__["return"] = original.return_annotation
        listed = "".join(f"\n{name}\n    {declared[name].help}" for name in names)
        summary, heading, rest = str(inspect.getdoc(function)).partition("\n\nReturns\n")
        call.__doc__ = f"{summary}\n\nParameters\n----------{listed}{heading}{rest}"
        return call

    return decorate


def _parameter(declared: Declaration, positional: bool) -> Parameter:
    accepted = _accepted(declared.annotation, path="FILE" in declared.metavar)
    return Parameter(
        declared.name,
        Parameter.POSITIONAL_OR_KEYWORD if positional else Parameter.KEYWORD_ONLY,
        default=Parameter.empty if declared.default is REQUIRED else declared.default,
        annotation=Sequence[float] | accepted if "W,S,E,N" in declared.metavar else accepted,
    )


def _accepted(annotation: Any, *, path: bool) -> Any:
    """What a caller may pass, which is more than the settings then hold."""
    origin, parts = get_origin(annotation), get_args(annotation)
    if origin in (Union, UnionType):
        path = path or InMemory in parts
        return functools.reduce(operator.or_, (_accepted(part, path=path) for part in parts))
    if origin is tuple and ... in parts:
        one = _accepted(parts[0], path=path)
        return one | Sequence[one]  # type: ignore[valid-type]
    if annotation is Path or (annotation is str and path):
        return str | os.PathLike[str]
    return annotation | str if annotation is datetime.date else annotation
