//! The reader of contest formulas.

use tstate::{Error, ErrorKind, Explorer};
use tstate_formats::{Formula, FormulaKind, Net};

use crate::assert_refused;

const FIRES: &str = "<is-fireable><transition>t(1)</transition></is-fireable>";

fn net() -> Net {
    let nodes = r#"<place id='G' initialMarking='2'/><place id='a"b\'/><transition id='t(1)'/>"#;
    let arcs = r#"<arc source='G' target='t(1)'/><arc source='t(1)' target='a"b\'/>"#;
    Net::from_bytes("n.pnml", format!("<pnml><net>{nodes}{arcs}</net></pnml>")).unwrap()
}

/// `inner` inside each of `tags`, the first outermost.
fn nest(tags: &str, inner: &str) -> String {
    tags.rsplit(' ').fold(inner.into(), |inner, tag| format!("<{tag}>{inner}</{tag}>"))
}

/// Each property is on a line of its own, from line 2.
fn read(properties: &[(&str, &str)]) -> Result<Vec<Formula>, Error> {
    let line =
        |(id, formula): &(&str, &str)| format!("\n{}", nest("property", &(nest("id", id) + &nest("formula", formula))));
    Formula::all_from_bytes("f.xml", nest("property-set", &properties.iter().map(line).collect::<String>()), &net())
}

#[test]
fn odd_names_survive_translation() {
    let tokens = nest("tokens-count", r#"<place>G</place><place>a"b\</place>"#);
    let conserved = nest("integer-eq", &(tokens + &nest("integer-constant", "2")));
    let live_or_dead = nest("disjunction", &format!("{FIRES}<deadlock/>"));
    let formula =
        read(&[("x", &nest("all-paths globally conjunction", &(conserved + &live_or_dead)))]).unwrap().remove(0);
    assert_eq!(formula.kind(), FormulaKind::Invariant);
    Explorer::new(&net()).threads(1).invariant_text("x", formula.text()).run().unwrap().assert_holds();
}

#[test]
fn next_is_ltl_or_ctl_by_its_id_or_its_neighbours() {
    let next = nest("all-paths next", FIRES);
    let linear = nest("all-paths finally globally", FIRES);
    let branching = nest("exists-path globally", FIRES);
    let first = |properties: &[(&str, &str)]| read(properties).map(|all| (all[0].kind(), all[0].text().to_owned()));
    let ltl = Ok((FormulaKind::Ltl, r#"X (enabled("t(1)"))"#.to_owned()));
    let ctl = Ok((FormulaKind::Ctl, r#"AX (enabled("t(1)"))"#.to_owned()));
    assert_eq!(first(&[("CTLNet-LTLFireability-00", &next)]), ltl);
    assert_eq!(first(&[("Net-CTLFireability-00", &next), ("b", &linear)]), ctl);
    assert_eq!(first(&[("a", &next), ("b", &linear)]), ltl);
    assert_eq!(first(&[("a", &next), ("b", &branching)]), ctl);
    for undecided in [first(&[("a", &next)]), first(&[("a", &next), ("b", &linear), ("c", &branching)])] {
        assert_refused(undecided, ErrorKind::Input, "f.xml:2: ", "LTL or CTL");
    }
}

#[test]
fn until_keeps_its_operands_apart() {
    let until = nest("until", &(nest("reach", "<true/>") + &nest("before", "<false/>")));
    let all = read(&[("a", &nest("exists-path", &until)), ("b", &nest("all-paths negation", &until))]).unwrap();
    assert_eq!([all[0].text(), all[1].text()], ["E[false U true]", "!(false U true)"]);
}

#[test]
fn bad_formulas_name_the_line_and_cause() {
    for (formula, cause) in [
        (nest("place-bound place", "nowhere"), "no place with the id `nowhere`"),
        (nest("place-bound", "G"), "inside a <place>"),
        (nest("all-paths globally is-fireable transition", "G"), "no transition with the id `G`"),
        (nest("all-paths sometimes", FIRES), "<sometimes>"),
        (nest("negation", "<true/><true/>"), "takes 1"),
        (nest("integer-le", &nest("integer-constant", "1.5").repeat(2)), "`1.5`"),
    ] {
        assert_refused(read(&[("a", &formula)]), ErrorKind::Input, "f.xml:2: ", cause);
    }
    assert_refused(read(&[("a", FIRES), ("a", FIRES)]), ErrorKind::Input, "f.xml:3: ", "already used");
    assert_refused(read(&[]), ErrorKind::Input, "f.xml:1: ", "no <property>");
    let mixed = read(&[("a", &nest("exists-path globally finally", FIRES))]);
    assert_refused(mixed, ErrorKind::Unsupported, "f.xml:2: ", "neither");
}

#[test]
fn a_difference_takes_each_later_term_from_the_first() {
    let terms = [5, 2, 1].map(|term| nest("integer-constant", &term.to_string())).concat();
    let equation = nest("integer-difference", &terms) + &nest("integer-constant", "2");
    let formula = read(&[("d", &nest("exists-path finally integer-eq", &equation))]).unwrap().remove(0);
    Explorer::new(&net()).reachable_text("d", formula.text()).run().unwrap().assert_holds();
}
