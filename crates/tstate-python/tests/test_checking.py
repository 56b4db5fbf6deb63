"""Models written in Python."""

import enum
import html
import itertools
import random
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Optional

import networkx
import pytest
from oracles import assert_replays, random_system, reachable_graph

import tstate

COUNTER = tstate.Model([0], lambda n: [n + 1], propositions={"small": lambda n: n < 5})
CLOCK = tstate.Model([0], lambda hour: [(hour + 1) % 12])


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("seed", range(60))
def test_verdicts_agree_with_networkx(seed: int) -> None:
    initial, edges = random_system(seed, 25)
    marked = set(random.Random(seed).choices(list(edges), k=3))
    graph = reachable_graph(initial, edges)
    distances = networkx.multi_source_dijkstra_path_length(graph, set(initial))
    dead = {state for state in graph if not edges[state]}
    calls = []
    model = tstate.Model(initial, lambda s: calls.append(s) or edges[s], propositions={"p": marked.__contains__})
    report = tstate.check(
        model,
        invariant={"avoids": lambda state: state not in marked},
        reachable={"finds": marked.__contains__},
        deadlock=True,
        ltl={"recurs": "G F p"},
        ctl={"can return": "AG EF p"},
        keep_going=True,
        threads=1 + seed % 3,
    )
    assert sorted(calls) == sorted(graph)
    counts = (len(graph), graph.number_of_edges(), max(distances.values()), len(dead))
    assert (report.states, report.edges, report.depth, report.dead_ends) == counts
    expected = {
        "avoids": marked.isdisjoint(graph),
        "finds": not marked.isdisjoint(graph),
        "deadlock-free": not dead,
        "recurs": dead <= marked and networkx.is_directed_acyclic_graph(graph.subgraph(set(graph) - marked)),
        "can return": all(part & marked for part in networkx.attracting_components(graph)),
    }
    assert {one.name: one.verdict for one in report} == {n: "holds" if v else "violated" for n, v in expected.items()}
    for name, targets in [("avoids", marked), ("finds", marked), ("deadlock-free", dead)]:
        if reached := targets & set(graph):
            assert report[name].trace[-1].state in targets
            assert len(report[name].trace) - 1 == min(map(distances.get, reached))
    if not expected["recurs"]:
        lasso = report["recurs"].trace
        assert marked.isdisjoint(lasso.states[lasso.loop_start :])
    for one in report:
        if one.trace:
            assert_replays(one.trace, model)


@pytest.mark.parametrize("seed", range(10))
def test_the_graph_agrees_with_networkx(seed: int) -> None:
    initial, edges = random_system(seed, 40)
    model = tstate.Model(initial, lambda state: [(f"to {to}", to) for to in edges[state]], labelled=True)
    graph = tstate.graph(model)
    expected = sorted(reachable_graph(initial, edges).edges())
    assert sorted((graph.states[a], graph.states[b]) for a, b in zip(*graph.to_arrays())) == expected
    converted = graph.to_networkx()
    state = converted.nodes(data="state")
    found = sorted((state[a], state[b], action) for a, b, action in converted.edges(data="action"))
    assert found == [(a, b, f"to {b}") for a, b in expected]
    assert {state[at] for at, is_initial in converted.nodes(data="initial") if is_initial} == set(initial)


def lock(holder: Optional[int]) -> list:
    return [(("take", i), i) for i in range(2)] if holder is None else [(("free", holder), None)]


def test_fairness_goes_by_labels() -> None:
    model = tstate.Model([None], lock, labelled=True, propositions={"served": lambda holder: holder == 1})
    for fairness in [{}, {"weak_fair": "take(*)"}, {"strong_fair": "take"}]:
        report = tstate.check(model, ltl="G F served", ctl="AF served", keep_going=True, **fairness)
        assert [one.verdict for one in report] == ["violated", "violated"]
        assert report["G F served"].trace.steps[1] == ("take(0)", 0)
        assert_replays(report["G F served"].trace, model)
    assert tstate.check(model, ltl="G F served", ctl="AF served", strong_fair="take(*)")
    with pytest.warns(UserWarning, match="tkae"):
        assert tstate.check(model, ltl="G !enabled(tkae)")


def test_ends_and_constraints_take_functions() -> None:
    chain = tstate.Model([0], lambda n: range(n + 1, 4))
    assert not tstate.check(chain, deadlock=True, end=lambda n: n == 2)
    assert tstate.check(chain, deadlock=True, end=lambda n: n == 3)
    for constraint in ["small", lambda n: n < 5]:
        report = tstate.check(COUNTER, invariant=lambda n: n < 5, constraint=constraint)
        assert (report.states, report.data["dropped_by_constraint"]) == (5, 1)


def test_properties_get_names() -> None:
    def on_the_dial(hour: int) -> bool:
        return hour < 12

    report = tstate.check(CLOCK, invariant=[on_the_dial, lambda _: True, lambda _: 1])
    assert [one.name for one in report] == ["on_the_dial", "invariant", "invariant 2"]
    with pytest.raises(tstate.InputError, match="two properties"):
        tstate.check(CLOCK, invariant={"a": bool}, reachable={"a": bool})
    with pytest.warns(UserWarning, match="nothing to check"):
        tstate.check(CLOCK)


def test_a_shared_name_gives_neither_verdict() -> None:
    model = tstate.Model([0], lambda _: [1], propositions={"moved": bool})
    report = tstate.check(model, reachable="moved", ltl="moved", keep_going=True)
    assert [one.verdict for one in report] == ["holds", "violated"]
    with pytest.raises(KeyError, match="2 properties"):
        report["moved"]


@pytest.mark.parametrize("word", ["dead", "true", "false"])
def test_a_proposition_cannot_hide_behind_a_keyword(word: str) -> None:
    with pytest.raises(tstate.InputError, match="another name"):
        tstate.Model([0], lambda _: [], propositions={word: bool})


def test_a_violation_is_found_in_an_endless_space() -> None:
    assert tstate.check(COUNTER, invariant="small").assert_violated("small").trace.states == [0, 1, 2, 3, 4, 5]


@pytest.mark.parametrize(
    ("successors", "limit", "name"),
    [
        (lambda n: [n + 1], {"max_states": 50}, "max-states"),
        (lambda n: [n + 1], {"max_depth": 50}, "max-depth"),
        (lambda n: [n + 1], {"timeout": 0.05}, "time"),
        (lambda n: [n + b"x" * 100_000 if n else b"x"], {"memory": "20MiB"}, "memory"),
        (lambda _: range(10_000), {"max_states": 50}, "max-states"),
        (itertools.repeat, {"timeout": "10ms"}, "time"),
        (lambda n: time.sleep(0.1) or [] if n else range(1000), {"timeout": 0.2}, "time"),
    ],
)
def test_a_limit_leaves_the_verdict_unknown(successors: Callable, limit: dict, name: str) -> None:
    model = tstate.Model([0], successors)
    report = tstate.check(model, invariant=lambda _: True, **limit)
    assert (report["invariant"].verdict, report.stopped_by, report.complete) == ("unknown", name, False)
    assert not report
    with pytest.raises(AssertionError, match="unknown"):
        report.assert_holds()
    with pytest.raises(tstate.LimitError):
        tstate.graph(model, **limit)


def test_a_limit_ends_successors_that_never_do() -> None:
    with pytest.raises(tstate.LimitError) as raised:
        tstate.explore(tstate.Model([0], itertools.count), max_states=50)
    assert raised.value.stopped_by == "max-states"


class Phase(enum.Enum):
    IDLE = 0
    BUSY = 1


@dataclass(frozen=True)
class Ping:
    to: int


class Node(NamedTuple):
    phase: Phase
    sent: frozenset
    text: str


def test_reports_show_fields_and_give_back_the_states(tmp_path: Path) -> None:
    states = [Node(Phase.IDLE, frozenset(), "<b>"), Node(Phase.BUSY, frozenset({Ping(1)}), "<b>")]
    model = tstate.Model(states[:1], lambda _: [("send", states[1])], labelled=True, name="node")
    report = tstate.check(model, invariant=lambda node: not node.sent, save_trace=tmp_path / "trace.json")
    assert all(a is b for a, b in zip(report["invariant"].trace.states, states))
    assert "send     phase: IDLE -> BUSY, sent: +Ping {to: 1}" in str(report)
    assert tstate.run("replay", model, tmp_path / "trace.json").data["replays"]
    report.save_html(tmp_path / "page.html")
    page = (tmp_path / "page.html").read_text(encoding="utf-8")
    assert "BUSY" in page
    assert "&lt;b&gt;" in page
    assert html.escape(page.partition("<body")[2]) in report._repr_html_()
    assert tstate.explore(model, html=False)._repr_html_() is None


def test_a_log_can_give_the_fields_of_a_state(tmp_path: Path) -> None:
    log = tmp_path / "clock.log"
    log.write_text('{"state": {"state": 1}}\n{"state": {"state": 3}}\n')
    assert tstate.run("validate", CLOCK, log).data["differs_at"] == 2
    assert tstate.run("validate", CLOCK, log, unlogged=1)


class Mute:
    def __repr__(self) -> str:
        raise RuntimeError


class Alike:
    def __repr__(self) -> str:
        return "alike"


def test_states_of_any_kind_come_back(tmp_path: Path) -> None:
    deep = ()
    for _ in range(200):
        deep = (deep,)
    states = [Alike(), Alike(), "alike", Mute(), (1,), frozenset({1}), Ping(1), 1 << 200, 0.5, "\ud800", deep, None]
    following = dict(zip(states, states[1:]))
    model = tstate.Model(states[:1], lambda state: [following[state]] if state in following else [])
    report = tstate.check(model, deadlock=True, stats=True, html=tmp_path / "page.html")
    assert report["deadlock-free"].trace.states == states
    report = tstate.run("attractors", model, traces=True)
    assert report.trace(report.data["attractors"][0]["trace"]).states == states


def test_the_callers_thread_runs_the_model_which_may_use_tstate_too() -> None:
    threads = set()

    def successors(n: int) -> list[int]:
        threads.add(threading.current_thread())
        return [(n + tstate.explore(CLOCK, html=False).states) % 5]

    assert tstate.explore(tstate.Model([0], successors), threads=2).states == 5
    assert threads == {threading.current_thread()}


def test_what_needs_more_than_python_objects_is_refused(tmp_path: Path) -> None:
    for options in [{"checkpoint": tmp_path}, {"processes": 2}]:
        with pytest.raises(tstate.InputError, match="Python objects"):
            tstate.explore(CLOCK, **options)
    with pytest.raises(tstate.InputError, match="Python objects"):
        tstate.run("induction", COUNTER, invariant="small")
    with pytest.raises(tstate.InputError, match="state"):
        tstate.check(CLOCK, invariant="state < 12")


def test_a_failed_check_in_pytest_shows_its_trace(pytester: pytest.Pytester) -> None:
    pytester.makepyfile("""
        import tstate

        def test_it():
            model = tstate.Model([100], lambda n: [("tick", n + 1)], labelled=True)
            tstate.check(model, invariant={"low": lambda n: n < 120}).assert_holds()
    """)
    result = pytester.runpytest("-p", "no:cacheprovider")
    result.assert_outcomes(failed=1)
    result.stdout.fnmatch_lines(["E*violated: low*", "E*tick*110 -> 111*", "E*tick*119 -> 120*"])


@pytest.mark.parametrize("truth", [False, True])
def test_a_truth_value_is_no_property(truth: bool) -> None:
    with pytest.raises(TypeError, match="invariant must be text or a function"):
        tstate.check("two-phase:3", invariant=truth)
