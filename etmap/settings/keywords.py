"""Public functions whose keywords are a command's declared options."""

import datetime
import functools
import inspect
import operator
import os
from collections.abc import Callable, Sequence
from inspect import Parameter
from pathlib import Path
from types import UnionType
from typing import Any, TypeVar, Union, get_args, get_origin

from etmap.settings.base import REQUIRED, Declaration, InMemory, Settings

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
        own = inspect.signature(function)
        _, *extras = own.parameters.values()

        @functools.wraps(function)
        def call(*arguments: Any, **keywords: Any) -> Result:
            first = {name: keywords.pop(name) for name in positional if name in keywords}
            given = signature.bind_partial(*arguments, **first).arguments
            passed_on = {p.name: keywords.pop(p.name) for p in extras if p.name in keywords}
            options = {name: x for name, x in (given | keywords).items() if x is not None}
            return function(kind.checked(options), **passed_on)

        options = [_parameter(declared[name], name in positional) for name in names]
        signature = own.replace(parameters=[*options, *extras])
        call.__signature__ = signature  # type: ignore[attr-defined]
        call.__annotations__ = {p.name: p.annotation for p in signature.parameters.values()}
        call.__annotations__["return"] = own.return_annotation
        listed = "".join(f"\n    {name}: {declared[name].help}" for name in names)
        call.__doc__ = f"{inspect.getdoc(function)}\n\nArgs:{listed}"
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
