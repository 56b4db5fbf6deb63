"""A state graph, for other packages."""

from __future__ import annotations

import json
from array import array
from collections.abc import Callable
from itertools import chain
from typing import IO, Any

_BLOCK_BYTES = 1 << 18


class Graph:
    """Every reachable state, and every edge between them. A state's number is its place in breadth-first order."""

    states: list[Any]
    """The states of a `Model`, or else dicts of fields."""
    initial: range
    """The numbers of the initial states."""
    sources: array[int]
    targets: array[int]
    actions: list[str | None]
    """Edge `i` leads from the state `sources[i]` to `targets[i]`, by `actions[i]`."""

    def __init__(self, json_lines: IO[bytes], state_of: Callable[[Any], Any]) -> None:
        self.states = []
        self.initial = range(0)
        self.sources = array("q")
        self.targets = array("q")
        self.actions = []
        shared: dict[str | None, str | None] = {}
        # Parsing many lines at once is several times as fast.
        blocks = iter(lambda: json_lines.readlines(_BLOCK_BYTES), [])
        for item in chain.from_iterable(json.loads(b"[%b]" % b",".join(block)) for block in blocks):
            if "id" in item:
                self.states.append(state_of(item["state"]))
                if item["initial"]:
                    self.initial = range(len(self.states))
            else:
                self.sources.append(item["from"])
                self.targets.append(item["to"])
                self.actions.append(shared.setdefault(item["action"], item["action"]))

    def to_networkx(self) -> Any:
        """A `networkx.MultiDiGraph` over the numbers. A node has `state` and `initial`, and an edge has `action`."""
        import networkx

        graph = networkx.MultiDiGraph()
        graph.add_nodes_from(
            (at, {"state": state, "initial": at in self.initial}) for at, state in enumerate(self.states)
        )
        graph.add_edges_from(zip(self.sources, self.targets, ({"action": action} for action in self.actions)))
        return graph

    def to_arrays(self) -> tuple[Any, Any]:
        """`sources` and `targets` as NumPy arrays."""
        import numpy

        return numpy.array(self.sources, dtype=numpy.int64), numpy.array(self.targets, dtype=numpy.int64)

    def __repr__(self) -> str:
        return f"<tstate.Graph of {len(self.states)} states and {len(self.sources)} edges>"
