//! Partial-order reduction changes no answer about a net.

use std::fmt::Write;
use std::ops::Range;

use fastrand::Rng;
use tstate::{Explorer, Verdict};
use tstate_formats::{Formula, FormulaKind, Net};

use crate::{answer, corpus_path, expected};

/// The most states of a reduced net.
const LIMIT: u64 = 3_000_000;

/// The nets whose reduced search reaches no verdict within the limit.
const UNDECIDED: [&str; 7] = [
    "Anderson-PT-06",
    "Dekker-PT-020",
    "EisenbergMcGuire-PT-05",
    "LamportFastMutEx-PT-5",
    "Raft-PT-03",
    "SatelliteMemory-PT-X01000Y0032",
    "Solitaire-PT-SqrNC5x5",
];

/// Checks the nets with this many states against their published verdicts, and those that the manual names against their
/// rows there. Gives their number, and the greatest factor by which a deadlock-free one shrinks.
fn check_deadlocks(states: Range<u64>) -> Option<(usize, u64)> {
    let manual = std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/reductions.md")).unwrap();
    let manual = manual.replace(',', "");
    let mut unpublished = String::new();
    let mut nets = 0;
    let mut best = 0;
    let rows = expected("pnml")?;
    for name in manual.split_whitespace().filter(|word| word.contains("-PT-")) {
        assert!(rows.iter().any(|row| row["file"].trim_end_matches(".pnml") == name), "the corpus lacks {name}");
    }
    for row in rows {
        let Some(whole) = row["states"].parse().ok().filter(|count| states.contains(count)) else { continue };
        let name = row["file"].trim_end_matches(".pnml");
        let has_deadlock = row["deadlock"] == "true";
        let net = Net::from_path(corpus_path("pnml").join(&row["file"])).unwrap();
        let explorer = || Explorer::new(&net).partial_order().max_states(LIMIT);
        // A check stops at its first deadlock, so the size is that of a count, which keeps them all.
        let count = explorer().count().unwrap();
        let kept = count.is_complete().then_some(count.states());
        assert!(kept.is_some() || whole > LIMIT, "{name}");
        let mut found = if count.dead_ends() > 0 { Some(true) } else { kept.map(|_| false) };
        if has_deadlock || whole < 100_000 {
            let report = explorer().deadlock_free().run().unwrap();
            let checked = answer(&net, &report.properties()[0]).parse().ok().map(|is_free: bool| !is_free);
            assert!(checked == found || kept.is_none(), "{name}");
            found = checked;
        }
        assert_eq!(found, (!UNDECIDED.contains(&name)).then_some(has_deadlock), "{name}");

        let found = found.map_or("unknown", |found| if found { "yes" } else { "no" });
        let size = kept.map_or("unfinished | ".into(), |kept| format!("{kept} | {:.1} ", whole as f64 / kept as f64));
        let line = format!("| {name} | {found} | {whole} | {size}|\n");
        unpublished.extend((manual.contains(name) && !manual.contains(&line)).then_some(line));
        (nets, best) = (nets + 1, best.max(kept.filter(|_| !has_deadlock).map_or(0, |kept| whole / kept)));
    }
    assert!(unpublished.is_empty(), "docs/reductions.md lacks these rows:\n{unpublished}");
    Some((nets, best))
}

#[test]
fn smaller_nets_keep_their_deadlocks() {
    let Some((nets, best)) = check_deadlocks(0..100_000) else { return };
    assert!(nets == 28 && best >= 100, "{nets} nets, which shrink by at most {best}");
}

#[test]
#[ignore = "explores millions of states"]
fn larger_nets_keep_their_deadlocks() {
    assert!(check_deadlocks(100_000..10_000_000).is_none_or(|(nets, _)| nets == 16));
}

#[test]
#[ignore = "explores tens of millions of states"]
fn the_largest_nets_keep_their_deadlocks() {
    assert!(check_deadlocks(10_000_000..u64::MAX).is_none_or(|(nets, _)| nets == 14));
}

/// Each is checked alone, since the more a search must keep, the less it reduces.
#[test]
fn every_formula_about_single_markings_has_the_published_answer() {
    let Some(mut rows) = expected("pnml-properties") else { return };
    rows.retain(|row| row["examination"].starts_with("Reachability") || row["examination"] == "UpperBounds");
    assert_eq!(rows.len(), 480);
    for rows in rows.chunk_by(|a, b| a["net"] == b["net"] && a["examination"] == b["examination"]) {
        let name = &rows[0]["net"];
        let examination = &rows[0]["examination"];
        let net = Net::from_path(corpus_path(&format!("pnml/{name}.pnml"))).unwrap();
        let path = corpus_path(&format!("pnml-properties/{name}/{examination}.xml"));
        for formula in Formula::all_from_path(path, &net).unwrap() {
            let id = formula.name();
            let text = formula.text();
            let explorer = Explorer::new(&net).partial_order();
            let explorer = match formula.kind() {
                FormulaKind::Invariant => explorer.invariant_text(id, text),
                FormulaKind::Reachable => explorer.reachable_text(id, text),
                _ => explorer.maximum_text(id, text),
            };
            let row = rows.iter().find(|row| row["id"] == id).unwrap();
            assert_eq!(answer(&net, &explorer.run().unwrap().properties()[0]), row["answer"], "{id}");
        }
    }
}

const SIZE: usize = 7;

/// A net with weights, read arcs and inhibitor arcs, in which no transition gives more tokens than it takes.
fn random_net(random: &mut Rng) -> Net {
    let mut xml = String::new();
    for index in 0..SIZE {
        let marking = format!("<initialMarking><text>{}</text></initialMarking>", random.u8(..3));
        write!(xml, r#"<place id="p{index}">{marking}</place><transition id="t{index}"/>"#).unwrap();
        let weights: Vec<_> = (0..random.u8(1..=4).div_ceil(3)).map(|_| random.u8(1..=4).div_ceil(3)).collect();
        let mut arcs: Vec<_> =
            weights.iter().flat_map(|&weight| [("normal", true, weight), ("normal", false, weight)]).collect();
        arcs.truncate(arcs.len() - usize::from(random.u8(..6) == 0));
        arcs.extend(["inhibitor", "read"].get(random.usize(..4)).map(|&kind| (kind, true, random.u8(1..=2))));
        for (kind, is_input, weight) in arcs {
            let place = format!("p{}", random.usize(..SIZE));
            let transition = format!("t{index}");
            let (source, target) = if is_input { (place, transition) } else { (transition, place) };
            let labels = format!(r#"<type value="{kind}"/><inscription><text>{weight}</text></inscription>"#);
            write!(xml, r#"<arc source="{source}" target="{target}">{labels}</arc>"#).unwrap();
        }
    }
    Net::from_bytes("random.pnml", format!("<pnml><net>{xml}</net></pnml>")).unwrap()
}

fn random_condition(random: &mut Rng, depth: u32) -> String {
    let [a, b, bound] = [SIZE, SIZE, 5].map(|below| random.usize(..below));
    let comparison = ["<", "<=", "==", "!=", ">=", ">"][random.usize(..6)];
    match random.u8(..if depth == 0 { 6 } else { 12 }) {
        0 => format!("p{a} {comparison} {bound}"),
        1 => format!("{bound} + p{a} {comparison} 2 * p{b}"),
        2 => format!("p{a} * p{b} - p0 {comparison} {bound}"),
        3 => format!("enabled(t{a}, t{b})"),
        4 => format!("count(enabled(t{a}), p{b} == 0) == 1"),
        5 => "dead".into(),
        6 | 7 => format!("!({})", random_condition(random, depth - 1)),
        choice => {
            let operator = if choice == 8 { "||" } else { "&&" };
            format!("({} {operator} {})", random_condition(random, depth - 1), random_condition(random, depth - 1))
        }
    }
}

#[test]
fn random_nets_keep_their_answers() {
    let mut shrunk = 0;
    let mut reached = 0;
    for seed in 0..1000 {
        let random = &mut Rng::with_seed(seed);
        let net = random_net(random);
        let goal = random_condition(random, 2);
        let place = random.usize(..SIZE);
        let explorer = || Explorer::new(&net).threads(1);
        let [whole, reduced] = [explorer(), explorer().partial_order()].map(|explorer| explorer.count().unwrap());
        assert_eq!(whole.dead_ends(), reduced.dead_ends(), "seed {seed}");
        shrunk += u32::from(reduced.states() < whole.states());

        let reduced = || explorer().partial_order().full_audit();
        let [whole, kept] =
            [explorer(), reduced()].map(|explorer| explorer.reachable_text("goal", &goal).run().unwrap());
        assert_eq!(answer(&net, &kept.properties()[0]), answer(&net, &whole.properties()[0]), "seed {seed}: {goal}");
        reached += u32::from(whole.properties()[0].verdict() == Verdict::Holds && whole.depth() > 0);
        let most = |explorer: Explorer<Net>| explorer.maximum_text("most", format!("p{place} - p1")).run().unwrap();
        assert_eq!(most(reduced()).properties()[0].value(), most(explorer()).properties()[0].value(), "seed {seed}");
    }
    assert!(shrunk > 300 && reached > 100, "the nets are too dull: {shrunk} shrank, {reached} goals took a step");
}
