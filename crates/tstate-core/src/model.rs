//! A system with its state type erased. Everything above this line is compiled once, whatever the model.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use crate::action::{Action, ActionId, Names};
use crate::budget::Budget;
use crate::declared::Declared;
use crate::error::{Error, ErrorKind};
use crate::key::{Key, Keys, OwnedKey};
use crate::pack::{Shape, Value};
use crate::reductions::Reducible;
use crate::trace::Trace;

/// What is known of a model before any state is.
pub struct Description {
    /// The most bits of a [`Key::Word`].
    pub word_bits: u32,
    /// Whether states may well take more bits than a word has.
    pub is_wide: bool,
    /// The most states that the system expands in one call, if it takes batches.
    pub batch_states: Option<usize>,
    /// The fields of a state: always a [`Shape::Struct`], whose one field is `state` if the type names none.
    pub shape: Shape,
    /// What the system says about itself.
    pub declared: Declared,
    /// The names behind [`ActionId`]s.
    pub names: Names,
}

/// A system, seen through its packed states, or a wrapper of another model.
///
/// Any method may run the user's code, and so may panic: see [`guard`].
pub trait Model: Sync {
    /// What is known before any state is.
    fn description(&self) -> &Description;

    /// Hands the initial states to `receive` in order, a batch at a time, until it returns false.
    fn initial(&self, receive: &mut dyn FnMut(&Keys) -> bool) -> Result<(), Error>;

    /// A [cursor](Self::cursor) that drops each successor of which one of `keep` is false. Those see the system's real
    /// successor, before it is packed, so one that is dropped need not fit its ranges.
    fn filtered_cursor<'m>(&'m self, labels: bool, keep: Vec<Probe<'m>>) -> Box<dyn Cursor + 'm>;

    /// What the system declares for reductions.
    fn reducible(&self) -> &dyn Reducible;

    /// The run of the user's system that `trace` stands for. They differ if this model renames states or hides
    /// fields, and in that only the former's steps have contents.
    fn lift(&self, trace: Trace<OwnedKey>) -> Result<Trace<OwnedKey>, Error>;

    /// One thread's means to look at states. Labels cost time, so they are recorded only on request.
    fn cursor(&self, labels: bool) -> Box<dyn Cursor + '_> {
        self.filtered_cursor(labels, Vec::new())
    }

    /// See [`Description::shape`].
    fn shape(&self) -> Shape {
        self.description().shape.clone()
    }

    /// See [`Description::declared`].
    fn declared(&self) -> &Declared {
        &self.description().declared
    }

    /// See [`Description::names`].
    fn names(&self) -> &Names {
        &self.description().names
    }
}

/// An unpacked state.
pub trait StateView {
    /// The user's function number `observer`, on this state.
    fn observe(&self, observer: usize) -> i128;

    /// The number at `path` of [`Model::shape`], if this state has one there.
    fn field(&self, path: &[usize]) -> Option<i128>;

    /// The state for people: always a [`Value::Struct`].
    fn value(&self) -> Value;

    /// Whether the state may have no successor.
    fn is_proper_end(&self) -> bool;

    /// The steps from this state. Only a [`Cursor`] has them.
    fn steps(&self) -> &dyn Steps;
}

/// The steps from a cursor's state as the system gave them, before any wrapper changed where they lead.
///
/// A successor is known by its position among those that the last [`expand`](Cursor::expand) kept. No position means
/// the state itself.
pub trait Steps {
    /// What `look` gives for a successor.
    fn with_successor(&self, position: usize, look: &mut dyn FnMut(&dyn StateView) -> i128) -> i128;

    /// The user's function of steps number `judge`, on the step to a successor.
    fn judge(&self, judge: usize, position: usize, label: Option<ActionId>) -> bool;

    /// The model into whose states the mapping with this number leads.
    fn specification(&self, mapping: usize) -> &dyn Model;

    /// Appends the image of a state under that mapping to `images`.
    fn image(&self, mapping: usize, position: Option<usize>, images: &mut Keys) -> Result<(), Error>;

    /// Appends a state, with the fields that the system's view hides reset, to `views`.
    fn view(&self, position: Option<usize>, views: &mut Keys) -> Result<(), Error>;

    /// Calls `succ` again, for what a search does not keep. It needs no `expand`, and knows no constraint.
    fn details(&self) -> Details;
}

/// What only a trace shows of the steps from a state.
#[derive(Debug, Default)]
pub struct Details {
    /// Every step, or none if no step has contents and no assertion fails.
    pub steps: Vec<Detail>,
    /// How many steps were given before an assertion failed, if one did.
    pub failing: Option<usize>,
}

/// One step of [`Details`].
#[derive(Debug)]
pub struct Detail {
    /// Its label.
    pub action: Option<Action>,
    /// Where it leads, unless that is outside the state's ranges.
    pub key: Option<OwnedKey>,
    /// What [`Sink::step_with`](crate::Sink::step_with) gave for it.
    pub contents: Option<Value>,
}

/// Implements [`StateView`] for a cursor, as that of the value which `$view` gives for `$this`.
#[macro_export]
macro_rules! view_through {
    ([$($generics:tt)*] $cursor:ty, |$this:ident| $view:expr) => {
        impl<$($generics)*> $crate::model::StateView for $cursor {
            fn observe(&self, observer: usize) -> i128 {
                let $this = self;
                $view.observe(observer)
            }

            fn field(&self, path: &[usize]) -> Option<i128> {
                let $this = self;
                $view.field(path)
            }

            fn value(&self) -> $crate::pack::Value {
                let $this = self;
                $view.value()
            }

            fn is_proper_end(&self) -> bool {
                let $this = self;
                $view.is_proper_end()
            }

            fn steps(&self) -> &dyn $crate::model::Steps {
                let $this = self;
                $view.steps()
            }
        }
    };
}

/// Holds one unpacked state at a time.
pub trait Cursor: StateView {
    /// Makes `key` the current state.
    fn load(&mut self, key: Key);

    /// Replaces `out` with the successors of the current state.
    fn expand(&mut self, out: &mut Successors);

    /// Tells which states come next, so that a system that takes batches can expand some at once. Gives the number
    /// after which to call it again, which is at least 1. No result depends on it.
    fn announce(&mut self, upcoming: &mut dyn Iterator<Item = Key>) -> usize;
}

/// What one call of `succ` gave.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Successors {
    /// The successors that the constraint keeps, in order.
    pub keys: Keys,
    /// How many the constraint dropped.
    pub dropped: usize,
    /// How many partial-order reduction left out.
    pub postponed: usize,
    /// Under symmetry, how many states the current one stands for, up to `u128::MAX`. Otherwise 0.
    pub class_size: u128,
    /// The label of each of `keys`, then of each successor left out. Empty unless the cursor records labels.
    pub actions: Vec<Option<ActionId>>,
    /// The message of an assertion that failed.
    pub failure: Option<String>,
    /// Why a successor could not be stored. If this is set, the rest means nothing.
    pub fault: Option<Error>,
    /// Set by the caller. Successors that outgrow it are a fault of kind [`ErrorKind::Incomplete`].
    pub limit: Limit,
}

/// The budget, if any, that one state's successors must keep to. It is no part of the answer, so all are equal.
#[derive(Clone, Debug, Default)]
pub struct Limit(pub Option<Budget>);

impl PartialEq for Limit {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl Eq for Limit {}

impl Successors {
    /// Whether `succ` gave nothing. A constraint or a reduction makes no dead end.
    #[inline]
    pub fn is_dead_end(&self) -> bool {
        self.keys.is_empty() && self.dropped == 0 && self.postponed == 0
    }

    /// Moves the labels of the successors that are `kept` before all others, in order.
    pub fn put_labels_first(&mut self, kept: &[bool]) {
        let is_kept = |index| kept.get(index) == Some(&true);
        let labelled = |wanted| self.actions.iter().enumerate().filter(move |&(index, _)| is_kept(index) == wanted);
        self.actions = labelled(true).chain(labelled(false)).map(|(_, action)| *action).collect();
    }
}

/// A function of a state and its successors. Truth is 1 and falsehood 0.
#[derive(Clone)]
pub struct Probe<'a> {
    /// The function.
    pub eval: Arc<ProbeFn<'a>>,
    /// What it reads.
    pub needs: Needs,
}

/// The function of a [`Probe`].
pub type ProbeFn<'a> = dyn Fn(&dyn StateView, &Successors) -> i128 + Send + Sync + 'a;

/// What a [`Probe`] reads, each more than the one before.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Needs {
    /// The state alone.
    State,
    /// Whether it has successors.
    Successors,
    /// Their labels.
    Labels,
}

impl<'a> Probe<'a> {
    /// A probe that computes `eval`.
    pub fn new(needs: Needs, eval: impl Fn(&dyn StateView, &Successors) -> i128 + Send + Sync + 'a) -> Self {
        Self { eval: Arc::new(eval), needs }
    }

    /// The user's function number `observer`.
    pub fn observer(observer: usize) -> Self {
        Self::new(Needs::State, move |cursor, _| cursor.observe(observer))
    }

    /// True unless the state is a deadlock.
    pub fn no_deadlock() -> Self {
        Self::new(Needs::Successors, |cursor, successors| (!successors.is_dead_end() || cursor.is_proper_end()).into())
    }

    /// True unless the state is stuck. A reduction may have given another state the key of this one, so only the
    /// observer `can_move` can say no. But of two different successors, one is surely another state.
    pub fn never_stuck(can_move: usize) -> Self {
        Self::new(Needs::Successors, move |cursor, successors| {
            let heads = successors.keys.heads();
            let moves = heads.first() != heads.last() || cursor.observe(can_move) != 0;
            (moves || successors.is_dead_end() && cursor.is_proper_end()).into()
        })
    }
}

/// Runs the user's code, turning a panic into an error. An expression with no value unwinds with an error of its own.
#[inline]
pub fn guard<T>(run: impl FnOnce() -> T) -> Result<T, Error> {
    catch_unwind(AssertUnwindSafe(run)).map_err(|payload| {
        if let Some(error) = payload.downcast_ref::<Error>() {
            return error.clone();
        }
        let message = payload.downcast_ref::<&str>().copied().or(payload.downcast_ref::<String>().map(String::as_str));
        Error::new(ErrorKind::Panic, format!("the model panicked: {}", message.unwrap_or("(no message)")))
    })
}

/// The state `key` for people.
pub fn describe(cursor: &mut dyn Cursor, key: Key) -> Result<Value, Error> {
    guard(|| {
        cursor.load(key);
        cursor.value()
    })
}

/// Replaces `out` with the successors of `key`, which stays the cursor's current state. An error names the state.
#[inline]
pub fn expand(cursor: &mut dyn Cursor, key: Key, out: &mut Successors) -> Result<(), Error> {
    let expanded = guard(|| {
        cursor.load(key);
        cursor.expand(out);
    });
    match expanded.err().or_else(|| out.fault.take()) {
        None => Ok(()),
        Some(error) => Err(blame(error, cursor, key)),
    }
}

/// Adds the state `key` to `error`.
#[cold]
pub fn blame(mut error: Error, cursor: &mut dyn Cursor, key: Key) -> Error {
    error.0.state = describe(cursor, key).ok();
    error
}
