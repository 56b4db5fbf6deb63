//! Runs a job on a reduced model, and refuses or leaves out whatever the reduction would not keep.

use tstate_analysis::expression::Expression;
use tstate_analysis::reductions::{Question, Reduced, Subject};
use tstate_core::model::Model;
use tstate_core::outcome::Outcome;
use tstate_core::search::{Check, Run};
use tstate_core::spec::{Claim, Property, Term};

use crate::job::{Job, Safety, is_temporal, measures};
use crate::{Error, ErrorKind, Explorer, Report, System};

impl<S: System> Explorer<'_, S> {
    /// Keeps one state of each class under the symmetry that the system declares. Traces are still shortest, and are
    /// runs of the system itself.
    ///
    /// ```
    /// use tstate::{Explorer, Pack, Sink, Spec, Symmetric, System};
    ///
    /// #[derive(Clone, Pack, Symmetric)]
    /// struct Lamps(#[symmetric(index = "lamp")] [bool; 30]);
    ///
    /// struct Hall;
    ///
    /// impl System for Hall {
    ///     type State = Lamps;
    ///
    ///     fn init(&self, out: &mut Sink<Lamps>) {
    ///         out.push(Lamps([false; 30]));
    ///     }
    ///
    ///     fn succ(&self, lamps: &Lamps, out: &mut Sink<Lamps>) {
    ///         for i in 0..30 {
    ///             let mut next = lamps.clone();
    ///             next.0[i] ^= true;
    ///             out.step(("switch", i), next);
    ///         }
    ///     }
    ///
    ///     fn declare<'a>(&'a self, spec: &mut Spec<'a, Lamps>) {
    ///         spec.interchangeable("lamp", 30);
    ///     }
    /// }
    ///
    /// let report = Explorer::new(&Hall).symmetry().count()?;
    /// assert_eq!((report.states(), report.unreduced_states()), (31, Some(1 << 30)));
    /// # Ok::<(), tstate::Error>(())
    /// ```
    ///
    /// The run fails with [`ErrorKind::WrongDeclaration`] if an audit shows that the symmetry does not hold. It is
    /// refused if the system declares none, if an expression singles out an id, and for LTL, CTL, simulation and graphs.
    pub fn symmetry(mut self) -> Self {
        self.job.reductions.symmetry = true;
        self
    }

    /// Follows only one order of the actions that the system's [footprints](crate::Spec::footprints) show to be
    /// independent. Verdicts and maxima stay the same. Counts fall, and a trace may not be shortest.
    ///
    /// The run fails with [`ErrorKind::WrongDeclaration`] if an audit shows that a footprint is wrong. It is refused if
    /// there are none, with a depth limit or a constraint, and for LTL, CTL, simulation and graphs.
    pub fn partial_order(mut self) -> Self {
        self.job.reductions.partial_order = true;
        self
    }

    /// Tests the declarations behind a reduction on every state, not on a sample. That is much slower: to reach every
    /// state, partial-order reduction by [footprints](crate::Spec::footprints) then skips none.
    pub fn full_audit(mut self) -> Self {
        self.job.reductions.full_audit = true;
        self
    }
}

impl<S> Report<S> {
    /// Whether the counts are those of a [reduced](Explorer::symmetry) state space.
    pub fn is_reduced(&self) -> bool {
        self.outcome.reductions.any()
    }

    /// After a complete search under [symmetry](Explorer::symmetry), the number of states in all the classes. `None`
    /// with a hand-written canonical form or partial-order reduction, or if the number does not fit.
    pub fn unreduced_states(&self) -> Option<u128> {
        self.outcome.unreduced_states
    }
}

impl Job<'_> {
    pub(crate) fn explore_reduced(&self, model: &dyn Model) -> Result<Outcome, Error> {
        let mut measures = measures(model);
        // Keeping them would leave nothing to reduce.
        let left_out = if self.reductions.partial_order { std::mem::take(&mut measures) } else { Vec::new() };
        let mut outcome = self.search_reduced(model, &measures, false)?;
        let note = |measure: &Property| format!("`{}` is left out: partial order does not keep it", measure.name);
        outcome.warnings.extend(left_out.iter().map(note));
        Ok(outcome)
    }

    pub(crate) fn check_reduced(&self, model: &dyn Model) -> Result<Outcome, Error> {
        let properties = self.properties(model)?;
        if let Some(Property { name, .. }) = properties.iter().find(|property| is_temporal(property)) {
            return Err(self.refusal(&format!(
                "cannot check `{name}`: it does not keep LTL, CTL or fairness; ask only for invariants, goals and \
                 deadlock, or turn it off"
            )));
        }
        let mut outcome = self.search_reduced(model, &properties, true)?;
        outcome.warnings.extend(self.omissions(model, &properties));
        Ok(outcome)
    }

    fn refusal(&self, words: &str) -> Error {
        Error::new(ErrorKind::Unsupported, format!("{} {words}", self.reductions.name()))
    }

    fn search_reduced(&self, model: &dyn Model, properties: &[Property], assertions: bool) -> Result<Outcome, Error> {
        let reductions = self.reductions;
        let name = self.reductions.name();
        if reductions.partial_order && self.options.max_depth.is_some() {
            return Err(self.refusal("cannot work with a depth limit: it may reach a state by a longer way"));
        } else if reductions.partial_order && model.reducible().is_some_and(|model| model.has_constraint()) {
            return Err(self.refusal("cannot work with a constraint: the order that it keeps may leave the bounds"));
        }
        let Safety { mut plan, expressions } = self.safety(model, properties)?;
        plan.assertions = assertions;
        let questions = questions(properties, &plan.checks, &expressions);
        let run = self.run_on(model)?;
        let reduced = Reduced::new(model, reductions, &questions, assertions, &run.budget)?;
        let run = Run { model: &reduced, ..run };

        let mut outcome = self.search(&run, &plan)?.outcome;
        outcome.reductions = reductions;
        outcome.unreduced_states.take_if(|_| reductions.partial_order);
        outcome.warnings.extend(reduced.warnings());
        // An action may be enabled only in states that were skipped, so not having met it says nothing of its spelling.
        outcome
            .warnings
            .extend(expressions.iter().filter(|_| !reductions.partial_order).flat_map(Expression::warnings));
        if self.options.coverage {
            outcome.coverage.clear();
            outcome.warnings.push(format!("coverage is left out: {name} skips steps that the model can take"));
        }
        if self.visitor.is_some() {
            outcome.warnings.push(format!("only the states that {name} kept were visited"));
        }
        Ok(outcome)
    }
}

fn questions<'a>(properties: &[Property], checks: &[Check<'a>], expressions: &[Expression]) -> Vec<Question<'a>> {
    let mut trees = expressions.iter().map(Expression::tree);
    let question = |(property, check): (&Property, &Check<'a>)| {
        let subject = match &property.claim {
            Claim::Invariant(term) | Claim::Reachable(term) | Claim::Maximum(term) => match term {
                Term::Observer(observer) => Subject::Observer(*observer),
                Term::Text(_) => Subject::Text(trees.next().expect("each text has its expression").clone()),
            },
            Claim::DeadlockFree => Subject::Deadlock,
            Claim::Ltl(_) | Claim::Ctl(_) => unreachable!("temporal properties were refused"),
        };
        Question { check: check.clone(), subject }
    };
    properties.iter().zip(checks).map(question).collect()
}
