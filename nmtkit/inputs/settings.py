"""Frozen dataclasses of settings, filled from `KEY=VALUE` text, TOML or JSON and type-checked."""

import dataclasses
import math
import os
import re
import types
from collections.abc import Iterable, Mapping
from functools import cache
from typing import Any, Literal, TypeVar, Union, cast, get_args, get_origin, get_type_hints

from nmtkit.errors import UsageError, unknown_name

T = TypeVar("T")

_TRUTH = {"true": True, "yes": True, "on": True, "1": True}
_TRUTH |= {"false": False, "no": False, "off": False, "0": False}
_KINDS = {bool: "true or false", int: "a whole number", float: "a number", str: "text"}


def option(default: T, help: str, *flags: str, metavar: str | None = None) -> T:
    """A dataclass field that is both a Python keyword and a flag, by default `--its-name`."""
    metadata = {"help": help, "flags": flags, "metavar": metavar}
    if isinstance(default, dict):
        return cast(T, dataclasses.field(default_factory=dict, metadata=metadata))
    return dataclasses.field(default=default, metadata=metadata)


def unlisted_option(default: T, metavar: str | None = None) -> T:
    """One that `--help` leaves out."""
    return option(default, "", metavar=metavar)


def option_like(cls: type, name: str, default: T) -> T:
    """An option that `cls` declares, with another default."""
    return dataclasses.field(default=default, metadata=vars(cls)["__dataclass_fields__"][name].metadata)


def parse_assignments(assignments: Iterable[str]) -> dict[str, str]:
    values = {}
    for assignment in assignments:
        key, equals, value = assignment.partition("=")
        if not equals:
            raise UsageError(f"expected KEY=VALUE, not {assignment!r}")
        values[key.strip()] = value.strip()
    return values


def field_name(key: str) -> str:
    return key.lower().replace("-", "_")


def checked(cls: type, values: Mapping[str, Any]) -> dict[str, Any]:
    """`values` under the names, and with the types, of the fields of `cls`. A key may be any flag of its field."""
    hints, keywords = _hints(cls), _keywords(cls)
    result: dict[str, Any] = {}
    for key, value in values.items():
        if field_name(key) not in keywords:
            raise unknown_name("setting", key, keywords)
        name, relation = keywords[field_name(key)]
        if relation == "part":
            result[name] = update(result.get(name) or hints[name](), {key: value})
        else:
            value = _coerce(name, value, hints[name])
            result[name] = not value if relation == "opposite" else value
    return result


@cache
def _hints(cls: type) -> dict[str, Any]:
    return get_type_hints(cls)  # which is slow enough to count, as a server checks options for every sentence


@cache
def _keywords(cls: type) -> dict[str, tuple[str, Literal["same", "opposite", "part"]]]:
    """Each keyword's field: `keep_case` is the opposite of `lowercase`, and `label_map` is part of `table`."""
    keywords: dict[str, tuple[str, Literal["same", "opposite", "part"]]] = {}
    for field in dataclasses.fields(cls):
        keywords[field.name] = field.name, "same"
        for flag in field.metadata.get("flags", ()):
            for side, name in enumerate(re.findall(r"--([\w-]+)", flag)):
                keywords[field_name(name)] = field.name, "opposite" if side else "same"
        if "group" in field.metadata:
            keywords |= dict.fromkeys(_keywords(cast(type, field.type)), (field.name, "part"))
    return keywords


def create(cls: type[T], values: Mapping[str, Any]) -> T:
    try:
        return cls(**checked(cls, values))
    except TypeError as error:  # a required field is missing
        raise UsageError(str(error)) from error


def update(settings: T, values: Mapping[str, Any]) -> T:
    return dataclasses.replace(settings, **checked(type(settings), values))  # type: ignore[type-var]


def require_range(settings: object, names: str, low: float, high: float = math.inf) -> None:
    """Refuse any of the space-separated fields that is set and lies outside [low, high]."""
    for name in names.split():
        value = getattr(settings, name)
        if value is not None and not low <= value <= high:
            bounds = f"at least {low:,}" if high == math.inf else f"between {low:,} and {high:,}"
            raise UsageError(f"{name} must be {bounds}, not {value}")


def _coerce(name: str, value: Any, hint: Any) -> Any:
    origin, arguments = get_origin(hint), get_args(hint)
    if hint is Any:
        return value
    if origin in (Union, types.UnionType):  # only ever `X | None`
        return None if value is None else _coerce(name, value, arguments[0])
    if origin is Literal:
        if str(value).lower() not in arguments:
            raise unknown_name(name, str(value), arguments)
        return str(value).lower()
    if origin is tuple and isinstance(value, (list, tuple, str, os.PathLike)):
        items = value if isinstance(value, (list, tuple)) else [value]
        return tuple(_coerce(name, item, arguments[0]) for item in items)
    if origin is dict and isinstance(value, dict):
        return {key: _coerce(name, item, arguments[1]) for key, item in value.items()}
    if isinstance(hint, type) and dataclasses.is_dataclass(hint) and isinstance(value, (dict, hint)):
        return create(hint, value) if isinstance(value, dict) else value
    try:
        if hint is bool:
            return _TRUTH[str(value).lower()]
        if hint is str and isinstance(value, (str, os.PathLike)):
            return os.fspath(value)
        if hint in (int, float) and math.isfinite(number := hint(str(value))):
            return number
    except (KeyError, ValueError, OverflowError):
        pass
    raise UsageError(f"{name} must be {_KINDS.get(hint, 'a list or table')}, not {value!r}")
