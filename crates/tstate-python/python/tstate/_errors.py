"""The package's exceptions, and what it adds to those of the user's functions."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

_SHOWN_CHARACTERS = 500
_SHOWN_STATES = 20


class Error(Exception):
    """A run gave no result. A violated property is a result, not an error."""


class InputError(Error, ValueError):
    """A file, formula or option is not valid, or the mix of options could give a wrong answer."""


class LimitError(Error):
    """A limit ended work whose answer needs all of it. `stopped_by` names the limit, such as `max-states`."""

    def __init__(self, message: str, stopped_by: str | None = None) -> None:
        super().__init__(message)
        self.stopped_by = stopped_by


def shown(value: object) -> str:
    """A `repr` for a message, which is short and cannot fail."""
    try:
        text = repr(value)
    except Exception:
        text = object.__repr__(value)
    return text if len(text) <= _SHOWN_CHARACTERS else text[:_SHOWN_CHARACTERS] + "..."


def blame(error: BaseException, path: Sequence[Any], stored: object = None) -> BaseException:
    """The exception to raise for `error`, which arose in the last state of `path`, perhaps from storing a successor."""
    if not isinstance(error, Exception):
        return error
    if isinstance(error, TypeError) and not _is_hashable(stored):
        which = f"a successor of the state {shown(path[-1])}" if path else "an initial state"
        error = TypeError(f"{which} is unhashable: {shown(stored)} ({error})")
    if path:
        lines = [f"  {step:3}  {shown(state)}" for step, state in enumerate(path) if step >= len(path) - _SHOWN_STATES]
        note = "\n".join([f"in the state {shown(path[-1])}, reached by:", *lines])
        # An exception's class may forbid new attributes, and `add_note` needs Python 3.11.
        notes = [*getattr(error, "__notes__", []), note]
        vars(error).update(tstate_state=path[-1], tstate_path=list(path), __notes__=notes)
    return error


def _is_hashable(value: object) -> bool:
    try:
        hash(value)
    except TypeError:
        return False
    return True
