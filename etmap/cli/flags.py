"""A command's arguments and flags, made from its declared options."""

import inspect
from collections.abc import Callable
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

from etmap.messages import as_flag
from etmap.settings.base import REQUIRED, Declaration, Settings

Command = Callable[..., None]
_SHORT = {"output": ("-o",)}


def with_flags(
    kind: type[Settings], *arguments: str, **defaults: Any
) -> Callable[[Command], Command]:
    """Give `command(**given)` the options of `kind`, beside any that it spells out itself.

    It gets only those that the user gave, as text, so that the settings alone judge them.
    `defaults` are for options that have another on the command line than in Python.
    """

    def decorate(command: Command) -> Command:
        *spelled_out, _ = inspect.signature(command).parameters.values()
        made = {}
        for declared in kind.declarations():
            default = defaults.get(declared.name, declared.default)
            made[declared.name] = _parameter(declared, declared.name in arguments, default)
        for parameter in spelled_out:
            made[parameter.name] = parameter.replace(kind=parameter.KEYWORD_ONLY)

        def run(**parsed: Any) -> None:
            given = {name: x for name, x in parsed.items() if x is not None and x is not False}
            command(**defaults | given)

        parameters = [made.pop(name) for name in arguments]
        parameters += made.values()
        run.__doc__ = command.__doc__
        run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        run.__annotations__ = {each.name: each.annotation for each in parameters}
        return run

    return decorate


def _parameter(declared: Declaration, is_argument: bool, default: Any) -> inspect.Parameter:
    kind: Any = str
    if declared.repeats:
        kind = list[str]
    elif declared.annotation is bool:
        kind = bool
    shown: dict[str, Any] = {
        "metavar": declared.metavar or "|".join(declared.choices) or "NUMBER",
        "help": declared.help,
        "show_default": False,
        "rich_help_panel": declared.group,
    }
    if default and default is not REQUIRED:
        text = ",".join(map(str, default)) if isinstance(default, tuple) else default
        shown["help"] += f"  [default: {text}]"
    if is_argument:
        parameter = typer.Argument(**shown)
    else:
        flags = (as_flag(declared.name, None), *_SHORT.get(declared.name, ()))
        if kind is bool:
            shown["metavar"] = None
        parameter = typer.Option(*flags, **shown)
    return inspect.Parameter(
        declared.name,
        inspect.Parameter.KEYWORD_ONLY,
        default=inspect.Parameter.empty if default is REQUIRED else None,
        annotation=Annotated[kind if default is REQUIRED else kind | None, parameter],
    )


class GroupedHelp(TyperCommand):
    """Lists options under their headings, in plain text that also reads well in a log."""

    def format_options(self, ctx: Any, formatter: Any) -> None:
        groups: dict[str, list[tuple[str, str]]] = {}
        for parameter in self.get_params(ctx):
            heading = getattr(parameter, "rich_help_panel", None) or Settings.heading
            record = parameter.get_help_record(ctx)
            if parameter.param_type_name == "argument":
                heading = "Arguments"
                record = str(parameter.metavar), getattr(parameter, "help", "")
            if record:
                groups.setdefault(heading, []).append(record)
        for heading, records in groups.items():
            with formatter.section(heading):
                formatter.write_dl(records)
