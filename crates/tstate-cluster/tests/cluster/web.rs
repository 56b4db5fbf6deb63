//! A seeded random system, with states of one word or several.

use tstate::{Pack, Sink, System};

#[derive(Clone, Debug, PartialEq, Pack)]
pub struct Node {
    pub id: u32,
    padding: Vec<u32>,
}

#[derive(Clone, Copy, Debug)]
pub struct Web {
    pub seed: u64,
    pub nodes: u32,
    pub wide: bool,
}

impl Web {
    fn node(&self, id: u32) -> Node {
        Node { id, padding: vec![id; if self.wide { id as usize % 5 } else { 0 }] }
    }
}

impl System for Web {
    type State = Node;

    fn init(&self, out: &mut Sink<Node>) {
        out.extend((0..4 + self.seed as u32 % 3).rev().map(|id| self.node(id % self.nodes)));
    }

    fn succ(&self, node: &Node, out: &mut Sink<Node>) {
        let mut random = fastrand::Rng::with_seed(self.seed << 32 | u64::from(node.id));
        for process in 0..random.usize(..6) {
            out.step(("hop", process), self.node(random.u32(..self.nodes)));
        }
    }
}
