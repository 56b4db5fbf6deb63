//! Saves a search between two rounds, and takes it up again. `docs/checkpoint-format.md` describes the files.
//!
//! Each process writes and syncs its parts under new names. Then rank 0 renames a new manifest into place, and only
//! after that are the old parts removed. Wherever a kill falls, the manifest names parts that are whole.

mod bounds;
mod directory;
mod frames;
mod loading;
mod manifest;
mod saving;
mod stages;

use std::fs;
use std::path::Path;
use std::time::{Duration, Instant};

pub(crate) use self::bounds::BoundSample;
use self::directory::Directory;
pub use self::directory::has_checkpoint;
use self::loading::{CanGoOn, Part};
use self::manifest::Manifest;
pub use self::manifest::names_entry;
pub(crate) use self::stages::Stages;
pub use self::stages::{StageReader, StageWriter};
use crate::error::Error;
use crate::levels::Levels;
use crate::model::{Probe, blame};
use crate::peers::garbled;
use crate::progress::Phase;
use crate::run::Run;
use crate::search_state::SearchState;
use crate::search_state::tally::Tally;

const DEFAULT_INTERVAL: Duration = Duration::from_secs(600);

/// By default the search runs for at least this many times as long as the last checkpoint took.
const WORK_TO_SAVING: u32 = 25;

pub(crate) struct Checkpoints<'a> {
    directory: Directory,
    identity: Vec<(&'static str, String)>,
    constraints: &'a [Probe<'a>],
    pub bounds: BoundSample,
    every: Option<Duration>,
    /// What the directory held at the start, until it is loaded.
    found: Option<Manifest>,
    generation: u64,
    /// The [`extent`] of the search that the directory holds.
    saved: Option<[u64; 3]>,
    advanced: bool,
    last_saved: Instant,
    last_cost: Duration,
    pub resumed: bool,
    pub remarks: Vec<String>,
}

/// Figures of which one grows with each state that is expanded.
fn extent(levels: &Levels, tally: &Tally) -> [u64; 3] {
    [levels.states(), tally.edges, tally.dead_ends]
}

impl<'a> Checkpoints<'a> {
    /// Claims `path` for a search with this `identity`, these `constraints` and this many `checks`, and reads what it holds.
    pub fn open(
        run: &Run,
        path: &Path,
        identity: Vec<(&'static str, String)>,
        constraints: &'a [Probe<'a>],
        checks: usize,
    ) -> Result<Self, Error> {
        let options = &run.options.checkpoint;
        let mut directory = Directory::claim(path, run.peers)?;
        let manifest = directory.manifest()?;
        if manifest.is_some() && !options.resume {
            return Err(directory.refusal("it already holds one; resume from it, or use another directory"));
        }
        let found = manifest.map(|manifest| Manifest::read(&manifest, &identity, checks)).transpose()?;
        // A lock file may be left over from a run on that host alone. Resuming from different points would lose states.
        // A complete search has no parts, so its generation tells it from no checkpoint at all.
        let numbers = found.iter().flat_map(|found| found.parts.iter().copied().chain([found.generation]));
        if !run.peers.gather(numbers.flat_map(u64::to_le_bytes).collect())?.is_sorted_by(|one, other| one == other) {
            let why = "the processes find different checkpoints there; every one must see the same directory";
            return Err(directory.refusal(why));
        }
        let remark = options.resume.then(|| match &found {
            Some(found) => {
                format!("resumed from the checkpoint in {}, at depth {}", path.display(), found.levels.depth())
            }
            None => format!("there is no checkpoint in {} yet, so the run started afresh", path.display()),
        });
        if let Some(why) = found.as_ref().and_then(|found| obstacle(run, found)) {
            return Err(directory.refusal(&why));
        }
        let bounds = found.as_ref().map_or(&[][..], |found| &found.bounds);
        let bounds = BoundSample::decode(bounds, run.model, constraints).map_err(|key| {
            let why = "the one there is for another constraint, which treated this state or its steps otherwise; \
                       run as before, or use another directory";
            blame(directory.refusal(why), &mut *run.model.cursor(false), key.key())
        })?;
        Ok(Self {
            remarks: remark.into_iter().chain(directory.warning.take()).collect(),
            directory,
            identity,
            constraints,
            bounds,
            every: options.every,
            generation: found.as_ref().map_or(0, |found| found.generation),
            saved: found.as_ref().map(|found| extent(&found.levels, &found.tally)),
            advanced: false,
            resumed: found.is_some(),
            found,
            last_saved: Instant::now(),
            last_cost: Duration::ZERO,
        })
    }

    pub fn is_due(&self) -> bool {
        let interval = self.every.unwrap_or(DEFAULT_INTERVAL.max(self.last_cost * WORK_TO_SAVING));
        // However short the interval, at least half the time goes to the search.
        self.last_saved.elapsed() >= interval.max(self.last_cost)
    }

    /// Gives `state` the checkpoint's figures. If it was saved between two levels, says how many states the next has.
    pub fn restore_figures(&self, run: &Run, state: &mut SearchState) -> Option<u64> {
        let found = self.found.as_ref()?;
        state.levels = found.levels.clone();
        if run.peers.rank() == 0 {
            state.tally = found.tally.clone();
        }
        state.total = found.tally.clone();
        found.next_level
    }

    /// Loads the checkpoint's states into `state`, for as long as `can_go_on` says so.
    pub fn restore(&mut self, run: &Run, state: &mut SearchState, can_go_on: CanGoOn) -> Result<(), Error> {
        let Some(found) = self.found.take() else { return Ok(()) };
        let part = |(number, &checksum)| Part::new(self.directory.part(found.generation, number), checksum);
        loading::load(&Vec::from_iter(found.parts.iter().enumerate().map(part)), run, state, can_go_on)?;
        self.last_saved = Instant::now();
        Ok(())
    }

    /// Saves `state`, unless the directory holds just that. Between two levels, `next_level` is the size of the next.
    pub fn save(&mut self, run: &Run, state: &mut SearchState, next_level: Option<u64>) -> Result<(), Error> {
        if self.saved == Some(extent(&state.levels, &state.total)) {
            return Ok(());
        }
        run.budget.aside(Phase::Exploring, Phase::Saving, || self.replace(run, state, next_level))
    }

    /// Writes this process's parts, and gives their checksums.
    fn write_parts(&self, run: &Run, state: &mut SearchState, generation: u64) -> Result<Vec<u64>, Error> {
        let count = saving::part_count(state);
        let counts = run.peers.gather(vec![count as u8])?;
        let first: usize = counts[..run.peers.rank()].iter().flatten().copied().map(usize::from).sum();
        let paths: Vec<_> = (first..first + count).map(|number| self.directory.part(generation, number)).collect();
        // The disk may be full, so parts that failed give their room back.
        saving::write(&paths, &run.threads, state)
            .inspect_err(|_| paths.iter().for_each(|own| _ = fs::remove_file(own)))
    }

    fn replace(&mut self, run: &Run, state: &mut SearchState, next_level: Option<u64>) -> Result<(), Error> {
        let start = Instant::now();
        let peers = run.peers;
        let generation = self.generation + 1;
        // With no state left to expand, nothing will ever be looked for among the visited ones.
        let checksums = if next_level == Some(0) { Vec::new() } else { self.write_parts(run, state, generation)? };
        let checksums = peers.gather(checksums.into_iter().flat_map(u64::to_le_bytes).collect())?.concat();
        let bounds = peers.gather(self.bounds.encode(run.model, self.constraints))?.concat();
        if peers.rank() == 0 {
            let (parts, []) = checksums.as_chunks() else { return Err(garbled()) };
            let parts = parts.iter().copied().map(u64::from_le_bytes).collect();
            let levels = state.levels.clone();
            let tally = state.total.clone();
            let manifest = Manifest { generation, parts, levels, tally, next_level, bounds };
            let draft = self.directory.draft();
            manifest.write(&draft, &self.identity).inspect_err(|_| _ = fs::remove_file(&draft))?;
            self.directory.commit(generation)?;
        }
        // No process may start on the next generation, or end, before this one is committed.
        peers.reduce([0], u64::max)?;
        self.generation = generation;
        self.saved = Some(extent(&state.levels, &state.total));
        self.advanced = true;
        self.last_saved = Instant::now();
        self.last_cost = start.elapsed();
        Ok(())
    }

    /// Hands the directory, and its lock, on to the phases that follow the search.
    pub fn into_stages(self, run: &Run, state: &SearchState) -> Stages {
        let is_current = self.saved == Some(extent(&state.levels, &state.total));
        let generation = (is_current && run.peers.count() == 1).then_some(self.generation);
        Stages { directory: self.directory, generation, advanced: self.advanced.into() }
    }
}

/// Why `run` cannot go on from `found`, though both are the same search.
fn obstacle(run: &Run, Manifest { levels, tally, .. }: &Manifest) -> Option<String> {
    let limits =
        [("depth", run.options.max_depth, levels.depth()), ("states", run.options.max_states, levels.states())];
    let passed = limits.into_iter().find_map(|(what, limit, had)| {
        let limit = limit.filter(|&limit| limit < had)?;
        Some(format!("the one there has passed this run's limit on {what}: {had} against {limit}"))
    });
    let must_stop = tally.excused_fault.is_some() && run.options.keep_going;
    passed.or(must_stop.then(|| "the one there was about to stop at a violation, so it cannot keep going".into()))
}
