//! What the PNML reader accepts and refuses.

use tstate::ErrorKind::{Input, OutOfRange, Unsupported};
use tstate::{Error, Explorer, Verdict};
use tstate_formats::Net;

use crate::{assert_refused, resaved, same_identity, states_and_edges};

/// A net with six tokens in `p`, an empty `q` and a transition `t`, and then `rest` on line 2.
fn document(rest: &str) -> String {
    let nodes =
        "<place id='p'><initialMarking><text>6</text></initialMarking></place><place id='q'/><transition id='t'/>";
    format!("<pnml><net id='n'>{nodes}\n{rest}\n</net></pnml>")
}

fn read(rest: &str) -> Result<Net, Error> {
    Net::from_bytes("n.pnml", document(rest))
}

#[test]
fn every_spelling_of_a_weight_is_read() {
    for arcs in [
        "<arc source='p' target='t'><inscription><text> 2 </text></inscription></arc>",
        "<arc source='p' target='t'><inscription><text>0<!-- two -->2</text></inscription></arc>",
        "<arc source='p' target='t'><inscription><value>Default,2</value><graphics/></inscription></arc>",
        "<arc source='p' target='t'><inscription>2</inscription></arc>",
        "<arc source='p' target='t' type='timed' inscription='[0,inf)' weight='2'/>",
        "<inputArc source='p' target='t'><inscription><value>2</value></inscription></inputArc>",
        "<arc source='p' target='t'/><page><page><arc source='p' target='t'/></page></page>",
        "<referencePlace id='a' ref='b'/><referencePlace id='b' ref='p'/><referenceTransition id='c' ref='t'/>\
         <arc source='a' target='c'/><arc source='b' target='t'/>",
    ] {
        assert_eq!(states_and_edges(&read(arcs).unwrap()), (4, 3), "{arcs}");
    }
}

#[test]
fn every_spelling_of_an_inhibitor_is_read() {
    for arc in [
        "<arc source='q' target='t' type='inhibitor'/>",
        "<arc source='q' target='t'><type value='inhibitor'/><inscription><value/></inscription></arc>",
        "<arc source='q' target='t'><arctype><text>inhibitor</text></arctype></arc>",
        "<arc source='q' target='t'><toolspecific tool='x'><type>Inhibitor</type></toolspecific></arc>",
        "<arc source='q' target='t'><toolspecific tool='x'><a><arcType>inhibitor</arcType></a></toolspecific></arc>",
        "<arc source='q' target='t'><toolspecific><property key='arctype' value='inhibitor'/></toolspecific></arc>",
        "<arc source='q' target='t' type='inhibitor'><toolspecific tool='x'><inhibitor/></toolspecific></arc>",
        "<inhibitorArc source='q' target='t'/>",
    ] {
        let net = read(&format!("{arc}<arc source='p' target='t'/><arc source='t' target='q'/>")).unwrap();
        assert_eq!(states_and_edges(&net), (2, 1), "{arc}");
    }
}

#[test]
fn features_that_change_behaviour_are_refused_by_name() {
    for (rest, cause) in [
        ("<arc source='p' target='t' type='transport'/>", "`transport`"),
        ("<transportArc source='p' target='q' transition='t'/>", "transport arcs"),
        ("<arc source='p' target='t' inscription='[1,3]'/>", "time guards"),
        ("<place id='r' invariant='&lt;= 4'/>", "age invariants"),
        ("<place id='r' tokens='2'/>", "`tokens`"),
        ("<place id='r'><initialMarking><value>Red,1,Blue,0</value></initialMarking></place>", "coloured"),
        ("<place id='r'><initialMarking><token/></initialMarking></place>", "<token>"),
        ("<place id='r' initialMarking='4294967296'/>", "above the limit"),
        ("<transition id='u' urgent='true'/>", "urgent"),
        ("<transition id='u'><delay/></transition>", "time intervals"),
        ("<transition id='u' guard='x'/>", "`guard`"),
        ("<transition id='u'><type><text>XOR</text></type></transition>", "`XOR`"),
        ("<place id='r'><type><text>store</text></type></place>", "`store`"),
        ("<place id='r'><hlinitialMarking><text>1'a</text></hlinitialMarking></place>", "<structure>"),
        ("<transition id='u'><toolspecific><data><guard>x</guard></data></toolspecific></transition>", "`guard`"),
        ("<toolspecific tool='x'><priorities><above a='t' b='t'/></priorities></toolspecific>", "`priorities`"),
        ("<arc source='p' target='t'><toolspecific><property key='priority'/></toolspecific></arc>", "`priority`"),
        ("<arc source='p' target='t'><toolspecific tool='x'><inhibitor/></toolspecific></arc>", "`inhibitor`"),
        ("<arc source='p' target='t'><toolspecific tool='x' reset='true'/></arc>", "`reset`"),
        ("<place id='r'><initialMarking tokens='2'/></place>", "`tokens`"),
        ("<transition id='u'><toolspecific><priority level='2'/></toolspecific></transition>", "`level`"),
        ("</net><net>", "several nets"),
        ("<page><net/></page>", "several nets"),
        ("<page>".repeat(100_000).as_str(), "nested deeper"),
        ("<page id='/>'>".repeat(100_000).as_str(), "nested deeper"),
    ] {
        assert_refused(read(rest), Unsupported, "n.pnml:2: ", cause);
    }
    for (text, cause) in [
        ("<pnml><net type='http://example.org/grammar/fifonet'/></pnml>", "fifonet"),
        ("<!DOCTYPE pnml [<!ENTITY a 'aa'>]><pnml><net>&a;</net></pnml>", "entities"),
        ("<?xml version='1.0' encoding='EBCDIC'?><pnml/>", "EBCDIC"),
    ] {
        assert_refused(Net::from_bytes("n.pnml", text), Unsupported, "n.pnml:1: ", cause);
    }
}

#[test]
fn malformed_nets_name_the_line_and_cause() {
    for (rest, cause) in [
        ("<place id='t'/>", "already used on line 1"),
        ("<place/>", "no `id`"),
        ("<place id='r' initialMarking='-1'/>", "whole number"),
        ("<place id='r' initialMarking='1,5'/>", "whole number"),
        ("<place id='r' initialMarking='1'><initialMarking>2</initialMarking></place>", "both `1` and `2`"),
        ("<place id='r' initialMarking='3' capacity='2'/>", "above its capacity"),
        ("<transition id='u' priority='high'/>", "whole number"),
        ("<transition id='u'><timed><value>yes</value></timed></transition>", "`true` or `false`"),
        ("<transition id='u'><toolspecific><immediate/></toolspecific></transition>", "`true` or `false`"),
        ("<transition id='u' timed='true' immediate='true'/>", "both immediate and timed"),
        ("<transition id='u' condition='p &gt; 9'/>", "`condition`"),
        ("<place id='r' hlinitialMarking='2'/>", "`hlinitialMarking`"),
        ("<arc source='p' target='t' hlinscription='2'/>", "`hlinscription`"),
        ("<page id='t'><net><place id='p'/><transition id='u'/></net></page>", "subprocess"),
        ("<arc source='p' target='q'/>", "two places"),
        ("<arc source='p' target='nowhere'/>", "`nowhere`"),
        ("<arc source='p' target='t' weight='0'/>", "at least 1"),
        ("<arc source='t' target='p' type='inhibitor'/>", "start at a place"),
        ("<referencePlace id='a' ref='b'/><referencePlace id='b' ref='a'/>", "cycle"),
        ("<referencePlace id='a' ref='gone'/>", "`gone`"),
        ("<referencePlace id='a' ref='t'/>", "other kind"),
        ("<place id='r'></page>", "not well-formed"),
    ] {
        assert_refused(read(rest), Input, "n.pnml:2: ", cause);
    }
    assert_refused(Net::from_bytes("n.pnml", b"<pnml>\n\xff</pnml>"), Input, "n.pnml:2: ", "UTF-8");
    assert_refused(Net::from_bytes("n.pnml", "<svg/>"), Input, "n.pnml:1: ", "<svg>");
    assert_refused(Net::from_path("no/such.pnml"), Input, "cannot read", "no/such.pnml");
}

#[test]
fn nesting_up_to_the_limit_is_read() {
    let net = read(&format!("{}<place id='deep'/>{}", "<page>".repeat(254), "</page>".repeat(254))).unwrap();
    assert_eq!(net.places(), ["p", "q", "deep"]);
}

#[test]
fn a_file_cut_anywhere_is_an_error() {
    let text = format!("<?xml version='1.0'?><!DOCTYPE pnml>{}", document("<!-- é --><![CDATA[<]]>"));
    assert!(Net::from_bytes("n.pnml", &text).is_ok());
    assert!((0..text.len()).all(|length| Net::from_bytes("n.pnml", &text.as_bytes()[..length]).is_err()));
}

#[test]
fn encodings_and_line_ends_change_nothing() {
    let text = document("<place id='é'/>");
    let declared = format!("<?xml version='1.0' encoding='ISO-8859-1'?>{text}");
    let latin1 = declared.chars().map(|c| c as u8).collect();
    let unmarked = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in resaved(&text).into_iter().chain([latin1, unmarked]) {
        assert_eq!(Net::from_bytes("n.pnml", bytes).unwrap().places(), ["p", "q", "é"]);
    }
}

#[test]
fn identity_follows_the_meaning() {
    let plain = read("<arc source='p' target='t' weight='2'/>").unwrap();
    assert!(same_identity(&plain, &read("<arc source='p' target='t'/> <arc source='p' target='t'/>").unwrap()));
    assert!(!same_identity(&plain, &read("<arc source='p' target='t' weight='3'/>").unwrap()));
}

#[test]
fn a_place_never_wraps() {
    let net = read("<arc source='t' target='q' weight='2000000000'/>").unwrap();
    let result = Explorer::new(&net).threads(1).count();
    assert_refused(result, OutOfRange, "the place `q`", "6000000000 tokens");
}

#[test]
fn an_empty_net_has_one_marking() {
    let net = Net::from_bytes("n.pnml", "<pnml><net/></pnml>").unwrap();
    assert_eq!(states_and_edges(&net), (1, 0));
    let report = Explorer::new(&net).property("deadlock-free").property("one-safe").keep_going().run().unwrap();
    let verdicts: Vec<Verdict> = report.properties().iter().map(|property| property.verdict()).collect();
    assert_eq!(verdicts, [Verdict::Violated, Verdict::Holds]);
}
