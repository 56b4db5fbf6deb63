//! A sequential program is a transition system too: a state is the program counter and the variables, and an assertion
//! is a jump to an error node. The model is `crates/tstate-models/src/pairs.rs`.

use tstate::{Error, Explorer};
use tstate_models::pairs::{Node, Pairs};

/// Prints the story.
pub fn main() -> Result<(), Error> {
    println!("Two nested loops visit each pair 0 <= i < j < 10. The one dead end is a proper end, so no deadlock:");
    let report = Explorer::new(&Pairs::new(10))
        .invariant("never at the error node", |s| s.pc != Node::Error)
        .maximum("pairs visited", |s| s.visited.into())
        .deadlock_free()
        .run()?;
    println!("{report}");

    println!("\nNow let the inner loop test j <= n by mistake, with n = 3:");
    let report =
        Explorer::new(&Pairs::off_by_one(3)).invariant("never at the error node", |s| s.pc != Node::Error).run()?;
    println!("{}", report.properties()[0]);
    Ok(())
}
