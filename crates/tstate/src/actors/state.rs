//! A state of actors: a row of part numbers, and the tables that give them their meaning.

use std::collections::BTreeSet;
use std::fmt::{self, Debug, Formatter};
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use crossbeam_utils::CachePadded;
use thread_local::ThreadLocal;

use super::parts::{Node, Parts, ProcessOf};
use super::protocol::Protocol;
use super::widths::{Row, Widths};
use crate::{Layout, Pack, Reader, Shape, Value, Writer};

/// Every state counts as a reference. Each thread has a count of its own, or all would write to one cache line.
type Handle<P> = Arc<CachePadded<Arc<Parts<P>>>>;

/// A state of [`Actors`](super::Actors), to which alone it belongs. As a field of another state, it panics.
///
/// In traces and expressions its fields are `actors`, `inbox`, `timers` and `crashed`, which have an item for each
/// actor, and `history`. Methods that take the number of an actor panic if there is no such actor.
pub struct State<P: Protocol> {
    pub(super) row: Row,
    parts: Handle<P>,
}

impl<P: Protocol> State<P> {
    /// The state of `actor`.
    #[inline]
    pub fn actor(&self, actor: usize) -> &P::Local {
        &self.process(actor).local
    }

    /// The state of each actor, in order.
    pub fn actors(&self) -> impl ExactSizeIterator<Item = &P::Local> {
        self.numbers().map(|actor| self.actor(actor))
    }

    /// The messages on their way to `actor`, each with its sender. Those of an ordered channel come in the order sent.
    #[inline]
    pub fn inbox(&self, actor: usize) -> impl ExactSizeIterator<Item = (usize, &P::Message)> {
        let envelopes = self.parts.inbox(self.node(actor)).iter().map(|&envelope| &self.parts.envelopes[envelope]);
        envelopes.map(|envelope| (envelope.from, &envelope.message))
    }

    /// The timers that `actor` has set.
    #[inline]
    pub fn timers(&self, actor: usize) -> &BTreeSet<P::Timer> {
        &self.process(actor).timers
    }

    /// Whether `actor` has crashed and not restarted.
    #[inline]
    pub fn is_crashed(&self, actor: usize) -> bool {
        self.process(actor).is_crashed
    }

    /// What has been recorded.
    #[inline]
    pub fn history(&self) -> &P::History {
        &self.parts.histories[self.history_number()]
    }

    #[inline]
    pub(super) fn parts(&self) -> &Parts<P> {
        &self.parts
    }

    #[inline]
    pub(super) fn numbers(&self) -> std::ops::Range<usize> {
        0..self.row.len() - 1
    }

    #[inline]
    pub(super) fn node(&self, actor: usize) -> &Node {
        &self.parts.nodes[actor][self.row[actor]]
    }

    #[inline]
    pub(super) fn process(&self, actor: usize) -> &ProcessOf<P> {
        &self.parts.processes[self.node(actor).process]
    }

    #[inline]
    pub(super) fn history_number(&self) -> u32 {
        self.row[self.row.len() - 1]
    }

    fn inbox_value(&self, actor: usize) -> Value {
        let envelope = |(from, message): (usize, &P::Message)| {
            Value::Struct(vec![("from".into(), from.value()), ("message".into(), message.value())])
        };
        let kind = if self.parts.network.is_ordered { Value::List } else { Value::Set };
        kind(self.inbox(actor).map(envelope).collect())
    }
}

impl<P: Protocol> Clone for State<P> {
    #[inline]
    fn clone(&self) -> Self {
        Self { row: Row::from_slice(&self.row), parts: self.parts.clone() }
    }
}

impl<P: Protocol> PartialEq for State<P> {
    fn eq(&self, other: &Self) -> bool {
        self.row == other.row && std::ptr::eq(self.parts(), other.parts())
    }
}

impl<P: Protocol> Eq for State<P> {}

impl<P: Protocol> Hash for State<P> {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.row.hash(hasher);
    }
}

impl<P: Protocol> Debug for State<P> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        write!(f, "{}", self.value())
    }
}

/// The fields, in the order of the constants below.
const FIELDS: [&str; 5] = ["actors", "inbox", "timers", "crashed", "history"];
pub const ACTORS: usize = 0;
pub const INBOX: usize = 1;
pub const TIMERS: usize = 2;
pub const CRASHED: usize = 3;
pub const HISTORY: usize = 4;

fn named<T>(fields: [T; FIELDS.len()]) -> Vec<(String, T)> {
    FIELDS.map(String::from).into_iter().zip(fields).collect()
}

const NEEDS_ITS_SYSTEM: &str = "a state of actors cannot be part of another state: only its system can pack it";

impl<P: Protocol> Pack for State<P> {
    fn pack(&self, _: &mut Writer) {
        panic!("{NEEDS_ITS_SYSTEM}")
    }

    fn unpack(_: &mut Reader) -> Self {
        panic!("{NEEDS_ITS_SYSTEM}")
    }

    fn shape() -> Shape {
        Shape::Opaque
    }

    fn value(&self) -> Value {
        let each = |value: &dyn Fn(usize) -> Value| Value::List(self.numbers().map(value).collect());
        Value::Struct(named([
            each(&|actor| self.actor(actor).value()),
            each(&|actor| self.inbox_value(actor)),
            each(&|actor| self.timers(actor).value()),
            each(&|actor| self.is_crashed(actor).value()),
            self.history().value(),
        ]))
    }

    fn field(&self, path: &[usize]) -> Option<i128> {
        match *path {
            [HISTORY, ref rest @ ..] => self.history().field(rest),
            [ACTORS..=CRASHED] => Some(self.numbers().len() as i128),
            [_, actor, ..] if !self.numbers().contains(&actor) => None,
            [ACTORS, actor, ref rest @ ..] => self.actor(actor).field(rest),
            [INBOX, actor] => Some(self.inbox(actor).len() as i128),
            [INBOX, actor, position, 0] => self.inbox(actor).nth(position).map(|(from, _)| from as i128),
            [INBOX, actor, position, 1, ref rest @ ..] => self.inbox(actor).nth(position)?.1.field(rest),
            [TIMERS, actor, ref rest @ ..] => self.timers(actor).field(rest),
            [CRASHED, actor] => Some(self.is_crashed(actor).into()),
            _ => None,
        }
    }
}

/// Turns states into bits that mean something only in this process.
pub struct Rows<P: Protocol> {
    parts: Arc<Parts<P>>,
    handles: ThreadLocal<Handle<P>>,
    widths: Widths,
}

impl<P: Protocol> Rows<P> {
    pub fn new(parts: Arc<Parts<P>>) -> Self {
        Self { widths: Widths::new(parts.nodes.len() + 1), handles: ThreadLocal::new(), parts }
    }

    #[inline]
    pub fn state(&self, row: Row) -> State<P> {
        State { row, parts: self.handles.get_or(|| Arc::new(self.parts.clone().into())).clone() }
    }
}

impl<P: Protocol> Layout<State<P>> for Rows<P> {
    fn usual_bits(&self) -> u32 {
        u64::BITS
    }

    #[inline]
    fn pack(&self, state: &State<P>, out: &mut Writer) {
        if std::ptr::eq(state.parts(), &*self.parts) {
            self.widths.pack(&state.row, out);
        } else {
            out.reject("this state belongs to another system of actors");
        }
    }

    #[inline]
    fn unpack(&self, input: &mut Reader) -> State<P> {
        self.state(self.widths.unpack(input))
    }

    fn shape(&self) -> Shape {
        let count = self.parts.nodes.len();
        let each = |shape| Shape::Array(Box::new(shape), count);
        let sender = Shape::Int { min: 0, max: count.saturating_sub(1) as i128 };
        let envelope = Shape::Struct(vec![("from".into(), sender), ("message".into(), P::Message::shape())]);
        Shape::Struct(named([
            each(P::Local::shape()),
            each(Shape::List(Box::new(envelope))),
            each(BTreeSet::<P::Timer>::shape()),
            each(Shape::Bool),
            P::History::shape(),
        ]))
    }

    fn value(&self, state: &State<P>) -> Value {
        state.value()
    }

    fn field(&self, state: &State<P>, path: &[usize]) -> Option<i128> {
        state.field(path)
    }
}
