//! Symmetry and partial-order reduction, as a model that wraps another.
//!
//! The successors of a reduced state are a function of that state alone. So threads, spilling, checkpoints and clusters
//! need to know nothing of reductions, and no result depends on timing.

mod stubborn;
mod symmetry;

use ahash::AHashSet;
use tstate_core::action::Names;
use tstate_core::key::{Key, Keys, OwnedKey};
use tstate_core::model::{Cursor, Model, Successors, blame, expand, guard};
use tstate_core::pack::{Shape, Value};
use tstate_core::reductions::Reductions;
use tstate_core::reductions::symmetric::mix;
use tstate_core::search::Check;
use tstate_core::spec::Declared;
use tstate_core::trace::Trace;
use tstate_core::{Budget, Error, ErrorKind};

use self::stubborn::{Chooser, Stubborn};
use self::symmetry::{Auditor, Canonicaliser, Extent, Symmetry};
use crate::expression::Expr;

/// The sample for audits is this many of the first states, and one in [`SAMPLE_PERIOD`] of the rest.
const FIRST_STATES: usize = 256;
const SAMPLE_PERIOD: u64 = 128;

/// A check whose answer a reduction must keep.
#[derive(Clone)]
pub struct Question<'a> {
    /// The check.
    pub check: Check<'a>,
    /// What its probe computes.
    pub subject: Subject,
}

/// What a [`Question`] is about.
#[derive(Clone, Debug)]
pub enum Subject {
    /// Whether the state is a deadlock.
    Deadlock,
    /// The user's function with this number.
    Observer(usize),
    /// An expression.
    Text(Expr),
}

/// A model with fewer states that gives the same answers to some questions.
pub struct Reduced<'a> {
    whole: &'a dyn Model,
    symmetry: Option<Symmetry<'a>>,
    stubborn: Option<Stubborn<'a>>,
    audited: Audited,
}

enum Audited {
    Nothing,
    /// With the heads of the first states.
    Sample(AHashSet<u64>),
    Everything,
}

impl<'a> Reduced<'a> {
    /// Reduces `whole`, keeping the answers to `questions`, or its dead ends if there is no question. `assertions` says
    /// whether a failed one must be found too.
    ///
    /// # Errors
    /// If the model declares nothing for a reduction, or something wrong, or if a question singles out an id.
    pub fn new(
        whole: &'a dyn Model,
        reductions: Reductions,
        questions: &'a [Question<'a>],
        assertions: bool,
        budget: &Budget,
    ) -> Result<Self, Error> {
        let Reductions { symmetry, partial_order, full_audit } = reductions;
        let symmetry = symmetry.then(|| Symmetry::new(whole, questions, full_audit, budget)).transpose()?;
        let stubborn =
            partial_order.then(|| Stubborn::new(whole, questions, assertions, full_audit, budget)).transpose()?;
        let mut reduced = Self { whole, symmetry, stubborn, audited: Audited::Nothing };
        reduced.audited = if full_audit { Audited::Everything } else { Audited::Sample(reduced.first_states()) };
        Ok(reduced)
    }

    /// Why there is less reduction than there could be.
    pub fn warnings(&self) -> impl Iterator<Item = String> {
        self.stubborn.iter().flat_map(|stubborn| stubborn.warnings.iter().cloned())
    }

    /// The heads of the states that a sequential search meets first. A failure is the real search's to report.
    fn first_states(&self) -> AHashSet<u64> {
        let mut heads = AHashSet::new();
        let mut queue = Vec::new();
        let mut meet = |keys: &Keys, queue: &mut Vec<OwnedKey>| {
            let room = FIRST_STATES - queue.len();
            queue.extend(keys.iter().filter(|key| heads.insert(key.head())).take(room).map(Key::owned));
            queue.len() < FIRST_STATES
        };
        _ = self.initial(&mut |keys| meet(keys, &mut queue));
        let mut cursor = self.cursor(false);
        let mut successors = Successors::default();
        let mut done = 0;
        while let Some(key) = queue.get(done)
            && expand(&mut *cursor, key.key(), &mut successors).is_ok()
            && meet(&successors.keys, &mut queue)
        {
            done += 1;
        }
        heads
    }
}

fn wrong(message: impl Into<String>) -> Error {
    Error::new(ErrorKind::WrongDeclaration, message)
}

fn unsupported(message: impl Into<String>) -> Error {
    Error::new(ErrorKind::Unsupported, message)
}

impl Model for Reduced<'_> {
    fn word_bits(&self) -> u32 {
        self.whole.word_bits()
    }

    fn shape(&self) -> Shape {
        self.whole.shape()
    }

    fn declared(&self) -> &Declared {
        self.whole.declared()
    }

    fn names(&self) -> &Names {
        self.whole.names()
    }

    fn initial(&self, receive: &mut dyn FnMut(&Keys) -> bool) -> Result<(), Error> {
        let Some(symmetry) = &self.symmetry else { return self.whole.initial(receive) };
        let mut canonicaliser = symmetry.canonicaliser();
        let mut result = Ok(());
        self.whole.initial(&mut |keys| {
            let mut representatives = Keys::default();
            result = keys.iter().try_for_each(|key| {
                let found = guard(|| canonicaliser.representative(key)).flatten();
                representatives.push(found.map_err(|error| blame(error, &mut *self.whole.cursor(false), key))?.key());
                Ok(())
            });
            result.is_ok() && receive(&representatives)
        })?;
        result
    }

    fn cursor(&self, labels: bool) -> Box<dyn Cursor + '_> {
        Box::new(ReducedCursor {
            audited: &self.audited,
            inner: self.whole.cursor(labels || self.stubborn.is_some()),
            labels,
            current: Keys::default(),
            all: Successors::default(),
            kept: Vec::new(),
            chooser: self.stubborn.as_ref().map(Stubborn::chooser),
            symmetry: self.symmetry.as_ref().map(|symmetry| (symmetry.canonicaliser(), symmetry.auditor())),
        })
    }

    fn lift(&self, trace: Trace<OwnedKey>) -> Result<Trace<OwnedKey>, Error> {
        match &self.symmetry {
            Some(symmetry) => guard(|| symmetry.lift(&trace)).flatten(),
            None => Ok(trace),
        }
    }
}

struct ReducedCursor<'r> {
    audited: &'r Audited,
    inner: Box<dyn Cursor + 'r>,
    labels: bool,
    /// The current state alone.
    current: Keys,
    /// Its successors in the whole model, and whether each is kept.
    all: Successors,
    kept: Vec<bool>,
    chooser: Option<Chooser<'r>>,
    symmetry: Option<(Canonicaliser<'r>, Auditor<'r>)>,
}

impl ReducedCursor<'_> {
    fn reduce(&mut self, out: &mut Successors) -> Result<(), Error> {
        let Self { inner, all, kept, .. } = self;
        inner.expand(all);
        all.fault.take().map_or(Ok(()), Err)?;
        let current = self.current.get(0);
        let head = self.current.heads()[0];
        let is_sampled = match self.audited {
            Audited::Nothing => false,
            Audited::Sample(first) => mix(head, 0).is_multiple_of(SAMPLE_PERIOD) || first.contains(&head),
            Audited::Everything => true,
        };

        kept.clear();
        kept.resize(all.keys.len(), true);
        if let Some(chooser) = &mut self.chooser {
            chooser.choose(&**inner, all, kept)?;
            if is_sampled {
                chooser.audit(&**inner, all)?;
            }
        }
        let chosen = all.keys.iter().zip(&*kept).filter_map(|(key, &kept)| kept.then_some(key));
        out.keys.clear();
        match &mut self.symmetry {
            Some((canonicaliser, auditor)) => {
                out.class_size = canonicaliser.successors(current, chosen, &mut out.keys)?;
                if !matches!(self.audited, Audited::Nothing) {
                    auditor.audit(current, &all.keys, if is_sampled { Extent::Everything } else { Extent::Text })?;
                    auditor.audit(current, &all.keys, Extent::Glance)?;
                }
            }
            None => chosen.for_each(|key| out.keys.push(key)),
        }

        (out.dropped, out.postponed, out.failure) = (all.dropped, kept.len() - out.keys.len(), all.failure.take());
        out.actions.clear();
        // The labels of postponed steps stay, so that `enabled` means what it does in the whole model.
        for wanted in [true, false].into_iter().filter(|_| self.labels) {
            let is_wanted = |&(index, _): &(usize, _)| (kept.get(index) == Some(&true)) == wanted;
            out.actions.extend(all.actions.iter().enumerate().filter(is_wanted).map(|(_, action)| *action));
        }
        Ok(())
    }
}

impl Cursor for ReducedCursor<'_> {
    fn load(&mut self, key: Key) {
        self.current.clear();
        self.current.push(key);
        self.inner.load(key);
    }

    fn expand(&mut self, out: &mut Successors) {
        out.fault = self.reduce(out).err();
    }

    fn observe(&self, observer: usize) -> i128 {
        self.inner.observe(observer)
    }

    fn field(&self, path: &[usize]) -> Option<i128> {
        self.inner.field(path)
    }

    fn value(&self) -> Value {
        self.inner.value()
    }

    fn is_proper_end(&self) -> bool {
        self.inner.is_proper_end()
    }
}
