//! The work under some paths at one moment.

use std::collections::BTreeMap;
use std::io;

use serde::{Deserialize, Serialize};

use super::store::{Digest, Store};
use super::system_path::SystemPath;
use crate::work::{Obstacle, Reference, Staged, Stamp};

#[derive(Clone, Default, Deserialize, PartialEq, Serialize)]
pub struct Snapshot {
    pub files: BTreeMap<SystemPath, Entry>,
    /// Files whose metadata differs from the index and whose contents do not, each with its blob. This saves reading them.
    pub unchanged: BTreeMap<SystemPath, (Stamp, String)>,
    /// By the top of the work tree.
    pub histories: BTreeMap<SystemPath, History>,
    pub stagings: BTreeMap<SystemPath, Staging>,
    /// What could not be looked into.
    pub left_out: BTreeMap<SystemPath, Obstacle>,
}

#[derive(Clone, Deserialize, PartialEq, Serialize)]
pub struct Entry {
    pub content: Content,
    pub bytes: u64,
    pub mode: u32,
    /// `None` if the file had changed too recently for its metadata to be relied on.
    pub stamp: Option<Stamp>,
    pub worth: Worth,
    pub in_git: InGit,
}

#[derive(Clone, Deserialize, PartialEq, Serialize)]
pub enum Content {
    File(Digest),
    Link(SystemPath),
    Folder,
    Unsaved(Obstacle),
}

/// Which changes to a file matter, from the least to the most.
#[derive(Clone, Copy, Deserialize, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub enum Worth {
    /// It is in a work tree that someone else may be working in, so only its removal is put down to the call.
    Bystander,
    /// As with a log: growing is no change, and nobody is told of any other.
    Minor,
    Work,
}

/// What git had of a file.
#[derive(Clone, Deserialize, PartialEq, Serialize)]
pub enum InGit {
    Nothing,
    /// This blob was in the index.
    Indexed(String),
    /// The index was not read, so the file may be just as it was committed.
    NotAsked,
}

/// A repository's branches and stashes.
#[derive(Clone, Default, Deserialize, PartialEq, Serialize)]
pub struct History {
    /// The git directory that its work trees share.
    pub common: SystemPath,
    pub stamps: Option<Vec<Stamp>>,
    pub tips: Vec<(Reference, String)>,
    /// Each pack adds to those before it. Together they hold the commits that no remote has.
    pub packs: Vec<Digest>,
    /// Set if the packs hold all of the history.
    pub blueprint: Option<Blueprint>,
    /// Why the packs lack commits that exist nowhere else.
    pub gap: Option<Obstacle>,
}

/// What it takes, besides the commits, to make a repository again.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
pub struct Blueprint {
    /// Its git directory.
    pub directory: SystemPath,
    /// The text of `HEAD`.
    pub head: String,
    pub config: Digest,
}

/// A work tree's staged content.
#[derive(Clone, Deserialize, PartialEq, Serialize)]
pub struct Staging {
    pub index: Option<Stamp>,
    /// The references' stamps, which stand for HEAD.
    pub references: Option<Vec<Stamp>>,
    pub files: Vec<Staged>,
    pub pack: Option<Digest>,
}

impl History {
    pub fn head(&self) -> Option<&str> {
        self.tips.iter().find(|(reference, _)| *reference == Reference::Head).map(|(_, commit)| commit.as_str())
    }
}

impl Snapshot {
    pub fn load(store: &Store, digest: Digest) -> Option<Self> {
        postcard::from_bytes(&store.read(digest)?).ok()
    }

    pub fn save(&self, store: &Store) -> io::Result<Digest> {
        store.add(&postcard::to_stdvec(self).map_err(io::Error::other)?)
    }

    pub fn is_empty(&self) -> bool {
        self.files.is_empty() && self.histories.is_empty() && self.stagings.is_empty()
    }

    /// Adds what only `other` has. Of two entries for one file, the one that was saved, and then the worthier, stays.
    pub fn absorb(&mut self, other: Self) {
        let rank = |entry: &Entry| (!matches!(entry.content, Content::Unsaved(_)), entry.worth);
        for (path, entry) in other.files {
            if self.files.get(&path).is_none_or(|own| rank(&entry) > rank(own)) {
                self.files.insert(path, entry);
            }
        }
        for (root, history) in other.histories {
            self.histories.entry(root).or_insert(history);
        }
        for (root, staging) in other.stagings {
            self.stagings.entry(root).or_insert(staging);
        }
        self.left_out.extend(other.left_out);
    }

    /// The contents that it refers to.
    pub fn digests(&self) -> Vec<Digest> {
        let mut digests = Vec::new();
        for entry in self.files.values() {
            if let Content::File(digest) = entry.content {
                digests.push(digest);
            }
        }
        for history in self.histories.values() {
            digests.extend(&history.packs);
            digests.extend(history.blueprint.as_ref().map(|blueprint| blueprint.config));
        }
        digests.extend(self.stagings.values().filter_map(|staging| staging.pack));
        digests
    }
}
