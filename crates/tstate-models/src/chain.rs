//! A line of states, which shows what one level of a search costs.

use tstate::{Sink, Spec, System};

/// 0 → 1 → … → `length` − 1, where it properly ends.
#[derive(Clone, Copy, Debug)]
pub struct Chain {
    length: u32,
}

impl Chain {
    /// A chain of `length` states.
    pub fn new(length: u32) -> Self {
        Self { length }
    }
}

impl System for Chain {
    type State = u32;

    fn init(&self, out: &mut Sink<u32>) {
        if self.length > 0 {
            out.push(0);
        }
    }

    #[inline]
    fn succ(&self, &position: &u32, out: &mut Sink<u32>) {
        if position + 1 < self.length {
            out.step("next", position + 1);
        }
    }

    fn is_proper_end(&self, &position: &u32) -> bool {
        position + 1 == self.length
    }

    fn declare<'a>(&'a self, spec: &mut Spec<'a, u32>) {
        spec.identity(format!("chain:{}", self.length))
            .no_assertions()
            .proposition("last", |position| self.is_proper_end(position))
            .invariant("in-range", |&position| position < self.length)
            .action("next");
    }
}
