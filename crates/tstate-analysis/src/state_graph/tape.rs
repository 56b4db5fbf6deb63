//! A graph's edges in pages that are read in order: from disk, or from the memory of one process of several.

use std::ops::Range;
use std::sync::Arc;

use tstate_core::store::{Block, Disk};
use tstate_core::{Error, Reservation, Run};

use super::edge_data::EdgeNumbers;
use super::expander::{Label, NO_LABEL};
use super::targets::Targets;
use crate::team::{from_bytes, to_bytes};

/// The edges of some consecutive vertices of one process.
pub struct Page {
    first_vertex: usize,
    offsets: Vec<usize>,
    targets: Targets,
    labels: EdgeNumbers,
}

impl Page {
    /// The numbers within the page of the edges of the vertex that its process knows as `local`.
    #[inline]
    pub(crate) fn edges(&self, local: usize) -> Range<usize> {
        self.offsets[local - self.first_vertex]..self.offsets[local - self.first_vertex + 1]
    }

    /// The vertex of the whole graph that `edge` leads to, or [`NO_NUMBER`](super::NO_NUMBER) beyond a limit.
    #[inline]
    pub(crate) fn target(&self, edge: usize) -> usize {
        self.targets.get(edge)
    }
}

enum Stored {
    InMemory(Arc<Page>),
    OnDisk { block: Block, edge_count: usize, target_bytes: usize },
}

/// Where a page lies among the vertices and edges of its process.
#[derive(Clone)]
pub(crate) struct Span {
    pub vertices: Range<usize>,
    pub first_edge: usize,
}

/// The edges of one process's vertices. Every process has the same number of pages.
pub struct Tape {
    pub(crate) spans: Vec<Span>,
    pages: Vec<Stored>,
    pub(super) vertex_count: usize,
    pub(super) edge_count: usize,
    /// The label for each number that a page has.
    pub(super) labels: Vec<Label>,
    disk: Option<Arc<Disk>>,
    memory: Reservation,
}

impl Tape {
    pub(super) fn new(run: &Run) -> Result<Self, Error> {
        let disk = run.options.spill.as_ref().map(|directory| Disk::alone(directory, &run.budget)).transpose()?;
        let memory = run.budget.nothing_yet();
        Ok(Self {
            spans: Vec::new(),
            pages: Vec::new(),
            vertex_count: 0,
            edge_count: 0,
            labels: Vec::new(),
            disk,
            memory,
        })
    }

    pub(super) fn push(&mut self, offsets: &[usize], targets: &Targets, labels: EdgeNumbers) -> Result<(), Error> {
        const INDEX_BYTES: usize = 256;
        let first_vertex = self.vertex_count;
        self.vertex_count += offsets.len() - 1;
        self.spans.push(Span { vertices: first_vertex..self.vertex_count, first_edge: self.edge_count });
        self.edge_count += targets.len();
        let mut bytes = INDEX_BYTES;
        self.pages.push(match self.disk.as_ref().filter(|_| u32::try_from(targets.len()).is_ok()) {
            Some(disk) => {
                let offsets: Vec<_> = offsets.iter().map(|&offset| offset as u32).collect();
                let mut image: Vec<_> = to_bytes(&offsets).collect();
                targets.write(&mut image);
                labels.write(&mut image);
                Stored::OnDisk {
                    block: disk.write(&image)?,
                    edge_count: targets.len(),
                    target_bytes: targets.size_bytes(),
                }
            }
            None => {
                bytes += size_of_val(offsets) + targets.size_bytes() + labels.size_bytes();
                Stored::InMemory(Arc::new(Page {
                    first_vertex,
                    offsets: offsets.into(),
                    targets: targets.clone(),
                    labels,
                }))
            }
        });
        Ok(self.memory.grow(bytes as u64)?)
    }

    pub(crate) fn vertex_count(&self) -> usize {
        self.vertex_count
    }

    pub(crate) fn page(&self, number: usize) -> Result<Arc<Page>, Error> {
        let (block, edge_count, target_bytes) = match &self.pages[number] {
            Stored::InMemory(page) => return Ok(page.clone()),
            Stored::OnDisk { block, edge_count, target_bytes } => (block, *edge_count, *target_bytes),
        };
        let mut image = Vec::new();
        block.read_all(&mut image)?;
        let (offsets, rest) = image.split_at(size_of::<u32>() * (self.spans[number].vertices.len() + 1));
        let (targets, labels) = rest.split_at(target_bytes);
        let offsets = from_bytes(offsets).into_iter().map(|offset| offset as usize).collect();
        let first_vertex = self.spans[number].vertices.start;
        let targets = Targets::read(targets, edge_count);
        Ok(Arc::new(Page { first_vertex, offsets, targets, labels: EdgeNumbers::read(labels, edge_count) }))
    }

    /// The label of an edge of `page`.
    #[inline]
    pub(crate) fn label(&self, page: &Page, edge: usize) -> Label {
        self.labels.get(page.labels.get(edge) as usize).copied().unwrap_or(NO_LABEL)
    }
}
