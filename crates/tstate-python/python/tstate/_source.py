"""One run's view of a `Model`: numbers for its states, and answers to the engine's questions in `src/model.rs`."""

from __future__ import annotations

import json
import math
import mmap
import operator
import sys
import time
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from ._errors import InputError, LimitError, blame, shown
from ._fields import fields, printable
from ._limits import seconds
from ._model import Model

# The engine looks at the clock between batches of states. A batch that is this late for it is cut short.
_GRACE_SECONDS = 0.25
# It counts states only between calls. A call that gives this many more than the limit is taken to have no end.
_GRACE_STATES = 100_000
_STEPS_BETWEEN_CHECKS = 4096
_SECONDS_BETWEEN_WEIGHINGS = 0.01
_FAILED = 2


class News(NamedTuple):
    rows: list[list[tuple[int, int]] | None]
    truths: bytes
    actions: list[tuple[str, int | None] | None]
    held_bytes: int


class Declarations(NamedTuple):
    name: str
    initial_count: int
    conditions: list[tuple[str, str]]
    formulas: list[tuple[str, str, str]]
    shows_numbers: bool


class Source:
    """An exception in the user's code is kept, and raised only if the engine needs the answer that it took away."""

    DECLARABLE = ("invariant", "reachable", "ltl", "ctl", "end", "constraint")
    """The options that take functions, or dicts that name them."""

    def __init__(self, model: Model[Any], options: Mapping[str, Any], shows_numbers: bool) -> None:
        self.conditions = [("proposition", name) for name in model.propositions]
        self.formulas: list[tuple[str, str, str]] = []
        self.options: dict[str, Any] = {}
        self.states: list[Any] = []
        self._model = model
        self._shows_numbers = shows_numbers
        self._tests = list(model.propositions.values())
        self._numbers: dict[Any, int] = {}
        self._parents: list[int | None] = []
        self._labels: dict[Any, int] = {}
        self._new_truths = bytearray()
        self._new_actions: list[tuple[str, int | None] | None] = []
        self._failures: dict[tuple[int, int | None], tuple[Exception, object]] = {}
        self._explained: dict[str, tuple[int, int | None]] = {}
        self._described: dict[str, int] = {}
        self._weighed_at = time.monotonic()
        self._bytes_at_start = _resident_bytes()
        self._held_bytes = 0
        timeout = seconds(options.get("timeout"))
        self._deadline = math.inf if timeout is None else self._weighed_at + timeout + _GRACE_SECONDS
        max_states = options.get("max_states")
        self._max_states = max_states + _GRACE_STATES if isinstance(max_states, int) else math.inf
        self._take(options)
        for state in model.initial:
            try:
                if self._numbers.get(state) is None:
                    self._add(state, None)
            except TypeError as error:
                raise blame(error, [], state) from None

    def declare(self) -> Declarations:
        """Comes before any state is expanded."""
        return Declarations(self._model.name, len(self.states), self.conditions, self.formulas, self._shows_numbers)

    def _take(self, options: Mapping[str, Any]) -> None:
        """Takes functions and named formulas out of the options, and leaves references to them."""
        for option, value in options.items():
            if option not in self.DECLARABLE:
                self.options[option] = value
                continue
            is_formula = option in ("ltl", "ctl")
            kept: list[Any] = []
            for name, item in _named(value):
                if name is None and not callable(item):
                    kept.append(item)
                    continue
                if not (isinstance(item, str) if is_formula else callable(item)):
                    wanted = "text over the model's propositions" if is_formula else "a function, if it has a name"
                    raise TypeError(f"{option} must be {wanted}, but it is {shown(item)}")
                name = self._unused(name, getattr(item, "__name__", "").replace("<lambda>", "") or option)
                if is_formula:
                    self.formulas.append((option, name, item))
                else:
                    self.conditions.append((option, name))
                    self._tests.append(item)
                if option not in ("end", "constraint"):
                    kept.append(Declared(name))
            self.options[option] = kept

    def _unused(self, name: str | None, default: str) -> str:
        used = {name for role, name, *_ in [*self.conditions, *self.formulas] if role != "proposition"}
        if name in used:
            raise InputError(f"two properties have the name {name!r}")
        candidates = [default, *(f"{default} {count}" for count in range(2, len(used) + 2))]
        return name or next(candidate for candidate in candidates if candidate not in used)

    def expand(self, numbers: list[int]) -> News:
        rows = [self._row(number) for number in numbers]
        if time.monotonic() > self._weighed_at + _SECONDS_BETWEEN_WEIGHINGS:
            self._weighed_at = time.monotonic()
            self._held_bytes = max(0, _resident_bytes() - self._bytes_at_start)
        news = News(rows, bytes(self._new_truths), self._new_actions, self._held_bytes)
        self._new_truths.clear()
        self._new_actions = []
        return news

    def _row(self, number: int) -> list[tuple[int, int]] | None:
        row = []
        numbers = self._numbers
        labelled = self._model.labelled
        stored = None
        try:
            self._check_limits(0)
            count_before = len(self.states)
            action = 0 if labelled else self._action(None)
            for step in self._model.successors(self.states[number]):
                if labelled:
                    if not isinstance(step, tuple) or len(step) != 2:
                        raise TypeError(f"a labelled model gives (label, state) pairs, but this is {shown(step)}")
                    action = self._action(step[0])
                    step = step[1]
                stored = step
                target = numbers.get(step)
                row.append((action, self._add(step, number) if target is None else target))
                if len(row) % _STEPS_BETWEEN_CHECKS == 0:
                    self._check_limits(len(self.states) - count_before)
        except Exception as error:
            self._failures[number, None] = (error, stored)
            return None
        return row

    def _check_limits(self, new_states: int) -> None:
        if time.monotonic() > self._deadline:
            raise _Overrun("time")
        if new_states > self._max_states:
            raise _Overrun("max-states")

    def _add(self, state: Any, parent: int | None) -> int:
        number = self._numbers[state] = len(self.states)
        self.states.append(state)
        self._parents.append(parent)
        for condition, test in enumerate(self._tests):
            try:
                answer = test(state)
                self._new_truths.append(answer if type(answer) is bool else _truth(answer))
            except Exception as error:
                self._new_truths.append(_FAILED)
                self._failures[number, condition] = (error, None)
        return number

    def _action(self, label: Any) -> int:
        try:
            return self._labels[label]
        except (KeyError, TypeError):
            self._new_actions.append(None if label is None else _parts(label))
            return self._labels.setdefault(label, len(self._labels))

    def explain(self, number: int, condition: int | None) -> str:
        """The limit that was met, or else a message that `error_behind` will know again."""
        error = self._failures[number, condition][0]
        if isinstance(error, _Overrun):
            return str(error)
        culprit = "the successor function" if condition is None else f"`{self.conditions[condition][1]}`"
        message = printable(f"{culprit} raised {shown(error)} in state number {number}.")
        self._explained[message] = (number, condition)
        return message

    def error_behind(self, message: str) -> BaseException | None:
        key = next((key for explained, key in self._explained.items() if explained in message), None)
        if key is None:
            return None
        path = []
        number: int | None = key[0]
        while number is not None:
            path.append(self.states[number])
            number = self._parents[number]
        error, stored = self._failures[key]
        return blame(error, path[::-1], stored)

    def describe(self, number: int) -> dict[str, Any]:
        """The state as reports show it. No two states look alike, so that `state_of` can find it again."""
        plain = fields(self.states[number])
        if self._described.setdefault(json.dumps(plain), number) != number:
            plain["#"] = number
        return plain

    def state_of(self, plain: Mapping[str, Any]) -> Any:
        if self._shows_numbers:
            return self.states[plain["state"]]
        return self.states[plain["#"] if "#" in plain else self._described[json.dumps(plain)]]


class Declared(NamedTuple):
    """Stands in the options for a property that the source declares."""

    name: str


class _Overrun(LimitError):
    pass


def _named(value: Any) -> Iterator[tuple[str | None, Any]]:
    if isinstance(value, Mapping):
        return ((str(name), item) for name, item in value.items())
    return ((None, item) for item in (value if isinstance(value, (list, tuple)) else [value]))


def _truth(answer: object) -> bool:
    """A forgotten call or `all` gives something that is always true, and any invariant would hold."""
    if callable(answer) or isinstance(answer, Iterator):
        raise TypeError(f"a condition gave {shown(answer)}, which is always true; is a call, `all` or `any` missing?")
    return bool(answer)


def _parts(label: Any) -> tuple[str, int | None]:
    if isinstance(label, str):
        return printable(label), None
    if isinstance(label, tuple) and len(label) == 2 and isinstance(label[0], str) and hasattr(label[1], "__index__"):
        process = operator.index(label[1])
        if 0 <= process <= sys.maxsize:
            return printable(label[0]), process
    raise TypeError(f"a label is a name, or a name and the index of a process, but this is {shown(label)}")


def _resident_bytes() -> int:
    """Zero where the system does not say."""
    try:
        with open("/proc/self/statm", "rb") as pages:
            return int(pages.read().split()[1]) * mmap.PAGESIZE
    except OSError:
        return 0
