//! The reader of Boolean networks.

use fastrand::Rng;
use tstate::ErrorKind::{Input, Unsupported};
use tstate::{Budget, Explorer, Stop, initial_states, successors};
use tstate_formats::{BooleanNetwork, Update, WideNetwork};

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
        ("b, 2", "neither `0` nor `1`"),
        ("b, a[-1]", "time delays"),
        ("b, timeis(1)", "`timeis` is not supported"),
        ("b, sumgt(a, a)", "whole number"),
        ("b, sumgt(a, 2, 1)", "neither `0` nor `1`"),
        ("b, maj(a, a", "never closed"),
        ("b, maj()", "expected a variable"),
        ("b, (a, a)", "`, a)`"),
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

#[test]
fn a_variable_without_a_rule_is_an_input_and_is_named_once() {
    let network = BooleanNetwork::from_bytes("n.bnet", "gene, signal & !gene | Gene\nother, signal & othre").unwrap();
    assert_eq!(network.variables(), ["gene", "other", "signal", "Gene", "othre"]);
    let [warning] = network.warnings() else { panic!("{:?}", network.warnings()) };
    assert!(
        warning.ends_with("`signal`, `Gene` (or did you mean `gene`?), `othre` (or did you mean `other`?)"),
        "{warning}"
    );
    let written_out = "gene, signal & !gene | Gene\nother, signal & othre\nsignal, signal\nGene, Gene\nothre, othre";
    let written_out = BooleanNetwork::from_bytes("n.bnet", written_out).unwrap();
    assert!(same_identity(&network, &written_out) && written_out.warnings().is_empty());
}

#[test]
fn counting_functions_count() {
    // With 14 arguments a function has no table.
    for count in [1u32, 2, 3, 4, 14] {
        let arguments = (0..count).map(|index| format!("!v{index} | 0")).collect::<Vec<_>>().join(", ");
        let rules = ["MAJ(@)", "any(@)", "all (@)", "sumgt(@, 1)", "sumlt(@,2)", "!sumis(@, 2 ) & all(1, any(0, 1))"];
        let inputs = (0..count).map(|index| format!("v{index}, v{index}\n"));
        let outputs = (0..).zip(rules).map(|(index, rule)| format!("f{index}, {}\n", rule.replace('@', &arguments)));
        let file: String = inputs.chain(outputs).collect();
        let network = BooleanNetwork::from_bytes("n.bnet", file).unwrap().update(Update::Sync);
        for state in (0..1u64 << count).step_by(if count > 4 { 7 } else { 1 }) {
            let sum = count - state.count_ones();
            let wanted = [2 * sum > count, sum > 0, sum == count, sum > 1, sum < 2, sum != 2];
            let image = successors(&network, &state)[0].1 >> count;
            assert_eq!(std::array::from_fn(|index| image >> index & 1 == 1), wanted, "{state:b} of {count}");
        }
    }
}

#[test]
fn a_wide_network_steps_as_its_formulas_say() {
    let mut random = Rng::with_seed(7);
    let columns: Vec<u64> = (0..150).map(|_| random.u64(..)).collect();
    let (texts, images): (Vec<_>, Vec<_>) = (0..150).map(|depth| function(&mut random, &columns, depth % 8, 0)).unzip();
    let file: String = texts.iter().enumerate().map(|(variable, text)| format!("v{variable}, {text}\n")).collect();
    let network = WideNetwork::from_bytes("n.bnet", file).unwrap();
    assert!(network.narrow().is_none());
    for sample in 0..64 {
        let state = |columns: &[u64]| {
            let on = (0..150).filter(|&variable| columns[variable] >> sample & 1 == 1);
            initial_states(&network.clone().start(on.map(|variable| format!("v{variable}"))).unwrap()).remove(0)
        };
        assert_eq!(successors(&network.clone().update(Update::Sync), &state(&columns))[0].1, state(&images));
        let changing = (0..150).filter(|&variable| (columns[variable] ^ images[variable]) >> sample & 1 == 1);
        let found = successors(&network, &state(&columns)).into_iter().map(|(by, _)| by.unwrap().to_string());
        assert!(found.eq(changing.map(|variable| format!("v{variable}"))));
    }
}

#[test]
fn a_start_is_the_only_initial_state() {
    for length in [40, 64, 65, 128, 200] {
        let file: String = (0..length).map(|index: u64| format!("x{index}, x{}\n", index.saturating_sub(1))).collect();
        let all = WideNetwork::from_bytes("n.bnet", file).unwrap();
        let network = all.clone().start(["x0"]).unwrap();
        assert_eq!((network.initial_count(), states_and_edges(&network)), (1, (length, length - 1)));
        assert!(network.narrow().is_none_or(|narrow| states_and_edges(&narrow) == (length, length - 1)));
        assert!(!same_identity(&all, &network));
        assert_refused(all.start(["X1"]), Input, "the network has no variable `X1`", "`x1`");
    }
}

#[test]
fn a_condition_chooses_just_the_states_that_satisfy_it() {
    let file: String = "abcdef".chars().map(|variable| format!("{variable}, {variable}\n")).collect();
    let network = WideNetwork::from_bytes("n.bnet", file).unwrap();
    type Oracle = fn([i64; 6]) -> bool;
    let conditions: [(&str, Oracle); 8] = [
        ("true", |_| true),
        ("f && !f", |_| false),
        ("e && (a || !c)", |[a, _, c, _, e, _]| e == 1 && (a == 1 || c == 0)),
        ("(a <-> b) -> c != d", |[a, b, c, d, ..]| a != b || c != d),
        ("count(a, b, !c, d) == 2", |[a, b, c, d, ..]| a + b + 1 - c + d == 2),
        ("2 * a - 3 * b * c >= -f", |[a, b, c, _, _, f]| 2 * a - 3 * b * c >= -f),
        ("a + b < c + d", |[a, b, c, d, ..]| a + b < c + d),
        ("(a + b + f) % 2 == 1", |[a, b, .., f]| (a + b + f) % 2 == 1),
    ];
    for (text, holds) in conditions {
        let chosen = network.clone().initial(text, &Budget::unlimited()).unwrap();
        let mut found = initial_states(&chosen.narrow().unwrap());
        assert_eq!((initial_states(&chosen).concat(), chosen.initial_count()), (found.clone(), found.len() as u64));
        found.sort_unstable();
        let wanted = (0..64).filter(|state| holds(std::array::from_fn(|bit| (state >> bit & 1) as i64)));
        assert_eq!(found, wanted.collect::<Vec<u64>>(), "{text}");
    }
    assert_refused(network.initial("dead", &Budget::unlimited()), Unsupported, "this condition", "numbers");
}

#[test]
fn a_condition_on_a_wide_network_tries_few_valuations() {
    let names: Vec<String> = (0..130).map(|variable| format!("v{variable}")).collect();
    let network = WideNetwork::from_bytes("n.bnet", format!("v0, {}", names.join(" | "))).unwrap();
    let fixed: Vec<&str> = (0..130).filter(|variable| variable % 60 != 5).map(|variable| &*names[variable]).collect();
    let chosen = network.initial(&format!("{} <= 1", fixed.join(" + ")), &Budget::unlimited()).unwrap();
    let states = std::collections::BTreeSet::from_iter(initial_states(&chosen));
    assert_eq!((states.len(), chosen.initial_count()), (128 * 8, 128 * 8));
}
