//! The search behind the four functions. It needs the interpreter for every state, so it is one plain loop.

use std::time::{Duration, Instant};

use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::PyDict;
use tstate::Stop;

use crate::errors::exception;
use crate::shortcuts::{GrowingSet, call};
use crate::table::{Edges, table};

type Object<'py> = Bound<'py, PyAny>;

/// A built-in function or iterator hears no signal and yields to no other thread, so the loop does both this often.
const STEPS_BETWEEN_PAUSES: u32 = 4096;

/// The parent of an initial state.
const NO_STATE: u32 = u32::MAX;

/// The most states, steps and seconds.
type Limits = (Option<usize>, Option<usize>, Option<f64>);

/// The initial states, the successor function and the limits.
type Call = (Py<PyAny>, Py<PyAny>, Limits);

/// Remembers the states that were met.
trait Seen<'py> {
    /// Says whether `state` is new, in which case it is the `count`th.
    fn add(&mut self, state: &Object<'py>, count: usize) -> PyResult<bool>;

    /// Follows the initial states, and the successors of each state.
    fn end_row(&mut self) {}
}

impl<'py> Seen<'py> for GrowingSet<'py> {
    #[inline]
    fn add(&mut self, state: &Object<'py>, count: usize) -> PyResult<bool> {
        Ok(self.insert(state)? > count)
    }
}

struct Numbering<'py> {
    numbers: Bound<'py, PyDict>,
    edges: Edges,
}

impl<'py> Seen<'py> for Numbering<'py> {
    #[inline]
    fn add(&mut self, state: &Object<'py>, count: usize) -> PyResult<bool> {
        let known = self.numbers.get_item(state)?;
        match &known {
            Some(number) => self.edges.push(number.extract()?),
            None => self.numbers.set_item(state, count).map(|()| self.edges.push(count as u32))?,
        }
        Ok(known.is_none())
    }

    fn end_row(&mut self) {
        self.edges.end_row();
    }
}

struct Search<'py, S> {
    seen: S,
    /// In breadth-first order.
    states: Vec<Object<'py>>,
    parents: Vec<u32>,
    max_states: usize,
    deadline: Option<Instant>,
    steps: u32,
}

impl<'py, S: Seen<'py>> Search<'py, S> {
    fn run(seen: S, initial: Object<'py>, successors: &Object<'py>, limits: Limits) -> PyResult<Self> {
        let py = successors.py();
        let (max_states, max_depth, timeout) = limits;
        let max_states = max_states.unwrap_or(usize::MAX).min(NO_STATE as usize);
        let deadline = duration(timeout).and_then(|time| Instant::now().checked_add(time));
        let mut search = Self { seen, states: Vec::new(), parents: Vec::new(), max_states, deadline, steps: 0 };
        search.add_row(py, Ok(initial), NO_STATE)?;
        let mut level = 0..search.states.len();
        let mut depth = 0;
        while !level.is_empty() {
            for number in level.clone() {
                search.add_row(py, call(successors, &search.states[number]), number as u32)?;
                if max_depth == Some(depth) && search.states.len() > level.end {
                    return Err(exception(Stop::MaxDepth));
                }
            }
            level = level.end..search.states.len();
            depth += 1;
        }
        Ok(search)
    }

    fn add_row(&mut self, py: Python<'py>, row: PyResult<Object<'py>>, parent: u32) -> PyResult<()> {
        self.tick(py)?;
        for state in row.and_then(|row| row.try_iter()).map_err(|error| self.blame(py, error, parent, None))? {
            self.tick(py)?;
            let state = state.map_err(|error| self.blame(py, error, parent, None))?;
            let added = self.seen.add(&state, self.states.len());
            if added.map_err(|error| self.blame(py, error, parent, Some(&state)))? {
                if self.states.len() == self.max_states {
                    return Err(exception(Stop::MaxStates));
                }
                self.states.push(state);
                self.parents.push(parent);
            }
        }
        self.seen.end_row();
        Ok(())
    }

    #[inline(always)]
    fn tick(&mut self, py: Python) -> PyResult<()> {
        self.steps = self.steps.wrapping_add(1);
        if self.steps.is_multiple_of(STEPS_BETWEEN_PAUSES) {
            py.detach(|| ());
            py.check_signals()?;
        }
        if self.deadline.is_some_and(|deadline| Instant::now() > deadline) {
            Err(exception(Stop::Time))
        } else {
            Ok(())
        }
    }

    /// Adds to `error` the way to the state `number`. If it came from storing a successor, that is `stored`.
    #[cold]
    fn blame(&self, py: Python<'py>, error: PyErr, mut number: u32, stored: Option<&Object<'py>>) -> PyErr {
        let mut path = Vec::new();
        while number != NO_STATE {
            path.push(&self.states[number as usize]);
            number = self.parents[number as usize];
        }
        path.reverse();
        let arguments = (error.into_value(py), path, stored);
        let blamed = py.import("tstate._errors").and_then(|errors| errors.call_method1("blame", arguments));
        blamed.map_or_else(|failure| failure, PyErr::from_value)
    }
}

pub fn reachable(py: Python, (initial, successors, limits): Call) -> PyResult<Py<PyAny>> {
    let search = Search::run(GrowingSet::new(py)?, initial.into_bound(py), successors.bind(py), limits)?;
    Ok(search.seen.freeze().into_any().unbind())
}

/// The states in breadth-first order, the number of each, and the analyses of their graph.
pub fn tabulate(py: Python, (initial, successors, limits): Call) -> PyResult<Py<PyAny>> {
    let numbering = Numbering { numbers: PyDict::new(py), edges: Edges::new() };
    let Search { seen, states, .. } = Search::run(numbering, initial.into_bound(py), successors.bind(py), limits)?;
    (states, seen.numbers, table(py, seen.edges, duration(limits.2))?).into_py_any(py)
}

/// `None` for a time too long to matter.
fn duration(seconds: Option<f64>) -> Option<Duration> {
    Duration::try_from_secs_f64(seconds?).ok()
}
