//! A PNML file, and after a line `%%` a formula file for it.

#![no_main]

use std::fs;

use libfuzzer_sys::fuzz_target;
use tstate::ErrorKind;
use tstate_formats::{Formula, FormulaKind, Net};
use tstate_fuzz::{budget, explorer, replay_traces};

const SEPARATOR: &[u8] = b"\n%%\n";

fuzz_target!(|input: &[u8]| {
    let end = input.windows(SEPARATOR.len()).position(|window| window == SEPARATOR).unwrap_or(input.len());
    let (pnml, rest) = input.split_at(end);
    // Only a path can be read within a budget, and a few bytes can unfold without end.
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, pnml).unwrap();
    let Ok(net) = Net::from_path_within(&file, &budget()) else { return };

    let formulas = Formula::all_from_bytes("formulas.xml", rest.strip_prefix(SEPARATOR).unwrap_or(rest), &net);
    let mut checker = explorer(&net).declared_properties().keep_going();
    for (number, formula) in formulas.iter().flatten().enumerate() {
        let name = number.to_string();
        checker = match formula.kind() {
            FormulaKind::Invariant => checker.invariant_text(name, formula.text()),
            FormulaKind::Reachable => checker.reachable_text(name, formula.text()),
            FormulaKind::Maximum => checker.maximum_text(name, formula.text()),
            FormulaKind::Ltl => checker.ltl(name, formula.text()),
            _ => checker.ctl(name, formula.text()),
        };
    }
    match checker.run() {
        Ok(report) => replay_traces(&net, &report),
        Err(error) => {
            assert!(matches!(error.kind(), ErrorKind::OutOfRange | ErrorKind::Incomplete(_)), "{error:?}");
        }
    }
    if let (Ok(whole), Ok(classes)) = (explorer(&net).count(), explorer(&net).symmetry().count())
        && whole.is_complete()
        && classes.is_complete()
    {
        assert_eq!(classes.unreduced_states(), Some(whole.states().into()));
    }
});
