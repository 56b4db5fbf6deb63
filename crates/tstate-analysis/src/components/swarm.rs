//! Small components, found by a depth-first search on every thread at once.
//!
//! The searches share only the set of settled vertices, which each passes over. One may therefore see part of a
//! component settled and take the rest for a whole. But whoever first settled any of it had seen none of it settled, so
//! had found all of it, and the least label wins. Nothing else is ordered, so every access is relaxed.

use std::ops::Range;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use ahash::AHashMap;
use rayon::prelude::*;
use tstate_core::{Budget, Stop};

use super::part::Part;
use crate::bits::Bits;
use crate::digraph::{BLOCK, Meter, reserve};

/// Several threads may go through the same component, so a search that has this many vertices open gives up.
const MOST_OPEN: usize = 1 << 13;

/// Settles whole components, and labels their vertices with the least of each. Says whether none is left.
pub(super) fn settle(part: &Part, settled: &Bits, labels: &mut [u32], budget: &Budget) -> Result<bool, Stop> {
    let _memory = reserve::<AtomicU32>(budget, part.len())?;
    let least: Vec<_> = (0..part.len() as u32).into_par_iter().map(AtomicU32::new).collect();
    let new_search = || Search {
        part,
        settled,
        least: &least,
        path: Vec::new(),
        open: Vec::new(),
        positions: AHashMap::new(),
        meter: Meter::new(budget),
    };
    // From the top down most successors are settled already, so the searches stay shallow and read memory in order.
    let ended = (0..part.len()).step_by(BLOCK).rev().par_bridge().try_for_each_init(new_search, |search, first| {
        (first..part.len().min(first + BLOCK)).rev().try_for_each(|root| search.visit(root))
    });
    if let Err(End::Limit(stop)) = ended {
        return Err(stop);
    }
    labels
        .par_iter_mut()
        .enumerate()
        .with_min_len(BLOCK)
        .filter(|&(vertex, _)| settled.has(vertex))
        .for_each(|(vertex, label)| *label = least[vertex].load(Relaxed));
    Ok(ended.is_ok())
}

enum End {
    TooLarge,
    Limit(Stop),
}

struct Frame {
    edges: Range<usize>,
    /// Its place among the open vertices, and the lowest place that it is known to reach.
    position: usize,
    low: usize,
}

struct Search<'a> {
    part: &'a Part<'a>,
    settled: &'a Bits,
    least: &'a [AtomicU32],
    path: Vec<Frame>,
    /// The vertices that this search has entered, whose component is not complete, and where each is in that list.
    open: Vec<u32>,
    positions: AHashMap<u32, usize>,
    meter: Meter,
}

impl Search<'_> {
    #[inline]
    fn visit(&mut self, root: usize) -> Result<(), End> {
        self.meter.step(0).map_err(End::Limit)?;
        if self.settled.has(root) || self.settle_if_alone(root) { Ok(()) } else { self.search(root) }
    }

    #[inline]
    fn settle_if_alone(&self, vertex: usize) -> bool {
        let is_alone = self.part.successors(vertex).all(|to| to == vertex || self.settled.has(to));
        if is_alone {
            self.settled.insert(vertex);
        }
        is_alone
    }

    fn enter(&mut self, vertex: usize) -> Result<Frame, End> {
        let position = self.open.len();
        let edges = self.part.graph.edges(self.part.vertices.start + vertex as u32);
        self.meter.step(edges.len()).map_err(End::Limit)?;
        self.open.push(vertex as u32);
        self.positions.insert(vertex as u32, position);
        if position < MOST_OPEN { Ok(Frame { edges, position, low: position }) } else { Err(End::TooLarge) }
    }

    fn search(&mut self, root: usize) -> Result<(), End> {
        let part = self.part;
        let mut frame = self.enter(root)?;
        loop {
            while let Some(edge) = frame.edges.next() {
                let to = (part.graph.target(edge) - part.vertices.start) as usize;
                if to >= part.len() || self.settled.has(to) {
                    continue;
                }
                if let Some(&position) = self.positions.get(&(to as u32)) {
                    frame.low = frame.low.min(position);
                } else if !self.settle_if_alone(to) {
                    let next = self.enter(to)?;
                    self.path.push(std::mem::replace(&mut frame, next));
                }
            }
            if frame.low == frame.position {
                self.close(frame.position);
            }
            let Some(parent) = self.path.pop() else { return Ok(()) };
            frame = Frame { low: parent.low.min(frame.low), ..parent };
        }
    }

    /// Settles the open vertices from `position` on, which are one component.
    fn close(&mut self, position: usize) {
        let least = self.open[position..].iter().copied().fold(u32::MAX, u32::min);
        for vertex in self.open.drain(position..) {
            self.positions.remove(&vertex);
            if vertex != least {
                self.least[vertex as usize].fetch_min(least, Relaxed);
            }
            self.settled.insert(vertex as usize);
        }
    }
}
