//! Coloured nets, against an interpreter that tries every binding.

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;
use tstate::ErrorKind::{Input, Unsupported};
use tstate::{Error, Explorer, System, initial_states};
use tstate_formats::Net;

use crate::{assert_refused, states_and_edges};

const COLOURS: &str = "<cyclicenumeration><feconstant id='c0' name='a'/><feconstant id='c1' name='b'/>\
                       <feconstant id='c2' name='c'/><feconstant id='c3' name='d'/></cyclicenumeration>";
const ALL: &str = "<all><usersort declaration='C'/></all>";
const TRUE: &str = "<booleanconstant value='true'/>";

pub fn op(name: &str, operands: &[&str]) -> String {
    let subterms: String = operands.iter().map(|term| format!("<subterm>{term}</subterm>")).collect();
    format!("<{name}>{subterms}</{}>", name.split(' ').next().unwrap())
}

pub fn var(name: &str) -> String {
    format!("<variable refvariable='{name}'/>")
}

fn colour(name: &str) -> String {
    format!("<useroperator declaration='{name}'/>")
}

fn number(value: u8) -> String {
    format!("<numberconstant value='{value}'><positive/></numberconstant>")
}

/// A place, whether the arc comes from it, and the inscription.
type Arc<'a> = (usize, bool, &'a str);

/// A net with the sorts `C` and `CC`, and `x` and `y` of `C`. Its places, each a sort and a marking, and its
/// transitions, each a guard and arcs, are on line 2.
pub fn net_text(sort: &str, declarations: &str, places: &[(&str, &str)], transitions: &[(&str, &[Arc])]) -> String {
    let label = |name: &str, term: &str| {
        if term.is_empty() { String::new() } else { format!("<{name}><structure>{term}</structure></{name}>") }
    };
    let mut page = String::new();
    for (p, (sort, marking)) in places.iter().enumerate() {
        let sort = label("type", &format!("<usersort declaration='{sort}'/>"));
        page += &format!("<place id='p{p}'>{sort}{}</place>", label("hlinitialMarking", marking));
    }
    for (t, (guard, arcs)) in transitions.iter().enumerate() {
        page += &format!("<transition id='t{t}'>{}</transition>", label("condition", guard));
        for (p, is_input, term) in *arcs {
            let ends =
                if *is_input { format!("source='p{p}' target='t{t}'") } else { format!("source='t{t}' target='p{p}'") };
            page += &format!("<arc {ends}>{}</arc>", label("hlinscription", term));
        }
    }
    let c = "<usersort declaration='C'/>";
    let declarations = format!(
        "<declarations><namedsort id='CC'><productsort>{c}{c}</productsort></namedsort><namedsort id='C'>{sort}</namedsort>\
         <variabledecl id='x'>{c}</variabledecl><variabledecl id='y'>{c}</variabledecl>{declarations}</declarations>"
    );
    format!("<pnml><net type='symmetricnet'>\n<page>{page}</page>{}</net></pnml>", label("declaration", &declarations))
}

const HALVES: &str = "<partition id='H'><usersort declaration='C'/>\
    <partitionelement id='low'><useroperator declaration='c0'/></partitionelement>\
    <partitionelement id='high'><useroperator declaration='c1'/><useroperator declaration='c2'/>\
    <useroperator declaration='c3'/></partitionelement></partition>";

fn read(places: &[(&str, &str)], transitions: &[(&str, &[Arc])]) -> Result<Net, Error> {
    Net::from_bytes("n.pnml", net_text(COLOURS, HALVES, places, transitions))
}

type Tokens = fn(usize, usize) -> Vec<usize>;
type Guard = fn(usize, usize) -> bool;
type Marking = BTreeMap<(usize, usize), usize>;

/// A net, its markings and its edges. Kind 0 is symmetric, kind 1 can be rotated, and kind 2 is anything.
fn random_net(random: &mut Rng, kind: usize) -> (Net, BTreeSet<Marking>, u64) {
    let [x, y] = ["x", "y"].map(var);
    let next = op("successor", &[&x]);
    let singles: [(String, Tokens); 7] = [
        (x.clone(), |x, _| vec![x]),
        (y.clone(), |_, y| vec![y]),
        (op("add", &[&x, &y]), |x, y| vec![x, y]),
        (op("subtract", &[ALL, &x, &y]), |x, y| (0..4).filter(|&c| c != x && c != y).collect()),
        (next.clone(), |x, _| vec![(x + 1) % 4]),
        (op("numberof", &[&number(2), &op("predecessor", &[&y])]), |_, y| vec![(y + 3) % 4; 2]),
        (colour("c0"), |_, _| vec![0]),
    ];
    let pairs: [(String, Tokens); 3] = [
        (op("tuple", &[&x, &y]), |x, y| vec![4 * x + y]),
        (op("tuple", &[&y, &x]), |x, y| vec![4 * y + x]),
        (op("tuple", &[&x, &next]), |x, _| vec![4 * x + (x + 1) % 4]),
    ];
    let guards: [(String, Guard); 5] = [
        (op("inequality", &[&x, &y]), |x, y| x != y),
        (op("equality", &[&y, &x]), |x, y| x == y),
        (op("equality", &[&y, &next]), |x, y| y == (x + 1) % 4),
        (op("or", &[&op("lessthan", &[&x, &y]), &op("equality", &[&x, &colour("c3")])]), |x, y| x < y || x == 3),
        (op("and", &[&op("equality", &[&x, &colour("c1")]), &op("inequality", &[&x, &y])]), |x, y| x == 1 && y != 1),
    ];
    // The earlier choices treat all colours alike, and the next ones all rotations.
    let [singles, pairs] = [&singles[..[4, 6, 7][kind]], &pairs[..[2, 3, 3][kind]]];
    let mut transitions = Vec::new();
    for _ in 0..random.usize(2..5) {
        let mut arc = |is_input| {
            let place = if transitions.is_empty() && is_input { 0 } else { random.usize(..3) };
            (place, is_input, random.choice(if place < 2 { singles } else { pairs }).unwrap())
        };
        let mut arcs = vec![arc(true), arc(false)];
        // No step adds tokens, whatever the binding.
        while (0..4).any(|y| arcs[1].2.1(0, y).len() > arcs[0].2.1(0, y).len()) {
            arcs[1] = arc(false);
        }
        if random.u8(..3) == 0 {
            let lookup = random.choice(pairs).unwrap();
            arcs.extend([(3, true, lookup), (3, false, lookup)]);
        }
        transitions.push((random.choice(&guards[..[2, 3, 5][kind]]).unwrap(), arcs));
    }
    let name = |c: usize| colour(&format!("c{c}"));
    let table: Vec<usize> =
        (0..16).filter(|pair| [pair / 4 != pair % 4, (pair / 4 + 1) % 4 == pair % 4, pair % 3 == 0][kind]).collect();
    let rows: Vec<String> = table.iter().map(|pair| op("tuple", &[&name(pair / 4), &name(pair % 4)])).collect();
    let rows = op("add", &rows.iter().map(String::as_str).collect::<Vec<_>>());
    let arcs: Vec<Vec<Arc>> = transitions
        .iter()
        .map(|(_, arcs)| arcs.iter().map(|&(p, is_input, term)| (p, is_input, &*term.0)).collect())
        .collect();
    let written: Vec<(&str, &[Arc])> =
        transitions.iter().zip(&arcs).map(|((guard, _), arcs)| (&*guard.0, &arcs[..])).collect();
    let net = read(&[("C", ALL), ("C", ""), ("CC", ""), ("CC", &rows)], &written).unwrap();

    let start: Marking =
        (0..4).map(|c| (0, c)).chain(table.iter().map(|&pair| (3, pair))).map(|key| (key, 1)).collect();
    let mut seen = BTreeSet::from([start.clone()]);
    let mut pending = vec![start];
    let mut edges = 0;
    while let Some(marking) = pending.pop() {
        for ((guard, arcs), binding) in
            transitions.iter().flat_map(|transition| (0..16).map(move |binding| (transition, binding)))
        {
            let tokens = |wanted| {
                arcs.iter()
                    .filter(move |arc| arc.1 == wanted)
                    .flat_map(move |&(p, _, term)| term.1(binding / 4, binding % 4).into_iter().map(move |c| (p, c)))
            };
            let mut next = marking.clone();
            let mut take = |key| next.get_mut(&key).filter(|count| **count > 0).map(|count| *count -= 1).is_some();
            if guard.1(binding / 4, binding % 4) && tokens(true).all(&mut take) {
                tokens(false).for_each(|key| *next.entry(key).or_default() += 1);
                next.retain(|_, count| *count > 0);
                edges += 1;
                pending.extend(seen.insert(next.clone()).then_some(next));
            }
        }
    }
    (net, seen, edges)
}

#[test]
fn random_nets_agree_with_trying_every_binding_also_when_reduced() {
    for seed in 0..30 {
        let kind = seed as usize % 3;
        let (net, markings, edges) = random_net(&mut Rng::with_seed(seed), kind);
        assert_eq!(states_and_edges(&net), (markings.len() as u64, edges), "seed {seed}");
        let explorer = || Explorer::new(&net).threads(1);
        match explorer().symmetry().count() {
            Ok(report) => assert_eq!(report.unreduced_states(), Some(markings.len() as u128), "seed {seed}"),
            Err(error) => assert!(kind == 2 && error.kind() == Unsupported, "seed {seed}: {error}"),
        }
        let total = |marking: &Marking, place| {
            marking.iter().filter(|(key, _)| key.0 == place).map(|(_, count)| count).sum::<usize>()
        };
        let wanted = markings.iter().any(|marking| total(marking, 2) == 2 && total(marking, 0) < 2);
        let reduced = if kind < 2 { explorer().symmetry() } else { explorer() };
        assert_eq!(
            reduced.reachable_text("goal", "p2 == 2 && p0 < 2").run().unwrap().all_hold(),
            wanted,
            "seed {seed}"
        );
    }
}

#[test]
fn multisets_have_their_values() {
    let [a, b] = ["c0", "c1"].map(colour);
    for (sort, term, wanted) in [
        ("C", op("scalarproduct", &[&number(2), &op("add", &[&a, ALL])]), "{a: 4, b: 2, c: 2, d: 2}"),
        ("C", op("subtract", &[ALL, &op("numberof", &[&number(3), &b])]), "{a: 1, c: 1, d: 1}"),
        ("C", "<empty><usersort declaration='C'/></empty>".into(), "{}"),
        ("C", colour("high"), "{b: 1, c: 1, d: 1}"),
        ("H", op("add", &[&colour("high"), &op("partitionelementof refpartition='H'", &[&b])]), "{high: 2}"),
        ("C", op("numberof", &[&op("cardinality", &[ALL]), &op("predecessor", &[&a])]), "{d: 4}"),
        ("CC", op("tuple", &[&op("add", &[&a, &b, &b]), &colour("low")]), "{a,a: 1, b,a: 2}"),
    ] {
        let net = read(&[(sort, &term)], &[]).unwrap();
        assert_eq!(net.layout().unwrap().value(&initial_states(&net)[0]).to_string(), format!("{{p0: {wanted}}}"));
    }
}

#[test]
fn guards_keep_their_bindings() {
    let [x, y] = ["x", "y"].map(var);
    let [half_x, half_y] = [&x, &y].map(|term| op("partitionelementof refpartition='H'", &[term]));
    let both = op("add", &[&x, &y]);
    for (guard, bindings) in [
        (op("lessthanorequal", &[&x, &y]), 10),
        (op("not", &[&op("greaterthanorequal", &[&x, &y])]), 6),
        (op("imply", &[&op("greaterthan", &[&x, &y]), &op("equality", &[&y, &colour("c0")])]), 13),
        (op("gtp", &[&half_x, &half_y]), 3),
        (op("equality", &[&x, &colour("high")]), 3),
        (op("contains", &[ALL, &both]), 12),
        (op("gt", &[&op("cardinalityof", &[&both, &x]), &number(1)]), 4),
        (op("equality", &[&op("tuple", &[&x, &y]), &op("tuple", &[&y, &x])]), 4),
        (op("equality", &["<dotconstant/>", &colour("dot")]), 1),
        (TRUE.into(), 1),
        (op("not", &[TRUE]), 0),
    ] {
        let net = read(&[("C", "")], &[(&guard, &[])]).unwrap();
        assert_eq!(states_and_edges(&net), (1, bindings), "{guard}");
        let report = Explorer::new(&net).threads(1).reachable_text("fires", "enabled(t0)").run();
        assert_eq!(report.unwrap().all_hold(), bindings > 0, "{guard}");
    }
}

#[test]
fn only_bindings_that_can_satisfy_the_guard_are_tried() {
    let range = "<finiteintrange start='-5' end='999999999'/>";
    let seven = format!("<finiteintrangeconstant value='7'>{range}</finiteintrangeconstant>");
    let guard = op(
        "and",
        &[&op("equality", &[&var("x"), &seven]), &op("equality", &[&var("y"), &op("successor", &[&var("x")])])],
    );
    let text = net_text(range, "", &[("C", &seven)], &[(&guard, &[(0, true, &var("x")), (0, false, &var("y"))])]);
    let net = Net::from_bytes("n.pnml", text).unwrap();
    Explorer::new(&net)
        .reachable_text("moved", r#""p0(8)" == 1 && "p0(7)" == 0 && p0 == 1"#)
        .run()
        .unwrap()
        .assert_holds();
}

#[test]
fn symmetry_covers_just_the_colours_that_are_alike() {
    let x = var("x");
    let guard = op("inequality", &[&x, &colour("c1")]);
    let net = read(&[("C", ALL), ("C", "")], &[(&guard, &[(0, true, &x), (1, false, &x)])]).unwrap();
    let check = |text: &str| Explorer::new(&net).threads(1).symmetry().invariant_text("i", text).run();
    let report = check(r#""p0(b)" == 1 && "p1(a)" + "p1(c)" + "p1(d)" == p1"#).unwrap();
    assert_eq!((report.all_hold(), report.states(), report.unreduced_states()), (true, 4, Some(8)));
    assert_refused(check(r#""p1(a)" <= "p1(c)""#), Unsupported, "symmetry reduction cannot check", "singles out");
    assert_refused(Explorer::new(&net).partial_order().count(), Unsupported, "partial-order", "coloured");
}

#[test]
fn mistakes_name_the_line_and_cause() {
    let x = var("x");
    for (marking, kind, cause) in [
        (x.clone(), Input, "cannot use a variable"),
        (var("z"), Input, "no variable"),
        (colour("c9"), Input, "no constant"),
        ("<dotconstant/>".into(), Input, "of the sort `dot`, where `C` is needed"),
        (op("add", &[]), Input, "no <subterm>"),
        (op("successor", &[TRUE]), Input, "cyclic"),
        (op("listappend", &[ALL]), Unsupported, "<listappend>"),
        (op("numberof", &["<numberconstant value='4294967296'/>", ALL]), Unsupported, "more tokens"),
    ] {
        assert_refused(read(&[("C", &marking)], &[]), kind, "n.pnml:2: ", cause);
    }
    assert_refused(read(&[("C", "")], &[(TRUE, &[(0, true, "")])]), Input, "n.pnml:2: ", "<hlinscription>");
    for (sort, kind, cause) in [
        ("<usersort declaration='CC'/>", Input, "defined by itself"),
        ("<integer/>", Unsupported, "<integer>"),
        ("<finiteintrange start='2' end='1'/>", Input, "no range"),
        ("<finiteintrange start='1' end='99999999'/>", Unsupported, "limit"),
        ("<finiteintrange start='1' end='99999999999'/>", Unsupported, "2^64"),
    ] {
        assert_refused(Net::from_bytes("n.pnml", net_text(sort, "", &[("C", ALL)], &[])), kind, "n.pnml:2: ", cause);
    }
}

#[test]
fn terms_nest_up_to_the_limit_of_elements() {
    let deep =
        (0..120).fold(colour("c0"), |inner, level| op(if level < 60 { "successor" } else { "tuple" }, &[&inner]));
    assert_eq!(states_and_edges(&read(&[("C", &deep)], &[]).unwrap()), (1, 0));
}

#[test]
fn products_nested_through_many_names_are_refused() {
    let sort = |name: usize| {
        let next = format!("<usersort declaration='s{}'/>", name + 1);
        format!(
            "<namedsort id='s{name}'>{}{next}{}</namedsort>",
            "<productsort>".repeat(240),
            "</productsort>".repeat(240)
        )
    };
    let text = net_text(COLOURS, &(0..64).map(sort).collect::<String>(), &[("C", ALL)], &[]);
    assert_refused(Net::from_bytes("n.pnml", text), Input, "n.pnml:2: ", "more than 64 others");
}
