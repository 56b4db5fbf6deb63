//! Real files with published answers.

use std::ops::RangeInclusive;

use tstate::{ErrorKind, Explorer, Stop, System, Verdict};
use tstate_formats::{BooleanNetwork, Formula, FormulaKind, Lts, Net, Update};

use crate::{Row, corpus_path, expected, states_and_edges};

fn net(file: &str) -> Net {
    Net::from_path(corpus_path("pnml").join(file)).unwrap()
}

fn number(row: &Row, column: &str) -> u64 {
    row[column].parse().unwrap()
}

fn check_nets(edges: RangeInclusive<u64>) {
    for row in expected("pnml").iter().filter(|row| row["edges"].parse().is_ok_and(|count| edges.contains(&count))) {
        let net = net(&row["file"]);
        let report = Explorer::new(&net).threads(2).count().unwrap();
        let measure = |name| report.property(name).unwrap().value().unwrap() as u64;
        let found = [report.states(), report.edges(), measure("max_tokens_place"), measure("max_tokens_marking")];
        let wanted = ["states", "edges", "max_tokens_place", "max_tokens_marking"].map(|column| number(row, column));
        assert_eq!(found, wanted, "{}", row["file"]);
        assert_eq!((report.dead_ends() > 0).to_string(), row["deadlock"], "{}", row["file"]);
    }
}

#[test]
fn small_nets_have_the_published_counts() {
    check_nets(0..=3_000_000);
}

#[test]
#[ignore = "explores half a billion edges"]
fn large_nets_have_the_published_counts() {
    check_nets(3_000_001..=100_000_000);
}

#[test]
fn unbounded_nets_end_incomplete() {
    for row in expected("pnml").iter().filter(|row| row["states"] == "inf") {
        let report = Explorer::new(&net(&row["file"])).threads(2).max_states(50_000).count().unwrap();
        assert_eq!((report.is_complete(), report.stopped_by()), (false, Some(Stop::MaxStates)), "{}", row["file"]);
        assert!(net(&row["file"]).pump().is_some(), "{}", row["file"]);
    }
}

fn check_coloured_nets(states: RangeInclusive<u64>) {
    for row in expected("pnml-coloured").iter().filter(|row| states.contains(&number(row, "states"))) {
        let net = Net::from_path(corpus_path("pnml-coloured").join(&row["file"])).unwrap();
        let report = Explorer::new(&net).threads(2).count().unwrap();
        let found = (report.states(), report.edges(), (report.dead_ends() > 0).to_string());
        assert_eq!(found, (number(row, "states"), number(row, "edges"), row["deadlock"].clone()), "{}", row["file"]);
    }
}

#[test]
fn small_coloured_nets_have_the_published_counts() {
    check_coloured_nets(0..=100_000);
}

#[test]
#[ignore = "explores 160 million edges"]
fn large_coloured_nets_have_the_published_counts() {
    check_coloured_nets(100_001..=u64::MAX);
}

#[test]
fn the_classes_of_a_coloured_net_add_up_to_the_published_count() {
    let shrinking =
        [("SharedMemory-COL-000010", 1_000), ("Referendum-COL-0015", 10_000), ("Philosophers", 4), ("Database", 2)];
    for row in expected("pnml-coloured") {
        let Some((_, factor)) = shrinking.iter().find(|(name, _)| row["file"].starts_with(name)) else { continue };
        let net = Net::from_path(corpus_path("pnml-coloured").join(&row["file"])).unwrap();
        let report = Explorer::new(&net).threads(2).symmetry().count().unwrap();
        assert_eq!(report.unreduced_states(), Some(number(&row, "states").into()), "{}", row["file"]);
        assert!(report.states() * factor <= number(&row, "states"), "{}: {}", row["file"], report.states());
    }
}

#[test]
fn nets_of_processes_fit_one_word() {
    let families = ["Anderson", "Peterson", "EisenbergMcGuire", "Dekker", "SharedMemory", "Raft"];
    for row in expected("pnml").iter().filter(|row| families.contains(&row["family"].as_str())) {
        assert!(net(&row["file"]).layout().unwrap().usual_bits() <= 60, "{}", row["file"]);
    }
}

#[test]
fn dialects_are_counted_or_refused() {
    for row in expected("pnml-dialects") {
        match (Net::from_path(corpus_path("pnml-dialects").join(&row["file"])), row["outcome"].as_str()) {
            (Ok(net), "count") => {
                assert_eq!(states_and_edges(&net), (number(&row, "states"), number(&row, "edges")), "{}", row["file"]);
            }
            (Ok(net), "refuse") if row["note"].contains("symmetricnet") => {
                assert_eq!(states_and_edges(&net), (243, 945))
            }
            (Err(error), "refuse") => {
                assert!(error.kind() == ErrorKind::Unsupported && error.message().contains("coloured nets"), "{error}");
            }
            (result, _) => panic!("{}: {:?}", row["file"], result.err()),
        }
    }
}

#[test]
fn transition_systems_have_the_published_counts() {
    for row in expected("aut") {
        let lts = Lts::from_path(corpus_path("aut").join(&row["file"])).unwrap();
        let report = Explorer::new(&lts).threads(1).count().unwrap();
        let wanted = ["reachable_states", "edges", "deadlocks"].map(|column| number(&row, column));
        assert_eq!([report.states(), report.edges(), report.dead_ends()], wanted, "{}", row["file"]);
    }
}

#[test]
fn networks_have_the_published_steady_states() {
    for row in expected("bnet") {
        let network = BooleanNetwork::from_path(corpus_path("bnet").join(&row["file"])).unwrap();
        let variables = number(&row, "variables");
        assert_eq!(network.variables().len() as u64, variables, "{}", row["file"]);
        if variables <= 18 {
            let report = Explorer::new(&network).threads(2).count().unwrap();
            assert_eq!((report.states(), report.dead_ends()), (1 << variables, number(&row, "steady_states")));
            assert_eq!(states_and_edges(&network.update(Update::Sync)), (1 << variables, 1 << variables));
        }
    }
}

/// Formulas that need no state graph are also checked against their answers.
#[test]
fn contest_formulas_get_their_kinds() {
    for rows in
        expected("pnml-properties").chunk_by(|a, b| a["net"] == b["net"] && a["examination"] == b["examination"])
    {
        let name = &rows[0]["net"];
        let examination = &rows[0]["examination"];
        let net = net(&format!("{name}.pnml"));
        let formulas = Formula::all_from_path(corpus_path(&format!("pnml-properties/{name}/{examination}.xml")), &net);
        let mut explorer = Explorer::new(&net).threads(1).keep_going();
        let formulas = formulas.unwrap();
        assert_eq!(formulas.len(), rows.len());
        for formula in &formulas {
            let id = formula.name();
            let text = formula.text();
            explorer = match (formula.kind(), &examination[..3]) {
                (FormulaKind::Invariant, _) => explorer.invariant_text(id, text),
                (FormulaKind::Reachable, _) => explorer.reachable_text(id, text),
                (FormulaKind::Maximum, "Upp") => explorer.maximum_text(id, text),
                (FormulaKind::Ltl, "LTL") | (FormulaKind::Ctl, "CTL") => explorer,
                (kind, _) => panic!("{id} was read as {kind:?}"),
            };
        }
        if examination.contains("TL") {
            continue;
        }
        let report = explorer.run().unwrap();
        for row in rows {
            let found = report.property(&row["id"]).unwrap();
            let holds = (found.verdict() == Verdict::Holds).to_string();
            assert_eq!(found.value().map_or(holds, |bound| bound.to_string()), row["answer"], "{}", row["id"]);
        }
    }
}
