//! Making a snapshot: finding the work, and storing the contents that are new.

use std::collections::BTreeSet;
use std::fs::{self, Metadata};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::snapshot::{Content, Entry, InGit, Snapshot, Worth};
use super::store::Store;
use super::system_path::SystemPath;
use crate::limits;
use crate::model::GitStatus;
use crate::work::{self, Deadline, Found, Obstacle, Stamp, Survey};

pub const EVERY_STATUS: [GitStatus; 3] = [GitStatus::Changed, GitStatus::Untracked, GitStatus::Ignored];

/// How much is saved of the files that git ignores.
#[derive(Clone, Copy)]
pub struct IgnoredLimits {
    pub file_bytes: u64,
    pub all_bytes: u64,
    pub entries: usize,
}

/// For a call that is not known to destroy them.
pub const IN_PASSING: IgnoredLimits = IgnoredLimits {
    file_bytes: limits::IGNORED_FILE_BYTES,
    all_bytes: limits::IGNORED_BYTES,
    entries: limits::IGNORED_ENTRIES,
};

pub struct Recorder<'r> {
    pub(super) store: &'r Store,
    pub(super) survey: &'r mut Survey,
    /// An earlier snapshot, whose entries still hold for the files that have not changed.
    pub(super) earlier: &'r Snapshot,
    pub(super) snapshot: Snapshot,
    pub(super) started: SystemTime,
    pub(super) deadline: Deadline,
    ignored_bytes: u64,
    /// Work that is about to be destroyed and could not be saved.
    pub(super) unsaved: Vec<(PathBuf, Obstacle)>,
    /// Why nothing can be stored, if so.
    pub(super) failure: Option<Obstacle>,
}

impl<'r> Recorder<'r> {
    pub fn new(store: &'r Store, survey: &'r mut Survey, earlier: &'r Snapshot, deadline: Deadline) -> Self {
        let (snapshot, ignored_bytes, unsaved, failure) = Default::default();
        let started = SystemTime::now();
        Self { store, survey, earlier, snapshot, started, deadline, ignored_bytes, unsaved, failure }
    }

    /// Whether more time would have saved more.
    pub fn ran_out_of_time(&self) -> bool {
        let is_late = |obstacle: &Obstacle| matches!(obstacle, Obstacle::OutOfTime | Obstacle::GitSlow);
        self.snapshot.left_out.values().any(is_late)
            || self.snapshot.files.values().any(|entry| entry.content == Content::Unsaved(Obstacle::OutOfTime))
    }

    pub(super) fn leave_out(&mut self, path: &Path, obstacle: Obstacle, is_required: bool) {
        if is_required {
            self.unsaved.push((path.to_owned(), obstacle.clone()));
        }
        self.snapshot.left_out.insert(path.into(), obstacle);
    }

    /// Records a file that is known to be work, unless it has been recorded.
    pub(super) fn named_file(&mut self, path: &Path, worth: Worth) {
        if !self.snapshot.files.contains_key(&path.into())
            && let Ok(metadata) = path.symlink_metadata()
        {
            self.add(path.to_owned(), &metadata, worth, InGit::NotAsked, limits::WORK_FILE_BYTES);
        }
    }

    pub(super) fn found(&mut self, found: Found, worth: Worth, ignored: IgnoredLimits) {
        let blob = found.blob.map(|blob| blob.to_string());
        if let Some(blob) = &blob
            && found.is_in_doubt
            && self.is_unchanged(&found, blob)
        {
            self.snapshot.files.remove(&found.path.into());
            return;
        }
        let mut most = limits::WORK_FILE_BYTES;
        if found.status == GitStatus::Ignored {
            most = ignored.file_bytes;
            if found.metadata.len() <= most {
                self.ignored_bytes += found.metadata.len();
            }
            if self.ignored_bytes > ignored.all_bytes && found.metadata.len() > limits::TINY_FILE_BYTES {
                let obstacle = Obstacle::TooBig(ignored.all_bytes);
                return self.leave_out(&found.path, obstacle, false);
            }
        }
        let worth = if found.is_minor { worth.min(Worth::Minor) } else { worth };
        self.add(found.path, &found.metadata, worth, blob.map_or(InGit::Nothing, InGit::Indexed), most);
    }

    /// Whether the index has the contents of a file that is in doubt. The file is read once for each stamp.
    fn is_unchanged(&mut self, found: &Found, blob: &str) -> bool {
        let path = SystemPath::from(found.path.as_path());
        let stamp = Stamp::of(&found.metadata);
        let was_changed = |entry: &Entry| {
            entry.stamp == Some(stamp) && matches!(&entry.in_git, InGit::Indexed(earlier) if earlier == blob)
        };
        if self.earlier.files.get(&path).is_some_and(was_changed) {
            return false;
        }
        let was_unchanged =
            self.earlier.unchanged.get(&path).is_some_and(|(was, noted)| *was == stamp && noted == blob);
        let is_unchanged = was_unchanged || (!self.deadline.has_passed() && found.is_unchanged());
        if is_unchanged && !stamp.may_have_changed_since(self.started) {
            self.snapshot.unchanged.insert(path, (stamp, blob.to_owned()));
        }
        is_unchanged
    }

    /// Records a file, a link or a folder. A file of more than `most` bytes is noted, but not saved.
    pub fn add(&mut self, path: PathBuf, metadata: &Metadata, worth: Worth, in_git: InGit, most: u64) {
        let path = SystemPath::from(path);
        let mut entry =
            Entry { content: Content::Folder, bytes: 0, mode: work::mode(metadata), stamp: None, worth, in_git };
        if !metadata.is_dir() {
            (entry.bytes, entry.stamp) = (metadata.len(), Stamp::reliable(metadata, self.started));
            match self.content(&path, metadata, most) {
                Ok((content, bytes)) => (entry.content, entry.bytes) = (content, bytes),
                Err(obstacle) => entry.content = Content::Unsaved(obstacle),
            }
        }
        let is_storable = metadata.is_dir() || metadata.is_file() || metadata.is_symlink();
        let is_worse = matches!(entry.content, Content::Unsaved(_)) && self.snapshot.files.contains_key(&path);
        if is_storable && !is_worse {
            self.snapshot.files.insert(path, entry);
        }
    }

    fn content(&self, path: &SystemPath, metadata: &Metadata, most: u64) -> Result<(Content, u64), Obstacle> {
        if let Some(failure) = &self.failure {
            return Err(failure.clone());
        }
        if let Some(earlier) = self.earlier.files.get(path)
            && earlier.stamp == Some(Stamp::of(metadata))
            && !matches!(earlier.content, Content::Unsaved(_))
        {
            return Ok((earlier.content.clone(), earlier.bytes));
        }
        if metadata.is_symlink() {
            return Ok((Content::Link(fs::read_link(path)?.into()), 0));
        }
        if !metadata.is_file() || metadata.len() > most {
            return Err(Obstacle::TooBig(most));
        }
        if self.deadline.has_passed() {
            return Err(Obstacle::OutOfTime);
        }
        if most < u64::MAX
            && metadata.len() > limits::TINY_FILE_BYTES
            && self.store.written() > limits::CHECKPOINT_BYTES
        {
            return Err(Obstacle::TooBig(limits::CHECKPOINT_BYTES));
        }
        let (digest, bytes) = self.store.add_file(path, metadata.len())?;
        Ok((Content::File(digest), bytes))
    }

    /// Records the folders between `start` and the files, for their modes.
    pub(super) fn folders_above_files(&mut self, start: &Path) {
        let mut folders = BTreeSet::<SystemPath>::new();
        for file in self.snapshot.files.keys() {
            for folder in file.ancestors().skip(1).take_while(|folder| folder.starts_with(start)) {
                if !folders.insert(folder.into()) {
                    break;
                }
            }
        }
        for folder in folders {
            if let Ok(metadata) = folder.symlink_metadata() {
                self.add(folder.to_path_buf(), &metadata, Worth::Minor, InGit::Nothing, 0);
            }
        }
    }
}
