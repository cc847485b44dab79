//! What is done in a detached process, one at a time: finishing the checkpoints of big projects, and pruning.

use std::fs;
use std::io;
use std::path::Path;
use std::time::SystemTime;

use super::Undo;
use super::checkpoint::{Checkpoint, Part, Stage};
use super::snapshot::Snapshot;
use super::system_path::SystemPath;
use crate::host::process;
use crate::limits;
use crate::state::{self, Sharing};
use crate::work::{Deadline, Obstacle, Repository};

impl Undo {
    /// Has a big project's newest snapshot made again, so that its next checkpoint knows where the work is.
    pub(super) fn refresh_later(&self, root: &Path) {
        if state::write_private(&self.project_file(root, "stale"), root.as_os_str().as_encoded_bytes()).is_ok() {
            self.start_tending();
        }
    }

    /// Gets ready for the first checkpoint in a project, if it is big.
    pub fn prepare(&self, root: &Path) {
        if Repository::at(root).is_some_and(|repository| repository.tracked_files() > limits::BIG_REPOSITORY) {
            self.refresh_later(root);
        }
    }

    fn tending_lock(&self) -> io::Result<fs::File> {
        state::lock(&self.checkpoints, "tend", Sharing::AloneIfFree)
    }

    /// Starts `hookguard tend`, unless it is running. If it cannot start, the next checkpoint tries again.
    pub(super) fn start_tending(&self) {
        if self.tending_lock().is_ok() {
            let _ =
                process::detached_self().and_then(|mut tend| tend.arg("tend").current_dir(&self.checkpoints).spawn());
        }
    }

    /// Finishes checkpoints and prunes, until there is nothing left to do or another process is doing it.
    pub fn tend(&self) -> io::Result<()> {
        let mut may_prune = true;
        // Looking again once the lock is free catches a hook that found it taken a moment before.
        while may_prune || !self.waiting_roots().is_empty() {
            let _alone = state::lock(&self.checkpoints, "tend", Sharing::Alone)?;
            for root in self.waiting_roots() {
                self.finish(&root)?;
            }
            if std::mem::take(&mut may_prune) && self.is_due_for_pruning() {
                self.prune()?;
            }
        }
        Ok(())
    }

    fn unfinished(&self) -> impl Iterator<Item = (Stage, Checkpoint)> {
        let all = Stage::ALL.into_iter().flat_map(|stage| self.checkpoints_at(stage).map(move |it| (stage, it)));
        all.filter(|(_, checkpoint)| !checkpoint.is_finished())
    }

    fn waiting_roots(&self) -> Vec<SystemPath> {
        let marks = fs::read_dir(self.checkpoints.join("stale")).into_iter().flatten().flatten();
        let marked = marks.filter_map(|mark| {
            SystemPath::from_bytes(&fs::read(mark.path()).ok()?)
                .filter(|root| self.project_file(root, "stale") == mark.path())
        });
        let parts = self.unfinished().flat_map(|(_, checkpoint)| checkpoint.parts);
        let mut roots: Vec<_> =
            parts.filter(|part| !part.is_finished).filter_map(|part| part.root).chain(marked).collect();
        roots.sort();
        roots.dedup();
        roots
    }

    /// Snapshots a project at leisure, and completes the checkpoints that were waiting for that.
    fn finish(&self, root: &SystemPath) -> io::Result<()> {
        let _lock = self.store.lock(Sharing::Shared)?;
        let _ = fs::remove_file(self.project_file(root, "stale"));
        let (started, deadline) = (SystemTime::now(), Deadline::after(limits::DETACHED_TIME));
        let whole = self.record_project(root, &mut self.survey(root), deadline, None)?;
        let is_waiting = |part: &Part| !part.is_finished && part.root.as_ref() == Some(root);
        for (stage, mut checkpoint) in self.unfinished() {
            // A later checkpoint needs a later look. One from the future is a sign of a clock that was set back.
            if checkpoint.taken > started && checkpoint.taken <= SystemTime::now() {
                continue;
            }
            for part in checkpoint.parts.iter_mut().filter(|part| is_waiting(part)) {
                let mut snapshot = Snapshot::load(&self.store, part.snapshot).unwrap_or_default();
                snapshot.left_out.retain(|_, obstacle| !matches!(obstacle, Obstacle::OutOfTime | Obstacle::GitSlow));
                snapshot.absorb(Snapshot::load(&self.store, whole.snapshot).unwrap_or_default());
                *part = Part { snapshot: snapshot.save(&self.store)?, ..whole.clone() };
            }
            let file = self.checkpoint_file(stage, &checkpoint.call.key);
            if stage == Stage::Ended && checkpoint.is_finished() {
                self.keep(&self.changes(&checkpoint, deadline))?;
                fs::remove_file(file)?;
            } else if Checkpoint::read(&file).is_some_and(|now| now.taken == checkpoint.taken) {
                checkpoint.write(&file)?;
            }
        }
        Ok(())
    }
}
