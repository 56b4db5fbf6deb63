//! What the command line adds to nets and networks.

use serde_json::json;

use crate::harness::{Desk, each, has};

const FLOW: &str = "<pnml><net>\
    <place id='n1' initialMarking='1'><name><text>start</text></name></place>\
    <place id='n2'><name><value>done</value></name></place>\
    <place id='n3' name='twin'/><place id='n4' name='twin'/><place id='n5' name='n1'/>\
    <transition id='n6'><name><text>sign it</text></name></transition>\
    <arc source='n1' target='n6'/><arc source='n6' target='n2'/>\
    <finalmarkings><marking><place idref='n2'><text>1</text></place></marking></finalmarkings></net></pnml>";

fn chain(length: usize) -> String {
    (1..length).map(|next| format!("x{next}, x{}\n", next - 1)).collect()
}

#[test]
fn a_net_is_read_by_its_ending_or_by_its_format() {
    let desk = Desk::new().file("f.xml", FLOW).file("f.aut", FLOW);
    has(&desk.json("explore f.xml", 0), json!({"states": 2}));
    desk.run("check f.aut --input-format pnml --deadlock --end final", 0);
    desk.run("check f.xml --deadlock", 1);
    desk.run("explore f.xml --start a", 2).remarks(&["--start is for Boolean networks"]);
}

#[test]
fn unique_names_are_read_and_shown_and_json_keeps_the_ids() {
    let desk = Desk::new().file("f.pnml", FLOW);
    desk.run("check f.pnml --invariant done==0", 1).prints(&["sign it", "start: 1 -> 0, done: 0 -> 1", "n3: 0"]);
    desk.run("check f.pnml --invariant 'enabled(sign it) <-> n1 == 1'", 0);
    desk.run("check f.pnml --invariant twin==0", 2);
    let steps = &desk.json("check f.pnml --invariant done==0", 1)["properties"][0]["trace"]["steps"];
    assert_eq!((each(steps, "/action"), each(steps, "/state/n2")), (json!([null, "n6"]), json!([0, 1])));
    desk.run("export f.pnml", 0).prints(&["0 [label=\"n1: 1\"", "1 [label=\"n2: 1\"]"]);
}

#[test]
fn a_coloured_trace_shows_colours_and_bindings() {
    let sort = "<type><structure><usersort declaration='C'/></structure></type>";
    let x = "<hlinscription><structure><variable refvariable='x'/></structure></hlinscription>";
    let net = format!(
        "<pnml><net><place id='p'>{sort}<hlinitialMarking><structure><all><usersort declaration='C'/></all></structure>\
         </hlinitialMarking></place><place id='q'>{sort}</place><transition id='t'/><arc source='p' target='t'>{x}</arc>\
         <arc source='t' target='q'>{x}</arc><declaration><structure><declarations><namedsort id='C'>\
         <finiteintrange start='7' end='9'/></namedsort><variabledecl id='x'><usersort declaration='C'/></variabledecl>\
         </declarations></structure></declaration></net></pnml>"
    );
    let desk = Desk::new().file("c.pnml", net);
    desk.run("check c.pnml --invariant q<2 --symmetry --save-trace t.json", 1).prints(&["t {x: ", "q: {} -> {"]);
    desk.run("replay c.pnml t.json", 0);
    let step = &desk.json("check c.pnml --invariant q<1", 1)["properties"][0]["trace"]["steps"][1];
    assert_eq!(*step, json!({"action": "t", "contents": {"x": "7"}, "state": {"p": {"8": 1, "9": 1}, "q": {"7": 1}}}));
}

#[test]
fn a_limit_on_an_unbounded_net_says_so() {
    let fill = "<pnml><net><place id='p'/><transition id='t'/><arc source='t' target='p'/></net></pnml>";
    let desk = Desk::new().file("u.pnml", fill).file("b.pnml", fill.replace("'p'/><t", "'p' capacity='99'/><t"));
    desk.run("explore u.pnml --max-states 9", 3).prints(&["the net is unbounded: step 1", "p: 0 -> 1", "--constraint"]);
    has(&desk.json("explore u.pnml --max-depth 9", 3)["unbounded"], json!({"place": "p", "repeat_from": 0}));
    assert!(desk.json("explore b.pnml --max-states 9", 3).get("unbounded").is_none());
}

#[test]
fn a_network_starts_where_it_is_told() {
    let desk = Desk::new().file("c.bnet", chain(50)).file("w.bnet", chain(100));
    desk.run("explore c.bnet --start x0", 0).prints(&["50 states"]).remarks(&["no rule", "`x0`"]);
    has(&desk.json("explore w.bnet --start x0,x1 --update sync", 0), json!({"states": 99}));
    let others: Vec<String> = (1..100).map(|variable| format!("x{variable}")).collect();
    has(&desk.json(&format!("explore w.bnet --initial {}==0", others.join("+")), 0), json!({"states": 101}));
    desk.run("explore c.bnet", 3).remarks(&["--start", "--initial"]);
    desk.run("explore w.bnet", 2).remarks(&["--start", "--initial"]);
    desk.run("explore c.bnet --initial y", 2).remarks(&["--initial", "`y`"]);
}

#[test]
fn a_limit_ends_the_loading_of_a_file() {
    let places: String = (0..100_000).map(|place| format!("<place id='p{place}'/>")).collect();
    let desk = Desk::new().file("n.pnml", format!("<pnml><net>{places}</net></pnml>"));
    for (limit, stop) in [("--memory 40MiB", "memory"), ("--timeout 1ms", "time")] {
        let result = desk.json(&format!("explore n.pnml {limit}"), 3);
        has(&result, json!({"states": 0, "complete": false, "stopped_by": stop}));
        assert!(result["error"]["message"].as_str().unwrap().contains("while the file was being read"));
    }
}

#[test]
fn a_checkpoint_is_refused_once_a_name_in_its_formulas_means_something_else() {
    let desk = Desk::new()
        .file("f.pnml", FLOW)
        .file("ends.pnml", FLOW.replace("idref='n2'", "idref='n1'"))
        .file("names.pnml", FLOW.replace("done", "other").replace("start", "done"));
    let question = "--deadlock --end final --reachable done==1 --checkpoint c --resume";
    desk.run(&format!("check f.pnml {question}"), 0);
    desk.run(&format!("check f.pnml {question}"), 0);
    for edited in ["ends.pnml", "names.pnml"] {
        desk.run(&format!("check {edited} {question}"), 2).remarks(&["another meaning of the names in formulas"]);
    }
    desk.run("explore f.pnml --checkpoint d", 0);
    desk.run("explore names.pnml --checkpoint d --resume", 0);
}

#[test]
fn a_checkpoint_is_refused_once_a_first_name_takes_over_a_word_of_its_formulas() {
    let ring = "<pnml><net><place id='p' initialMarking='1'/><place id='q'/><transition id='t'/><transition id='u'/>\
        <arc source='p' target='t'/><arc source='t' target='q'/><arc source='q' target='u'/><arc source='u' target='p'/>\
        </net></pnml>";
    let desk = Desk::new().file("bare.pnml", ring).file("named.pnml", ring.replace("id='q'", "id='q' name='deadlock'"));
    desk.run("check bare.pnml --invariant !deadlock --checkpoint c", 0);
    desk.run("check named.pnml --invariant !deadlock", 1);
    let resumed = desk.run("check named.pnml --invariant !deadlock --checkpoint c --resume", 2);
    resumed.remarks(&["another meaning of the names in formulas"]);
}

#[test]
fn a_resumed_run_that_saved_nothing_new_says_that_it_was_too_short() {
    let desk = Desk::new();
    desk.run("explore two-phase:5 --max-states 100 --checkpoint c", 3).prints(&["--resume, to continue"]);
    desk.run("explore two-phase:5 --checkpoint c --resume --timeout 0s", 3).prints(&["too short to save anything new"]);
}
