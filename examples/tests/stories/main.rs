//! Each example runs, and tells its story.

use std::cell::RefCell;

thread_local!(static PRINTED: RefCell<String> = const { RefCell::new(String::new()) });

/// Takes the place of the standard macro in the examples below.
macro_rules! println {
    ($($argument:tt)*) => {{
        let line = format!($($argument)*);
        crate::PRINTED.with_borrow_mut(|printed| printed.extend([&line, "\n"]));
    }};
}

#[path = "../../examples/chang_roberts.rs"]
mod chang_roberts;
#[path = "../../examples/control_flow.rs"]
mod control_flow;
#[path = "../../examples/dijkstra.rs"]
mod dijkstra;
#[path = "../../examples/lock_server.rs"]
mod lock_server;
#[path = "../../examples/ltl_against_ctl.rs"]
mod ltl_against_ctl;
#[path = "../../examples/quorum_register.rs"]
mod quorum_register;
#[path = "../../examples/robot.rs"]
mod robot;

/// Asserts that `example` prints each of `passages`, in order, whatever the spacing.
#[track_caller]
fn tells(example: fn() -> Result<(), tstate::Error>, passages: &[&str]) {
    example().unwrap();
    let story = PRINTED.take();
    let words = story.split_whitespace().collect::<Vec<_>>().join(" ");
    let mut rest = words.as_str();
    for passage in passages {
        let Some((_, after)) = rest.split_once(passage) else { panic!("`{passage}` is not in its place in:\n{story}") };
        rest = after;
    }
}

#[test]
fn the_robot_needs_a_stronger_invariant() {
    tells(
        robot::main,
        &[
            "violated: x + y == 5 (invariant), by this trace of 1 step",
            "unknown: outside the zone (invariant) 5,151 states",
            "not inductive over a domain of 441 states. It has 16 counterexamples",
            "{x: -3, y: 3} -> {x: -2, y: 2} by south_east",
            "{x: 0, y: -4} -> {x: 0, y: -3} by north",
            "is inductive over a domain of 441 states. It implies the goal",
            "This covers that domain only, and proves nothing of runs that leave it",
        ],
    );
}

#[test]
fn the_wrong_bound_leads_to_the_error_node() {
    tells(
        control_flow::main,
        &[
            "holds: never at the error node (invariant) holds: pairs visited is 45 holds: deadlock-free",
            "violated: never at the error node (invariant), by this trace of 9 steps",
            "fail pc: Assert -> Error",
        ],
    );
}

#[test]
fn ltl_and_ctl_disagree() {
    tells(
        ltl_against_ctl::main,
        &[
            "holds: F G p",
            "violated: AF AG p",
            "holds: AG EF down",
            "violated: F down",
            "pilot_talk",
            "holds: F down, if fair",
        ],
    );
}

#[test]
fn chang_roberts_elects_a_leader() {
    tells(
        chang_roberts::main,
        &[
            "3 54 81 holds holds 4 484 960 holds holds 5 5385 13235 holds holds",
            "This covers only N = 2 to 6",
            "violated: eventually a leader",
            "holds: eventually a leader",
            "holds: `F elected`",
        ],
    );
}

#[test]
fn dijkstras_ring_stabilises_given_enough_values() {
    tells(
        dijkstra::main,
        &[
            "4 4 256 640 holds 5 3 243 729 violated 5 4 1024 3328 holds",
            "6 6 46656 202176 holds This covers only N = 4 to 6",
            "violated: stabilises, by this lasso",
            "holds: terminates",
            "holds: first-keeps-changing holds: stabilises holds: first-becomes-unique holds: first-alone-is-privileged",
            "holds: `G (flooded -> X first_unique)`",
            "unknown: `F G stable`, without fairness This abstract counterexample is spurious",
        ],
    );
}

#[test]
fn tests_from_the_model_catch_a_client_that_jumps_the_queue() {
    tells(
        lock_server::main,
        &[
            "tests take all 78 edges",
            "The buggy server fails",
            "(hang_up(",
            "differs: queue[0] is",
            "The mended server passes every test",
            "accepted: a run of the model matches the 123 steps",
        ],
    );
}

#[test]
fn a_quorum_read_must_write_back() {
    tells(
        quorum_register::main,
        &["violated: linearizable", "deliver(4) {from: ", "holds: linearizable", "holds: linearizable", "Symmetry"],
    );
}
