//! Leader election on a ring: safety, liveness, what stuttering and fairness do to it, and an abstraction that forgets
//! the ids. The model is `crates/tstate-models/src/chang_roberts.rs`.

use tstate::{Error, Explorer};
use tstate_models::chang_roberts::{ChangRoberts, Role};

const LARGEST: u8 = 6;

/// Prints the story.
pub fn main() -> Result<(), Error> {
    println!("Ids travel round a ring, and a process drops any below its own. Every arrangement of the ids is tried.");
    println!("N  states   edges  only the highest leads  eventually a leader");
    for n in 2..=LARGEST {
        let report = Explorer::new(&ChangRoberts::new(n)).keep_going().run()?;
        let [safety, liveness] = [0, 1].map(|index| report.properties()[index].verdict());
        println!("{n} {:7} {:7}  {safety:22}  {liveness}", report.states(), report.edges());
    }
    println!("This covers only N = 2 to {LARGEST}, and says nothing of larger rings.");

    let ring = ChangRoberts::new(3);
    println!("\nIf the ring may stutter, it may do nothing else:");
    let report = Explorer::new(&ring).stutter().ltl("eventually a leader", "F elected").run()?;
    println!("{}", report.properties()[0]);

    println!("\nWeak fairness rules that out:");
    let report = Explorer::new(&ring).stutter().weak_fair("pass").ltl("eventually a leader", "F elected").run()?;
    println!("{}", report.properties()[0]);

    println!("\nThe argument needs only to know whether an id is the highest. With N = 5:");
    let is_highest = |id| id == 5;
    let report = Explorer::new(&ChangRoberts::new(5))
        .abstraction(|s| Vec::from_iter(s.p.iter().map(|p| (p.role, is_highest(p.id), p.held.map(is_highest)))))
        .proposition("elected", |ring| ring.iter().any(|&(role, ..)| role == Role::Leader))
        .ltl("F elected")?;
    println!("{report}");
    Ok(())
}
