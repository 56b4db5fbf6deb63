use std::collections::HashMap;

use tstate::{Error, ErrorKind, Explorer, Preserve, Sink, Stop, Store, System};

/// States are positions in `steps`, and the first `initial` of them are initial.
struct Table {
    initial: u32,
    steps: Vec<Vec<(&'static str, u32)>>,
}

impl System for Table {
    type State = u32;

    fn init(&self, out: &mut Sink<u32>) {
        out.extend((0..self.initial).rev());
    }

    fn succ(&self, &state: &u32, out: &mut Sink<u32>) {
        self.steps[state as usize].iter().for_each(|&(label, next)| out.step(label, next));
    }
}

fn fork() -> Table {
    Table { initial: 1, steps: vec![vec![("a", 1), ("a", 2), ("b", 3)], vec![], vec![], vec![]] }
}

#[test]
fn the_graph_agrees_with_a_sequential_search() -> Result<(), Error> {
    for seed in 0..12 {
        let mut rng = fastrand::Rng::with_seed(seed);
        let count = if seed < 9 { 30 } else { 4000 };
        let steps =
            (0..count).map(|_| (0..rng.u8(..5)).map(|_| (["a", "b"][rng.usize(..2)], rng.u32(..count))).collect());
        let table = Table { steps: steps.collect(), initial: 3 };
        let mut order = vec![2, 1, 0];
        let mut paths: HashMap<u32, _> = order.iter().map(|&state| (state, vec![(None, state)])).collect();
        let mut sources = vec![Vec::new(); count as usize];
        let mut next = 0;
        while let Some(&state) = order.get(next) {
            for &(label, to) in &table.steps[state as usize] {
                sources[to as usize].push(state);
                if !paths.contains_key(&to) {
                    paths.insert(to, [&paths[&state][..], &[(Some(label), to)]].concat());
                    order.push(to);
                }
            }
            next += 1;
        }

        let graph = Explorer::new(&table).threads(1 + seed as usize % 3).labelled_graph()?;
        assert!(graph.ids().map(|id| graph.state(id)).eq(order.iter().copied()), "seed {seed}");
        assert_eq!((graph.initial().len(), graph.edges()), (3, sources.concat().len() as u64), "seed {seed}");
        for state in 0..count {
            assert_eq!(graph.id(&state).is_some(), paths.contains_key(&state), "seed {seed}");
            let Some(id) = graph.id(&state) else { continue };
            let steps = graph.steps(id).map(|(action, to)| (action.unwrap().name(), graph.state(to)));
            assert!(steps.eq(table.steps[state as usize].iter().copied()), "seed {seed}");
            let from: Vec<_> = graph.predecessors(id)?.map(|id| graph.state(id)).collect();
            assert_eq!(from, sources[state as usize], "seed {seed}");
            let trace = graph.trace_to(id)?;
            let trace: Vec<_> = trace.steps().iter().map(|s| (s.action().map(|a| a.name()), *s.state())).collect();
            assert_eq!(trace, paths[&state], "seed {seed}");
        }
    }
    Ok(())
}

#[test]
fn components_cycles_and_paths_come_back_as_states() -> Result<(), Error> {
    let steps = [&[3, 1][..], &[1], &[4], &[2, 1], &[3]].map(|list| list.iter().map(|&to| ("go", to)).collect());
    let table = Table { initial: 1, steps: steps.into() };
    let graph = Explorer::new(&table).graph()?;
    let components = graph.components()?;
    let id = |state| graph.id(&state).unwrap();
    assert!(components.members()?.eq([vec![id(0)], vec![id(3), id(2), id(4)], vec![id(1)]]));
    assert_eq!((components.count(), components.of(id(4))), (3, 1));
    assert_eq!(graph.cycles()?.collect::<Result<Vec<_>, _>>()?, [[3, 2, 4, 3]]);
    assert_eq!(graph.shortest_cycle_through(id(4))?, Some(vec![4, 3, 2, 4]));
    assert_eq!(graph.shortest_cycle_through(id(1))?, None);
    assert_eq!(graph.longest_path(|_| true)?, None);
    assert_eq!(graph.longest_path(|&state| state != 3)?.map(|path| path.len()), Some(2));
    Ok(())
}

#[test]
fn symmetries_keep_what_they_are_asked_to() -> Result<(), Error> {
    let table = fork();
    let graph = Explorer::new(&table).labelled_graph()?;
    let order = |preserve| graph.symmetries_preserving(preserve).unwrap().order().to_u128().unwrap();
    assert_eq!(order(Preserve::new()), 6);
    assert_eq!(order(Preserve::new().labels()), 2);
    assert_eq!(order(Preserve::new().colouring(|state| state % 2)), 2);
    assert_eq!(order(Preserve::new().colouring(|state| state % 2).colouring(|&state| state == 3)), 1);

    let group = graph.symmetries_preserving(Preserve::new().labels())?;
    assert_eq!(group.generators().collect::<Vec<_>>(), [[(1, 2), (2, 1)]]);
    assert_eq!([0, 1, 2, 3, 4].map(|state| group.orbit_of(&state)), [Some(0), Some(1), Some(1), Some(2), None]);
    assert_eq!(group.quotient()?, [vec![1, 2], vec![], vec![]]);
    assert!(!group.contains(|&state| [0, 3, 2, 1][state as usize]) && !group.contains(|state| state + 1));

    let unlabelled = Explorer::new(&table).graph()?;
    assert_eq!(unlabelled.symmetries_preserving(Preserve::new().labels()).unwrap_err().kind(), ErrorKind::Input);
    Ok(())
}

#[test]
fn only_a_whole_exact_graph_is_given() {
    let table = fork();
    let explorer = || Explorer::new(&table);
    let refusal = |explorer: Explorer<Table>| explorer.graph().err().map(|error| error.kind());
    assert_eq!(refusal(explorer().max_states(3)), Some(ErrorKind::Incomplete(Stop::MaxStates)));
    assert_eq!(refusal(explorer().max_depth(0)), Some(ErrorKind::Incomplete(Stop::MaxDepth)));
    assert_eq!(refusal(explorer().store(Store::Fingerprint)), Some(ErrorKind::Unsupported));
    assert_eq!(refusal(explorer().constraint(|&state| state < 3)), Some(ErrorKind::Unsupported));
    assert_eq!(refusal(explorer().max_states(4).max_depth(1).constraint(|&state| state < 4)), None);
}

/// A hashed graph with many initial states, some given twice, whose states are words or longer by their id.
struct Scattered {
    count: u32,
    labels: u32,
}

impl Scattered {
    fn state(&self, seed: u32) -> (u32, Vec<u8>) {
        let id = (seed.wrapping_mul(0x9e37_79b9) >> 8) % self.count;
        (id, vec![id as u8; if self.labels > 9 { id as usize % 12 } else { 0 }])
    }
}

impl System for Scattered {
    type State = (u32, Vec<u8>);

    fn init(&self, out: &mut Sink<Self::State>) {
        out.extend((0..self.count / 8).map(|seed| self.state(seed % 2500)));
    }

    fn succ(&self, &(id, _): &Self::State, out: &mut Sink<Self::State>) {
        (0..=id % 4).for_each(|step| out.step(("go", (id + step) % self.labels), self.state(7 * id + step)));
    }
}

#[test]
fn many_threads_number_a_wide_graph_as_one_would() -> Result<(), Error> {
    for labels in [3, 300] {
        let system = Scattered { count: 30_000, labels };
        let mut order = Vec::new();
        let mut numbers = HashMap::new();
        let mut number = |state: (u32, Vec<u8>), order: &mut Vec<_>, parent| {
            *numbers.entry(state.0).or_insert_with(|| {
                order.push((state, parent));
                order.len() - 1
            })
        };
        tstate::initial_states(&system).into_iter().for_each(|state| _ = number(state, &mut order, None));
        let mut steps = Vec::new();
        while let Some((state, _)) = order.get(steps.len()).cloned() {
            let step = |(action, next)| (action, number(next, &mut order, Some(state.clone())));
            steps.push(tstate::successors(&system, &state).into_iter().map(step).collect::<Vec<_>>());
        }
        for threads in [1, 2, 7] {
            let graph = Explorer::new(&system).threads(threads).labelled_graph()?;
            assert_eq!(graph.states(), order.len() as u64);
            for (id, ((state, parent), steps)) in graph.ids().zip(order.iter().zip(&steps)) {
                assert_eq!((graph.state(id), graph.id(state)), (state.clone(), Some(id)), "{threads} threads");
                assert!(graph.steps(id).map(|(action, to)| (action.cloned(), to.index())).eq(steps.iter().cloned()));
                if id.index() % 500 == 0 {
                    let trace = graph.trace_to(id)?;
                    assert_eq!(trace.steps().iter().rev().nth(1).map(|step| step.state()), parent.as_ref());
                }
            }
        }
    }
    Ok(())
}
