//! A whole state graph as numbers, and the engine's analyses of it.

use std::sync::Arc;
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use parking_lot::Mutex;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use tstate::{Cancel, Error, Explorer, Graph, Sink, System};

use crate::caller::{attend, receive, worker};
use crate::errors::exception;
use crate::function::{define, namespace};

/// How many items a listing finds before they are asked for. Each can be as large as the graph.
const READ_AHEAD: usize = 16;

/// Starting threads takes longer than analysing fewer edges than this.
const EDGES_FOR_THREADS: usize = 50_000;

/// Rows of state numbers: the initial states, then the successors of each state in turn.
pub struct Edges {
    starts: Vec<usize>,
    targets: Vec<u32>,
}

impl Edges {
    pub fn new() -> Self {
        Self { starts: vec![0], targets: Vec::new() }
    }

    pub fn push(&mut self, target: u32) {
        self.targets.push(target);
    }

    pub fn end_row(&mut self) {
        self.starts.push(self.targets.len());
    }

    fn row(&self, row: usize) -> &[u32] {
        &self.targets[self.starts[row]..self.starts[row + 1]]
    }

    fn graph(&self, timeout: Option<Duration>, cancel: &Cancel) -> Result<Graph<'_, Self>, Error> {
        let mut explorer = Explorer::new(self).cancel_on(cancel);
        if let Some(timeout) = timeout {
            explorer = explorer.timeout(timeout);
        }
        if self.targets.len() < EDGES_FOR_THREADS {
            explorer = explorer.threads(1);
        }
        explorer.graph()
    }
}

impl System for Edges {
    type State = u32;

    fn init(&self, out: &mut Sink<u32>) {
        out.extend(self.row(0).iter().copied());
    }

    fn succ(&self, &state: &u32, out: &mut Sink<u32>) {
        out.extend(self.row(state as usize + 1).iter().copied());
    }
}

type Numbers = Vec<u32>;

/// A symmetry as one list: each state that it moves, followed by its image.
fn flat(moves: Vec<(u32, u32)>) -> Numbers {
    moves.into_iter().flat_map(<[u32; 2]>::from).collect()
}

/// The `Table` of the stubs. The `timeout` starts again for each analysis.
pub fn table(py: Python<'_>, edges: Edges, timeout: Option<Duration>) -> PyResult<Bound<'_, PyAny>> {
    let table = Arc::new(Table { edges, timeout });
    let methods = namespace(py)?;
    let this = table.clone();
    define(&methods, "successors", move |_, (state,): (usize,)| Ok(this.edges.row(state + 1).to_vec()))?;
    let this = table.clone();
    define(&methods, "minimal_attractors", move |py, _: NoArguments| this.minimal_attractors(py))?;
    let this = table.clone();
    define(&methods, "group", move |py, _: NoArguments| this.group(py))?;
    let this = table.clone();
    define(&methods, "cycles", move |py, (self_loops, max_length)| this.cycles(py, self_loops, max_length))?;
    let this = table.clone();
    define(&methods, "attractors", move |py, _: NoArguments| this.attractors(py))?;
    define(&methods, "symmetries", move |py, _: NoArguments| table.symmetries(py))?;
    Ok(methods)
}

type NoArguments = Py<PyAny>;

type Item = Result<Numbers, Error>;

/// Passes on the items for as long as they are wanted.
type Outlet<'a> = &'a dyn Fn(&mut dyn Iterator<Item = Item>);

struct Table {
    edges: Edges,
    timeout: Option<Duration>,
}

impl Table {
    fn minimal_attractors(&self, py: Python) -> PyResult<Vec<Numbers>> {
        self.analyse(py, |graph| Ok(graph.attractors()?.minimal().map(|one| one.members().collect()).collect()))
    }

    fn group(&self, py: Python) -> PyResult<(String, Vec<Numbers>, Vec<Numbers>)> {
        self.analyse(py, |graph| {
            let group = graph.symmetries()?;
            Ok((group.order().to_string(), group.orbits().collect(), group.generators().map(flat).collect()))
        })
    }

    fn cycles(self: &Arc<Self>, py: Python, self_loops: bool, max_length: Option<usize>) -> PyResult<Py<PyAny>> {
        self.list(py, move |graph, send| {
            let mut cycles = graph.cycles()?;
            if self_loops {
                cycles = cycles.self_loops();
            }
            if let Some(steps) = max_length {
                cycles = cycles.max_length(steps);
            }
            send(&mut cycles);
            Ok(())
        })
    }

    fn attractors(self: &Arc<Self>, py: Python) -> PyResult<Py<PyAny>> {
        self.list(py, |graph, send| graph.attractors()?.try_all().map(|mut all| send(&mut all)))
    }

    fn symmetries(self: &Arc<Self>, py: Python) -> PyResult<Py<PyAny>> {
        self.list(py, |graph, send| {
            graph.symmetries().map(|group| send(&mut group.try_all().map(|moves| moves.map(flat))))
        })
    }

    fn analyse<T: Send>(
        &self,
        py: Python,
        analysis: impl FnOnce(&Graph<Edges>) -> Result<T, Error> + Send,
    ) -> PyResult<T> {
        attend(py, |caller| analysis(&self.edges.graph(self.timeout, &caller.cancel)?))?.map_err(exception)
    }

    /// The `Listing` of the stubs.
    fn list(
        self: &Arc<Self>,
        py: Python,
        find: impl FnOnce(&Graph<Edges>, Outlet) -> Result<(), Error> + Send + 'static,
    ) -> PyResult<Py<PyAny>> {
        let (sender, items) = mpsc::sync_channel(READ_AHEAD);
        let table = self.clone();
        let cancel = Cancel::new();
        let listing = Listing { items: items.into(), cancel: cancel.clone() };
        worker().spawn(move || {
            let send = |items: &mut dyn Iterator<Item = Item>| {
                for item in items {
                    if sender.send(Some(item)).is_err() {
                        break;
                    }
                }
            };
            let result = table.edges.graph(table.timeout, &cancel).and_then(|graph| find(&graph, &send));
            _ = sender.send(result.err().map(Err));
        })?;
        let methods = namespace(py)?;
        define(&methods, "take", move |py, _: NoArguments| listing.take(py))?;
        Ok(methods.unbind())
    }
}

/// Items that a thread of its own finds, so that the wait for one can be interrupted.
struct Listing {
    /// `None` marks the end, so that a thread that died is not taken for one that finished.
    items: Mutex<Receiver<Option<Item>>>,
    cancel: Cancel,
}

impl Listing {
    fn take(&self, py: Python) -> PyResult<Option<Numbers>> {
        let mut items = self.items.try_lock().ok_or_else(|| PyValueError::new_err("the iterator is already in use"))?;
        let item = receive(py, &mut items)?.ok_or_else(|| PyValueError::new_err("the listing has failed"))?;
        item.transpose().map_err(exception)
    }
}

impl Drop for Listing {
    fn drop(&mut self) {
        self.cancel.cancel();
    }
}
