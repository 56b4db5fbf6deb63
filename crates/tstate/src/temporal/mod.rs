//! The properties that need a state graph: which graphs are built for them, and when.

mod answer;
mod judge;
mod notes;
mod plan;

use std::cell::{Cell, RefCell};

use tstate_analysis::expression::Expression;
use tstate_analysis::state_graph::{Size, too_large};
use tstate_core::declared::Property;
use tstate_core::outcome::{Finding, Outcome, Verdict};
use tstate_core::peers::Peers;
use tstate_core::progress::Phase;
use tstate_core::run::Lookout;
use tstate_core::{Error, ErrorKind, Run, Stop};

use self::judge::{Attempt, Extent};
use self::plan::{Compiled, Plan, Space};
use crate::job::Job;

/// An early look is at this many states, and each later one at four times as many as the last. It waits until the
/// search has expanded twice as many, so all the looks together are at fewer states than the whole graph has.
const FIRST_LOOK: u64 = 256;

pub(crate) use self::plan::Formulas;

/// The work on a run's LTL and CTL formulas.
pub(crate) struct Temporal<'a> {
    run: Run<'a>,
    plan: Plan<'a>,
    /// For each question, its answer once it has one.
    answers: RefCell<Vec<Option<Finding>>>,
    warnings: RefCell<Vec<String>>,
    /// The states for the next early look, if there is to be one.
    next_look: Cell<Option<u64>>,
}

impl<'a> Temporal<'a> {
    pub(crate) fn new(job: &'a Job, run: &Run<'a>, formulas: Formulas<'a>) -> Result<Self, Error> {
        let plan = Plan::new(job, run, formulas)?;
        Ok(Self {
            run: run.clone(),
            answers: vec![None; plan.questions.len()].into(),
            warnings: RefCell::default(),
            next_look: job.early.then_some(FIRST_LOOK).into(),
            plan,
        })
    }

    /// The answer that decides a formula: the violation of one of its parts, or else the weakest of their answers.
    fn answer(&self, formula: usize) -> Option<Finding> {
        let answers = self.answers.borrow();
        let parts = &answers[self.plan.parts[formula].clone()];
        let with = |verdict| parts.iter().flatten().find(|answer| answer.verdict == verdict);
        let is_whole = parts.iter().all(Option::is_some);
        with(Verdict::Violated)
            .or_else(|| with(Verdict::Unknown).or(with(Verdict::Holds)).filter(|_| is_whole))
            .cloned()
    }

    /// Builds `extent` of the graph of `space`, if that can answer a question, and gives the limit that was met.
    fn examine(&self, run: &Run, space: &Space, extent: Extent) -> Result<Option<Stop>, Error> {
        // Following processes through a component takes the whole of it at once.
        let may_stream = space.folding.as_ref().is_none_or(|folding| folding.followed_ids() == 0);
        let is_streamed = run.peers.count() > 1 || self.plan.job.streamed && may_stream;
        match self.attempt(run, space, extent, is_streamed) {
            ended if is_streamed => ended,
            Ok(Some(Stop::Memory)) if may_stream && run.options.spill.is_some() => {
                self.attempt(run, space, extent, true)
            }
            Err(error) if error == too_large() && may_stream => self.attempt(run, space, extent, true),
            Err(error) if error == too_large() => {
                let message = format!("with fairness to each process under symmetry, {}", error.message());
                Err(Error::new(error.kind(), message))
            }
            ended => ended,
        }
    }

    fn attempt(&self, run: &Run, space: &Space, extent: Extent, is_streamed: bool) -> Result<Option<Stop>, Error> {
        let is_open = |&number: &usize| {
            let question = &self.plan.questions[number];
            let is_idle = matches!((&question.compiled, extent), (Compiled::Ctl(_), Extent::First(_)));
            !is_idle && self.answers.borrow()[number].is_none() && self.answer(question.formula).is_none()
        };
        let open: Vec<_> = space.questions.iter().copied().filter(is_open).collect();
        if open.is_empty() {
            return Ok(None);
        }
        let mut results = Attempt { run, plan: &self.plan, space, open, extent, is_streamed }.make()?;
        results.findings.into_iter().for_each(|(number, finding)| self.answers.borrow_mut()[number] = Some(finding));
        self.warnings.borrow_mut().append(&mut results.warnings);
        Ok(results.stopped_by)
    }

    /// Looks at the first `states` of each graph, and says whether a larger look could tell more. A failure is left for
    /// the later phases to meet, which can say more about it.
    fn look_at(&self, states: u64) -> bool {
        let looks = self.plan.spaces.iter().map(|space| self.attempt(&self.run, space, Extent::First(states), false));
        looks.filter(|look| *look == Ok(Some(Stop::MaxStates))).count() > 0
            && self.run.options.max_states.is_none_or(|most| states < most)
    }

    /// Answers what it can after the search that gave `outcome`, which was shared among `peers`.
    pub(crate) fn decide(&self, peers: &dyn Peers, outcome: &mut Outcome) -> Result<(), Error> {
        let run = Run { peers, ..self.run.clone() };
        let is_reduced = self.plan.job.reductions.any();
        let extent = match outcome.stopped_by {
            None => Some(Extent::Whole(Some(Size::of(outcome)).filter(|_| !is_reduced && peers.count() == 1))),
            Some(Stop::MaxStates | Stop::MaxDepth) if peers.count() == 1 => Some(Extent::First(u64::MAX)),
            Some(_) => None,
        };
        // The graph for a formula can be far larger than a reduced search.
        while let Some(states) = self.next_look.get().filter(|_| extent.is_some() && is_reduced) {
            self.next_look.set(self.look_at(states).then_some(states * 16));
        }
        for (space, extent) in self.plan.spaces.iter().filter_map(|space| Some((space, extent?))) {
            match self.examine(&run, space, extent) {
                Ok(stop) => outcome.stopped_by = outcome.stopped_by.or(stop),
                // The search did not expand the last states that it counted, so it has no trace for this.
                Err(error) if matches!(extent, Extent::First(_)) && error.kind() != ErrorKind::WrongDeclaration => {
                    outcome.warnings.push(format!("the states that were found were not searched for lassos: {error}"));
                }
                Err(error) => return Err(error),
            }
        }
        let mut seen = std::collections::HashSet::new();
        let of_reductions = self.plan.spaces.iter().flat_map(|space| &space.warnings).cloned();
        let warnings =
            of_reductions.chain(self.plan.formulas.atoms.warnings().iter().cloned()).chain(self.warnings.take());
        outcome.warnings.extend(warnings.filter(|warning| seen.insert(warning.clone())));
        run.stamp(outcome);
        Ok(())
    }

    /// One finding for each formula.
    pub(crate) fn findings(&self) -> Vec<Finding> {
        let finding = |(formula, Property { name, .. }): (usize, &&Property)| {
            self.answer(formula).unwrap_or_else(|| Finding::new(name, Verdict::Unknown))
        };
        self.plan.formulas.properties.iter().enumerate().map(finding).collect()
    }
}

impl Lookout for Temporal<'_> {
    fn due(&self) -> u64 {
        self.next_look.get().map_or(u64::MAX, |states| 2 * states)
    }

    fn look(&self, expanded: u64) -> Option<Verdict> {
        while let Some(states) = self.next_look.get().filter(|_| self.due() <= expanded) {
            self.next_look.set(self.look_at(states).then_some(states * 4));
            self.run.budget.enter(Phase::Exploring);
        }
        let verdicts = (0..self.plan.parts.len()).map(|formula| Some(self.answer(formula)?.verdict));
        let is_violated = verdicts.collect::<Option<Vec<_>>>()?.contains(&Verdict::Violated);
        Some(if is_violated { Verdict::Violated } else { Verdict::Holds })
    }
}

impl Formulas<'_> {
    /// The conditions that the formulas contain.
    pub(crate) fn atoms(&self) -> &[Expression] {
        self.atoms.list()
    }
}
