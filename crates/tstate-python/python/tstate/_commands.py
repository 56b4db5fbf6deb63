"""The commands of the command line as functions, with its options as keyword arguments."""

from __future__ import annotations

import json
import numbers
import os
import tempfile
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from datetime import timedelta
from pathlib import Path
from typing import Any, Union

from . import _native
from ._errors import Error, InputError, LimitError, shown
from ._graph import Graph
from ._limits import Time
from ._model import Model
from ._program import launcher
from ._report import Report
from ._source import Declared, Source

AnyModel = Union[Model[Any], str, "os.PathLike[str]"]
"""A model written in Python, a file, or the name of a built-in model."""

_Condition = Union[str, Callable[[Any], object]]
_Conditions = Union[_Condition, Sequence[_Condition], Mapping[str, Callable[[Any], object]], None]
_Texts = Union[str, Sequence[str], None]
_Formulas = Union[_Texts, Mapping[str, str]]

# These talk to a terminal or a shell, and give no report.
_NEED_A_TERMINAL = ("step", "completions")

# These make up states from their fields, and those of a Python model have none that the engine can see.
_NEED_FIELDS = ("induction", "abstraction")


def run(command: str, model: AnyModel | None = None, *arguments: str | os.PathLike[str], **options: Any) -> Report:
    """Runs a command of the command line, as in `run("attractors", "cell.bnet", update="sync")`.

    `max_states=10` stands for `--max-states 10`, and `por=True` for `--por`. A list repeats an option, a dict gives
    `NAME=VALUE` pairs, and `None` or `False` leaves it out. The command's own fields are in the report's `data`.
    """
    return _run(command, model, arguments, options)


def explore(model: AnyModel, **options: Any) -> Report:
    """Counts the states, checking nothing. The options are as for `run`."""
    return _run("explore", model, (), options)


def check(
    model: AnyModel,
    *,
    invariant: _Conditions = None,
    reachable: _Conditions = None,
    deadlock: bool = False,
    ltl: _Formulas = None,
    ctl: _Formulas = None,
    weak_fair: _Texts = None,
    strong_fair: _Texts = None,
    end: _Conditions = None,
    constraint: _Conditions = None,
    keep_going: bool = False,
    max_states: int | None = None,
    max_depth: int | None = None,
    timeout: Time = None,
    **options: Any,
) -> Report:
    """Checks the properties given, or else the model's own. The other options are as for `run`.

    Each kind of property takes one, or a list. For a `Model`, a condition can be a function of a state, and a dict
    gives names to functions or formulas. A limit leaves verdicts `unknown`.
    """
    properties = {"invariant": invariant, "reachable": reachable, "deadlock": deadlock, "ltl": ltl, "ctl": ctl}
    meaning = {"weak_fair": weak_fair, "strong_fair": strong_fair, "end": end, "constraint": constraint}
    limits = {"keep_going": keep_going, "max_states": max_states, "max_depth": max_depth, "timeout": timeout}
    return _run("check", model, (), {**properties, **meaning, **limits, **options})


def graph(model: AnyModel, **options: Any) -> Graph:
    """The whole state graph. The options are as for `run`, and a limit that ends the search raises `LimitError`."""
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory, "graph.jsonl")
        options = {**options, "output": path, "format": "jsonl", "html": False}
        report = _run("export", model, (), options, shows_numbers=True)
        if not report:
            raise LimitError(f"the graph needs a complete run:\n{report}", report.stopped_by)
        with path.open("rb") as lines:
            return Graph(lines, report.state)


def _run(
    command: str,
    model: AnyModel | None,
    operands: Sequence[str | os.PathLike[str]],
    given: Mapping[str, Any],
    shows_numbers: bool = False,
) -> Report:
    if command in _NEED_A_TERMINAL:
        raise InputError(f"`{command}` gives no report; run it with the `tstate` command")
    for name in (*Source.DECLARABLE, "step_invariant"):
        # As from `invariant=x < 3`. Left out like any other `False`, it would let the run pass.
        if isinstance(given.get(name), bool):
            raise TypeError(f"{name} must be text or a function of a state, but it is {given[name]}")
    options = {name: value for name, value in given.items() if value is not None and value is not False}
    if options.get("html") is True:
        del options["html"]
    source = None
    if isinstance(model, Model):
        if command in _NEED_FIELDS:
            raise InputError(f"`{command}` cannot work on a Model, whose states are Python objects")
        source = Source(model, options, shows_numbers)
        options = source.options
    elif model is not None:
        if not isinstance(model, (str, os.PathLike)):
            raise TypeError(f"expected a tstate.Model, a file or the name of a built-in model, but got {shown(model)}")
        operands = [model, *operands]
    arguments = ["tstate", command, *_flags(options), "--", *(os.fsdecode(operand) for operand in operands)]
    with tempfile.TemporaryDirectory() as directory:
        path = Path(options.get("html", Path(directory, "report.html")))
        default_page = None if "html" in options or given.get("html") is False else str(path)
        is_quiet = given.get("quiet") is not False
        status, answer, text, remarks = _native.run(arguments, launcher(), default_page, is_quiet, source)
        data = json.loads(answer or "{}")
        if "error" in data:
            raise (source and source.error_behind(data["error"]["message"])) or _exception(data, text.strip())
        page = path.read_text(encoding="utf-8") if path.is_file() else None
    report = Report(status, data, text, remarks, page, source.state_of if source else None)
    # Nobody reads the report of a run that passed, and it may have passed only because a name was misspelt.
    for warning in report.warnings if report else []:
        warnings.warn(warning, stacklevel=3)
    return report


def _flags(options: Mapping[str, Any]) -> Iterator[str]:
    for name, value in options.items():
        flag = "--" + name.replace("_", "-")
        if isinstance(value, Mapping):
            if name in Source.DECLARABLE:
                raise TypeError(f"only a Model takes a dict for {name}; give text, or a list of it")
            value = [f"{key}={_word(name, item)}" for key, item in value.items()]
        for item in value if isinstance(value, (list, tuple)) else [value]:
            if isinstance(item, bool):
                yield from [flag] * item
            elif isinstance(item, Declared):
                yield f"--property={item.name}"
            else:
                yield f"{flag}={_word(name, item)}"


def _word(option: str, value: object) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, timedelta):
        return str(value.total_seconds())
    if isinstance(value, os.PathLike):
        return os.fsdecode(value)
    if isinstance(value, (str, numbers.Real)):
        return str(value)
    raise TypeError(f"{option} must be text, a number or a list of them here, but it is {shown(value)}")


def _exception(data: dict[str, Any], text: str) -> Error:
    kind = data["error"]["kind"]
    if kind == "incomplete":
        return LimitError(text, data["limit"])
    return InputError(text) if kind in ("input", "unsupported") else Error(text)
