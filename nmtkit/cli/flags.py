"""Flags made from the fields of an options dataclass, so that they cannot drift from Python's keywords."""

import dataclasses
import inspect
import logging
from collections import Counter
from collections.abc import Callable, Iterator
from typing import Annotated, Any, get_origin, get_type_hints

from typer import Option
from typer.core import TyperCommand

from nmtkit.inputs import settings

log = logging.getLogger(__name__)

Given = dict[str, Any]
"""The options that the user set, by field name."""


@dataclasses.dataclass(frozen=True)
class Flags:
    """In a command's signature, `Annotated[Given, Flags(SomeOptions)]` stands for a flag for each option."""

    options: type
    only: str = ""
    """Field names, separated by spaces; by default all."""

    def fields(self) -> list[tuple[dataclasses.Field[Any], Any]]:
        declared = {field.name: (field, hint) for field, hint in _declared(self.options)}
        return [declared[name] for name in self.only.split() or declared]


class StrictCommand(TyperCommand):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """Says so when a flag that takes one value is given several."""
        args = self._with_empty_values(args)
        for parameter, count in Counter(self.make_parser(ctx).parse_args(list(args))[2]).items():
            if count > 1 and not parameter.multiple:
                log.warning(f"{parameter.opts[0]} was given {count} times, and only the last counts")
        return super().parse_args(ctx, args)

    def invoke(self, ctx: Any) -> Any:
        from nmtkit.files import safety

        with safety.command_run():
            return super().invoke(ctx)

    def _with_empty_values(self, args: list[str]) -> list[str]:
        """A flag whose metavar is in brackets may go without its value."""
        optional = {flag for own in self.params if (own.metavar or "").startswith("[") for flag in own.opts}
        following = [*args[1:], "-"]
        return [
            f"{arg}=" if arg in optional and after.startswith("-") else arg
            for arg, after in zip(args, following, strict=False)
        ]


def _declared(options: type) -> Iterator[tuple[dataclasses.Field[Any], Any]]:
    hints = get_type_hints(options)
    for field in dataclasses.fields(options):
        if "group" in field.metadata:
            yield from _declared(hints[field.name])
        elif "help" in field.metadata:
            yield field, hints[field.name]


def _parameter(field: dataclasses.Field[Any], hint: Any) -> inspect.Parameter:
    """Every flag defaults to None, so that the dataclass alone knows the real default."""
    declared, names = field.metadata, field.metadata["flags"]
    if hint is bool and not names:
        names = ["--" + field.name.replace("_", "-")]
    is_shown = field.default not in (None, False, "", (), dataclasses.MISSING) and "Default" not in declared["help"]
    explained = f"{declared['help']} Default: {field.default}." if is_shown else declared["help"]
    option = Option(*names, metavar=declared["metavar"], help=explained, hidden=not explained)
    kind = list[str] if get_origin(hint) in (tuple, dict) else hint
    annotation = Annotated[kind | None, option]  # type: ignore[valid-type]
    return inspect.Parameter(field.name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation)


def _given(fields: list[tuple[dataclasses.Field[Any], Any]], arguments: dict[str, Any]) -> Given:
    given = {}
    for field, hint in fields:
        if (value := arguments.pop(field.name)) in (None, [], ()):
            continue
        if get_origin(hint) is dict:
            is_listed = field.metadata["metavar"].endswith(",...")
            value = settings.parse_assignments(",".join(value).split(",") if is_listed else value)
        given[field.name] = value
    return given


def with_flags(command: Callable[..., None]) -> Callable[..., None]:
    """`command` as typer should see it, with each `Flags` parameter spelt out."""
    parameters, groups = [], {}
    for name, parameter in inspect.signature(command).parameters.items():
        if isinstance(flags := getattr(parameter.annotation, "__metadata__", [None])[0], Flags):
            groups[name] = flags.fields()
            parameters += [_parameter(*declared) for declared in groups[name]]
        else:
            parameters.append(parameter.replace(kind=inspect.Parameter.KEYWORD_ONLY))

    def spelt_out(**arguments: Any) -> None:
        given = {name: _given(fields, arguments) for name, fields in groups.items()}
        command(**arguments, **given)

    spelt_out.__doc__ = command.__doc__
    spelt_out.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    spelt_out.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    return spelt_out
