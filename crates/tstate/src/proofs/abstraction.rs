//! Checking a property on the image of a system under a function.

use std::fmt::{self, Debug, Display, Formatter};
use std::marker::PhantomData;

use serde::ser::{Serialize, SerializeMap, Serializer};
use tstate_analysis::proofs::Mapping;
use tstate_analysis::proofs::abstraction::{self, AbstractProperty, Answer};
use tstate_core::rules::Setting;

use tstate_core::model::Model;
use tstate_core::summary::counted;
use tstate_core::trace::map_states;
use tstate_core::typed::Typed;

use super::mapping::on_keys;
use crate::job::{Job, constrained};
use crate::pipeline::Purpose;
use crate::{Error, Explorer, Pack, Sink, Spec, System, Trace, Verdict};

/// The image of a system under a function to states of type `A`. See [`Explorer::abstraction`].
#[must_use = "an abstraction does nothing until it is asked for an invariant or a formula"]
pub struct Abstraction<'a, S: System, A: Pack> {
    explorer: Explorer<'a, S>,
    abstracted: Spec<'a, A>,
    map: Map<'a, S::State, A>,
}

type Map<'a, S, A> = Box<dyn Fn(&S) -> A + Sync + 'a>;

/// Lets abstract states be packed, described and observed. Their steps come from the concrete system.
struct States<A>(PhantomData<fn() -> A>);

impl<A: Pack> System for States<A> {
    type State = A;

    fn init(&self, _: &mut Sink<A>) {}

    fn succ(&self, _: &A, _: &mut Sink<A>) {}
}

impl<'a, S: System> Explorer<'a, S> {
    /// The image of the system under `map`: it has the image of each reachable state and of each step, and a dead end
    /// repeats before it is mapped. What holds there holds of the system, but a counterexample may be spurious.
    ///
    /// ```
    /// use tstate::{Explorer, Sink, System, Verdict};
    ///
    /// struct Countdown;
    ///
    /// impl System for Countdown {
    ///     type State = u8;
    ///
    ///     fn init(&self, out: &mut Sink<u8>) {
    ///         out.push(9);
    ///     }
    ///
    ///     fn succ(&self, n: &u8, out: &mut Sink<u8>) {
    ///         out.extend(n.checked_sub(1));
    ///     }
    /// }
    ///
    /// let is_zero = || Explorer::new(&Countdown).abstraction(|&n| n == 0).proposition("zero", |&zero| zero);
    /// assert_eq!(is_zero().ltl("G (zero -> G zero)")?.verdict(), Verdict::Holds);
    ///
    /// // The image can stay above zero for ever, which the countdown cannot.
    /// let report = is_zero().ltl("F zero")?;
    /// assert!(report.is_spurious());
    /// assert_eq!(report.verdict(), Verdict::Unknown);
    /// # Ok::<(), tstate::Error>(())
    /// ```
    ///
    /// # Cost
    /// The system's whole state graph is built first. So this tells whether an abstraction is good enough to carry a
    /// proof; it does not make a large system cheaper to check.
    pub fn abstraction<A: Pack + 'a>(self, map: impl Fn(&S::State) -> A + Sync + 'a) -> Abstraction<'a, S, A> {
        Abstraction { explorer: self, abstracted: Spec::empty(), map: Box::new(map) }
    }
}

impl<'a, S: System, A: Pack> Abstraction<'a, S, A> {
    /// Names a condition on abstract states, for [`ltl`](Self::ltl).
    pub fn proposition(mut self, name: impl Into<String>, holds: impl Fn(&A) -> bool + Sync + 'a) -> Self {
        self.abstracted.proposition(name, holds);
        self
    }

    /// Checks that `holds` is true in every abstract state. A counterexample is always real, and a shortest one.
    ///
    /// # Errors
    /// As for [`Explorer::run`], and [`Incomplete`](crate::ErrorKind::Incomplete) if a limit stops the search.
    /// Fingerprints, and a constraint, property or fairness given to the explorer, are refused.
    pub fn invariant(mut self, holds: impl Fn(&A) -> bool + Sync + 'a) -> Result<AbstractReport<S::State, A>, Error> {
        let question = AbstractProperty::Invariant(self.abstracted.observer(holds));
        self.answer(|_, _| Ok(question), "the invariant".into())
    }

    /// Checks an LTL formula over the abstract states' fields and propositions, on every run: fairness that the system
    /// declares is not assumed.
    ///
    /// # Errors
    /// As for [`invariant`](Self::invariant), and if the formula is not valid or uses `dead` or `enabled`.
    pub fn ltl(self, formula: impl ToString) -> Result<AbstractReport<S::State, A>, Error> {
        let formula = formula.to_string();
        let subject = format!("`{formula}`, without fairness");
        self.answer(|abstracted, stutter| AbstractProperty::ltl(abstracted, &formula, stutter), subject)
    }

    fn answer(
        self,
        bind: impl FnOnce(&dyn Model, bool) -> Result<AbstractProperty, Error>,
        subject: String,
    ) -> Result<AbstractReport<S::State, A>, Error> {
        let Explorer { system, spec, job } = self.explorer;
        let model = &Typed::with(system, spec);
        let abstracted = &Typed::with(&States(PhantomData), self.abstracted);
        let property = bind(abstracted, job.stutter)?;
        let (states, answer) = check(&job, model, abstracted, &on_keys(model, abstracted, &self.map), &property)?;
        Ok(AbstractReport {
            subject,
            states,
            abstract_states: answer.abstract_states,
            counterexample: answer.counterexample.map(|trace| map_states(trace, |key| abstracted.unpack(key.key()))),
            concrete: answer.concrete.map(|trace| map_states(trace, |key| model.unpack(key.key()))),
        })
    }
}

pub(super) fn check(
    job: &Job,
    model: &dyn Model,
    abstracted: &dyn Model,
    map: &Mapping,
    question: &AbstractProperty,
) -> Result<(u64, Answer), Error> {
    let whole = constrained(model, &[])?;
    let run = job.start(&whole, &job.options.budget(), [(Setting::Abstraction, String::new())])?;
    let mut finished = job.run(model, Purpose::Graph { labels: false })?;
    let graph = finished.whole_graph()?;
    let run = tstate_core::Run {
        threads: finished.threads,
        budget: finished.budget.narrowed(run.budget.time_left(), None),
        ..run
    };
    Ok((finished.outcome.levels.states(), abstraction::check(&run, &graph, abstracted, map, question)?))
}

/// What an [`Abstraction`] from states `S` to states `A` shows about the system. It displays with its traces.
#[derive(Clone)]
#[must_use = "the verdict is in the report, not in the `Result`"]
pub struct AbstractReport<S, A> {
    pub(super) subject: String,
    pub(super) states: u64,
    pub(super) abstract_states: u64,
    pub(super) counterexample: Option<Trace<A>>,
    pub(super) concrete: Option<Trace<S>>,
}

impl<S, A> AbstractReport<S, A> {
    /// The verdict for the system itself. After a spurious counterexample it is unknown: another might be real.
    pub fn verdict(&self) -> Verdict {
        match (&self.counterexample, &self.concrete) {
            (None, _) => Verdict::Holds,
            (Some(_), Some(_)) => Verdict::Violated,
            (Some(_), None) => Verdict::Unknown,
        }
    }

    /// Whether the image has a counterexample to which no run of the system maps.
    pub fn is_spurious(&self) -> bool {
        self.verdict() == Verdict::Unknown
    }

    /// The image's counterexample, real or spurious. Its steps have no actions.
    pub fn abstract_trace(&self) -> Option<&Trace<A>> {
        self.counterexample.as_ref()
    }

    /// A run of the system that maps to it. A lasso may go round the abstract loop several times before it closes.
    pub fn trace(&self) -> Option<&Trace<S>> {
        self.concrete.as_ref()
    }

    /// The number of the system's states.
    pub fn states(&self) -> u64 {
        self.states
    }

    /// The number of their images.
    pub fn abstract_states(&self) -> u64 {
        self.abstract_states
    }
}

impl<S, A> Display for AbstractReport<S, A> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        writeln!(f, "{}: {}", self.verdict(), self.subject)?;
        if let Some(trace) = &self.concrete {
            writeln!(f, "The abstract counterexample is real. This run of the system maps to it:")?;
            Display::fmt(trace, f)?;
            writeln!(f)?;
        } else if let Some(trace) = &self.counterexample {
            writeln!(f, "This abstract counterexample is spurious: no run of the system maps to it.")?;
            Display::fmt(trace, f)?;
            writeln!(f)?;
        }
        write!(f, "{}, mapped to {}", counted(self.states, "state"), counted(self.abstract_states, "abstract state"))
    }
}

/// The object that `tstate abstraction --json` prints, but for the name of the model.
impl<S, A> Serialize for AbstractReport<S, A> {
    fn serialize<W: Serializer>(&self, out: W) -> Result<W::Ok, W::Error> {
        let mut map = out.serialize_map(None)?;
        map.serialize_entry("verdict", &self.verdict().to_string())?;
        map.serialize_entry("spurious", &self.is_spurious())?;
        map.serialize_entry("states", &self.states)?;
        map.serialize_entry("abstract_states", &self.abstract_states)?;
        map.serialize_entry("abstract_trace", &self.counterexample)?;
        map.serialize_entry("trace", &self.concrete)?;
        map.end()
    }
}

impl<S, A> Debug for AbstractReport<S, A> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        Display::fmt(self, f)
    }
}
