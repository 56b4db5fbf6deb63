//! The small file that says which part files make the checkpoint. Replacing it is what commits one.

use std::path::Path;

use serde_json::{Value, json};
use xxhash_rust::xxh3::xxh3_64;

use super::frames::{FrameReader, FrameWriter, Kind, damaged};
use crate::declared::Declared;
use crate::error::{Error, ErrorKind};
use crate::levels::Levels;
use crate::record::{read_number, write_number};
use crate::search_state::tally::Tally;

const FRAME_BYTES: usize = 1 << 20;

/// More than any search can count, and few enough that counting on cannot overflow.
const MOST_STATES: u64 = 1 << 62;

pub struct Manifest {
    /// Part of each part file's name, so that a new checkpoint never writes over the last.
    pub generation: u64,
    /// The checksum of each part, by its number.
    pub parts: Vec<u64>,
    pub levels: Levels,
    pub tally: Tally,
    /// If the last level has been expanded in full, the number of states in the next.
    pub next_level: Option<u64>,
    /// An encoded [`BoundSample`](super::BoundSample).
    pub bounds: Vec<u8>,
}

impl Manifest {
    pub fn write(&self, path: &Path, identity: &[(&str, String)]) -> Result<(), Error> {
        let mut file = FrameWriter::create(path)?;
        let header = json!({"generation": self.generation, "parts": self.parts, "identity": identity, "next_level": self.next_level, "bounds": self.bounds});
        file.write(Kind::Header, header.to_string().as_bytes())?;
        let mut bytes = Vec::new();
        for states in self.levels.iter() {
            write_number(&mut bytes, states);
            if bytes.len() >= FRAME_BYTES {
                file.write(Kind::Levels, &std::mem::take(&mut bytes))?;
            }
        }
        file.write(Kind::Levels, &std::mem::take(&mut bytes))?;
        self.tally.encode(&mut bytes);
        file.write(Kind::Tally, &bytes)?;
        file.finish().map(drop)
    }

    /// Reads the manifest, if it belongs to a search with this `identity` and this many `checks`.
    pub fn read(path: &Path, identity: &[(&str, String)], checks: usize) -> Result<Self, Error> {
        let malformed = || damaged(path, "its contents are not those of a manifest");
        let mut file = FrameReader::open(path)?;
        let mut header = Value::Null;
        let mut levels = Levels::default();
        let mut tally = None;
        while let Some((kind, mut payload)) = file.next()? {
            match kind {
                Kind::Header => {
                    header = Value::Object(serde_json::from_slice(payload).map_err(|_| malformed())?);
                    let saved: Vec<(String, String)> =
                        serde_json::from_value(header["identity"].take()).map_err(|_| malformed())?;
                    compare(path, &saved, identity)?;
                }
                Kind::Levels => {
                    while let Some(states) = read_number(&mut payload) {
                        levels.states().checked_add(states).filter(|&all| all < MOST_STATES).ok_or_else(malformed)?;
                        levels.push(states);
                    }
                }
                Kind::Tally => tally = Tally::decode(checks, &mut payload),
                _ => return Err(malformed()),
            }
        }
        let parts = serde_json::from_value(header["parts"].take()).map_err(|_| malformed())?;
        let bounds: Option<_> = serde_json::from_value(header["bounds"].take()).map_err(|_| malformed())?;
        let is_possible = |tally: &Tally| {
            let hits_are_in_levels = tally.hits.iter().flatten().all(|hit| hit.depth <= levels.depth());
            hits_are_in_levels && tally.dropped <= tally.edges && tally.edges.max(tally.dead_ends) < MOST_STATES
        };
        let tally = tally.filter(is_possible).ok_or_else(malformed)?;
        Ok(Self {
            generation: header["generation"].as_u64().filter(|&count| count < MOST_STATES).ok_or_else(malformed)?,
            next_level: header["next_level"].as_u64(),
            bounds: bounds.unwrap_or_default(),
            parts,
            levels,
            tally,
        })
    }
}

/// The first release had no such names and wrote no such entry, so it is compared only if the checkpoint has it.
const NAMES: &str = "meaning of the names in formulas";

/// The entry of an identity for the names that a text can use and that the model's own identity does not cover.
pub fn names_entry(Declared { aliases, definitions, .. }: &Declared) -> (&'static str, String) {
    let all = json!([aliases.fields, aliases.actions, definitions]).to_string();
    (NAMES, format!("digest {:016x}", xxh3_64(all.as_bytes())))
}

/// An entry that one side lacks counts as empty, so that a later release can add settings that are off by default.
fn compare(path: &Path, saved: &[(String, String)], identity: &[(&str, String)]) -> Result<(), Error> {
    for what in identity.iter().map(|entry| entry.0).chain(saved.iter().map(|entry| &*entry.0)) {
        let then = saved.iter().find(|entry| entry.0 == what).map_or("", |entry| &entry.1);
        let now = identity.iter().find(|entry| entry.0 == what).map_or("", |entry| &entry.1);
        if then != now && !(what == NAMES && then.is_empty()) {
            let show = |text: &str| match text.char_indices().nth(200) {
                Some((cut, _)) => format!("`{}…`", &text[..cut]),
                None if text.is_empty() => "none".into(),
                None => format!("`{text}`"),
            };
            let path = path.display();
            let then = show(then);
            let now = show(now);
            let message = format!(
                "the checkpoint {path} is for another {what}: it has {then}, and this run has {now}; \
                 run as before, or use another directory"
            );
            return Err(Error::new(ErrorKind::Input, message));
        }
    }
    Ok(())
}
