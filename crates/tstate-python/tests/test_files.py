"""Files, built-in models and the `tstate` command."""

import json
import subprocess
import sys
import sysconfig
import threading
from pathlib import Path

import networkx
import pytest

import tstate

NET = Path(__file__).parents[3] / "examples/nets/philosophers.pnml"
COMMAND = Path(sysconfig.get_path("scripts"), "tstate")


def command(*arguments: object) -> subprocess.CompletedProcess:
    return subprocess.run([COMMAND, *arguments], capture_output=True, text=True, check=False)


def test_a_report_is_that_of_the_command(capfd: pytest.CaptureFixture) -> None:
    report = tstate.check(NET, deadlock=True, ltl=["G F eats0", "F true"], keep_going=True, threads=1)
    assert capfd.readouterr() == ("", "")
    printed = command(
        "check", NET, "--deadlock", "--ltl=G F eats0", "--ltl=F true", "--keep-going", "--threads=1", "--json"
    )
    assert report.status == printed.returncode == 1
    costs = {"seconds": 0, "memory_bytes": 0}
    assert report.data | costs == json.loads(printed.stdout) | costs
    assert (report.states, report.edges) == (14, 27)
    assert report["deadlock-free"].trace[-1].state["waits2"] == 1
    assert "take_left2" in report._repr_html_()


def test_the_command_is_whole() -> None:
    assert command("--version").stdout == f"tstate {tstate.__version__}\n"
    assert command("explore", "--no-such-option").returncode == 2
    assert "288 states" in command("explore", "two-phase:3", "--processes=2").stdout
    assert "two-phase" in subprocess.check_output([sys.executable, "-m", "tstate", "models"], text=True)


def test_options_pass_through(tmp_path: Path) -> None:
    assert tstate.explore("two-phase:5", symmetry=True).data["unreduced_states"] == "8832"
    assert tstate.check("two-phase:3", store="fingerprint").properties[0].verdict == "probably-holds"
    assert tstate.explore("two-phase:5", checkpoint=tmp_path, max_states=1000).stopped_by == "max-states"
    with pytest.warns(UserWarning, match="resumed"):
        assert tstate.explore("two-phase:5", checkpoint=tmp_path, resume=True).states == 8832
    shared = tstate.explore("two-phase:5", processes=2)
    assert (shared.states, len(shared.data["processes"])) == (8832, 2)
    assert [run["states"] for run in tstate.run("sweep", "two-phase:3..4").data["runs"]] == [288, 1568]
    assert tstate.run("models").data["models"]


def test_memory_limits_only_what_the_run_adds() -> None:
    ballast = b"x" * (64 << 20)
    assert tstate.explore("two-phase:5", memory=len(ballast) // 2).complete
    assert tstate.explore("two-phase:9", memory="4MiB").stopped_by == "memory"


def test_networks_and_murphi_models(tmp_path: Path) -> None:
    network = tmp_path / "-switch.bnet"
    network.write_text("targets, factors\na, !b\nb, !a\n")
    for update, sizes in [("async", [1, 1]), ("sync", [1, 1, 2])]:
        assert (
            sorted(one["size"] for one in tstate.run("attractors", network, update=update).data["attractors"]) == sizes
        )
        graph = tstate.graph(network, update=update)
        assert sorted(map(len, networkx.attracting_components(graph.to_networkx()))) == sizes
    assert tstate.graph(network, start=["a", "b"]).states[0] == {"a": True, "b": True}
    clock = tmp_path / "clock.m"
    clock.write_text("const N: 3; var x: 0..N; startstate x := 0 end; rule true ==> x := (x + 1) % N end;")
    assert tstate.explore(clock, const={"N": 7}).states == 7


def test_mistakes_are_named(tmp_path: Path) -> None:
    for call, message in [
        (lambda: tstate.explore(tmp_path / "missing.pnml"), "missing.pnml"),
        (lambda: tstate.explore("two-phase:3", max_stats=1), "max-stats"),
        (lambda: tstate.check("two-phase:3", invariant="nope"), "nope"),
        (lambda: tstate.check("two-phase:3", por=True, max_depth=3), "depth limit"),
        (lambda: tstate.run("completions", "bash"), "no report"),
    ]:
        with pytest.raises(tstate.InputError, match=message):
            call()
    for call in [
        lambda: tstate.explore(3),
        lambda: tstate.check(NET, invariant=bool),
        lambda: tstate.check(NET, ltl={}),
    ]:
        with pytest.raises(TypeError):
            call()


@pytest.mark.skipif(sys.platform == "win32", reason="it needs a named pipe")
def test_the_interpreters_lock_is_released(tmp_path: Path) -> None:
    # The run waits for its file, which only a Python thread can supply.
    pipe = tmp_path / "model.aut"
    subprocess.run(["mkfifo", pipe], check=True)
    threading.Thread(target=pipe.write_text, args=['des (0, 1, 2)\n(0, "a", 1)\n'], daemon=True).start()
    assert tstate.explore(pipe).states == 2
