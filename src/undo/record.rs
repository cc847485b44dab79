//! Making a snapshot: finding the work, and storing the contents that are new.

use std::cell::Cell;
use std::collections::BTreeSet;
use std::fs::{self, Metadata};
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::time::SystemTime;

use super::snapshot::{Content, Entry, InGit, Snapshot, Worth};
use super::store::Store;
use super::system_path::SystemPath;
use crate::limits;
use crate::model::{Filter, GitStatus};
use crate::work::{self, Deadline, Found, Listing, Obstacle, Reach, Repository, Stamp, Survey};

pub const EVERY_STATUS: [GitStatus; 3] = [GitStatus::Changed, GitStatus::Untracked, GitStatus::Ignored];
/// Saving a named file of up to this size costs less than reading the index to see whether git has it.
const CHEAP_BYTES: u64 = 1 << 20;

/// A path that a call is known to change.
pub struct Target {
    pub path: PathBuf,
    /// Which of a folder's contents are changed. `None` if none are.
    pub contents: Option<Rc<Filter>>,
    /// The kinds of file that are destroyed there. If they cannot be saved, the user must know first.
    pub destroys: &'static [GitStatus],
    /// git puts its own version there.
    pub is_discarded: bool,
}

/// How much of the files that git ignores is saved.
#[derive(Clone, Copy)]
struct IgnoredLimits {
    file_bytes: u64,
    all_bytes: u64,
    entries: usize,
}

const IN_PASSING: IgnoredLimits = IgnoredLimits {
    file_bytes: limits::IGNORED_FILE_BYTES,
    all_bytes: limits::IGNORED_BYTES,
    entries: limits::IGNORED_ENTRIES,
};
const WHEN_DESTROYED: IgnoredLimits =
    IgnoredLimits { file_bytes: limits::WORK_FILE_BYTES, all_bytes: u64::MAX, entries: limits::WORK_FILES };

pub struct Recorder<'r> {
    pub(super) store: &'r Store,
    survey: &'r mut Survey,
    /// An earlier snapshot, whose entries still hold for the files that have not changed.
    pub(super) earlier: &'r Snapshot,
    pub(super) snapshot: Snapshot,
    pub(super) started: SystemTime,
    pub(super) deadline: Cell<Deadline>,
    ignored_bytes: u64,
    /// Work that is about to be destroyed and could not be saved.
    pub(super) unsaved: Vec<(PathBuf, Obstacle)>,
    /// The project has too many files to go through while a call waits.
    pub(super) is_big: bool,
    /// Why nothing can be stored, if so.
    pub(super) failure: Option<Obstacle>,
}

impl<'r> Recorder<'r> {
    pub fn new(store: &'r Store, survey: &'r mut Survey, earlier: &'r Snapshot, deadline: Deadline) -> Self {
        let (snapshot, ignored_bytes, unsaved, is_big, failure) = Default::default();
        let (started, deadline) = (SystemTime::now(), Cell::new(deadline));
        Self { store, survey, earlier, snapshot, started, deadline, ignored_bytes, unsaved, is_big, failure }
    }

    /// Whether more time would have saved more.
    pub fn ran_out_of_time(&self) -> bool {
        let is_late = |obstacle: &Obstacle| matches!(obstacle, Obstacle::OutOfTime | Obstacle::GitSlow);
        self.snapshot.left_out.values().any(is_late)
            || self.snapshot.files.values().any(|entry| entry.content == Content::Unsaved(Obstacle::OutOfTime))
    }

    /// Records all the work in a project. If it is big, the deadline comes forward to `hurry`, and the files of the
    /// earlier snapshot and those that `recent` gives go first.
    pub fn project(&mut self, root: &Path, hurry: Option<Deadline>, recent: impl FnOnce() -> Vec<PathBuf>) {
        let own = self.survey.repository_of(root);
        let tracked = Cell::new(own.as_ref().map_or(0, |repository| repository.tracked_files()));
        let mut recent = Some(recent);
        if let Some(hurry) = hurry
            && tracked.get() > limits::BIG_REPOSITORY
        {
            self.deadline.set(hurry);
            self.likely_files(recent.take().map(|recent| recent()).unwrap_or_default());
        }
        if let Some(repository) = &own {
            self.history(repository, false);
        }
        let (deadline, others) = (Cell::new(self.deadline.get()), Cell::new(0));
        let enters = |repository: &Repository| {
            let files = repository.tracked_files();
            if own.as_ref().is_some_and(|own| own.common == repository.common) {
                others.set(others.get() + files);
                return others.get() <= limits::BYSTANDER_FILES;
            }
            tracked.set(tracked.get() + files);
            if let Some(hurry) = hurry
                && tracked.get() > limits::BIG_REPOSITORY
            {
                deadline.set(hurry);
            }
            true
        };
        let filter = Filter::default();
        let reach = Reach {
            filter: &filter,
            statuses: &EVERY_STATUS,
            ignored_entries: IN_PASSING.entries,
            enters: &enters,
            deadline: &deadline,
        };
        let mut listings = vec![(root.to_owned(), self.survey.walk(root, &reach))];
        let worktrees = own.as_ref().map(|repository| repository.worktrees()).unwrap_or_default();
        for other in worktrees.into_iter().filter(|other| !other.starts_with(root)) {
            if Repository::at(&other).is_some_and(|repository| enters(&repository)) {
                listings.push((other.clone(), self.survey.walk(&other, &reach)));
            }
        }
        self.is_big = tracked.get() > limits::BIG_REPOSITORY;
        if let Some(hurry) = hurry
            && self.is_big
        {
            self.deadline.set(Deadline::after(hurry.left() + limits::HURRIED_SAVING_TIME));
            self.likely_files(recent.map(|recent| recent()).unwrap_or_default());
        }
        for (start, listing) in listings {
            self.project_listing(root, &start, own.as_deref(), listing);
        }
    }

    fn project_listing(&mut self, root: &Path, start: &Path, own: Option<&Repository>, listing: Listing) {
        let is_other_worktree =
            |other: &&Rc<Repository>| own.is_some_and(|own| own.common == other.common && other.root != root);
        let bystanders: Vec<&Path> =
            listing.repositories.iter().filter(is_other_worktree).map(|other| other.root.as_path()).collect();
        let worth = |path: &Path| {
            let is_elsewhere =
                |other: &&Path| path.starts_with(other) && !(root.starts_with(other) && path.starts_with(root));
            if bystanders.iter().any(is_elsewhere) { Worth::Bystander } else { Worth::Work }
        };
        for found in listing.files {
            let worth = worth(&found.path);
            self.found(found, worth, IN_PASSING);
        }
        for repository in &listing.repositories {
            if !is_other_worktree(&repository) {
                self.history(repository, true);
            }
            for file in self.staging(repository, start) {
                self.named_file(&file, worth(&file));
            }
        }
        self.snapshot.left_out.extend(listing.left_out.into_iter().map(|(path, obstacle)| (path.into(), obstacle)));
        self.folders_above_files(start);
    }

    /// Records the files that were work a moment ago, and those that have been written since.
    fn likely_files(&mut self, recent: Vec<PathBuf>) {
        let known = self.earlier.files.iter().map(|(path, entry)| (path.to_path_buf(), entry.worth));
        for (path, worth) in recent.into_iter().map(|path| (path, Worth::Work)).chain(known) {
            if self.deadline.get().has_passed() {
                return;
            }
            if let Ok(metadata) = path.symlink_metadata()
                && !self.snapshot.files.contains_key(&path.as_path().into())
            {
                let is_unsaved = |entry: &Entry| matches!(entry.content, Content::Unsaved(_));
                let most = match self.earlier.files.get(&path.as_path().into()) {
                    Some(entry) if is_unsaved(entry) => 0,
                    _ => limits::WORK_FILE_BYTES,
                };
                self.add(path, &metadata, worth, InGit::NotAsked, most);
            }
        }
    }

    /// Records the work at a path that a call is known to change.
    pub fn target(&mut self, target: &Target) {
        let Ok(metadata) = target.path.symlink_metadata() else { return };
        let (is_folder, destroys) = (metadata.is_dir(), !target.destroys.is_empty());
        if is_folder && target.contents.is_none() {
            return self.add(target.path.clone(), &metadata, Worth::Minor, InGit::Nothing, 0);
        }
        if !is_folder && !target.is_discarded && metadata.len() <= CHEAP_BYTES {
            // What looks like build output may still be tracked, which only the walk can tell.
            if let Some(found) = self.survey.as_untracked(&target.path, metadata) {
                let worth = if found.is_minor { Worth::Minor } else { Worth::Work };
                self.add(found.path, &found.metadata, worth, InGit::NotAsked, CHEAP_BYTES);
                // If it could not be saved, the walk tells whether that matters.
                let path = SystemPath::from(target.path.as_path());
                if !matches!(self.snapshot.files.get(&path), Some(Entry { content: Content::Unsaved(_), .. })) {
                    return;
                }
                self.snapshot.files.remove(&path);
            }
        }
        let limits = if target.destroys.contains(&GitStatus::Ignored) { WHEN_DESTROYED } else { IN_PASSING };
        let reach = Reach {
            filter: &target.contents.clone().unwrap_or_default(),
            statuses: if target.is_discarded { target.destroys } else { &EVERY_STATUS },
            ignored_entries: limits.entries,
            enters: &|_| !target.is_discarded,
            deadline: &self.deadline,
        };
        let listing = self.survey.walk(&target.path, &reach);
        for found in listing.files {
            let (path, is_required) = (found.path.clone(), target.destroys.contains(&found.status));
            self.found(found, Worth::Work, limits);
            self.require(&path, is_required);
        }
        for (path, obstacle) in listing.left_out {
            self.leave_out(&path, obstacle, destroys);
        }
        if is_folder || target.is_discarded {
            listing.repositories.iter().for_each(|repository| self.target_repository(target, repository));
            self.folders_above_files(&target.path);
        }
    }

    fn target_repository(&mut self, target: &Target, repository: &Repository) {
        let destroys = !target.destroys.is_empty();
        let takes_all = target.contents.as_ref().is_some_and(|filter| filter.admits(".git"));
        let takes_history = repository.common.starts_with(&target.path) || target.path.starts_with(&repository.common);
        if takes_history && takes_all && !target.is_discarded {
            self.history(repository, true);
            let history = self.snapshot.histories.get(&repository.root.as_path().into());
            let failure = self.snapshot.left_out.get(&repository.common.as_path().into());
            if let Some(obstacle) = history.and_then(|history| history.gap.as_ref()).or(failure).cloned() {
                self.leave_out(&repository.common, obstacle, destroys);
            }
        }
        for file in self.staging(repository, &target.path) {
            self.named_file(&file, Worth::Work);
            self.require(&file, destroys);
        }
        // Only a discard takes staged content with it.
        if let Some(obstacle) = self.snapshot.left_out.get(&repository.directory.join("index").into())
            && target.is_discarded
            && target.destroys.contains(&GitStatus::Changed)
        {
            self.unsaved.push((target.path.clone(), obstacle.clone()));
        }
    }

    /// Notes a file as unsaved, if it is work that must be saved and was not.
    fn require(&mut self, path: &Path, is_required: bool) {
        if let Some(Entry { content: Content::Unsaved(obstacle), worth: Worth::Work, .. }) =
            self.snapshot.files.get(&path.into())
            && is_required
        {
            self.unsaved.push((path.to_owned(), obstacle.clone()));
        }
    }

    pub(super) fn leave_out(&mut self, path: &Path, obstacle: Obstacle, is_required: bool) {
        if is_required {
            self.unsaved.push((path.to_owned(), obstacle.clone()));
        }
        self.snapshot.left_out.insert(path.into(), obstacle);
    }

    /// Records a file that is known to be work, unless it has been recorded.
    fn named_file(&mut self, path: &Path, worth: Worth) {
        if !self.snapshot.files.contains_key(&path.into())
            && let Ok(metadata) = path.symlink_metadata()
        {
            self.add(path.to_owned(), &metadata, worth, InGit::NotAsked, limits::WORK_FILE_BYTES);
        }
    }

    fn found(&mut self, found: Found, worth: Worth, ignored: IgnoredLimits) {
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
        let is_unchanged = was_unchanged || (!self.deadline.get().has_passed() && found.is_unchanged());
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
        if self.deadline.get().has_passed() {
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
    fn folders_above_files(&mut self, start: &Path) {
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
