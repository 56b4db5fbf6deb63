"""What a user writes."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Mapping
from typing import Any, Generic, Literal, TypeVar, Union, overload

from ._errors import InputError

S = TypeVar("S", bound=Hashable)

Label = Union[str, tuple[str, int], None]
"""The name of an action, or that and the index of the process that acts."""

# A formula that used one of these for a proposition would be valid, and mean something else.
_RESERVED = ("dead", "true", "false")


class Model(Generic[S]):
    """A system: its initial states, and a pure function that gives the successors of a state.

    If it is `labelled`, the function gives `(label, state)` pairs. `propositions` names conditions, for use in
    formulas. `name` is what reports call the model.
    """

    @overload
    def __init__(
        self,
        initial: Iterable[S],
        successors: Callable[[S], Iterable[S]],
        *,
        labelled: Literal[False] = False,
        propositions: Mapping[str, Callable[[S], object]] | None = None,
        name: str = "model",
    ) -> None: ...

    @overload
    def __init__(
        self,
        initial: Iterable[S],
        successors: Callable[[S], Iterable[tuple[Label, S]]],
        *,
        labelled: Literal[True],
        propositions: Mapping[str, Callable[[S], object]] | None = None,
        name: str = "model",
    ) -> None: ...

    def __init__(
        self,
        initial: Iterable[S],
        successors: Callable[[S], Iterable[Any]],
        *,
        labelled: bool = False,
        propositions: Mapping[str, Callable[[S], object]] | None = None,
        name: str = "model",
    ) -> None:
        # Unlike `list`, a comprehension hears Ctrl-C in an iterator that never ends.
        self.initial = [state for state in initial]
        self.successors = successors
        self.labelled = labelled
        self.propositions = dict(propositions or {})
        self.name = name
        for function in [successors, *self.propositions.values()]:
            if not callable(function):
                raise TypeError(f"expected a function of a state, but got {function!r}")
        for word in _RESERVED:
            if word in self.propositions:
                raise InputError(f"`{word}` has a meaning of its own in formulas; give the proposition another name")

    def __repr__(self) -> str:
        return f"<tstate.Model {self.name!r}>"
