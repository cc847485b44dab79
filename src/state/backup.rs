//! Saving files before they are lost.
//!
//! A backup is a folder holding `manifest.json` and `files/N`. It is built under a hidden name and renamed when whole.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Read, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

use serde::{Deserialize, Serialize};
use thiserror::Error;

use crate::host::{Site, System};
use crate::limits;

const VERSION: u32 = 1;
const UNFINISHED: &str = ".unfinished-";

#[derive(Debug, Error)]
pub enum BackupError {
    #[error("the files are past the limit for one backup ({} files, {} MiB or {} s)", limits::BACKUP_FILES, limits::BACKUP_BYTES >> 20, limits::BACKUP_TIME.as_secs())]
    TooBig,
    #[error("{0}")]
    Io(#[from] io::Error),
}

#[derive(Debug, Deserialize, Serialize)]
pub struct Manifest {
    pub version: u32,
    pub id: String,
    /// RFC 3339, in UTC, to the microsecond.
    pub time: String,
    pub project: String,
    /// What was about to happen, with credentials masked.
    pub call: String,
    pub files: Vec<Saved>,
}

#[derive(Debug, Deserialize, Serialize)]
pub struct Saved {
    pub path: PathBuf,
    pub bytes: u64,
    /// Unix permission bits.
    pub mode: u32,
    /// A symbolic link's target. A link has no entry under `files/`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub link: Option<PathBuf>,
}

impl Manifest {
    pub fn bytes(&self) -> u64 {
        self.files.iter().map(|file| file.bytes).sum()
    }
}

pub fn folder(site: &Site) -> PathBuf {
    super::directory(site).join("backups")
}

/// Saves the files that exist among `paths`. Returns `None` if there are none.
pub fn save(site: &Site, paths: &[PathBuf], call: &str) -> Result<Option<Manifest>, BackupError> {
    let files = describe(paths)?;
    if files.is_empty() {
        return Ok(None);
    }
    let (folder, start) = (folder(site), Instant::now());
    super::make_private_directory(&folder)?;
    let draft = tempfile::Builder::new().prefix(UNFINISHED).rand_bytes(4).tempdir_in(&folder)?;
    #[cfg(unix)]
    fs::set_permissions(draft.path(), std::os::unix::fs::PermissionsExt::from_mode(0o700))?;
    super::make_private_directory(&draft.path().join("files"))?;
    let time = humantime::format_rfc3339_micros(SystemTime::now()).to_string();
    let stamp: String = time.chars().take(19).filter(|next| !"-:".contains(*next)).collect();
    let unique = draft.path().file_name().unwrap_or_default().to_string_lossy().replace(UNFINISHED, "");
    let project = System::native(&site.project).to_string_lossy().into_owned();
    let mut manifest = Manifest {
        version: VERSION,
        id: format!("{}-{unique}", stamp.replace('T', "-")),
        time,
        project,
        call: call.to_owned(),
        files,
    };
    for (index, file) in manifest.files.iter_mut().enumerate().filter(|(_, file)| file.link.is_none()) {
        let mut copy = super::private_file().open(content(draft.path(), index))?;
        file.bytes = io::copy(&mut File::open(&file.path)?.take(limits::BACKUP_BYTES + 1), &mut copy)?;
        if file.bytes > limits::BACKUP_BYTES || start.elapsed() > limits::BACKUP_TIME {
            return Err(BackupError::TooBig);
        }
    }
    super::private_file()
        .open(draft.path().join("manifest.json"))?
        .write_all(&serde_json::to_vec(&manifest).map_err(io::Error::from)?)?;
    fs::rename(draft.path(), folder.join(&manifest.id))?;
    Ok(Some(manifest))
}

pub fn content(backup: &Path, index: usize) -> PathBuf {
    backup.join("files").join(index.to_string())
}

fn describe(paths: &[PathBuf]) -> Result<Vec<Saved>, BackupError> {
    let mut files = Vec::new();
    for path in paths {
        let metadata = match fs::symlink_metadata(path) {
            // A name that is not valid UTF-8 reaches us altered, and is not gone.
            Err(error)
                if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory)
                    && !path.to_string_lossy().contains('\u{fffd}') =>
            {
                continue;
            }
            metadata => metadata?,
        };
        #[cfg(unix)]
        let mode = std::os::unix::fs::PermissionsExt::mode(&metadata.permissions()) & 0o7777;
        #[cfg(not(unix))]
        let mode = if metadata.permissions().readonly() { 0o444 } else { 0o644 };
        let link = metadata.is_symlink().then(|| fs::read_link(path)).transpose()?;
        if metadata.is_dir() {
            return Err(io::Error::other("git could not say which files are at stake").into());
        } else if metadata.is_file() || link.is_some() {
            files.push(Saved {
                path: path.clone(),
                bytes: if link.is_some() { 0 } else { metadata.len() },
                mode,
                link,
            });
        }
    }
    let fits =
        files.len() <= limits::BACKUP_FILES && files.iter().map(|file| file.bytes).sum::<u64>() <= limits::BACKUP_BYTES;
    if fits { Ok(files) } else { Err(BackupError::TooBig) }
}

/// The backups that this version can read, newest first.
pub fn list(site: &Site) -> Vec<Manifest> {
    let read = |entry: fs::DirEntry| {
        let manifest: Manifest = serde_json::from_slice(&fs::read(entry.path().join("manifest.json")).ok()?).ok()?;
        (manifest.version <= VERSION && entry.file_name() == manifest.id.as_str()).then_some(manifest)
    };
    let mut manifests: Vec<Manifest> =
        fs::read_dir(folder(site)).into_iter().flatten().flatten().filter_map(read).collect();
    manifests.sort_by(|a, b| b.time.cmp(&a.time));
    manifests
}

/// Removes what is too old or too much, and what a killed process left unfinished. The newest backup always stays.
pub fn prune(site: &Site) {
    let folder = folder(site);
    let is_older = |time: Option<SystemTime>, age: Duration| {
        time.and_then(|time| time.elapsed().ok()).is_some_and(|elapsed| elapsed > age)
    };
    let mut total = 0;
    for (index, manifest) in list(site).iter().enumerate() {
        total += manifest.bytes();
        if index > 0
            && (total > limits::BACKUPS_BYTES
                || is_older(humantime::parse_rfc3339(&manifest.time).ok(), limits::BACKUP_AGE))
        {
            // Renamed first, so that a backup is never half there.
            let doomed = folder.join(format!("{UNFINISHED}{}", manifest.id));
            let _ = fs::rename(folder.join(&manifest.id), &doomed).and_then(|()| fs::remove_dir_all(doomed));
        }
    }
    for entry in fs::read_dir(&folder)
        .into_iter()
        .flatten()
        .flatten()
        .filter(|entry| entry.file_name().to_string_lossy().starts_with(UNFINISHED))
    {
        if is_older(entry.metadata().and_then(|metadata| metadata.modified()).ok(), Duration::from_secs(3600)) {
            let _ = fs::remove_dir_all(entry.path());
        }
    }
}
