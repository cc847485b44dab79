//! What an effect would destroy that git could not bring back.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use crate::host::{Place, Site, System, git};
use crate::model::{Extent, GitStatus, How, Target};
use crate::work::{Deadline, Obstacle, Reach, Repository, Staged, Survey};
use crate::{limits, path};

/// The work that an effect would destroy.
#[derive(Clone, Debug, Default)]
pub struct Loss {
    pub files: Vec<(GitStatus, String)>,
    /// Why the list may be short. That counts as a loss of every kind.
    pub doubt: Option<String>,
}

impl Loss {
    fn unknown(why: impl ToString) -> Self {
        Self { files: Vec::new(), doubt: Some(why.to_string()) }
    }
}

/// Finds losses, and remembers them for as long as no call runs.
pub struct Losses {
    survey: Survey,
    /// By path, since several rules ask about each target.
    known: BTreeMap<String, Vec<(Target, Loss)>>,
    staged: BTreeMap<PathBuf, Result<Vec<Staged>, Obstacle>>,
    /// Set by the first question about a call.
    deadline: Option<Deadline>,
}

impl Losses {
    pub fn new(site: &Site) -> Self {
        let survey = Survey::new(System::native(&site.real(&site.project)), System::native(&site.state_directory()));
        Self { survey, known: BTreeMap::new(), staged: BTreeMap::new(), deadline: None }
    }

    /// Renews the time for finding out.
    pub fn start_call(&mut self) {
        self.deadline = None;
    }

    fn deadline(&mut self) -> Deadline {
        *self.deadline.get_or_insert_with(|| Deadline::after(limits::GIT_TIME))
    }

    pub fn of(&mut self, target: &Target, site: &Site) -> Loss {
        if target.destroys.is_empty() || target.filter.takes_only_empty() {
            return Loss::default();
        }
        if target.remote || !target.is_known() {
            return Loss::unknown("its path cannot be known before it runs");
        }
        let path = target.paths.get(1).map_or(target.path(), String::as_str);
        let is_alike = |other: &Target| {
            (other.how, other.extent, other.destroys) == (target.how, target.extent, target.destroys)
                && other.filter == target.filter
        };
        if let Some((_, loss)) = self.known.get(path).into_iter().flatten().find(|(other, _)| is_alike(other)) {
            return loss.clone();
        }
        let loss = self.find(target, path, site);
        self.known.entry(path.to_owned()).or_default().push((target.clone(), loss.clone()));
        loss
    }

    fn find(&mut self, target: &Target, path: &str, site: &Site) -> Loss {
        let is_missing = site.host.kind(path).is_none() && site.host.link(path).is_none();
        let is_discard = target.how == How::Discard;
        let has_repository =
            || git::root(site.host, path).is_some() && !(is_missing && target.extent == Extent::Contents);
        // A repository that is yet to be made in a temporary folder holds nobody's work.
        if is_discard && !has_repository() && !(is_missing && site.place(path) == Place::Temp) {
            return Loss::unknown("no repository is there yet");
        }
        let is_in_project = site.roots().iter().any(|root| path::below(root, &site.platform.fold(path)).is_some());
        if is_missing || (!is_discard && !is_in_project && site.place(path) == Place::Cache) {
            return Loss::default();
        }
        if !site.host.is_real() {
            return Loss::unknown("the files cannot be read");
        }
        let start = System::native(&site.entry(path));
        if target.extent == Extent::One && start.symlink_metadata().is_ok_and(|metadata| metadata.is_dir()) {
            return Loss::default();
        }
        self.walk(target, &start)
    }

    fn walk(&mut self, target: &Target, start: &Path) -> Loss {
        let reach = Reach {
            filter: &target.filter,
            statuses: target.destroys,
            ignored_entries: limits::WORK_FILES,
            // git leaves other repositories alone unless it is pressed.
            enters: &|_| target.how != How::Discard,
            deadline: &Cell::new(self.deadline()),
        };
        let listing = self.survey.walk(start, &reach);
        let mut loss = Loss { files: Vec::new(), doubt: listing.left_out.first().map(|(_, why)| why.to_string()) };
        // To the repository around it, what lies in another one is untracked.
        let inner = || listing.repositories.iter().filter(|it| it.root.starts_with(start) && it.root != start);
        let is_in_inner = |path: &Path| inner().any(|repository| path.starts_with(&repository.root));
        for found in listing.files.iter().filter(|found| !found.is_minor && !found.is_overlooked) {
            if reach.deadline.get().has_passed() {
                loss.doubt = Some(Obstacle::OutOfTime.to_string());
            } else if !found.is_unchanged() {
                let status = if is_in_inner(&found.path) { GitStatus::Untracked } else { found.status };
                loss.files.push((status, System::absolute(&found.path)));
            }
        }
        for repository in &listing.repositories {
            if target.destroys.contains(&GitStatus::Changed) && !is_in_inner(&repository.root) {
                self.add_staged(repository, target, start, &mut loss);
            }
            if target.how != How::Discard && repository.common.starts_with(start) && target.filter.admits(".git") {
                loss.files.push((GitStatus::Untracked, System::absolute(&repository.common)));
            }
        }
        loss.files.sort_by(|a, b| a.1.cmp(&b.1));
        loss.files.dedup();
        loss
    }

    fn add_staged(&mut self, repository: &Repository, target: &Target, start: &Path, loss: &mut Loss) {
        let deadline = self.deadline();
        match self.staged.entry(repository.root.clone()).or_insert_with(|| repository.staged(deadline)) {
            Err(obstacle) => loss.doubt = Some(obstacle.to_string()),
            Ok(staged) => {
                let files = staged.iter().filter_map(|file| file.path(&repository.root));
                for file in files.filter(|file| file.symlink_metadata().is_ok()).map(|file| System::absolute(&file)) {
                    let relative = path::below(&System::absolute(start), &file);
                    if relative.is_some_and(|relative| relative.is_empty() || target.filter.admits(relative)) {
                        loss.files.push((GitStatus::Changed, file));
                    }
                }
            }
        }
    }

    /// Whether moving the branch at `cwd` to `revision` would leave commits that no other reference keeps.
    /// It would, as far as can be told, if git cannot say.
    pub fn drops_commits(&mut self, revision: &str, cwd: &str, site: &Site) -> bool {
        let Some(root) = git::root(site.host, cwd).filter(|_| site.host.is_real()) else { return true };
        let (Some(repository), false) = (Repository::at(&System::native(&root)), revision.starts_with('-')) else {
            return true;
        };
        let own = git::branch(site.host, &root).map(|branch| format!("--exclude={branch}"));
        let mut selection = vec!["HEAD", "--not", revision];
        selection.extend(own.as_deref());
        selection.extend(["--branches", "--tags", "--remotes"]);
        repository.has_commits(&selection, self.deadline()) != Ok(false)
    }
}
