"""The four functions, over any hashable states."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from decimal import Decimal
from functools import cached_property
from typing import Any, Generic, NamedTuple, TypeVar

from . import _native
from ._limits import Limits, Time, count, limits

S = TypeVar("S", bound=Hashable)

_NO_INITIAL_STATE = "there is no initial state, so nothing is reachable"


class _Space(Generic[S]):
    """The reachable states in breadth-first order, and the edges between their positions."""

    def __init__(self, initial: Iterable[S], successors: Callable[[S], Iterable[S]], limits: Limits) -> None:
        self.states, self.numbers, self.table = _native.tabulate(initial, successors, limits)
        if not self.states:
            warnings.warn(_NO_INITIAL_STATE, stacklevel=3)

    def states_of(self, numbers: Iterable[int]) -> Iterator[S]:
        return map(self.states.__getitem__, numbers)

    def numbers_of(self, states: Any) -> list[int] | None:
        """None unless `states` is an iterable of reachable states."""
        try:
            return [self.numbers[state] for state in states]
        except (KeyError, TypeError):
            return None


class Cycles(Generic[S]):
    """Every simple cycle, lazily, as a tuple with its start repeated at the end. `in` accepts any rotation."""

    def __init__(self, space: _Space[S], self_loops: bool, max_length: int | None) -> None:
        self._space = space
        self._self_loops = self_loops
        self._max_length = max_length

    def __iter__(self) -> Iterator[tuple[S, ...]]:
        listing = self._space.table.cycles(self._self_loops, self._max_length)
        for cycle in iter(listing.take, None):
            yield tuple(self._space.states_of(cycle))

    def __contains__(self, cycle: object) -> bool:
        numbers = self._space.numbers_of(cycle) if isinstance(cycle, Sequence) else None
        if not numbers or numbers[0] != numbers[-1]:
            return False
        steps = len(numbers) - 1
        if steps < (1 if self._self_loops else 2) or (self._max_length is not None and steps > self._max_length):
            return False
        successors = self._space.table.successors
        return len(set(numbers)) == steps and all(to in successors(at) for at, to in zip(numbers, numbers[1:]))

    def __bool__(self) -> bool:
        return next(iter(self), None) is not None

    def __repr__(self) -> str:
        return f"<tstate.Cycles among {len(self._space.states)} states>"


class Attractors(Generic[S]):
    """Every non-empty set of reachable states that no edge leaves, lazily, as frozensets."""

    def __init__(self, space: _Space[S]) -> None:
        self._space = space

    @cached_property
    def minimal(self) -> list[frozenset[S]]:
        """The attractors that contain no other."""
        return [frozenset(self._space.states_of(one)) for one in self._space.table.minimal_attractors()]

    def __iter__(self) -> Iterator[frozenset[S]]:
        for attractor in iter(self._space.table.attractors().take, None):
            yield frozenset(self._space.states_of(attractor))

    def __contains__(self, states: object) -> bool:
        members = set(self._space.numbers_of(states) or ())
        return bool(members) and all(members.issuperset(self._space.table.successors(at)) for at in members)

    def __bool__(self) -> bool:
        return bool(self._space.states)

    def __repr__(self) -> str:
        return f"<tstate.Attractors among {len(self._space.states)} states>"


class _Group(NamedTuple):
    order: str
    orbits: list[list[int]]
    generators: list[list[int]]


class Symmetries(Generic[S]):
    """Every bijection of the reachable states that keeps the edges, lazily, as dicts that have every state as a key."""

    def __init__(self, space: _Space[S]) -> None:
        self._space = space

    @cached_property
    def _group(self) -> _Group:
        return _Group(*self._space.table.group())

    @cached_property
    def order(self) -> int:
        """How many there are, the identity included."""
        # `int` refuses text of more than a few thousand digits.
        return int(Decimal(self._group.order))

    @cached_property
    def orbits(self) -> list[frozenset[S]]:
        """The classes of states that symmetries map to each other."""
        return [frozenset(self._space.states_of(orbit)) for orbit in self._group.orbits]

    def generators(self) -> Iterator[dict[S, S]]:
        """Symmetries whose products are all the others."""
        return map(self._mapping, self._group.generators)

    def __iter__(self) -> Iterator[dict[S, S]]:
        for moves in iter(self._space.table.symmetries().take, None):
            yield self._mapping(moves)

    def __contains__(self, mapping: object) -> bool:
        space = self._space
        size = len(space.states)
        if not isinstance(mapping, Mapping) or len(mapping) != size or any(s not in mapping for s in space.states):
            return False
        images = space.numbers_of(mapping[state] for state in space.states)
        if images is None or len(set(images)) != size:
            return False
        successors = space.table.successors
        return all({images[to] for to in successors(at)} == set(successors(images[at])) for at in range(size))

    def __repr__(self) -> str:
        return f"<tstate.Symmetries of {len(self._space.states)} states>"

    def _mapping(self, moves: list[int]) -> dict[S, S]:
        space = self._space
        mapping = dict(zip(space.states, space.states))
        mapping.update(zip(space.states_of(moves[::2]), space.states_of(moves[1::2])))
        return mapping


def reachable(
    initial: Iterable[S],
    successors: Callable[[S], Iterable[S]],
    *,
    max_states: int | None = None,
    max_depth: int | None = None,
    timeout: Time = None,
) -> frozenset[S]:
    """The states that `successors` leads to from `initial`, in zero or more steps.

    `successors` is called once for each state. Raises `LimitError` if there are more than `max_states` states, if one
    is more than `max_depth` steps away, or once `timeout` has passed.
    """
    states = _native.reachable(initial, successors, limits(max_states, max_depth, timeout))
    if not states:
        warnings.warn(_NO_INITIAL_STATE, stacklevel=2)
    return states


def cycles(
    initial: Iterable[S],
    successors: Callable[[S], Iterable[S]],
    *,
    self_loops: bool = False,
    max_length: int | None = None,
    max_states: int | None = None,
    max_depth: int | None = None,
    timeout: Time = None,
) -> Cycles[S]:
    """The simple cycles among the `reachable` states, of up to `max_length` steps. A self-loop counts only if asked."""
    max_length = count("max_length", max_length)
    return Cycles(_Space(initial, successors, limits(max_states, max_depth, timeout)), bool(self_loops), max_length)


def attractors(
    initial: Iterable[S],
    successors: Callable[[S], Iterable[S]],
    *,
    max_states: int | None = None,
    max_depth: int | None = None,
    timeout: Time = None,
) -> Attractors[S]:
    """The non-empty sets of `reachable` states that no edge leaves. A dead end is one."""
    return Attractors(_Space(initial, successors, limits(max_states, max_depth, timeout)))


def symmetries(
    initial: Iterable[S],
    successors: Callable[[S], Iterable[S]],
    *,
    max_states: int | None = None,
    max_depth: int | None = None,
    timeout: Time = None,
) -> Symmetries[S]:
    """The permutations of the `reachable` states that keep the edges. Initial states may move."""
    return Symmetries(_Space(initial, successors, limits(max_states, max_depth, timeout)))
