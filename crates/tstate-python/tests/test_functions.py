"""The four functions, against networkx and brute force."""

import itertools
import math
from collections import Counter
from collections.abc import Callable
from datetime import timedelta

import networkx
import pytest
from oracles import random_system, reachable_graph, subsets

import tstate

FUNCTIONS = [tstate.reachable, tstate.cycles, tstate.attractors, tstate.symmetries]


def test_the_examples_of_the_definitions() -> None:
    ring = ([0], lambda n: {(n + 1) % 3, n})
    assert type(tstate.reachable(*ring)) is frozenset
    assert tstate.reachable(*ring) == {0, 1, 2}
    assert list(tstate.cycles(*ring)) == [(0, 1, 2, 0)]
    assert list(tstate.attractors(*ring)) == [{0, 1, 2}]
    assert tstate.symmetries(*ring).order == 3
    chain = tstate.attractors([0], lambda n: range(n + 1, 3)[:1])
    assert sorted(map(sorted, chain)) == [[0, 1, 2], [1, 2], [2]]
    assert chain.minimal == [{2}]


@pytest.mark.parametrize("seed", range(40))
def test_larger_graphs_agree_with_networkx(seed: int) -> None:
    initial, edges = random_system(seed, 300)
    graph = reachable_graph(initial, edges)
    assert tstate.reachable(iter(initial), edges.get) == set(graph)
    expected = Counter(map(frozenset, networkx.attracting_components(graph)))
    assert Counter(tstate.attractors(initial, edges.get).minimal) == expected


@pytest.mark.parametrize("seed", range(60))
def test_cycles_agree_with_networkx(seed: int) -> None:
    initial, edges = random_system(seed, 12)
    order = list(dict.fromkeys(initial))
    for state in order:
        order.extend(new for new in dict.fromkeys(edges[state]) if new not in order)
    every = []
    for cycle in networkx.simple_cycles(networkx.DiGraph(reachable_graph(initial, edges))):
        start = cycle.index(min(cycle, key=order.index))
        every.append((*cycle[start:], *cycle[: start + 1]))
    for self_loops, max_length in [(False, None), (True, None), (True, 3)]:
        expected = [one for one in every if (self_loops or len(one) > 2) and len(one) - 1 <= (max_length or 99)]
        found = tstate.cycles(initial, edges.get, self_loops=self_loops, max_length=max_length)
        assert sorted(found) == sorted(expected)
        assert bool(found) == bool(expected)
        rotations = {(*one[at:-1], *one[: at + 1]) for one in expected for at in range(len(one) - 1)}
        short = (walk for length in range(6) for walk in itertools.product(list(edges)[:4], repeat=length))
        for walk in [*rotations, *every, *short]:
            assert (walk in found) == (walk in rotations)


@pytest.mark.parametrize("seed", range(60))
def test_attractors_agree_with_brute_force(seed: int) -> None:
    initial, edges = random_system(seed, 9)
    states = set(reachable_graph(initial, edges))
    candidates = list(subsets(list(edges)))
    closed = {some for some in candidates if some and some <= states and all(some >= set(edges[s]) for s in some)}
    found = tstate.attractors(initial, edges.get)
    assert Counter(found) == Counter(closed)
    assert {some for some in candidates if some in found} == closed
    assert set(found.minimal) == {some for some in closed if not any(other < some for other in closed)}


@pytest.mark.parametrize("seed", range(60))
def test_symmetries_agree_with_brute_force(seed: int) -> None:
    _, edges = random_system(seed, 6)
    candidates = [dict(zip(edges, images)) for images in itertools.permutations(edges)]
    expected = [to for to in candidates if all({to[t] for t in edges[s]} == set(edges[to[s]]) for s in edges)]
    found = tstate.symmetries(edges, edges.get)
    assert found.order == len(expected)
    assert sorted(sorted(to.items()) for to in found) == sorted(sorted(to.items()) for to in expected)
    assert [to for to in candidates if to in found] == expected
    assert set(found.orbits) == {frozenset(to[state] for to in expected) for state in edges}
    assert all(to in expected for to in found.generators())


def test_identity_is_pythons_own() -> None:
    assert len(tstate.reachable([1, 1.0, True], lambda _: [1 + 0j])) == 1
    assert tstate.reachable([-1], lambda _: [-2]) == {-1, -2}
    assert list(tstate.cycles([1], lambda n: [-1.0 * n])) == [(1, -1, 1)]
    assert tstate.attractors([None], lambda _: [()]).minimal == [{()}]


def test_membership_lists_nothing() -> None:
    star = (["hub"], lambda state: range(100) if state == "hub" else [])
    attractors = tstate.attractors(*star)
    assert set(range(0, 100, 2)) in attractors
    assert {"hub", 1} not in attractors
    assert len(list(itertools.islice(attractors, 50))) == 50
    symmetries = tstate.symmetries(*star)
    assert symmetries.order == math.factorial(100)
    assert {"hub": "hub", **{n: 99 - n for n in range(100)}} in symmetries
    cycles = tstate.cycles([0], lambda _: range(100))
    assert (*range(99, -1, -1), 99) in cycles
    assert next(iter(cycles))[0] == 0
    for collection in [attractors, symmetries, cycles]:
        assert all(other not in collection for other in [None, 3, [[]], {}, "text"])


def test_an_order_may_have_thousands_of_digits() -> None:
    assert tstate.symmetries(range(2000), lambda _: []).order == math.factorial(2000)


@pytest.mark.parametrize("function", FUNCTIONS)
def test_the_function_is_called_once_for_each_state(function: Callable) -> None:
    calls = []
    found = function([0, 0], lambda n: calls.append(n) or [(n + 1) % 7, 2 * n % 7])
    assert list(found) == list(found)
    assert sorted(calls) == list(range(7))


@pytest.mark.parametrize("function", FUNCTIONS)
def test_a_limit_raises_and_gives_no_part(function: Callable) -> None:
    chain = ([0], lambda n: [min(n + 1, 9)])
    assert list(function(*chain, max_states=10, max_depth=9, timeout="1h")) == list(function(*chain))
    for arguments, limit, name in [
        (chain, {"max_states": 9}, "max-states"),
        (chain, {"max_depth": 8}, "max-depth"),
        (([0], itertools.count), {"max_states": 100}, "max-states"),
        ((itertools.count(), lambda _: []), {"max_states": 100}, "max-states"),
        (([0], itertools.repeat), {"timeout": timedelta(milliseconds=10)}, "time"),
    ]:
        with pytest.raises(tstate.LimitError) as raised:
            function(*arguments, **limit)
        assert raised.value.stopped_by == name
    for limit in [{"max_states": -1}, {"max_depth": 1.5}, {"timeout": math.nan}, {"timeout": "soon"}]:
        with pytest.raises(tstate.InputError, match=next(iter(limit))):
            function(*chain, **limit)


def test_a_list_that_runs_out_of_time_does_not_just_end() -> None:
    cycles = tstate.cycles([0], lambda _: range(30), timeout=0.3)
    with pytest.raises(tstate.LimitError):
        sum(1 for _ in cycles)


@pytest.mark.parametrize("function", FUNCTIONS)
def test_no_initial_state_gives_a_warning(function: Callable) -> None:
    with pytest.warns(UserWarning, match="no initial state"):
        found = function([], lambda n: [n])
    assert list(found) == ([{}] if function is tstate.symmetries else [])
