//! A model written in Python, as a [`System`] over state numbers. Its other half is `python/tstate/_source.py`.
//!
//! A state is expanded only when the engine wants it, so a violation can be found in a space that has no end. The engine
//! asks again for graphs and traces, so every answer is kept.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use parking_lot::{Mutex, MutexGuard};
use pyo3::prelude::*;
use tstate::{Action, Error, ErrorKind, Layout, Reader, Shape, Sink, Spec, Stop, System, Value, Writer};

use crate::caller::Caller;
use crate::value::value;

/// Enough to hide the cost of changing threads.
const BATCH_STATES: usize = 256;

/// Each step is the position of its action and the number of its target. `None` says that there was an exception.
type Row = Option<Vec<(usize, u32)>>;

/// The rows that were asked for, the truths and actions that are new since the last answer, and the bytes in use.
type News = (Vec<Row>, Vec<u8>, Vec<Option<(String, Option<usize>)>>, u64);

pub struct Declarations {
    pub name: String,
    initial_count: u32,
    /// The role and name of each of the user's functions from a state to a truth value.
    conditions: Vec<(String, String)>,
    /// The logic, name and text of each.
    formulas: Vec<(String, String, String)>,
    /// Whether states are shown as their numbers, since no person will read them.
    shows_numbers: bool,
}

impl Declarations {
    pub fn of(source: &Bound<PyAny>) -> PyResult<Self> {
        let (name, initial_count, conditions, formulas, shows_numbers) = source.call_method0("declare")?.extract()?;
        Ok(Self { name, initial_count, conditions, formulas, shows_numbers })
    }
}

#[derive(Default)]
struct Known {
    /// By state, once it has been expanded.
    rows: Vec<Option<Row>>,
    /// By state and then condition: 0 for false, 1 for true, and anything else for an exception.
    truths: Vec<u8>,
    actions: Vec<Option<Action>>,
}

pub struct PythonModel<'a> {
    caller: &'a Caller,
    source: Arc<Py<PyAny>>,
    declared: &'a Declarations,
    known: Mutex<Known>,
    held_bytes: Arc<AtomicU64>,
}

impl<'a> PythonModel<'a> {
    pub fn new(caller: &'a Caller, source: Py<PyAny>, declared: &'a Declarations) -> Result<Self, Error> {
        let model =
            Self { caller, source: source.into(), declared, known: Mutex::default(), held_bytes: Arc::default() };
        model.fetch(&mut model.known.lock(), Vec::new())?;
        Ok(model)
    }

    fn fetch(&self, known: &mut Known, states: Vec<u32>) -> Result<(), Error> {
        let source = self.source.clone();
        let asked = states.clone();
        let (rows, truths, actions, held_bytes): News =
            self.caller.ask(move |py| source.bind(py).call_method1("expand", (asked,))?.extract())?;
        for (state, row) in states.into_iter().map(|state| state as usize).zip(rows) {
            known.rows.resize(known.rows.len().max(state + 1), None);
            known.rows[state] = Some(row);
        }
        known.truths.extend(truths);
        let action = |(name, process): (String, Option<usize>)| match process {
            Some(process) => Action::new((&*name, process)),
            None => Action::new(&*name),
        };
        known.actions.extend(actions.into_iter().map(|label| label.map(action)));
        self.held_bytes.store(held_bytes, Relaxed);
        Ok(())
    }

    fn with_rows_of(&self, states: &[u32]) -> Result<MutexGuard<'_, Known>, Error> {
        let mut known = self.known.lock();
        let is_missing = |state: &u32| known.rows.get(*state as usize).is_none_or(Option::is_none);
        let mut missing: Vec<_> = states.iter().copied().filter(is_missing).collect();
        missing.sort_unstable();
        missing.dedup();
        if !missing.is_empty() {
            self.fetch(&mut known, missing)?;
        }
        Ok(known)
    }

    fn expand(&self, states: &[u32], sinks: &mut [Sink<u32>]) {
        let known = match self.with_rows_of(states) {
            Ok(known) => known,
            Err(error) => return sinks.iter_mut().for_each(|out| out.abort(error.clone())),
        };
        for (&state, out) in states.iter().zip(sinks) {
            let Some(Some(steps)) = &known.rows[state as usize] else {
                out.abort(self.failure(state, None));
                continue;
            };
            for &(action, target) in steps {
                match &known.actions[action] {
                    Some(action) => out.step(action, target),
                    None => out.push(target),
                }
            }
        }
    }

    fn is_true(&self, condition: usize, state: u32) -> bool {
        let truth = self.known.lock().truths[state as usize * self.declared.conditions.len() + condition];
        match truth {
            0 | 1 => truth == 1,
            // A condition has no other way to fail. The engine catches this, and no panic hook is called.
            _ => std::panic::resume_unwind(Box::new(self.failure(state, Some(condition)))),
        }
    }

    /// The error for an exception in `condition`, or else in the successor function.
    fn failure(&self, state: u32, condition: Option<usize>) -> Error {
        let source = self.source.clone();
        let explain =
            move |py: Python| source.bind(py).call_method1("explain", (state, condition))?.extract::<String>();
        match self.caller.ask(explain) {
            Ok(text) => match [Stop::Time, Stop::MaxStates].into_iter().find(|stop| stop.to_string() == text) {
                Some(stop) => stop.into(),
                None => Error::new(ErrorKind::Panic, text),
            },
            Err(error) => error,
        }
    }
}

impl System for PythonModel<'_> {
    type State = u32;

    fn init(&self, out: &mut Sink<u32>) {
        out.extend(0..self.declared.initial_count);
    }

    fn succ(&self, &state: &u32, out: &mut Sink<u32>) {
        self.expand(&[state], std::slice::from_mut(out));
    }

    fn is_proper_end(&self, &state: &u32) -> bool {
        let mut conditions = self.declared.conditions.iter().enumerate();
        conditions.any(|(condition, (role, _))| role == "end" && self.is_true(condition, state))
    }

    fn declare<'a>(&'a self, spec: &mut Spec<'a, u32>) {
        for (condition, (role, name)) in self.declared.conditions.iter().enumerate() {
            let holds = move |&state: &u32| self.is_true(condition, state);
            match &**role {
                "proposition" => spec.proposition(name, holds),
                "invariant" => spec.invariant(name, holds),
                "reachable" => spec.reachable(name, holds),
                "constraint" => spec.constraint(holds),
                _ => continue,
            };
        }
        for (logic, name, text) in &self.declared.formulas {
            match &**logic {
                "ltl" => spec.ltl(name, text),
                _ => spec.ctl(name, text),
            };
        }
        spec.batches(BATCH_STATES, |states, sinks| self.expand(states, sinks))
            .holds_memory(self.held_bytes.clone())
            .not_portable("its states are Python objects, which only this process has");
    }

    fn layout(&self) -> Option<&dyn Layout<u32>> {
        Some(self)
    }
}

/// The number of a state means nothing to the user, so there is no field for an expression to read.
impl Layout<u32> for PythonModel<'_> {
    fn usual_bits(&self) -> u32 {
        u32::BITS
    }

    fn pack(&self, &state: &u32, out: &mut Writer) {
        out.write(state.into(), u32::BITS);
    }

    fn unpack(&self, input: &mut Reader) -> u32 {
        input.read(u32::BITS) as u32
    }

    fn shape(&self) -> Shape {
        Shape::Struct(Vec::new())
    }

    fn value(&self, &state: &u32) -> Value {
        if self.declared.shows_numbers {
            return Value::Int(state.into());
        }
        let source = self.source.clone();
        let fields = self.caller.ask(move |py| value(&source.bind(py).call_method1("describe", (state,))?));
        // A failure has cancelled the run, whose report nobody will see.
        fields.unwrap_or(Value::Null)
    }

    fn field(&self, _: &u32, _: &[usize]) -> Option<i128> {
        None
    }
}
