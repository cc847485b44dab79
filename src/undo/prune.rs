//! Keeping the store within its limits of age and size.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use super::Undo;
use super::backup::{Backup, LeftOut};
use super::checkpoint::{Checkpoint, Stage};
use super::snapshot::Snapshot;
use super::store::Digest;
use crate::limits;
use crate::state::{self, Sharing, is_older};
use crate::work::Deadline;

/// Pruning is due after this long, or after this many new bytes.
const INTERVAL: Duration = Duration::from_secs(6 * 60 * 60);
const GROWTH: u64 = 64 << 20;
/// A version of a file that a newer backup has another version of goes as if it were this many times as big.
const REPEATED: u64 = 16;
/// How long hooks are kept waiting for the store at a time.
const SWEEP_TIME: Duration = Duration::from_millis(300);

/// One content that backups refer to.
struct Stored {
    bytes: u64,
    /// How many backups are newer than the newest that holds it.
    age: usize,
    is_repeated: bool,
}

impl Stored {
    /// The heaviest goes first. Of sizes within a factor of two, that is the older.
    fn weight(&self) -> (Option<u32>, usize) {
        (self.bytes.saturating_mul(if self.is_repeated { REPEATED } else { 1 }).checked_ilog2(), self.age)
    }
}

fn files_in(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}

impl Undo {
    /// Its time is that of the last pruning.
    fn pruned_file(&self) -> PathBuf {
        self.checkpoints.join("pruned")
    }

    /// Counts what this process has stored, and says whether that or the time calls for pruning.
    pub(super) fn is_due_for_pruning(&self) -> bool {
        let file = self.checkpoints.join("growth");
        let growth = || fs::read_to_string(&file).ok().and_then(|text| text.parse::<u64>().ok()).unwrap_or(0);
        let growth = self.store.written().saturating_add(growth());
        if self.store.written() > 0 {
            let _ = state::write_private(&file, growth.to_string().as_bytes());
            if !self.pruned_file().exists() {
                let _ = state::write_private(&self.pruned_file(), b"");
            }
        }
        growth > GROWTH || is_older(&self.pruned_file(), INTERVAL)
    }

    /// Removes what is too old or too much, and what nothing refers to. The newest backup always stays whole.
    pub(super) fn prune(&self) -> io::Result<()> {
        // Pruning must go on even if a full disk refuses this.
        let _ = state::write_private(&self.pruned_file(), b"");
        let _ = fs::remove_file(self.checkpoints.join("growth"));
        {
            let _lock = self.store.lock(Sharing::Shared)?;
            self.expire_checkpoints();
            let mut backups = self.backups();
            let is_old = |backup: &Backup| {
                let time = humantime::parse_rfc3339(&backup.time).unwrap_or(SystemTime::now());
                time.elapsed().is_ok_and(|age| age > limits::BACKUP_AGE)
            };
            for old in backups.extract_if(1.min(backups.len()).., |backup| is_old(backup)) {
                self.remove_backup(&old.id)?;
            }
            self.evict(&mut backups)?;
        }
        while !self.sweep()? {
            std::thread::sleep(Duration::from_millis(20));
        }
        Ok(())
    }

    /// Ends the checkpoints of calls whose end was never reported. By now only outright losses are put down to them.
    fn expire_checkpoints(&self) {
        let files = Stage::ALL.into_iter().flat_map(|stage| self.checkpoint_files(stage));
        for file in files.filter(|file| is_older(file, limits::CHECKPOINT_AGE)) {
            if let Some(checkpoint) = Checkpoint::read(&file) {
                let mut changes = self.changes(&checkpoint, Deadline::after(limits::SETTLING_TIME));
                if changes.items().iter().any(|(_, fate, minor)| fate.is_loss() && !minor) {
                    changes.files.retain(|file| file.fate.is_loss());
                    let _ = self.keep(&changes);
                }
            }
            let _ = fs::remove_file(file);
        }
        for file in files_in(&self.checkpoints.join("latest")).filter(|file| is_older(file, limits::BACKUP_AGE)) {
            let _ = fs::remove_file(file);
        }
    }

    /// The contents to give up so that the rest fits: the big and the repeated first. The newest backup comes first.
    fn excess(&self, backups: &[Backup]) -> BTreeSet<Digest> {
        let mut contents = BTreeMap::<Digest, Stored>::new();
        let mut paths = BTreeSet::new();
        for (age, backup) in backups.iter().enumerate() {
            let newest_versions = backup.files.iter().filter(|file| paths.insert(&file.path));
            let newest: BTreeSet<Digest> = newest_versions.filter_map(|file| file.content).collect();
            for digest in backup.digests() {
                let bytes = || self.store.path(digest).metadata().map_or(0, |stored| stored.len());
                let stored =
                    contents.entry(digest).or_insert_with(|| Stored { bytes: bytes(), age, is_repeated: true });
                stored.is_repeated &= !newest.contains(&digest);
            }
        }
        let mut total: u64 = contents.values().map(|stored| stored.bytes).sum();
        let mut heaviest: Vec<(Digest, Stored)> = contents.into_iter().filter(|(_, stored)| stored.age > 0).collect();
        heaviest.sort_by_key(|(_, stored)| stored.weight());
        let mut excess = BTreeSet::new();
        while total > limits::BACKUPS_BYTES
            && let Some((digest, stored)) = heaviest.pop()
        {
            excess.insert(digest);
            total -= stored.bytes;
        }
        excess
    }

    /// Takes the excess out of the backups, which then say what they lack.
    fn evict(&self, backups: &mut [Backup]) -> io::Result<()> {
        let evicted = self.excess(backups);
        for backup in backups.iter_mut().filter(|backup| backup.digests().any(|digest| evicted.contains(&digest))) {
            let why = || "it was pruned to make room".to_owned();
            for file in backup.files.extract_if(.., |file| file.content.is_some_and(|it| evicted.contains(&it))) {
                backup.left_out.push(LeftOut { path: file.path, why: why(), fate: Some(file.fate) });
            }
            for repository in &mut backup.repositories {
                let config = repository.blueprint.as_ref().map(|blueprint| &blueprint.config);
                if repository.packs.iter().chain(config).any(|digest| evicted.contains(digest)) {
                    (repository.packs, repository.blueprint) = Default::default();
                    backup.left_out.push(LeftOut { path: repository.root.join(".git").into(), why: why(), fate: None });
                }
            }
            if backup.is_empty() { self.remove_backup(&backup.id)? } else { self.write_backup(backup)? }
        }
        Ok(())
    }

    /// Removes contents that nothing refers to, for a short while. Returns whether that was all of them.
    fn sweep(&self) -> io::Result<bool> {
        let _lock = self.store.lock(Sharing::Alone)?;
        let Some(wanted) = self.referenced() else { return Ok(true) };
        let deadline = Deadline::after(SWEEP_TIME);
        for file in files_in(&self.store.files()) {
            let digest = file.file_name().and_then(|name| Digest::parse(name.to_str()?));
            if digest.is_none_or(|digest| !wanted.contains(&digest)) {
                fs::remove_file(file)?;
                if deadline.has_passed() {
                    return Ok(false);
                }
            }
        }
        Ok(true)
    }

    /// `None` if a newer release has written a backup, which may refer to anything.
    fn referenced(&self) -> Option<BTreeSet<Digest>> {
        if self.has_newer_backup() {
            return None;
        }
        let checkpoints = Stage::ALL.into_iter().flat_map(|stage| self.checkpoints_at(stage));
        let parts = checkpoints.flat_map(|checkpoint| checkpoint.parts).map(|part| part.snapshot);
        let latest = files_in(&self.checkpoints.join("latest")).filter_map(|file| self.latest_in(&file)?.digest);
        let snapshots: BTreeSet<Digest> = parts.chain(latest).collect();
        let mut wanted = snapshots.clone();
        wanted.extend(snapshots.iter().filter_map(|it| Snapshot::load(&self.store, *it)).flat_map(|it| it.digests()));
        wanted.extend(self.backups().iter().flat_map(Backup::digests));
        Some(wanted)
    }
}
