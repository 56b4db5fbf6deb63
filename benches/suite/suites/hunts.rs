//! Planted bugs, each sought for the same time by a check, a simulation and a hunt.

use std::time::Duration;

use tstate::{Error, Explorer, Pack, Report, SavedTrace, Sink, System, Walks};
use tstate_models::two_phase::TwoPhase;

use super::table;
use crate::Result;
use crate::measure::Bench;

const SLOTS: u8 = 64;

/// Four producers and four consumers of bytes. The planted bug is that `put` lets the ring's tail pass its head.
struct Ring;

#[derive(Clone, Copy, Pack)]
struct RingState {
    head: u8,
    used: u8,
    made: [u8; 4],
    taken: [u8; 4],
}

impl System for Ring {
    type State = RingState;

    fn init(&self, out: &mut Sink<RingState>) {
        out.push(RingState { head: 0, used: 0, made: [0; 4], taken: [0; 4] });
    }

    fn succ(&self, &s: &RingState, out: &mut Sink<RingState>) {
        out.step("flush", RingState { used: 0, ..s });
        for i in 0..4 {
            if s.used <= SLOTS {
                let mut next = RingState { used: s.used + 1, ..s };
                next.made[i] = s.made[i].wrapping_add(1);
                out.step(("put", i), next);
            }
            if s.used > 0 {
                let mut next = RingState { head: (s.head + 1) % SLOTS, used: s.used - 1, ..s };
                next.taken[i] = s.taken[i].wrapping_add(1);
                out.step(("take", i), next);
            }
        }
    }
}

/// Eight clients that read a version, and write if it is still the same. The planted bug is that versions have only eight
/// bits, so a client that sleeps through 256 writes takes the version for its own.
struct Versions;

#[derive(Clone, Copy, Pack)]
struct VersionState {
    writes: u16,
    read_at: [Option<u16>; 8],
    is_lost: bool,
}

impl System for Versions {
    type State = VersionState;

    fn init(&self, out: &mut Sink<VersionState>) {
        out.push(VersionState { writes: 0, read_at: [None; 8], is_lost: false });
    }

    fn succ(&self, &s: &VersionState, out: &mut Sink<VersionState>) {
        for i in 0..8 {
            let mut next = s;
            next.read_at[i] = s.read_at[i].is_none().then_some(s.writes);
            let action = match s.read_at[i] {
                None => "read",
                Some(seen) if seen as u8 != s.writes as u8 => "retry",
                Some(seen) => {
                    next.is_lost |= seen != s.writes;
                    next.writes = s.writes.wrapping_add(1);
                    "write"
                }
            };
            out.step((action, i), next);
        }
    }
}

/// Six dials of 256 positions. The planted bug is one setting of them all, which no blind search can expect to meet.
struct Dials;

const SETTING: [u8; 6] = [17, 200, 93, 41, 128, 66];

impl System for Dials {
    type State = [u8; 6];

    fn init(&self, out: &mut Sink<[u8; 6]>) {
        out.push([0; 6]);
    }

    fn succ(&self, dials: &[u8; 6], out: &mut Sink<[u8; 6]>) {
        for (i, (action, turn)) in (0..6).flat_map(|i| [(i, ("up", 1)), (i, ("down", -1))]) {
            let mut next = *dials;
            next[i] = next[i].wrapping_add_signed(turn);
            out.step((action, i), next);
        }
    }
}

/// One row. `ask` adds the invariant, and `guide` is an expression.
fn compare<'m, S: System>(
    (bench, time): (&Bench, Duration),
    name: &str,
    system: &'m S,
    ask: impl Fn(Explorer<'m, S>) -> Explorer<'m, S>,
    guide: Option<&str>,
) -> Result<()> {
    let cell = |runs: u32, method: &dyn Fn(Explorer<'m, S>, u64) -> std::result::Result<Report<S::State>, Error>| {
        let mut found = Vec::new();
        for seed in 0..runs {
            let explorer = Explorer::new(system).threads(bench.threads).timeout(time);
            let report = method(ask(explorer.memory_limit_bytes(bench.cap_gib << 29)), seed.into())?;
            if let Some(trace) = report.properties()[0].trace() {
                SavedTrace::new(trace).replay(system)?;
                found.push((report.elapsed(), trace.steps().len() - 1));
            }
        }
        found.sort();
        let median = |(time, steps): &(Duration, usize)| format!(": {:.2} s, {steps} steps", time.as_secs_f64());
        Result::Ok(format!("{} of {runs}{}", found.len(), found.get(found.len() / 2).map(median).unwrap_or_default()))
    };
    let walks = |seed, steps| Walks::default().seed(seed).count(u64::MAX).steps(steps);
    let guided = |guide| cell(bench.runs, &|explorer, seed| explorer.hunt_guided_text(seed, guide));
    let cells = [
        cell(1, &|explorer, _| explorer.run())?,
        cell(bench.runs, &|explorer, seed| explorer.simulate_with(walks(seed, 1000)))?,
        cell(bench.runs, &|explorer, seed| explorer.simulate_with(walks(seed, 100_000)))?,
        cell(bench.runs, &|explorer, seed| explorer.hunt(seed))?,
        guide.map(guided).transpose()?.unwrap_or_default(),
    ];
    println!("| {name} | {} |", cells.join(" | "));
    Ok(())
}

/// Every trace is replayed. A cell has the seeds that found the bug, and the median one's time and length of trace.
pub fn hunts(bench: &Bench, seconds: f64) -> Result<()> {
    let limits = (bench, Duration::try_from_secs_f64(seconds)?);
    let columns = ["Bug", "`check`", "`simulate`", "with walks of 100,000", "`hunt`", "with a guide"];
    table(&format!("Planted bugs, with {seconds} s for each run"), &columns);
    compare(limits, "a ring that overflows", &Ring, |it| it.invariant("fits", |s| s.used <= SLOTS), Some("-used"))?;
    compare(limits, "a version that wraps", &Versions, |it| it.invariant("kept", |s| !s.is_lost), None)?;
    let ask = |it: Explorer<'static, TwoPhase<20>>| it.invariant_text("never", "!all_committed");
    compare(limits, "all of `two-phase:20` commit", &TwoPhase::<20>, ask, None)?;
    let square = |(i, target)| format!("(state[{i}] - {target}) * (state[{i}] - {target})");
    let distance = SETTING.into_iter().enumerate().map(square).collect::<Vec<_>>().join(" + ");
    compare(limits, "one setting of six dials", &Dials, |it| it.invariant("unset", |s| *s != SETTING), Some(&distance))
}
