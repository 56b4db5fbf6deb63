//! Reading a file keeps to a budget.

use std::path::Path;
use std::time::Duration;

use tstate::{Budget, Cancel, Error, ErrorKind, Stop};
use tstate_formats::{BooleanNetwork, Formula, Lts, Net, WideNetwork};

use crate::coloured::{net_text, op, var};

type Read = fn(&Path, &Budget) -> Result<(), Error>;

fn stop_of(result: Result<(), Error>) -> Option<Stop> {
    let error = result.err()?;
    assert!(error.message().contains("while the file was being read"), "{error}");
    if let ErrorKind::Incomplete(stop) = error.kind() { Some(stop) } else { None }
}

#[test]
fn every_reader_stops_at_every_limit() {
    let repeat = |line: fn(usize) -> String| (0..20_000).map(line).collect::<String>();
    let property = |n| format!("<property><id>{n}</id><formula><place-bound/></formula></property>");
    let files: [(String, Read); 5] = [
        (format!("<pnml><net>{}</net></pnml>", repeat(|n| format!("<place id='p{n}'/>"))), |path, budget| {
            Net::from_path_within(path, budget).map(drop)
        }),
        (format!("des (0,20000,1)\n{}", repeat(|n| format!("(0,a{n},0)\n"))), |path, budget| {
            Lts::from_path_within(path, budget).map(drop)
        }),
        (repeat(|n| format!("v{n}, v0\n")), |path, budget| WideNetwork::from_path_within(path, budget).map(drop)),
        (format!("a, a{}", repeat(|_| " & a".into())), |path, budget| {
            BooleanNetwork::from_path_within(path, budget).map(drop)
        }),
        (format!("<property-set>{}</property-set>", repeat(property)), |path, budget| {
            Formula::all_from_path_within(path, &Net::from_bytes("n", "<pnml><net/></pnml>")?, budget).map(drop)
        }),
    ];
    let cancelled = Cancel::new();
    cancelled.cancel();
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("model");
    for (text, read) in files {
        std::fs::write(&path, &text).unwrap();
        let roomy = Budget::unlimited();
        assert_eq!((read(&path, &roomy), roomy.available_bytes()), (Ok(()), u64::MAX));
        let little = Some(text.len() as u64 + (512 << 10));
        assert_eq!(stop_of(read(&path, &Budget::new(None, Cancel::new(), little))), Some(Stop::Memory));
        assert_eq!(stop_of(read(&path, &Budget::new(Some(Duration::ZERO), Cancel::new(), None))), Some(Stop::Time));
        assert_eq!(stop_of(read(&path, &Budget::new(None, cancelled.clone(), None))), Some(Stop::Cancelled));
    }
}

#[test]
fn an_endless_unfolding_stops() {
    let sort = "<finiteintrange start='1' end='1000000000'/>";
    let never = op("and", &[&op("lessthan", &[&var("x"), &var("y")]), &op("lessthan", &[&var("y"), &var("x")])]);
    let always = op("lessthan", &[&var("x"), &var("y")]);
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("n.pnml");
    for (guard, timeout, stop) in [(never, Some(Duration::from_millis(50)), Stop::Time), (always, None, Stop::Memory)] {
        std::fs::write(&path, net_text(sort, "", &[], &[(&guard, &[])])).unwrap();
        let budget = Budget::new(timeout, Cancel::new(), Some(4 << 20));
        assert_eq!(stop_of(Net::from_path_within(&path, &budget).map(drop)), Some(stop));
    }
}
