//! Turns runs of vertices into their edges, which any number of threads can do at once.

use std::ops::Range;

use ahash::AHashMap;
use parking_lot::Mutex;
use tstate_core::action::{Action, ActionId};
use tstate_core::key::{Key, Keys};
use tstate_core::model::{Cursor, Model, Needs, Successors, blame, expand, guard};
use tstate_core::recent::Recent;
use tstate_core::{Budget, Error};

use super::edge_data::EdgeNumbers;
use super::numbering::Numbering;
use super::request::Request;
use crate::reductions::{AmpleChooser, Folder};
use crate::steps::step_truths;

/// An index into [`StateGraph::actions`](super::StateGraph::actions), or [`NO_LABEL`].
pub type Label = u32;

/// The label of a step that has no action.
pub const NO_LABEL: Label = Label::MAX;

const STATES_BETWEEN_CHECKS: usize = 64;

/// The edges of some consecutive vertices.
#[derive(Default)]
pub(super) struct Piece {
    /// The states that the edges lead to, less most repeats, and their numbers as far as they have any.
    pub keys: Keys,
    pub vertices: Vec<usize>,
    /// For each edge, an index into `keys`.
    pub targets: Vec<u32>,
    pub ends: Vec<usize>,
    /// The indices of the keys that have no number yet.
    pub unnumbered: Vec<usize>,
    pub labels: EdgeNumbers,
    pub permutations: Vec<u16>,
    pub dropped: Vec<(usize, Label)>,
    /// Where each probe is true: its number, a multiple of 64, and a bit for each vertex from that one on. After the
    /// probes' numbers come those of the conditions that are true on a vertex's repeat.
    pub truths: Vec<(usize, usize, u64)>,
    /// The conditions that are true on each edge.
    pub edge_truths: Vec<(usize, usize)>,
}

pub(super) struct Expander<'a> {
    model: &'a dyn Model,
    budget: &'a Budget,
    request: &'a Request<'a>,
    /// Labels in the order in which threads met them, which is why they are sorted at the end.
    actions: Mutex<AHashMap<ActionId, Label>>,
}

/// What one thread needs.
pub(super) struct Scratch<'a> {
    cursor: Box<dyn Cursor + 'a>,
    successors: Successors,
    labels: LabelCache,
    chooser: Option<AmpleChooser<'a>>,
    folder: Option<Folder<'a>>,
    folded: Keys,
    /// The target and the label of each edge of the piece so far.
    targets: Keys,
    edge_labels: Vec<Label>,
    recent: Recent<u32>,
    /// For each probe or condition, the bits that the piece has yet to be given.
    truths: Vec<u64>,
}

/// The labels that one thread has met. Most models have few, which all stay in `recent`.
struct LabelCache {
    recent: [Option<(ActionId, Label)>; 64],
    all: AHashMap<ActionId, Label>,
}

impl<'a> Expander<'a> {
    pub fn new(model: &'a dyn Model, budget: &'a Budget, request: &'a Request<'a>) -> Self {
        Self { model, budget, request, actions: Mutex::default() }
    }

    pub fn scratch(&self) -> Scratch<'a> {
        let Request { labels, probes, step_atoms, ample, folding, .. } = self.request;
        let asks_labels = probes.iter().any(|probe| probe.needs == Needs::Labels);
        Scratch {
            cursor: self.model.cursor(*labels || asks_labels || !step_atoms.is_empty() || ample.is_some()),
            successors: Successors::default(),
            labels: LabelCache { recent: [None; 64], all: AHashMap::new() },
            chooser: ample.map(|ample| ample.chooser()),
            folder: folding.map(|folding| folding.folder()),
            folded: Keys::default(),
            targets: Keys::default(),
            edge_labels: Vec::new(),
            recent: Recent::default(),
            truths: vec![0; probes.len() + step_atoms.len()],
        }
    }

    #[inline]
    fn label(&self, action: Option<ActionId>, known: &mut LabelCache) -> Label {
        let Some(action) = action else { return NO_LABEL };
        let slot = &mut known.recent[action.process.unwrap_or(0).wrapping_add(13 * action.name.0 as usize) % 64];
        if let Some((own, label)) = *slot
            && own == action
        {
            return label;
        }
        let label = *known.all.entry(action).or_insert_with(|| {
            let mut actions = self.actions.lock();
            let next = actions.len() as Label;
            *actions.entry(action).or_insert(next)
        });
        *slot = Some((action, label));
        label
    }

    pub fn fill(
        &self,
        piece: &mut Piece,
        sources: Range<usize>,
        numbering: &Numbering,
        scratch: &mut Scratch,
    ) -> Result<(), Error> {
        scratch.targets.clear();
        scratch.edge_labels.clear();
        piece.ends.clear();
        piece.permutations.clear();
        piece.dropped.clear();
        piece.truths.clear();
        piece.edge_truths.clear();
        let keys = &numbering.keys;
        let mut next_batch = sources.start;
        for source in sources.clone() {
            if source == next_batch {
                let mut upcoming = (source..sources.end).map(|at| keys.get(at));
                next_batch = source.saturating_add(scratch.cursor.announce(&mut upcoming));
            }
            if source % STATES_BETWEEN_CHECKS == 0 {
                self.budget.check()?;
            }
            let key = keys.get(source);
            expand(&mut *scratch.cursor, key, &mut scratch.successors)?;
            let recorded = guard(|| self.record(piece, source, key, numbering, scratch));
            recorded.flatten().map_err(|error| blame(error, &mut *scratch.cursor, key))?;
            if source % 64 == 63 || source + 1 == sources.end {
                let truths = scratch.truths.iter_mut().map(std::mem::take).enumerate().filter(|&(_, bits)| bits != 0);
                piece.truths.extend(truths.map(|(number, bits)| (number, source - source % 64, bits)));
            }
        }

        piece.labels.clear();
        piece.labels.extend(&scratch.edge_labels);
        scratch.recent.number(&scratch.targets, &mut piece.keys, &mut piece.targets);
        numbering.find_all(&piece.keys, &mut piece.vertices, &mut piece.unnumbered);
        Ok(())
    }

    /// Adds to `piece` all that is known of `vertex`, which `scratch` has just expanded.
    #[inline]
    fn record(
        &self,
        piece: &mut Piece,
        vertex: usize,
        key: Key,
        numbering: &Numbering,
        scratch: &mut Scratch,
    ) -> Result<(), Error> {
        let Request { labels: wants_labels, probes, step_atoms, stutter, .. } = self.request;
        let Scratch {
            cursor,
            successors,
            labels,
            chooser,
            folder,
            folded,
            targets: all_targets,
            edge_labels,
            truths,
            ..
        } = scratch;
        for (bits, probe) in truths.iter_mut().zip(probes) {
            *bits |= u64::from((probe.eval)(&**cursor, successors) != 0) << (vertex % 64);
        }
        let first_edge = all_targets.len();
        step_truths(step_atoms, *stutter, &**cursor, successors, |atom, step| match step {
            Some(position) => piece.edge_truths.push((atom, first_edge + position)),
            None => truths[probes.len() + atom] |= 1 << (vertex % 64),
        });

        let count = successors.keys.len();
        let ample = match chooser {
            Some(chooser) => chooser.put_first(&**cursor, successors, Some(vertex))?,
            None => count,
        };
        let mut targets = &successors.keys;
        if let Some(folder) = folder {
            folder.audit(key, vertex)?;
            folded.clear();
            targets.iter().try_for_each(|key| folder.fold(key, folded, &mut piece.permutations))?;
            targets = folded;
        }
        // Every cycle has an edge that does not lead to a higher number, so each has a state that puts nothing off. All
        // the lower numbers have been given by now, whatever the other threads are doing.
        let leads_back = |key: Key| numbering.find(key, key.head()).is_some_and(|target| target <= vertex);
        if ample == count || targets.iter().take(ample).any(leads_back) {
            all_targets.append(targets);
        } else {
            targets.iter().take(ample).for_each(|key| all_targets.push(key));
        }
        piece.ends.push(all_targets.len());

        if *wants_labels {
            edge_labels.extend(successors.actions[..count].iter().map(|&action| self.label(action, labels)));
        }
        for index in count..count + successors.dropped {
            piece.dropped.push((vertex, self.label(successors.actions.get(index).copied().flatten(), labels)));
        }
        Ok(())
    }

    /// The action of each label that has been handed out.
    pub fn actions(&self) -> Vec<Action> {
        let mut ids: Vec<_> = self.actions.lock().iter().map(|(&id, &label)| (label, id)).collect();
        ids.sort_unstable_by_key(|&(label, _)| label);
        ids.into_iter().map(|(_, id)| self.model.names().action(id)).collect()
    }

    /// Gives the next label to `action`, as an earlier run did.
    pub fn add_action(&self, action: &Action) {
        let mut actions = self.actions.lock();
        let next = actions.len() as Label;
        actions.insert(self.model.names().id(action), next);
    }

    /// The actions in order, and the position there of each label that was handed out.
    pub fn sorted_actions(&self) -> (Vec<Action>, Vec<Label>) {
        let names = self.model.names();
        let mut actions: Vec<_> = self.actions.lock().iter().map(|(&id, &label)| (names.action(id), label)).collect();
        actions.sort_unstable();
        let mut sorted = vec![NO_LABEL; actions.len()];
        (0..).zip(&actions).for_each(|(position, (_, label))| sorted[*label as usize] = position);
        (actions.into_iter().map(|(action, _)| action).collect(), sorted)
    }
}
