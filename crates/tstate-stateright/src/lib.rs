//! Runs Stateright 0.31 models on tstate, unchanged.
//!
//! ```
//! use stateright::{Model, Property};
//! use tstate_stateright::Adapter;
//!
//! struct Stairs;
//!
//! impl Model for Stairs {
//!     type State = u8;
//!     type Action = u8;
//!
//!     fn init_states(&self) -> Vec<u8> {
//!         vec![0]
//!     }
//!
//!     fn actions(&self, _: &u8, actions: &mut Vec<u8>) {
//!         actions.extend([2, 3]);
//!     }
//!
//!     fn next_state(&self, step: &u8, stride: u8) -> Option<u8> {
//!         Some(step + stride).filter(|&next| next <= 9)
//!     }
//!
//!     fn properties(&self) -> Vec<Property<Self>> {
//!         vec![Property::always("skips 1", |_, &step| step != 1), Property::eventually("top", |_, &step| step == 9)]
//!     }
//! }
//!
//! let report = Adapter::new(Stairs).explorer().run()?;
//! assert_eq!(report.states(), 9);
//! assert_eq!(**report.assert_violated("top").steps().last().unwrap().state(), 8);
//! # Ok::<(), tstate::Error>(())
//! ```

mod debug_text;
mod table;

use std::cell::LazyCell;
use std::collections::HashSet;
use std::fmt::Debug;
use std::hash::{DefaultHasher, Hash, Hasher};

use stateright::{Expectation, Model, Property};
use tstate::{Explorer, Formula, Label, Layout, Sink, Spec, System, Value};

pub use self::table::State;
use self::table::Table;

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
/// The adapter keeps one copy of every state that it meets, until it is dropped. Those copies exist only in this
/// process's memory, so spilling, checkpoints and clusters are refused.
pub struct Adapter<M: Model> {
    model: M,
    table: Table<M::State>,
    name_action: fn(&M, &M::Action, usize) -> String,
}

impl<M: Model<State: Hash + Clone + PartialEq + Send + Sync> + Sync> Adapter<M> {
    /// Traces show states as `Debug` does, and actions as the model's `format_action` does.
    pub fn new(model: M) -> Self
    where
        M::State: Debug,
        M::Action: Debug,
    {
        Self {
            model,
            table: Table::new(debug_text::value),
            name_action: |model, action, _| model.format_action(action),
        }
    }

    /// For states or actions without `Debug`. Traces name an action by its position among those of its state, and
    /// show a state as its hash, though each step still [holds it](tstate::Step::state).
    pub fn without_debug(model: M) -> Self {
        let table = Table::new(|state: &M::State| {
            let mut hasher = DefaultHasher::new();
            state.hash(&mut hasher);
            Value::Name(format!("#{:016x}", hasher.finish()))
        });
        Self { model, table, name_action: |_, _, position| format!("action {position}") }
    }

    /// The model.
    pub fn model(&self) -> &M {
        &self.model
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
        self.model.actions(state, &mut actions);
        actions
    }
}

impl<M: Model<State: Hash + Clone + PartialEq + Send + Sync> + Sync> System for Adapter<M> {
    type State = State<M::State>;

    fn init(&self, out: &mut Sink<Self::State>) {
        out.extend(self.model.init_states().into_iter().filter(|state| self.model.within_boundary(state)).map(State));
    }

    fn succ(&self, State(state): &Self::State, out: &mut Sink<Self::State>) {
        // A step consumes its action, and most runs never read a label. So the few that do list the actions again.
        let name = |(position, action): (usize, &M::Action)| (self.name_action)(&self.model, action, position);
        let names = LazyCell::new(|| self.actions(state).iter().enumerate().map(name).collect::<Vec<_>>());
        for (position, action) in self.actions(state).into_iter().enumerate() {
            // A step under another's name would mislead fairness and coverage.
            if let Some(names) = LazyCell::get(&names) {
                assert!(names.get(position) == Some(&name((position, &action))), "{SAME_ACTIONS}");
            }
            if let Some(next) = self.model.next_state(state, action) {
                out.step(Name { names: &names, position }, State(next));
            }
        }
    }

    fn declare<'a>(&'a self, spec: &mut Spec<'a, Self::State>) {
        spec.not_portable("a Stateright state has no packed form, so it exists only in this process's memory");
        spec.holds_memory(self.table.size_bytes());
        spec.constraint(|state| self.model.within_boundary(state));

        // A formula must not pick up another property's condition, or the field that holds a whole state.
        let mut taken = HashSet::from([String::from("state")]);
        for Property { expectation, name, condition } in self.model.properties() {
            let condition = move |state: &Self::State| condition(&self.model, state);
            let mut proposition = String::from(name);
            while !taken.insert(proposition.clone()) {
                proposition.push('_');
            }
            match expectation {
                Expectation::Always => spec.invariant(name, condition),
                Expectation::Sometimes => spec.reachable(name, condition),
                Expectation::Eventually => spec.ltl(name, format!("F {}", Formula::name(&proposition))),
            };
            spec.proposition(proposition, condition);
        }
    }

    fn layout(&self) -> Option<&dyn Layout<Self::State>> {
        Some(&self.table)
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
