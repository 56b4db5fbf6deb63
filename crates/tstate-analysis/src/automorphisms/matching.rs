//! Looks for one automorphism that takes a given vertex to another.
//!
//! Two partitions are refined side by side, and the automorphism must take each left cell to the right cell at the same
//! position. As in saucy (Darga, Sakallah and Markov, 2008), once the larger cells are equal on both sides, the single
//! vertices settle the matter and the rest can stay fixed. A greedy attempt steers for that at the cost of what moves.
//! If it fails, an exhaustive search decides.

use ahash::AHashSet;
use tstate_core::Stop;

use super::generators::Generators;
use super::partition::{Cell, Partition, Refiner};
use crate::digraph::Vertex;

type Moves = Vec<(Vertex, Vertex)>;

/// One step of the first descent: `point` was taken out of `cell`, when the partition stood at `mark`.
pub(super) struct Level {
    pub(super) mark: usize,
    pub(super) point: Vertex,
    pub(super) cell: Cell,
    /// The size of the point's orbit, with the earlier points fixed.
    pub(super) orbit_len: u32,
}

pub(super) struct Matcher<'a> {
    refiner: Refiner<'a>,
    left: Partition,
    right: Partition,
    /// Where the two sides part.
    fork: usize,
    /// The identity, between checks.
    images: Vec<Vertex>,
}

/// A level of the exhaustive search.
struct Choice {
    mark: usize,
    events: Vec<u64>,
    current: Vertex,
    /// The rest of the cell, which is listed only once the first candidate has failed.
    untried: Vec<Vertex>,
    refuted: AHashSet<Vertex>,
}

impl<'a> Matcher<'a> {
    pub(super) fn new(refiner: Refiner<'a>, leaf: Partition) -> Self {
        let images = (0..leaf.order.len() as Vertex).collect();
        Self { refiner, left: leaf.clone(), right: leaf, fork: 0, images }
    }

    /// Goes back to `mark`, and fixes `point` on the left. Returns the size of its cell, and the log to match.
    pub(super) fn release(&mut self, mark: usize, point: Vertex) -> Result<(u32, Vec<u64>), Stop> {
        self.undo(mark);
        self.fork = mark;
        Ok((self.left.len(self.left.cell_of(point)), self.refiner.lead(&mut self.left, point)?))
    }

    /// An automorphism that takes the released point to `image` and fixes the earlier points, if there is one.
    pub(super) fn find(
        &mut self,
        image: Vertex,
        events: &[u64],
        deeper: &[Level],
        generators: &Generators,
    ) -> Result<Option<Moves>, Stop> {
        if !self.refiner.follow(&mut self.right, image, events)? {
            return Ok(None);
        }
        let mark = self.left.mark();
        let mut found = self.greedy()?;
        if found.is_none() {
            self.undo(mark);
            found = self.exhaustive(image, deeper, generators)?;
        }
        self.left.undo(mark);
        self.right.undo(self.fork);
        Ok(found)
    }

    fn undo(&mut self, mark: usize) {
        self.left.undo(mark);
        self.right.undo(mark);
    }

    fn differs(&self, vertex: Vertex) -> bool {
        self.left.cell_of(vertex) != self.right.cell_of(vertex)
    }

    /// The vertices that have come to be in different cells on the two sides since `mark`, some of them twice.
    fn differences(&self, mark: usize) -> impl Iterator<Item = Vertex> {
        let members = |cell| self.left.members(cell).iter().chain(self.right.members(cell));
        self.left.cells_since(mark).flat_map(members).copied().filter(|&vertex| self.differs(vertex))
    }

    /// The permutation that the cells of one vertex spell out, if no other cell differs and it is an automorphism.
    fn conclude(&mut self) -> Option<Moves> {
        let to_image = |vertex| match self.right.members(self.left.cell_of(vertex)) {
            &[image] => Some((vertex, image)),
            _ => None,
        };
        let mut moves: Moves = self.differences(self.fork).map(to_image).collect::<Option<_>>()?;
        moves.sort_unstable();
        moves.dedup();
        moves.iter().for_each(|&(from, to)| self.images[from as usize] = to);
        let holds = moves.iter().all(|&(from, _)| self.refiner.graph.is_preserved_at(from, &self.images));
        moves.iter().for_each(|&(from, _)| self.images[from as usize] = from);
        holds.then_some(moves)
    }

    /// Matches up only the vertices that differ, and never takes a match back.
    fn greedy(&mut self) -> Result<Option<Moves>, Stop> {
        let mut suspects: Vec<Vertex> = self.differences(self.fork).collect();
        while let Some(&suspect) = suspects.last() {
            if !self.differs(suspect) || self.left.len(self.left.cell_of(suspect)) == 1 {
                suspects.pop();
                continue;
            }
            let (vertex, guess) = self.guess(suspect);
            let mark = self.left.mark();
            let cell = self.left.cell_of(vertex);
            let events = self.refiner.lead(&mut self.left, vertex)?;
            if !self.refiner.follow(&mut self.right, guess, &events)? {
                let mut others = self.right.members(cell).to_vec().into_iter();
                loop {
                    let Some(other) = others.next() else { return Ok(None) };
                    if self.refiner.follow(&mut self.right, other, &events)? {
                        break;
                    }
                }
            }
            suspects.extend(self.differences(mark));
        }
        Ok(self.conclude())
    }

    /// A vertex and a likely image that bring `suspect` nearer to a cell of its own.
    fn guess(&self, suspect: Vertex) -> (Vertex, Vertex) {
        let on_left = self.left.cell_of(suspect);
        let on_right = self.right.cell_of(suspect);
        let stranger = |side: &Partition, cell| {
            *side.members(cell).iter().find(|&&vertex| self.differs(vertex)).expect("both sides have equally many")
        };
        match *self.left.members(on_right) {
            // Something maps to the suspect already, and a swap would end the matter.
            [source] if self.right.cell_of(source) == on_left => (suspect, source),
            [_, _, ..] if self.left.len(on_right) < self.left.len(on_left) => (stranger(&self.left, on_right), suspect),
            _ => (suspect, stranger(&self.right, on_left)),
        }
    }

    /// Repeats the first descent on the left, and tries every image for each of its points on the right.
    fn exhaustive(&mut self, image: Vertex, deeper: &[Level], generators: &Generators) -> Result<Option<Moves>, Stop> {
        let mut path: Vec<Choice> = Vec::new();
        'descend: loop {
            if let Some(moves) = self.conclude() {
                return Ok(Some(moves));
            }
            if let Some(level) = deeper.get(path.len()) {
                let mark = self.left.mark();
                let stays = self.right.cell_of(level.point) == level.cell;
                let current = if stays { level.point } else { self.right.members(level.cell)[0] };
                let events = self.refiner.lead(&mut self.left, level.point)?;
                let agrees = self.refiner.follow(&mut self.right, current, &events)?;
                path.push(Choice { mark, events, current, untried: Vec::new(), refuted: AHashSet::new() });
                if agrees {
                    continue;
                }
            }
            while let Some((choice, above)) = path.split_last_mut() {
                let fixed = above.iter().map(|choice| choice.current).chain([image]);
                if self.try_another(choice, &deeper[above.len()], fixed, generators)? {
                    continue 'descend;
                }
                self.left.undo(choice.mark);
                path.pop();
            }
            return Ok(None);
        }
    }

    /// Replaces a choice that has failed by the next one whose refinement agrees, if any is left.
    fn try_another(
        &mut self,
        choice: &mut Choice,
        level: &Level,
        fixed: impl Iterator<Item = Vertex>,
        generators: &Generators,
    ) -> Result<bool, Stop> {
        self.right.undo(choice.mark);
        // If any image works, a whole orbit of them does, so more failures than this rule out all.
        let most_failures = (self.right.len(level.cell) - level.orbit_len) as usize;
        if most_failures == 0 {
            return Ok(false);
        } else if choice.refuted.is_empty() {
            choice.untried = self.right.members(level.cell).to_vec();
        }
        let unusable: AHashSet<usize> = fixed.flat_map(|vertex| generators.moving(vertex)).map(|(g, _)| g).collect();
        loop {
            // An image fails together with its orbit under the generators that fix the images above.
            let mut orbit = vec![choice.current];
            choice.refuted.insert(choice.current);
            while let Some(vertex) = orbit.pop() {
                self.refiner.meter.step(0)?;
                let images = generators.moving(vertex).filter(|(generator, _)| !unusable.contains(generator));
                orbit.extend(images.map(|(_, image)| image).filter(|&image| choice.refuted.insert(image)));
            }
            let next = std::iter::from_fn(|| choice.untried.pop()).find(|vertex| !choice.refuted.contains(vertex));
            let Some(next) = next.filter(|_| choice.refuted.len() <= most_failures) else { return Ok(false) };
            choice.current = next;
            if self.refiner.follow(&mut self.right, next, &choice.events)? {
                return Ok(true);
            }
        }
    }
}
