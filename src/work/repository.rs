//! A git work tree, as its files describe it.

use std::cell::OnceCell;
use std::fs::{self, File, Metadata};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use gix_hash::{Kind, ObjectId};
use gix_index::Entry;
use gix_index::entry::Mode;
use gix_object::bstr::BStr;

use super::stamp::Stamp;
use super::{Obstacle, mode};
use crate::host::read_text;
use crate::limits;

/// The files in the common directory that change with any branch or stash. Folders below `refs/heads` do too.
const REFERENCE_FILES: [&str; 6] = ["config", "refs", "refs/tags", "packed-refs", "logs/refs/stash", "reftable"];

pub struct Repository {
    /// The top of the work tree.
    pub root: PathBuf,
    /// The work tree's own git directory, with its index and HEAD.
    pub directory: PathBuf,
    /// The git directory that all work trees of the repository share, with its objects and branches.
    pub common: PathBuf,
    settings: OnceCell<String>,
    index: OnceCell<Result<gix_index::File, Obstacle>>,
}

/// Reads a regular file; anything else, such as a FIFO, could block.
fn read_regular(path: &Path) -> Option<String> {
    if path.is_file() { read_text(File::open(path).ok()?, limits::FILE_BYTES).ok() } else { None }
}

impl Repository {
    /// The work tree whose top is `root`.
    pub fn at(root: &Path) -> Option<Self> {
        let mut directory = root.join(".git");
        if let Some(link) = read_regular(&directory) {
            directory = dunce::canonicalize(root.join(link.strip_prefix("gitdir:")?.trim())).ok()?;
        }
        if !directory.join("HEAD").exists() {
            return None;
        }
        let common = match read_regular(&directory.join("commondir")) {
            Some(link) => dunce::canonicalize(directory.join(link.trim())).ok()?,
            None => directory.clone(),
        };
        Some(Self { root: root.to_owned(), directory, common, settings: OnceCell::new(), index: OnceCell::new() })
    }

    /// Whether `git worktree add` made it.
    pub fn is_linked_worktree(&self) -> bool {
        self.directory != self.common
    }

    /// The tops of all the repository's work trees.
    pub fn worktrees(&self) -> Vec<PathBuf> {
        let linked = fs::read_dir(self.common.join("worktrees")).into_iter().flatten().flatten();
        let links = linked.filter_map(|entry| Some(PathBuf::from(read_regular(&entry.path().join("gitdir"))?.trim())));
        let entries = links.chain([self.common.clone()]).filter(|entry| entry.is_absolute() && entry.ends_with(".git"));
        entries.filter_map(|entry| Some(entry.parent()?.to_owned())).collect()
    }

    /// The last value for a key, whatever its section, in the user's and the repository's settings.
    fn setting(&self, key: &str) -> Option<&str> {
        let settings = self.settings.get_or_init(|| {
            let home = std::env::home_dir().unwrap_or_default();
            let files = [user_folder().join("config"), home.join(".gitconfig"), self.common.join("config")];
            files.iter().filter_map(|file| read_regular(file)).collect::<Vec<_>>().join("\n")
        });
        let mut assignments = settings.lines().rev().filter_map(|line| line.split_once('='));
        let (_, value) = assignments.find(|(name, _)| name.trim().eq_ignore_ascii_case(key))?;
        Some(value.trim().trim_matches('"'))
    }

    /// The files of ignore rules that hold for the whole work tree, the weaker first.
    pub(super) fn exclude_files(&self) -> [PathBuf; 2] {
        let users = match self.setting("excludesFile") {
            Some(file) => match file.strip_prefix("~/") {
                Some(rest) => std::env::home_dir().unwrap_or_default().join(rest),
                None => self.root.join(file),
            },
            None => user_folder().join("ignore"),
        };
        [users, self.common.join("info/exclude")]
    }

    pub fn hash_kind(&self) -> Kind {
        if self.setting("objectFormat") == Some("sha256") { Kind::Sha256 } else { Kind::Sha1 }
    }

    /// How many files the index lists, from its header alone.
    pub fn tracked_files(&self) -> usize {
        let mut header = [0; 12];
        let index = self.directory.join("index");
        if !index.is_file() || File::open(index).and_then(|mut file| file.read_exact(&mut header)).is_err() {
            return 0;
        }
        let [.., a, b, c, d] = header;
        u32::from_be_bytes([a, b, c, d]) as usize
    }

    pub(super) fn index(&self) -> Result<&gix_index::File, &Obstacle> {
        let read = || {
            let options = gix_index::decode::Options { alloc_limit_bytes: Some(1 << 30), ..Default::default() };
            gix_index::File::at_or_default(self.directory.join("index"), self.hash_kind(), true, options)
                .map_err(|error| Obstacle::System(format!("git's index cannot be read: {error}")))
        };
        self.index.get_or_init(read).as_ref()
    }

    /// The index's entries whose paths start with `prefix`.
    pub(super) fn entries_below(&self, prefix: &BStr) -> &[Entry] {
        self.index().ok().and_then(|index| index.prefixed_entries(prefix)).unwrap_or_default()
    }

    /// Whether a file's metadata is what git noted for it, in which case the index has its contents.
    pub(super) fn is_as_noted(&self, entry: &Entry, metadata: &Metadata) -> bool {
        let (noted, now) = (&entry.stat, Stamp::of(metadata));
        let time = |time: gix_index::entry::stat::Time| std::time::Duration::new(time.secs.into(), time.nsecs);
        let options = gix_index::entry::stat::Options { use_nsec: true, check_stat: true, ..Default::default() };
        // git keeps only the low halves of the size and the inode.
        noted.size == now.bytes as u32
            && time(noted.mtime) == now.modified
            && (cfg!(windows) || (time(noted.ctime) == now.changed && noted.ino == now.inode as u32))
            && self.index().is_ok_and(|index| !noted.is_racy(index.timestamp(), options))
    }

    /// Whether a file is of the kind, and as executable, as its entry says, as far as git cares here.
    pub(super) fn has_noted_mode(&self, entry: &Entry, metadata: &Metadata) -> bool {
        if metadata.is_symlink() {
            return entry.mode == Mode::SYMLINK;
        }
        let wanted = if mode(metadata) & 0o100 == 0 { Mode::FILE } else { Mode::FILE_EXECUTABLE };
        entry.mode == wanted || cfg!(windows) || self.setting("fileMode") == Some("false")
    }

    /// Stamps that differ once HEAD, a branch or a stash has changed. `None` if they cannot be relied on yet.
    pub fn reference_stamps(&self, seen: SystemTime) -> Option<Vec<Stamp>> {
        let below = walkdir::WalkDir::new(self.common.join("refs/heads")).sort_by_file_name().into_iter().flatten();
        let folders = below.filter(|entry| entry.file_type().is_dir()).map(walkdir::DirEntry::into_path);
        let own = ["HEAD", "reftable"].map(|name| self.directory.join(name));
        let files = REFERENCE_FILES.iter().map(|name| self.common.join(name)).chain(own).chain(folders);
        files.filter_map(|file| file.metadata().ok()).map(|metadata| Stamp::reliable(&metadata, seen)).collect()
    }

    /// A stamp that differs once anything has been staged or unstaged. `None` if it cannot be relied on yet.
    pub fn index_stamp(&self, seen: SystemTime) -> Option<Stamp> {
        let index = self.directory.join("index").metadata();
        Stamp::reliable(&index.or_else(|_| self.directory.metadata()).ok()?, seen)
    }

    /// Whether all of its history is here, and is small enough to copy, going by a sample of its loose objects.
    pub fn has_small_history(&self) -> bool {
        let bytes_in = |folder: &str| -> u64 {
            let entries = fs::read_dir(self.common.join("objects").join(folder)).into_iter().flatten().flatten();
            entries.filter_map(|entry| Some(entry.metadata().ok()?.len())).sum()
        };
        self.tracked_files() <= limits::SMALL_REPOSITORY
            && bytes_in("pack") + 256 * bytes_in("17") <= limits::HISTORY_BYTES
            && !self.common.join("shallow").exists()
    }
}

/// Where git looks for the user's own settings and ignore rules.
fn user_folder() -> PathBuf {
    let chosen = std::env::var_os("XDG_CONFIG_HOME").filter(|folder| !folder.is_empty()).map(PathBuf::from);
    chosen.unwrap_or_else(|| std::env::home_dir().unwrap_or_default().join(".config")).join("git")
}

/// The name under which git would store a file or a link, with no filter applied.
pub fn blob_id(path: &Path, kind: Kind) -> io::Result<ObjectId> {
    let metadata = path.symlink_metadata()?;
    let bytes = if metadata.is_symlink() {
        fs::read_link(path)?.into_os_string().into_encoded_bytes()
    } else if metadata.is_file() && metadata.len() <= limits::WORK_FILE_BYTES {
        fs::read(path)?
    } else {
        return Err(io::ErrorKind::InvalidInput.into());
    };
    gix_object::compute_hash(kind, gix_object::Kind::Blob, &bytes).map_err(|error| io::Error::other(error.to_string()))
}
