//! Renames interchangeable actors: their places in the row, the ends of their messages, and the ids that parts mark.

use std::ops::Range;

use tstate_core::reductions::renamable::Derived;
use tstate_core::reductions::symmetric::{Marks, Place, mix};

use super::memo::Memo;
use super::parts::{Envelope, Parts, Process, Table};
use super::protocol::Protocol;
use super::state::{ACTORS, CRASHED, HISTORY, INBOX, State, TIMERS};
use crate::{Error, Renamable, Renaming, Signer, Symmetric};

/// What a permutation makes of each node is remembered, unless there are more permutations than this.
const MAX_PERMUTATIONS: usize = 720;

/// Actors that can be permuted. The first has the id 0.
#[derive(Clone)]
pub struct Sort {
    pub name: &'static str,
    pub actors: Range<usize>,
    pub is_ring: bool,
}

pub struct Symmetry<'a, P> {
    protocol: &'a P,
    sorts: Vec<Sort>,
    permutations: Option<Table<smallvec::SmallVec<[usize; 8]>>>,
    /// From a permutation and a column, and a number in that column, to the image.
    images: Memo,
}

impl<'a, P> Symmetry<'a, P>
where
    P: Protocol<Local: Symmetric, Message: Symmetric, Timer: Symmetric, History: Symmetric>,
{
    pub fn new(protocol: &'a P, sorts: Vec<Sort>, parts: &Parts<P>) -> Self {
        let factors = |sort: &Sort| if sort.is_ring { sort.actors.len() } else { 1 }..=sort.actors.len();
        let order = sorts.iter().flat_map(factors).fold(1, usize::saturating_mul);
        let permutations = (order <= MAX_PERMUTATIONS).then(|| Table::new(&parts.size_bytes));
        Self { protocol, sorts, permutations, images: Memo::new(parts.size_bytes.clone()) }
    }

    /// The sort of `actor`, and its id there.
    fn id(&self, actor: usize) -> Option<(usize, usize)> {
        let sort = self.sorts.iter().position(|sort| sort.actors.contains(&actor))?;
        Some((sort, actor - self.sorts[sort].actors.start))
    }

    fn image(&self, actor: usize, renaming: &Renaming) -> usize {
        self.id(actor).map_or(actor, |(sort, id)| self.sorts[sort].actors.start + renaming.image(sort, id))
    }

    fn sign_actor(&self, actor: usize, role: u64, signer: &mut Signer) -> u64 {
        self.id(actor).map_or(mix(role, actor as u64), |id| signer.relate(role, &[id]))
    }

    /// The image of the node or history `number` in `column`.
    fn rename(&self, parts: &Parts<P>, column: usize, number: u32, renaming: &Renaming) -> Result<u32, Error> {
        let Some(nodes) = parts.nodes.get(column) else {
            return parts.history(parts.histories[number].renamed(Marks::NONE, renaming));
        };
        let actor = self.image(column, renaming);
        let Process { local, timers, is_crashed, .. } = &parts.processes[nodes[number].process];
        let local = local.renamed(Marks::NONE, renaming);
        let timers = timers.renamed(Marks::NONE, renaming);
        let process = parts.process(Process { actor, local, timers, is_crashed: *is_crashed })?;
        let inbox = parts.inbox(&nodes[number]).iter().map(|&envelope| {
            let Envelope { from, channel, message, .. } = &parts.envelopes[envelope];
            let message = message.renamed(Marks::NONE, renaming);
            // The channel may depend on an id in the message.
            let channel = if parts.network.is_ordered { self.protocol.channel(&message) } else { *channel };
            parts.envelope(Envelope { to: actor, from: self.image(*from, renaming), channel, message })
        });
        Ok(parts.node(process, inbox.collect::<Result<_, _>>()?))
    }

    /// What renaming does to the number at `path`, apart from moving its actor.
    fn inner_place(path: &[usize]) -> Option<Place> {
        match path {
            [HISTORY, rest @ ..] => Renamable::<P::History>::place(&Derived, rest),
            [ACTORS, _, rest @ ..] => Renamable::<P::Local>::place(&Derived, rest),
            [_] | [INBOX | TIMERS | CRASHED, _] => Some(Place::default()),
            _ => None,
        }
    }
}

impl<P> Renamable<State<P>> for Symmetry<'_, P>
where
    P: Protocol<Local: Symmetric, Message: Symmetric, Timer: Symmetric, History: Symmetric>,
{
    fn renamed(&self, state: &State<P>, renaming: &Renaming) -> State<P> {
        let permutation = self.permutations.as_ref().map(|table| table.number(renaming.new_of.into()));
        let mut image = state.clone();
        for (column, &number) in state.row.iter().enumerate() {
            let rename = || {
                let renamed = self.rename(state.parts(), column, number, renaming);
                renamed.unwrap_or_else(|error| std::panic::resume_unwind(Box::new(error)))
            };
            image.row[self.image(column, renaming)] = match permutation {
                Some(permutation) => {
                    self.images.get_or(permutation * state.row.len() as u32 + column as u32, number, rename)
                }
                None => rename(),
            };
        }
        image
    }

    /// Representatives, and so checkpoints, depend on these digests: they never change.
    fn sign(&self, state: &State<P>, signer: &mut Signer) {
        let parts = state.parts();
        for actor in state.numbers() {
            let Process { local, timers, is_crashed, .. } = state.process(actor);
            signer.group(|signer| {
                let local = mix(local.sign(Marks::NONE, 1, signer), timers.sign(Marks::NONE, 2, signer));
                mix(mix(local, (*is_crashed).into()), self.sign_actor(actor, 3, signer))
            });
            for queue in parts.inbox(state.node(actor)).chunk_by(|&one, &two| parts.channel(one) == parts.channel(two))
            {
                for (position, &envelope) in (0..).zip(queue) {
                    let Envelope { from, message, .. } = &parts.envelopes[envelope];
                    // In an unordered network the position comes from the ids.
                    let position = if parts.network.is_ordered { position } else { 0 };
                    signer.group(|signer| {
                        let ends = mix(self.sign_actor(*from, 4, signer), self.sign_actor(actor, 5, signer));
                        mix(mix(ends, position), message.sign(Marks::NONE, 6, signer))
                    });
                }
            }
        }
        state.history().sign(Marks::NONE, 7, signer);
    }

    fn moved(&self, path: &[usize], renaming: &Renaming) -> Option<Vec<usize>> {
        let (start, rest) = match *path {
            [HISTORY, ref rest @ ..] => (vec![HISTORY], Renamable::<P::History>::moved(&Derived, rest, renaming)?),
            [ACTORS, actor, ref rest @ ..] => {
                (vec![ACTORS, self.image(actor, renaming)], Renamable::<P::Local>::moved(&Derived, rest, renaming)?)
            }
            [field, actor] => (vec![field, self.image(actor, renaming)], Vec::new()),
            [field] => (vec![field], Vec::new()),
            _ => return None,
        };
        Some([start, rest].concat())
    }

    fn sort_of(&self, path: &[usize]) -> Option<&str> {
        Self::inner_place(path)?.id
    }

    /// A place can say that an index is an id, but not that it is an id plus something.
    fn place(&self, path: &[usize]) -> Option<Place> {
        let mut place = Self::inner_place(path)?;
        if let [ACTORS..=CRASHED, _, rest @ ..] = path {
            let [Sort { name, actors: Range { start: 0, .. }, .. }] = self.sorts[..] else { return None };
            place.indices.push((rest.len(), name));
        }
        Some(place)
    }
}
