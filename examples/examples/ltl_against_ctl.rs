//! LTL speaks of each run, and CTL of the choices that are still open. Neither can say everything that the other can.
//! The models are `flicker.rs` and `landing_gear.rs` in `crates/tstate-models/src`.

use tstate::{Error, Explorer};
use tstate_models::flicker::Flicker;
use tstate_models::landing_gear::LandingGear;

/// Prints the story.
pub fn main() -> Result<(), Error> {
    println!("A lamp, p, is on in A. It may stay there, or go off in B and then be on for good in C.");
    let report = Explorer::new(&Flicker).ltl("F G p", "F G p").ctl("AF AG p", "AF AG p").keep_going().run()?;
    for property in report.properties() {
        println!("{property}");
    }
    println!(
        "On every run the lamp ends up on. But the run that stays in A never comes to where it is sure to stay on."
    );

    println!("\nA pilot and the landing gear take turns in any order.");
    let cockpit = LandingGear::default();
    let report = Explorer::new(&cockpit).ctl("AG EF down", "AG EF down").ltl("F down", "F down").keep_going().run()?;
    for property in report.properties() {
        println!("{property}");
    }
    println!("The gear can always come down, which only CTL can say. That does not mean that it will.");

    println!("\nIt will, if the gear is not kept waiting for ever:");
    let report = Explorer::new(&cockpit).weak_fair("gear_lower, gear_lock").ltl("F down, if fair", "F down").run()?;
    println!("{}", report.properties()[0]);
    Ok(())
}
