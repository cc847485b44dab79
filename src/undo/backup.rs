//! A backup: what one call changed or removed, as it was before.
//!
//! It is the file `backups/ID/manifest.json`, which is replaced in one step. Format 2 refers to contents in the store.
//! Format 1 has them beside the manifest, as `files/N`.

use std::collections::BTreeSet;
use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use super::Undo;
use super::snapshot::{Blueprint, Content, Entry};
use super::store::Digest;
use super::system_path::SystemPath;
use crate::state;
use crate::work::{Reference, Staged};

const VERSION: u32 = 2;

#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Backup {
    pub version: u32,
    pub id: String,
    /// When the call was about to run: RFC 3339, in UTC, to the microsecond.
    pub time: String,
    pub project: String,
    /// With credentials masked.
    pub call: String,
    pub files: Vec<SavedFile>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub folders: Vec<SavedFolder>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub repositories: Vec<SavedRepository>,
    /// What the call changed, or may have, that is not here.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub left_out: Vec<LeftOut>,
}

/// What happened to something that was saved.
#[derive(Clone, Copy, Debug, Default, Deserialize, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Fate {
    Deleted,
    Emptied,
    /// Put back to git's version.
    Reverted,
    Changed,
    /// The same contents are now at another path.
    Moved,
    /// A commit or a stash has it.
    KeptInGit,
    /// A backup of format 1 does not say.
    #[default]
    Saved,
}

impl Fate {
    /// Whether the work is gone, as opposed to edited or put away.
    pub fn is_loss(self) -> bool {
        matches!(self, Self::Deleted | Self::Emptied | Self::Reverted)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Deleted => "deleted",
            Self::Emptied => "emptied",
            Self::Reverted => "reverted",
            Self::Changed => "changed",
            Self::Moved => "moved",
            Self::KeptInGit => "kept in git",
            Self::Saved => "saved",
        }
    }
}

/// A file or a symbolic link.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct SavedFile {
    pub path: SystemPath,
    pub bytes: u64,
    /// Unix permission bits.
    pub mode: u32,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub link: Option<SystemPath>,
    /// Absent for a link, and in format 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub content: Option<Digest>,
    #[serde(default)]
    pub fate: Fate,
    /// Nobody is likely to miss it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub minor: bool,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct SavedFolder {
    pub path: SystemPath,
    pub mode: u32,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct SavedRepository {
    /// The top of the work tree.
    pub root: SystemPath,
    pub references: Vec<SavedReference>,
    pub staged: Vec<SavedStaged>,
    /// git packs with the objects that those need.
    pub packs: Vec<Digest>,
    /// Set if the repository has gone, and the packs hold all of it.
    pub blueprint: Option<Blueprint>,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct SavedReference {
    pub reference: Reference,
    pub commit: String,
    pub fate: Fate,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct SavedStaged {
    #[serde(flatten)]
    pub file: Staged,
    pub fate: Fate,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct LeftOut {
    pub path: SystemPath,
    pub why: String,
    /// `None` if it was not looked into, so that nobody knows.
    pub fate: Option<Fate>,
}

/// One thing that a backup holds, for showing to a person.
pub enum Item<'b> {
    File(&'b Path),
    Staged(PathBuf),
    Reference(&'b Reference),
    Repository(&'b Path),
}

impl Backup {
    /// An empty backup. Its id tells the time; `seed` makes it unique.
    pub fn new(time: SystemTime, seed: &str, project: &str, call: &str) -> Self {
        let time = humantime::format_rfc3339_micros(time).to_string();
        let stamp: String = time.chars().take(19).filter(|next| !"-:".contains(*next)).collect();
        let unique: String = Digest::of(format!("{time}{seed}").as_bytes()).hex().chars().take(6).collect();
        let (files, folders, repositories, left_out) = Default::default();
        let (id, project, call) = (format!("{}-{unique}", stamp.replace('T', "-")), project.into(), call.into());
        Self { version: VERSION, id, time, project, call, files, folders, repositories, left_out }
    }

    /// Adds an entry of a snapshot.
    pub fn push(&mut self, path: SystemPath, entry: &Entry, fate: Fate, minor: bool) {
        let (link, content) = match &entry.content {
            Content::File(digest) => (None, Some(*digest)),
            Content::Link(target) => (Some(target.clone()), None),
            Content::Folder => return self.folders.push(SavedFolder { path, mode: entry.mode }),
            Content::Unsaved(obstacle) => {
                let fate = if minor { Fate::Changed } else { fate };
                return self.left_out.push(LeftOut { path, why: obstacle.to_string(), fate: Some(fate) });
            }
        };
        self.files.push(SavedFile { path, bytes: entry.bytes, mode: entry.mode, link, content, fate, minor });
    }

    /// The part for a repository, which is added if there is none yet.
    pub fn repository(&mut self, root: &SystemPath) -> Option<&mut SavedRepository> {
        if !self.repositories.iter().any(|repository| repository.root == *root) {
            self.repositories.push(SavedRepository { root: root.clone(), ..SavedRepository::default() });
        }
        self.repositories.iter_mut().find(|repository| repository.root == *root)
    }

    /// Whether there is nothing to put back.
    pub fn is_empty(&self) -> bool {
        self.files.is_empty() && self.folders.is_empty() && self.repositories.is_empty()
    }

    /// Everything but its folders, each with its fate and whether it is minor.
    pub fn items(&self) -> Vec<(Item<'_>, Fate, bool)> {
        let mut items: Vec<_> = self.files.iter().map(|file| (Item::File(&file.path), file.fate, file.minor)).collect();
        let files: BTreeSet<&Path> = self.files.iter().map(|file| &*file.path).collect();
        for repository in &self.repositories {
            if repository.blueprint.is_some() {
                items.push((Item::Repository(&repository.root), Fate::Deleted, false));
                continue;
            }
            items.extend(
                repository.references.iter().map(|saved| (Item::Reference(&saved.reference), saved.fate, false)),
            );
            for saved in &repository.staged {
                if let Some(path) = saved.file.path(&repository.root)
                    && !files.contains(path.as_path())
                {
                    items.push((Item::Staged(path), saved.fate, false));
                }
            }
        }
        items
    }

    /// Takes out what `other` holds too.
    pub fn subtract(&mut self, other: &Self) {
        let paths = other.files.iter().map(|file| &file.path).chain(other.folders.iter().map(|folder| &folder.path));
        let paths: BTreeSet<&SystemPath> = paths.chain(other.left_out.iter().map(|left| &left.path)).collect();
        self.files.retain(|file| !paths.contains(&file.path));
        self.folders.retain(|folder| !paths.contains(&folder.path));
        self.left_out.retain(|left| !paths.contains(&left.path));
        for own in &mut self.repositories {
            for known in other.repositories.iter().filter(|known| known.root == own.root) {
                let is_known = |saved: &SavedReference| {
                    known.references.iter().any(|it| it.reference == saved.reference && it.commit == saved.commit)
                };
                own.references.retain(|saved| !is_known(saved));
                own.staged.retain(|saved| !known.staged.iter().any(|it| it.file == saved.file));
            }
        }
        self.repositories.retain(|own| !own.references.is_empty() || !own.staged.is_empty());
    }

    /// Adds what only `other` holds.
    pub fn absorb(&mut self, mut other: Self) {
        other.subtract(self);
        self.files.extend(other.files);
        self.folders.extend(other.folders);
        self.repositories.extend(other.repositories);
        self.left_out.extend(other.left_out);
    }

    /// The contents in the store that it refers to.
    pub fn digests(&self) -> impl Iterator<Item = Digest> {
        let of_git = self.repositories.iter().flat_map(|repository| {
            repository.packs.iter().copied().chain(repository.blueprint.as_ref().map(|blueprint| blueprint.config))
        });
        self.files.iter().filter_map(|file| file.content).chain(of_git)
    }
}

impl Undo {
    fn manifest(&self, id: &str) -> PathBuf {
        self.backups.join(id).join("manifest.json")
    }

    /// The backup with this id, if this version can read it.
    pub fn backup(&self, id: &str) -> Option<Backup> {
        let backup: Backup = serde_json::from_slice(&fs::read(self.manifest(id)).ok()?).ok()?;
        if backup.version <= VERSION && backup.id == id { Some(backup) } else { None }
    }

    /// The backups that this version can read, newest first.
    pub fn backups(&self) -> Vec<Backup> {
        let entries = fs::read_dir(&self.backups).into_iter().flatten().flatten();
        let mut backups: Vec<Backup> = entries.filter_map(|entry| self.backup(entry.file_name().to_str()?)).collect();
        backups.sort_by(|a, b| b.time.cmp(&a.time));
        backups
    }

    /// Whether a later release has written a backup in a format that this one does not know.
    pub(super) fn has_newer_backup(&self) -> bool {
        #[derive(Deserialize)]
        struct Versioned {
            version: u32,
        }
        let folders = fs::read_dir(&self.backups).into_iter().flatten().flatten();
        let mut manifests = folders.filter_map(|folder| fs::read(folder.path().join("manifest.json")).ok());
        manifests.any(|bytes| serde_json::from_slice(&bytes).is_ok_and(|it: Versioned| it.version > VERSION))
    }

    pub(super) fn write_backup(&self, backup: &Backup) -> io::Result<()> {
        state::write_private(&self.manifest(&backup.id), &serde_json::to_vec(backup)?)
    }

    /// The manifest goes first, so that a backup is never half there.
    pub(super) fn remove_backup(&self, id: &str) -> io::Result<()> {
        fs::remove_file(self.manifest(id))?;
        fs::remove_dir_all(self.backups.join(id))
    }

    /// Where the contents of the backup's file number `index` are kept.
    pub fn content_of(&self, backup: &Backup, index: usize) -> PathBuf {
        match backup.files.get(index).and_then(|file| file.content) {
            Some(digest) => self.store.path(digest),
            None => self.backups.join(&backup.id).join("files").join(index.to_string()),
        }
    }
}
