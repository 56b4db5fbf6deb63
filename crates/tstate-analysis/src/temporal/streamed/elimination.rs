//! Finds fair loops without components, by striking out the nodes that cannot reach all that a loop must have (Emerson
//! and Lei, 1986), and the nodes that have no step left, as OWCTY does.
//!
//! In what is left, each node reaches every kind of step that it needs. So a terminal component there is a fair loop.

use tstate_core::Error;

use super::sweeper::{Field, OUT, Source, Sweeper, Way};
use crate::temporal::automaton::AutomatonComponent;
use crate::temporal::fairness::Set;
use crate::temporal::normal_form::Literal;

/// The duties that one sweep follows, as the bits of a value that is never [`OUT`].
const BATCH: usize = 31;

/// A kind of step that a loop must have.
#[derive(Clone, Copy)]
enum Duty<'a> {
    /// One that does not put off the until with this bit.
    Until(u32),
    /// One on which some of these is true.
    Recurring(&'a [Literal]),
    /// One of this set, unless the loop is excused.
    Fair(Set),
}

/// Up to [`BATCH`] duties, each a bit.
pub(super) struct Duties<'a> {
    sweeper: Sweeper<'a>,
    /// Those that are owed to the automaton.
    of_automaton: Vec<(u32, Duty<'a>)>,
    all: u32,
    weak: u32,
    strong: u32,
    /// For each row of the labels, its fair sets.
    of_rows: Vec<u32>,
}

impl<'a> Duties<'a> {
    /// The duties of a loop in `group`.
    pub fn of(sweeper: Sweeper<'a>, group: &'a AutomatonComponent) -> impl Iterator<Item = Self> + Clone {
        let branches = group.states.clone().flat_map(|state| &sweeper.automaton.branches[state as usize]);
        let untils = branches.flat_map(|branch| &branch.options).fold(0, |untils, (_, postponed)| untils | postponed);
        let untils = (0..u64::BITS).filter(|bit| untils >> bit & 1 == 1).map(Duty::Until);
        let recurring = group.recurring.iter().map(|any| Duty::Recurring(any));
        let sets = (0..sweeper.graph.structure.fairness.count() as Set).map(Duty::Fair);
        let all: Vec<_> = untils.chain(recurring).chain(sets).collect();
        (0..all.len()).step_by(BATCH).map(move |first| Self::new(sweeper, &all[first..all.len().min(first + BATCH)]))
    }

    fn new(sweeper: Sweeper<'a>, duties: &[Duty<'a>]) -> Self {
        let fairness = sweeper.graph.structure.fairness;
        let mut of_automaton = Vec::new();
        let mut sets = Vec::new();
        for (bit, &duty) in duties.iter().enumerate() {
            if let Duty::Fair(set) = duty { sets.push((set, 1 << bit)) } else { of_automaton.push((1 << bit, duty)) }
        }
        let mask = |is_in: &dyn Fn(Set) -> bool| sets.iter().filter(|(set, _)| is_in(*set)).map(|(_, bit)| bit).sum();
        Self {
            sweeper,
            of_automaton,
            all: (1 << duties.len()) - 1,
            weak: mask(&|set| !fairness.is_strong(set)),
            strong: mask(&|set| fairness.is_strong(set)),
            of_rows: fairness.sets_of_rows.iter().map(|own| mask(&|set| own.contains(&set))).collect(),
        }
    }

    #[inline]
    fn taken(&self, source: &Source, edge: usize) -> u32 {
        let graph = self.sweeper.graph;
        let row = graph.structure.fairness.labels.row(graph.tape.label(source.page, edge));
        self.of_rows.get(row).copied().unwrap_or(0)
    }

    /// The fair sets that `source` enables.
    #[inline]
    pub fn enabled(&self, source: &Source) -> u32 {
        if self.weak | self.strong == 0 {
            return 0;
        }
        let dropped = self.sweeper.graph.structure.fairness.labels.dropped_rows(source.local);
        let all = source.edges.clone().map(|edge| self.taken(source, edge)).chain(dropped.map(|row| self.of_rows[row]));
        all.fold(0, |sets, more| sets | more)
    }

    /// What a loop through a node that has these sets `enabled` must do.
    #[inline]
    pub fn needed(&self, enabled: u32) -> u32 {
        self.all & !self.strong | self.strong & enabled
    }

    /// What `way` does, from a `source` that has these sets `enabled`.
    #[inline]
    pub fn done(&self, source: &Source, enabled: u32, way: &Way) -> u32 {
        let edge = way.choice.map(|choice| source.first_edge + choice);
        let is_done = |duty: &Duty| match *duty {
            Duty::Until(bit) => way.postponed >> bit & 1 == 0,
            Duty::Recurring(any) => any.iter().any(|&literal| self.sweeper.holds(literal, source.local, edge)),
            Duty::Fair(_) => false,
        };
        let for_automaton: u32 = self.of_automaton.iter().filter(|(_, duty)| is_done(duty)).map(|(bit, _)| bit).sum();
        let taken = way.choice.map_or(0, |choice| self.taken(source, source.edges.start + choice));
        for_automaton | taken | self.weak & !enabled
    }
}

fn is_stuck(source: &Source) -> bool {
    source.ways.iter().all(|way| way.value == OUT)
}

impl Sweeper<'_> {
    /// A field that is not [`OUT`] for the `candidates` on accepted, fair loops of candidates in `group`, and for some
    /// that lead to those.
    pub(super) fn survivors(
        &self,
        group: &AutomatonComponent,
        candidates: impl Fn(usize, u32) -> bool,
    ) -> Result<Field, Error> {
        let first = |local, state| if candidates(local, state) { 0 } else { OUT };
        let mut field = self.field(group.states.clone(), first)?;
        self.relax(&mut field, OUT, |source, value| if is_stuck(source) { OUT } else { value })?;
        let mut has_shrunk = true;
        while std::mem::take(&mut has_shrunk) {
            for duties in Duties::of(*self, group) {
                field.reset(|_| 0);
                self.relax(&mut field, duties.all, |source, value| {
                    let enabled = duties.enabled(source);
                    let ways = source.ways.iter().filter(|way| way.value != OUT);
                    ways.fold(value, |value, way| value | way.value | duties.done(source, enabled, way))
                })?;
                has_shrunk |= self.relax(&mut field, OUT, |source, value| {
                    let falls_short = value != duties.all && duties.needed(duties.enabled(source)) & !value != 0;
                    if falls_short || is_stuck(source) { OUT } else { value }
                })?;
            }
        }
        Ok(field)
    }
}
