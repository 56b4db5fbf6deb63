//! A Murphi model. It is read and checked but not run, since its loops may take any time.

#![no_main]

use libfuzzer_sys::fuzz_target;

fuzz_target!(|input: &[u8]| {
    if let Ok(murphi) = tstate_murphi::Options::new().parse("input.m", input) {
        murphi.model();
    }
});
