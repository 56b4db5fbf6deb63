//! Builds a graph whose states are shared among processes. In each round, every process expands some of its own, and
//! asks the owners of their successors for their numbers.

use rayon::prelude::*;
use tstate_core::Error;
use tstate_core::action::Action;
use tstate_core::key::Keys;
use tstate_core::peers::garbled;
use tstate_core::record::{self, Records};

use super::builder::Builder;
use super::expander::{Expander, Piece};
use super::targets::NO_NUMBER;
use crate::team::Team;

/// It is fixed, so that the numbers depend only on how many processes there are.
const ROUND_STATES: usize = 4096;

impl Builder<'_> {
    pub fn number_shared(&mut self, expander: &Expander, team: &Team) -> Result<(), Error> {
        let mut pieces: Vec<Piece> = (0..team.run().threads.count()).map(|_| Piece::default()).collect();
        while team.any(self.expanded() < self.numbering.len())? {
            let sources = self.expanded()..self.numbering.len().min(self.expanded() + ROUND_STATES);
            let size = sources.len().div_ceil(pieces.len()).max(64);
            let pieces = &mut pieces[..sources.len().div_ceil(size)];
            let fill = |(index, piece): (usize, &mut Piece)| {
                let first = sources.start + index * size;
                expander.fill(piece, first..sources.end.min(first + size), &self.numbering, &mut expander.scratch())
            };
            match &mut *pieces {
                [] => {}
                [only] => fill((0, only))?,
                all => team.run().threads.pool()?.install(|| all.par_iter_mut().enumerate().try_for_each(fill))?,
            }

            let mut questions = vec![Vec::new(); team.count()];
            for piece in &*pieces {
                for &index in &piece.unnumbered {
                    record::append(&mut questions[team.owner_of_key(piece.keys.heads()[index])], piece.keys.get(index));
                }
            }
            let questions = team.exchange(questions)?;
            let answers = questions.iter().map(|records| self.answer(records, team)).collect::<Result<_, _>>()?;
            let mut answers: Vec<_> = team.exchange_numbers(answers)?.into_iter().map(Vec::into_iter).collect();
            for piece in pieces {
                piece.vertices.iter_mut().filter(|own| **own != NO_NUMBER).for_each(|own| *own = team.vertex(*own));
                for index in piece.unnumbered.drain(..) {
                    let owner = team.owner_of_key(piece.keys.heads()[index]);
                    piece.vertices[index] = answers[owner].next().ok_or_else(garbled)? as usize;
                }
                self.append(piece)?;
            }
            self.flush()?;
        }
        Ok(())
    }

    /// The vertices of the keys in `records`, which are this process's own.
    fn answer(&mut self, records: &[u8], team: &Team) -> Result<Vec<u64>, Error> {
        let mut keys = Keys::default();
        Records(records).for_each(|key| keys.push(key));
        let mut vertices = vec![NO_NUMBER as u64; keys.len()];
        self.number(&keys, &Vec::from_iter(0..keys.len()), |index, local| vertices[index] = team.vertex(local) as u64)?;
        Ok(vertices)
    }
}

/// The actions that any process has, in order.
pub(super) fn all_actions(own: &[Action], team: &Team) -> Result<Vec<Action>, Error> {
    let parts: Vec<_> = own.iter().map(|action| (action.name(), action.process())).collect();
    let mut all = Vec::new();
    for bytes in team.gather(serde_json::to_vec(&parts).map_err(|_| garbled())?)? {
        let parts: Vec<(String, Option<usize>)> = serde_json::from_slice(&bytes).map_err(|_| garbled())?;
        all.extend(
            parts.iter().map(|(name, process)| process.map_or(Action::new(name), |own| Action::new((name, own)))),
        );
    }
    all.sort_unstable();
    all.dedup();
    Ok(all)
}
