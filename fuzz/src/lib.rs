//! What the fuzz targets share. Each wants an answer or an error from any input: no panic, no hang, no wrong trace.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use tstate::{Budget, Cancel, Explorable, Explorer, Pack, Report, SavedTrace, Sink, Spec, System};

/// Limits under which a small input that asks for much is an error, and not a finding.
pub fn budget() -> Budget {
    Budget::new(Some(Duration::from_millis(500)), Cancel::new(), Some(64 << 20))
}

/// A short search.
pub fn explorer<S: Explorable>(system: &S) -> Explorer<'_, S> {
    Explorer::new(system).within(&budget()).threads(1).max_states(100)
}

/// Checks that each trace can be saved, read back and followed.
pub fn replay_traces<S: Explorable>(system: &S, report: &Report<S::State>) {
    for trace in report.properties().iter().filter_map(|property| property.trace()) {
        let saved = SavedTrace::from_bytes("trace.json", SavedTrace::new(trace).to_json()).unwrap();
        saved.replay(system).unwrap();
    }
}

/// A few dozen states, with a field of most kinds.
pub struct Shop;

#[derive(Clone, Debug, Pack)]
pub struct Stock {
    door: Door,
    shelves: [bool; 2],
    queue: Vec<u8>,
    served: BTreeSet<u8>,
    owed: BTreeMap<u8, i8>,
    last: Option<(u8, char)>,
    sign: String,
}

#[derive(Clone, Debug, Pack)]
enum Door {
    Shut,
    Open { since: u8 },
    Barred,
}

impl System for Shop {
    type State = Stock;

    fn init(&self, out: &mut Sink<Stock>) {
        out.push(Stock {
            door: Door::Shut,
            shelves: [true; 2],
            queue: Vec::new(),
            served: BTreeSet::new(),
            owed: BTreeMap::new(),
            last: None,
            sign: "shut".into(),
        });
    }

    fn succ(&self, stock: &Stock, out: &mut Sink<Stock>) {
        match stock.door {
            Door::Shut => {
                return out.step("open", Stock { door: Door::Open { since: 9 }, sign: "open".into(), ..stock.clone() });
            }
            Door::Open { .. } => out.step("close", Stock { door: Door::Barred, queue: Vec::new(), ..stock.clone() }),
            Door::Barred => return,
        }
        for customer in (0..2).filter(|customer| !stock.queue.contains(customer)) {
            let mut next = stock.clone();
            next.queue.push(customer);
            out.step(("join", usize::from(customer)), next);
        }
        if let Some(&customer) = stock.queue.first() {
            let mut next = stock.clone();
            next.queue.remove(0);
            next.shelves[usize::from(customer)] ^= true;
            next.served.insert(customer);
            next.owed.insert(customer, -1);
            next.last = Some((customer, 'a'));
            out.step_with("serve", next, || customer.value());
        }
    }

    fn declare<'a>(&'a self, spec: &mut Spec<'a, Stock>) {
        spec.proposition("busy", |stock| !stock.queue.is_empty());
    }
}
