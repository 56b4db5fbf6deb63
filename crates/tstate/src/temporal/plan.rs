//! Binds formulas and fairness, and gives each formula the smallest graph that keeps its verdict.

use std::collections::{BTreeSet, HashMap};
use std::ops::Range;

use tstate_analysis::expression::{Expression, Modality};
use tstate_analysis::reductions::{Ample, Folding, ProcessIds, Subgroup};
use tstate_analysis::temporal::{Assumption, Atoms, Automaton, Ctl, Formula, Logic};
use tstate_core::declared::{Claim, Property};
use tstate_core::model::Model;
use tstate_core::reductions::Reductions;
use tstate_core::{Error, ErrorKind, Run, Stop};

use crate::job::Job;

/// LTL and CTL formulas and their fairness, bound to a model.
pub(crate) struct Formulas<'a> {
    pub(super) properties: Vec<&'a Property>,
    trees: Vec<Formula>,
    pub(super) atoms: Atoms,
    pub(super) assumptions: Vec<Assumption>,
    /// The assumptions in words.
    pub(super) fairness: Vec<String>,
}

pub(super) enum Compiled {
    Ltl(Automaton),
    Ctl(Ctl),
    /// A limit ended its translation.
    Stopped(Stop),
}

/// A formula, or under symmetry one conjunct of it.
pub(super) struct Question {
    pub formula: usize,
    pub compiled: Compiled,
    /// Why partial order, if it was asked for, cannot serve.
    pub unreduced: Option<&'static str>,
}

/// One graph, and the questions that it answers.
#[derive(Default)]
pub(super) struct Space<'a> {
    pub questions: Vec<usize>,
    pub atoms: BTreeSet<usize>,
    pub ample: Option<Ample<'a>>,
    pub folding: Option<Folding<'a>>,
    subgroup: Option<Subgroup>,
    /// The ids that its symmetry does not treat like the rest, in words.
    pub singled_out: Option<String>,
    pub warnings: Vec<String>,
}

pub(super) struct Plan<'a> {
    pub job: &'a Job<'a>,
    pub formulas: Formulas<'a>,
    pub questions: Vec<Question>,
    /// For each formula, its questions.
    pub parts: Vec<Range<usize>>,
    pub spaces: Vec<Space<'a>>,
}

fn within(what: &str, error: Error) -> Error {
    Error::new(error.kind(), format!("{what}: {}", error.message()))
}

fn in_property(Property { name, claim }: &Property, error: Error) -> Error {
    if claim.formula() == Some(name) { error } else { within(&format!("property `{name}`"), error) }
}

fn logic(property: &Property) -> Logic {
    if matches!(property.claim, Claim::Ltl(_)) { Logic::Ltl } else { Logic::Ctl }
}

/// A formula and all that lie inside it.
fn subformulas(formula: &Formula) -> impl Iterator<Item = &Formula> {
    let mut pending = vec![formula];
    std::iter::from_fn(move || {
        let next = pending.pop()?;
        match next {
            Formula::Constant(_) | Formula::Atom(_) => {}
            Formula::Not(operand) => pending.push(operand),
            Formula::And(operands) | Formula::Or(operands) | Formula::Temporal(.., operands) => {
                pending.extend(operands)
            }
            Formula::Iff(pair) => pending.extend(&pair[..]),
        }
        Some(next)
    })
}

fn atoms_of(formula: &Formula) -> impl Iterator<Item = usize> {
    subformulas(formula).filter_map(|part| if let Formula::Atom(atom) = part { Some(*atom) } else { None })
}

impl<'a> Formulas<'a> {
    pub(crate) fn bind(job: &Job, model: &dyn Model, properties: Vec<&'a Property>) -> Result<Self, Error> {
        let mut atoms = Atoms::default();
        let parse = |&property: &&Property| {
            let text = property.claim.formula().expect("the job passes on only formulas");
            atoms.parse(model, logic(property), text).map_err(|error| in_property(property, error))
        };
        let trees = properties.iter().map(parse).collect::<Result<_, _>>()?;
        let stated: Vec<_> = model.declared().fairness.iter().chain(&job.fairness).collect();
        let assumptions = Assumption::parse_all(model, &stated).map_err(|error| within("fairness", error))?;
        Ok(Self { properties, trees, atoms, assumptions, fairness: stated.iter().map(ToString::to_string).collect() })
    }

    fn expressions(&self, atoms: &BTreeSet<usize>) -> Vec<&Expression> {
        atoms.iter().map(|&atom| &self.atoms.list()[atom]).collect()
    }

    /// What it is about `formula` that partial order does not keep.
    fn obstacle(&self, logic: Logic, formula: &Formula) -> Option<&'static str> {
        let is_next = |part: &Formula| matches!(part, Formula::Temporal(_, Modality::Next, _));
        let obstacles = [
            (logic == Logic::Ctl, "CTL"),
            (!self.assumptions.is_empty(), "fairness"),
            (subformulas(formula).any(is_next), "`X`"),
            (atoms_of(formula).any(|atom| self.atoms.list()[atom].tree().is_about_step()), "conditions on steps"),
        ];
        obstacles.into_iter().find_map(|(applies, what)| applies.then_some(what))
    }
}

/// A reduced graph is built by one process.
fn reductions_for_formulas(job: &Job) -> Reductions {
    if job.cluster.is_some() { Reductions::default() } else { job.reductions }
}

fn compile(run: &Run, property: &Property, formula: &Formula) -> Result<Compiled, Error> {
    let budget = &run.budget;
    let compiled = match logic(property) {
        Logic::Ltl => run.in_pool(|| Automaton::refuting(formula, budget))?.map(Compiled::Ltl),
        Logic::Ctl => Ok(Compiled::Ctl(Ctl::new(formula))),
    };
    compiled.or_else(|error| match error.kind() {
        ErrorKind::Incomplete(stop) => Ok(Compiled::Stopped(stop)),
        _ => Err(in_property(property, error)),
    })
}

impl<'a> Plan<'a> {
    pub fn new(job: &'a Job, run: &Run<'a>, mut formulas: Formulas<'a>) -> Result<Self, Error> {
        let model = run.model;
        let reductions = reductions_for_formulas(job);
        let trees = std::mem::take(&mut formulas.trees);
        let mut plan = Self { job, formulas, questions: Vec::new(), parts: Vec::new(), spaces: Vec::new() };
        let mut shared = HashMap::new();
        for (formula, tree) in trees.iter().enumerate() {
            let first = plan.questions.len();
            match tree {
                // `forall(i in 0..n, ...)` names every id, but each of its conjuncts names one.
                Formula::And(conjuncts)
                    if reductions.symmetry
                        && logic(plan.formulas.properties[formula]) == Logic::Ltl
                        && !conjuncts.is_empty() =>
                {
                    conjuncts.iter().try_for_each(|conjunct| plan.add(run, formula, conjunct, &mut shared))?;
                }
                _ => plan.add(run, formula, tree, &mut shared)?,
            }
            plan.parts.push(first..plan.questions.len());
        }
        for assumption in plan.formulas.assumptions.iter_mut().filter(|_| reductions.symmetry) {
            assumption.ids = ProcessIds::of_fair(model, &assumption.patterns)?;
        }
        for space in &mut plan.spaces {
            if let Some(subgroup) = space.subgroup.take() {
                let fair =
                    plan.formulas.assumptions.iter().map(|own| (own.patterns.clone(), own.ids.clone())).collect();
                let atoms = plan.formulas.expressions(&space.atoms);
                space.singled_out = subgroup.singled_out(model.reducible().sorts());
                space.folding = Some(Folding::new(model, subgroup, &atoms, fair, job.stutter, reductions.full_audit));
            }
            if space.ample.is_none() {
                space.atoms.extend(plan.formulas.atoms.watchers());
            }
        }
        Ok(plan)
    }

    /// Adds a question, and a space for it unless it can use one of those that are `shared`.
    fn add(
        &mut self,
        run: &Run<'a>,
        formula: usize,
        tree: &Formula,
        shared: &mut HashMap<Option<Subgroup>, usize>,
    ) -> Result<(), Error> {
        let reductions = reductions_for_formulas(self.job);
        let property = self.formulas.properties[formula];
        let atoms: BTreeSet<_> = atoms_of(tree).collect();
        let expressions = self.formulas.expressions(&atoms);
        let fair = self.formulas.assumptions.iter().flat_map(|assumption| &assumption.patterns);
        let subgroup = reductions.symmetry.then(|| Subgroup::keeping(run.model, &property.name, &expressions, fair));
        let subgroup = subgroup.transpose()?.filter(|subgroup| !subgroup.is_trivial());

        let mut unreduced = reductions.partial_order.then(|| self.formulas.obstacle(logic(property), tree)).flatten();
        let reduce = || Ample::new(run.model, &property.name, &expressions, reductions.full_audit, &run.budget);
        let mut ample = (reductions.partial_order && unreduced.is_none()).then(reduce).transpose()?;
        let warnings = ample.iter().flat_map(Ample::warnings).cloned().collect::<Vec<_>>();
        if ample.take_if(|ample| !ample.may_reduce()).is_some() {
            unreduced = Some("conditions that every action may change");
        }

        let next = self.spaces.len();
        let number = if ample.is_some() { next } else { *shared.entry(subgroup.clone()).or_insert(next) };
        if number == next {
            self.spaces.push(Space { ample, subgroup, ..Space::default() });
        }
        self.spaces[number].questions.push(self.questions.len());
        self.spaces[number].atoms.extend(atoms);
        self.spaces[number].warnings.extend(warnings);
        self.questions.push(Question { formula, compiled: compile(run, property, tree)?, unreduced });
        Ok(())
    }
}
