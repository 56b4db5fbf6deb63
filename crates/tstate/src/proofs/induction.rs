//! Inductive invariants over a domain that the user lists.

use std::fmt::{self, Debug, Display, Formatter};
use std::ops::RangeInclusive;

use serde::{Serialize, Serializer};
use tstate_analysis::proofs::induction::{self, Answer, Escape, Hypothesis};
use tstate_analysis::proofs::ranges::Ranges;
use tstate_core::declared::{Claim, Term};
use tstate_core::key::{Keys, OwnedKey};
use tstate_core::model::{Model, Probe, describe, guard};
use tstate_core::pack::Overflow;
use tstate_core::rules::Setting;
use tstate_core::summary::counted;
use tstate_core::typed::Typed;

use crate::any_model::{Bound, Explorable};
use crate::job::{Job, constrained, state_conditions};
use crate::{Action, Error, Explorer, System, Value};

/// The states of a domain that are packed at a time.
const BATCH: usize = 1024;

/// The counterexamples that a report displays.
const SHOWN: usize = 20;

/// The counterexamples that its JSON lists.
const LISTED: usize = 1000;

impl<'a, S: System> Explorer<'a, S> {
    /// Tests, over `domain`, whether `candidate` is an inductive invariant that implies `goal`: true initially, and
    /// kept by every step from every state of the domain, reachable or not.
    ///
    /// ```
    /// use tstate::{Explorer, Sink, System};
    ///
    /// struct Evens;
    ///
    /// impl System for Evens {
    ///     type State = u8;
    ///
    ///     fn init(&self, out: &mut Sink<u8>) {
    ///         out.push(0);
    ///     }
    ///
    ///     fn succ(&self, n: &u8, out: &mut Sink<u8>) {
    ///         out.step("add two", n.wrapping_add(2));
    ///     }
    /// }
    ///
    /// let goal = |&n: &u8| n != 7;
    /// let weak = Explorer::new(&Evens).induction(0..=255, goal, goal)?;
    /// let step = &weak.counterexamples()[0];
    /// assert_eq!((step.before(), step.after(), step.is_reachable()), (&5, &7, Some(false)));
    ///
    /// let strong = Explorer::new(&Evens).induction(0..=255, |n| n % 2 == 0, goal)?;
    /// assert!(strong.proves_goal());
    /// # Ok::<(), tstate::Error>(())
    /// ```
    ///
    /// The result is the same at any thread count. Of the explorer's settings it uses the threads, and the limits on
    /// time, memory and states; the last bounds the length of the domain.
    ///
    /// # Errors
    /// If the model, the domain or a condition panics, or a state leaves a `#[pack]` range; and
    /// [`Incomplete`](crate::ErrorKind::Incomplete) at a limit. A constraint, property or fairness is refused.
    ///
    /// # Cost
    /// The domain is held in memory, packed and indexed. Each state that meets the candidate is expanded once, and if
    /// there are counterexamples, so is each that can be reached inside the domain.
    pub fn induction(
        mut self,
        domain: impl IntoIterator<Item = S::State>,
        candidate: impl Fn(&S::State) -> bool + Sync + 'a,
        goal: impl Fn(&S::State) -> bool + Sync + 'a,
    ) -> Result<Induction<S::State>, Error> {
        let candidate = Probe::observer(self.spec.observer(candidate));
        let question = Hypothesis { candidate, goal: Probe::observer(self.spec.observer(goal)) };
        let model = &Typed::with(self.system, self.spec);
        let mut domain = guard(|| domain.into_iter().fuse())?;
        let mut next_batch = |keys: &mut Keys| {
            keys.clear();
            guard(|| model.pack_all(&Vec::from_iter(domain.by_ref().take(BATCH)), &mut Overflow::default(), keys))?
        };
        Induction::new(&self.job, model, question, &mut next_batch)
    }
}

impl<S: Explorable> Explorer<'_, S> {
    /// As [`induction`](Self::induction), over every state that the fields' declared ranges allow. `candidate` and `goal`
    /// are each an expression, or the name of an invariant that the system declares.
    ///
    /// `ranges` narrow the integers in the fields that they name, such as `"x"` or `"nodes.term"`. A list has the length
    /// that it has in the first initial state, unless a range for `"len(queue)"` gives it others.
    ///
    /// # Errors
    /// As for `induction`; if the ranges allow more than 2^32 states; and for a state that has a map, a string or a set of
    /// anything but numbers, or that is not packed as `#[derive(Pack)]` packs standard types.
    pub fn induction_text(
        self,
        ranges: &[(String, RangeInclusive<i128>)],
        candidate: &str,
        goal: &str,
    ) -> Result<Induction<S::State>, Error> {
        let bound = self.system.bind(self.spec);
        let model = bound.model();
        let question = Hypothesis {
            candidate: condition(model, candidate, "the candidate")?,
            goal: condition(model, goal, "the goal")?,
        };
        let mut domain = Ranges::new(model, ranges)?;
        Induction::new(&self.job, &*bound, question, &mut |keys| domain.next_batch(keys))
    }
}

/// The model's invariant called `text`, or else that expression.
fn condition(model: &dyn Model, text: &str, what: &str) -> Result<Probe<'static>, Error> {
    let term = match model.declared().properties.iter().find(|own| own.name == text).map(|own| &own.claim) {
        Some(Claim::Invariant(term)) => term.clone(),
        _ => Term::Text(text.into()),
    };
    Ok(state_conditions(model, [&term], what)?.remove(0))
}

/// What [`Explorer::induction`] found. It covers the listed domain only, and displays as a summary that says so.
#[derive(Clone)]
#[must_use = "the answer is in this value, not in the `Result`"]
pub struct Induction<S> {
    domain_states: u64,
    is_closed: bool,
    failing_initial_state: Option<S>,
    counterexamples: Vec<Counterexample<S>>,
    state_missing_goal: Option<S>,
    story: String,
    json: Value,
}

/// A counterexample to induction: a step from a state that meets the candidate to one that does not.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Counterexample<S> {
    before: S,
    action: Option<Action>,
    after: S,
    reachable: Option<bool>,
}

impl<S> Induction<S> {
    fn new(
        job: &Job,
        bound: &dyn Bound<S>,
        question: Hypothesis,
        domain: &mut dyn FnMut(&mut Keys) -> Result<(), Error>,
    ) -> Result<Self, Error> {
        let answer = check(job, bound.model(), question, domain)?;
        let mut cursor = bound.model().cursor(false);
        let show = &mut |key: &OwnedKey| describe(&mut *cursor, key.key());
        let state = |key: OwnedKey| bound.unpack(key.key());
        let typed = |Escape { from, action, to, reachable }| Counterexample {
            before: state(from),
            action,
            after: state(to),
            reachable,
        };
        Ok(Self {
            story: story(&answer, show)?,
            json: json(&answer, show)?,
            domain_states: answer.states,
            is_closed: answer.initial_outside + answer.steps_outside == 0,
            failing_initial_state: answer.failing_initial.map(state),
            counterexamples: answer.escapes.into_iter().map(typed).collect(),
            state_missing_goal: answer.misses_goal.map(state),
        })
    }

    /// Whether the goal is proved of every reachable state: the candidate is inductive, it implies the goal, and the
    /// domain [is closed](Self::is_closed).
    pub fn proves_goal(&self) -> bool {
        self.is_inductive_on_domain() && self.state_missing_goal.is_none() && self.is_closed
    }

    /// Whether the candidate is true of every initial state, and kept by every step from the domain.
    pub fn is_inductive_on_domain(&self) -> bool {
        self.failing_initial_state.is_none() && self.counterexamples.is_empty()
    }

    /// Whether the domain holds every initial state, and every successor of its states that meet the candidate.
    /// Otherwise a run may go where nothing was tested.
    pub fn is_closed(&self) -> bool {
        self.is_closed
    }

    /// The first initial state, in the domain or not, of which the candidate is false.
    pub fn failing_initial_state(&self) -> Option<&S> {
        self.failing_initial_state.as_ref()
    }

    /// Every counterexample to induction, in the order of the domain and then of the successors.
    pub fn counterexamples(&self) -> &[Counterexample<S>] {
        &self.counterexamples
    }

    /// The first state of the domain that meets the candidate and not the goal. If there is none, the candidate
    /// implies the goal there.
    pub fn state_missing_goal(&self) -> Option<&S> {
        self.state_missing_goal.as_ref()
    }

    /// The number of distinct states in the domain.
    pub fn domain_states(&self) -> u64 {
        self.domain_states
    }
}

impl<S> Counterexample<S> {
    /// The state of the domain, which meets the candidate.
    pub fn before(&self) -> &S {
        &self.before
    }

    /// The step's action, if it has one.
    pub fn action(&self) -> Option<&Action> {
        self.action.as_ref()
    }

    /// The successor, which does not meet the candidate. It may be outside the domain.
    pub fn after(&self) -> &S {
        &self.after
    }

    /// `Some(true)` if a run reaches [`before`](Self::before), so that the candidate is no invariant. `Some(false)` if
    /// none does, so that it needs strengthening. `None` if no run inside the domain does, but some run leaves it.
    pub fn is_reachable(&self) -> Option<bool> {
        self.reachable
    }
}

impl<S> Display for Induction<S> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        f.write_str(&self.story)
    }
}

/// The object that `tstate induction --json` prints, but for the name of the model.
impl<S> Serialize for Induction<S> {
    fn serialize<W: Serializer>(&self, out: W) -> Result<W::Ok, W::Error> {
        self.json.serialize(out)
    }
}

impl<S> Debug for Induction<S> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        Display::fmt(self, f)
    }
}

fn check(
    job: &Job,
    model: &dyn Model,
    question: Hypothesis,
    domain: &mut dyn FnMut(&mut Keys) -> Result<(), Error>,
) -> Result<Answer, Error> {
    let whole = constrained(model, &[])?;
    let run = job.start(&whole, &job.options.budget(), [(Setting::Induction, String::new())])?;
    induction::check(&run, question, domain)
}

/// A reachable one refutes the candidate outright, so those come first, and are not among any that are left out.
fn by_weight(escapes: &[Escape]) -> impl Iterator<Item = &Escape> {
    let reached = |wanted| escapes.iter().filter(move |escape| (escape.reachable == Some(true)) == wanted);
    reached(true).chain(reached(false))
}

fn json(answer: &Answer, show: &mut dyn FnMut(&OwnedKey) -> Result<Value, Error>) -> Result<Value, Error> {
    let object = |entries: Vec<(&str, Value)>| {
        Value::Struct(entries.into_iter().map(|(name, value)| (name.into(), value)).collect())
    };
    let mut listed = Vec::new();
    for Escape { from, action, to, reachable } in by_weight(&answer.escapes).take(LISTED) {
        listed.push(object(vec![
            ("before", show(from)?),
            ("action", action.as_ref().map_or(Value::Null, |action| Value::Text(action.to_string()))),
            ("after", show(to)?),
            ("reachable", reachable.map_or(Value::Null, Value::Bool)),
        ]));
    }
    let is_inductive = answer.failing_initial.is_none() && answer.escapes.is_empty();
    let is_closed = answer.initial_outside + answer.steps_outside == 0;
    Ok(object(vec![
        ("domain_states", Value::Int(answer.states.into())),
        ("inductive", Value::Bool(is_inductive)),
        ("closed", Value::Bool(is_closed)),
        ("proves_goal", Value::Bool(is_inductive && is_closed && answer.misses_goal.is_none())),
        ("failing_initial_state", answer.failing_initial.as_ref().map_or(Ok(Value::Null), &mut *show)?),
        ("state_missing_goal", answer.misses_goal.as_ref().map_or(Ok(Value::Null), show)?),
        ("counterexample_count", Value::Int(answer.escapes.len() as i128)),
        ("counterexamples", Value::List(listed)),
    ]))
}

fn story(answer: &Answer, show: &mut dyn FnMut(&OwnedKey) -> Result<Value, Error>) -> Result<String, Error> {
    let Answer { states, failing_initial, escapes, misses_goal, initial_outside, steps_outside, .. } = answer;
    let is_inductive = failing_initial.is_none() && escapes.is_empty();
    let not = if is_inductive { "" } else { "not " };
    let mut lines = vec![format!("The candidate is {not}inductive over a domain of {}.", counted(*states, "state"))];
    if let Some(state) = failing_initial {
        lines.push(format!("It is false of the initial state {}.", show(state)?));
    }
    if !escapes.is_empty() {
        lines.push(format!("It has {} to induction:", counted(escapes.len() as u64, "counterexample")));
    }
    for Escape { from, action, to, reachable } in by_weight(escapes).take(SHOWN) {
        let action = action.as_ref().map_or_else(String::new, |action| format!(" by {action}"));
        let reach =
            reachable.map_or("not reached inside the domain", |is| if is { "reachable" } else { "unreachable" });
        lines.push(format!("  {} -> {}{action} ({reach})", show(from)?, show(to)?));
    }
    if escapes.len() > SHOWN {
        lines.push(format!("  and {} more", escapes.len() - SHOWN));
    }
    lines.push(match misses_goal {
        Some(state) => format!("It does not imply the goal: it is true of {}.", show(state)?),
        None => "It implies the goal over the domain.".into(),
    });
    let outside = [(*initial_outside, "initial state"), (*steps_outside, "successor")];
    let outside: Vec<_> =
        outside.iter().filter(|(count, _)| *count > 0).map(|(count, noun)| counted(*count, noun)).collect();
    lines.push(if !outside.is_empty() {
        format!(
            "This covers that domain only, and proves nothing of runs that leave it: it lacks {}.",
            outside.join(" and ")
        )
    } else if is_inductive && misses_goal.is_none() {
        "This covers that domain only, but no run leaves it, so the goal is true of every reachable state.".into()
    } else {
        "This covers that domain only.".into()
    });
    Ok(lines.join("\n"))
}
