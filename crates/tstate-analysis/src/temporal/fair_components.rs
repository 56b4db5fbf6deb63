//! Finds the nodes of a product that lie on a loop which is accepted and fair.
//!
//! Such a loop stays in one accepting component of the automaton, so only that part of the product is built at a time.
//! Fairness is judged on the steps inside each of its components. One that enables a strongly fair set and never takes
//! it loses the nodes that enable the set, and what is left is split again, as in the emptiness test for Streett automata.

use rayon::prelude::*;
use tstate_core::{Budget, Reservation, Stop};

use super::automaton::AutomatonComponent;
use super::product::{Node, Product};
use super::tally::Tally;
use super::threads::Frames;
use crate::bits::{BLOCK_WORDS, Bits, ones};
use crate::components::{Components, components, components_within};
use crate::digraph::{BLOCK, Digraph, Meter, NO_VERTEX, Vertex, reserve};
use crate::grouping::split_mut;

/// Those of `candidates` that lie on an accepted, fair loop of candidates.
pub(super) fn fair_nodes(product: &Product, candidates: &Bits, budget: &Budget) -> Result<Bits, Stop> {
    let fair = product.node_set(budget)?;
    for group in &product.automaton.groups {
        let mut region = Region::new(product, group, |index| candidates.word(index), budget)?;
        while region.count > 0 {
            let again = Bits::new(region.words.len() * 64, budget)?;
            region.judge(&fair, &again, budget)?;
            let first_word = region.first_word;
            drop(region);
            region = Region::new(product, group, |index| again.word(index - first_word), budget)?;
        }
    }
    Ok(fair)
}

/// Some nodes of one group, each with a position.
pub(super) struct Region<'a> {
    product: &'a Product<'a>,
    group: &'a AutomatonComponent,
    first_word: usize,
    /// The members among 64 nodes, and how many members come before those.
    words: Vec<(u64, Vertex)>,
    count: Vertex,
    /// The members, by position. `None` if the region is much of the graph itself, and a position is a vertex.
    nodes: Option<Vec<Node>>,
    _memory: Reservation,
}

impl<'a> Region<'a> {
    /// The nodes of `group` that are in the set whose words `word` gives, and from which the automaton can stay in it.
    pub fn new(
        product: &'a Product<'a>,
        group: &'a AutomatonComponent,
        word: impl Fn(usize) -> u64 + Sync,
        budget: &Budget,
    ) -> Result<Self, Stop> {
        budget.check()?;
        let [first_word, end_word] =
            [group.states.start, group.states.end].map(|state| state as usize * product.stride / 64);
        let mut memory = reserve::<(u64, Vertex)>(budget, end_word - first_word)?;
        let nodes_of = |index: usize, bits: u64| {
            let first = product.node(index * 64);
            ones(0, bits).map(move |bit| Node { vertex: first.vertex + bit as Vertex, ..first })
        };
        let members = |index: usize| match word(index) {
            bits if bits == 0 || product.reads_steps => bits,
            bits => {
                let staying =
                    product.moves_of_word(product.node(index * 64)).filter(|(to, _)| group.states.contains(to));
                bits & staying.fold(0, |any, (_, open)| any | open)
            }
        };
        let indices = (first_word..end_word).into_par_iter().with_min_len(BLOCK_WORDS);
        let mut words: Vec<_> = indices.map(|index| (members(index), 0)).collect();
        let mut count: Vertex = 0;
        for (bits, before) in &mut words {
            *before = count;
            count = count.checked_add(bits.count_ones()).filter(|&count| count < NO_VERTEX - 1).ok_or(Stop::Memory)?;
        }

        // In a group of one state, every edge between two members is a step, and a repeat changes no component.
        if group.states.len() == 1
            && !product.reads_steps
            && 8 * count as usize >= product.structure.graph.vertex_count()
        {
            return Ok(Self { product, group, first_word, words, count, nodes: None, _memory: memory });
        }
        memory.grow(u64::from(count) * size_of::<Node>() as u64)?;
        let mut nodes = vec![Node::default(); count as usize];
        let lengths = words.chunks(BLOCK_WORDS).map(|block| block.iter().map(|w| w.0.count_ones() as usize).sum());
        split_mut(&mut nodes, lengths).into_par_iter().enumerate().for_each(|(block, piece)| {
            let found = (block * BLOCK_WORDS..words.len())
                .take(BLOCK_WORDS)
                .flat_map(|at| nodes_of(first_word + at, words[at].0));
            piece.iter_mut().zip(found).for_each(|(slot, node)| *slot = node);
        });
        Ok(Self { product, group, first_word, words, count, nodes: Some(nodes), _memory: memory })
    }

    /// The number of `node` in the region, if it is a member.
    #[inline]
    pub fn position(&self, node: Node) -> Option<Vertex> {
        let number = self.product.number(node);
        let &(bits, before) = self.words.get((number / 64).wrapping_sub(self.first_word))?;
        let bit = 1 << (number % 64);
        let position = || if self.nodes.is_some() { before + (bits & (bit - 1)).count_ones() } else { node.vertex };
        (bits & bit != 0).then(position)
    }

    #[inline]
    fn node(&self, position: Vertex) -> Node {
        let own = Node { vertex: position, state: self.group.states.start };
        self.nodes.as_ref().map_or(own, |nodes| nodes[position as usize])
    }

    /// The strongly connected components, over positions.
    pub fn components(&self, budget: &Budget) -> Result<Components, Stop> {
        match &self.nodes {
            Some(nodes) => components(&self.digraph(nodes, budget)?, budget),
            None => {
                let is_member = |vertex: Vertex| self.words[vertex as usize / 64].0 >> (vertex % 64) & 1 == 1;
                components_within(self.product.structure.graph, Some(&is_member), budget)
            }
        }
    }

    fn digraph(&self, nodes: &[Node], budget: &Budget) -> Result<Digraph, Stop> {
        let mut memory = reserve::<usize>(budget, nodes.len() + 1)?;
        let mut offsets = vec![0; nodes.len() + 1];
        let count = |(nodes, ends): (&[Node], &mut [usize])| {
            let mut total = 0;
            for (&node, end) in nodes.iter().zip(ends) {
                self.product.steps(node, |step| total += usize::from(self.position(step.to).is_some()));
                *end = total;
            }
            budget.check().map(|()| total)
        };
        let blocks = nodes.par_chunks(BLOCK).zip(offsets[1..].par_chunks_mut(BLOCK));
        let totals: Vec<usize> = blocks.map(count).collect::<Result<_, Stop>>()?;
        let mut starts = totals.clone();
        let edge_count = starts.iter_mut().fold(0, |start, slot| start + std::mem::replace(slot, start));

        memory.grow((edge_count * size_of::<Vertex>()) as u64)?;
        let mut targets = vec![0; edge_count];
        let pieces = split_mut(&mut targets, totals.into_iter());
        let blocks = (nodes.par_chunks(BLOCK), offsets[1..].par_chunks_mut(BLOCK), pieces, starts);
        blocks.into_par_iter().try_for_each(|(nodes, ends, piece, start)| {
            let mut filled = 0;
            for &node in nodes {
                self.product.steps(node, |step| {
                    if let Some(to) = self.position(step.to) {
                        piece[filled] = to;
                        filled += 1;
                    }
                });
            }
            ends.iter_mut().for_each(|end| *end += start);
            budget.check()
        })?;
        Ok(Digraph::from_parts(offsets, targets).holding(memory))
    }

    /// Adds the nodes of fair components to `fair`, and to `again` those that may yet form a smaller one.
    fn judge(&self, fair: &Bits, again: &Bits, budget: &Budget) -> Result<(), Stop> {
        let product = self.product;
        let components = self.components(budget)?;
        let members = components.members(budget)?;
        let inside = |node: Node, positions: &[Vertex]| {
            self.position(node).filter(|&position| components.of(position) == components.of(positions[0]))
        };
        let count = |tally: &mut Tally, positions: &[Vertex]| {
            for node in positions.iter().map(|&position| self.node(position)) {
                tally.visit(node.vertex, &[]);
                product.steps(node, |step| {
                    if inside(step.to, positions).is_some() {
                        tally.take(step, &[]);
                    }
                });
            }
        };
        let file = |tally: &Tally, positions: &[Vertex], frames: Option<&Frames>| {
            let nodes = positions.iter().map(|&position| self.node(position));
            if tally.is_settled() {
                fair.extend(nodes.map(|node| product.number(node)));
            } else if !tally.is_hopeless() {
                let frame = |member| frames.map_or(&[][..], |frames| frames.of(member));
                let kept = nodes.enumerate().filter(|&(member, node)| !tally.rules_out(node.vertex, frame(member)));
                again.extend(kept.map(|(_, node)| product.number(node) - 64 * self.first_word));
            }
        };
        let new_tally = || Tally::new(product, self.group);
        let judge_large = |positions: &[Vertex]| {
            let count_block = |mut tally, block| {
                count(&mut tally, block);
                budget.check().map(|()| tally)
            };
            let parts = positions.par_chunks(BLOCK).try_fold(new_tally, count_block);
            let tally = parts.try_reduce(new_tally, |a, b| Ok(a.merge(b)))?;
            positions.par_chunks(BLOCK).for_each(|block| file(&tally, block, None));
            Ok(())
        };
        let judge_one = |tally: &mut Tally, positions: &[Vertex]| {
            tally.clear();
            if product.structure.fairness.permutations.is_some() {
                let node = |member: usize| self.node(positions[member]);
                let member = |node| positions.binary_search(&inside(node, positions)?).ok();
                let frames = Frames::count(product, tally, positions.len(), node, member, budget)?;
                file(tally, positions, Some(&frames));
            } else if positions.len() > BLOCK {
                judge_large(positions)?;
            } else {
                count(tally, positions);
                file(tally, positions, None);
            }
            Ok(())
        };
        crate::digraph::blocks(0..components.count() as u32).try_for_each_init(new_tally, |tally, block| {
            let mut meter = Meter::new(budget);
            for positions in block.map(|component| members.of(component)) {
                if positions.len() > 1 || self.may_stay(self.node(positions[0])) {
                    judge_one(tally, positions)?;
                }
                meter.step(positions.len())?;
            }
            Ok(())
        })
    }

    /// Whether `node` is a member that may have a step to itself.
    #[inline]
    fn may_stay(&self, node: Node) -> bool {
        let has_loop = || self.product.structure.graph.successors(node.vertex).contains(&node.vertex);
        self.position(node).is_some() && (self.product.repeats(node.vertex) || has_loop())
    }
}
