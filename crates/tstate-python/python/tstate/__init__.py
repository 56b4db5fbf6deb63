"""An explicit-state model checker.

>>> import tstate
>>> list(tstate.cycles([0], lambda n: [(n + 1) % 3, n]))
[(0, 1, 2, 0)]
>>> clock = tstate.Model([0], lambda hour: [(hour + 1) % 12])
>>> tstate.check(clock, invariant={"on the dial": lambda hour: hour < 12}).assert_holds().states
12
"""

from ._commands import check, explore, graph, run
from ._errors import Error, InputError, LimitError
from ._functions import Attractors, Cycles, Symmetries, attractors, cycles, reachable, symmetries
from ._graph import Graph
from ._model import Model
from ._native import VERSION as _VERSION
from ._report import Property, Report, Step, Trace

__version__ = _VERSION

__all__ = [
    "Attractors",
    "Cycles",
    "Error",
    "Graph",
    "InputError",
    "LimitError",
    "Model",
    "Property",
    "Report",
    "Step",
    "Symmetries",
    "Trace",
    "attractors",
    "check",
    "cycles",
    "explore",
    "graph",
    "reachable",
    "run",
    "symmetries",
]
