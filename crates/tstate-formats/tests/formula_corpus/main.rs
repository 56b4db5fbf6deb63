//! The Model Checking Contest's formulas and standard properties, against its published answers.

#[path = "../answers/mod.rs"]
mod answers;
mod partial_order;

use std::ops::Range;

use tstate::{Explorer, PropertyReport, Verdict, initial_states, successors};
use tstate_formats::{Formula, FormulaKind, Marking, Net};

use self::answers::{Row, corpus_path};

/// The rows of the folder's table of answers, or `None` if there is no corpus.
fn expected(folder: &str) -> Option<Vec<Row>> {
    Some(answers::expected(folder)).filter(|rows| !rows.is_empty())
}

/// The answer as the contest writes it. Any trace must replay.
fn answer(net: &Net, found: &PropertyReport<Marking>) -> String {
    if let Some(trace) = found.trace() {
        let steps = trace.steps();
        assert!(initial_states(net).contains(steps[0].state()), "{}", found.name());
        for (before, after) in steps.iter().zip(&steps[1..]) {
            let possible = successors(net, before.state());
            let taken = (after.action().cloned(), after.state().clone());
            let repeats = possible.is_empty() && taken == (None, before.state().clone());
            assert!(repeats || possible.contains(&taken), "{}", found.name());
        }
        assert!(trace.loop_start().is_none_or(|start| steps[start].state() == steps[steps.len() - 1].state()));
    }
    match (found.value(), found.verdict()) {
        (Some(bound), Verdict::Holds) => bound.to_string(),
        (_, Verdict::Holds) => "true".into(),
        (_, Verdict::Violated) => "false".into(),
        (_, verdict) => verdict.to_string(),
    }
}

#[test]
fn every_formula_has_the_published_answer() {
    let Some(rows) = expected("pnml-properties") else { return };
    assert_eq!(rows.len(), 1120);
    check_formulas(&rows, "pnml", "pnml-properties");
}

#[test]
fn every_formula_on_a_coloured_net_has_the_published_answer() {
    let rows = answers::table("pnml-coloured/formulas.tsv");
    assert!([0, 128].contains(&rows.len()));
    check_formulas(&rows, "pnml-coloured", "pnml-coloured");
}

fn check_formulas(rows: &[Row], nets: &str, formulas: &str) {
    for rows in rows.chunk_by(|a, b| a["net"] == b["net"]) {
        let name = &rows[0]["net"];
        let net = Net::from_path(corpus_path(&format!("{nets}/{name}.pnml"))).unwrap();
        let mut explorer = Explorer::new(&net).keep_going();
        for examination in rows.chunk_by(|a, b| a["examination"] == b["examination"]) {
            let path = corpus_path(&format!("{formulas}/{name}/{}.xml", examination[0]["examination"]));
            for formula in Formula::all_from_path(path, &net).unwrap() {
                let id = formula.name();
                let text = formula.text();
                explorer = match formula.kind() {
                    FormulaKind::Invariant => explorer.invariant_text(id, text),
                    FormulaKind::Reachable => explorer.reachable_text(id, text),
                    FormulaKind::Maximum => explorer.maximum_text(id, text),
                    FormulaKind::Ltl => explorer.ltl(id, text),
                    FormulaKind::Ctl => explorer.ctl(id, text),
                    other => panic!("{id} is of the unknown kind {other:?}"),
                };
            }
        }
        let report = explorer.run().unwrap();
        for row in rows {
            assert_eq!(answer(&net, report.property(&row["id"]).unwrap()), row["answer"], "{}", row["id"]);
        }
    }
}

fn check_standard_properties(states: Range<u64>, nets: usize) {
    let Some(mut rows) = expected("pnml") else { return };
    rows.retain(|row| row["states"].parse().is_ok_and(|count| states.contains(&count)));
    assert_eq!(rows.len(), nets);
    for row in rows {
        let net = Net::from_path(corpus_path("pnml").join(&row["file"])).unwrap();
        let report = Explorer::new(&net).keep_going().run().unwrap();
        let answer = |name: &str| answer(&net, report.property(name).unwrap());
        assert_eq!(answer("deadlock-free"), (row["deadlock"] == "false").to_string(), "{}", row["file"]);
        for name in ["one-safe", "quasi-live", "live", "stable-marking"] {
            assert_eq!(answer(name), row[&name.replace('-', "_")], "{name} of {}", row["file"]);
        }
    }
}

#[test]
fn smaller_nets_have_their_standard_properties() {
    check_standard_properties(0..100_000, 28);
}

#[test]
#[ignore = "explores over two million states"]
fn nets_of_up_to_a_million_states_have_their_standard_properties() {
    check_standard_properties(100_000..1_000_000, 4);
}
