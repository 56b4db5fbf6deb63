//! Unfolds LTL into what must hold now and what is left for the next step, after Couvreur (1999).
//!
//! A state of the tableau is a set of terms that must all hold. A run is accepted unless it postpones one until for
//! ever.

use std::rc::Rc;

use ahash::AHashMap;
use tstate_core::{Budget, Error, ErrorKind};

use super::formula::Formula;
use super::normal_form::{Literal, Term, TermId, Terms};

/// The most states of one automaton.
const MAX_STATES: usize = 50_000;

/// The most literals and terms, over all the moves that a translation tries. This bounds its time and memory.
const MAX_WORK: usize = 30_000_000;

/// Longer lists of moves are not searched for redundant ones, which takes quadratic time.
const MAX_PRUNED: usize = 1000;

/// One way to satisfy a term. Each list is sorted.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Move {
    pub guard: Vec<Literal>,
    next: Vec<TermId>,
    pub postponed: Vec<TermId>,
}

pub(super) struct TableauState {
    /// Each with the number of the state that it leads to.
    pub moves: Vec<(Move, u32)>,
    /// Of each list, some literal must hold infinitely often. Every later state asks the same.
    pub recurring: Vec<Vec<Literal>>,
}

pub(super) fn too_large(excess: &str) -> Error {
    let advice = "check its parts as separate properties, and state fairness as fairness, not inside the formula";
    Error::new(ErrorKind::Unsupported, format!("the automaton for this formula needs more than {excess}; {advice}"))
}

/// The tableau of the negation of `formula`. State 0 is initial.
pub(super) fn tableau(formula: &Formula, budget: &Budget) -> Result<Vec<TableauState>, Error> {
    let (terms, whole) = Terms::of_negation(formula);
    let mut unfolder = Unfolder { terms: &terms, known: AHashMap::new(), work: 0, budget };
    let mut sets = vec![without_implied(&terms, &terms.conjuncts(whole))];
    let mut numbers = AHashMap::from([(sets[0].clone(), 0)]);
    let mut states = Vec::new();
    while let Some(set) = sets.get(states.len()).cloned() {
        let number = |mut step: Move| {
            let next = std::mem::take(&mut step.next);
            let number = numbers.entry(next).or_insert_with_key(|next| {
                sets.push(next.clone());
                sets.len() as u32 - 1
            });
            (step, *number)
        };
        let moves = unfolder.all_of(&set)?.into_iter().map(number).collect();
        let recurring = |&id: &TermId| if let Term::Recurs(any) = &terms[id] { Some(any.clone()) } else { None };
        states.push(TableauState { moves, recurring: set.iter().filter_map(recurring).collect() });
        if sets.len() > MAX_STATES {
            return Err(too_large(&format!("{MAX_STATES} states")));
        }
    }
    Ok(states)
}

/// Leaves out each `b` that an `a R b` in the set unfolds anyway.
fn without_implied(terms: &Terms, set: &[TermId]) -> Vec<TermId> {
    let kept = |&id: &TermId| if let Term::Release(_, kept) = terms[id] { Some(kept) } else { None };
    let mut implied: Vec<_> = set.iter().flat_map(|id| std::iter::successors(kept(id), kept)).collect();
    implied.sort_unstable();
    set.iter().copied().filter(|id| implied.binary_search(id).is_err()).collect()
}

fn union<T: Copy + Ord>(a: &[T], b: &[T]) -> Vec<T> {
    let mut both = [a, b].concat();
    both.sort();
    both.dedup();
    both
}

fn is_subset<T: Ord>(small: &[T], large: &[T]) -> bool {
    let mut rest = large.iter();
    small.len() <= large.len() && small.iter().all(|item| rest.find(|other| *other >= item) == Some(item))
}

impl Move {
    fn size(&self) -> usize {
        self.guard.len() + self.next.len() + self.postponed.len()
    }

    /// Both moves at once, unless their guards contradict each other.
    fn and(&self, other: &Self, terms: &Terms) -> Option<Self> {
        let guard = union(&self.guard, &other.guard);
        let consistent = guard.windows(2).all(|pair| pair[0].negated() != pair[1]);
        consistent.then(|| Self {
            guard,
            next: without_implied(terms, &union(&self.next, &other.next)),
            postponed: union(&self.postponed, &other.postponed),
        })
    }

    fn asks_no_more_than(&self, other: &Self) -> bool {
        is_subset(&self.guard, &other.guard)
            && is_subset(&self.next, &other.next)
            && is_subset(&self.postponed, &other.postponed)
    }
}

struct Unfolder<'a> {
    terms: &'a Terms,
    known: AHashMap<TermId, Rc<[Move]>>,
    work: usize,
    budget: &'a Budget,
}

impl Unfolder<'_> {
    fn spend(&mut self, work: usize) -> Result<(), Error> {
        self.work = self.work.saturating_add(work);
        if self.work > MAX_WORK {
            return Err(too_large(&format!("{MAX_WORK} steps to build")));
        }
        Ok(self.budget.check()?)
    }

    fn moves(&mut self, id: TermId) -> Result<Rc<[Move]>, Error> {
        if let Some(moves) = self.known.get(&id) {
            return Ok(moves.clone());
        }
        let terms = self.terms;
        let later = |next| vec![Move { next, ..Move::default() }];
        let moves: Rc<[Move]> = match &terms[id] {
            Term::Literal(literal) => Ok(vec![Move { guard: vec![*literal], ..Move::default() }]),
            Term::And(operands) => self.all_of(operands),
            Term::Or(operands) => self.any_of(operands, Vec::new()),
            Term::Next(operand) => Ok(later(terms.conjuncts(*operand))),
            Term::Recurs(_) => Ok(later(vec![id])),
            Term::Until(left, right) => self.until(id, *left, *right),
            Term::Release(left, right) => self.release(id, *left, *right),
        }?
        .into();
        self.known.insert(id, moves.clone());
        Ok(moves)
    }

    /// The move that leaves `id` for the next step. It is needless where a literal `end` is true already.
    fn wait(&self, id: TermId, end: TermId) -> Move {
        let guard = self.terms.literal(end).map(Literal::negated).into_iter().collect();
        Move { guard, next: vec![id], postponed: Vec::new() }
    }

    fn until(&mut self, id: TermId, left: TermId, right: TermId) -> Result<Vec<Move>, Error> {
        let meanwhile = self.moves(left)?;
        let waiting = self.both(&meanwhile, &[Move { postponed: vec![id], ..self.wait(id, right) }])?;
        self.any_of(&[right], waiting)
    }

    fn release(&mut self, id: TermId, left: TermId, right: TermId) -> Result<Vec<Move>, Error> {
        let mut wait = self.wait(id, left);
        // In a chain of releases, guards would keep apart all the ways to end the inner ones.
        if self.terms.literal(right).is_none() {
            wait.guard.clear();
        }
        let kept = self.moves(right)?;
        let end_or_wait = self.any_of(&[left], vec![wait])?;
        self.both(&kept, &end_or_wait)
    }

    fn all_of(&mut self, operands: &[TermId]) -> Result<Vec<Move>, Error> {
        let mut moves = vec![Move::default()];
        for &operand in operands {
            let more = self.moves(operand)?;
            moves = self.both(&moves, &more)?;
        }
        Ok(moves)
    }

    fn any_of(&mut self, operands: &[TermId], mut moves: Vec<Move>) -> Result<Vec<Move>, Error> {
        for &operand in operands {
            let more = self.moves(operand)?;
            self.spend(weight(&more))?;
            moves.extend_from_slice(&more);
        }
        self.pruned(moves)
    }

    fn both(&mut self, left: &[Move], right: &[Move]) -> Result<Vec<Move>, Error> {
        self.spend(weight(left).saturating_mul(right.len()).saturating_add(weight(right).saturating_mul(left.len())))?;
        self.pruned(left.iter().flat_map(|a| right.iter().filter_map(|b| a.and(b, self.terms))).collect())
    }

    /// Drops each move that asks more than another does.
    fn pruned(&mut self, mut moves: Vec<Move>) -> Result<Vec<Move>, Error> {
        moves.sort_unstable_by(|a, b| a.size().cmp(&b.size()).then_with(|| a.cmp(b)));
        moves.dedup();
        if moves.len() > MAX_PRUNED {
            return Ok(moves);
        }
        self.spend(moves.len() * moves.len() / 32)?;
        let mut kept = Vec::<Move>::new();
        for candidate in moves {
            if !kept.iter().any(|other| other.asks_no_more_than(&candidate)) {
                kept.push(candidate);
            }
        }
        Ok(kept)
    }
}

fn weight(moves: &[Move]) -> usize {
    // An empty move still takes memory.
    moves.iter().map(|step| step.size() + 4).sum()
}
