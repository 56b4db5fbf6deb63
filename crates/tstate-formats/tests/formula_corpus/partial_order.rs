//! Partial-order reduction changes no answer about a net.

use std::fmt::Write as _;
use std::io::Write;
use std::ops::Range;

use fastrand::Rng;
use tstate::{Explorer, Verdict};
use tstate_formats::{Formula, FormulaKind, Net};

use crate::{answer, corpus, expected};

/// Gives a table of the nets with this many states, and the greatest factor by which a deadlock-free one shrinks.
fn check_deadlocks(states: Range<u64>, limit: u64) -> Option<(String, u64)> {
    let (mut table, mut best) = (String::new(), 0);
    for row in expected("pnml")? {
        let Some(whole) = row["states"].parse().ok().filter(|count| states.contains(count)) else { continue };
        let net = Net::from_path(corpus().join("pnml").join(&row["file"])).unwrap();
        let explorer = || Explorer::new(&net).partial_order().max_states(limit);
        // A check stops at its first deadlock, so the size is that of a count, which keeps them all.
        let (count, has_deadlock) = (explorer().count().unwrap(), row["deadlock"] == "true");
        assert!(count.is_complete() || whole > limit, "{}", row["file"]);
        assert!(!count.is_complete() || (count.dead_ends() > 0) == has_deadlock, "{}", row["file"]);
        if has_deadlock || whole < 100_000 {
            let report = explorer().deadlock_free().run().unwrap();
            let found = answer(&net, &report.properties()[0]);
            assert!(found == (!has_deadlock).to_string() || found == "unknown" && whole > limit, "{}", row["file"]);
        }
        let kept = count.is_complete().then_some(count.states());
        best = best.max(kept.filter(|_| !has_deadlock).map_or(0, |kept| whole / kept));
        let kept = kept.map_or(format!(">{limit}"), |kept| kept.to_string());
        writeln!(table, "{}\t{has_deadlock}\t{whole}\t{kept}", row["file"]).unwrap();
    }
    Some((table, best))
}

#[test]
fn smaller_nets_keep_their_deadlocks() {
    let Some((table, best)) = check_deadlocks(0..100_000, 100_000) else { return };
    assert!(table.lines().count() == 28 && best >= 100, "{table}");
}

#[test]
#[ignore = "explores tens of millions of states, and prints the figures of docs/reductions.md"]
fn all_bounded_nets_keep_their_deadlocks() {
    let Some((table, _)) = check_deadlocks(0..u64::MAX, 3_000_000) else { return };
    write!(std::io::stderr(), "net\tdeadlock\tstates\treduced\n{table}").unwrap();
}

/// Each is checked alone, since the more a search must keep, the less it reduces.
#[test]
fn every_formula_about_single_markings_has_the_published_answer() {
    let Some(mut rows) = expected("pnml-properties") else { return };
    rows.retain(|row| row["examination"].starts_with("Reachability") || row["examination"] == "UpperBounds");
    assert_eq!(rows.len(), 480);
    for rows in rows.chunk_by(|a, b| a["net"] == b["net"] && a["examination"] == b["examination"]) {
        let (name, examination) = (&rows[0]["net"], &rows[0]["examination"]);
        let net = Net::from_path(corpus().join(format!("pnml/{name}.pnml"))).unwrap();
        let path = corpus().join(format!("pnml-properties/{name}/{examination}.xml"));
        for formula in Formula::all_from_path(path, &net).unwrap() {
            let (id, text, explorer) = (formula.name(), formula.text(), Explorer::new(&net).partial_order());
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
            let (place, transition) = (format!("p{}", random.usize(..SIZE)), format!("t{index}"));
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
    let (mut shrunk, mut reached) = (0, 0);
    for seed in 0..1000 {
        let random = &mut Rng::with_seed(seed);
        let (net, goal, place) = (random_net(random), random_condition(random, 2), random.usize(..SIZE));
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
