//! A checkpoint file: a version line, then frames whose checksums chain, so that no byte can change, and no frame can
//! be lost, moved or borrowed from another file, unnoticed.

use std::fs::File;
use std::io::{self, BufReader, BufWriter, Read, Write};
use std::path::{Path, PathBuf};

use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::error::{Error, ErrorKind};

const MAGIC: &[u8] = b"tstate checkpoint ";
const VERSION: &[u8] = b"1\n";

/// What a frame holds. The numbers are part of the format.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    End = 0,
    Header = 1,
    Levels = 2,
    Tally = 3,
    Visited = 4,
    Fingerprints = 5,
    Current = 6,
    Next = 7,
    Stage = 8,
}

const KINDS: [Kind; 9] = [
    Kind::End,
    Kind::Header,
    Kind::Levels,
    Kind::Tally,
    Kind::Visited,
    Kind::Fingerprints,
    Kind::Current,
    Kind::Next,
    Kind::Stage,
];

fn chain(checksum: u64, kind: u8, payload: &[u8]) -> u64 {
    xxh3_64_with_seed(payload, checksum.wrapping_add(kind.into()))
}

pub fn write_failure(path: &Path, cause: &io::Error) -> Error {
    let message = format!("cannot write {}: {cause}; the last whole checkpoint is untouched", path.display());
    Error::new(ErrorKind::Machine, message)
}

pub fn damaged(path: &Path, cause: &str) -> Error {
    let path = path.display();
    let message = format!("the checkpoint file {path} is damaged: {cause}; to start afresh, use another directory");
    Error::new(ErrorKind::Input, message)
}

/// Only what was read can show damage. Any other failure may pass, and says nothing about the file.
pub fn read_failure(path: &Path, cause: &io::Error) -> Error {
    match cause.kind() {
        io::ErrorKind::UnexpectedEof => damaged(path, "it is cut short"),
        io::ErrorKind::NotFound => {
            Error::new(ErrorKind::Input, format!("the checkpoint file {} is missing", path.display()))
        }
        _ => {
            let path = path.display();
            let message = format!("cannot read {path}: {cause}; keep the checkpoint, and resume once it can be read");
            Error::new(ErrorKind::Machine, message)
        }
    }
}

pub struct FrameWriter {
    file: BufWriter<File>,
    path: PathBuf,
    checksum: u64,
}

impl FrameWriter {
    pub fn create(path: &Path) -> Result<Self, Error> {
        let mut file = File::create(path).map(BufWriter::new).map_err(|cause| write_failure(path, &cause))?;
        file.write_all(&[MAGIC, VERSION].concat()).map_err(|cause| write_failure(path, &cause))?;
        Ok(Self { file, path: path.into(), checksum: 0 })
    }

    pub fn write(&mut self, kind: Kind, payload: &[u8]) -> Result<(), Error> {
        self.checksum = chain(self.checksum, kind as u8, payload);
        let parts = [&[kind as u8], &(payload.len() as u64).to_le_bytes()[..], payload, &self.checksum.to_le_bytes()];
        parts.iter().try_for_each(|part| self.file.write_all(part)).map_err(|cause| write_failure(&self.path, &cause))
    }

    /// Ends the file, waits until it is on disk, and gives the checksum of all of it.
    pub fn finish(mut self) -> Result<u64, Error> {
        self.write(Kind::End, &[])?;
        let synced = self.file.flush().and_then(|()| self.file.get_ref().sync_all());
        synced.map(|()| self.checksum).map_err(|cause| write_failure(&self.path, &cause))
    }
}

pub struct FrameReader {
    file: io::Take<BufReader<File>>,
    path: PathBuf,
    checksum: u64,
    payload: Vec<u8>,
}

impl FrameReader {
    pub fn open(path: &Path) -> Result<Self, Error> {
        let open = || {
            let file = File::open(path)?;
            let len = file.metadata()?.len();
            Ok(BufReader::new(file).take(len))
        };
        let file = open().map_err(|cause: io::Error| read_failure(path, &cause))?;
        let mut reader = Self { file, path: path.into(), checksum: 0, payload: Vec::new() };
        let start: [u8; MAGIC.len() + VERSION.len()] = reader.array()?;
        match start.strip_prefix(MAGIC) {
            Some(VERSION) => Ok(reader),
            Some(_) => Err(damaged(path, "its format is not version 1, unless a later tstate wrote it")),
            None => Err(damaged(path, "it does not start as a checkpoint does")),
        }
    }

    fn array<const N: usize>(&mut self) -> Result<[u8; N], Error> {
        let mut bytes = [0; N];
        self.file.read_exact(&mut bytes).map(|()| bytes).map_err(|cause| read_failure(&self.path, &cause))
    }

    /// The next frame, or `None` at the proper end of the file.
    pub fn next(&mut self) -> Result<Option<(Kind, &[u8])>, Error> {
        let [kind] = self.array()?;
        let len = u64::from_le_bytes(self.array()?);
        if len > self.file.limit().min(MAX_FRAME_BYTES) {
            return Err(damaged(&self.path, "it is cut short, or a frame has the wrong length"));
        }
        self.payload.resize(len as usize, 0);
        self.file.read_exact(&mut self.payload).map_err(|cause| read_failure(&self.path, &cause))?;
        self.checksum = chain(self.checksum, kind, &self.payload);
        match (u64::from_le_bytes(self.array()?) == self.checksum, KINDS.get(usize::from(kind))) {
            (true, Some(Kind::End)) if self.file.limit() == 0 => Ok(None),
            (true, Some(Kind::End)) => Err(damaged(&self.path, "it goes on past its end")),
            (true, Some(&kind)) => Ok(Some((kind, &self.payload))),
            _ => Err(damaged(&self.path, "a checksum does not match")),
        }
    }

    /// Exchanges the payload of the last frame with `buffer`.
    pub fn swap_payload(&mut self, buffer: &mut Vec<u8>) {
        std::mem::swap(&mut self.payload, buffer);
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The checksum of everything read so far.
    pub fn checksum(&self) -> u64 {
        self.checksum
    }
}

/// Far above any frame that is written, so that a damaged length cannot ask for a huge buffer.
const MAX_FRAME_BYTES: u64 = 1 << 30;
