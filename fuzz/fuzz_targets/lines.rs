//! The formats that are read line by line: `.aut` and `.bnet`.

#![no_main]

use libfuzzer_sys::fuzz_target;
use tstate::{initial_states, successors};
use tstate_formats::{Lts, Update, WideNetwork};
use tstate_fuzz::{explorer, replay_traces};

fuzz_target!(|input: &[u8]| {
    if let Ok(lts) = Lts::from_bytes("input.aut", input) {
        replay_traces(&lts, &explorer(&lts).deadlock_free().run().unwrap());
    }
    let Ok(network) = WideNetwork::from_bytes("input.bnet", input) else { return };
    let on: Vec<String> = network.variables().iter().step_by(2).cloned().collect();
    let wide = network.update(Update::Sync).start(on).unwrap();
    let after = successors(&wide, &initial_states(&wide)[0]).remove(0).1;
    if let Some(narrow) = wide.narrow() {
        assert_eq!(after, [successors(&narrow, &initial_states(&narrow)[0])[0].1]);
    }
});
