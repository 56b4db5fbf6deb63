//! Termination detection on a ring, after Dijkstra, Feijen and van Gasteren's note EWD840 (1983).

use tstate::{BitSet, Int, Pack, Sink, Spec, System};

pub(crate) const MAX_NODES: usize = 16;

type Node = Int<0, { MAX_NODES as i32 - 1 }>;

const MASTER: Node = Node::new(0);

/// Nodes that wake each other, while node 0 sends a token round the ring to learn whether all are passive. A node that
/// wakes a higher one turns black, and spoils the probe that passes it.
#[derive(Clone, Copy, Debug)]
pub struct Ewd840 {
    nodes: usize,
}

/// The active nodes, the black ones, and the token.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Pack)]
pub struct State {
    active: BitSet<Node>,
    black: BitSet<Node>,
    token_at: Node,
    token_black: bool,
}

impl State {
    fn is_detected(&self) -> bool {
        self.token_at == MASTER && !self.token_black && !self.black.contains(&MASTER) && !self.active.contains(&MASTER)
    }

    /// Dijkstra's invariant: the nodes that the token has passed are passive, unless this probe is bound to fail.
    fn probe_is_sound(&self) -> bool {
        self.active.iter().all(|node| node <= self.token_at)
            || self.black.iter().any(|node| node <= self.token_at)
            || self.token_black
    }
}

impl Ewd840 {
    /// A ring of up to 16 nodes. More ends a run with an error.
    pub fn new(nodes: usize) -> Self {
        Self { nodes }
    }

    fn subsets(&self) -> impl Iterator<Item = BitSet<Node>> {
        let nodes = Node::first(self.nodes.min(MAX_NODES + 1));
        (0..1u32 << nodes.len()).map(move |bits| nodes.clone().filter(|node| bits >> node.get() & 1 == 1).collect())
    }
}

impl System for Ewd840 {
    type State = State;

    fn init(&self, out: &mut Sink<State>) {
        let rings = self.subsets().flat_map(|active| self.subsets().map(move |black| (active, black)));
        out.extend(rings.flat_map(|(active, black)| {
            Node::first(self.nodes).map(move |token_at| State { active, black, token_at, token_black: true })
        }));
    }

    fn succ(&self, s: &State, out: &mut Sink<State>) {
        let holder = s.token_at;
        let is_spoilt = s.token_black || s.black.contains(&holder);
        let black = s.black - BitSet::from([holder]);
        if holder == MASTER && is_spoilt {
            out.step("probe", State { black, token_at: Node::new(self.nodes as i32 - 1), token_black: false, ..*s });
        }
        if holder != MASTER && (is_spoilt || !s.active.contains(&holder)) {
            out.step(("pass", holder), State { black, token_at: holder - 1, token_black: is_spoilt, ..*s });
        }
        for node in s.active {
            for woken in Node::first(self.nodes).filter(|&other| other != node) {
                let mut next = *s;
                next.active.insert(woken);
                next.black.extend((woken > node).then_some(node));
                out.step(("wake", node), next);
            }
            out.step(("rest", node), State { active: s.active - BitSet::from([node]), ..*s });
        }
    }

    fn is_proper_end(&self, s: &State) -> bool {
        s.is_detected()
    }

    fn declare<'a>(&'a self, spec: &mut Spec<'a, State>) {
        spec.identity(format!("ewd840:{}", self.nodes))
            .no_assertions()
            .proposition("terminated", |s| s.active.is_empty())
            .proposition("detected", State::is_detected)
            .proposition("all_white", |s| s.black.is_empty())
            .invariant("no-false-detection", |s| !s.is_detected() || s.active.is_empty())
            .invariant("probe-is-sound", State::probe_is_sound)
            .ltl("termination-is-detected", "G (terminated -> F detected)")
            .ctl("colours-never-change", "AG ((all_white -> AX all_white) && (!all_white -> AX !all_white))")
            .weak_fair(if self.nodes > 1 { "probe, pass" } else { "probe" });
    }
}
