//! Saves a search between two rounds, and takes it up again. `docs/checkpoint-format.md` describes the files.
//!
//! Each process writes and syncs a part under a new name. Then rank 0 renames a new manifest into place, and only
//! after that are the old parts removed. Wherever a kill falls, the manifest names parts that are whole.

mod frames;
mod manifest;
mod parts;

use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use self::frames::write_failure;
use self::manifest::Manifest;
use crate::error::{Error, ErrorKind};
use crate::peers::garbled;
use crate::run::Run;
use crate::search_state::SearchState;

const MANIFEST: &str = "tstate-checkpoint";
const DRAFT: &str = "tstate-checkpoint.draft";
const LOCK: &str = "tstate-checkpoint.lock";
const PART: &str = "tstate-checkpoint.part-";

const DEFAULT_INTERVAL: Duration = Duration::from_secs(600);

/// By default the search runs for at least this many times as long as the last checkpoint took.
const WORK_TO_SAVING: u32 = 25;

/// Whether `directory` holds a checkpoint, of whatever model.
pub fn has_checkpoint(directory: &Path) -> bool {
    directory.join(MANIFEST).exists()
}

pub(crate) struct Checkpoints {
    directory: PathBuf,
    identity: Vec<(&'static str, String)>,
    every: Option<Duration>,
    /// What the directory held at the start, until it is loaded.
    found: Option<Manifest>,
    generation: u64,
    last_saved: Instant,
    last_cost: Duration,
    pub resumed: bool,
    pub remark: Option<String>,
    /// Held by rank 0 for as long as the run lasts. The system lets go of it however the process ends.
    _lock: Option<File>,
}

impl Checkpoints {
    /// Claims `directory` for a search with this `identity` and this many `checks`, and reads what it holds.
    pub fn open(
        run: &Run,
        directory: &Path,
        identity: Vec<(&'static str, String)>,
        checks: usize,
    ) -> Result<Self, Error> {
        let options = &run.options.checkpoint;
        let refuse = |why: &str| {
            Error::new(ErrorKind::Input, format!("cannot keep checkpoints in {}: {why}", directory.display()))
        };
        let claim = || {
            fs::create_dir_all(directory).map_err(TryLockError::Error)?;
            let file =
                File::options().create(true).append(true).open(directory.join(LOCK)).map_err(TryLockError::Error)?;
            file.try_lock().map(|()| file)
        };
        let lock = (run.peers.rank() == 0).then(claim).transpose().map_err(|cause| match cause {
            TryLockError::WouldBlock => refuse("a run that is still alive is using it"),
            TryLockError::Error(cause) => refuse(&cause.to_string()),
        })?;
        run.peers.reduce([0], u64::max)?;
        if !directory.join(LOCK).exists() {
            return Err(refuse("it is not the directory that rank 0 uses; every process must see the same one"));
        }

        let path = directory.join(MANIFEST);
        let exists = path.try_exists().map_err(|cause| refuse(&cause.to_string()))?;
        if exists && !options.resume {
            return Err(refuse("it already holds one; resume from it , or remove it to start afresh"));
        }
        let found = exists.then(|| Manifest::read(&path, &identity, checks)).transpose()?;
        // A lock file may be left over from a run on that host alone. Resuming from different points would lose states.
        let parts = found.iter().flat_map(|found| &found.parts).flat_map(|checksum| checksum.to_le_bytes());
        if !run.peers.gather(parts.collect())?.is_sorted_by(|one, other| one == other) {
            return Err(refuse(
                "the processes find different checkpoints there; every one must see the same directory",
            ));
        }
        let remark = options.resume.then(|| match &found {
            Some(found) => {
                format!("resumed from the checkpoint in {}, at depth {}", directory.display(), found.levels.depth())
            }
            None => format!("there is no checkpoint in {} yet, so the run started afresh", directory.display()),
        });
        if let Some(Manifest { levels, tally, .. }) = &found {
            let passed =
                [("depth", run.options.max_depth, levels.depth()), ("states", run.options.max_states, levels.states())];
            if let Some((what, Some(limit), had)) =
                passed.into_iter().find(|(_, limit, had)| limit.is_some_and(|limit| limit < *had))
            {
                return Err(refuse(&format!(
                    "the one there has passed this run's limit on {what}: {had} against {limit}"
                )));
            }
            if tally.excused_fault.is_some() && run.options.keep_going {
                return Err(refuse("the one there was about to stop at a violation, so it cannot keep going"));
            }
        }
        Ok(Self {
            directory: directory.into(),
            identity,
            every: options.every,
            generation: found.as_ref().map_or(0, |found| found.generation),
            resumed: found.is_some(),
            found,
            last_saved: Instant::now(),
            last_cost: Duration::ZERO,
            remark,
            _lock: lock,
        })
    }

    pub fn is_due(&self) -> bool {
        let interval = self.every.unwrap_or(DEFAULT_INTERVAL.max(self.last_cost * WORK_TO_SAVING));
        // However short the interval, at least half the time goes to the search.
        self.last_saved.elapsed() >= interval.max(self.last_cost)
    }

    fn part(&self, generation: u64, rank: usize) -> PathBuf {
        self.directory.join(format!("{PART}{generation}-{rank}"))
    }

    /// Loads the checkpoint into `state`, for as long as `can_go_on` says so.
    pub fn restore(&mut self, run: &Run, state: &mut SearchState, can_go_on: parts::CanGoOn) -> Result<(), Error> {
        let Some(found) = self.found.take() else { return Ok(()) };
        state.levels = found.levels;
        if run.peers.rank() == 0 {
            state.tally = found.tally.clone();
        }
        state.total = found.tally;
        for (rank, &checksum) in found.parts.iter().enumerate() {
            if !parts::read(&self.part(found.generation, rank), checksum, run, state, can_go_on)? {
                return Ok(());
            }
        }
        for shard in 0..state.shards.router.shards() {
            state.shards.finish_restoring(shard)?;
            if !can_go_on(state)? {
                break;
            }
        }
        self.last_saved = Instant::now();
        Ok(())
    }

    pub fn save(&mut self, run: &Run, state: &mut SearchState) -> Result<(), Error> {
        let start = Instant::now();
        let peers = run.peers;
        let generation = self.generation + 1;
        let path = self.part(generation, peers.rank());
        // The disk may be full, so a part that failed gives its room back.
        let checksum = parts::write(&path, run, state).inspect_err(|_| _ = fs::remove_file(&path))?;
        let checksums = peers.gather(checksum.to_le_bytes().into())?;
        if peers.rank() == 0 {
            let parts =
                checksums.into_iter().map(|bytes| bytes.try_into().map(u64::from_le_bytes).map_err(|_| garbled()));
            let levels = state.levels.clone();
            let tally = state.total.clone();
            let manifest = Manifest { generation, parts: parts.collect::<Result<_, _>>()?, levels, tally };
            manifest.write(&self.directory.join(DRAFT), &self.identity)?;
            self.commit(generation).map_err(|cause| write_failure(&self.directory.join(MANIFEST), &cause))?;
        }
        // No process may start on the next generation, or end, before this one is committed.
        peers.reduce([0], u64::max)?;
        (self.generation, self.last_saved, self.last_cost) = (generation, Instant::now(), start.elapsed());
        Ok(())
    }

    fn commit(&self, generation: u64) -> io::Result<()> {
        let sync_directory = || if cfg!(unix) { File::open(&self.directory)?.sync_all() } else { Ok(()) };
        sync_directory()?;
        fs::rename(self.directory.join(DRAFT), self.directory.join(MANIFEST))?;
        sync_directory()?;
        for entry in fs::read_dir(&self.directory)? {
            let path = entry?.path();
            let numbers = path.file_name().and_then(|name| name.to_str()?.strip_prefix(PART)?.split_once('-'));
            if let Some((Ok(other), Ok(rank))) = numbers.map(|(generation, rank)| (generation.parse(), rank.parse()))
                && other != generation
                && path == self.part(other, rank)
            {
                fs::remove_file(path)?;
            }
        }
        Ok(())
    }
}
