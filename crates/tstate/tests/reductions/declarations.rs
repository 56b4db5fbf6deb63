//! A wrong declaration ends the run with an error that says what is wrong and where.

use tstate::ErrorKind::WrongDeclaration;
use tstate::{Explorer, Footprints, Pack, Sink, Spec, Symmetric};

use crate::systems::{Counters, Made, assert_fails, counters, made};

#[test]
fn a_symmetry_that_does_not_hold() {
    let wrong = |explorer: Explorer<_>, words| assert_fails(explorer.symmetry().run(), WrongDeclaration, words);
    let lopsided = counters(3, |i| if i == 2 { 1 } else { 2 });
    let error = wrong(Explorer::new(&lopsided), "successors do not correspond");
    assert!(error.message().contains("renaming counter ") && error.state().is_some() && error.trace().is_some());

    let fair = || counters(3, |_| 2);
    wrong(Explorer::new(&fair()).invariant("first", |s| s.c[0] < 2), "`first` tells them apart");
    wrong(Explorer::new(&fair()).maximum("last", |s| s.c[2].into()), "`last` tells them apart");
    wrong(Explorer::new(&fair()).constraint(|s| s.c[1] < 2), "within the constraint");
    wrong(Explorer::new(&Made { initial: vec![Counters { c: vec![1, 0, 0] }], ..fair() }), "initial state");

    let Made { steps, .. } = fair();
    let asserting = move |s: &Counters, out: &mut Sink<Counters>| {
        out.assert(s.c != [0, 2, 1], "one order");
        steps(s, out);
    };
    wrong(Explorer::new(&Made { steps: Box::new(asserting), ..fair() }), "an assertion fails");

    let Made { steps, .. } = fair();
    let one_step = move |s: &Counters, out: &mut Sink<Counters>| {
        if s.c == [0; 3] {
            steps(s, out);
        }
    };
    let ending = Made { steps: Box::new(one_step), is_proper_end: |s| s.c[0] == 0, ..fair() };
    wrong(Explorer::new(&ending), "proper end");

    let declaring = |declare: fn(&mut Spec<Counters>)| Made { declare: Box::new(declare), ..fair() };
    wrong(Explorer::new(&declaring(|spec| _ = spec.interchangeable("counters", 3))), "marked \"counter\"");
    wrong(Explorer::new(&declaring(|spec| _ = spec.interchangeable("counter", 4))), "its length is 3");
    wrong(Explorer::new(&declaring(|spec| _ = spec.ring("counter", 3).ring("counter", 3))), "twice");
    wrong(Explorer::new(&declaring(|spec| _ = spec.ring("counter", 3).canonical_form(Clone::clone))), "both");
    let reversing = declaring(|spec| _ = spec.canonical_form(|s| Counters { c: s.c.iter().rev().copied().collect() }));
    wrong(Explorer::new(&reversing), "another canonical form");
    let forgetful = declaring(|spec| _ = spec.canonical_form(|s| Counters { c: vec![s.c[0], s.c[1], s.c[2].min(1)] }));
    wrong(Explorer::new(&forgetful), "successors do not correspond");

    let measured = declaring(|spec| _ = spec.interchangeable("counter", 3).measure("first", |s| s.c[0].into()));
    assert_fails(Explorer::new(&measured).symmetry().count(), WrongDeclaration, "`first` tells them apart");
}

#[test]
fn an_id_that_is_not_marked_or_is_marked_wrongly() {
    #[derive(Clone, Debug, Pack, Symmetric)]
    struct Unmarked(#[symmetric(index = "x")] [bool; 2], Option<u8>);
    #[derive(Clone, Debug, Pack, Symmetric)]
    struct NoList(#[symmetric(index = "x")] u8);
    #[derive(Clone, Debug, Pack, Symmetric)]
    struct NoInteger(#[symmetric(id = "x")] bool);

    let steps =
        |_: &Unmarked, out: &mut Sink<Unmarked>| out.extend((0..2).map(|i| Unmarked([i == 0, i == 1], Some(i))));
    let system = made(Unmarked([false; 2], None), steps, |spec| _ = spec.interchangeable("x", 2));
    assert_fails(Explorer::new(&system).symmetry().run(), WrongDeclaration, "x 0 -> 1, 1 -> 0");
    let system = made(NoList(0), |_, _| {}, |spec| _ = spec.interchangeable("x", 2));
    assert_fails(Explorer::new(&system).symmetry().run(), WrongDeclaration, "`NoList.0` is marked");
    let system = made(NoInteger(true), |_, _| {}, |spec| _ = spec.interchangeable("x", 2));
    assert_fails(Explorer::new(&system).symmetry().run(), WrongDeclaration, "`NoInteger.0` is marked");
}

#[derive(Clone, Copy, Debug, Default, Pack)]
struct Cells {
    x: u8,
    copy: [u8; 2],
    done: bool,
}

/// Checks a system in which `set` gives `x` a value, `copy` reads it, and `finish` waits for it or races with it.
fn check_footprints(waits: bool, declare: fn(&mut Footprints)) -> Result<tstate::Report<Cells>, tstate::Error> {
    let steps = move |&s: &Cells, out: &mut Sink<Cells>| {
        out.assert(s.copy[1] < 2, "too large");
        if s.x == 0 {
            out.step("set", Cells { x: 1, ..s });
        }
        out.step("copy", Cells { copy: [0, s.x], ..s });
        if (s.x == 1) == waits {
            out.step("finish", Cells { done: true, ..s });
        }
    };
    let system = made(Cells::default(), steps, move |spec| {
        spec.invariant("not done", |s| !s.done).deadlock_free().footprints(declare);
    });
    Explorer::new(&system).partial_order().keep_going().run()
}

#[test]
fn footprints_that_do_not_hold() {
    fn set(footprints: &mut Footprints) -> &mut Footprints {
        footprints.action("set").needs("x == 0").writes("x");
        footprints.assertions(["copy[1]"])
    }
    fn copy(footprints: &mut Footprints) -> &mut Footprints {
        set(footprints).action("copy").reads("x").writes("copy");
        footprints
    }
    fn all(footprints: &mut Footprints) -> &mut Footprints {
        copy(footprints).action("finish").reads("x").writes("done");
        footprints
    }
    check_footprints(true, |f| _ = all(f)).unwrap().assert_violated("not done");
    let wrong = |waits, declare, words| assert_fails(check_footprints(waits, declare), WrongDeclaration, words);
    wrong(true, |f| _ = copy(f).action("finish").writes("done"), "`set` enables `finish`");
    wrong(false, |f| _ = copy(f).action("finish").writes("done"), "`set` disables `finish`");
    wrong(false, |f| _ = copy(f).action("finish").reads("x"), "`finish` changes a part of `done`");
    wrong(false, |f| _ = copy(f).action("finish").needs("x == 1").writes("done"), "`finish` is taken here");
    wrong(false, |f| _ = all(f).condition("not done", ["copy"]), "`finish` changes `not done`");
    wrong(true, |f| _ = copy(f), "`finish` has no footprint");
    wrong(true, |f| _ = all(f).action("set"), "another footprint");
    wrong(true, |f| _ = all(f).action("more").writes("y"), "footprint of `more`");
    wrong(true, |f| _ = all(f).action("more").needs("dead"), "must be about the state");
    wrong(true, |f| _ = all(f).condition("unknown", ["x"]), "`unknown`");
    let blind = |f: &mut Footprints| {
        set(f).action("copy").writes("copy");
        f.action("finish").reads("x").writes("done");
    };
    wrong(true, blind, "their order matters");
    let other_item = |f: &mut Footprints| {
        set(f).action("copy").reads("x").writes("copy[0]");
        f.action("finish").reads("x").writes("done");
    };
    wrong(true, other_item, "`copy` changes a part of `copy`");

    let unlabelled = made(0u8, |_, out| out.push(1), |spec| _ = spec.footprints(|_| {}));
    assert_fails(Explorer::new(&unlabelled).partial_order().run(), WrongDeclaration, "no label");
}

/// With no action declared to write `done`, the reduction would stop at the initial state.
#[test]
fn a_footprint_that_hides_its_own_fault() {
    let system = |late: u16, declares_finish: bool| {
        let steps = move |&(time, done): &(u16, bool), out: &mut Sink<(u16, bool)>| match time < late {
            true => out.step("tick", (time + 1, done)),
            false => out.step("finish", (time, true)),
        };
        made((0, false), steps, move |spec| {
            spec.footprints(move |footprints| {
                footprints.no_assertions().action("tick").writes("state.0");
                declares_finish.then(|| footprints.action("finish").reads("state.0"));
            });
        })
    };
    for (declares_finish, words) in [(true, "`finish` changes a part"), (false, "`finish` has no footprint")] {
        let near = system(1000, declares_finish);
        let far = system(10_000, declares_finish);
        let explorer = |system| Explorer::new(system).partial_order().invariant_text("not done", "!state.1");
        assert_fails(explorer(&near).run(), WrongDeclaration, words);
        assert_fails(explorer(&far).full_audit().run(), WrongDeclaration, words);
    }
}

/// A clock that runs past the end of the first audit, and then sets a flag.
fn late_flag(also: fn(&mut Spec<(u16, bool)>)) -> Made<(u16, bool)> {
    let steps = |&(time, flag): &(u16, bool), out: &mut Sink<(u16, bool)>| match time < 5000 {
        true => out.step("tick", (time + 1, flag)),
        false => out.step("set", (time, true)),
    };
    made((0, false), steps, move |spec| {
        also(spec.proposition("bad", |_| false).footprints(|footprints| {
            footprints.no_assertions().condition("bad", [""; 0]).action("tick").writes("state.0");
            footprints.action("set").needs("state.0 == 5000").writes("state.1");
        }));
    })
}

#[test]
fn a_replaced_proposition_does_not_inherit_the_footprint() {
    let system = late_flag(|_| {});
    let explorer = || Explorer::new(&system).partial_order().invariant_text("good", "!bad");
    assert_eq!(explorer().run().unwrap().assert_holds().states(), 1);
    explorer().proposition("bad", |state| state.1).run().unwrap().assert_violated("good");
}

#[test]
fn partial_order_refuses_a_constraint_of_the_system_itself() {
    let system = late_flag(|spec| _ = spec.constraint(|state| state.0 < 9));
    assert_fails(Explorer::new(&system).partial_order().run(), tstate::ErrorKind::Unsupported, "a constraint");
}
