//! The sink that receives a system's states.

use crate::action::{ActionId, Label, NameCache, Names};
use crate::budget::Stop;
use crate::error::Error;
use crate::key::OwnedKey;
use crate::model::{Detail, Details};
use crate::pack::Value;

/// Receives the states that [`init`](crate::System::init) and [`succ`](crate::System::succ) give.
pub struct Sink<'a, S> {
    pub(crate) states: Vec<S>,
    pub(crate) labels: Option<Box<Labels>>,
    pub(crate) failure: Option<String>,
    pub(crate) fault: Option<Error>,
    drain: Option<Drain<'a, S>>,
    pub(crate) closed: bool,
    pub(crate) room: Option<Room<'a, S>>,
}

/// Empties a full sink, and says whether more states are wanted. There can be more initial states than fit in memory.
type Drain<'a, S> = &'a mut dyn FnMut(&mut Vec<S>) -> bool;

/// Asked before the sink grows to hold this many states like this one.
type Room<'a, S> = Box<dyn FnMut(usize, &S) -> Result<(), Stop> + 'a>;

const DRAIN_STATES: usize = 1024;

pub(crate) struct Labels {
    cache: NameCache,
    /// What goes before each name, inside a part of a composition.
    prefix: String,
    /// By position in the sink. Unlabelled states at the end have no entry.
    pub(crate) actions: Vec<Option<ActionId>>,
    /// What only a trace wants.
    extras: Option<Extras>,
}

#[derive(Default)]
struct Extras {
    /// The contents of steps, each with its position in the sink.
    contents: Vec<(usize, Value)>,
    /// How many states there were when an assertion first failed.
    failing: Option<usize>,
}

impl<'a, S> Sink<'a, S> {
    /// Labels are recorded only if `names` is given.
    #[inline]
    pub(crate) fn new(names: Option<&Names>) -> Self {
        let labels = names.map(|names| {
            Box::new(Labels { cache: NameCache::new(names), prefix: String::new(), actions: Vec::new(), extras: None })
        });
        Self { states: Vec::new(), labels, failure: None, fault: None, drain: None, closed: false, room: None }
    }

    /// A sink that also records what only a trace wants.
    pub(crate) fn detailed(names: &Names) -> Self {
        let mut sink = Self::new(Some(names));
        sink.labels.iter_mut().for_each(|labels| labels.extras = Some(Extras::default()));
        sink
    }

    #[inline(always)]
    fn extras(&mut self) -> Option<&mut Extras> {
        self.labels.as_mut()?.extras.as_mut()
    }

    pub(crate) fn draining(drain: Drain<'a, S>) -> Self {
        Self { drain: Some(drain), ..Self::new(None) }
    }

    #[inline(always)]
    pub(crate) fn clear(&mut self) {
        self.states.clear();
        self.failure = None;
        self.fault = None;
        self.closed = false;
        self.labels.iter_mut().for_each(|labels| labels.actions.clear());
    }

    pub(crate) fn drain(&mut self) {
        if let Some(drain) = &mut self.drain {
            self.closed = self.closed || !drain(&mut self.states);
            self.states.clear();
        }
    }

    /// Adds a state without a label.
    #[inline(always)]
    pub fn push(&mut self, state: S) {
        if self.states.len() < self.states.capacity() {
            self.states.push(state);
        } else {
            self.push_when_full(state);
        }
    }

    #[cold]
    #[inline(never)]
    fn push_when_full(&mut self, state: S) {
        if self.states.len() >= DRAIN_STATES {
            self.drain();
        }
        if let Some(room) = &mut self.room {
            // In small steps, so that the limits are looked at often.
            let more = (self.states.len() / 4).max(8);
            if !self.closed
                && let Err(stop) = room(self.states.len() + more, &state)
            {
                self.fault.get_or_insert(stop.into());
                self.closed = true;
            }
            if self.closed {
                return;
            }
            self.states.reserve_exact(more);
        }
        self.states.push(state);
    }

    /// Adds a state that the action `label` leads to: `"tick"`, or `("prepare", i)` for a step of process `i`.
    ///
    /// The label is read only when something needs it, so prefer a borrowed name to one formatted for each step.
    #[inline(always)]
    pub fn step(&mut self, label: impl Label, state: S) {
        if let Some(labels) = &mut self.labels {
            let (name, process) = label.parts();
            labels.record(self.states.len(), name, process);
        }
        self.push(state);
    }

    /// As [`step`](Self::step), with contents that a trace shows beside the action, such as the message that was
    /// delivered. `contents` is called only when a trace is built. Coverage, fairness and `enabled` go by the label alone.
    #[inline(always)]
    pub fn step_with(&mut self, label: impl Label, state: S, contents: impl FnOnce() -> Value) {
        let position = self.states.len();
        if let Some(extras) = self.extras() {
            extras.contents.push((position, contents()));
        }
        self.step(label, state);
    }

    /// Whether anything reads the labels of these steps.
    #[inline]
    pub fn is_labelled(&self) -> bool {
        self.labels.is_some()
    }

    /// Adds states without labels. Unlike a loop of [`push`](Self::push), it stops once a limit has ended the run.
    pub fn extend(&mut self, states: impl IntoIterator<Item = S>) {
        for state in states {
            if self.closed {
                break;
            }
            self.push(state);
        }
    }

    /// Reports that an assertion fails in the state being expanded. That is a violation with a trace, not an error.
    /// The report names the next step that is added as the one that failed.
    #[cold]
    pub fn fail(&mut self, message: impl Into<String>) {
        let position = self.states.len();
        if self.failure.is_none()
            && let Some(extras) = self.extras()
        {
            extras.failing = Some(position);
        }
        self.failure.get_or_insert(message.into());
    }

    /// Says that the model cannot give an answer for this state. The run ends with `error`, to which it adds the state
    /// and a shortest trace.
    #[cold]
    pub fn abort(&mut self, error: Error) {
        self.fault.get_or_insert(error);
    }

    /// Calls [`fail`](Self::fail) unless `condition` is true.
    #[inline(always)]
    pub fn assert(&mut self, condition: bool, message: &str) {
        if !condition {
            self.fail(message);
        }
    }

    /// Runs a part of the system that has a state type of its own, and adds its steps, with their labels and failed
    /// assertions, after `embed` has made whole states of them.
    pub fn nest<T>(&mut self, part: impl FnOnce(&mut Sink<T>), mut embed: impl FnMut(T) -> S) {
        let mut inner = Sink { labels: self.labels.take(), failure: self.failure.take(), ..Sink::new(None) };
        let earlier = inner.labels.as_mut().map(|labels| std::mem::take(&mut labels.actions));
        let earlier_extras = inner.extras().map(std::mem::take);
        part(&mut inner);
        let added = inner.states.len();
        if let (Some(extras), Some(mut whole)) = (inner.extras(), earlier_extras) {
            let offset = self.states.len();
            whole.contents.extend(extras.contents.drain(..).map(|(position, value)| (offset + position, value)));
            // A step of another part is not the one that failed.
            whole.failing = whole.failing.or(extras.failing.filter(|&at| at < added).map(|at| offset + at));
            *extras = whole;
        }
        if let (Some(labels), Some(mut earlier)) = (&mut inner.labels, earlier) {
            earlier.resize(self.states.len(), None);
            labels.actions.splice(0..0, earlier);
        }
        self.labels = inner.labels;
        self.failure = inner.failure;
        self.fault = self.fault.take().or(inner.fault);
        self.extend(inner.states.into_iter().map(&mut embed));
    }

    /// Puts `prefix` before the name of every step that `part` adds.
    pub(crate) fn prefixing(&mut self, prefix: &str, part: impl FnOnce(&mut Self)) {
        let Some(labels) = &mut self.labels else { return part(self) };
        let outer = labels.prefix.len();
        labels.prefix.push_str(prefix);
        part(self);
        if let Some(labels) = &mut self.labels {
            labels.prefix.truncate(outer);
        }
    }
}

impl Labels {
    /// The details of `count` steps, which lead to the states that `key` gives.
    pub(crate) fn details(self, names: &Names, count: usize, key: &dyn Fn(usize) -> Option<OwnedKey>) -> Details {
        let Extras { contents, failing } = self.extras.unwrap_or_default();
        let wanted = if contents.is_empty() && failing.is_none() { 0 } else { count };
        let action = |position: usize| self.actions.get(position).copied().flatten().map(|id| names.action(id));
        let mut steps: Vec<_> =
            (0..wanted).map(|at| Detail { action: action(at), key: key(at), contents: None }).collect();
        contents.into_iter().for_each(|(position, value)| steps[position].contents = Some(value));
        Details { steps, failing }
    }

    #[inline(never)]
    fn record(&mut self, position: usize, name: &str, process: Option<usize>) {
        self.actions.resize(position, None);
        let name = match self.prefix.len() {
            0 => self.cache.id(name),
            length => {
                self.prefix.push_str(name);
                let id = self.cache.id(&self.prefix);
                self.prefix.truncate(length);
                id
            }
        };
        self.actions.push(Some(ActionId { name, process }));
    }
}
