"""Exceptions in the user's functions, and Ctrl-C."""

import signal
import subprocess
import sys
import time
from collections.abc import Callable, Iterable

import pytest

import tstate


def checked(initial: Iterable, successors: Callable) -> tstate.Report:
    return tstate.check(tstate.Model(initial, successors), deadlock=True)


def checked_for_liveness(initial: Iterable, successors: Callable) -> tstate.Report:
    return tstate.check(tstate.Model(initial, successors), ltl="G !dead", threads=2)


def simulated(initial: Iterable, successors: Callable) -> tstate.Report:
    return tstate.run("simulate", tstate.Model(initial, successors), deadlock=True)


def graphed(initial: Iterable, successors: Callable) -> tstate.Graph:
    return tstate.graph(tstate.Model(initial, successors))


FUNCTIONS = [tstate.reachable, tstate.cycles, tstate.attractors, tstate.symmetries]
FUNCTIONS += [checked, checked_for_liveness, simulated, graphed]


@pytest.mark.parametrize("function", FUNCTIONS)
@pytest.mark.parametrize("kind", [KeyError, StopIteration, TypeError, tstate.LimitError])
def test_an_exception_comes_back_as_itself(function: Callable, kind: type) -> None:
    error = kind("mine")

    def successors(n: int) -> list[int]:
        if n == 3:
            raise error
        return [0, n + 1]

    with pytest.raises(kind) as raised:
        function([0], successors)
    assert raised.value is error
    assert raised.traceback[-1].name == "successors"
    assert (error.tstate_state, error.tstate_path) == (3, [0, 1, 2, 3])
    assert "in the state 3" in error.__notes__[0]


@pytest.mark.parametrize("function", FUNCTIONS)
def test_other_failures_name_their_state(function: Callable) -> None:
    with pytest.raises(TypeError, match=r"a successor of the state 'b' is unhashable: \('c', \[\]\)") as raised:
        function("a", {"a": ["b"], "b": [("c", [])]}.get)
    assert raised.value.tstate_path == ["a", "b"]
    with pytest.raises(TypeError, match="an initial state is unhashable"):
        function([[]], list)
    with pytest.raises(TypeError, match="not iterable") as raised:
        function("a", {"a": ["b"]}.get)
    assert raised.value.tstate_state == "b"
    with pytest.raises(ZeroDivisionError) as raised:
        function([2], lambda n: (n - 1 for _ in range(2) if 1 / n))
    assert raised.value.tstate_path == [2, 1, 0]
    with pytest.raises(SystemExit):
        function([0], sys.exit)


@pytest.mark.parametrize("role", ["invariant", "reachable", "constraint", "end", "ltl", "ctl"])
def test_an_exception_in_a_condition_is_no_verdict(role: str) -> None:
    def condition(n: int) -> bool:
        return (1 / n > 0) != (role == "reachable")

    model = tstate.Model([2], lambda n: [n - 1] if n else [], propositions={"p": condition})
    given = {"ltl": "G p", "ctl": "AG p"}.get(role, condition)
    with pytest.raises(ZeroDivisionError) as raised:
        tstate.check(model, **{role: given}, deadlock=role == "end", keep_going=True)
    assert raised.value.tstate_path == [2, 1, 0]


@pytest.mark.parametrize("invariant", [lambda text: text.isupper, lambda text: (c.isupper() for c in text)])
def test_a_condition_that_cannot_be_false_is_no_verdict(invariant: Callable) -> None:
    with pytest.raises(TypeError, match="always true") as raised:
        tstate.check(tstate.Model(["ab"], lambda _: []), invariant=invariant)
    assert raised.value.tstate_state == "ab"


def test_an_exception_beyond_the_answer_is_not_raised() -> None:
    model = tstate.Model([3], lambda n: [n - n // n], propositions={"unused": lambda n: n.missing})
    assert tstate.check(model, invariant=lambda n: n != 2).assert_violated("invariant").trace.states == [3, 2]


@pytest.mark.parametrize("step", [1, ("a", 1, 2), (3, 1), (("a", -1), 1), (["a", 1], 1)])
def test_a_bad_label_is_explained(step: object) -> None:
    with pytest.raises(TypeError, match="label"):
        tstate.explore(tstate.Model([0], lambda _: [step], labelled=True))


@pytest.mark.skipif(sys.platform == "win32", reason="it sends a POSIX signal")
@pytest.mark.parametrize(
    "call",
    [
        "tstate.reachable([0], itertools.repeat)",
        "tstate.attractors([0], lambda n: [n + 1])",
        "collections.deque(tstate.cycles([0], lambda _: range(40)), 0)",
        "tstate.explore(tstate.Model([0], lambda n: [2 * n, 2 * n + 1]))",
        "tstate.explore(tstate.Model([0], lambda n: time.sleep(600)))",
        "tstate.explore('two-phase:12')",
        "tstate.explore('two-phase:12', processes=2)",
    ],
)
def test_ctrl_c_interrupts_work_that_would_go_on(call: str) -> None:
    program = f"""
import collections, itertools, signal, time, tstate
signal.signal(signal.SIGINT, signal.default_int_handler)
try:
    print(flush=True)
    {call}
except KeyboardInterrupt:
    print(tstate.explore("two-phase:3").states)
"""
    with subprocess.Popen([sys.executable, "-c", program], stdout=subprocess.PIPE, text=True) as child:
        try:
            child.stdout.readline()
            time.sleep(0.3)
            child.send_signal(signal.SIGINT)
            assert child.communicate(timeout=30)[0] == "288\n"
        finally:
            child.kill()
