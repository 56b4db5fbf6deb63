//! Tests on seeded random models.

mod programs;

use std::collections::BTreeSet;

use tstate::{Budget, ErrorKind, Explorer};

use crate::Options;
use crate::lexer::tokens;
use crate::meter::Meter;
use crate::source::Source;

/// Every routine gives the same events, values and memory, in states that include those of failed rules.
#[cfg(all(feature = "cranelift", target_arch = "x86_64"))]
#[test]
fn compiled_code_does_what_the_interpreter_does() {
    use crate::ir::{Event, Host};

    let mut causes = std::collections::HashSet::new();
    for seed in 0..seeds(15) {
        let text = programs::model(seed, false);
        let murphi = Options::new().parse("random.m", &text).unwrap_or_else(|error| panic!("seed {seed}: {error}"));
        let program = &murphi.0.machine().program;
        let native = crate::native::Native::compile(program).expect("a small program compiles");
        let words = program.state_words();
        let mut memories = [0, 1].map(|_| vec![0; program.memory_words + 1]);
        let mut states = vec![vec![0; words]];
        let mut random = fastrand::Rng::with_seed(seed);
        for round in 0..100 {
            let state = states[if round == 0 { 0 } else { random.usize(1..states.len()) }].clone();
            let entries = (0..program.routines.len()).filter(|&routine| program.routines[routine].parameters.is_none());
            for routine in entries.filter(|routine| (round == 0) == program.starts.contains(routine)) {
                let is_thorough = random.bool();
                let most_events = if random.u8(..8) == 0 { 2 } else { usize::MAX };
                let observe = |memory: &mut [u64], run: &dyn Fn(&mut [u64], Host) -> i64| {
                    let mut events = Vec::new();
                    memory[crate::program::IS_THOROUGH] = is_thorough.into();
                    memory[..words].copy_from_slice(&state);
                    let result = run(memory, &mut |memory, event| {
                        events.push((event, memory[..words].to_vec()));
                        memory[..words].copy_from_slice(&state);
                        events.len() < most_events
                    });
                    (result, events)
                };
                let compiled = observe(&mut memories[0], &|memory, host| native.run(routine, memory, host));
                let interpreted = observe(&mut memories[1], &|memory, host| {
                    crate::interpreter::run(program, routine, memory, &mut Vec::new(), host)
                });
                assert_eq!(compiled, interpreted, "seed {seed}, routine {routine}, state {state:?}\n{text}");
                assert!(memories[0] == memories[1], "seed {seed}, routine {routine}: the memories differ");
                for (event, next) in interpreted.1 {
                    states.push(next);
                    if let Event::Fault(fault, _) = event {
                        causes.insert(std::mem::discriminant(&program.faults[fault].cause));
                    }
                }
            }
        }
    }
    assert!(causes.len() >= 6, "only {} kinds of fault were met", causes.len());
}

/// `TSTATE_SEEDS` asks for a longer run.
fn seeds(usual: u64) -> u64 {
    std::env::var("TSTATE_SEEDS").map_or(usual, |count| count.parse().expect("a number of seeds"))
}

/// The sizes of the classes add up to the unreduced count only if each class is found once. A model that depends on the
/// order of a loop must be refused by the loop's own audit, before the engine's finds it out.
#[test]
fn symmetry_gives_exact_classes_or_refuses_a_loop() {
    let mut outcomes = [0; 2];
    for seed in 0..seeds(40) {
        let text = programs::model(seed, true);
        let murphi = Options::new().compile_after(u64::MAX).parse("random.m", &text).unwrap();
        let model = murphi.model();
        let explorer = || Explorer::new(&model).threads(1);
        let whole = explorer().count().unwrap_or_else(|error| panic!("seed {seed}: {error}"));
        match explorer().symmetry().full_audit().count() {
            Ok(reduced) => assert_eq!(reduced.unreduced_states(), Some(whole.states().into()), "seed {seed}\n{text}"),
            Err(error) => {
                assert!(error.message().contains("depends on the order"), "seed {seed}: {error}\n{text}");
                outcomes[1] += 1;
            }
        }
        outcomes[0] += 1;
    }
    assert!(0 < outcomes[1] && outcomes[1] < outcomes[0] / 2, "{} of {} were refused", outcomes[1], outcomes[0]);
}

#[test]
fn damaged_text_gives_a_model_or_an_error_with_its_place() {
    let mut messages = BTreeSet::new();
    for seed in 0..seeds(400) {
        let mut random = fastrand::Rng::with_seed(seed);
        let meter = &mut Meter::new(&Budget::unlimited()).unwrap();
        let source = Source::new("random.m", programs::model(seed, false).as_bytes(), meter).unwrap();
        let mut words: Vec<_> = tokens(&source, meter).unwrap().into_iter().map(|(_, span)| source.at(span)).collect();
        let strangers = ["\"", "“", "/*", "--", "0x", "1.5", "é", "\0", "99999999999999999999", "undefined", "real"];
        for _ in 0..random.usize(1..3) {
            let at = random.usize(..words.len());
            let other = random.usize(..words.len());
            // A name in place of a name gets past the parser, to the checker.
            let is_name = |word: &str| word.len() <= 4 && word.starts_with(char::is_alphanumeric);
            match random.u8(..8) {
                0 => _ = words.remove(at),
                1 => words.truncate(at + 1),
                2 => words[at] = strangers[other % strangers.len()],
                3 => words.swap(at, other),
                _ => {
                    let names: Vec<_> = (0..words.len()).filter(|&at| is_name(words[at])).chain([0]).collect();
                    words[names[at % names.len()]] = words[names[other % names.len()]];
                }
            }
        }
        match Options::new().parse("random.m", words.join(" ")) {
            Ok(murphi) => {
                let error = Explorer::new(&murphi.model()).threads(1).max_depth(0).run().err();
                assert!(
                    error.as_ref().is_none_or(|error| !error.message().contains("panicked")),
                    "seed {seed}: {error:?}"
                );
            }
            Err(error) => {
                assert!(matches!(error.kind(), ErrorKind::Input | ErrorKind::Unsupported), "seed {seed}: {error}");
                assert!(error.message().starts_with("random.m:"), "seed {seed}: {error}");
                messages.insert(error.message().split(' ').skip(2).take(3).collect::<String>());
            }
        }
    }
    assert!(messages.len() > 20, "{messages:?}");
}
