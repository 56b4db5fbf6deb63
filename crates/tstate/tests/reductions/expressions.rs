//! Under symmetry, an expression that singles out an id never passes, and one that treats all alike does.

use std::collections::BTreeSet;

use tstate::{ErrorKind, Explorer, Pack, Sink, Symmetric};

use crate::systems::{assert_fails, counters, made};

#[test]
fn indices_and_processes() {
    let system = counters(3, |_| 2);
    let check = |text: &str| Explorer::new(&system).symmetry().invariant_text("it", text).run();
    for (text, holds) in [
        ("c[0] < 3 && (c[2] < 3 && 3 > c[1])", true),
        ("c[0] + c[1] + c[2] < 6", false),
        ("count(c[0] == 2, c[1] == 2, c[2] == 2) <= len(c)", true),
        ("c[0] == c[1] || c[1] == c[2] || c[0] == c[2]", false),
        ("enabled(inc) || dead && any_moved", true),
        ("(c[0] < 2 <-> enabled(inc(0))) && (c[1] < 2 <-> enabled(inc(1))) && (c[2] < 2 <-> enabled(inc(2)))", true),
    ] {
        assert_eq!(check(text).unwrap().all_hold(), holds, "{text}");
    }
    for text in ["c[0] < 2", "c[0] < 3 && c[1] < 3", "enabled(inc(2))", "c[0] < c[1] || c[1] < c[2] || c[2] < c[0]"] {
        assert_fails(check(text), ErrorKind::Unsupported, "singles out an id");
    }
    assert_fails(check("first_moved || true && !first_moved && !any_moved"), ErrorKind::WrongDeclaration, "`it` tells");
}

#[test]
fn a_proposition_is_tested_beyond_the_sample() {
    let mut system = counters(2, |_| 60);
    system.declare = Box::new(|spec| _ = spec.interchangeable("counter", 2).proposition("rare", |s| s.c == [57, 43]));
    let explorer = || Explorer::new(&system).symmetry();
    assert_fails(explorer().reachable_text("it", "rare").run(), ErrorKind::WrongDeclaration, "[57, 43]");
    let by_closure = explorer().full_audit().invariant("it", |s| s.c != [43, 57]).run();
    assert_fails(by_closure, ErrorKind::WrongDeclaration, "[57, 43]");
}

#[test]
fn ids_as_values() {
    #[derive(Clone, Debug, Pack, Symmetric)]
    enum Lock {
        Free,
        Held(#[symmetric(id = "user")] u8),
    }
    #[derive(Clone, Debug, Pack, Symmetric)]
    struct State {
        lock: Lock,
        /// 3 is nobody.
        #[symmetric(id = "user")]
        last: u8,
        #[symmetric(id = "user")]
        seen: BTreeSet<u8>,
    }
    let steps = |s: &State, out: &mut Sink<State>| match s.lock {
        Lock::Free => out.extend((0..3).map(|user| State { lock: Lock::Held(user), ..s.clone() })),
        Lock::Held(user) => out.push(State { lock: Lock::Free, last: user, seen: &s.seen | &[user].into() }),
    };
    let start = State { lock: Lock::Free, last: 3, seen: BTreeSet::new() };
    let system = made(start, steps, |spec| _ = spec.interchangeable("user", 3));
    let reach = |text: &str| Explorer::new(&system).symmetry().reachable_text("it", text).run();
    for text in
        ["lock.Held == last", "lock == Free && len(seen) == 3", "last == 3", "last == 0 || 1 == last || last == 2"]
    {
        reach(text).unwrap().assert_holds();
    }
    for (text, words) in [
        ("lock.Held == 0", "singles out"),
        ("last != 2", "singles out"),
        ("last < 2", "is an id"),
        ("last == len(seen)", "not an id"),
        ("seen[0] == last", "no telling"),
    ] {
        assert_fails(reach(text), ErrorKind::Unsupported, words);
    }
}

#[test]
fn a_closure_is_tested_beyond_the_sample() {
    let mut system = counters(3, |i| if i == 2 { 250 } else { 1 });
    system.declare = Box::new(|spec| _ = spec.interchangeable("counter", 2));
    // No representative breaks one of these two.
    for pair in [[0, 1], [1, 0]] {
        let explorer = Explorer::new(&system).symmetry().invariant("it", move |s| s.c[..2] != pair || s.c[2] < 235);
        assert_fails(explorer.run(), ErrorKind::WrongDeclaration, "`it` tells them apart");
    }
}
