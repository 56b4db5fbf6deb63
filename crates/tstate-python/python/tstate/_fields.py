"""A state in the plain form that `src/value.rs` reads, from which reports show just the parts that a step changes."""

from __future__ import annotations

import dataclasses
import enum
import json
from typing import Any

from ._errors import shown

# Deeper than this, a value is shown by its `repr`.
_DEPTH = 12
_INTEGERS = range(-(2**127), 2**127)


class _Name(str):
    """Text that is shown without quotes."""


class _Variant(dict[str, Any]):
    """The name of a class, with the fields of an instance."""


def fields(state: Any) -> dict[str, Any]:
    """The fields of a named tuple or dataclass. Anything else is the one field `state`."""
    return _named(state, _DEPTH) or {"state": _plain(state, _DEPTH)}


def printable(text: str) -> str:
    """Without lone surrogates, which the engine's strings cannot hold."""
    return text.encode(errors="backslashreplace").decode()


def _named(value: Any, depth: int) -> dict[str, Any]:
    names: Any = getattr(value, "_fields", ()) if isinstance(value, tuple) else ()
    if dataclasses.is_dataclass(type(value)):
        names = [field.name for field in dataclasses.fields(value) if field.repr]
    return {name: _plain(getattr(value, name), depth - 1) for name in names}


def _plain(value: Any, depth: int) -> Any:
    kind = type(value)
    if value is None or kind is bool or (kind is int and value in _INTEGERS):
        return value
    if kind is str:
        return printable(value)
    if isinstance(value, enum.Enum) and value.name:
        return _Name(printable(value.name))
    if depth > 0:
        if kind is tuple:
            return tuple(_plain(item, depth - 1) for item in value)
        if kind is frozenset:
            # The order of a set differs from one process to the next, and a saved trace must not.
            return sorted((_plain(item, depth - 1) for item in value), key=_order)
        if named := _named(value, depth):
            return _Variant({kind.__name__: named})
    return _Name(printable(shown(value)))


def _order(plain: Any) -> tuple[int, str]:
    return (plain, "") if type(plain) is int else (0, json.dumps(plain))
