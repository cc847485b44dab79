//! What has happened to a snapshot's files.

use std::cell::Cell;
use std::collections::BTreeSet;
use std::fs::{self, Metadata};
use std::path::{Path, PathBuf};

use super::backup::{Backup, Fate, LeftOut};
use super::checkpoint::Checkpoint;
use super::compare_git::GitComparison;
use super::record::EVERY_STATUS;
use super::snapshot::{Content, Entry, Snapshot, Worth};
use super::store::{Digest, Store};
use super::system_path::SystemPath;
use crate::limits;
use crate::model::Filter;
use crate::work::{self, Deadline, Obstacle, Reach, Stamp, Survey};

/// An entry that no longer describes what is at its path.
pub struct Change<'s> {
    pub path: &'s SystemPath,
    pub entry: &'s Entry,
    pub fate: Fate,
}

/// A backup of what differs now. Once the deadline has passed, whatever is in doubt counts as changed.
pub fn changes(
    checkpoint: &Checkpoint,
    snapshot: &Snapshot,
    store: &Store,
    survey: &mut Survey,
    deadline: Deadline,
) -> Backup {
    let mut backup = checkpoint.empty_backup();
    let is_discarded = |path: &Path| checkpoint.discarded.iter().any(|place| path.starts_with(place));
    let mut changes = Vec::new();
    for (path, entry) in &snapshot.files {
        match fate(path, entry, deadline) {
            Some(Fate::Changed) if is_discarded(path) => changes.push(Change { path, entry, fate: Fate::Reverted }),
            Some(fate) => changes.push(Change { path, entry, fate }),
            None => {}
        }
    }
    let mut git = GitComparison::new(checkpoint, snapshot, store, deadline);
    git.references(&mut backup);
    git.staged(&mut backup);
    git.refine(&mut changes, survey);
    find_moved(&mut changes, checkpoint, snapshot, survey, deadline);

    // A folder that has gone is worth a backup only along with something else.
    let is_removed_folder = |change: &Change| change.entry.content == Content::Folder && change.fate == Fate::Deleted;
    if !backup.is_empty() || !changes.iter().all(is_removed_folder) {
        for Change { path, entry, fate } in changes {
            backup.push(path.clone(), entry, fate, entry.worth != Worth::Work);
        }
    }
    for (path, obstacle) in &snapshot.left_out {
        let is_gone = !matches!(obstacle, Obstacle::OutOfTime) && path.symlink_metadata().is_err();
        let fate = if is_gone && !path.ends_with(".git/index") { Some(Fate::Deleted) } else { None };
        backup.left_out.push(LeftOut { path: path.clone(), why: obstacle.to_string(), fate });
    }
    backup
}

fn fate(path: &Path, entry: &Entry, deadline: Deadline) -> Option<Fate> {
    let Ok(now) = path.symlink_metadata() else { return Some(Fate::Deleted) };
    if entry.stamp == Some(Stamp::of(&now)) || entry.worth == Worth::Bystander {
        return None;
    }
    let has_same_mode = now.is_symlink() || work::mode(&now) == entry.mode;
    if has_same_mode && is_intact(path, entry, &now, deadline) {
        None
    } else if now.is_file() && now.len() == 0 && entry.bytes > 0 {
        Some(Fate::Emptied)
    } else {
        Some(Fate::Changed)
    }
}

/// Whether the entry's contents are still at its path.
pub fn is_intact(path: &Path, entry: &Entry, now: &Metadata, deadline: Deadline) -> bool {
    let has_size = now.len() == entry.bytes || (entry.worth == Worth::Minor && now.len() > entry.bytes);
    match &entry.content {
        Content::File(digest) => {
            now.is_file()
                && has_size
                && !deadline.has_passed()
                && Digest::of_file(path, entry.bytes).is_ok_and(|own| own == *digest)
        }
        Content::Link(target) => fs::read_link(path).is_ok_and(|own| own == **target),
        Content::Folder => now.is_dir(),
        Content::Unsaved(_) => has_size && entry.stamp.is_none_or(|stamp| stamp.modified == Stamp::of(now).modified),
    }
}

/// Marks the deleted files whose contents have turned up at a new path.
fn find_moved(
    changes: &mut [Change],
    checkpoint: &Checkpoint,
    snapshot: &Snapshot,
    survey: &mut Survey,
    deadline: Deadline,
) {
    let is_missed = |change: &Change| change.fate == Fate::Deleted && change.entry.worth == Worth::Work;
    let sizes: BTreeSet<u64> =
        changes.iter().filter(|change| is_missed(change)).map(|change| change.entry.bytes).collect();
    if sizes.is_empty() {
        return;
    }
    let is_big = checkpoint.parts.iter().any(|part| part.is_big);
    let deadline = if is_big { deadline.min(Deadline::after(limits::HURRIED_TIME)) } else { deadline };
    let reach = Reach {
        filter: &Filter::default(),
        statuses: &EVERY_STATUS,
        ignored_entries: limits::IGNORED_ENTRIES,
        enters: &|_| true,
        deadline: &Cell::new(deadline),
    };
    let roots = checkpoint.parts.iter().filter_map(|part| part.root.as_ref());
    let mut arrivals: Vec<(PathBuf, Metadata)> = Vec::new();
    for place in checkpoint.written.iter().chain(roots) {
        match place.symlink_metadata() {
            Ok(metadata) if !metadata.is_dir() => arrivals.push((place.to_path_buf(), metadata)),
            _ => {
                arrivals.extend(survey.walk(place, &reach).files.into_iter().map(|found| (found.path, found.metadata)))
            }
        }
    }
    let (mut contents, mut inodes) = (BTreeSet::new(), BTreeSet::new());
    for (path, metadata) in arrivals {
        let stamp = Stamp::of(&metadata);
        inodes.insert((stamp.inode, stamp.modified));
        if metadata.is_file()
            && sizes.contains(&metadata.len())
            && !deadline.has_passed()
            && let Ok(digest) = Digest::of_file(&path, limits::WORK_FILE_BYTES)
            && snapshot.files.get(&path.into()).is_none_or(|entry| entry.content != Content::File(digest))
            && stamp.may_have_changed_since(checkpoint.taken)
        {
            contents.insert(digest);
        }
    }
    for change in changes.iter_mut().filter(|change| is_missed(change)) {
        let has_same_inode = change.entry.stamp.is_some_and(|stamp| inodes.contains(&(stamp.inode, stamp.modified)));
        if has_same_inode || matches!(change.entry.content, Content::File(digest) if contents.contains(&digest)) {
            change.fate = Fate::Moved;
        }
    }
}
