//! Actors as a system. A step looks up what one node can do, and then what its messages make of the others.

use std::ops::Range;
use std::sync::atomic::AtomicU64;
use std::sync::{Arc, OnceLock};

use super::condition::{Condition, Test};
use super::footprints;
use super::handlers::Handlers;
use super::network::{Crashes, Network};
use super::outlook::Outlook;
use super::parts::{Cause, Move, Moves, Node};
use super::portable::Pieces;
use super::protocol::Protocol;
use super::state::{Rows, State};
use super::symmetry::{Sort, Symmetry};
use super::widths::Row;
use crate::{Error, Layout, Sink, Spec, Symmetric, System};

/// A [`Protocol`] on a [`Network`], with its faults and properties.
///
/// Its steps are labelled `deliver(i)`, `lose(i)`, `timeout(i)`, `crash(i)` and `restart(i)`, where `i` is the actor
/// that handles the step or would have received the message. So `weak_fair("deliver(*)")` is fair to each actor.
///
/// It keeps every actor state, message and history that it meets until it is dropped, and they count against a run's
/// memory.
#[must_use]
pub struct Actors<P: Protocol> {
    handlers: Handlers<P>,
    rows: Rows<P>,
    pieces: Pieces,
    history: P::History,
    crashes: Crashes,
    conditions: Vec<(String, Role, Condition<P>)>,
    proper_end: Option<Condition<P>>,
    declarations: Vec<Box<Declare<P>>>,
    sorts: Vec<Sort>,
    /// Set with the first sort, where the parts are known to be `Symmetric`.
    declare_symmetry: for<'a> fn(&'a Self, &mut Spec<'a, State<P>>),
}

type Declare<P> = dyn Fn(&mut Spec<State<P>>) + Send + Sync;

enum Role {
    Invariant,
    Reachable,
    Proposition,
}

impl<P: Protocol> Actors<P> {
    /// Actors that never crash, with the default history.
    pub fn new(protocol: P, network: Network) -> Self
    where
        P::History: Default,
    {
        Self::with_history(protocol, network, P::History::default())
    }

    /// As [`new`](Self::new), starting from `history`.
    pub fn with_history(protocol: P, network: Network, history: P::History) -> Self {
        let handlers = Handlers::new(protocol, network);
        Self {
            rows: Rows::new(handlers.parts.clone()),
            pieces: Pieces::new(&handlers.parts),
            handlers,
            history,
            crashes: Crashes::default(),
            conditions: Vec::new(),
            proper_end: None,
            declarations: Vec::new(),
            sorts: Vec::new(),
            declare_symmetry: |_, _| {},
        }
    }

    /// Lets any of the actors `among` crash, while fewer than `most_at_once` are down. A crashed actor loses its timers
    /// and takes no step, and its messages wait.
    ///
    /// # Panics
    /// If there is no such actor.
    pub fn crashes(mut self, among: impl IntoIterator<Item = usize>, most_at_once: usize) -> Self {
        self.crashes.among = among.into_iter().inspect(|&actor| self.require(actor)).collect();
        self.crashes.among.sort_unstable();
        self.crashes.among.dedup();
        self.crashes.most_at_once = most_at_once;
        self
    }

    /// Lets a crashed actor [restart](Protocol::on_restart), any number of times.
    pub fn restarts(mut self) -> Self {
        self.crashes.restarts = true;
        self
    }

    fn require(&self, actor: usize) {
        let count = self.handlers.parts.nodes.len();
        assert!(actor < count, "there is no actor {actor}: the protocol has {count}");
    }

    fn checked(&self, condition: Condition<P>) -> Condition<P> {
        if let Test::Actors(named, _) = &condition.test {
            named.iter().for_each(|&actor| self.require(actor));
        }
        condition
    }

    fn condition(mut self, name: String, role: Role, condition: Condition<P>) -> Self {
        self.conditions.push((name, role, self.checked(condition)));
        self
    }

    /// Declares that `condition` is true in every reachable state.
    pub fn invariant(self, name: impl Into<String>, condition: Condition<P>) -> Self {
        self.condition(name.into(), Role::Invariant, condition)
    }

    /// Declares that `condition` is true in some reachable state.
    pub fn reachable(self, name: impl Into<String>, condition: Condition<P>) -> Self {
        self.condition(name.into(), Role::Reachable, condition)
    }

    /// Names `condition`, for use in expressions and temporal formulas.
    pub fn proposition(self, name: impl Into<String>, condition: Condition<P>) -> Self {
        self.condition(name.into(), Role::Proposition, condition)
    }

    /// Says where it is fine for no step to be possible. Any other dead end is a deadlock.
    pub fn proper_end(mut self, condition: Condition<P>) -> Self {
        self.proper_end = Some(self.checked(condition));
        self
    }

    /// Declares whatever else a system can, such as formulas, fairness and constraints.
    pub fn declaring(mut self, declare: impl Fn(&mut Spec<State<P>>) + Send + Sync + 'static) -> Self {
        self.declarations.push(Box::new(declare));
        self
    }

    /// The protocol.
    pub fn protocol(&self) -> &P {
        &self.handlers.protocol
    }

    /// The memory of the parts met so far, which a system that wraps this one passes to [`Spec::holds_memory`].
    pub fn size_bytes(&self) -> Arc<AtomicU64> {
        self.handlers.parts.size_bytes.clone()
    }

    fn declare_footprints<'a>(&'a self, spec: &mut Spec<'a, State<P>>) {
        let count = self.handlers.parts.nodes.len();
        let outlook = Arc::new(OnceLock::<Option<Outlook>>::new());
        let observe = |actor| {
            let outlook = outlook.clone();
            spec.observer(move |state| {
                outlook
                    .get()
                    .and_then(Option::as_ref)
                    .map_or(!0, |known| known.dependencies(state, actor, &self.crashes))
            })
        };
        let dependencies: Vec<_> = (0..count).map(observe).collect();
        spec.footprints(move |declared| {
            let outlook = outlook.get_or_init(|| Outlook::new(&self.handlers, &self.crashes)).as_ref();
            footprints::declare_steps(count, outlook, declared);
            if outlook.is_some() {
                declared.dependencies(dependencies.clone());
            }
            // A footprint goes by the name, so it must cover every condition that has it.
            let mut others = Spec::empty();
            self.declarations.iter().for_each(|declare| declare(&mut others));
            for (name, ..) in self.conditions.iter().filter(|(name, ..)| !others.has_condition(name)) {
                let namesakes = self.conditions.iter().filter(|(other, ..)| other == name);
                let supports = namesakes.map(|(.., condition)| footprints::support(&self.handlers, outlook, condition));
                if let Some(supports) = supports.collect::<Option<Vec<_>>>() {
                    declared.condition(name, supports.concat());
                }
            }
        });
    }

    /// Says which ids the processes in labels are, and which ids each condition on a few actors names.
    fn declare_ids(&self, spec: &mut Spec<State<P>>) {
        spec.process_ranges("*", self.sorts.iter().map(|sort| (sort.name, sort.actors.start)));
        for (name, _, condition) in &self.conditions {
            let Test::Actors(named, _) = &condition.test else { continue };
            for sort in self.sorts.iter().filter(|sort| sort.actors.clone().any(|actor| !named.contains(&actor))) {
                for actor in named.iter().filter(|actor| sort.actors.contains(actor)) {
                    spec.singles_out(name, sort.name, actor - sort.actors.start);
                }
            }
        }
    }

    fn initial(&self, out: &mut Sink<State<P>>) -> Result<(), Error> {
        let Handlers { parts, outcomes, .. } = &self.handlers;
        let starts = (0..parts.nodes.len()).map(|actor| self.handlers.starts(actor)).collect::<Result<Vec<_>, _>>()?;
        let history = parts.history(self.history.clone())?;
        let each_start = starts.iter().flatten().map(|&outcome| &outcomes[outcome as usize]);
        each_start.filter_map(|outcome| outcome.failure.as_deref()).for_each(|failure| out.fail(failure));

        // Each combination of the actors' ways to start, counted as an odometer does.
        let first = starts.iter().all(|ways| !ways.is_empty()).then(|| vec![0; starts.len()]);
        let combinations = std::iter::successors(first, |last| {
            let turning = (0..last.len()).rfind(|&actor| last[actor] + 1 < starts[actor].len())?;
            Some([&last[..turning], &[last[turning] + 1], &vec![0; last.len() - turning - 1]].concat())
        });
        let state = |combination: Vec<usize>| {
            let mut taken = starts.iter().zip(combination).map(|(ways, way)| ways[way]);
            let nodes = taken.clone().map(|outcome| parts.node(outcomes[outcome as usize].process, Vec::new()));
            let mut row: Row = nodes.chain([history]).collect();
            taken.try_for_each(|outcome| self.handlers.apply(outcome, &mut row).map(drop))?;
            Ok(self.rows.state(row))
        };
        let mut result = Ok(());
        out.extend(combinations.map_while(|combination| state(combination).map_err(|error| result = Err(error)).ok()));
        result
    }

    #[inline]
    fn steps(&self, state: &State<P>, out: &mut Sink<State<P>>) -> Result<(), Error> {
        for actor in state.numbers() {
            let node = state.node(actor);
            self.take(state, actor, node.moves.0.get_or_init(|| self.handlers.moves(node)), out)?;
        }
        let Crashes { among, most_at_once, restarts } = &self.crashes;
        let down = among.iter().filter(|&&actor| state.is_crashed(actor)).count();
        for &actor in among {
            let node = state.node(actor);
            let (cause, is_possible) = if state.is_crashed(actor) {
                (Cause::Restart, *restarts)
            } else {
                (Cause::Crash, down < *most_at_once)
            };
            if is_possible {
                let moves = node.faults.0.get_or_init(|| Box::new(self.handlers.own_moves(node, cause)));
                self.take(state, actor, moves, out)?;
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn take(&self, state: &State<P>, actor: usize, moves: &Moves, out: &mut Sink<State<P>>) -> Result<(), Error> {
        for step in moves.as_ref().map_err(Error::clone)? {
            let mut next = state.clone();
            next.row[actor] = step.node;
            if let Some(outcome) = step.outcome
                && let Some(failure) = &self.handlers.apply(outcome, &mut next.row)?.failure
            {
                out.fail(self.blame(failure, actor, state.node(actor), step));
            }
            out.step_with((step.cause.name(), actor), next, || self.handlers.contents(state.node(actor), step));
        }
        Ok(())
    }

    /// A trace ends before the step that fails, so the message has to name it.
    #[cold]
    fn blame(&self, failure: &str, actor: usize, node: &Node, step: &Move) -> String {
        format!("{failure}, in {}({actor}) {}", step.cause.name(), self.handlers.contents(node, step))
    }
}

impl<P> Actors<P>
where
    P: Protocol<Local: Symmetric, Message: Symmetric, Timer: Symmetric, History: Symmetric>,
{
    /// Declares that `actors` can be permuted in any way, for [`Explorer::symmetry`](crate::Explorer::symmetry).
    ///
    /// Where a part holds the number of one of them, [mark](Symmetric) it as an id of `name`. Ids count from the first
    /// of `actors`, so they are the actors' own numbers if the range starts at 0.
    ///
    /// # Panics
    /// If there is no such actor, or one is in an earlier range.
    pub fn interchangeable(self, name: &'static str, actors: Range<usize>) -> Self {
        self.sort(Sort { name, actors, is_ring: false })
    }

    /// As [`interchangeable`](Self::interchangeable), for actors that can only be rotated.
    pub fn ring(self, name: &'static str, actors: Range<usize>) -> Self {
        self.sort(Sort { name, actors, is_ring: true })
    }

    fn sort(mut self, sort: Sort) -> Self {
        for actor in sort.actors.clone() {
            self.require(actor);
            assert!(self.sorts.iter().all(|other| !other.actors.contains(&actor)), "actor {actor} is in two ranges");
        }
        self.sorts.push(sort);
        self.declare_symmetry = |actors, spec| {
            let sorts = actors.sorts.iter().map(|sort| (sort.name, sort.actors.len(), sort.is_ring));
            spec.renaming(sorts, Symmetry::new(actors.protocol(), actors.sorts.clone(), &actors.handlers.parts));
            actors.declare_ids(spec);
        };
        self
    }
}

impl<P: Protocol> System for Actors<P> {
    type State = State<P>;

    fn init(&self, out: &mut Sink<State<P>>) {
        self.initial(out).unwrap_or_else(|error| out.abort(error));
    }

    fn succ(&self, state: &State<P>, out: &mut Sink<State<P>>) {
        assert!(std::ptr::eq(state.parts(), &*self.handlers.parts), "this state belongs to another system of actors");
        self.steps(state, out).unwrap_or_else(|error| out.abort(error));
    }

    fn is_proper_end(&self, state: &State<P>) -> bool {
        self.proper_end.as_ref().is_some_and(|condition| condition.holds(state))
    }

    fn declare<'a>(&'a self, spec: &mut Spec<'a, State<P>>) {
        spec.identity(format!("actors; {}; {}", self.handlers.parts.network.describe(), self.crashes.describe()));
        spec.holds_memory(self.size_bytes());
        spec.portable_form(
            |state, out| self.pieces.pack(&self.handlers.parts, &state.row, out),
            |input| self.rows.state(self.pieces.unpack(&self.handlers, input)),
        );
        (self.declare_symmetry)(self, spec);
        self.declare_footprints(spec);
        for (name, role, condition) in &self.conditions {
            let holds = |state: &State<P>| condition.holds(state);
            spec.holds_memory(condition.size_bytes.clone());
            match role {
                Role::Invariant => spec.invariant(name, holds),
                Role::Reachable => spec.reachable(name, holds),
                Role::Proposition => spec.proposition(name, holds),
            };
        }
        self.declarations.iter().for_each(|declare| declare(spec));
    }

    #[inline(always)]
    fn layout(&self) -> Option<&dyn Layout<State<P>>> {
        Some(&self.rows)
    }
}
