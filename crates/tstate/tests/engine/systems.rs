//! Small systems for the tests.

use tstate::{Pack, Sink, System};

/// A system that starts at 0 and whose successors a closure gives.
pub struct Steps<F>(pub F);

pub fn steps<F: Fn(u32, &mut Sink<u32>) + Sync>(succ: F) -> Steps<F> {
    Steps(succ)
}

impl<F: Fn(u32, &mut Sink<u32>) + Sync> System for Steps<F> {
    type State = u32;

    fn init(&self, out: &mut Sink<u32>) {
        out.push(0);
    }

    fn succ(&self, state: &u32, out: &mut Sink<u32>) {
        self.0(*state, out);
    }
}

/// Action `flip(i)` flips bit `i`.
pub fn bits(count: u32) -> impl System<State = u32> {
    steps(move |x, out| (0..count).for_each(|bit| out.step(("flip", bit), x ^ 1 << bit)))
}

/// 0 → 1 → … → `last`.
pub fn chain(last: u32) -> impl System<State = u32> {
    steps(move |x, out| out.extend((x < last).then_some(x + 1)))
}

/// The model of the checkpoint pitfalls: 1,009 states, 2,018 edges, depth 14.
pub fn modular() -> impl System<State = u32> {
    steps(|x, out| {
        out.step("a", (3 * x + 1) % 1009);
        out.step("b", (x + 7) % 1009);
    })
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Pack)]
pub struct Node {
    pub id: u16,
    /// A function of `id`, which makes the state a word, a few words, or longer than a page.
    pub padding: Vec<u8>,
}

/// A seeded random graph, from a long thin one to a short wide one.
#[derive(Debug)]
pub struct Random {
    seed: u64,
    initial: Vec<u16>,
    edges: Vec<Vec<u16>>,
}

impl Random {
    pub fn new(seed: u64, most_states: u16) -> Self {
        let mut random = fastrand::Rng::with_seed(seed);
        let count = random.u16(1..=most_states);
        let degree = random.usize(2..7);
        let reach = if random.bool() { count } else { random.u16(2..200) };
        let initial = (0..random.usize(1..5)).map(|_| random.u16(..count.min(reach))).collect();
        let edges = (0..count).map(|from| {
            let targets = 0..random.usize(..=degree).max(random.usize(..2));
            targets.map(|_| ((u32::from(from) + u32::from(random.u16(..reach))) % u32::from(count)) as u16).collect()
        });
        Self { seed, initial, edges: edges.collect() }
    }

    fn node(&self, id: u16) -> Node {
        let len = match self.seed % 4 {
            0 => 0,
            1 => 9 + id % 7,
            2 => id % 12,
            _ => {
                if id % 512 == 7 {
                    5000
                } else {
                    id % 9
                }
            }
        };
        Node { id, padding: vec![id as u8; len.into()] }
    }
}

impl System for Random {
    type State = Node;

    fn init(&self, out: &mut Sink<Node>) {
        out.extend(self.initial.iter().map(|&id| self.node(id)));
    }

    fn succ(&self, node: &Node, out: &mut Sink<Node>) {
        for (index, &id) in self.edges[usize::from(node.id)].iter().enumerate() {
            match index % 3 {
                0 => out.step(("go", index), self.node(id)),
                1 => out.push(self.node(id)),
                _ => out.step(format!("to{}", id % 3), self.node(id)),
            }
        }
    }

    fn is_proper_end(&self, node: &Node) -> bool {
        node.id.is_multiple_of(2)
    }
}

/// The model of the frozen checkpoints, so it never changes. It has both short and long states.
pub struct Sample;

impl System for Sample {
    type State = Node;

    fn init(&self, out: &mut Sink<Node>) {
        out.push(Node { id: 0, padding: Vec::new() });
    }

    fn succ(&self, node: &Node, out: &mut Sink<Node>) {
        for (process, id) in [(3 * node.id + 1) % 101, (node.id + 7) % 101].into_iter().enumerate() {
            out.step(("go", process), Node { id, padding: vec![id as u8; usize::from(id % 11)] });
        }
    }
}
