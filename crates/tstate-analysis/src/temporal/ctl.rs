//! CTL, by the set of vertices that satisfies each subformula.
//!
//! Fairness changes only the operators that ask for an endless path. Any finite path goes on to a fair one, since it
//! can enter a terminal component and take every edge there in turn.

use fixedbitset::FixedBitSet;
use tstate_core::{Budget, Error};

use super::existential::{Ctl, Until};
use super::paths::Paths;
use super::structure::{Structure, Walk};

/// Checks CTL formulas over one structure.
pub struct CtlChecker<'a> {
    structure: Structure<'a>,
    paths: &'a dyn Paths,
    budget: &'a Budget,
}

/// Whether `test` passes for every operand, or with `every` false for some.
fn quantify(operands: &[Ctl], every: bool, test: impl Fn(&Ctl) -> Result<bool, Error>) -> Result<bool, Error> {
    for operand in operands {
        if test(operand)? != every {
            return Ok(!every);
        }
    }
    Ok(every)
}

impl<'a> CtlChecker<'a> {
    /// A checker for `structure`, whose edges `paths` has.
    pub fn new(structure: Structure<'a>, paths: &'a dyn Paths, budget: &'a Budget) -> Self {
        Self { structure, paths, budget }
    }

    /// Whether `formula` is true in every initial vertex, and a path that shows why for its outermost operator.
    pub fn check(&self, formula: &Ctl) -> Result<(bool, Option<Walk>), Error> {
        let holds = self.initially(formula, true)?;
        Ok((holds, self.evidence(formula, holds, &self.initial())?))
    }

    /// The first initial vertex in which `formula` is false.
    pub fn failing_start(&self, formula: &Ctl) -> Result<Option<usize>, Error> {
        let first = self.having(formula, false)?.minimum();
        Ok(first.filter(|&vertex| vertex < self.structure.initial_count).map(|vertex| self.paths.vertex(vertex)))
    }

    fn vertex_count(&self) -> usize {
        self.paths.vertex_count()
    }

    fn initial(&self) -> FixedBitSet {
        let mut initial = FixedBitSet::with_capacity(self.structure.initial_count);
        initial.insert_range(..);
        initial
    }

    /// Whether `formula` has `value` in every initial vertex. The outer operators often need no set of their own.
    fn initially(&self, formula: &Ctl, value: bool) -> Result<bool, Error> {
        let one_start = self.structure.initial_count == 1;
        match (formula, formula.reached()) {
            (Ctl::Not(operand), _) => self.initially(operand, !value),
            (Ctl::Junction { all, operands }, _) if *all == value || one_start => {
                quantify(operands, *all == value, |operand| self.initially(operand, value))
            }
            (_, Some(goal)) if !value || one_start => Ok(self.everywhere(goal, false)? != value),
            _ => Ok(self.having(formula, value)?.contains_all_in_range(..self.structure.initial_count)),
        }
    }

    /// Whether `formula` has `value` in every vertex.
    fn everywhere(&self, formula: &Ctl, value: bool) -> Result<bool, Error> {
        match (formula, formula.reached()) {
            (Ctl::Not(operand), _) => self.everywhere(operand, !value),
            (Ctl::Junction { all, operands }, _) if *all == value => {
                quantify(operands, true, |operand| self.everywhere(operand, value))
            }
            (_, Some(goal)) if !value => self.everywhere(goal, false),
            (_, Some(Ctl::Atom(atom))) => self.paths.always_reaches(&mut self.structure.atoms[*atom].iter()),
            (_, Some(goal)) => self.paths.always_reaches(&mut self.satisfying(goal)?.ones()),
            // With thousands of atoms, there is no time to make a whole set of each.
            (Ctl::Atom(atom), _) if !value => Ok(self.structure.atoms[*atom].iter().next().is_none()),
            (Ctl::Atom(atom), _) => Ok(self.structure.atoms[*atom].iter().count() == self.vertex_count()),
            _ => Ok(self.having(formula, value)?.is_full()),
        }
    }

    /// The vertices in which `formula` has `value`.
    fn having(&self, formula: &Ctl, value: bool) -> Result<FixedBitSet, Error> {
        let mut set = self.satisfying(formula)?;
        if !value {
            set.toggle_range(..);
        }
        Ok(set)
    }

    fn satisfying(&self, formula: &Ctl) -> Result<FixedBitSet, Error> {
        self.budget.check()?;
        let _memory = self.budget.reserve(self.vertex_count() as u64 / 4)?;
        match formula {
            Ctl::Atom(atom) => Ok(self.structure.atoms[*atom].to_bits(self.vertex_count())),
            Ctl::Not(operand) => self.having(operand, false),
            Ctl::Junction { all, operands } => self.junction(*all, operands),
            Ctl::Differ(pair) => Ok(&self.satisfying(&pair[0])? ^ &self.satisfying(&pair[1])?),
            Ctl::Next(operand) => self.paths.before(&self.satisfying(operand)?),
            Ctl::Until(until) => self.operands(until).and_then(|sets| self.paths.until(&sets, until.weak)),
        }
    }

    fn junction(&self, all: bool, operands: &[Ctl]) -> Result<FixedBitSet, Error> {
        let mut set = FixedBitSet::with_capacity(self.vertex_count());
        set.set_range(.., all);
        for operand in operands {
            let other = self.satisfying(operand)?;
            if all { set.intersect_with(&other) } else { set.union_with(&other) }
        }
        Ok(set)
    }

    /// Where a path may go on, and where it may stop.
    fn operands(&self, until: &Until) -> Result<[FixedBitSet; 2], Error> {
        let hold = self.satisfying(&until.hold)?;
        let mut goal = self.satisfying(&until.goal)?;
        if until.inclusive {
            goal.intersect_with(&hold);
        }
        Ok([hold, goal])
    }

    /// A path that shows `formula` to have `value` in one of `starts`, which are initial, if one path can show that.
    fn evidence(&self, formula: &Ctl, value: bool, starts: &FixedBitSet) -> Result<Option<Walk>, Error> {
        match formula {
            Ctl::Not(operand) => self.evidence(operand, !value, starts),
            Ctl::Junction { all, operands } if *all != value => {
                for operand in operands.iter().filter(|operand| operand.may_have_path(value)) {
                    if !self.initially(operand, !value)?
                        && let Some(run) = self.evidence(operand, value, starts)?
                    {
                        return Ok(Some(run));
                    }
                }
                Ok(None)
            }
            Ctl::Junction { operands, .. } if formula.may_have_path(value) => {
                let temporal = operands.iter().find(|operand| operand.is_temporal()).expect("it may have a path");
                self.evidence(temporal, value, &(starts & &self.having(formula, value)?))
            }
            Ctl::Next(operand) if value => self.paths.step_to(starts, &self.satisfying(operand)?),
            Ctl::Until(until) if value => self.witness(until, starts),
            _ => Ok(None),
        }
    }

    fn witness(&self, until: &Until, starts: &FixedBitSet) -> Result<Option<Walk>, Error> {
        let sets = self.operands(until)?;
        let path = if sets[1].is_clear() { None } else { self.paths.path_to(starts, &sets)? };
        if path.is_some() || !until.weak {
            return Ok(path);
        }
        let mut run = self.paths.lasso(starts, &sets[0])?;
        // In CTL a path stops at a dead end.
        if let Some(run) = &mut run
            && run.choices.pop_if(|choice| choice.is_none()).is_some()
        {
            run.loop_start = None;
        }
        Ok(run)
    }
}
