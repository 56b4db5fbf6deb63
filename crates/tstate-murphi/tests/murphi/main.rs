//! Murphi models of our own, with answers that were worked out by hand or by a naive search.

mod corpus;
mod errors;
mod formulas;
mod language;
mod properties;
mod symmetry;

use tstate::{AnyState, Error, Explorer, Report};
use tstate_murphi::{Murphi, Options};

const LOCK_SERVER: &str = include_str!("../../../../examples/murphi/lock_server.m");

fn parse(text: &str) -> Murphi {
    Options::new().parse("model.m", text).unwrap_or_else(|error| panic!("{error}"))
}

/// Checks the model's own properties, all of them.
fn check(murphi: &Murphi) -> Result<Report<AnyState>, Error> {
    Explorer::new(&murphi.model()).threads(1).keep_going().run()
}

fn counts(text: &str) -> (u64, u64) {
    let report = Explorer::new(&parse(text).model()).threads(1).count().unwrap();
    (report.states(), report.edges())
}

/// The model as it is interpreted, and as it is compiled where that is possible.
fn both_ways(text: &str) -> [Murphi; 2] {
    [u64::MAX, 0].map(|states| {
        Options::new().compile_after(states).parse("model.m", text).unwrap_or_else(|error| panic!("{error}"))
    })
}
