//! How to reason about a system that no search can finish: look for a counterexample, test induction, strengthen, and
//! test again. The model is `crates/tstate-models/src/robot.rs`.

use tstate::{Error, Explorer};
use tstate_models::robot::{Position, Robot};

/// Prints the story.
pub fn main() -> Result<(), Error> {
    println!("A robot starts at (0, 5) and steps north or south-east, for ever. Does it stay outside x² + y² ≤ 9?");

    println!("\n1. Look for a counterexample. A wrong guess falls at once:");
    let guess = Explorer::new(&Robot).invariant("x + y == 5", |at| at.x + at.y == 5).run()?;
    println!("{}", guess.properties()[0]);

    println!("\nThe real question stays open, however deep the search goes:");
    println!("{}", Explorer::new(&Robot).invariant("outside the zone", Position::is_safe).max_depth(100).run()?);

    println!("\n2. Test induction, with both coordinates from -10 to 10. Is every step from a safe point safe?");
    println!("{}", Explorer::new(&Robot).induction(Position::square(10), Position::is_safe, Position::is_safe)?);

    println!("\n3. Strengthen. Those steps all start south-west of the robot's diagonal, so try x + y >= 5.");
    let north_east = |at: &Position| at.x + at.y >= 5;

    println!("\n4. Test again.");
    println!("{}", Explorer::new(&Robot).induction(Position::square(10), north_east, Position::is_safe)?);

    println!("\nWhat is left for pen and paper is short: no step lowers x + y, and x + y is at most 4 in the zone.");
    Ok(())
}
