//! What the author of a file format needs of the engine outside a search.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use tstate_analysis::expression::PartialCondition;
use tstate_core::model::{Model, describe};
use tstate_core::trace::{map_states, trace};
use tstate_core::typed::Typed;

use crate::{Action, Budget, Error, ErrorKind, System, Trace};

/// How often the caller of [`interruptible`] looks at its budget.
const POLL: Duration = Duration::from_millis(20);

/// Does `work`, such as reading a file, and returns as soon as `budget` is out of time or cancelled.
///
/// Neither a stalled pipe nor another's parser can be interrupted, so the work is done on a thread of its own, which may
/// be left behind. It should look at the budget now and then, so that it ends soon after.
///
/// # Errors
/// That of `work`, or [`ErrorKind::Incomplete`] if the budget ran out first.
pub fn interruptible<T: Send + 'static>(
    budget: &Budget,
    work: impl FnOnce(&Budget) -> Result<T, Error> + Send + 'static,
) -> Result<T, Error> {
    let (sender, receiver) = mpsc::channel();
    let shared = budget.clone();
    let builder = std::thread::Builder::new().name("tstate-read".into()).stack_size(8 << 20);
    let thread = builder.spawn(move || _ = sender.send(work(&shared)));
    let thread = thread.map_err(|cause| Error::new(ErrorKind::Machine, format!("cannot start a thread: {cause}")))?;
    loop {
        match receiver.recv_timeout(POLL) {
            Ok(result) => return result,
            Err(RecvTimeoutError::Timeout) => budget.check()?,
            Err(RecvTimeoutError::Disconnected) => {
                std::panic::resume_unwind(thread.join().expect_err("only a panic leaves no result"))
            }
        }
    }
}

/// A condition on a state whose fields are numbers, which can be judged before all of them are known. With it, the
/// states that satisfy the condition can be listed without trying the others.
#[derive(Clone, Debug)]
pub struct Condition(PartialCondition);

impl Condition {
    /// The expression `text`, over the fields of `system`.
    ///
    /// # Errors
    /// If it is malformed, or reads anything but the state's outermost fields.
    pub fn new(system: &impl System, text: &str) -> Result<Self, Error> {
        PartialCondition::new(&Typed::new(system), text).map(Self)
    }

    /// The positions of the fields that it reads.
    pub fn fields(&self) -> &[usize] {
        self.0.fields()
    }

    /// Its truth in every state that agrees with `known`, which has an entry for each field. `None` means that more
    /// must be known.
    ///
    /// # Errors
    /// If it has no value, as for a division by zero.
    pub fn truth(&self, known: &[Option<i128>]) -> Result<Option<bool>, Error> {
        self.0.truth(known)
    }
}

/// A run of `system` as a trace, with its fields and the contents of its steps. Each state comes with the action that
/// led to it. Whether the system can take those steps is not checked.
///
/// # Errors
/// If a state does not fit its packed form, or the system panics.
pub fn trace_of<S: System>(
    system: &S,
    steps: impl IntoIterator<Item = (Option<Action>, S::State)>,
) -> Result<Trace<S::State>, Error> {
    let model = Typed::new(system);
    let mut cursor = model.cursor(false);
    let described = |(action, state)| {
        let key = model.key(&state)?;
        describe(&mut *cursor, key.key()).map(|fields| (action, key, fields))
    };
    let steps = steps.into_iter().map(described).collect::<Result<Vec<_>, Error>>()?;
    Ok(map_states(model.lift(trace(steps, None))?, |key| model.unpack(key.key())))
}
