use std::ops::RangeInclusive;

use tstate::{Error, Explorer};
use tstate_formats::{BooleanNetwork, Update};

use crate::table::{expect, rows};

fn attractor_sizes(network: &BooleanNetwork) -> Result<Vec<usize>, Error> {
    let graph = Explorer::new(network).graph()?;
    let mut sizes: Vec<_> = graph.attractors()?.minimal().map(|attractor| attractor.size()).collect();
    sizes.sort_unstable();
    Ok(sizes)
}

fn attractors_match(variables: RangeInclusive<u32>) -> Result<(), Error> {
    for row in rows("bnet").iter().filter(|row| variables.contains(&row.1["variables"].parse().unwrap())) {
        let network = BooleanNetwork::from_path(&row.0)?;
        let sizes = attractor_sizes(&network)?;
        let synchronous = attractor_sizes(&network.update(Update::Sync))?;
        let listed = sizes.iter().map(usize::to_string).collect::<Vec<_>>().join(",");
        expect(row, &[("async_attractors", &sizes.len()), ("async_attractor_sizes", &listed)]);
        expect(row, &[("sync_attractors", &synchronous.len())]);
        for sizes in [sizes, synchronous] {
            expect(row, &[("steady_states", &sizes.iter().filter(|&&size| size == 1).count())]);
        }
    }
    Ok(())
}

#[test]
fn attractors_match_up_to_20_variables() -> Result<(), Error> {
    attractors_match(1..=20)
}

#[test]
#[ignore = "explores 2^23 states twice"]
fn attractors_match_up_to_23_variables() -> Result<(), Error> {
    attractors_match(21..=23)
}
