//! `induction` and `abstraction`.

use serde_json::json;

use crate::harness::{Desk, has};

#[test]
fn induction_needs_no_listed_domain() {
    let desk = Desk::new();
    let robot = "induction robot --range x=-10..=10 --range y=-10..11 --goal 'x * x + y * y > 9'";
    let weak = desk.json(&format!("{robot} --candidate 'x * x + y * y > 9'"), 1);
    has(&weak, json!({"domain_states": 441, "inductive": false, "counterexample_count": 16}));
    // The robot walks out of the square.
    has(&desk.json(&format!("{robot} --candidate 'x + y >= 5'"), 3), json!({"inductive": true, "closed": false}));

    let ring = desk.json("induction dijkstra:3,3 --range x=0..3 --candidate stable", 1);
    has(&ring, json!({"domain_states": 27, "closed": true, "counterexample_count": 0}));
    has(&desk.json("induction dijkstra:3,3 --candidate 'forall(v in x, v < 3)'", 0), json!({"domain_states": 4096}));
    for mistake in ["", "--range x=0..3 --range z=0..3", "--range x=3..3", "--range x=0..3 --symmetry"] {
        desk.run(&format!("induction robot --candidate true {mistake}"), 2);
    }
}

#[test]
fn abstraction_keeps_expressions() {
    let ring = "abstraction dijkstra:4,4 --keep 'equal=count(v in x, v == x[0])' --keep ok=stable";
    has(&Desk::new().json(&format!("{ring} --ltl 'G (equal == 4 -> X equal == 1)'"), 0), json!({"states": 256}));
    has(&Desk::new().json(&format!("{ring} --ltl 'F G ok'"), 3), json!({"spurious": true, "trace": null}));
    Desk::new().run(&format!("{ring} --ltl 'G ok'"), 1).prints(&["The abstract counterexample is real"]);
}
