//! Seeded random nets, against an interpreter that knows only the firing rule.

use std::collections::{BTreeSet, HashMap};
use std::fmt::Write;
use std::sync::Mutex;

use fastrand::Rng;
use tstate::{Action, ErrorKind, Explorer, Verdict, initial_states, successors};
use tstate_formats::Net;

/// Deeper than a net is sampled when it is read.
const FUSE_STEPS: usize = 20_100;

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Input,
    Output,
    Inhibitor,
    Read,
    Reset,
}

#[derive(Default)]
struct Naive {
    initial: Vec<u64>,
    transitions: Vec<Vec<(Kind, usize, u64)>>,
    capacities: HashMap<usize, u64>,
    /// By transition: whether it is immediate, and its priority.
    timings: HashMap<usize, (bool, u8)>,
}

impl Naive {
    fn fire(&self, transition: usize, before: &[u64]) -> Option<Vec<u64>> {
        let arcs = &self.transitions[transition];
        let forbids = |&(kind, place, weight): &(Kind, usize, u64)| match kind {
            Kind::Inhibitor => before[place] >= weight,
            Kind::Read | Kind::Input => before[place] < weight,
            Kind::Output | Kind::Reset => false,
        };
        if arcs.iter().any(forbids) {
            return None;
        }
        let mut after = before.to_vec();
        for &(_, place, weight) in arcs.iter().filter(|arc| arc.0 == Kind::Input) {
            after[place] = after[place].checked_sub(weight)?;
        }
        arcs.iter().filter(|arc| arc.0 == Kind::Reset).for_each(|&(_, place, _)| after[place] = 0);
        arcs.iter().filter(|arc| arc.0 == Kind::Output).for_each(|&(_, place, weight)| after[place] += weight);
        self.capacities.iter().all(|(&place, &capacity)| after[place] <= capacity).then_some(after)
    }

    fn successors(&self, marking: &[u64]) -> Vec<(String, Vec<u64>)> {
        let allowed: Vec<_> = (0..self.transitions.len()).filter_map(|t| Some((t, self.fire(t, marking)?))).collect();
        let level = |t: usize| self.timings.get(&t).filter(|(immediate, _)| *immediate);
        let top = allowed.iter().map(|&(t, _)| level(t)).max();
        allowed.into_iter().filter(|&(t, _)| Some(level(t)) == top).map(|(t, next)| (format!("t{t}"), next)).collect()
    }

    fn net(&self) -> Net {
        let mut body = String::new();
        for (place, tokens) in self.initial.iter().enumerate() {
            let capacity = self.capacities.get(&place).unwrap_or(&0);
            write!(body, "<place id='p{place}' initialMarking='{tokens}' capacity='{capacity}'/>").unwrap();
        }
        for (t, arcs) in self.transitions.iter().enumerate() {
            let (immediate, priority) = self.timings.get(&t).unwrap_or(&(false, 1));
            write!(body, "<transition id='t{t}' timed='{}' priority='{priority}'/>", !immediate).unwrap();
            for (kind, p, weight) in arcs {
                let ends = match kind {
                    Kind::Input => format!("source='p{p}' target='t{t}'"),
                    Kind::Output => format!("source='t{t}' target='p{p}'"),
                    Kind::Inhibitor => format!("source='p{p}' target='t{t}' type='inhibitor'"),
                    Kind::Read => format!("source='p{p}' target='t{t}' type='read'"),
                    Kind::Reset => format!("source='p{p}' target='t{t}' type='reset'"),
                };
                write!(body, "<arc {ends}><inscription><text>{weight}</text></inscription></arc>").unwrap();
            }
        }
        Net::from_bytes("random.pnml", format!("<pnml><net>{body}</net></pnml>")).unwrap()
    }

    /// State machines that synchronise, and places shared between them with arcs of every kind.
    fn random(random: &mut Rng, machines: usize, shared: usize, transitions: usize) -> Self {
        let mut net = Self::default();
        let scale = [1, 1, 3, 300, 100_000][random.usize(..5)];
        net.initial.extend((0..shared).map(|_| if random.bool() { 0 } else { random.u64(..=2 * scale) }));
        let mut ranges = Vec::new();
        for _ in 0..machines {
            let start = net.initial.len();
            net.initial.extend((0..random.u64(1..7)).map(|location| u64::from(location == 0)));
            ranges.push(start..net.initial.len());
        }
        for _ in 0..transitions {
            let mut arcs = Vec::new();
            for _ in 0..random.usize(1..=2).min(machines) {
                let machine = &ranges[random.usize(..machines)];
                arcs.push((Kind::Input, random.usize(machine.clone()), 1));
                arcs.extend((random.u8(..12) > 0).then(|| (Kind::Output, random.usize(machine.clone()), 1)));
            }
            if shared > 0 && random.bool() {
                let weight = random.u64(1..=scale);
                arcs.extend([Kind::Input, Kind::Output].map(|kind| (kind, random.usize(..shared), weight)));
            }
            for _ in 0..random.usize(..3) {
                let kind = [Kind::Input, Kind::Output, Kind::Inhibitor, Kind::Read][random.usize(..4)];
                let anywhere = shared == 0 || matches!(kind, Kind::Inhibitor | Kind::Read) || random.u8(..20) == 0;
                let place = random.usize(..if anywhere { net.initial.len() } else { shared });
                arcs.push((kind, place, random.u64(1..=if place < shared { scale + 1 } else { 2 })));
            }
            net.transitions.push(arcs);
        }
        net
    }

    /// Adds capacities, reset arcs and priorities, each if its bit of `features` is set.
    fn with_features(mut self, random: &mut Rng, features: u64) -> Self {
        let places = self.initial.len();
        for _ in 0..(places / 3 + 1) * usize::from(features & 1 != 0) {
            let place = random.usize(..places);
            self.capacities.insert(place, (self.initial[place] + random.u64(..3)).max(1));
        }
        for transition in 0..self.transitions.len() {
            if features & 2 != 0 && random.u8(..4) == 0 {
                self.transitions[transition].push((Kind::Reset, random.usize(..places), 1));
            }
            if features & 4 != 0 && random.u8(..3) == 0 {
                self.timings.insert(transition, (random.bool(), random.u8(1..3)));
            }
        }
        self
    }

    /// Adds transitions that pour tokens into the first place, but only after a fuse has burnt down.
    fn with_surprise(mut self) -> Self {
        let fuse = self.initial.len();
        let burnt = self.initial.len() + 1;
        self.initial.extend([FUSE_STEPS as u64, 0]);
        self.transitions.push(vec![(Kind::Input, fuse, 1), (Kind::Output, burnt, 1)]);
        self.transitions.push(vec![(Kind::Inhibitor, fuse, 1), (Kind::Inhibitor, 0, 70), (Kind::Output, 0, 9)]);
        self.transitions.push(vec![(Kind::Inhibitor, fuse, 1), (Kind::Input, 0, 7)]);
        self
    }
}

/// Compares whole levels of a search by the engine, which packs and unpacks every marking.
fn compare_search(naive: &Naive, net: &Net, most_states: usize, context: &str) {
    let mut seen = BTreeSet::from([naive.initial.clone()]);
    let mut level = vec![naive.initial.clone()];
    let mut depth = 0;
    let mut edges = 0;
    loop {
        let next: Vec<Vec<u64>> = level.iter().flat_map(|m| naive.successors(m)).map(|(_, next)| next).collect();
        edges += next.len() as u64;
        let fresh: BTreeSet<Vec<u64>> = next.into_iter().filter(|marking| !seen.contains(marking)).collect();
        if fresh.is_empty() || seen.len() + fresh.len() > most_states {
            break;
        }
        seen.extend(fresh.iter().cloned());
        (level, depth) = (fresh.into_iter().collect(), depth + 1);
    }
    let visited = Mutex::new(Vec::new());
    let explorer = Explorer::new(net).threads(1).max_depth(depth);
    let report = explorer.visit(|marking| visited.lock().unwrap().push(net.tokens(marking))).count().unwrap();
    let mut visited = visited.into_inner().unwrap();
    visited.sort();
    assert!(visited.iter().eq(&seen), "{context}: other markings");
    assert_eq!(report.edges(), edges, "{context}");
    let measure = |name| report.property(name).unwrap().value().map(|value| value as u64);
    assert_eq!(measure("max_tokens_place"), seen.iter().flatten().copied().max(), "{context}");
    assert_eq!(measure("max_tokens_marking"), seen.iter().map(|marking| marking.iter().sum()).max(), "{context}");
}

/// Compares labels and order along a walk, which first takes `favourite` for as long as it can.
fn compare_walk(naive: &Naive, net: &Net, random: &mut Rng, steps: usize, favourite: &str, context: &str) {
    let mut forms = HashMap::new();
    let mut marking = initial_states(net).remove(0);
    assert_eq!(net.tokens(&marking), naive.initial, "{context}");
    let is_favourite = |(by, _): &(Option<Action>, _)| by.as_ref().is_some_and(|action| action.name() == favourite);
    while let Some((_, next)) = successors(net, &marking).into_iter().find(is_favourite) {
        marking = next;
    }
    for _ in 0..steps {
        let mut steps = successors(net, &marking);
        let found: Vec<_> = steps.iter().map(|(by, to)| (by.as_ref().unwrap().to_string(), net.tokens(to))).collect();
        assert_eq!(found, naive.successors(&net.tokens(&marking)), "{context}");
        for ((_, tokens), (_, next)) in found.iter().zip(&steps) {
            assert_eq!(forms.entry(tokens.clone()).or_insert_with(|| next.clone()), next, "{context}: two forms");
        }
        marking = match steps.len() {
            0 => initial_states(net).remove(0),
            count => steps.swap_remove(random.usize(..count)).1,
        };
    }
}

fn compare(seeds: std::ops::Range<u64>, size: impl Fn(&mut Rng) -> (usize, usize, usize)) {
    for seed in seeds {
        let mut random = Rng::with_seed(seed);
        let context = format!("seed {seed}");
        let (machines, shared, transitions) = size(&mut random);
        let naive = Naive::random(&mut random, machines, shared, transitions);
        let net = naive.net();
        compare_walk(&naive, &net, &mut random, (20_000 / transitions).clamp(3, 200), "", &context);
        compare_search(&naive, &net, 100_000 / (transitions + 100), &context);
    }
}

#[test]
fn nets_of_one_word() {
    compare(0..100, |random| (random.usize(1..5), random.usize(..4), random.usize(1..25)));
}

#[test]
fn nets_without_processes() {
    compare(200..260, |random| (0, random.usize(1..30), random.usize(1..30)));
}

#[test]
fn nets_of_several_words() {
    compare(300..340, |random| (random.usize(10..40), random.usize(..25), random.usize(30..700)));
}

#[test]
fn nets_too_large_for_tables() {
    compare(400..402, |_| (600, 40, 5_000));
}

#[test]
fn nets_with_capacities_resets_and_priorities() {
    for seed in 600..670 {
        let mut random = Rng::with_seed(seed);
        let context = format!("seed {seed}");
        let size = if seed % 10 == 0 { 40 } else { 3 };
        let naive = Naive::random(&mut random, size, 3, 5 * size).with_features(&mut random, 1 + seed % 7);
        let net = naive.net();
        compare_walk(&naive, &net, &mut random, 100, "", &context);
        compare_search(&naive, &net, 300, &context);
    }
}

#[test]
fn partial_order_keeps_the_answers_with_capacities_and_refuses_the_rest() {
    for seed in 700..760 {
        let mut random = Rng::with_seed(seed);
        let mut naive = Naive::random(&mut random, 4, 0, 14);
        naive.capacities.extend((0..naive.initial.len()).map(|place| (place, random.u64(1..3))));
        let net = naive.net();
        for goal in ["dead".to_owned(), format!("p{} == 1", naive.initial.len() - 1), "p1 == 1 && p0 == 0".into()] {
            let explorer = || Explorer::new(&net).threads(1).reachable_text("goal", &goal);
            let [whole, reduced] = [explorer(), explorer().partial_order()].map(|explorer| explorer.run());
            assert_eq!(
                whole.map(|report| report.all_hold()).ok(),
                reduced.map(|report| report.all_hold()).ok(),
                "seed {seed}"
            );
        }
    }
    for (features, cause) in [(2, "reset arcs"), (4, "priorities")] {
        let mut random = Rng::with_seed(1);
        let net = Naive::random(&mut random, 3, 0, 30).with_features(&mut random, features).net();
        let result = Explorer::new(&net).deadlock_free().partial_order().run();
        crate::assert_refused(result, ErrorKind::Unsupported, "partial-order", cause);
    }
}

#[test]
fn a_pump_really_repeats() {
    let mut pumps = 0;
    for seed in 800..864 {
        let mut random = Rng::with_seed(seed);
        let mut naive = Naive::random(&mut random, 2, 3, 8).with_features(&mut random, seed % 8);
        naive.initial.iter_mut().for_each(|tokens| *tokens = (*tokens).min(3));
        let Some(pump) = naive.net().pump() else { continue };
        let actions: Vec<String> =
            pump.trace().steps()[1..].iter().map(|step| step.action().unwrap().to_string()).collect();
        let (stem, round) = actions.split_at(pump.repeat_from());
        let run = |from: Vec<u64>, actions: &[String]| {
            let step = |marking: Vec<u64>, action: &String| {
                naive.successors(&marking).into_iter().find(|(by, _)| by == action)
            };
            actions
                .iter()
                .try_fold(from, |marking, action| Some(step(marking, action)?.1))
                .unwrap_or_else(|| panic!("seed {seed}"))
        };
        let place: usize = pump.place()[1..].parse().unwrap();
        let mut marking = run(naive.initial.clone(), stem);
        for _ in 0..400 {
            let next = run(marking.clone(), round);
            assert!(next[place] > marking[place], "seed {seed}");
            marking = next;
        }
        pumps += 1;
    }
    assert!(pumps >= 5, "{pumps}");
}

#[test]
fn a_place_is_stable_if_no_marking_has_another_count() {
    let mut stable = 0;
    for seed in 900..940 {
        let mut random = Rng::with_seed(seed);
        let mut naive = Naive::random(&mut random, 2, 0, 25).with_features(&mut random, seed % 8);
        naive.capacities.extend((0..naive.initial.len()).map(|place| (place, 1)));
        let net = naive.net();
        let changed = Mutex::new(BTreeSet::new());
        let note = |marking: &_| {
            let tokens = net.tokens(marking);
            changed.lock().unwrap().extend((0..tokens.len()).filter(|&place| tokens[place] != naive.initial[place]));
        };
        let report = Explorer::new(&net).threads(1).visit(note).property("stable-marking").run().unwrap();
        let wanted = changed.into_inner().unwrap().len() < naive.initial.len();
        assert_eq!(report.properties()[0].verdict() == Verdict::Holds, wanted, "seed {seed}");
        stable += u32::from(wanted);
    }
    assert!((1..40).contains(&stable), "{stable}");
}

#[test]
fn markings_outgrow_their_fields_and_come_back() {
    for seed in 500..504 {
        let mut random = Rng::with_seed(seed);
        let machines = [1, 2, 30, 150][seed as usize % 4];
        let naive = Naive::random(&mut random, machines, 2, 8).with_surprise();
        compare_walk(&naive, &naive.net(), &mut random, 1_000, "t8", &format!("seed {seed}"));
    }
}

#[test]
fn outgrown_markings_are_stored_once() {
    for drained in [0, 9, 20] {
        // Places that one early step empties, to give markings of one word, of a few and of many.
        let initial = [vec![0], vec![[100, 100_000][drained / 20]; drained]].concat();
        let drain: Vec<_> = (1..=drained).map(|place| (Kind::Input, place, initial[place])).collect();
        let naive = Naive { initial, transitions: vec![drain], ..Naive::default() }.with_surprise();
        compare_search(&naive, &naive.net(), usize::MAX, &format!("{drained} drained places"));
    }
}

#[test]
fn invariants_make_one_word_of_several() {
    let mut shortened = 0;
    for seed in 1000..1008 {
        let mut random = Rng::with_seed(seed);
        // Pairs of places that trade tokens at a fixed rate, in steps that each move several pairs.
        let rates: Vec<[u64; 2]> = (0..random.usize(13..17)).map(|_| [random.u64(1..4), random.u64(1..4)]).collect();
        let mut naive = Naive::default();
        naive.initial.extend(rates.iter().flat_map(|[take, _]| [take * random.u64(1..6), 0]));
        for _ in 0..2 * rates.len() {
            let mut pairs: Vec<_> = (0..rates.len()).collect();
            random.shuffle(&mut pairs);
            let trade = |&pair: &usize| {
                let from = usize::from(random.u8(..3) == 0);
                [(Kind::Input, from), (Kind::Output, 1 - from)].map(|(kind, at)| (kind, 2 * pair + at, rates[pair][at]))
            };
            naive.transitions.push(pairs[..1 + seed as usize % 2].iter().flat_map(trade).collect());
        }
        if seed % 4 == 3 {
            naive.transitions.push(vec![(Kind::Reset, 1, 1)]);
        }
        let net = naive.net();
        let layout = tstate::System::layout(&net).unwrap();
        shortened += u32::from(layout.usual_bits() < layout.portable_bits());
        compare_search(&naive, &net, 1500, &format!("seed {seed}"));
        compare_walk(&naive, &net, &mut random, 100, "", &format!("seed {seed}"));
    }
    assert!(shortened >= 4, "{shortened}");
}

#[test]
fn counts_that_the_sample_missed_keep_invariants_and_thresholds() {
    // Once the fuse has burnt, the fuel moves into a place that seemed to hold one token at most. The ballast, which
    // one early step moves, makes markings of two words.
    let [fuse, fuel, tank, switch] = [0, 1, 2, 3];
    let mut naive =
        Naive { initial: [vec![FUSE_STEPS as u64, 40, 0, 0], [30, 0].repeat(7)].concat(), ..Naive::default() };
    let ballast = (4..18).map(|place| (if place % 2 == 0 { Kind::Input } else { Kind::Output }, place, 30));
    naive.transitions = vec![
        ballast.collect(),
        vec![(Kind::Input, fuse, 1), (Kind::Read, 5, 1)],
        vec![(Kind::Inhibitor, fuse, 1), (Kind::Input, fuel, 1), (Kind::Output, tank, 1)],
        vec![(Kind::Input, tank, 9), (Kind::Output, fuel, 9)],
        vec![
            (Kind::Read, tank, 1),
            (Kind::Inhibitor, tank, 20),
            (Kind::Inhibitor, switch, 3),
            (Kind::Output, switch, 1),
        ],
        vec![(Kind::Read, tank, 35), (Kind::Input, switch, 2)],
    ];
    let net = naive.net();
    assert!(tstate::System::layout(&net).unwrap().usual_bits() < 64);
    compare_search(&naive, &net, usize::MAX, "in memory");
    let directory = tempfile::tempdir().unwrap();
    let saved = Explorer::new(&net).threads(1).checkpoint(directory.path()).count().unwrap();
    assert_eq!((saved.states(), saved.edges()), crate::states_and_edges(&net));
}

#[test]
fn a_ring_of_many_places_takes_few_bits() {
    let size = 20_000;
    let ring = Naive {
        initial: (0..size).map(|place| u64::from(place == 0)).collect(),
        transitions: (0..size).map(|at| vec![(Kind::Input, at, 1), (Kind::Output, (at + 1) % size, 1)]).collect(),
        ..Naive::default()
    };
    let net = ring.net();
    assert_eq!(tstate::System::layout(&net).unwrap().usual_bits(), 15);
    assert_eq!(crate::states_and_edges(&net), (20_000, 20_000));
}
