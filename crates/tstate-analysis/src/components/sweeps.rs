//! Trimming and forward-backward search as passes over the vertices in order.
//!
//! A pass streams through the adjacency arrays and looks up only bits, which stay in cache. It follows any number of
//! edges that agree with its direction, so few are needed. Passes stop when they no longer pay, and what they have
//! found by then is still true.

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use rayon::prelude::*;
use tstate_core::{Budget, Stop};

use super::Part;
use crate::digraph::{BLOCK, reserve};

/// A set of vertices that only grows. A stale read merely puts off a discovery, and joining a parallel loop publishes
/// every write, so all accesses are relaxed.
pub(super) struct Marks(Vec<AtomicU64>);

impl Marks {
    pub(super) fn new(len: usize) -> Self {
        Self((0..len.div_ceil(64)).map(|_| AtomicU64::new(0)).collect())
    }

    #[inline]
    pub(super) fn word(&self, index: usize) -> u64 {
        self.0[index].load(Relaxed)
    }

    #[inline]
    pub(super) fn has(&self, vertex: usize) -> bool {
        self.word(vertex / 64) >> (vertex % 64) & 1 == 1
    }

    /// Adds a vertex whose word no other thread is writing.
    #[inline]
    pub(super) fn add_own(&self, vertex: usize) {
        self.0[vertex / 64].store(self.word(vertex / 64) | 1 << (vertex % 64), Relaxed);
    }

    #[inline]
    fn add_shared(&self, vertex: usize) {
        self.0[vertex / 64].fetch_or(1 << (vertex % 64), Relaxed);
    }
}

/// The vertices whose bits are set in word `index`, from the highest down.
#[inline]
pub(super) fn descending(index: usize, mut bits: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let bit = bits.checked_ilog2()?;
        bits ^= 1 << bit;
        Some(index * 64 + bit as usize)
    })
}

/// Settles, and labels with itself, each vertex that leads only to itself and to higher vertices settled in this way.
pub(super) fn trim(part: &Part, settled: &Marks, labels: &mut [u32], budget: &Budget) -> Result<(), Stop> {
    let blocker = |vertex: usize| part.successors(vertex).find(|&to| to != vertex && !settled.has(to));
    let wave_len = 8 * BLOCK * rayon::current_num_threads();
    for (wave, labels) in labels.chunks_mut(wave_len).enumerate().rev() {
        budget.check()?;
        let (start, end) = (wave * wave_len, wave * wave_len + labels.len());
        let trim_block = |(block, labels): (usize, &mut [u32])| {
            let (first, mut waiting) = (start + block * BLOCK, Vec::new());
            for vertex in (first..first + labels.len()).rev() {
                match blocker(vertex) {
                    None => {
                        settled.add_own(vertex);
                        labels[vertex - first] = vertex as u32;
                    }
                    Some(to) if (vertex..end).contains(&to) => waiting.push(vertex),
                    Some(_) => {}
                }
            }
            waiting
        };
        // One vertex left behind by a race would hold up all of its ancestors.
        let waiting: Vec<Vec<usize>> = labels.par_chunks_mut(BLOCK).enumerate().map(trim_block).collect();
        for &vertex in waiting.iter().rev().flatten().filter(|&&vertex| blocker(vertex).is_none()) {
            settled.add_own(vertex);
            labels[vertex - start] = vertex as u32;
        }
        // In a giant component nothing can be trimmed, and the depth-first search loses little on the rest.
        if labels.len() == wave_len && (start / 64..end / 64).all(|index| settled.word(index) == 0) {
            break;
        }
    }
    Ok(())
}

/// What sweeps have learnt about the component of one vertex.
pub(super) struct Giant {
    /// Every unsettled vertex that it reaches.
    pub(super) reached: Marks,
    /// Some of its members, often all.
    pub(super) core: Marks,
}

/// Searches from a vertex that is likely to lie in a large component, if there is one.
pub(super) fn giant(part: &Part, settled: &Marks, budget: &Budget) -> Result<Option<Giant>, Stop> {
    let sample = (0..part.len()).step_by(61).filter(|&from| !settled.has(from));
    let edges = sample.flat_map(|from| part.successors(from).map(move |to| (from, to)));
    let back_edges = edges.filter(|&(from, to)| to < from && !settled.has(to));
    let Some((from, pivot)) = back_edges.max_by_key(|(from, to)| from - to) else { return Ok(None) };
    // Short edges mean a narrow graph: sweeps would crawl, and a depth-first search stays in cache.
    if from - pivot < BLOCK {
        return Ok(None);
    }
    let reached = forward(part, settled, pivot, budget)?;
    let core = backward(part, &reached, pivot, budget)?;
    Ok(Some(Giant { reached, core }))
}

/// Runs `visit` on blocks of words, started in the order given, and adds up its results.
fn sweep(
    words: usize,
    downward: bool,
    budget: &Budget,
    visit: impl Fn(Range<usize>) -> usize + Sync,
) -> Result<usize, Stop> {
    const WORDS: usize = BLOCK / 64;
    let count = words.div_ceil(WORDS);
    let starts = (0..count).map(|block| WORDS * if downward { count - 1 - block } else { block });
    starts.par_bridge().map(|start| budget.check().map(|()| visit(start..words.min(start + WORDS)))).sum()
}

fn forward(part: &Part, settled: &Marks, pivot: usize, budget: &Budget) -> Result<Marks, Stop> {
    let (reached, expanded) = (Marks::new(part.len()), Marks::new(part.len()));
    let words = reached.0.len();
    let pending = |index: usize| reached.word(index) & !expanded.word(index);
    let is_new = |&to: &usize| !reached.has(to) && !settled.has(to);
    let expand_word = |index: usize| {
        let mut count = 0;
        while let bits @ 1.. = pending(index) {
            let vertex = index * 64 + bits.trailing_zeros() as usize;
            expanded.add_own(vertex);
            part.successors(vertex).filter(is_new).for_each(|to| reached.add_shared(to));
            count += 1;
        }
        count
    };
    reached.add_own(pivot);
    // A sweep that expands less than a vertex a word spends its time looking, so only a few of those are allowed.
    let mut idle_sweeps = 0;
    while idle_sweeps < 32 {
        match sweep(words, false, budget, |block| block.map(expand_word).sum())? {
            0 => return Ok(reached),
            count => idle_sweeps += usize::from(count < words),
        }
    }

    let _memory = reserve::<u32>(budget, part.len())?;
    let mut stack: Vec<u32> =
        (0..words).flat_map(|index| descending(index, pending(index))).map(|v| v as u32).collect();
    let mut steps = 0;
    while let Some(vertex) = stack.pop() {
        for to in part.successors(vertex as usize).filter(is_new) {
            reached.add_own(to);
            stack.push(to as u32);
        }
        steps += 1;
        if steps % BLOCK == 0 {
            budget.check()?;
        }
    }
    Ok(reached)
}

fn backward(part: &Part, reached: &Marks, pivot: usize, budget: &Budget) -> Result<Marks, Stop> {
    let core = Marks::new(part.len());
    let pull_word = |index: usize| {
        let open = descending(index, reached.word(index) & !core.word(index));
        open.filter(|&vertex| part.successors(vertex).any(|to| core.has(to))).map(|vertex| core.add_own(vertex)).count()
    };
    core.add_own(pivot);
    let total: usize = (0..reached.0.len()).map(|index| reached.word(index).count_ones() as usize).sum();
    let mut found = 1;
    // Each sweep reads every open vertex, so it must close a fair share of them, or promise to by its growth.
    for _ in 0..16 {
        let gained = sweep(core.0.len(), true, budget, |block| block.rev().map(pull_word).sum())?;
        let pays = gained > 2 * found || gained > (total - found) / 8;
        found += gained;
        if !pays {
            break;
        }
    }
    Ok(core)
}
