//! Forward-backward search as passes over the vertices in order.
//!
//! A pass streams through the adjacency arrays and looks up only bits, which stay in cache. It follows any number of
//! edges that agree with its direction, so few are needed. Passes stop when they no longer pay, and what they have
//! found by then is still true.

use rayon::prelude::*;
use tstate_core::{Budget, Stop};

use super::part::Part;
use crate::bits::{BLOCK_WORDS, Bits, descending, ones};
use crate::digraph::BLOCK;

/// What sweeps have learnt about the component of one vertex.
pub(super) struct Giant {
    /// Every unsettled vertex that it reaches.
    pub(super) reached: Bits,
    /// Some of its members, often all.
    pub(super) core: Bits,
}

/// Searches from a vertex that is likely to lie in a large component, if there is one.
pub(super) fn giant(part: &Part, settled: &Bits, budget: &Budget) -> Result<Option<Giant>, Stop> {
    let sample = (0..part.len()).into_par_iter().step_by(61).filter(|&from| !settled.has(from));
    let edges = sample.flat_map_iter(|from| part.successors(from).map(move |to| (from, to)));
    let back_edges = edges.filter(|&(from, to)| to < from && !settled.has(to));
    let Some((from, pivot)) = back_edges.max_by_key(|(from, to)| from - to) else { return Ok(None) };
    // Short edges mean a narrow graph: sweeps would crawl, and a depth-first search stays in cache.
    if from - pivot < BLOCK {
        return Ok(None);
    }
    let reached = Bits::new(part.len(), budget)?;
    reached.insert(pivot);
    reached.close(false, budget, |index, bits, found| {
        for vertex in ones(index, bits) {
            part.successors(vertex).filter(|&to| !reached.has(to) && !settled.has(to)).for_each(|to| found.push(to));
        }
    })?;
    let core = backward(part, &reached, pivot, budget)?;
    Ok(Some(Giant { reached, core }))
}

fn backward(part: &Part, reached: &Bits, pivot: usize, budget: &Budget) -> Result<Bits, Stop> {
    let core = Bits::new(part.len(), budget)?;
    let words = part.len().div_ceil(64);
    let pull_word = |index: usize| {
        let open = descending(index, reached.word(index) & !core.word(index));
        open.filter(|&vertex| part.successors(vertex).any(|to| core.has(to)))
            .map(|vertex| core.insert_own(vertex))
            .count()
    };
    let pull_block = |first: usize| {
        budget.check().map(|()| (first..words.min(first + BLOCK_WORDS)).rev().map(pull_word).sum::<usize>())
    };
    core.insert_own(pivot);
    let total: usize = (0..words).map(|index| reached.word(index).count_ones() as usize).sum();
    let mut found = 1;
    // Each sweep reads every open vertex, so it must close a fair share of them, or promise to by its growth.
    for _ in 0..16 {
        let gained: usize = (0..words).step_by(BLOCK_WORDS).rev().par_bridge().map(pull_block).sum::<Result<_, _>>()?;
        let pays = gained > 2 * found || gained > (total - found) / 8;
        found += gained;
        if !pays {
            break;
        }
    }
    Ok(core)
}
