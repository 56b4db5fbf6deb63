//! The checkpoint directory: its names, its lock and its commits, on the file systems that batch machines have.

use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};

use super::frames::{read_failure, write_failure};
use crate::error::{Error, ErrorKind};
use crate::peers::Peers;

const MANIFEST: &str = "tstate-checkpoint";
const DRAFT: &str = "tstate-checkpoint.draft";
const LOCK: &str = "tstate-checkpoint.lock";
const PART: &str = "tstate-checkpoint.part-";
const STAGE: &str = "tstate-checkpoint.stage-";

/// Whether `directory` holds a checkpoint, of whatever model.
pub fn has_checkpoint(directory: &Path) -> bool {
    directory.join(MANIFEST).exists()
}

pub struct Directory {
    path: PathBuf,
    /// Held by rank 0 for as long as the run lasts. The system lets go of it however the process ends.
    lock: Option<File>,
    pub warning: Option<String>,
}

impl Directory {
    /// Takes `path` for this run, and makes sure that every process means the same place by it.
    pub fn claim(path: &Path, peers: &dyn Peers) -> Result<Self, Error> {
        let mut directory = Self { path: path.into(), lock: None, warning: None };
        if peers.rank() == 0 {
            directory.lock()?;
        }
        peers.reduce([0], u64::max)?;
        if peers.rank() != 0 && !directory.finds_lock().map_err(|cause| directory.failure(&cause))? {
            let why = "it is not the directory that rank 0 uses; every process must see the same one";
            return Err(directory.refusal(why));
        }
        Ok(directory)
    }

    fn lock(&mut self) -> Result<(), Error> {
        // Windows cannot lock a file that is open only for appending, nor NFS one that is open only for reading.
        let open = |()| File::options().read(true).write(true).create(true).truncate(false).open(self.path.join(LOCK));
        let file = fs::create_dir_all(&self.path).and_then(open).map_err(|cause| self.failure(&cause))?;
        match file.try_lock() {
            Ok(()) => self.lock = Some(file),
            Err(TryLockError::WouldBlock) => return Err(self.refusal("a run that is still alive is using it")),
            Err(TryLockError::Error(cause)) => {
                let path = self.path.display();
                self.warning = Some(format!("cannot lock {path} ({cause}), so make sure that no other run uses it"));
            }
        }
        Ok(())
    }

    /// An NFS client remembers for a while that a name was missing, but must ask the server to create it exclusively.
    fn finds_lock(&self) -> io::Result<bool> {
        let lock = self.path.join(LOCK);
        fs::create_dir_all(&self.path)?;
        // Opening the directory makes the client notice that it has changed, and forget its other missing names.
        fs::read_dir(&self.path)?;
        match File::create_new(&lock).map(drop) {
            Ok(()) => fs::remove_file(lock).map(|()| false),
            Err(cause) if cause.kind() == io::ErrorKind::AlreadyExists => Ok(true),
            Err(cause) => Err(cause),
        }
    }

    pub fn refusal(&self, why: &str) -> Error {
        Error::new(ErrorKind::Input, format!("cannot keep checkpoints in {}: {why}", self.path.display()))
    }

    fn failure(&self, cause: &io::Error) -> Error {
        use io::ErrorKind::{AlreadyExists, InvalidFilename, InvalidInput, NotADirectory, NotFound};
        let refusal = self.refusal(&cause.to_string());
        match cause.kind() {
            AlreadyExists | InvalidFilename | InvalidInput | NotADirectory | NotFound => refusal,
            _ => Error::new(ErrorKind::Machine, refusal.message()),
        }
    }

    /// The manifest, if there is one.
    pub fn manifest(&self) -> Result<Option<PathBuf>, Error> {
        existing(self.path.join(MANIFEST))
    }

    /// Where a file is written before it takes its name.
    pub fn draft(&self) -> PathBuf {
        self.path.join(DRAFT)
    }

    pub fn part(&self, generation: u64, number: usize) -> PathBuf {
        self.path.join(format!("{PART}{generation}-{number}"))
    }

    pub fn stage(&self, name: &str) -> PathBuf {
        self.path.join(format!("{STAGE}{name}"))
    }

    /// Makes the draft the manifest, and removes what belongs to other generations.
    pub fn commit(&self, generation: u64) -> Result<(), Error> {
        let manifest = self.path.join(MANIFEST);
        let commit = || {
            let names =
                fs::read_dir(&self.path)?.map(|entry| Ok(entry?.file_name())).collect::<io::Result<Vec<_>>>()?;
            let names = || names.iter().filter_map(|name| name.to_str());
            // They go first, so that none can be taken for the new checkpoint's.
            names()
                .filter(|name| name.starts_with(STAGE))
                .try_for_each(|name| fs::remove_file(self.path.join(name)))?;
            self.sync()?;
            fs::rename(self.draft(), &manifest)?;
            self.sync()?;
            for name in names() {
                let numbers = name.strip_prefix(PART).and_then(|numbers| numbers.split_once('-'));
                if let Some((Ok(other), Ok(part))) = numbers.map(|(other, part)| (other.parse(), part.parse()))
                    && other != generation
                    && self.path.join(name) == self.part(other, part)
                {
                    // One that stays takes room, and does no other harm.
                    _ = fs::remove_file(self.path.join(name));
                }
            }
            Ok(())
        };
        commit().map_err(|cause| write_failure(&manifest, &cause))
    }

    /// Some systems, such as CIFS and Windows, cannot sync a directory, and order its changes themselves.
    fn sync(&self) -> io::Result<()> {
        use io::ErrorKind::{InvalidInput, PermissionDenied, Unsupported};
        match File::open(&self.path).and_then(|directory| directory.sync_all()) {
            Err(cause) if matches!(cause.kind(), InvalidInput | PermissionDenied | Unsupported) => Ok(()),
            synced => synced,
        }
    }
}

/// `path`, if there is such a file.
pub fn existing(path: PathBuf) -> Result<Option<PathBuf>, Error> {
    Ok(path.try_exists().map_err(|cause| read_failure(&path, &cause))?.then_some(path))
}
