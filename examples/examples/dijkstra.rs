//! Dijkstra's self-stabilising ring: when it stabilises, and the steps of the usual proof, with one abstraction that
//! works and one that is too coarse. The model is `crates/tstate-models/src/dijkstra.rs`.

use tstate::{Error, Explorer, Pack};
use tstate_models::dijkstra::Dijkstra;
use tstate_models::privileges::Privileges;

const LARGEST: u8 = 6;

/// A state of the ring, with the values 0 and 1 taken as one.
#[derive(Pack)]
struct Blurred {
    x: Vec<u8>,
    stable: bool,
}

/// Prints the story.
pub fn main() -> Result<(), Error> {
    println!("From any values below K, does a ring of N processes end up with exactly one privilege?");
    println!("N  K  states   edges  F G stable");
    for n in 4..=LARGEST {
        for k in n - 2..=n {
            let report = Explorer::new(&Dijkstra::new(n, k)).ltl("stabilises", "F G stable").run()?;
            println!("{n}  {k} {:7} {:7}  {}", report.states(), report.edges(), report.properties()[0].verdict());
        }
    }
    println!("This covers only N = 4 to {LARGEST} with those K, and says nothing of larger rings.");

    println!("\nWith too few values, as at N = 4 and K = 2, several privileges can chase each other for ever:");
    let report = Explorer::new(&Dijkstra::new(4, 2)).ltl("stabilises", "F G stable").run()?;
    println!("{}", report.properties()[0]);

    println!("\nThe proof begins: while process 0 waits, the other privileges run out. With N = 8:");
    let report = Explorer::new(&Privileges::new(8)).property("terminates").run()?;
    println!("{}", report.properties()[0]);

    let ring = Dijkstra::new(4, 4);
    println!("\nSo x[0] keeps changing, comes to differ from every other value, and floods the ring. With N = K = 4:");
    for property in Explorer::new(&ring).keep_going().run()?.properties() {
        println!("{property}");
    }

    println!("\nThat each flood starts the next needs only to know which values equal x[0]:");
    let report = Explorer::new(&ring)
        .abstraction(|s| Vec::from_iter(s.x.iter().map(|&value| value == s.x[0])))
        .proposition("first_unique", |equal| !equal[1..].contains(&true))
        .proposition("flooded", |equal| !equal.contains(&false))
        .ltl("G (flooded -> X first_unique)")?;
    println!("{report}");

    println!("\nMerging the values 0 and 1 forgets too much:");
    let report = Explorer::new(&ring)
        .abstraction(|s| Blurred { x: s.x.iter().map(|&value| value.max(1)).collect(), stable: s.is_stable() })
        .ltl("F G stable")?;
    println!("{report}");
    Ok(())
}
