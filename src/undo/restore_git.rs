//! Putting branches, stashes, staged content and whole repositories back. No existing reference is moved.

use std::fs;
use std::path::Path;

use super::Undo;
use super::backup::{Backup, Fate, SavedReference, SavedRepository, SavedStaged};
use super::restore::RestoreError;
use super::snapshot::Blueprint;
use super::store::Digest;
use crate::limits;
use crate::work::{self, Deadline, Obstacle, Reference, Repository};

fn git(root: &Path, arguments: &[&str], input: Vec<u8>) -> Result<Vec<u8>, Obstacle> {
    work::run_git(root, arguments, input, Deadline::after(limits::DETACHED_TIME))
}

/// The repository at `root`, if git can work in it.
fn working(root: &Path) -> Option<Repository> {
    Repository::at(root).filter(|repository| repository.tips(Deadline::after(limits::DETACHED_TIME)).is_ok())
}

impl Undo {
    /// Adds to `backup` the staged content that restoring `saved` would replace.
    pub(super) fn save_staged(&self, saved: &SavedRepository, backup: &mut Backup) -> Result<(), RestoreError> {
        let Some(repository) = working(&saved.root) else { return Ok(()) };
        let deadline = Deadline::after(limits::DETACHED_TIME);
        let in_the_way = |obstacle| RestoreError::InTheWay(repository.directory.join("index"), obstacle);
        let mut files = repository.staged(deadline).map_err(in_the_way)?;
        files.retain(|now| saved.staged.iter().any(|old| old.file.name == now.name && old.file != *now));
        let blobs: Vec<&str> = files.iter().map(|file| file.blob.as_str()).collect();
        if let Some(pack) = repository.pack(&blobs, &[], deadline).map_err(in_the_way)?
            && let Some(part) = backup.repository(&saved.root)
        {
            part.packs.push(self.store.add(&pack)?);
            part.staged.extend(files.into_iter().map(|file| SavedStaged { file, fate: Fate::Changed }));
        }
        Ok(())
    }

    /// Returns what was done, or could not be, in words.
    pub(super) fn restore_repository(&self, saved: &SavedRepository, id: &str) -> Result<Vec<String>, Obstacle> {
        let root = &*saved.root;
        let mut done = match (working(root), &saved.blueprint) {
            (Some(repository), _) => {
                self.unpack(root, &saved.packs)?;
                restore_references(&repository, &saved.references, id)?
            }
            (None, Some(blueprint)) => {
                self.rebuild(saved, blueprint, id)?;
                vec![format!("restored the repository {}", root.display())]
            }
            (None, None) => {
                let place = root.display();
                return Ok(vec![format!(
                    "{place} is no longer a repository; clone it there and restore again for the rest"
                )]);
            }
        };
        let mut entries = Vec::new();
        for SavedStaged { file, .. } in &saved.staged {
            entries.extend([format!("{} {}\t", file.mode, file.blob).as_bytes(), &file.name, b"\0"].concat());
            done.push(format!("staged {}", String::from_utf8_lossy(&file.name)));
        }
        if !entries.is_empty() {
            git(root, &["update-index", "--add", "--replace", "-z", "--index-info"], entries)?;
        }
        Ok(done)
    }

    fn unpack(&self, root: &Path, packs: &[Digest]) -> Result<(), Obstacle> {
        for pack in packs {
            git(root, &["unpack-objects", "-q"], fs::read(self.store.path(*pack))?)?;
        }
        Ok(())
    }

    /// Makes the repository again, and checks out the files that are missing.
    fn rebuild(&self, saved: &SavedRepository, blueprint: &Blueprint, id: &str) -> Result<(), Obstacle> {
        let root = &*saved.root;
        let config = fs::read(self.store.path(blueprint.config))?;
        let settings = String::from_utf8_lossy(&config).to_lowercase();
        let mut init = vec!["init", "--quiet"];
        for (setting, option) in
            [("objectformat = sha256", "--object-format=sha256"), ("refstorage = reftable", "--ref-format=reftable")]
        {
            if settings.contains(setting) {
                init.push(option);
            }
        }
        fs::create_dir_all(root)?;
        let separate = format!("--separate-git-dir={}", blueprint.directory.display());
        if *blueprint.directory != root.join(".git") {
            // git refuses to start from a `.git` file that names a missing directory.
            let _ = fs::remove_file(root.join(".git"));
            fs::create_dir_all(&blueprint.directory)?;
            init.push(&separate);
        }
        git(root, &init, Vec::new())?;
        let repository = Repository::at(root).ok_or_else(|| Obstacle::GitFailed("it made no repository".to_owned()))?;
        self.unpack(root, &saved.packs)?;
        let (heads, others): (Vec<_>, Vec<_>) =
            saved.references.iter().cloned().partition(|it| it.reference == Reference::Head);
        restore_references(&repository, &others, id)?;
        let branch = blueprint.head.trim().strip_prefix("ref: ").filter(|branch| !branch.ends_with("/.invalid"));
        match (branch, heads.first()) {
            (Some(branch), _) => git(root, &["symbolic-ref", "HEAD", branch], Vec::new())?,
            (None, Some(head)) => git(root, &["update-ref", "--no-deref", "HEAD", &head.commit], Vec::new())?,
            (None, None) => Vec::new(),
        };
        if !heads.is_empty() {
            git(root, &["read-tree", "HEAD"], Vec::new())?;
            git(root, &["checkout-index", "--all", "--quiet"], Vec::new())?;
        }
        // The settings come last, so that no program that they name has run.
        Ok(fs::write(repository.common.join("config"), config)?)
    }
}

/// A name that now stands for another commit is left alone, and the saved commit gets a name under `restored/`.
fn restore_references(repository: &Repository, saved: &[SavedReference], id: &str) -> Result<Vec<String>, Obstacle> {
    let tips = repository.tips(Deadline::after(limits::DETACHED_TIME))?;
    let now: Vec<(Reference, String)> = tips.local.into_iter().chain(tips.tags).collect();
    let mut done = Vec::new();
    // Stashes are listed from the newest on, and the last one to be stored becomes the newest.
    for SavedReference { reference, commit, .. } in saved.iter().rev() {
        if now.contains(&(reference.clone(), commit.clone())) {
            continue;
        }
        let (folder, kind, name) = match reference {
            Reference::Stash => {
                let text = git(&repository.root, &["cat-file", "commit", commit], Vec::new())?;
                let text = String::from_utf8_lossy(&text);
                let subject =
                    text.split_once("\n\n").and_then(|(_, message)| message.lines().next()).unwrap_or("restored");
                git(
                    &repository.root,
                    &["update-ref", "--create-reflog", "-m", subject, "refs/stash", commit],
                    Vec::new(),
                )?;
                done.push(format!("restored the stash \"{subject}\""));
                continue;
            }
            Reference::Head => ("heads", "branch", "detached"),
            Reference::Branch(name) => ("heads", "branch", name.as_str()),
            Reference::Tag(name) => ("tags", "tag", name.as_str()),
        };
        let create = |name: &str| {
            git(&repository.root, &["update-ref", &format!("refs/{folder}/{name}"), commit, ""], Vec::new())
        };
        if *reference != Reference::Head && create(name).is_ok() {
            done.push(format!("restored the {kind} {name}"));
            continue;
        }
        let other = format!("restored/{id}/{name}");
        if !now
            .iter()
            .any(|(reference, _)| matches!(reference, Reference::Branch(it) | Reference::Tag(it) if *it == other))
        {
            create(&other)?;
        }
        done.push(format!("restored the {kind} {name} as {other}"));
    }
    Ok(done)
}
