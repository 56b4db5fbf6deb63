//! The operators of temporal logic by sweeps. Those of CTL need the whole graph in one process.

use fixedbitset::FixedBitSet;
use tstate_core::Error;

use super::sweeper::{OUT, Streamed, Sweeper};
use crate::temporal::automaton::Automaton;
use crate::temporal::paths::Paths;
use crate::temporal::structure::{Structure, Walk};
use crate::vertex_set::VertexSet;

impl Streamed<'_> {
    /// Calls `work` with the product whose steps leave only vertices in `hold`, and whose nodes are the vertices.
    fn inside<T>(&self, hold: &FixedBitSet, work: impl FnOnce(Sweeper) -> T) -> T {
        let hold = VertexSet::Marked(hold.clone());
        let structure = Structure { atoms: &[&hold], step_atoms: &[], ..self.structure };
        work(Sweeper { graph: Streamed { structure, ..*self }, automaton: &Automaton::always(), stutter: false })
    }

    /// Calls `visit` with each vertex and the first of its edges that leads to `goal`, in order, until it gives something.
    fn find<T>(
        &self,
        goal: &FixedBitSet,
        mut visit: impl FnMut(usize, Option<usize>) -> Option<T>,
    ) -> Result<Option<T>, Error> {
        for (number, span) in self.tape.spans.iter().enumerate() {
            self.team.run().budget.check()?;
            let page = self.tape.page(number)?;
            let arrives = |edge| goal.contains(self.team.locate(page.target(edge)).1);
            let mut vertices = span.vertices.clone();
            if let Some(found) = vertices.find_map(|vertex| visit(vertex, page.edges(vertex).position(arrives))) {
                return Ok(Some(found));
            }
        }
        Ok(None)
    }
}

impl Paths for Streamed<'_> {
    fn vertex_count(&self) -> usize {
        self.tape.vertex_count()
    }

    fn vertex(&self, position: usize) -> usize {
        self.team.vertex(position)
    }

    fn counterexample(&self, automaton: &Automaton, stutter: bool) -> Result<Option<Walk>, Error> {
        Sweeper { graph: *self, automaton, stutter }.lasso(&(0..self.structure.initial_count).collect())
    }

    fn before(&self, set: &FixedBitSet) -> Result<FixedBitSet, Error> {
        let mut found = FixedBitSet::with_capacity(self.vertex_count());
        self.find(set, |vertex, choice| {
            found.set(vertex, choice.is_some());
            None::<()>
        })?;
        Ok(found)
    }

    fn until(&self, [hold, goal]: &[FixedBitSet; 2], weak: bool) -> Result<FixedBitSet, Error> {
        const FOUND: u32 = 0;
        const OPEN: u32 = 1;
        self.inside(hold, |sweeper| {
            let mut field = match weak {
                true => sweeper.survivors(&sweeper.automaton.groups[0], |vertex, _| hold[vertex])?,
                false => sweeper.field(0..1, |_, _| OUT)?,
            };
            for (vertex, value) in field.values.iter_mut().enumerate() {
                let may_lead_there = if hold[vertex] { OPEN } else { OUT };
                *value = if goal[vertex] || *value != OUT { FOUND } else { may_lead_there };
            }
            sweeper.relax(&mut field, FOUND, |source, value| {
                source.ways.iter().fold(value, |own, way| own.min(way.value))
            })?;
            let mut found = FixedBitSet::with_capacity(self.vertex_count());
            found.extend((0..field.values.len()).filter(|&vertex| field.values[vertex] == FOUND));
            Ok(found)
        })
    }

    fn always_reaches(&self, goal: &mut dyn Iterator<Item = usize>) -> Result<bool, Error> {
        let mut sets = [(); 2].map(|()| FixedBitSet::with_capacity(self.vertex_count()));
        sets[0].insert_range(..);
        sets[1].extend(goal);
        Ok(self.until(&sets, false)?.is_full())
    }

    fn step_to(&self, starts: &FixedBitSet, goal: &FixedBitSet) -> Result<Option<Walk>, Error> {
        self.find(goal, |start, choice| {
            choice.filter(|_| starts.contains(start)).map(|_| Walk {
                start: self.vertex(start),
                choices: vec![choice],
                loop_start: None,
            })
        })
    }

    fn path_to(&self, starts: &FixedBitSet, [hold, goal]: &[FixedBitSet; 2]) -> Result<Option<Walk>, Error> {
        self.inside(hold, |sweeper| sweeper.path_to(starts, |vertex, _| goal[vertex]))
    }

    fn lasso(&self, starts: &FixedBitSet, hold: &FixedBitSet) -> Result<Option<Walk>, Error> {
        self.inside(hold, |sweeper| sweeper.lasso(starts))
    }
}
