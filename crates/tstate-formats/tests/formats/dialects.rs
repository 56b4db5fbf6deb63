//! What particular editors add to a place/transition net.

use tstate::ErrorKind::Unsupported;
use tstate::{Explorer, initial_states, successors};
use tstate_formats::Net;

use crate::{assert_refused, same_identity, states_and_edges};

/// A token in `p`, which `t` moves to `q`.
const STEP: &str = "<place id='p' initialMarking='1'/><place id='q'/><transition id='t'/>\
                    <arc source='p' target='t'/><arc source='t' target='q'/>";

fn read(body: &str) -> Net {
    Net::from_bytes("n.pnml", format!("<pnml><net id='n'>{body}</net></pnml>")).unwrap()
}

/// Transitions `t0`, `t1` and so on, with these contents, that all want one token.
fn race(contents: &[&str]) -> String {
    let transition = |(n, inside): (usize, &&str)| {
        format!("<transition id='t{n}'>{inside}</transition><arc source='p' target='t{n}'/>")
    };
    format!("<place id='p' initialMarking='1'/>{}", contents.iter().enumerate().map(transition).collect::<String>())
}

fn stochastic(distribution: &str, priority: u8) -> String {
    format!(
        "<toolspecific tool='StochasticPetriNet'><property key='distributionType'>{distribution}</property>\
         <property key='priority'>{priority}</property><property key='weight'>1.0</property></toolspecific>"
    )
}

fn pipe(timed: bool, priority: u8) -> String {
    format!("<timed><value>{timed}</value></timed><priority><value>{priority}</value></priority>")
}

#[test]
fn immediate_transitions_come_first_and_then_the_highest_priority() {
    let [now, sooner, later] =
        [("IMMEDIATE", 0), ("IMMEDIATE", 2), ("EXPONENTIAL", 0)].map(|(kind, priority)| stochastic(kind, priority));
    for (contents, winners) in [
        (&[&*later, &*now][..], "t1"),
        (&[&now, &sooner, &later, &sooner], "t1 t3"),
        (&["", &now], "t1"),
        (&["", &later], "t0 t1"),
        (&[&pipe(true, 5), &pipe(false, 1)], "t1"),
        (&[&pipe(true, 5), &pipe(true, 1)], "t0 t1"),
        (&[&pipe(false, 1), &pipe(false, 2), &pipe(false, 2)], "t1 t2"),
        (&[&pipe(false, 1), "<timed><value>false</value></timed>"], "t0 t1"),
        (&["", "<priority><text>1</text></priority>"], "t1"),
        (
            &[
                "<toolspecific tool='x' priority='3'/>",
                "<toolspecific tool='x'><a><Priority value='2'/></a></toolspecific>",
            ],
            "t0",
        ),
        (&["", "<toolspecific tool='x'><immediate>true</immediate></toolspecific>"], "t1"),
        (&["<timed>1</timed>", "<timed>0</timed>"], "t1"),
    ] {
        let net = read(&race(contents));
        let steps = successors(&net, &initial_states(&net)[0]).into_iter().map(|(by, _)| by.unwrap().to_string());
        assert_eq!(steps.collect::<Vec<_>>().join(" "), winners, "{contents:?}");
    }
    assert!(same_identity(&read(&race(&[&now, &now])), &read(&race(&["", ""]))));
    assert!(!same_identity(&read(&race(&[&now, &later])), &read(&race(&[&later, &now]))));
    let unclear = format!("<pnml><net>{}</net></pnml>", race(&[&later, &stochastic("NORMAL", 1)]));
    assert_refused(Net::from_bytes("n.pnml", unclear), Unsupported, "n.pnml:1: ", "priorities of timed transitions");
}

#[test]
fn a_capacity_is_judged_after_the_firing() {
    let full = "<place id='p' initialMarking='2'><capacity><value>2</value></capacity></place><transition id='t'/>";
    assert_eq!(states_and_edges(&read(&format!("{full}<arc source='t' target='p'/>"))), (1, 0));
    assert_eq!(states_and_edges(&read(&format!("{full}<arc source='t' target='p' type='biflow'/>"))), (1, 1));
}

#[test]
fn a_subprocess_replaces_its_transition() {
    let inner = "<page id='v'><net><place id='m'/><place id='q'/><transition id='w'/><transition id='x'/>\
                 <arc source='m' target='w'/><arc source='w' target='q'/><arc source='m' target='x'/></net></page>";
    let net = read(&format!(
        "<page id='t'><net><place id='p'/><place id='m'/><place id='q'/><transition id='u'/><transition id='v'/>\
         <arc source='p' target='u'/><arc source='u' target='m'/><arc source='m' target='v'/>\
         <arc source='v' target='q'/>{inner}</net></page>{STEP}"
    ));
    assert_eq!((net.places().join(" "), net.transitions().join(" ")), ("p q m".into(), "u w x".into()));
    assert_eq!(states_and_edges(&net), (4, 3));
    let undrawn = read(&format!("{STEP}<page id='t'><net><place id='p'/><place id='q'/></net></page>"));
    assert!(same_identity(&undrawn, &read(STEP)));
}

#[test]
fn nothing_is_lost_with_the_transition_that_a_subprocess_replaces() {
    let inner = "<page id='t'><net><place id='p'/><place id='q'/><transition id='u'/></net></page>";
    for (plain, special, cause) in [
        ("<transition id='t'/>", "<transition id='t' priority='2'/>", "`priority`"),
        ("target='t'/>", "target='t'><inscription>2</inscription></arc>", "weights"),
        ("target='t'/>", "target='t' type='inhibitor'/>", "`type`"),
        ("<arc source='p'", "<inhibitorArc source='p'", "<inhibitorArc>"),
    ] {
        let document = format!("<pnml><net>{}{inner}</net></pnml>", STEP.replace(plain, special));
        assert_refused(Net::from_bytes("n.pnml", document), Unsupported, "n.pnml:1: ", cause);
    }
}

#[test]
fn final_markings_are_found_wherever_they_are() {
    let marking = |place: &str| format!("<marking><place idref='{place}'><text>1</text></place></marking>");
    let list = format!("<finalmarkings>{}</finalmarkings>", marking("q"));
    let in_place = STEP.replace("<place id='q'/>", "<place id='q'><finalMarking><text>1</text></finalMarking></place>");
    for (document, is_final) in [
        (format!("<net>{STEP}{list}</net>"), "q == 1"),
        (format!("<net><page>{list}{STEP}</page></net>"), "q == 1"),
        (format!("<net>{STEP}</net>{list}"), "q == 1"),
        (format!("<module><net>{STEP}</net>{list}</module>"), "q == 1"),
        (format!("<net>{STEP}<toolspecific>{list}</toolspecific></net>"), "q == 1"),
        (format!("<net>{in_place}</net>"), "q == 1"),
        (format!("<net>{STEP}<finalMarkings>{}{}</finalMarkings></net>", marking("p"), marking("q")), "true"),
        (format!("<net>{STEP}<place id='left' initialMarking='1'/>{list}</net>"), "false"),
    ] {
        let net = Net::from_bytes("n.pnml", format!("<pnml>{document}</pnml>")).unwrap();
        let report = Explorer::new(&net).threads(1).invariant_text("same", format!("final <-> {is_final}")).run();
        assert!(report.unwrap().all_hold() && net.warnings().is_empty(), "{document}");
    }
    for (body, cause) in
        [(STEP.replace("'q'", "'r'"), "`q` is no place"), (format!("{STEP}<place id='final'/>"), "has the id")]
    {
        let net = read(&(body + &list));
        assert!(matches!(net.warnings(), [warning] if warning.contains(cause)), "{:?}", net.warnings());
    }
}

#[test]
fn marks_and_defaults_change_nothing() {
    let dot = "<declaration><structure><declarations><namedsort id='dot' name='dot'><dot/></namedsort>\
               </declarations></structure></declaration>";
    let typed = STEP.replace(
        "<place id='q'/>",
        "<place id='q'><type><structure><usersort declaration='dot'/></structure></type></place>",
    );
    let with = |transition: &str| STEP.replace("<transition id='t'/>", transition);
    let tapaal =
        with("<transition id='t' distribution='constant' value='1.0' weight='1.0' firingMode='Random' priority='0'/>");
    for document in [
        format!("{dot}<net type='P/T net' active='true'>{tapaal}</net>"),
        format!("{dot}<net type='P/T net'>{typed}</net>"),
        format!(
            "<net type='http://www.yasper.org/specs/epnml-1.1'>{}</net>",
            with("<transition id='t'><type><text>AND</text></type></transition>")
        ),
        format!("<net type='http://www.informatik.hu-berlin.de/top/pnml/basicPNML.rng'>{STEP}</net>"),
        format!(
            "<net>{}<variables/></net>",
            with("<transition id='t' invisible='true' guard='true'><silent/></transition>")
        ),
    ] {
        let net = Net::from_bytes("n.pnml", format!("<pnml>{document}</pnml>")).unwrap();
        assert!(same_identity(&net, &read(STEP)), "{document}");
    }
}

#[test]
fn a_pump_is_claimed_only_if_nothing_stops_it() {
    let fill = "<place id='p'/><transition id='t'/><arc source='t' target='p'/>";
    let pump = read(fill).pump().unwrap();
    assert_eq!((pump.place(), pump.trace().steps().len(), pump.repeat_from()), ("p", 2, 0));
    let limit = "<arc source='p' target='u' weight='1000000'/>";
    for stopped in [
        fill.replace("id='p'", "id='p' capacity='1000000'"),
        format!("{fill}<arc source='p' target='t' type='inhibitor' weight='1000000'/>"),
        format!("{fill}<arc source='p' target='t' type='reset'/>"),
        format!("{fill}<transition id='u' priority='1'/>{limit}"),
    ] {
        assert!(read(&stopped).pump().is_none(), "{stopped}");
    }
    assert!(read(&format!("{fill}<transition id='u' priority='-1'/>{limit}")).pump().is_some());
}
