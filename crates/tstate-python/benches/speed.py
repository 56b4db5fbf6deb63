"""Times the package against a hand-written loop and networkx, on 500,000 tuple states, and times Ctrl-C.

Run it with an optimised build installed: `python crates/tstate-python/benches/speed.py [ROUNDS]`.
"""

from __future__ import annotations

import gc
import signal
import sys
import threading
import time
from collections.abc import Callable, Sized

import networkx

import tstate

State = tuple[int, int, int]

START = (0, 0, 0)
STATES = 100 * 100 * 50
ATTRACTOR_STATES = 100 * 100


def successors(state: State) -> list[State]:
    """Two counters that wrap, and one that stops."""
    a, b, c = state
    return [((a + 1) % 100, b, c), (a, (b + 1) % 100, c), (a, b, min(c + 1, 49))]


def by_hand() -> set[State]:
    seen = {START}
    queue = [START]
    for state in queue:
        for after in successors(state):
            if after not in seen:
                seen.add(after)
                queue.append(after)
    return seen


def by_networkx() -> set[State]:
    graph = networkx.DiGraph()
    queue = [START]
    graph.add_node(START)
    for state in queue:
        for after in successors(state):
            if after not in graph:
                queue.append(after)
            graph.add_edge(state, after)
    (attractor,) = networkx.attracting_components(graph)
    return set(attractor)


def minimal_attractor() -> frozenset[State]:
    (attractor,) = tstate.attractors([START], successors).minimal
    return attractor


MODEL = tstate.Model([START], successors)

# Each gives a collection of states, whose size is known.
CASES: dict[str, tuple[Callable[[], Sized], int]] = {
    "a loop over a set": (by_hand, STATES),
    "tstate.reachable": (lambda: tstate.reachable([START], successors), STATES),
    "networkx": (by_networkx, ATTRACTOR_STATES),
    "tstate.attractors": (minimal_attractor, ATTRACTOR_STATES),
    "tstate.check": (lambda: range(tstate.check(MODEL, invariant=lambda state: state[2] < 50).states), STATES),
}

ENDLESS: dict[str, Callable[[], object]] = {
    "tstate.reachable": lambda: tstate.reachable([1], lambda n: [2 * n, 2 * n + 1]),
    "a Model": lambda: tstate.explore(tstate.Model([1], lambda n: [2 * n, 2 * n + 1])),
    "a built-in model": lambda: tstate.explore("two-phase:12"),
}


def seconds(work: Callable[[], Sized], expected: int) -> tuple[float, float]:
    """On the clock, and of the processor."""
    gc.collect()
    start = (time.perf_counter(), time.process_time())
    found = work()
    elapsed = (time.perf_counter() - start[0], time.process_time() - start[1])
    assert len(found) == expected, f"the count is {len(found)}, not {expected}"
    return elapsed


def seconds_to_stop(work: Callable[[], object], after: float = 1.0) -> float:
    due = time.perf_counter() + after
    try:
        threading.Timer(after, signal.raise_signal, [signal.SIGINT]).start()
        work()
    except KeyboardInterrupt:
        return time.perf_counter() - due
    raise AssertionError("the work ended by itself")


def main() -> None:
    rounds = int(sys.argv[1]) if len(sys.argv) > 1 else 3
    times = [{name: seconds(*case) for name, case in CASES.items()} for _ in range(rounds)]
    for kind, title in enumerate(["On the clock", "Processor time"]):
        print(f"{title}, the best and worst of {rounds}:")
        spread = {name: sorted(one[name][kind] for one in times) for name in CASES}
        for name in CASES:
            print(f"  {name:20}{spread[name][0]:7.2f} s{spread[name][-1]:7.2f} s")
        for own, other in [("tstate.reachable", "a loop over a set"), ("tstate.attractors", "networkx")]:
            print(f"  {own} takes {spread[own][0] / spread[other][0]:.2f} of the time of {other}")
    signal.signal(signal.SIGINT, signal.default_int_handler)
    for name, work in ENDLESS.items():
        print(f"Ctrl-C stops {name} in {seconds_to_stop(work):.2f} s")


if __name__ == "__main__":
    main()
