//! What expanding states has shown so far. Tallies of threads and of processes merge in any order to the same result.

use std::collections::BTreeMap;

use crate::action::Action;
use crate::key::OwnedKey;
use crate::outcome::Outcome;
use crate::record::{self, Records, read_number, write_number};
use crate::run::Run;

/// A state that decides a check. The least is kept: the shallowest, and of those always the same one.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Hit {
    pub depth: u64,
    pub key: OwnedKey,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Tally {
    pub edges: u64,
    pub dead_ends: u64,
    pub dropped: u64,
    /// Under symmetry, the states that the expanded ones stand for, up to `u128::MAX`.
    pub class_sizes: u128,
    /// For each check, then for assertions, then for faults.
    pub hits: Vec<Option<Hit>>,
    /// For each check that is a maximum.
    pub maxima: Vec<Option<i128>>,
    pub coverage: BTreeMap<Action, u64>,
    /// Why a state that breaks an invariant could not be expanded. It makes the search incomplete.
    pub excused_fault: Option<String>,
}

impl Tally {
    pub fn new(checks: usize) -> Self {
        Self { hits: vec![None; checks + 2], maxima: vec![None; checks], ..Self::default() }
    }

    pub fn merge(&mut self, other: Self) {
        self.edges += other.edges;
        self.dead_ends += other.dead_ends;
        self.dropped += other.dropped;
        self.class_sizes = self.class_sizes.saturating_add(other.class_sizes);
        for (mine, theirs) in self.hits.iter_mut().zip(other.hits) {
            *mine = mine.take().into_iter().chain(theirs).min();
        }
        for (mine, theirs) in self.maxima.iter_mut().zip(other.maxima) {
            *mine = theirs.max(*mine);
        }
        for (action, count) in other.coverage {
            *self.coverage.entry(action).or_default() += count;
        }
        self.excused_fault = self.excused_fault.take().into_iter().chain(other.excused_fault).min();
    }

    /// The outcome that has these counts, and nothing else yet.
    pub fn outcome(&self, run: &Run) -> Outcome {
        let declared = run.model.declared().actions.iter().map(|action| (action.clone(), 0));
        let excuse = |fault| format!("a state that breaks an invariant could not be expanded: {fault}");
        Outcome {
            edges: self.edges,
            dead_ends: self.dead_ends,
            dropped: self.dropped,
            coverage: run.options.coverage.then(|| declared.chain(self.coverage.clone()).collect()),
            warnings: self.excused_fault.iter().map(excuse).collect(),
            ..Outcome::default()
        }
    }

    /// The form that peers and checkpoints get, which `docs/checkpoint-format.md` fixes.
    pub fn encode(&self, out: &mut Vec<u8>) {
        [self.edges, self.dead_ends, self.dropped].into_iter().for_each(|number| write_number(out, number));
        write_text(out, &self.class_sizes.to_string());
        for hit in &self.hits {
            write_number(out, hit.as_ref().map_or(0, |hit| hit.depth + 1));
            hit.iter().for_each(|hit| record::append(out, hit.key.key()));
        }
        for maximum in &self.maxima {
            write_text(out, &maximum.map(|maximum| maximum.to_string()).unwrap_or_default());
        }
        write_number(out, self.coverage.len() as u64);
        for (action, &count) in &self.coverage {
            write_text(out, action.name());
            write_number(out, action.process().is_some().into());
            action.process().into_iter().for_each(|process| write_number(out, process as u64));
            write_number(out, count);
        }
        write_text(out, self.excused_fault.as_deref().unwrap_or_default());
    }

    pub fn decode(checks: usize, input: &mut &[u8]) -> Option<Self> {
        let mut tally = Self::new(checks);
        [tally.edges, tally.dead_ends, tally.dropped] = [read_number(input)?, read_number(input)?, read_number(input)?];
        tally.class_sizes = read_text(input)?.parse().ok()?;
        for hit in &mut tally.hits {
            if let Some(depth) = read_number(input)?.checked_sub(1) {
                let mut records = Records(input);
                *hit = Some(Hit { depth, key: records.next()?.owned() });
                *input = records.0;
            }
        }
        for maximum in &mut tally.maxima {
            *maximum = read_text(input)?.parse().ok();
        }
        for _ in 0..read_number(input)? {
            let name = read_text(input)?;
            let action =
                if read_number(input)? == 0 { Action::new(name) } else { Action::new((name, read_number(input)?)) };
            tally.coverage.insert(action, read_number(input)?);
        }
        tally.excused_fault = Some(read_text(input)?).filter(|text| !text.is_empty()).map(String::from);
        Some(tally)
    }
}

fn write_text(out: &mut Vec<u8>, text: &str) {
    write_number(out, text.len() as u64);
    out.extend(text.bytes());
}

fn read_text<'a>(input: &mut &'a [u8]) -> Option<&'a str> {
    let len = read_number(input)?.try_into().ok()?;
    std::str::from_utf8(input.split_off(..len)?).ok()
}
