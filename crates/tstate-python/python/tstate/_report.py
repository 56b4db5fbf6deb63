"""The result of a run."""

from __future__ import annotations

import html
import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

_HOLDING = ("holds", "probably-holds")
_WARNING = "warning: "


class Step(NamedTuple):
    """A state, and the action that led to it. The first step of a trace has no action, and nor has a repeat."""

    action: str | None
    state: Any


@dataclass(frozen=True)
class Trace:
    """A run of the model. If `loop_start` is set, the last state is that of this earlier step, and the rest repeats."""

    steps: Sequence[Step]
    loop_start: int | None

    @property
    def states(self) -> list[Any]:
        return [step.state for step in self.steps]

    def __iter__(self) -> Iterator[Step]:
        return iter(self.steps)

    def __len__(self) -> int:
        return len(self.steps)

    def __getitem__(self, index: int) -> Step:
        return self.steps[index]

    def __str__(self) -> str:
        lines = [f"{index:3}  {action or '':16}  {state!r}" for index, (action, state) in enumerate(self.steps)]
        return "\n".join(lines if self.loop_start is None else [*lines, f"     back at step {self.loop_start}"])


@dataclass(frozen=True)
class Property:
    """What a run found out about one property. It is true if the property holds."""

    name: str
    verdict: str
    """`holds`, `probably-holds`, `violated`, `probably-violated` or `unknown`."""
    trace: Trace | None = field(repr=False)
    """A counterexample, or the way to a goal."""
    value: int | None = field(repr=False)
    """The maximum that was asked for."""
    note: str | None = field(repr=False)

    def __bool__(self) -> bool:
        return self.verdict in _HOLDING


class Report:
    """What a run found. It is true if `all_hold`, and `report[name]` is a `Property`."""

    data: dict[str, Any]
    """The object that `--json` prints."""
    status: int
    """The command's exit status: 1 if something is violated, 3 if a limit left something open, and otherwise 0."""
    properties: list[Property]
    """Those of one kind are in the order given."""
    warnings: list[str]
    """What may make the result mean less than it seems to."""

    def __init__(
        self,
        status: int,
        data: dict[str, Any],
        text: str,
        remarks: list[str],
        page: str | None,
        state_of: Callable[[Any], Any] | None,
    ) -> None:
        self.status = status
        self.data = data
        self.warnings = [remark.removeprefix(_WARNING) for remark in remarks if remark.startswith(_WARNING)]
        self.warnings += data.get("warnings", [])
        self._state_of = state_of
        self._text = "\n".join([*remarks, text]).strip("\n")
        self._page = page
        self.properties = [self._property(item) for item in data.get("properties") or []]

    def _property(self, item: dict[str, Any]) -> Property:
        trace = item.get("trace") and self.trace(item["trace"])
        return Property(item["name"], item["verdict"], trace, item.get("value"), item.get("note"))

    def state(self, fields: dict[str, Any]) -> Any:
        """The state of a `Model` that these fields in `data` stand for. For other models, just the fields."""
        return self._state_of(fields) if self._state_of else fields

    def trace(self, trace: dict[str, Any]) -> Trace:
        """A trace in `data`, as a `Trace`."""
        return Trace([Step(step["action"], self.state(step["state"])) for step in trace["steps"]], trace["loop_start"])

    @property
    def states(self) -> int:
        return int(self.data["states"])

    @property
    def edges(self) -> int:
        return int(self.data["edges"])

    @property
    def depth(self) -> int:
        return int(self.data["depth"])

    @property
    def dead_ends(self) -> int:
        return int(self.data["dead_ends"])

    @property
    def complete(self) -> bool:
        """Whether the counts are those of the whole space."""
        return bool(self.data["complete"])

    @property
    def stopped_by(self) -> str | None:
        """What ended the run early, such as `violation`, `max-states` or `time`."""
        return self.data.get("stopped_by")

    @property
    def all_hold(self) -> bool:
        """False if anything is violated or unknown, or if a limit cut the run short."""
        return self.status == 0

    def assert_holds(self) -> Report:
        """Raises `AssertionError`, with the verdicts and traces, unless `all_hold`."""
        __tracebackhide__ = True
        if not self.all_hold:
            raise AssertionError(f"not every property is known to hold:\n{self}")
        return self

    def assert_violated(self, name: str) -> Property:
        """Raises `AssertionError` unless that property is violated."""
        __tracebackhide__ = True
        if self[name].verdict != "violated":
            raise AssertionError(f"`{name}` is not known to be violated:\n{self}")
        return self[name]

    def save_html(self, path: str | os.PathLike[str]) -> None:
        """Writes the report page."""
        if not self._page:
            raise ValueError("this run made no page")
        Path(path).write_text(self._page, encoding="utf-8")

    def __getitem__(self, name: str) -> Property:
        found = [one for one in self.properties if one.name == name]
        if not found:
            raise KeyError(f"no property is called {name!r}; there are {[one.name for one in self.properties]}")
        if len(found) > 1:
            raise KeyError(f"{len(found)} properties are called {name!r}; take them from `properties`")
        return found[0]

    def __iter__(self) -> Iterator[Property]:
        return iter(self.properties)

    def __contains__(self, name: object) -> bool:
        return any(found.name == name for found in self.properties)

    def __bool__(self) -> bool:
        return self.all_hold

    def __repr__(self) -> str:
        return self._text or f"<tstate.Report {self.data}>"

    def _repr_html_(self) -> str | None:
        if not self._page:
            return None
        # A frame keeps the page's styles from the notebook. Without the base, its links would load the notebook there.
        page = self._page.replace("<head>", "<head><base href='about:srcdoc'>", 1)
        style = "width:100%;height:40em;border:0;resize:vertical"
        attributes = f'title="tstate report" sandbox="allow-scripts" style="{style}"'
        return f'<iframe {attributes} srcdoc="{html.escape(page)}"></iframe>'
