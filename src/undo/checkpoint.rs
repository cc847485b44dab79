//! A checkpoint waits for its call to end, and is then settled.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use super::Undo;
use super::backup::Backup;
use super::compare;
use super::snapshot::Snapshot;
use super::store::Digest;
use super::system_path::SystemPath;
use crate::limits;
use crate::state::{self, Sharing};
use crate::work::Deadline;

/// The call that a checkpoint is for.
#[derive(Clone, Deserialize, Serialize)]
pub struct Call {
    /// The same before and after the call, and different for any other.
    pub key: String,
    pub session: String,
    pub project: String,
    pub tool: String,
    /// What it does, with credentials masked.
    pub text: String,
    /// The ids of the rules that asked for the checkpoint.
    pub rules: Vec<String>,
}

#[derive(Deserialize, Serialize)]
pub struct Checkpoint {
    pub call: Call,
    pub taken: SystemTime,
    pub parts: Vec<Part>,
    /// Paths where git is known to put its own version.
    pub discarded: Vec<SystemPath>,
    /// Paths that the call is known to write, where a file that has gone may turn up.
    pub written: Vec<SystemPath>,
}

#[derive(Clone, Deserialize, PartialEq, Serialize)]
pub struct Part {
    /// The project that it covers, or `None` for the call's named targets.
    pub root: Option<SystemPath>,
    pub snapshot: Digest,
    pub is_finished: bool,
    pub is_big: bool,
}

/// Where a checkpoint waits. It moves on by being renamed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Stage {
    /// The next hook that takes a checkpoint settles it, unless its own call ends first.
    Open,
    /// It has been settled once, but its call may still be running. `restore` and the call's end settle it again.
    Parked,
    /// Its call has ended, and its snapshots are not finished.
    Ended,
}

impl Stage {
    pub const ALL: [Self; 3] = [Self::Open, Self::Parked, Self::Ended];
}

/// What a call turned out to change, as far as that is news.
pub struct Settled {
    pub call: Call,
    pub backup: Backup,
}

impl Checkpoint {
    pub fn read(file: &Path) -> Option<Self> {
        postcard::from_bytes(&fs::read(file).ok()?).ok()
    }

    pub fn write(&self, file: &Path) -> io::Result<()> {
        state::write_private(file, &postcard::to_stdvec(self).map_err(io::Error::other)?)
    }

    pub fn is_finished(&self) -> bool {
        self.parts.iter().all(|part| part.is_finished)
    }

    /// The backup that it becomes, as yet empty.
    pub fn empty_backup(&self) -> Backup {
        Backup::new(self.taken, &self.call.key, &self.call.project, &self.call.text)
    }
}

impl Undo {
    fn stage_folder(&self, stage: Stage) -> PathBuf {
        self.checkpoints.join(match stage {
            Stage::Open => "open",
            Stage::Parked => "parked",
            Stage::Ended => "ended",
        })
    }

    pub(super) fn checkpoint_file(&self, stage: Stage, key: &str) -> PathBuf {
        self.stage_folder(stage).join(Digest::of(key.as_bytes()).hex())
    }

    pub(super) fn checkpoint_files(&self, stage: Stage) -> Vec<PathBuf> {
        fs::read_dir(self.stage_folder(stage)).into_iter().flatten().flatten().map(|entry| entry.path()).collect()
    }

    pub(super) fn checkpoints_at(&self, stage: Stage) -> impl Iterator<Item = Checkpoint> {
        self.checkpoint_files(stage).into_iter().filter_map(|file| Checkpoint::read(&file))
    }

    /// Returns whether this process moved it, so that of several hooks only one goes on with it.
    fn move_checkpoint(&self, key: &str, from: Stage, to: Stage) -> bool {
        let rename = || fs::rename(self.checkpoint_file(from, key), self.checkpoint_file(to, key));
        rename().or_else(|_| state::make_private_directory(&self.stage_folder(to)).and_then(|()| rename())).is_ok()
    }

    /// Parks the project's open checkpoints, and returns them.
    pub(super) fn park_open(&self, project: &str) -> Vec<Checkpoint> {
        let own = self.checkpoints_at(Stage::Open).filter(|checkpoint| checkpoint.call.project == project);
        own.filter(|checkpoint| self.move_checkpoint(&checkpoint.call.key, Stage::Open, Stage::Parked)).collect()
    }

    /// The checkpoint of a call whose end has not been reported.
    pub(super) fn waiting(&self, key: &str) -> Option<(Stage, Checkpoint)> {
        let find = |stage| Some((stage, Checkpoint::read(&self.checkpoint_file(stage, key))?));
        find(Stage::Open).or_else(|| find(Stage::Parked))
    }

    /// Whether [`Self::settle`] has anything to do for this call.
    pub fn is_waiting(&self, key: &str) -> bool {
        [Stage::Open, Stage::Parked].into_iter().any(|stage| self.checkpoint_file(stage, key).exists())
    }

    /// All of a checkpoint's snapshots as one.
    pub(super) fn snapshot_of(&self, checkpoint: &Checkpoint) -> Snapshot {
        let mut all = Snapshot::default();
        for snapshot in checkpoint.parts.iter().filter_map(|part| Snapshot::load(&self.store, part.snapshot)) {
            all.absorb(snapshot);
        }
        all
    }

    /// What differs between a checkpoint and the files as they are. The store must be locked.
    pub(super) fn changes(&self, checkpoint: &Checkpoint, deadline: Deadline) -> Backup {
        let all = self.snapshot_of(checkpoint);
        compare::changes(checkpoint, &all, &self.store, &mut self.survey(Path::new(&checkpoint.call.project)), deadline)
    }

    /// Adds changes to their backup, and returns those that it did not hold yet. The store must be locked.
    pub(super) fn keep(&self, changes: &Backup) -> io::Result<Backup> {
        let (mut whole, mut news) = (changes.clone(), changes.clone());
        if changes.is_empty() {
            return Ok(news);
        }
        if let Some(known) = self.backup(&changes.id) {
            news.subtract(&known);
            whole.absorb(known);
        }
        if !news.is_empty() {
            self.write_backup(&whole)?;
        }
        Ok(news)
    }

    /// Settles checkpoints whose calls may not have ended. The store must be locked.
    pub(super) fn settle_early(&self, checkpoints: Vec<Checkpoint>, deadline: Deadline) -> Vec<Settled> {
        let settle = |checkpoint: Checkpoint| {
            let backup = self.keep(&self.changes(&checkpoint, deadline)).ok()?;
            Some(Settled { call: checkpoint.call, backup })
        };
        checkpoints.into_iter().filter_map(settle).collect()
    }

    /// Settles the project's open checkpoints, for calls whose end is not reported under their own keys.
    pub fn settle_open(&self, project: &str) -> Vec<Settled> {
        let open = self.park_open(project);
        match open.first().map(|_| self.store.lock(Sharing::Shared)) {
            Some(Ok(_lock)) => self.settle_early(open, Deadline::after(limits::SETTLING_TIME)),
            _ => Vec::new(),
        }
    }

    /// Settles every checkpoint, so that the backups are up to date.
    pub fn settle_all(&self) -> io::Result<Vec<Settled>> {
        let waiting: Vec<Checkpoint> = Stage::ALL.into_iter().flat_map(|stage| self.checkpoints_at(stage)).collect();
        let mut settled = Vec::new();
        if !waiting.is_empty() {
            let _lock = self.store.lock(Sharing::Shared)?;
            for checkpoint in waiting {
                let backup = self.keep(&self.changes(&checkpoint, Deadline::after(limits::DETACHED_TIME)))?;
                settled.push(Settled { call: checkpoint.call, backup });
            }
        }
        Ok(settled)
    }

    /// Settles the checkpoint of a call that has ended, if it has one. `lingers` says that it left something running.
    pub fn settle(&self, key: &str, lingers: impl FnOnce() -> bool) -> io::Result<Option<Settled>> {
        let Some((stage, checkpoint)) = self.waiting(key) else { return Ok(None) };
        let lock = self.store.lock(Sharing::Shared)?;
        let backup = self.changes(&checkpoint, Deadline::after(limits::SETTLING_TIME));
        self.keep(&backup)?;
        if lingers() {
            self.move_checkpoint(key, stage, Stage::Open);
        } else if checkpoint.is_finished() {
            let _ = fs::remove_file(self.checkpoint_file(stage, key));
        } else {
            self.move_checkpoint(key, stage, Stage::Ended);
        }
        drop(lock);
        for root in checkpoint.parts.iter().filter(|part| part.is_big).filter_map(|part| part.root.as_ref()) {
            self.refresh_later(root);
        }
        Ok(Some(Settled { call: checkpoint.call, backup }))
    }
}
