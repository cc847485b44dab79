//! What a checkpoint can tell a rule about the call that it was taken for.

use std::cell::Cell;
use std::path::{Path, PathBuf};

use super::Undo;
use super::snapshot::{Content, Snapshot};
use super::store::Digest;
use super::system_path::SystemPath;
use crate::limits;
use crate::model::{Filter, GitStatus};
use crate::work::{Deadline, Found, Reach, Stamp};

fn saved(snapshot: &Snapshot, file: &Path) -> Option<Digest> {
    match snapshot.files.get(&SystemPath::from(file))?.content {
        Content::File(digest) => Some(digest),
        _ => None,
    }
}

impl Undo {
    /// The files that have been written since a call's checkpoint, and that git does not have as they are.
    pub fn written_since(&self, key: &str) -> Vec<PathBuf> {
        let Some((_, checkpoint)) = self.waiting(key) else { return Vec::new() };
        let (before, mut survey) = (self.snapshot_of(&checkpoint), self.survey(Path::new(&checkpoint.call.project)));
        let reach = Reach {
            filter: &Filter::default(),
            statuses: &[GitStatus::Changed, GitStatus::Untracked],
            ignored_entries: 0,
            enters: &|repository| !repository.is_linked_worktree(),
            deadline: &Cell::new(Deadline::after(limits::SETTLING_TIME)),
        };
        let is_as_saved = |file: &Path| {
            saved(&before, file)
                .is_some_and(|digest| std::fs::read(file).is_ok_and(|bytes| Digest::of(&bytes) == digest))
        };
        let is_written = |found: &Found| {
            found.metadata.is_file()
                && !found.is_minor
                && Stamp::of(&found.metadata).may_have_changed_since(checkpoint.taken)
                && !found.is_unchanged()
                && !is_as_saved(&found.path)
        };
        let roots = checkpoint.parts.iter().filter_map(|part| part.root.as_ref());
        roots.flat_map(|root| survey.walk(root, &reach).files).filter(is_written).map(|found| found.path).collect()
    }

    /// What a call's checkpoint holds for a file.
    pub fn content_before(&self, key: &str, file: &Path) -> Option<Vec<u8>> {
        self.store.read(saved(&self.snapshot_of(&self.waiting(key)?.1), file)?)
    }
}
