//! Recording the work at a path that a call names.

use std::cell::Cell;
use std::fs::Metadata;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::record::{EVERY_STATUS, IN_PASSING, IgnoredLimits, Recorder};
use super::snapshot::{Content, Entry, InGit, Worth};
use crate::limits;
use crate::model::{Filter, GitStatus};
use crate::work::{Obstacle, Reach, Repository};

/// Saving a named file of up to this size costs less than reading the index to see whether git has it.
const CHEAP_BYTES: u64 = 1 << 20;
const WHEN_DESTROYED: IgnoredLimits =
    IgnoredLimits { file_bytes: limits::WORK_FILE_BYTES, all_bytes: u64::MAX, entries: limits::WORK_FILES };

/// A path that a call changes.
#[derive(Default)]
pub struct Target {
    pub path: PathBuf,
    /// Which of a folder's contents are changed. `None` if none are.
    pub contents: Option<Rc<Filter>>,
    /// The kinds of file that are destroyed there. If they cannot be saved, the user must know first.
    pub destroys: &'static [GitStatus],
    /// git puts its own version there.
    pub is_discarded: bool,
    /// The call only might change it, so no more is saved than of ignored files.
    pub is_a_guess: bool,
}

impl Recorder<'_> {
    /// Records the work at a path that a call is known to change.
    pub fn target(&mut self, target: &Target) {
        let Ok(metadata) = target.path.symlink_metadata() else { return };
        let (is_folder, destroys) = (metadata.is_dir(), !target.destroys.is_empty());
        if is_folder && target.contents.is_none() {
            return self.add(target.path.clone(), &metadata, Worth::Minor, InGit::Nothing, 0);
        }
        if !is_folder && !target.is_discarded && self.small_file(&target.path, metadata) {
            return;
        }
        let limits = if target.destroys.contains(&GitStatus::Ignored) { WHEN_DESTROYED } else { IN_PASSING };
        let reach = Reach {
            filter: &target.contents.clone().unwrap_or_default(),
            statuses: if target.is_discarded { target.destroys } else { &EVERY_STATUS },
            ignored_entries: limits.entries,
            enters: &|_| !target.is_discarded,
            deadline: &Cell::new(self.deadline),
        };
        let listing = self.survey.walk(&target.path, &reach);
        for mut found in listing.files {
            if target.is_a_guess {
                found.status = GitStatus::Ignored;
            }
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

    /// Saves a small file without reading the index. Returns false if it takes a walk to say what the file is: one
    /// that looks like build output may be tracked, and one that cannot be saved may be in git.
    fn small_file(&mut self, path: &Path, metadata: Metadata) -> bool {
        if metadata.len() > CHEAP_BYTES {
            return false;
        }
        let Some(found) = self.survey.as_untracked(path, metadata) else { return false };
        let worth = if found.is_minor { Worth::Minor } else { Worth::Work };
        self.add(found.path, &found.metadata, worth, InGit::NotAsked, CHEAP_BYTES);
        if self.failure_at(path).is_some() {
            self.snapshot.files.remove(&path.into());
            return false;
        }
        true
    }

    fn failure_at(&self, path: &Path) -> Option<(&Obstacle, Worth)> {
        match self.snapshot.files.get(&path.into())? {
            Entry { content: Content::Unsaved(obstacle), worth, .. } => Some((obstacle, *worth)),
            _ => None,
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
        if is_required && let Some((obstacle, Worth::Work)) = self.failure_at(path) {
            self.unsaved.push((path.to_owned(), obstacle.clone()));
        }
    }
}
