//! An expression, in each place where one can stand.

#![no_main]

use libfuzzer_sys::fuzz_target;
use tstate::ErrorKind;
use tstate_fuzz::{Shop, explorer, replay_traces};

fuzz_target!(|input: &[u8]| {
    let Ok(text) = str::from_utf8(input) else { return };
    let uses = [
        explorer(&Shop).invariant_text("it", text),
        explorer(&Shop).step_invariant_text("it", text),
        explorer(&Shop).maximum_text("it", text),
        explorer(&Shop).ltl("it", text),
        explorer(&Shop).ctl("it", text),
        explorer(&Shop).ltl("it", "G F busy").strong_fair(text),
    ];
    for explorer in uses {
        match explorer.run() {
            Ok(report) => replay_traces(&Shop, &report),
            Err(error) => assert!(!matches!(error.kind(), ErrorKind::Panic | ErrorKind::Nondeterministic), "{error:?}"),
        }
    }
});
