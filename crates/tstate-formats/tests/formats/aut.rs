//! The Aldebaran reader.

use tstate::{ErrorKind, Explorer, successors};
use tstate_formats::Lts;

use crate::{assert_refused, resaved, same_identity, states_and_edges};

fn steps(lts: &Lts, state: u64) -> Vec<String> {
    successors(lts, &state).into_iter().map(|(action, next)| format!("{}>{next}", action.unwrap())).collect()
}

#[test]
fn successors_keep_file_order_however_the_file_is_saved() {
    let text = "des (1, 4, 3)\n(1, \"z(1, 2)\", 2)\n(0, a, 0)\n(1, \"say \"é\"\", 0)\n( 1 , b , 2 )";
    for bytes in resaved(text) {
        let lts = Lts::from_bytes("g.aut", bytes).unwrap();
        assert_eq!(steps(&lts, 1), ["z(1, 2)>2", "say \"é\">0", "b>2"]);
        assert_eq!(states_and_edges(&lts), (3, 4));
    }
}

#[test]
fn a_huge_count_of_states_costs_nothing() {
    let last = u64::MAX - 1;
    let lts = Lts::from_bytes("g.aut", format!("des ({last}, 2, {})\n({last},a,7)\n(7,b,8)", u64::MAX)).unwrap();
    assert_eq!(states_and_edges(&lts), (3, 2));
    Explorer::new(&lts).threads(1).reachable_text("end", "state == 8").run().unwrap().assert_holds();
}

#[test]
fn malformed_files_name_the_line_and_cause() {
    for (text, line, cause) in [
        ("", 1, "expected the header"),
        ("\n(0,a,0)", 2, "expected the header"),
        ("des (0, 99999999999999999, 1)\n(0,a,0)", 1, "the file has 1"),
        ("des (0, 0, 1)\n(0,a,0)", 1, "the file has 1"),
        ("des (0, 0, 0)", 1, "no state 0"),
        ("des (0, 1, 2)\n(0,a,2)", 2, "no state 2"),
        ("des (0, 1, 2)\n(-1,a,1)", 2, "`-1`"),
        ("des (0, 1, 2)\n(0,\"a,1)", 2, "no end quote"),
        ("des (0, 1, 2)\n(0,1)", 2, "expected a transition"),
        ("des (0, 2, 2)\n(0,\"a\",1)(1,\"b\",0)", 1, "the file has 1"),
        ("des (0, 1, 2)\n(0,a,0 1/2 1)", 2, "probabilistic"),
    ] {
        assert_refused(Lts::from_bytes("g.aut", text), ErrorKind::Input, &format!("g.aut:{line}: "), cause);
    }
}

#[test]
fn identity_follows_the_meaning() {
    let read = |edges: &str| Lts::from_bytes("g.aut", format!("des (0,2,3)\n{edges}")).unwrap();
    assert!(same_identity(&read("(0,a,1)\n(1,a,2)"), &read("(1, \"a\", 2)\n(0, a, 1)")));
    assert!(!same_identity(&read("(0,a,1)\n(1,a,2)"), &read("(0,a,1)\n(1,a,0)")));
}
