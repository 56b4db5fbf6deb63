//! Exit statuses, and how an error is shown. A panic is shown once, as an error, however many threads met it.

use std::backtrace::{Backtrace, BacktraceStatus};
use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind};

use parking_lot::Mutex;
use serde::Serialize;
use tstate::{Error, ErrorKind, Report, Stop, Trace, Value, Verdict};

use crate::output::Output;
use crate::terminal::{Tone, remark};

/// The exit status.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    Success = 0,
    Violated = 1,
    BadInput = 2,
    /// A limit left a verdict, count or analysis open.
    Open = 3,
    /// The model or the machine failed.
    Failed = 4,
}

impl Status {
    pub fn of<S>(report: &Report<S>) -> Self {
        let has = |verdict| report.properties().iter().any(|property| property.verdict() == verdict);
        match is_open(report) {
            _ if has(Verdict::Violated) || has(Verdict::ProbablyViolated) => Self::Violated,
            true => Self::Open,
            false => Self::Success,
        }
    }

    /// The one of the two that applies first.
    pub fn or(self, other: Self) -> Self {
        let order = [Self::BadInput, Self::Failed, Self::Violated, Self::Open];
        order.into_iter().find(|&status| status == self || status == other).unwrap_or(Self::Success)
    }
}

/// Whether a limit cut the run short, or a verdict is unknown.
pub fn is_open<S>(report: &Report<S>) -> bool {
    let has_unknown = report.properties().iter().any(|property| property.verdict() == Verdict::Unknown);
    has_unknown || report.stopped_by().is_some_and(Stop::is_limit)
}

pub fn bad_input(message: impl Into<String>) -> Error {
    Error::new(ErrorKind::Input, message)
}

struct Panic {
    message: String,
    location: String,
    backtrace: Backtrace,
}

/// The engine reports one panic of those that its threads met, and not always the last.
const REMEMBERED_PANICS: usize = 4096;

static PANICS: Mutex<VecDeque<Panic>> = Mutex::new(VecDeque::new());

/// Makes panics silent, and notes where they were.
pub fn record_panics() {
    // Nothing would be left to report it.
    if cfg!(panic = "abort") {
        return;
    }
    std::panic::set_hook(Box::new(|info| {
        let Some(location) = info.location() else { return };
        let message = info.payload_as_str().unwrap_or("(no message)").into();
        let mut panics = PANICS.lock();
        panics.truncate(REMEMBERED_PANICS);
        panics.push_front(Panic { message, location: location.to_string(), backtrace: Backtrace::capture() });
    }));
}

/// Runs code of the model's outside a search, which would catch its panics.
pub fn catch<T>(run: impl FnOnce() -> T) -> Result<T, Error> {
    catch_unwind(AssertUnwindSafe(run)).map_err(|payload| {
        let latest = PANICS.lock().front().map_or("(no message)".into(), |panic| panic.message.clone());
        let panicked = Error::new(ErrorKind::Panic, format!("the model panicked: {latest}"));
        payload.downcast().map_or(panicked, |error| *error)
    })
}

/// Where the panic behind `error` was, and its backtrace if `RUST_BACKTRACE` asks for one.
fn origin(error: &Error) -> Option<(String, Option<String>)> {
    let panics = PANICS.lock();
    let is_it = |panic: &&Panic| error.message().ends_with(&format!("panicked: {}", panic.message));
    let Panic { location, backtrace, .. } = panics.iter().find(is_it)?;
    Some((location.clone(), (backtrace.status() == BacktraceStatus::Captured).then(|| backtrace.to_string())))
}

pub fn classify(error: &Error) -> (&'static str, Status) {
    match error.kind() {
        ErrorKind::Input => ("input", Status::BadInput),
        ErrorKind::Unsupported => ("unsupported", Status::BadInput),
        ErrorKind::Incomplete(_) => ("incomplete", Status::Open),
        ErrorKind::Panic => ("panic", Status::Failed),
        ErrorKind::OutOfRange => ("out-of-range", Status::Failed),
        ErrorKind::Nondeterministic => ("nondeterministic", Status::Failed),
        ErrorKind::WrongDeclaration => ("wrong-declaration", Status::Failed),
        _ => ("machine", Status::Failed),
    }
}

/// Shows `error` on standard error, and also in the JSON object if there is one.
pub fn report(error: &Error, out: &Output) -> Status {
    out.flush();
    let mut text = error.to_string();
    if let Some((location, backtrace)) = origin(error) {
        text.insert_str(error.message().len(), &format!("\nat {location}"));
        text.extend(backtrace.map(|backtrace| format!("\nbacktrace:\n{backtrace}")));
    }
    remark(Tone::Bad, "error:", &text);
    if out.is_json() {
        write_json(error, out);
    }
    classify(error).1
}

pub fn write_json(error: &Error, out: &Output) {
    #[derive(Serialize)]
    struct Json<'a, S> {
        kind: &'a str,
        message: &'a str,
        location: Option<String>,
        state: Option<&'a Value>,
        #[serde(bound = "")]
        trace: Option<&'a Trace<S>>,
    }
    let kind = classify(error).0;
    let location = origin(error).map(|(location, _)| location);
    out.field("error", Json { kind, message: error.message(), location, state: error.state(), trace: error.trace() });
}
