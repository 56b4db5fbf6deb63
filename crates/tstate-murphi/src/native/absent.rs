//! Takes the compiler's place where there is none, so that every routine is interpreted.

use crate::ir::Host;
use crate::program::Program;

pub enum Native {}

impl Native {
    pub fn compile(_: &Program) -> Option<Self> {
        None
    }

    pub fn run(&self, _: usize, _: &mut [u64], _: Host) -> i64 {
        match *self {}
    }
}
