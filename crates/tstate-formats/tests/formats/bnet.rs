//! The reader of Boolean networks.

use fastrand::Rng;
use tstate::ErrorKind::{Input, Unsupported};
use tstate::{Explorer, Stop, successors};
use tstate_formats::{BooleanNetwork, Update};

use crate::{assert_refused, resaved, same_identity, states_and_edges};

/// A random function with only the parentheses that `level` needs, and its values in 64 states at once.
fn function(random: &mut Rng, columns: &[u64], depth: u32, level: u8) -> (String, u64) {
    let choice = if depth == 0 { 3 } else { random.u8(..3) };
    let (text, values) = match choice {
        0 | 1 => {
            let [(left, a), (right, b)] = [(); 2].map(|()| function(random, columns, depth - 1, choice));
            if choice == 0 { (format!("{left} | {right}"), a | b) } else { (format!("{left}&{right}"), a & b) }
        }
        2 => {
            let (inner, values) = function(random, columns, depth - 1, 2);
            (format!("!{inner}"), !values)
        }
        _ => match random.usize(..columns.len() + 2).checked_sub(2) {
            Some(variable) => (format!("v{variable}"), columns[variable]),
            None if random.bool() => ("1".into(), u64::MAX),
            None => ("false".into(), 0),
        },
    };
    (if choice < level { format!("({text})") } else { text }, values)
}

#[test]
fn random_networks_step_as_their_formulas_say() {
    for seed in 0..60 {
        let mut random = Rng::with_seed(seed);
        let columns: Vec<u64> = (0..[1, 5, 20, 64][seed as usize % 4]).map(|_| random.u64(..)).collect();
        let depth = random.u32(..9);
        let (texts, images): (Vec<_>, Vec<_>) =
            columns.iter().map(|_| function(&mut random, &columns, depth, 0)).unzip();
        let file: String = texts.iter().enumerate().map(|(variable, text)| format!("v{variable}, {text}\n")).collect();
        let network = BooleanNetwork::from_bytes("n.bnet", file).unwrap();
        let synchronous = network.clone().update(Update::Sync);
        for sample in 0..64 {
            let row =
                |columns: &[u64]| columns.iter().rev().fold(0, |state, column| state << 1 | (column >> sample & 1));
            let state = row(&columns);
            let image = row(&images);
            assert_eq!(successors(&synchronous, &state)[0].1, image, "seed {seed}");
            let changing = (0..64).filter(|bit| (state ^ image) >> bit & 1 == 1);
            let wanted: Vec<_> = changing.map(|bit| (format!("v{bit}"), state ^ (1 << bit))).collect();
            let found = successors(&network, &state).into_iter().map(|(by, to)| (by.unwrap().to_string(), to));
            assert_eq!(found.collect::<Vec<_>>(), wanted, "seed {seed}");
        }
    }
}

#[test]
fn files_are_read_as_people_type_them() {
    let mut files = resaved("# A switch\nTargets,Factors\na,\t!b # a, note\n  b , !a && TRUE\n");
    files.push(b"# caf\xe9\na, !b\nb, !a".into());
    for bytes in files {
        let network = BooleanNetwork::from_bytes("n.bnet", bytes).unwrap();
        assert_eq!((network.variables(), states_and_edges(&network)), (&["a".to_owned(), "b".to_owned()][..], (4, 4)));
    }
}

#[test]
fn a_variable_is_a_condition_and_a_number() {
    let network = BooleanNetwork::from_bytes("n.bnet", "a, b\nb, 1").unwrap();
    let explorer = Explorer::new(&network).threads(1).invariant_text("same", "a <-> a == 1");
    explorer.invariant_text("steady", "dead <-> a && b").run().unwrap().assert_holds();
}

#[test]
fn malformed_files_name_the_line_and_cause() {
    for (line, cause) in [
        ("b", "expected `variable, function`"),
        ("a, 1", "on line 1"),
        ("b, c", "add the line `c, c`"),
        ("b, A", "did you mean `a`"),
        ("true, a", "cannot name"),
        ("b, (a", "never closed"),
        ("b, a)", "nothing opens"),
        ("b, a &", "the line ends"),
        ("b,", "the line ends"),
        ("b, a and a", "`and a`"),
    ] {
        assert_refused(BooleanNetwork::from_bytes("n.bnet", format!("a, a\n{line}")), Input, "n.bnet:2: ", cause);
    }
    assert_refused(BooleanNetwork::from_bytes("n.bnet", "targets, factors"), Input, "n.bnet:1: ", "no variable");
    let chances = BooleanNetwork::from_bytes("n.bnet", "targets, factors, probabilities");
    assert_refused(chances, Unsupported, "n.bnet:1: ", "probabilities");
}

#[test]
fn size_is_limited_and_nesting_is_not() {
    let inputs = |count| (0..count).map(|index| format!("v{index}, v{index}\n")).collect::<String>();
    assert_refused(BooleanNetwork::from_bytes("n.bnet", inputs(65)), Unsupported, "n.bnet:65: ", "limit of 64");
    let largest = BooleanNetwork::from_bytes("n.bnet", inputs(64)).unwrap();
    assert_eq!(Explorer::new(&largest).max_states(1_000).count().unwrap().stopped_by(), Some(Stop::MaxStates));
    let deep = format!("a, {}a{}", "!(".repeat(100_001), ")".repeat(100_001));
    assert_eq!(states_and_edges(&BooleanNetwork::from_bytes("n.bnet", deep).unwrap()), (2, 2));
}

#[test]
fn identity_follows_the_meaning() {
    let read = |text| BooleanNetwork::from_bytes("n.bnet", text).unwrap();
    let network = read("a, !(a & b)\nb, a");
    assert!(same_identity(&network, &read("a, !a | !b\nb, a")));
    assert!(!same_identity(&network, &network.clone().update(Update::Sync)));
}

#[test]
fn a_variable_compares_with_truth_values() {
    let network = BooleanNetwork::from_bytes("n.bnet", "a, !b\nb, a").unwrap();
    let agree = "((a == true) <-> a) && ((false == b) <-> !b) && ((a == (b == 1)) <-> a == b)";
    Explorer::new(&network).invariant_text("agree", agree).run().unwrap().assert_holds();
}
