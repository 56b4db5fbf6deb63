use tstate::{AttractorKind, Error, Explorer};
use tstate_formats::Lts;

use crate::table::{expect, rows};

#[test]
fn components_and_attractors_match_networkx() -> Result<(), Error> {
    for row in rows("aut") {
        let lts = Lts::from_path(&row.0)?;
        let graph = Explorer::new(&lts).graph()?;
        let attractors = graph.attractors()?;
        let dead_ends = attractors.minimal().filter(|attractor| attractor.kind() == AttractorKind::DeadEnd).count();
        expect(&row, &[("reachable_states", &graph.states()), ("edges", &graph.edges()), ("deadlocks", &dead_ends)]);
        expect(&row, &[("sccs", &graph.components()?.count()), ("terminal_sccs", &attractors.minimal().len())]);
    }
    Ok(())
}

#[test]
fn groups_match_nauty_and_bliss() -> Result<(), Error> {
    for row in rows("graphs") {
        let lts = Lts::from_path(&row.0)?;
        let graph = Explorer::new(&lts).graph()?;
        let group = graph.symmetries()?;
        expect(&row, &[("vertices", &graph.states()), ("arcs", &graph.edges())]);
        expect(&row, &[("group_order", group.order()), ("orbits", &group.orbits().len())]);
    }
    Ok(())
}

#[test]
fn groups_do_not_depend_on_the_numbering() -> Result<(), Error> {
    for row in rows("graphs") {
        let lts = Lts::from_path(&row.0)?;
        for seed in 0..8 {
            let mut states: Vec<u64> = (0..row.1["vertices"].parse().unwrap()).collect();
            fastrand::Rng::with_seed(seed).shuffle(&mut states);
            let succ = |state: &u64| tstate::successors(&lts, state).into_iter().map(|(_, next)| next);
            let order = tstate::symmetries(states, succ)?.order().to_string();
            assert_eq!(order, row.1["group_order"], "{} with seed {seed}", row.0.display());
        }
    }
    Ok(())
}
