//! A saved trace.

#![no_main]

use libfuzzer_sys::fuzz_target;
use tstate::SavedTrace;
use tstate_fuzz::Shop;

fuzz_target!(|input: &[u8]| {
    let Ok(saved) = SavedTrace::from_bytes("input.json", input) else { return };
    assert_eq!(SavedTrace::from_bytes("again.json", saved.to_json()).unwrap(), saved);
    if let Err(divergence) = saved.replay(&Shop) {
        assert!(divergence.error().is_none(), "{divergence}");
    }
});
