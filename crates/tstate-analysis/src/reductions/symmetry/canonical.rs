//! Finds the one representative of a state's class, by individualisation and refinement (McKay, 1981).
//!
//! Ids are sorted by signatures that do not depend on their names. Tied ids that the state cannot tell apart at all
//! are left in any order. Only for other ties is each id tried first in turn, and the least result wins; even then, a
//! choice that proves to be an image of an earlier one is not followed up. A signature only guides the order, so two
//! that collide cost time and change no answer.

use std::ops::Range;

use ahash::AHashMap;
use tstate_core::Error;
use tstate_core::key::{Key, Keys, OwnedKey};
use tstate_core::reductions::symmetric::{Renaming, Signer, Sort, mix};
use tstate_core::reductions::{Reducible, Renamer};

use super::group::{Permutation, class_size, id_count};
use super::subgroup::Subgroup;
use crate::reductions::sample::wrong;

/// How many representatives a thread remembers. That saves time, and changes no result.
const RECENT: usize = 4096;

/// The ids in order, in cells of those that are still tied.
#[derive(Clone, Default)]
struct Partition {
    order: Vec<usize>,
    /// For each id, where its cell starts.
    colours: Vec<usize>,
    /// How many rings have been given their rotation.
    rings_turned: usize,
}

impl Partition {
    /// The cell that starts at `start`.
    #[inline]
    fn cell(&self, start: usize) -> Range<usize> {
        start..start + self.order[start..].iter().take_while(|&&id| self.colours[id] == start).count()
    }

    /// Whether no two ids are tied. The order then gives the representative, and nothing has to be tried.
    #[inline]
    fn is_discrete(&self) -> bool {
        self.order.iter().enumerate().all(|(position, &id)| self.colours[id] == position)
    }

    fn untie(&mut self, positions: Range<usize>) {
        positions.for_each(|position| self.colours[self.order[position]] = position);
    }
}

/// The least state below a partition.
struct Least {
    key: OwnedKey,
    /// The order of the ids that gives it.
    order: Vec<usize>,
    /// Factors of the number of automorphisms that keep the partition.
    automorphisms: Vec<usize>,
}

enum Node {
    Leaf(OwnedKey),
    /// A cell whose ids must each be tried first.
    Tie(Range<usize>),
}

pub struct Canonicaliser<'a> {
    renamer: Box<dyn Renamer + 'a>,
    sorts: &'a [Sort],
    rings: Vec<Range<usize>>,
    /// The classes of ids that may be exchanged. The id at each position is renamed to the one that is there in this.
    classes: Partition,
    root: Partition,
    /// Representatives, by their heads.
    recent: AHashMap<u64, OwnedKey>,
    occurrences: Vec<(usize, u64)>,
    signatures: Vec<u64>,
    new_of: Vec<usize>,
    old_of: Vec<usize>,
}

/// The renamer's state under `renaming`.
#[inline]
pub fn renamed<'r>(renamer: &'r mut dyn Renamer, renaming: &Renaming) -> Result<Key<'r>, Error> {
    renamer.renamed(renaming).map_err(|error| wrong(format!("renaming ids gives no valid state: {}", error.message())))
}

impl<'a> Canonicaliser<'a> {
    pub fn new(declared: &'a dyn Reducible) -> Self {
        Self::within(declared, &Subgroup::whole(declared.sorts()))
    }

    /// For the classes of states under `subgroup`.
    pub fn within(declared: &'a dyn Reducible, subgroup: &Subgroup) -> Self {
        let sorts = declared.sorts();
        let count = id_count(sorts);
        let (order, cells) = subgroup.cells(sorts);
        let mut colours = vec![0; count];
        for Sort { ids, .. } in &cells {
            order[ids.clone()].iter().for_each(|&id| colours[id] = ids.start);
        }
        Self {
            renamer: declared.renamer(),
            sorts,
            rings: cells.into_iter().filter(|cell| cell.ring && cell.ids.len() > 1).map(|cell| cell.ids).collect(),
            classes: Partition { order, colours, rings_turned: 0 },
            root: Partition::default(),
            recent: AHashMap::new(),
            occurrences: Vec::new(),
            signatures: vec![0; count],
            new_of: vec![0; count],
            old_of: vec![0; count],
        }
    }

    pub fn representative(&mut self, key: Key) -> Result<OwnedKey, Error> {
        Ok(self.least(key)?.key)
    }

    /// What takes `key` to its representative, in words.
    pub fn explain(&mut self, key: Key) -> Result<String, Error> {
        if self.sorts.is_empty() {
            return Ok("the canonical form".into());
        }
        Ok(format!("renaming {}", Permutation::sorting(self.sorts, &self.least(key)?.order).describe(self.sorts)))
    }

    /// Appends the representatives of `successors` to `out`. Gives the size of the
    /// class of `source`, or 0 if that cannot be known.
    pub fn successors<'k>(
        &mut self,
        source: Key,
        successors: impl Iterator<Item = Key<'k>>,
        out: &mut Keys,
    ) -> Result<u128, Error> {
        let own = self.least(source)?;
        self.renamer.audit()?;
        for key in successors {
            if key == source { out.push(own.key.key()) } else { _ = self.fold(key, out)? }
        }
        Ok(if self.sorts.is_empty() { 0 } else { class_size(self.sorts, &own.automorphisms) })
    }

    /// Appends the representative of `key` to `out`, and gives what each id becomes there. That depends on `key` alone.
    pub fn fold(&mut self, key: Key, out: &mut Keys) -> Result<&[usize], Error> {
        if self.sorts.is_empty() || !self.rings.is_empty() {
            let least = self.least(key)?;
            out.push(least.key.key());
            self.name(&least.order);
            return Ok(&self.new_of);
        }
        let mut root = self.start(key);
        // Many steps lead to one class, so sorting alone often gives a representative whose ties were tested before.
        self.name(&root.order);
        let renaming = Renaming { sorts: self.sorts, new_of: &self.new_of, old_of: &self.old_of };
        let sorted = renamed(&mut *self.renamer, &renaming)?;
        if root.is_discrete() || self.recent.get(&sorted.head()).is_some_and(|known| known.key() == sorted) {
            out.push(sorted);
        } else {
            let sorted = sorted.owned();
            let sorting = root.order.clone();
            let Least { key, order, .. } = self.search(&mut root)?;
            // The same as if the representative had been remembered.
            self.name(if key == sorted { &sorting } else { &order });
            out.push(key.key());
            if self.recent.len() == RECENT {
                self.recent.clear();
            }
            self.recent.insert(key.key().head(), key);
        }
        self.root = root;
        Ok(&self.new_of)
    }

    fn least(&mut self, key: Key) -> Result<Least, Error> {
        if self.sorts.is_empty() {
            self.renamer.load(key);
            return Ok(Least {
                key: self.renamer.canonical_form()?.owned(),
                order: Vec::new(),
                automorphisms: Vec::new(),
            });
        }
        let mut root = self.start(key);
        let least = if self.rings.is_empty() && root.is_discrete() && root.order.is_sorted() {
            Ok(Least { key: key.owned(), order: root.order.clone(), automorphisms: Vec::new() })
        } else {
            self.search(&mut root)
        };
        self.root = root;
        least
    }

    /// Loads `key`, and gives what signatures alone say of its ids.
    fn start(&mut self, key: Key) -> Partition {
        self.renamer.load(key);
        let mut root = std::mem::take(&mut self.root);
        root.order.clone_from(&self.classes.order);
        root.colours.clone_from(&self.classes.colours);
        self.refine(&mut root);
        root
    }

    /// Splits cells by signature, for as long as that tells more ids apart.
    fn refine(&mut self, partition: &mut Partition) {
        loop {
            self.occurrences.clear();
            let sorts = self.sorts;
            let colours = &partition.colours[..];
            let occurrences = &mut self.occurrences;
            let mut signer = Signer { sorts, colours, occurrences, linked: false };
            self.renamer.sign(&mut signer);
            let linked = signer.linked;
            let signatures = &mut self.signatures;
            signatures.fill(0);
            for &(id, place) in &self.occurrences {
                signatures[id] = signatures[id].wrapping_add(mix(place, 0));
            }

            let mut cell = 0..0;
            let mut split = false;
            let mut tied = false;
            while cell.end < partition.order.len() {
                cell = partition.cell(cell.end);
                let Partition { order, colours, .. } = partition;
                order[cell.clone()].sort_unstable_by_key(|&id| signatures[id]);
                for position in cell.start + 1..cell.end {
                    let previous = order[position - 1];
                    let id = order[position];
                    let is_tied = signatures[previous] == signatures[id];
                    colours[id] = if is_tied { colours[previous] } else { position };
                    (split, tied) = (split | !is_tied, tied | is_tied);
                }
            }
            if !(split && tied && linked) {
                return;
            }
        }
    }

    /// Sets the renaming that gives each id the name of its position in `order`.
    #[inline]
    fn name(&mut self, order: &[usize]) {
        for (&id, &name) in order.iter().zip(&self.classes.order) {
            self.new_of[id] = name;
            self.old_of[name] = id;
        }
    }

    /// The state under that renaming.
    fn in_order(&mut self, order: &[usize]) -> Result<Key<'_>, Error> {
        self.name(order);
        renamed(&mut *self.renamer, &Renaming { sorts: self.sorts, new_of: &self.new_of, old_of: &self.old_of })
    }

    /// Unties the cells whose order makes no difference, up to the first where it does.
    fn settle(&mut self, partition: &mut Partition, automorphisms: &mut Vec<usize>) -> Result<Node, Error> {
        if let Some(ring) = self.rings.get(partition.rings_turned) {
            return Ok(Node::Tie(partition.cell(ring.start)));
        }
        let key = self.in_order(&partition.order)?.owned();
        let mut cell = 0..0;
        while cell.end < partition.order.len() {
            cell = partition.cell(cell.end);
            if !self.is_free(&mut partition.order, cell.clone(), key.key())? {
                // The order no longer gives `key`, so a later cell could look free by undoing that change.
                return Ok(Node::Tie(cell));
            }
            automorphisms.extend(2..=cell.len());
            partition.untie(cell.clone());
        }
        Ok(Node::Leaf(key))
    }

    /// Whether every order of `cell` gives `key`. One swap and one rotation generate them all.
    fn is_free(&mut self, order: &mut [usize], cell: Range<usize>, key: Key) -> Result<bool, Error> {
        let mut free = true;
        if cell.len() > 1 {
            order.swap(cell.start, cell.start + 1);
            free = self.in_order(order)? == key;
        }
        if free && cell.len() > 2 {
            order[cell].rotate_left(1);
            free = self.in_order(order)? == key;
        }
        Ok(free)
    }

    /// `parent`, with the id at `position` put first in `cell`.
    fn choose(&mut self, parent: &Partition, cell: &Range<usize>, position: usize) -> Partition {
        let mut child = parent.clone();
        if let Some(ring) = self.rings.get(parent.rings_turned) {
            let first = parent.order[position];
            child.order.splice(ring.clone(), (first..ring.end).chain(ring.start..first));
            child.untie(ring.clone());
            child.rings_turned += 1;
        } else {
            child.order.swap(cell.start, position);
            child.order[cell.start + 1..cell.end].iter().for_each(|&id| child.colours[id] = cell.start + 1);
        }
        self.refine(&mut child);
        child
    }

    fn first_leaf(&mut self, mut partition: Partition) -> Result<OwnedKey, Error> {
        loop {
            match self.settle(&mut partition, &mut Vec::new())? {
                Node::Leaf(key) => return Ok(key),
                Node::Tie(cell) => partition = self.choose(&partition, &cell, cell.start),
            }
        }
    }

    fn search(&mut self, partition: &mut Partition) -> Result<Least, Error> {
        let mut automorphisms = Vec::new();
        let cell = match self.settle(partition, &mut automorphisms)? {
            Node::Leaf(key) => return Ok(Least { key, order: partition.order.clone(), automorphisms }),
            Node::Tie(cell) => cell,
        };
        // For each kind of choice: a leaf below it, the least state below it, and how many choices are of that kind.
        // Two choices with an equal leaf are images of each other, so they have the same least state.
        let mut kinds: Vec<(OwnedKey, Least, usize)> = Vec::new();
        for position in cell.clone() {
            let mut child = self.choose(partition, &cell, position);
            let leaf = self.first_leaf(child.clone())?;
            match kinds.iter_mut().find(|(other, ..)| *other == leaf) {
                Some((.., count)) => *count += 1,
                None => kinds.push((leaf, self.search(&mut child)?, 1)),
            }
        }
        kinds.sort_by(|a, b| a.1.key.cmp(&b.1.key));
        let best = kinds.iter().take_while(|(_, least, _)| least.key == kinds[0].1.key);
        automorphisms.push(best.map(|(.., count)| count).sum());
        let mut least = kinds.swap_remove(0).1;
        least.automorphisms.append(&mut automorphisms);
        Ok(least)
    }
}
