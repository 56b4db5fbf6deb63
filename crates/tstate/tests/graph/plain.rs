use std::collections::HashSet;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use tstate::{AttractorKind, Basin, Cancel, Error, ErrorKind, Limits, Preserve, Stop};

#[test]
fn a_ring_of_three_answers_all_four_questions() -> Result<(), Error> {
    let delta = |s: &u8| [(s + 1) % 3, *s];
    assert_eq!(tstate::reachable([0], delta)?.len(), 3);
    assert!(tstate::cycles([0], delta)?.any(|cycle| cycle == [0, 1, 2, 0]));
    assert_eq!(tstate::attractors([0], delta)?.minimal().count(), 1);
    assert_eq!(tstate::symmetries([0], delta)?.order().to_string(), "3");

    assert_eq!(tstate::cycles([1], delta)?.collect::<Vec<_>>(), [[1, 2, 0, 1]]);
    assert_eq!(tstate::cycles([0], delta)?.self_loops().count(), 4);
    let turns: HashSet<_> = tstate::symmetries([0], delta)?.all().collect();
    assert_eq!(turns, [vec![], vec![(0, 1), (1, 2), (2, 0)], vec![(0, 2), (1, 0), (2, 1)]].into());
    let fixed = Limits::new().symmetries_preserving([0], delta, Preserve::new().initial_states())?;
    assert_eq!(fixed.order().to_u128(), Some(1));
    Ok(())
}

#[test]
fn no_initial_state_gives_empty_answers() -> Result<(), Error> {
    let succ = |&n: &u8| [n];
    assert!(tstate::reachable([], succ)?.is_empty());
    assert_eq!(tstate::cycles([], succ)?.count(), 0);
    assert_eq!(tstate::attractors([], succ)?.all()?.count(), 0);
    assert_eq!(tstate::symmetries([], succ)?.all().collect::<Vec<_>>(), [[]]);
    Ok(())
}

#[test]
fn attractors_of_borrowed_states_have_kinds_paths_and_basins() -> Result<(), Error> {
    let text = String::from("a>b b>a b>c c>d d>e e>c a>f f>f b>g");
    let edges: Vec<_> = text.split(' ').filter_map(|edge| edge.split_once('>')).collect();
    let succ = |state: &&str| edges.iter().filter(|edge| edge.0 == *state).map(|edge| edge.1).collect::<Vec<_>>();
    let found = std::thread::scope(|scope| scope.spawn(|| tstate::attractors([&text[..1]], succ)).join().unwrap())?;
    let expected = [
        (AttractorKind::FixedPoint, "f", "af", "abf"),
        (AttractorKind::Cyclic, "cde", "abc", "abcde"),
        (AttractorKind::DeadEnd, "g", "abg", "abg"),
    ];
    assert_eq!(found.minimal().len(), 3);
    for (attractor, (kind, members, path, basin)) in found.minimal().zip(expected) {
        assert_eq!((attractor.kind(), attractor.size()), (kind, members.len()));
        assert_eq!(attractor.members().collect::<String>(), members);
        assert_eq!(attractor.shortest_path()?.concat(), path);
        assert_eq!(attractor.basin(Basin::Possible)?.collect::<String>(), basin);
        assert_eq!(attractor.basin(Basin::Inevitable)?.collect::<String>(), members);
    }
    assert!(found.contains(["g", "f"]) && !found.contains(["a", "b"]) && !found.contains(["f", "z"]));
    Ok(())
}

#[test]
fn results_are_the_same_at_any_thread_count() -> Result<(), Error> {
    let number = |state: &String| state.parse::<u32>().unwrap();
    let succ = |state: &String| [2, 3].map(|factor| (number(state) * factor % 30_030).to_string());
    let initial = || (1..3000).map(|n: u32| (n * 7).to_string());
    let mut expected = HashSet::new();
    let mut open = initial().collect::<Vec<_>>();
    while let Some(state) = open.pop() {
        if expected.insert(state.clone()) {
            open.extend(succ(&state));
        }
    }
    let answers = |threads| -> Result<_, Error> {
        let limits = Limits::new().threads(threads);
        assert!(limits.reachable(initial(), succ)?.into_set() == expected);
        let attractors = limits.attractors(initial(), succ)?;
        let members: Vec<Vec<_>> = attractors.minimal().map(|attractor| attractor.members().collect()).collect();
        let generators: Vec<_> = limits.symmetries(initial(), succ)?.generators().collect();
        Ok((members, limits.cycles(initial(), succ)?.take(50).collect::<Result<Vec<_>, _>>()?, generators))
    };
    assert!(answers(1)? == answers(4)?);
    Ok(())
}

#[test]
fn every_limit_ends_a_space_without_end() {
    let cancel = Cancel::new();
    cancel.cancel();
    let cases = [
        (Limits::new().max_states(5000), Stop::MaxStates),
        (Limits::new().timeout(Duration::from_millis(20)), Stop::Time),
        (Limits::new().memory_limit_bytes(8 << 20), Stop::Memory),
        (Limits::new().cancel_on(&cancel), Stop::Cancelled),
    ];
    let tree = |&n: &u64| [2 * n, 2 * n + 1];
    for (limits, stop) in cases {
        let errors = [
            limits.reachable([1], tree).unwrap_err(),
            limits.attractors([1], tree).unwrap_err(),
            limits.reachable(0_u64.., |_| None).unwrap_err(),
            limits.cycles([0], |&n: &u64| n..).unwrap_err(),
        ];
        assert_eq!(errors.map(|error| error.kind()), [ErrorKind::Incomplete(stop); 4]);
    }
    let too_deep = Limits::new().max_depth(5).symmetries([1], tree).unwrap_err();
    assert_eq!(too_deep.kind(), ErrorKind::Incomplete(Stop::MaxDepth));
}

#[test]
fn what_states_own_counts_against_the_memory_limit() {
    let made = AtomicU64::new(0);
    let succ =
        |state: &Vec<u64>| [vec![state[0] + 1; 1 << 14]].into_iter().inspect(|_| _ = made.fetch_add(8 << 14, Relaxed));
    let error = Limits::new().memory_limit_bytes(32 << 20).reachable([vec![0]], succ).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Incomplete(Stop::Memory));
    assert!((4 << 20..32 << 20).contains(&made.into_inner()));
}

#[test]
fn a_cancelled_list_of_cycles_says_so() -> Result<(), Error> {
    let cancel = Cancel::new();
    let mut cycles = Limits::new().cancel_on(&cancel).cycles([0], |_: &u8| 0..30)?;
    assert_eq!(cycles.next(), Some(Ok(vec![0, 1, 0])));
    cancel.cancel();
    let error = cycles.by_ref().collect::<Result<Vec<_>, _>>().unwrap_err();
    assert_eq!((error.kind(), cycles.next()), (ErrorKind::Incomplete(Stop::Cancelled), None));
    Ok(())
}

#[test]
fn a_closure_that_panics_or_changes_its_mind_gives_an_error() {
    let error = tstate::reachable([0], |&n: &u8| if n < 3 { [n + 1] } else { panic!("three") }).unwrap_err();
    assert_eq!((error.kind(), error.to_string()), (ErrorKind::Panic, "the model panicked: three".into()));
    let calls = AtomicU64::new(1);
    let error = tstate::attractors([0], |&n: &u64| (n == 0).then(|| calls.fetch_add(1, Relaxed))).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Nondeterministic);
}

#[test]
fn a_long_chain_fits_a_small_stack() {
    const N: u32 = 1_000_000;
    let analyse = || {
        let found = tstate::attractors([0], |&n: &u32| (n + 1 < N).then_some(n + 1)).unwrap();
        let paths: Vec<_> = found.minimal().map(|end| end.shortest_path().unwrap()).collect();
        assert!(paths == [(0..N).collect::<Vec<_>>()]);
    };
    std::thread::Builder::new().stack_size(256 << 10).spawn(analyse).unwrap().join().unwrap();
}
