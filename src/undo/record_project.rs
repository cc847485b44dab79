//! Recording all the work in a project.

use std::cell::Cell;
use std::path::{Path, PathBuf};

use super::record::{EVERY_STATUS, IN_PASSING, Recorder};
use super::snapshot::{Content, InGit, Worth};
use crate::limits;
use crate::model::Filter;
use crate::work::{Deadline, Listing, Reach, Repository};

/// What to do if the project turns out to be big, while a call is waiting.
#[derive(Clone, Copy)]
pub struct Hurry<'h> {
    /// When to stop looking for work.
    pub deadline: Deadline,
    /// The paths that calls have written lately.
    pub recent: &'h dyn Fn() -> Vec<PathBuf>,
}

/// Counts the repositories that a walk meets, to choose which it enters and how long it may take.
struct Census<'c> {
    own: Option<&'c Repository>,
    tracked: Cell<usize>,
    in_other_worktrees: Cell<usize>,
    deadline: Cell<Deadline>,
    hurry: Option<Deadline>,
}

impl Census<'_> {
    fn is_other_worktree(&self, repository: &Repository) -> bool {
        self.own.is_some_and(|own| own.common == repository.common && own.root != repository.root)
    }

    fn is_big(&self) -> bool {
        self.tracked.get() > limits::BIG_REPOSITORY
    }

    /// Counts a repository, and returns whether to enter it.
    fn admits(&self, repository: &Repository) -> bool {
        if self.is_other_worktree(repository) {
            self.in_other_worktrees.update(|files| files + repository.tracked_files());
            return self.in_other_worktrees.get() <= limits::BYSTANDER_FILES;
        }
        self.tracked.update(|files| files + repository.tracked_files());
        if let Some(hurry) = self.hurry
            && self.is_big()
        {
            self.deadline.set(hurry);
        }
        true
    }
}

impl Recorder<'_> {
    /// Records the project at `root` and its repository's other work trees. Returns whether it is big.
    pub fn project(&mut self, root: &Path, hurry: Option<Hurry>) -> bool {
        let own = self.survey.repository_of(root);
        let census = Census {
            own: own.as_deref(),
            tracked: Cell::new(0),
            in_other_worktrees: Cell::new(0),
            deadline: Cell::new(self.deadline),
            hurry: hurry.map(|hurry| hurry.deadline),
        };
        if let Some(repository) = census.own {
            census.admits(repository);
            self.deadline = census.deadline.get();
            self.history(repository, false);
        }
        let listings = self.list(root, &census);
        if let Some(hurry) = hurry
            && census.is_big()
        {
            self.deadline = Deadline::after(hurry.deadline.left() + limits::HURRIED_SAVING_TIME);
            self.likely_files((hurry.recent)());
        }
        for (start, listing) in listings {
            self.listing(root, &start, listing, &census);
        }
        census.is_big()
    }

    /// Walks the project, and the work trees that lie outside it. Each listing comes with its start.
    fn list(&mut self, root: &Path, census: &Census) -> Vec<(PathBuf, Listing)> {
        let reach = Reach {
            filter: &Filter::default(),
            statuses: &EVERY_STATUS,
            ignored_entries: IN_PASSING.entries,
            enters: &|repository| census.admits(repository),
            deadline: &census.deadline,
        };
        let mut listings = vec![(root.to_owned(), self.survey.walk(root, &reach))];
        for other in census.own.map(Repository::worktrees).unwrap_or_default() {
            let is_apart = !other.starts_with(root) && !root.starts_with(&other);
            if is_apart && Repository::at(&other).is_some_and(|repository| census.admits(&repository)) {
                let listing = self.survey.walk(&other, &reach);
                listings.push((other, listing));
            }
        }
        listings
    }

    fn listing(&mut self, root: &Path, start: &Path, listing: Listing, census: &Census) {
        let others: Vec<_> = listing.repositories.iter().filter(|it| census.is_other_worktree(it)).collect();
        let worth = |path: &Path| {
            if others.iter().any(|other| path.starts_with(&other.root)) { Worth::Bystander } else { Worth::Work }
        };
        for found in listing.files {
            let worth = worth(&found.path);
            self.found(found, worth, IN_PASSING);
        }
        for repository in listing.repositories.iter().filter(|it| !census.is_other_worktree(it)) {
            self.history(repository, repository.root != root);
            for file in self.staging(repository, start) {
                self.named_file(&file, Worth::Work);
            }
        }
        for (path, obstacle) in listing.left_out {
            self.leave_out(&path, obstacle, false);
        }
        self.folders_above_files(start);
    }

    /// Records the files that have been written lately and those that were work a moment ago, without the index.
    fn likely_files(&mut self, recent: Vec<PathBuf>) {
        let saved = self.earlier.files.iter().filter(|(_, entry)| !matches!(entry.content, Content::Unsaved(_)));
        let known = saved.map(|(path, entry)| (path.to_path_buf(), entry.worth));
        for (path, worth) in recent.into_iter().map(|path| (path, Worth::Work)).chain(known) {
            if self.deadline.has_passed() {
                return;
            }
            if let Ok(metadata) = path.symlink_metadata() {
                self.add(path, &metadata, worth, InGit::NotAsked, limits::WORK_FILE_BYTES);
            }
        }
    }
}
