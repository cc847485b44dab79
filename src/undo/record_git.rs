//! Recording a repository's branches, stashes and staged content. git is asked only once its files have changed.

use std::fs;
use std::path::{Path, PathBuf};

use super::record::Recorder;
use super::snapshot::{Blueprint, History, InGit, Staging, Worth};
use super::store::Digest;
use super::system_path::SystemPath;
use crate::limits;
use crate::work::{Obstacle, Reference, Repository, Tips};

/// With this many packs, the next one starts afresh.
const MOST_PACKS: usize = 32;

fn commits(tips: &[(Reference, String)]) -> Vec<&str> {
    tips.iter().map(|(_, commit)| commit.as_str()).collect()
}

impl Recorder<'_> {
    /// Records where the references point, with the commits that exist only here. `may_vanish` asks for all commits
    /// of a small repository, since the whole of it could be deleted as one folder.
    pub(super) fn history(&mut self, repository: &Repository, may_vanish: bool) {
        let root = SystemPath::from(repository.root.as_path());
        if self.snapshot.histories.contains_key(&root) {
            return;
        }
        // A submodule's files are of no use without the file that names its git directory.
        let link = repository.root.join(".git");
        if let Ok(metadata) = link.symlink_metadata()
            && metadata.is_file()
            && !repository.is_linked_worktree()
        {
            self.add(link, &metadata, Worth::Minor, InGit::Nothing, limits::TINY_FILE_BYTES);
        }
        let stamps = repository.reference_stamps(self.started);
        let earlier = self.earlier.histories.get(&root);
        let history = match earlier {
            Some(earlier) if stamps.is_some() && earlier.stamps == stamps => Ok(earlier.clone()),
            _ => repository.tips(self.deadline).map(|tips| {
                let history = History { common: repository.common.as_path().into(), stamps, ..History::default() };
                self.with_commits(history, repository, tips, earlier, may_vanish)
            }),
        };
        match history {
            Ok(history) => drop(self.snapshot.histories.insert(root, history)),
            Err(obstacle) => self.leave_out(&repository.common, obstacle, false),
        }
    }

    fn with_commits(
        &mut self,
        mut history: History,
        repository: &Repository,
        tips: Tips,
        earlier: Option<&History>,
        may_vanish: bool,
    ) -> History {
        let is_small = repository.has_small_history();
        // A submodule with nothing of its own can be fetched again, and projects may have many.
        let has_own_commits = || {
            let selection = [commits(&tips.local), vec!["--not", "--remotes"]].concat();
            repository.has_commits(&selection, self.deadline) != Ok(false)
        };
        let is_worth_a_copy = || repository.common == repository.root.join(".git") || has_own_commits();
        let is_whole = is_small && (tips.remote.is_empty() || (may_vanish && is_worth_a_copy()));
        let can_be_rebuilt = is_whole && !repository.is_linked_worktree();
        history.tips = tips.local;
        if is_small {
            history.tips.extend(tips.tags);
        }
        let mut kept: Vec<&str> = if is_whole { Vec::new() } else { tips.remote.iter().map(String::as_str).collect() };
        if !is_whole && tips.remote.is_empty() {
            history.gap = Some(Obstacle::TooBig(limits::HISTORY_BYTES));
            kept.extend(history.head());
        }
        let base = earlier.filter(|earlier| {
            earlier.packs.len() < MOST_PACKS
                && earlier.gap == history.gap
                && earlier.blueprint.is_some() == can_be_rebuilt
        });
        match self.packs(repository, &commits(&history.tips), &kept, base) {
            Ok(packs) => history.packs = packs,
            Err(obstacle) => {
                if matches!(obstacle, Obstacle::OutOfTime | Obstacle::GitSlow | Obstacle::System(_)) {
                    history.stamps = None;
                    self.leave_out(&repository.common, obstacle.clone(), false);
                }
                history.gap = Some(obstacle);
            }
        }
        if can_be_rebuilt && history.gap.is_none() {
            history.blueprint = self.blueprint(repository);
        }
        history
    }

    /// The packs of `base` and one more or, if a commit that they build on has gone, a single new one.
    fn packs(
        &self,
        repository: &Repository,
        wanted: &[&str],
        kept: &[&str],
        base: Option<&History>,
    ) -> Result<Vec<Digest>, Obstacle> {
        if let Some(base) = base
            && let Ok(added) = self.pack(repository, wanted, &[kept, &commits(&base.tips)].concat())
        {
            return Ok(base.packs.iter().copied().chain(added).collect());
        }
        Ok(self.pack(repository, wanted, kept)?.into_iter().collect())
    }

    fn pack(&self, repository: &Repository, wanted: &[&str], kept: &[&str]) -> Result<Option<Digest>, Obstacle> {
        let Some(pack) = repository.pack(wanted, kept, self.deadline)? else { return Ok(None) };
        Ok(Some(self.store.add(&pack)?))
    }

    fn blueprint(&self, repository: &Repository) -> Option<Blueprint> {
        let head = fs::read_to_string(repository.common.join("HEAD")).ok()?;
        let config = self.store.add(&fs::read(repository.common.join("config")).ok()?).ok()?;
        Some(Blueprint { directory: repository.common.as_path().into(), head, config })
    }

    /// Records what is staged, and returns the staged files that lie at `start` or below it.
    pub(super) fn staging(&mut self, repository: &Repository, start: &Path) -> Vec<PathBuf> {
        let root = SystemPath::from(repository.root.as_path());
        if !self.snapshot.stagings.contains_key(&root) {
            match self.new_staging(repository, &root) {
                Ok(staging) => drop(self.snapshot.stagings.insert(root.clone(), staging)),
                Err(obstacle) => self.leave_out(&repository.directory.join("index"), obstacle, false),
            }
        }
        let staged = self.snapshot.stagings.get(&root).into_iter().flat_map(|staging| &staging.files);
        staged.filter_map(|file| file.path(&root)).filter(|path| path.starts_with(start)).collect()
    }

    fn new_staging(&mut self, repository: &Repository, root: &SystemPath) -> Result<Staging, Obstacle> {
        let (index, references) = (repository.index_stamp(self.started), repository.reference_stamps(self.started));
        let earlier = self.earlier.stagings.get(root);
        if let Some(earlier) = earlier
            && (index.is_some() && references.is_some())
            && (earlier.index == index && earlier.references == references)
        {
            return Ok(earlier.clone());
        }
        let mut staging = Staging { index, references, files: repository.staged(self.deadline)?, pack: None };
        let blobs: Vec<&str> = staging.files.iter().map(|file| file.blob.as_str()).collect();
        let pack = match earlier {
            Some(earlier) if earlier.files == staging.files && earlier.pack.is_some() => Ok(earlier.pack),
            _ => self.pack(repository, &blobs, &[]),
        };
        match pack {
            Ok(pack) => staging.pack = pack,
            // git itself keeps the blobs until it next prunes, and the files are saved as well.
            Err(Obstacle::TooBig(_)) => {}
            Err(obstacle) => return Err(obstacle),
        }
        Ok(staging)
    }
}
