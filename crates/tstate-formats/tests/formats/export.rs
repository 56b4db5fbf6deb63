//! The writers.

use tstate::{Explorer, Value, initial_states, successors};
use tstate_formats::{BooleanNetwork, Lts, export};

const ODD: &str = "a\"b\\N, &lt;";
const EDGES: [(u64, Option<&str>, u64); 2] = [(0, Some(ODD), 1), (1, None, 1)];

fn states() -> [Value; 2] {
    [0, 1].map(|x| Value::Struct(vec![("x".into(), Value::Int(x)), ("\"y".into(), Value::Bool(true))]))
}

fn written(write: impl FnOnce(&mut Vec<u8>) -> std::io::Result<()>) -> String {
    let mut bytes = Vec::new();
    write(&mut bytes).unwrap();
    String::from_utf8(bytes).unwrap()
}

#[test]
fn dot_keeps_text_as_text() {
    let wanted = r#"digraph states {
  node [shape=box];
  0 [label="x: 0\n\"y: true", peripheries=2];
  1 [label="x: 1\n\"y: true"];
  0 -> 1 [label="a\"b\\N, &amp;lt;"];
  1 -> 1;
}
"#;
    assert_eq!(written(|out| export::dot(out, 1, states(), EDGES)), wanted);
}

#[test]
fn json_lines_keep_text_as_text() {
    let wanted = r#"{"id":0,"initial":true,"state":{"x":0,"\"y":true}}
{"id":1,"initial":false,"state":{"x":1,"\"y":true}}
{"from":0,"action":"a\"b\\N, &lt;","to":1}
{"from":1,"action":null,"to":1}
"#;
    assert_eq!(written(|out| export::json_lines(out, 1, states(), EDGES)), wanted);
}

#[test]
fn a_graph_gives_the_fields_that_its_file_names() {
    let network = BooleanNetwork::from_bytes("n.bnet", "a, a").unwrap();
    let graph = Explorer::new(&network).graph().unwrap();
    let states = graph.ids().map(|id| graph.fields(id));
    let wanted = r#"{"id":0,"initial":true,"state":{"a":0}}
{"id":1,"initial":true,"state":{"a":1}}
"#;
    assert_eq!(written(|out| export::json_lines::<&str>(out, 2, states, [])), wanted);
}

#[test]
fn aut_reads_back_with_a_root_for_other_than_one_initial_state() {
    for (initial_count, start, wanted) in
        [(1, 0, &[("a'b\\N, &lt;", 1)][..]), (2, 2, &[("init", 0), ("init", 1)]), (0, 2, &[])]
    {
        let lts = Lts::from_bytes("g.aut", written(|out| export::aut(out, initial_count, 2, 2, EDGES))).unwrap();
        assert_eq!(initial_states(&lts), [start]);
        let steps = successors(&lts, &start);
        let found: Vec<_> = steps.iter().map(|(action, next)| (action.as_ref().unwrap().name(), *next)).collect();
        assert_eq!(found, wanted);
    }
}

#[test]
fn aut_labels_have_no_inner_quotes_and_stay_apart() {
    let edges = [r#"say("a")"#, "say('a')", r#"say("a")"#, "say('a')'"].map(|label| (0, Some(label), 0));
    let wanted = "des (0,4,1)\n(0,\"say('a')\",0)\n(0,\"say('a')'\",0)\n(0,\"say('a')\",0)\n(0,\"say('a')''\",0)\n";
    assert_eq!(written(|out| export::aut(out, 1, 1, 4, edges)), wanted);
}

#[test]
fn what_cannot_be_written_is_an_error() {
    assert!(export::aut(Vec::new(), 1, 1, 1, [(0, Some("a\nb"), 0)]).is_err());
    assert!(export::aut(Vec::new(), 1, 2, 3, EDGES).is_err());
    assert!(export::dot(&mut [0; 8][..], 1, states(), EDGES).is_err());
}
