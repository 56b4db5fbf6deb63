//! LTL with negations only on atoms, simplified as it is built. Equal subformulas share one number.
//!
//! The rules about eventual and universal formulas are those of Etessami and Holzmann (2000).

use ahash::AHashMap;

use super::formula::Formula;
use crate::expression::Modality;

/// An atom or its negation. The two have neighbouring numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) struct Literal(pub u32);

impl Literal {
    pub fn positive(atom: usize) -> Self {
        Self(2 * atom as u32)
    }

    pub fn negated(self) -> Self {
        Self(self.0 ^ 1)
    }

    pub fn atom(self) -> usize {
        self.0 as usize / 2
    }

    pub fn is_negative(self) -> bool {
        self.0 % 2 == 1
    }
}

pub(super) type TermId = u32;

const TRUE: TermId = 0;
const FALSE: TermId = 1;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Term {
    Literal(Literal),
    /// Sorted. With no operands it is `true`.
    And(Vec<TermId>),
    /// Sorted. With no operands it is `false`.
    Or(Vec<TermId>),
    Next(TermId),
    Until(TermId, TermId),
    Release(TermId, TermId),
    /// `G F` of any of these. It is judged on components directly, since k of them would take 2^k transitions.
    Recurs(Vec<Literal>),
}

#[derive(Clone, Copy)]
struct Class {
    /// Equivalent to `F` of itself.
    eventual: bool,
    /// Equivalent to `G` of itself.
    universal: bool,
}

pub(super) struct Terms {
    list: Vec<(Term, Class)>,
    ids: AHashMap<Term, TermId>,
}

impl std::ops::Index<TermId> for Terms {
    type Output = Term;

    fn index(&self, id: TermId) -> &Term {
        &self.list[id as usize].0
    }
}

impl Terms {
    /// The terms of the negation of `formula`, and the number of the whole.
    pub fn of_negation(formula: &Formula) -> (Self, TermId) {
        let mut terms = Self { list: Vec::new(), ids: AHashMap::new() };
        assert_eq!([terms.add(Term::And(Vec::new())), terms.add(Term::Or(Vec::new()))], [TRUE, FALSE]);
        let [_, negation] = terms.convert(formula);
        (terms, negation)
    }

    /// The operands of `id` as a conjunction.
    pub fn conjuncts(&self, id: TermId) -> Vec<TermId> {
        if let Term::And(operands) = &self[id] { operands.clone() } else { vec![id] }
    }

    /// `formula` and its negation. Making both at once keeps nested `<->` linear.
    fn convert(&mut self, formula: &Formula) -> [TermId; 2] {
        let operands = match formula {
            Formula::Constant(_) | Formula::Atom(_) => &[],
            Formula::Not(operand) => std::slice::from_ref(&**operand),
            Formula::Iff(pair) => &pair[..],
            Formula::And(operands) | Formula::Or(operands) | Formula::Temporal(_, _, operands) => operands,
        };
        let mut yes = Vec::new();
        let mut no = Vec::new();
        for operand in operands {
            let [positive, negative] = self.convert(operand);
            yes.push(positive);
            no.push(negative);
        }
        self.combine(formula, &yes, &no)
    }

    /// `yes` are the operands of `formula`, and `no` their negations.
    #[inline(never)]
    fn combine(&mut self, formula: &Formula, yes: &[TermId], no: &[TermId]) -> [TermId; 2] {
        match formula {
            Formula::Constant(true) => [TRUE, FALSE],
            Formula::Constant(false) => [FALSE, TRUE],
            Formula::Atom(atom) => {
                let literal = Literal::positive(*atom);
                [literal, literal.negated()].map(|literal| self.add(Term::Literal(literal)))
            }
            Formula::Not(_) => [no[0], yes[0]],
            Formula::And(_) => [self.and(yes), self.or(no)],
            Formula::Or(_) => [self.or(yes), self.and(no)],
            Formula::Iff(_) => [(yes[1], no[1]), (no[1], yes[1])].map(|(with_yes, with_no)| {
                let cases = [self.and(&[yes[0], with_yes]), self.and(&[no[0], with_no])];
                self.or(&cases)
            }),
            Formula::Temporal(quantifier, modality, _) => {
                assert!(quantifier.is_none(), "an LTL formula has no quantifier");
                match modality {
                    Modality::Next => [self.next(yes[0]), self.next(no[0])],
                    Modality::Finally => [self.until(TRUE, yes[0]), self.release(FALSE, no[0])],
                    Modality::Globally => [self.release(FALSE, yes[0]), self.until(TRUE, no[0])],
                    Modality::Until => [self.until(yes[0], yes[1]), self.release(no[0], no[1])],
                    Modality::Release => [self.release(yes[0], yes[1]), self.until(no[0], no[1])],
                    Modality::WeakUntil => {
                        let either = self.or(yes);
                        let neither = self.and(no);
                        [self.release(yes[1], either), self.until(no[1], neither)]
                    }
                }
            }
        }
    }

    fn class(&self, id: TermId) -> Class {
        self.list[id as usize].1
    }

    fn add(&mut self, term: Term) -> TermId {
        if let Some(&id) = self.ids.get(&term) {
            return id;
        }
        let (eventual, universal) = match term {
            Term::Literal(_) => (false, false),
            Term::And(ref all) | Term::Or(ref all) => {
                (all.iter().all(|&id| self.class(id).eventual), all.iter().all(|&id| self.class(id).universal))
            }
            Term::Next(operand) => (self.class(operand).eventual, self.class(operand).universal),
            Term::Until(left, right) => (left == TRUE, left == TRUE && self.class(right).universal),
            Term::Release(left, right) => (left == FALSE && self.class(right).eventual, left == FALSE),
            Term::Recurs(_) => (true, true),
        };
        let id = self.list.len() as TermId;
        self.ids.insert(term.clone(), id);
        self.list.push((term, Class { eventual, universal }));
        id
    }

    fn and(&mut self, operands: &[TermId]) -> TermId {
        let flat = operands.iter().flat_map(|&id| self.conjuncts(id)).collect();
        self.junction(flat, FALSE, Term::And)
    }

    fn or(&mut self, operands: &[TermId]) -> TermId {
        let mut flat = Vec::new();
        let mut recurring = Vec::new();
        for id in operands.iter().flat_map(|id| self.disjuncts(id)) {
            match &self[*id] {
                Term::Recurs(literals) => recurring.extend(literals),
                _ => flat.push(*id),
            }
        }
        if !recurring.is_empty() {
            flat.push(self.recurs(recurring));
        }
        self.junction(flat, TRUE, Term::Or)
    }

    fn disjuncts<'a>(&'a self, id: &'a TermId) -> &'a [TermId] {
        if let Term::Or(operands) = &self[*id] { operands } else { std::slice::from_ref(id) }
    }

    /// `decisive` is the constant that settles the whole.
    fn junction(&mut self, mut operands: Vec<TermId>, decisive: TermId, build: fn(Vec<TermId>) -> Term) -> TermId {
        operands.sort_unstable();
        operands.dedup();
        let opposite = |pair: &[TermId]| match (&self[pair[0]], &self[pair[1]]) {
            (Term::Literal(a), Term::Literal(b)) => a.negated() == *b,
            _ => false,
        };
        match operands[..] {
            _ if operands.contains(&decisive) || operands.windows(2).any(opposite) => decisive,
            [only] => only,
            _ => self.add(build(operands)),
        }
    }

    fn recurs(&mut self, mut literals: Vec<Literal>) -> TermId {
        literals.sort_unstable();
        literals.dedup();
        self.add(Term::Recurs(literals))
    }

    fn next(&mut self, operand: TermId) -> TermId {
        let Class { eventual, universal } = self.class(operand);
        if eventual && universal { operand } else { self.add(Term::Next(operand)) }
    }

    fn until(&mut self, left: TermId, right: TermId) -> TermId {
        match self[right] {
            _ if left == FALSE || left == right || self.class(right).eventual => right,
            Term::Until(inner_left, _) if inner_left == left => right,
            Term::Until(_, goal) if left == TRUE => self.until(TRUE, goal),
            Term::Next(operand) if left == TRUE => {
                let inner = self.until(TRUE, operand);
                self.next(inner)
            }
            _ => self.add(Term::Until(left, right)),
        }
    }

    fn release(&mut self, left: TermId, right: TermId) -> TermId {
        match self[right] {
            _ if left == TRUE || left == right || self.class(right).universal => right,
            Term::Release(inner_left, _) if inner_left == left => right,
            _ if left != FALSE => self.add(Term::Release(left, right)),
            Term::Release(_, kept) => self.release(FALSE, kept),
            Term::Next(operand) => {
                let inner = self.release(FALSE, operand);
                self.next(inner)
            }
            Term::And(_) => {
                let each: Vec<_> = self.conjuncts(right).into_iter().map(|id| self.release(FALSE, id)).collect();
                self.and(&each)
            }
            _ => match self.awaited_literals(right) {
                Some(literals) => self.recurs(literals),
                None => self.add(Term::Release(FALSE, right)),
            },
        }
    }

    /// The literals, if `id` is `F` of a disjunction of literals.
    fn awaited_literals(&self, id: TermId) -> Option<Vec<Literal>> {
        let Term::Until(TRUE, goal) = &self[id] else { return None };
        self.disjuncts(goal).iter().map(|&id| self.literal(id)).collect()
    }

    pub fn literal(&self, id: TermId) -> Option<Literal> {
        if let Term::Literal(literal) = self[id] { Some(literal) } else { None }
    }
}
