//! The operators of temporal logic by sweeps. Those of CTL need the whole graph in one process.

use fixedbitset::FixedBitSet;
use tstate_core::Error;

use super::sweeper::{OUT, Streamed, Sweeper};
use crate::digraph::Vertex;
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

    /// Calls `visit` with each vertex and its successors, in order, until it gives something.
    fn find<T>(&self, mut visit: impl FnMut(Vertex, &[Vertex]) -> Option<T>) -> Result<Option<T>, Error> {
        for (number, span) in self.tape.spans.iter().enumerate() {
            self.team.run().budget.check()?;
            let page = self.tape.page(number)?;
            let mut vertices = span.vertices.clone().zip(0..);
            if let Some(found) = vertices.find_map(|(vertex, own)| visit(vertex, page.edges.successors(own))) {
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

    fn counterexample(&self, automaton: &Automaton, stutter: bool) -> Result<Option<Walk>, Error> {
        Sweeper { graph: *self, automaton, stutter }.lasso(&(0..self.structure.initial_count).collect())
    }

    fn before(&self, set: &FixedBitSet) -> Result<FixedBitSet, Error> {
        let mut found = FixedBitSet::with_capacity(self.vertex_count());
        self.find(|vertex, successors| {
            found.set(vertex as usize, successors.iter().any(|&to| set.contains(to as usize)));
            None::<()>
        })?;
        Ok(found)
    }

    fn until(&self, [hold, goal]: &[FixedBitSet; 2], weak: bool) -> Result<FixedBitSet, Error> {
        const FOUND: u32 = 0;
        const OPEN: u32 = 1;
        self.inside(hold, |sweeper| {
            let mut field = match weak {
                true => sweeper.survivors(&sweeper.automaton.groups[0], |vertex, _| hold[vertex as usize])?,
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

    fn always_reaches(&self, goal: &mut dyn Iterator<Item = Vertex>) -> Result<bool, Error> {
        let mut sets = [(); 2].map(|()| FixedBitSet::with_capacity(self.vertex_count()));
        sets[0].insert_range(..);
        sets[1].extend(goal.map(|vertex| vertex as usize));
        Ok(self.until(&sets, false)?.is_full())
    }

    fn step_to(&self, starts: &FixedBitSet, goal: &FixedBitSet) -> Result<Option<Walk>, Error> {
        self.find(|start, successors| {
            let choice = successors.iter().position(|&to| goal.contains(to as usize));
            choice.filter(|_| starts.contains(start as usize)).map(|_| Walk {
                start,
                choices: vec![choice],
                loop_start: None,
            })
        })
    }

    fn path_to(&self, starts: &FixedBitSet, [hold, goal]: &[FixedBitSet; 2]) -> Result<Option<Walk>, Error> {
        self.inside(hold, |sweeper| sweeper.path_to(starts, |vertex, _| goal[vertex as usize]))
    }

    fn lasso(&self, starts: &FixedBitSet, hold: &FixedBitSet) -> Result<Option<Walk>, Error> {
        self.inside(hold, |sweeper| sweeper.lasso(starts))
    }
}
