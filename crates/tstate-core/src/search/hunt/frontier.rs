//! The states that a search has yet to look at, and the way to each, in bounded memory.

use std::collections::{BTreeMap, VecDeque};

use crate::key::{Key, OwnedKey};

/// A node, its place in a queue that has slack, and its new number while the frontier is pruned.
const NODE_BYTES: u64 = 48;

/// What the allocator adds to the bytes of a wide key.
const ALLOCATION_BYTES: u64 = 24;

/// A queue of its own, for one value of the guide.
const QUEUE_BYTES: u64 = 160;

const NO_NODE: u32 = u32::MAX;

#[derive(Clone, Copy)]
pub struct NodeId(u32);

struct Node {
    key: OwnedKey,
    /// It is always an earlier node.
    parent: u32,
    depth: u32,
}

impl Node {
    fn bytes(&self) -> u64 {
        NODE_BYTES + if let OwnedKey::Wide(bytes) = &self.key { bytes.len() as u64 + ALLOCATION_BYTES } else { 0 }
    }
}

/// The lowest guide comes first. Among equals it is the newest, so that with no guide the search is depth-first.
#[derive(Default)]
pub struct Frontier {
    nodes: Vec<Node>,
    node_bytes: u64,
    queues: BTreeMap<i128, VecDeque<u32>>,
    takes_oldest: bool,
}

impl Frontier {
    /// Empties it for a new search, which is breadth-first among equals if it `takes_oldest`.
    pub fn reset(&mut self, takes_oldest: bool) {
        self.nodes.clear();
        self.node_bytes = 0;
        self.queues.clear();
        self.takes_oldest = takes_oldest;
    }

    pub fn bytes(&self) -> u64 {
        self.node_bytes + QUEUE_BYTES * self.queues.len() as u64
    }

    pub fn push(&mut self, key: Key, parent: Option<NodeId>, guide: i128) {
        let depth = parent.map_or(0, |parent| self.nodes[parent.0 as usize].depth + 1);
        let node = Node { key: key.owned(), parent: parent.map_or(NO_NODE, |parent| parent.0), depth };
        self.queues.entry(guide).or_default().push_back(self.nodes.len() as u32);
        self.node_bytes += node.bytes();
        self.nodes.push(node);
    }

    pub fn pop(&mut self) -> Option<NodeId> {
        self.pop_with_guide().map(|(_, node)| NodeId(node))
    }

    fn pop_with_guide(&mut self) -> Option<(i128, u32)> {
        let mut best = self.queues.first_entry()?;
        let guide = *best.key();
        let queue = best.get_mut();
        let node = if self.takes_oldest { queue.pop_front() } else { queue.pop_back() };
        if queue.is_empty() {
            best.remove();
        }
        Some((guide, node?))
    }

    pub fn key(&self, node: NodeId) -> Key<'_> {
        self.nodes[node.0 as usize].key.key()
    }

    pub fn depth(&self, node: NodeId) -> u64 {
        self.nodes[node.0 as usize].depth.into()
    }

    /// The states from an initial one to `end`.
    pub fn path(&self, end: NodeId) -> Vec<OwnedKey> {
        let node = |id: u32| self.nodes.get(id as usize);
        let way_back = std::iter::successors(node(end.0), |child| node(child.parent));
        let mut path: Vec<_> = way_back.map(|node| node.key.clone()).collect();
        path.reverse();
        path
    }

    /// Forgets all but the best `bytes` of the waiting states, and the ways to those. Every [`NodeId`] becomes void.
    /// Says whether any waiting state was lost.
    pub fn prune(&mut self, bytes: u64) -> bool {
        let mut kept = BTreeMap::<i128, VecDeque<u32>>::new();
        let mut kept_bytes = 0;
        // Any number but `NO_NODE` marks a node that stays.
        let mut numbers = vec![NO_NODE; self.nodes.len()];
        while kept_bytes + QUEUE_BYTES * kept.len() as u64 <= bytes
            && let Some((guide, node)) = self.pop_with_guide()
        {
            let queue = kept.entry(guide).or_default();
            if self.takes_oldest {
                queue.push_back(node)
            } else {
                queue.push_front(node)
            }
            kept_bytes += self.nodes[node as usize].bytes();
            let mut ancestor = node;
            while numbers.get(ancestor as usize) == Some(&NO_NODE) {
                numbers[ancestor as usize] = 0;
                ancestor = self.nodes[ancestor as usize].parent;
            }
        }
        let mut old = 0;
        let mut new = 0;
        self.nodes.retain_mut(|node| {
            let stays = numbers[old] != NO_NODE;
            if stays {
                numbers[old] = new;
                new += 1;
                node.parent = numbers.get(node.parent as usize).copied().unwrap_or(NO_NODE);
            }
            old += 1;
            stays
        });
        kept.values_mut().flatten().for_each(|node| *node = numbers[*node as usize]);
        self.node_bytes = self.nodes.iter().map(Node::bytes).sum();
        !std::mem::replace(&mut self.queues, kept).is_empty()
    }
}
