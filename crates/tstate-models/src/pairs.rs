//! A sequential program as a control-flow graph, in which a failed assertion is a jump to an error node.
//!
//! ```text
//! for (i = 0; i < n; i++)
//!     for (j = i + 1; j < n; j++) {
//!         assert(i < j && j < n);
//!         visited++;
//!     }
//! ```

use tstate::{Pack, Sink, Spec, System};

/// The program that visits each pair 0 ≤ i < j < n.
#[derive(Clone, Copy, Debug)]
pub struct Pairs {
    n: u32,
    off_by_one: bool,
}

/// A node of the control-flow graph.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Pack)]
#[non_exhaustive]
pub enum Node {
    /// The test of the outer loop.
    Outer,
    /// The test of the inner loop.
    Inner,
    /// The assertion.
    Assert,
    /// The body, after the assertion.
    Visit,
    /// The end of the program.
    Done,
    /// Where a failed assertion leads.
    Error,
}

/// The program counter and the variables.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Pack)]
#[non_exhaustive]
pub struct State {
    /// The node that runs next.
    pub pc: Node,
    /// The outer index.
    pub i: u32,
    /// The inner index.
    pub j: u32,
    /// The number of pairs visited.
    pub visited: u32,
}

impl Pairs {
    /// The correct program.
    pub fn new(n: u16) -> Self {
        Self { n: n.into(), off_by_one: false }
    }

    /// The program whose inner loop tests `j <= n`.
    pub fn off_by_one(n: u16) -> Self {
        Self { off_by_one: true, ..Self::new(n) }
    }
}

impl System for Pairs {
    type State = State;

    fn init(&self, out: &mut Sink<State>) {
        out.push(State { pc: Node::Outer, i: 0, j: 0, visited: 0 });
    }

    fn succ(&self, &s: &State, out: &mut Sink<State>) {
        let State { pc, i, j, visited } = s;
        let inner_goes_on = if self.off_by_one { j <= self.n } else { j < self.n };
        match pc {
            Node::Outer if i < self.n => out.step("enter_outer", State { pc: Node::Inner, j: i + 1, ..s }),
            Node::Outer => out.step("leave_outer", State { pc: Node::Done, ..s }),
            Node::Inner if inner_goes_on => out.step("enter_inner", State { pc: Node::Assert, ..s }),
            Node::Inner => out.step("leave_inner", State { pc: Node::Outer, i: i + 1, ..s }),
            Node::Assert if i < j && j < self.n => out.step("pass", State { pc: Node::Visit, ..s }),
            Node::Assert => out.step("fail", State { pc: Node::Error, ..s }),
            Node::Visit => out.step("visit", State { pc: Node::Inner, j: j + 1, visited: visited + 1, ..s }),
            Node::Done | Node::Error => {}
        }
    }

    fn is_proper_end(&self, s: &State) -> bool {
        s.pc == Node::Done
    }

    fn declare<'a>(&'a self, spec: &mut Spec<'a, State>) {
        let pairs = self.n * self.n.saturating_sub(1) / 2;
        spec.identity(format!("pairs{}:{}", if self.off_by_one { "-off-by-one" } else { "" }, self.n))
            .no_assertions()
            .proposition("done", |s| s.pc == Node::Done)
            .proposition("error", |s| s.pc == Node::Error)
            .invariant("no-error", |s| s.pc != Node::Error)
            .reachable("visits-every-pair", move |s| s.pc == Node::Done && s.visited == pairs)
            .deadlock_free();
        for name in ["enter_outer", "leave_outer", "enter_inner", "leave_inner", "pass", "fail", "visit"] {
            spec.action(name);
        }
    }
}
