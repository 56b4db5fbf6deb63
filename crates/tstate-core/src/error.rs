//! The ways in which a run can fail to give a result. A violated property is a result, not an error.

use std::fmt::{self, Debug, Display, Formatter};

use crate::budget::Stop;
use crate::pack::Value;
use crate::trace::Trace;

/// The class of an [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A file, formula, setting or checkpoint is not valid.
    Input,
    /// The request is valid, but is refused because it could give a wrong answer or is not supported.
    Unsupported,
    /// The model's code panicked.
    Panic,
    /// A state holds a value that its packed form cannot.
    OutOfRange,
    /// The model gave two answers to one question.
    Nondeterministic,
    /// A declared symmetry, or what an action is declared to touch, is not true of the model.
    WrongDeclaration,
    /// The machine failed: a full disk, a lost peer, a thread that would not start.
    Machine,
    /// A limit ended work whose answer needs all of it.
    Incomplete(Stop),
}

/// Why there is no result, with the state at fault and the way to it where they are known.
#[derive(Clone, PartialEq, Eq)]
pub struct Error(pub(crate) Box<Details>);

#[derive(Clone, PartialEq, Eq)]
pub(crate) struct Details {
    kind: ErrorKind,
    message: String,
    pub(crate) state: Option<Value>,
    pub(crate) trace: Option<Trace<()>>,
}

impl Error {
    /// An error that says `message`.
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self(Box::new(Details { kind, message: message.into(), state: None, trace: None }))
    }

    /// The class of the error.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The limit that it stands for, if it is [`ErrorKind::Incomplete`].
    pub(crate) fn stop(&self) -> Option<Stop> {
        if let ErrorKind::Incomplete(stop) = self.kind() { Some(stop) } else { None }
    }

    /// What happened, without the state and the trace.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// The state in which it happened.
    pub fn state(&self) -> Option<&Value> {
        self.0.state.as_ref()
    }

    /// A shortest way to that state.
    pub fn trace(&self) -> Option<&Trace<()>> {
        self.0.trace.as_ref()
    }
}

/// Adds to `error` the way to the state at fault.
pub fn with_trace<S>(mut error: Error, trace: Trace<S>) -> Error {
    error.0.state = trace.steps().last().map(|step| step.fields().clone());
    error.0.trace = Some(crate::trace::map_states(trace, |_| ()));
    error
}

impl From<Stop> for Error {
    fn from(stop: Stop) -> Self {
        let message = format!("the answer needs a complete run, and this one {}", stop.reason());
        Self::new(ErrorKind::Incomplete(stop), message)
    }
}

impl Display for Error {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        f.write_str(self.message())?;
        if let Some(state) = self.state() {
            write!(f, "\nin state {state}")?;
        }
        self.trace().map_or(Ok(()), |trace| write!(f, "\nreached by:\n{trace}"))
    }
}

/// `main` and `unwrap` print errors with `Debug`, so it is as readable as `Display`.
impl Debug for Error {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        write!(f, "{:?}: {self}", self.kind())
    }
}

impl std::error::Error for Error {}
