//! What hookguard stores: backups, the log and the trust list. All of it is readable by the user alone.

pub mod backup;
pub mod log;
pub mod restore;

use std::fs::{self, DirBuilder, File, OpenOptions};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use crate::host::{Site, System};
use crate::policy::trust;

pub fn directory(site: &Site) -> PathBuf {
    System::native(&site.state_directory())
}

fn make_private_directory(path: &Path) -> io::Result<()> {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(path)
}

fn private_file() -> OpenOptions {
    let mut options = File::options();
    options.create(true).write(true);
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options
}

/// Held until dropped. The lock is a file of its own, since the files that it guards get replaced.
fn lock(folder: &Path, name: &str) -> io::Result<File> {
    make_private_directory(folder)?;
    let file = private_file().truncate(false).open(folder.join(format!("{name}.lock")))?;
    // Waiting without a bound could run into the deadline, which would change a verdict.
    for _ in 0..1500 {
        match file.try_lock() {
            Err(fs::TryLockError::WouldBlock) => std::thread::sleep(std::time::Duration::from_millis(1)),
            result => return result.map(|()| file).map_err(io::Error::from),
        }
    }
    Err(io::ErrorKind::TimedOut.into())
}

/// Replaces a file in one step. An existing file keeps its permissions; a new one is private unless `shared`.
pub fn replace_file(path: &Path, text: &str, shared: bool) -> io::Result<()> {
    let folder = path.parent().unwrap_or(Path::new("."));
    fs::create_dir_all(folder)?;
    let mut builder = tempfile::Builder::new();
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(if shared { 0o666 } else { 0o600 }));
    #[cfg(not(unix))]
    let _ = shared;
    let mut file = builder.prefix(".hookguard").tempfile_in(folder)?;
    if let Ok(metadata) = fs::metadata(path) {
        file.as_file().set_permissions(metadata.permissions())?;
    }
    file.write_all(text.as_bytes())?;
    file.as_file().sync_all()?;
    file.persist(path).map(drop).map_err(|error| error.error)
}

/// Trusts the project, or stops trusting it. Returns whether that changed anything.
pub fn set_trust(site: &Site, trusted: bool) -> io::Result<bool> {
    let _lock = lock(&directory(site), "trust")?;
    let (mut list, project) = (trust::read(site)?, trust::project(site));
    if list.projects.contains(&project) == trusted {
        return Ok(false);
    }
    list.projects.retain(|other| *other != project);
    list.projects.extend(trusted.then_some(project));
    replace_file(&System::native(&trust::file(site)), &format!("{}\n", serde_json::to_string_pretty(&list)?), false)
        .map(|()| true)
}
