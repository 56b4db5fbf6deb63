//! Output files that are either whole or as they were.

use std::fs::{self, File};
use std::io;
use std::path::Path;

/// Replaces the file at `path` with what `write` writes. If that fails, or the process is killed, the file is as it was.
///
/// The bytes go to a hidden file beside it, which then takes its name and its permissions. Where that cannot be done, they
/// go straight to `path`: for a device or a pipe, and in a directory that takes no new files.
///
/// # Errors
/// Those of `write`, and of the file system.
pub fn write_whole(path: impl AsRef<Path>, write: impl FnOnce(&mut File) -> io::Result<()>) -> io::Result<()> {
    let path = path.as_ref();
    let is_open_already =
        ["/dev/fd", "/dev/stdout", "/dev/stderr", "/proc"].iter().any(|place| path.starts_with(place));
    if is_open_already || path.symlink_metadata().is_ok() && !path.is_file() {
        return write(&mut File::create(path)?);
    }
    // A link keeps leading to the file, and a file that is protected stays so.
    let real = if path.exists() { path.canonicalize()? } else { std::path::absolute(path)? };
    let permissions = path.exists().then(|| File::options().write(true).open(path)?.metadata()).transpose()?;
    let directory = real.parent().unwrap_or(&real);
    let mut draft = match tempfile::Builder::new().prefix(".tstate-").make_in(directory, |name| File::create_new(name))
    {
        Err(cause) if cause.kind() == io::ErrorKind::PermissionDenied => return write(&mut File::create(path)?),
        draft => draft?,
    };
    // Not every file system keeps them.
    _ = permissions.map(|earlier| fs::set_permissions(draft.path(), earlier.permissions()));
    write(draft.as_file_mut())?;
    draft.as_file().sync_all()?;
    draft.persist(real).map(drop).map_err(|failure| failure.error)
}
