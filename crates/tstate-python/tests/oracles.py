"""Seeded random graphs, and answers about them that owe nothing to tstate."""

from __future__ import annotations

import itertools
import random
from collections.abc import Iterator

import networkx

import tstate


def random_system(seed: int, most: int) -> tuple[list[int], dict[int, list[int]]]:
    """Initial states and successors, with self-loops, parallel edges, dead ends and unreachable states."""
    rng = random.Random(seed)
    # The states -1 and -2 have the same hash.
    states = range(-2, rng.randint(1, most) - 2)
    degree = rng.randint(1, 4)
    edges = {state: rng.choices(states, k=rng.randint(0, degree)) for state in states}
    return rng.choices(states, k=rng.randint(1, 3)), edges


def reachable_graph(initial: list[int], edges: dict[int, list[int]]) -> networkx.MultiDiGraph:
    graph = networkx.MultiDiGraph(edges)
    return graph.subgraph(networkx.multi_source_dijkstra_path_length(graph, set(initial))).copy()


def subsets(states: list[int]) -> Iterator[frozenset[int]]:
    return (frozenset(some) for size in range(len(states) + 1) for some in itertools.combinations(states, size))


def assert_replays(trace: tstate.Trace, model: tstate.Model) -> None:
    assert trace[0].action is None
    assert trace[0].state in model.initial
    for before, (action, state) in zip(trace.states, trace.steps[1:]):
        steps = [step if model.labelled else (None, step) for step in model.successors(before)]
        steps = [("{}({})".format(*label) if isinstance(label, tuple) else label, to) for label, to in steps]
        assert (action, state) in (steps or [(None, before)])
    if trace.loop_start is not None:
        assert trace[trace.loop_start].state == trace[-1].state
