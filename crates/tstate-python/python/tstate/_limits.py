"""Limits as users give them, and as the native half takes them."""

from __future__ import annotations

import sys
from datetime import timedelta
from typing import Any, Optional, Union

from . import _native
from ._errors import InputError, shown

Time = Union[float, timedelta, str, None]
"""A number of seconds, a `timedelta`, or text such as `"10m"`."""

Limits = tuple[Optional[int], Optional[int], Optional[float]]


def limits(max_states: int | None, max_depth: int | None, timeout: Time) -> Limits:
    return count("max_states", max_states), count("max_depth", max_depth), seconds(timeout)


def count(name: str, value: Any) -> int | None:
    if value is None:
        return None
    if not hasattr(value, "__index__") or value < 0:
        raise InputError(f"{name} must be a whole number that is not negative, but it is {shown(value)}")
    return min(int(value), sys.maxsize)


def seconds(timeout: Time) -> float | None:
    if timeout is None:
        return None
    number = timeout.total_seconds() if isinstance(timeout, timedelta) else timeout
    parsed = _native.seconds(number) if isinstance(number, str) else number
    if not (isinstance(parsed, (int, float)) and parsed >= 0):
        raise InputError(f"timeout must be seconds, a timedelta or text such as '10m', but it is {shown(timeout)}")
    return parsed
