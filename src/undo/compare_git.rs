//! What has happened to a snapshot's branches, stashes and staged content, and which of its files git has after all.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::time::SystemTime;

use gix_hash::ObjectId;

use super::backup::{Backup, Fate, LeftOut, SavedReference, SavedStaged};
use super::checkpoint::Checkpoint;
use super::compare::{Change, is_intact};
use super::snapshot::{Content, History, InGit, Snapshot, Staging};
use super::store::Store;
use super::system_path::SystemPath;
use crate::work::{Deadline, Obstacle, Reference, Repository, Stamp, Survey, Tips, blob_id};

/// How many of the commits that a call made are searched for the files that it took away.
const MOST_NEW_TIPS: usize = 8;

pub struct GitComparison<'c> {
    checkpoint: &'c Checkpoint,
    snapshot: &'c Snapshot,
    store: &'c Store,
    deadline: Deadline,
    /// For each work tree, the commits that references have newly come to point at.
    new_tips: BTreeMap<PathBuf, Vec<String>>,
}

fn file_in(commit: &str, name: &[u8]) -> Vec<u8> {
    [commit.as_bytes(), b":", name].concat()
}

impl<'c> GitComparison<'c> {
    pub fn new(checkpoint: &'c Checkpoint, snapshot: &'c Snapshot, store: &'c Store, deadline: Deadline) -> Self {
        Self { checkpoint, snapshot, store, deadline, new_tips: BTreeMap::new() }
    }

    /// Adds the references that have been dropped or have left commits behind.
    pub fn references(&mut self, backup: &mut Backup) {
        for (root, history) in &self.snapshot.histories {
            let main_checkout =
                || Repository::at(history.common.parent()?).filter(|main| main.common == *history.common);
            let repository = Repository::at(root).or_else(main_checkout);
            let is_unchanged = match &repository {
                Some(now) => history.stamps.is_some() && now.reference_stamps(SystemTime::now()) == history.stamps,
                // A submodule's history outlives its work tree.
                None => history.common.join("HEAD").exists(),
            };
            if is_unchanged {
                continue;
            }
            let (lost, is_gone) = match repository.as_ref().map(|now| (now, now.tips(self.deadline))) {
                Some((now, Ok(tips))) => {
                    self.note_new_tips(root, history, &tips);
                    (self.lost_references(now, history, &tips), false)
                }
                None | Some((_, Err(Obstacle::GitFailed(_)))) => (all_references(history, Fate::Deleted), true),
                Some(_) => (all_references(history, Fate::Changed), false),
            };
            let root = repository.map_or_else(|| root.clone(), |now| now.root.into());
            if is_gone
                && history.blueprint.is_none()
                && let Some(gap) = &history.gap
            {
                let left_out =
                    LeftOut { path: history.common.clone(), why: gap.to_string(), fate: Some(Fate::Deleted) };
                backup.left_out.push(left_out);
            }
            if !lost.is_empty()
                && let Some(saved) = backup.repository(&root)
            {
                saved.references.extend(lost);
                saved.packs.extend(&history.packs);
                if is_gone {
                    saved.blueprint.clone_from(&history.blueprint);
                }
            }
        }
    }

    fn note_new_tips(&mut self, root: &Path, history: &History, now: &Tips) {
        let mut commits = Vec::new();
        for (reference, commit) in now.local.iter().filter(|tip| !history.tips.contains(tip)).take(MOST_NEW_TIPS) {
            commits.push(commit.clone());
            // A stash's second parent has the index, and its third the untracked files.
            if *reference == Reference::Stash {
                commits.extend([format!("{commit}^2"), format!("{commit}^3")]);
            }
        }
        commits.dedup();
        self.new_tips.insert(root.to_owned(), commits);
    }

    fn lost_references(&self, repository: &Repository, history: &History, now: &Tips) -> Vec<SavedReference> {
        let tips: Vec<&(Reference, String)> = now.local.iter().chain(&now.tags).collect();
        let stashes = now.local.iter().filter(|tip| tip.0 == Reference::Stash).map(|tip| tip.1.as_str());
        let keepers: Vec<&str> = ["--not", "--all"].into_iter().chain(stashes).collect();
        let is_kept = |commit: &str| {
            tips.iter().any(|tip| tip.1 == commit)
                || repository.has_commits(&[&[commit], keepers.as_slice()].concat(), self.deadline) == Ok(false)
        };
        let is_discarded = self.checkpoint.discarded.iter().any(|place| **place == repository.root);
        let mut lost = Vec::new();
        for tip @ (reference, commit) in &history.tips {
            let has_branch = || history.tips.iter().any(|other| other.1 == *commit && other.0 != Reference::Head);
            if tips.contains(&tip) || (*reference == Reference::Head && has_branch()) {
                continue;
            }
            let still_exists = *reference == Reference::Head || tips.iter().any(|tip| tip.0 == *reference);
            let fate = match reference {
                Reference::Stash if self.was_applied(repository, commit) => Fate::Moved,
                Reference::Stash => Fate::Deleted,
                _ => match (still_exists, is_kept(commit)) {
                    (true, true) => continue,
                    (true, false) if is_discarded => Fate::Reverted,
                    (true, false) => Fate::Changed,
                    (false, true) => Fate::KeptInGit,
                    (false, false) => Fate::Deleted,
                },
            };
            lost.push(SavedReference { reference: reference.clone(), commit: commit.clone(), fate });
        }
        lost
    }

    /// Whether the call wrote to a file that the stash changes, as `git stash pop` does.
    fn was_applied(&self, repository: &Repository, stash: &str) -> bool {
        repository.stashed_files(stash, self.deadline).iter().filter_map(|name| SystemPath::from_bytes(name)).any(
            |name| {
                let path = repository.root.join(name);
                let Ok(now) = path.symlink_metadata() else { return false };
                let is_as_before = |entry| is_intact(&path, entry, &now, self.deadline);
                Stamp::of(&now).may_have_changed_since(self.checkpoint.taken)
                    && !self.snapshot.files.get(&path.as_path().into()).is_some_and(is_as_before)
                    && repository.resolve(&[file_in("HEAD", &repository.git_name(&path))], self.deadline).is_ok_and(
                        |head| head.first().copied().flatten() != blob_id(&path, repository.hash_kind()).ok(),
                    )
            },
        )
    }

    /// Adds the staged contents that are no longer in the index, a new commit or the work tree.
    pub fn staged(&self, backup: &mut Backup) {
        for (root, staging) in self.snapshot.stagings.iter().filter(|(_, staging)| !staging.files.is_empty()) {
            let lost = match Repository::at(root) {
                Some(now) if staging.index.is_some() && now.index_stamp(SystemTime::now()) == staging.index => continue,
                Some(now) => self.lost_staged(&now, staging),
                None => {
                    staging.files.iter().map(|file| SavedStaged { file: file.clone(), fate: Fate::Deleted }).collect()
                }
            };
            if !lost.is_empty()
                && let Some(saved) = backup.repository(root)
            {
                saved.staged.extend(lost);
                saved.packs.extend(staging.pack);
            }
        }
    }

    fn lost_staged(&self, repository: &Repository, staging: &Staging) -> Vec<SavedStaged> {
        let names: Vec<Vec<u8>> = staging.files.iter().map(|file| file.name.clone()).collect();
        let mut lost = Vec::new();
        for (file, versions) in staging.files.iter().zip(self.versions(repository, &[":0", "HEAD"], &names)) {
            let staged = ObjectId::from_hex(file.blob.as_bytes()).ok();
            let is_it = |blob: &ObjectId| staged == Some(*blob);
            let in_work_tree = || blob_id(&file.path(&repository.root)?, repository.hash_kind()).ok();
            if versions.iter().flatten().any(is_it) || in_work_tree().is_some_and(|blob| is_it(&blob)) {
                continue;
            }
            // Staging a later edit is no loss, nor is committing one.
            let is_replaced = match versions.as_slice() {
                [index, head, ..] => {
                    index != head || self.new_tips.get(&repository.root).is_some_and(|new| !new.is_empty())
                }
                _ => true,
            };
            lost.push(SavedStaged {
                file: file.clone(),
                fate: if is_replaced { Fate::Changed } else { Fate::Reverted },
            });
        }
        lost
    }

    /// For each name, its blob in each of `places` and then in each new tip. Empty where git gave no answer.
    fn versions(&self, repository: &Repository, places: &[&str], names: &[Vec<u8>]) -> Vec<Vec<Option<ObjectId>>> {
        let new_tips = self.new_tips.get(&repository.root).into_iter().flatten().map(String::as_str);
        let places: Vec<&str> = places.iter().copied().chain(new_tips).collect();
        let asked: Vec<_> = names.iter().flat_map(|name| places.iter().map(|place| file_in(place, name))).collect();
        match repository.resolve(&asked, self.deadline) {
            Ok(blobs) if blobs.len() == asked.len() => blobs.chunks(places.len()).map(<[_]>::to_vec).collect(),
            _ => vec![Vec::new(); names.len()],
        }
    }

    /// Drops the files that were just as committed, and finds those that git now keeps or has put back.
    pub fn refine(&self, changes: &mut Vec<Change<'c>>, survey: &mut Survey) {
        let mut by_repository = BTreeMap::<PathBuf, (Rc<Repository>, Vec<Change>)>::new();
        for change in std::mem::take(changes) {
            let is_in_doubt =
                change.entry.in_git != InGit::Nothing || self.new_tips.values().any(|new| !new.is_empty());
            let repository = match (&change.entry.content, change.path.parent()) {
                (Content::File(_) | Content::Link(_), Some(folder)) if is_in_doubt => survey.repository_of(folder),
                _ => None,
            };
            match repository {
                Some(it) => by_repository.entry(it.root.clone()).or_insert((it, Vec::new())).1.push(change),
                None => changes.push(change),
            }
        }
        for (root, (repository, own)) in by_repository {
            let old_head = self.snapshot.histories.get(&root.into()).and_then(History::head).unwrap_or("HEAD");
            let names: Vec<Vec<u8>> = own.iter().map(|change| repository.git_name(change.path)).collect();
            let versions = self.versions(&repository, &[old_head], &names);
            changes.extend(
                own.into_iter()
                    .zip(versions)
                    .filter_map(|(change, versions)| self.refined(change, &versions, &repository)),
            );
        }
    }

    fn refined(
        &self,
        change: Change<'c>,
        versions: &[Option<ObjectId>],
        repository: &Repository,
    ) -> Option<Change<'c>> {
        let Some((committed, in_new_tips)) = versions.split_first() else { return Some(change) };
        let indexed = match &change.entry.in_git {
            InGit::Indexed(blob) => ObjectId::from_hex(blob.as_bytes()).ok(),
            _ => None,
        };
        if self.deadline.has_passed() || (indexed.is_none() && versions.iter().all(Option::is_none)) {
            return Some(change);
        }
        let kind = repository.hash_kind();
        let before = match &change.entry.content {
            Content::File(digest) => blob_id(&self.store.path(*digest), kind).ok(),
            Content::Link(target) => gix_object::compute_hash(kind, gix_object::Kind::Blob, target.as_bytes()).ok(),
            _ => None,
        };
        let after = blob_id(change.path, kind).ok();
        let fate = if before.is_none() || before == after {
            change.fate
        } else if before == *committed && change.entry.in_git == InGit::NotAsked {
            return None;
        } else if in_new_tips.contains(&before) {
            Fate::KeptInGit
        } else if after.is_some() && (after == *committed || after == indexed) {
            Fate::Reverted
        } else {
            change.fate
        };
        Some(Change { fate, ..change })
    }
}

fn all_references(history: &History, fate: Fate) -> Vec<SavedReference> {
    let save = |(reference, commit): &(Reference, String)| SavedReference {
        reference: reference.clone(),
        commit: commit.clone(),
        fate,
    };
    history.tips.iter().map(save).collect()
}
