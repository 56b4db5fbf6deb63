//! Any Stateright model as a system, by keeping copies of its states.

mod frontier;
mod state;

use std::cell::LazyCell;
use std::fmt::Debug;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::atomic::AtomicU64;
use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use stateright::Model;
use tstate::{Explorer, Label, Layout, Reader, Settings, Shape, Sink, Spec, System, Value, Writer};

use self::frontier::Frontier;
pub use self::state::State;
use self::state::{Held, Table};
use crate::{debug_text, properties};

const SAME_ACTIONS: &str =
    "`actions` gave another list when it was called again; if they come from a hash table, sort them";

/// A Stateright model as a [`System`], with its properties and its boundary.
///
/// | Stateright | tstate |
/// | --- | --- |
/// | `always` | an invariant |
/// | `sometimes` | a reachability goal |
/// | `eventually` | the LTL formula `F condition` |
/// | `within_boundary` | a constraint, which also filters the initial states |
///
/// Each property's condition is also a proposition of the same name, for formulas of your own.
///
/// The adapter keeps one copy of every state that it meets, until it and the states that it gave are dropped. With the
/// fingerprint store it keeps little more than the states that await expansion. The copies exist only in this process's
/// memory, so checkpoints and clusters are refused.
pub struct Adapter<M: Model> {
    states: States<M>,
    name_action: fn(&M, &M::Action, usize) -> String,
    /// Of the explorers that are alive.
    settings: Mutex<Vec<Weak<Settings>>>,
    size_bytes: Arc<AtomicU64>,
}

/// A state packs to its number in the table, or else to its fingerprint, which is larger than any number.
struct States<M: Model> {
    model: M,
    table: Table<M::State>,
    frontier: Frontier<M::State>,
    describe: fn(&M::State) -> Value,
}

impl<M: Model<State: Hash + Clone + PartialEq + Send + Sync> + Sync> Adapter<M> {
    /// Traces show states as `Debug` does, and actions as the model's `format_action` does, with sets in sorted order.
    pub fn new(model: M) -> Self
    where
        M::State: Debug,
        M::Action: Debug,
    {
        Self::showing(model, debug_text::state, |model, action, _| debug_text::sort_sets(&model.format_action(action)))
    }

    /// For states or actions without `Debug`. Traces name an action by its position among those of its state, and
    /// show a state as its hash, though each step still [holds it](tstate::Step::state).
    pub fn without_debug(model: M) -> Self {
        let describe = |state: &M::State| {
            let mut hasher = DefaultHasher::new();
            state.hash(&mut hasher);
            Value::Name(format!("#{:016x}", hasher.finish()))
        };
        Self::showing(model, describe, |_, _, position| format!("action {position}"))
    }

    fn showing(model: M, describe: fn(&M::State) -> Value, name_action: fn(&M, &M::Action, usize) -> String) -> Self {
        let size_bytes = Arc::default();
        let states = States { model, table: Table::new(&size_bytes), frontier: Frontier::new(&size_bytes), describe };
        Self { states, name_action, settings: Mutex::default(), size_bytes }
    }

    /// The model.
    pub fn model(&self) -> &M {
        &self.states.model
    }

    /// An explorer that, like Stateright's checker, goes on until every property is decided. `Explorer::new(&adapter)`
    /// stops at the first violation.
    ///
    /// As on any explorer, properties that you add are checked instead of the model's own.
    pub fn explorer(&self) -> Explorer<'_, Self> {
        Explorer::new(self).keep_going()
    }

    fn actions(&self, state: &M::State) -> Vec<M::Action> {
        let mut actions = Vec::new();
        self.model().actions(state, &mut actions);
        actions
    }

    /// `init` cannot tell which run calls it, so states are forgotten only if that suits them all.
    fn may_forget(&self) -> bool {
        let settings: Vec<_> = self.settings.lock().iter().filter_map(Weak::upgrade).collect();
        !settings.is_empty()
            && settings.iter().all(|settings| settings.stores_fingerprints())
            && self.states.frontier.suits(self.model())
    }
}

impl<M: Model<State: Hash + Clone + PartialEq + Send + Sync> + Sync> System for Adapter<M> {
    type State = State<M::State>;

    fn init(&self, out: &mut Sink<Self::State>) {
        let States { model, table, frontier, .. } = &self.states;
        let may_forget = self.may_forget();
        let hold = |state| if may_forget { frontier.hold(state, None) } else { table.state(table.keep(state)) };
        out.extend(model.init_states().into_iter().filter(|state| model.within_boundary(state)).map(hold));
    }

    fn succ(&self, state: &Self::State, out: &mut Sink<Self::State>) {
        let States { model, table, frontier, .. } = &self.states;
        let number = table.number_of(state);
        let known = number.and_then(|number| table.successors(number));
        if let Some(known) = known.filter(|_| !out.is_labelled()) {
            return out.extend(known.iter().map(|&next| table.state(next.into())));
        }

        // A step consumes its action, and most runs never read a label. So the few that do list the actions again.
        let name = |(position, action): (usize, &M::Action)| (self.name_action)(model, action, position);
        let names = LazyCell::new(|| self.actions(state).iter().enumerate().map(name).collect::<Vec<_>>());
        let actions = self.actions(state);
        let mut numbers = number.map(|_| Vec::with_capacity(actions.len()));
        for (position, action) in actions.into_iter().enumerate() {
            // A step under another's name would mislead fairness and coverage.
            if let Some(names) = LazyCell::get(&names) {
                assert!(names.get(position) == Some(&name((position, &action))), "{SAME_ACTIONS}");
            }
            let Some(next) = model.next_state(state, action) else { continue };
            let next = match state.0 {
                Held::Fingerprinted { fingerprint, .. } => frontier.hold(next, Some(fingerprint)),
                _ if model.within_boundary(&next) => table.state(table.keep(next)),
                _ => State(Held::Outside(Box::new(next))),
            };
            match (&mut numbers, table.number_of(&next).and_then(|number| u32::try_from(number).ok())) {
                (Some(numbers), Some(number)) => numbers.push(number),
                _ => numbers = None,
            }
            out.step(Name { names: &names, position }, next);
        }
        if let (Some(number), Some(numbers)) = (number, numbers) {
            table.remember_successors(number, numbers);
        }
    }

    fn declare<'a>(&'a self, spec: &mut Spec<'a, Self::State>) {
        let mut settings = self.settings.lock();
        settings.retain(|settings| settings.strong_count() > 0);
        settings.push(Arc::downgrade(&spec.settings()));
        spec.holds_memory(self.size_bytes.clone());
        spec.constraint(|state| self.model().within_boundary(state));
        properties::declare(self.model(), spec, |_, property| {
            let condition = property.condition;
            move |state: &Self::State| condition(self.model(), state)
        });
    }

    fn layout(&self) -> Option<&dyn Layout<Self::State>> {
        Some(&self.states)
    }
}

impl<M: Model<State: Hash + Clone + PartialEq + Send + Sync>> Layout<State<M::State>> for States<M> {
    fn usual_bits(&self) -> u32 {
        u64::BITS
    }

    fn pack(&self, state: &State<M::State>, out: &mut Writer) {
        let key = match &state.0 {
            Held::Fingerprinted { state, fingerprint, parent } => self.frontier.add(state, *fingerprint, *parent),
            _ => self.table.number_of(state).unwrap_or_else(|| self.table.keep(M::State::clone(state))),
        };
        out.write(key, u64::BITS);
    }

    fn unpack(&self, input: &mut Reader) -> State<M::State> {
        match input.read(u64::BITS) {
            number @ ..frontier::LEAST_FINGERPRINT => self.table.state(number),
            fingerprint => self.frontier.take(&self.model, fingerprint),
        }
    }

    fn shape(&self) -> Shape {
        Shape::Opaque
    }

    fn value(&self, state: &State<M::State>) -> Value {
        (self.describe)(state)
    }

    fn field(&self, _: &State<M::State>, _: &[usize]) -> Option<i128> {
        None
    }
}

struct Name<'a, F> {
    names: &'a LazyCell<Vec<String>, F>,
    position: usize,
}

impl<F: FnOnce() -> Vec<String>> Label for Name<'_, F> {
    fn parts(&self) -> (&str, Option<usize>) {
        (self.names.as_slice().get(self.position).expect(SAME_ACTIONS), None)
    }
}
