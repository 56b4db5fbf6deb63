//! A checkpoint that is damaged, but whose checksums are right. Its answers may then be wrong, but the run must end.
//!
//! The first byte chooses one of the checkpoints that a run in short slots leaves. Each five bytes after it are an edit.

#![no_main]

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs;
use std::path::Path;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use libfuzzer_sys::fuzz_target;
use tstate::{Cancel, Error, Report, Sink, System};
use tstate_fuzz::explorer;
use xxhash_rust::xxh3::xxh3_64_with_seed;

const MANIFEST: &str = "tstate-checkpoint";

/// The version line of a file, and the kind and payload of each frame, as `docs/checkpoint-format.md` has them.
#[derive(Clone)]
struct File {
    version: Vec<u8>,
    frames: Vec<(u8, Vec<u8>)>,
}

impl File {
    fn decode(bytes: &[u8]) -> Option<Self> {
        let (version, mut rest) = bytes.split_at(bytes.iter().position(|&byte| byte == b'\n')? + 1);
        let mut frames = Vec::new();
        while let Some((&[kind, length @ ..], after)) = rest.split_first_chunk::<9>() {
            let (payload, after) = after.split_at(u64::from_le_bytes(length) as usize);
            frames.push((kind, payload.into()));
            rest = &after[8..];
        }
        Some(Self { version: version.into(), frames })
    }

    /// Its bytes, and the last checksum.
    fn encode(&self) -> (Vec<u8>, u64) {
        let mut bytes = self.version.clone();
        let mut checksum = 0u64;
        for (kind, payload) in &self.frames {
            checksum = xxh3_64_with_seed(payload, checksum.wrapping_add((*kind).into()));
            bytes.extend(
                [&[*kind], &(payload.len() as u64).to_le_bytes()[..], payload, &checksum.to_le_bytes()].concat(),
            );
        }
        (bytes, checksum)
    }

    fn edit(&mut self, frame: u8, position: u8, operation: u8, value: u8) {
        let frame = usize::from(frame) % self.frames.len();
        let (kind, payload) = &mut self.frames[frame];
        let at = (usize::from(operation / 8) << 8 | usize::from(position)) % (payload.len() + 1);
        let next = payload.len().min(at + 1);
        match operation % 8 {
            0..=2 => _ = payload.splice(at..next, [value]),
            3 => _ = payload.splice(at..at, [value].repeat(1 + usize::from(position % 10))),
            4 => _ = payload.drain(at..next),
            5 => payload.truncate(at),
            6 => *kind = value % 16,
            _ => self.frames.insert(frame, self.frames[usize::from(value) % self.frames.len()].clone()),
        }
    }
}

/// Five switches, of which the last ends the run. It cancels its search after some calls of `succ`.
///
/// The second word makes a state wide. All bits are a state, since the engine trusts a model with what it is given.
struct Switches {
    calls_left: AtomicU32,
    cancel: Cancel,
}

impl System for Switches {
    type State = [u64; 2];

    fn init(&self, out: &mut Sink<[u64; 2]>) {
        out.push([0, u64::MAX]);
    }

    fn succ(&self, &[on, rest]: &[u64; 2], out: &mut Sink<[u64; 2]>) {
        if self.calls_left.fetch_sub(1, Relaxed) == 0 {
            self.cancel.cancel();
        }
        (0..5).filter(|_| on < 16).for_each(|switch| out.step(("flip", switch), [on ^ 1 << switch, rest]));
    }
}

fn resume(directory: &Path, calls: u32) -> Result<Report<[u64; 2]>, Error> {
    let system = Switches { calls_left: calls.into(), cancel: Cancel::new() };
    let explorer = explorer(&system).cancel_on(&system.cancel).checkpoint(directory).resume().keep_going().coverage();
    let explorer = explorer.invariant_text("few", "state[0] != 15").maximum_text("most", "state[0]");
    explorer.ltl("ends", "F dead").ctl("can end", "AG EF dead").run()
}

/// One for each set of files that a slot can leave.
static CHECKPOINTS: LazyLock<Vec<BTreeMap<OsString, File>>> = LazyLock::new(|| {
    let mut checkpoints = BTreeMap::new();
    for calls in (0..).step_by(5) {
        let directory = tempfile::tempdir().unwrap();
        let report = resume(directory.path(), calls).unwrap();
        let entries = fs::read_dir(&directory).unwrap().map(Result::unwrap);
        let read = |entry: fs::DirEntry| Some((entry.file_name(), File::decode(&fs::read(entry.path()).unwrap())?));
        let files: BTreeMap<_, _> = entries.filter_map(read).collect();
        if !files.is_empty() {
            checkpoints.entry((Vec::from_iter(files.keys().cloned()), report.depth() / 2)).or_insert(files);
        }
        if report.is_complete() {
            break;
        }
    }
    checkpoints.into_values().collect()
});

fuzz_target!(|input: &[u8]| {
    let Some((&choice, edits)) = input.split_first() else { return };
    let original = &CHECKPOINTS[usize::from(choice) % CHECKPOINTS.len()];
    let mut files: Vec<File> = original.values().cloned().collect();
    for &[file, frame, position, operation, value] in edits.as_chunks().0 {
        files[usize::from(file) % original.len()].edit(frame, position, operation, value);
    }
    let directory = tempfile::tempdir().unwrap();
    // The manifest sorts first. It holds the checksums of the parts, so it is written last.
    let mut header = String::from_utf8_lossy(&files[0].frames[0].1).into_owned();
    for ((name, before), after) in original.iter().zip(&files).skip(1) {
        let (bytes, checksum) = after.encode();
        header = header.replace(&before.encode().1.to_string(), &checksum.to_string());
        fs::write(directory.path().join(name), bytes).unwrap();
    }
    files[0].frames[0].1 = header.into();
    fs::write(directory.path().join(MANIFEST), files[0].encode().0).unwrap();
    match resume(directory.path(), u32::MAX) {
        Ok(report) => _ = (report.to_string(), report.to_json()),
        Err(error) => assert!(edits.len() >= 5, "a whole checkpoint was refused: {error}"),
    }
});
