//! The answer for a log.

use std::fmt::{self, Debug, Display, Formatter};
use std::time::Duration;

use serde::ser::{Serialize, SerializeMap, Serializer};
use tstate_core::summary::counted;

use super::mismatch::Mismatch;
use super::tracker::Work;
use crate::Stop;

/// Whether a log is a run of a model. It displays as a report, which on a mismatch has the line, the states that the
/// model could be in, and what each could do.
#[derive(Clone)]
#[must_use = "a mismatch is in the answer, not in the `Result`; try `assert_accepted`"]
pub struct Validation {
    pub(super) name: String,
    pub(super) steps: u64,
    pub(super) mismatch: Option<Mismatch>,
    pub(super) limit: Option<Stop>,
    pub(super) work: Work,
    pub(super) warnings: Vec<String>,
    pub(super) elapsed: Duration,
    pub(super) peak_memory_bytes: u64,
}

impl Validation {
    /// Whether some run of the model matches the whole log. It is false if a limit came first.
    pub fn is_accepted(&self) -> bool {
        self.stopped_by().is_none()
    }

    /// The first line, from 1, that no run matches. Blank lines are counted.
    pub fn differs_at(&self) -> Option<u64> {
        self.mismatch.as_ref().map(|mismatch| mismatch.line)
    }

    /// What ended the reading early: a limit, or a mismatch as a [`Violation`](Stop::Violation).
    pub fn stopped_by(&self) -> Option<Stop> {
        self.mismatch.as_ref().map(|_| Stop::Violation).or(self.limit)
    }

    /// How many of the log's steps were matched.
    pub fn steps(&self) -> u64 {
        self.steps
    }

    /// What a reader should know beside the answer, in words.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// For tests: passes only if the log [is accepted](Self::is_accepted).
    ///
    /// # Panics
    /// Otherwise, with the whole report.
    #[track_caller]
    pub fn assert_accepted(&self) -> &Self {
        assert!(self.is_accepted(), "the log was not accepted\n{self}\n");
        self
    }

    /// The object that `--json` prints, but for the name of the model.
    pub fn to_json(&self) -> String {
        serde_json::to_string(self).expect("a validation has a JSON form")
    }
}

impl Display for Validation {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let Self { name, .. } = self;
        let steps = counted(self.steps, "step");
        match (&self.mismatch, self.limit) {
            (Some(mismatch), _) => {
                let line = mismatch.line;
                write!(f, "rejected: no run of the model matches line {line} of {name}, after {steps}:\n{mismatch}")?;
            }
            (None, Some(stop)) => write!(f, "unknown: the validation {}, after {steps} of {name}", stop.reason())?,
            (None, None) => write!(f, "accepted: a run of the model matches the {steps} of {name}")?,
        }
        self.warnings.iter().try_for_each(|warning| write!(f, "\nnote: {warning}"))
    }
}

impl Debug for Validation {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        Display::fmt(self, f)
    }
}

/// The object of [`Validation::to_json`].
impl Serialize for Validation {
    fn serialize<W: Serializer>(&self, out: W) -> Result<W::Ok, W::Error> {
        let mismatch = self.mismatch.as_ref();
        let mut map = out.serialize_map(None)?;
        map.serialize_entry("accepted", &self.limit.is_none().then(|| self.is_accepted()))?;
        map.serialize_entry("differs_at", &self.differs_at())?;
        map.serialize_entry("line", &mismatch.map(|mismatch| &mismatch.text))?;
        map.serialize_entry("possible_count", &mismatch.map(|mismatch| mismatch.possible_count))?;
        map.serialize_entry("possible", &mismatch.map(|mismatch| &mismatch.possible))?;
        map.serialize_entry("states", &self.work.states)?;
        map.serialize_entry("edges", &self.work.edges)?;
        map.serialize_entry("depth", &self.steps)?;
        map.serialize_entry("dead_ends", &self.work.dead_ends)?;
        map.serialize_entry("exact", &true)?;
        map.serialize_entry("complete", &self.is_accepted())?;
        map.serialize_entry("stopped_by", &self.stopped_by().map(|stop| stop.to_string()))?;
        map.serialize_entry("dropped_by_constraint", &self.work.dropped)?;
        map.serialize_entry("seconds", &self.elapsed.as_secs_f64())?;
        map.serialize_entry("memory_bytes", &self.peak_memory_bytes)?;
        map.serialize_entry("warnings", &self.warnings)?;
        map.end()
    }
}
