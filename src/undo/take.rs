//! Taking a checkpoint before a call.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::Undo;
use super::checkpoint::{Call, Checkpoint, Part, Settled, Stage};
use super::record::Recorder;
use super::record_project::Hurry;
use super::record_target::Target;
use super::snapshot::{Content, Snapshot, Worth};
use super::store::Digest;
use super::system_path::SystemPath;
use crate::limits;
use crate::state::{self, Sharing};
use crate::work::{Deadline, Obstacle, Survey};

/// What to save.
#[derive(Default)]
pub struct Wanted {
    /// Projects in which anything might change.
    pub roots: Vec<PathBuf>,
    pub targets: Vec<Target>,
    /// Every path that the call is known to write, whether or not anything is there.
    pub written: Vec<PathBuf>,
}

#[derive(Default)]
pub struct Taken {
    /// The id that the backup will have. `None` if there was nothing to save.
    pub id: Option<String>,
    /// The files of work that were saved among the targets.
    pub saved: Vec<PathBuf>,
    /// Work that the call is known to destroy and that could not be saved.
    pub unsaved: Vec<(PathBuf, Obstacle)>,
    /// What earlier calls, whose ends were not reported, turned out to change.
    pub earlier: Vec<Settled>,
}

/// A project's newest snapshot.
#[derive(Default)]
pub(super) struct Latest {
    pub digest: Option<Digest>,
    pub snapshot: Snapshot,
}

impl Undo {
    /// Saves what is wanted, and settles the checkpoints that the project's earlier calls have left open.
    pub fn take(&self, call: Call, wanted: &Wanted) -> io::Result<Taken> {
        let (deadline, hurry) = (Deadline::after(limits::CHECKPOINT_TIME), Deadline::after(limits::HURRIED_TIME));
        let lock = self.store.lock(Sharing::Shared)?;
        let open = self.park_open(&call.project);
        let (mut survey, mut taken) = (self.survey(Path::new(&call.project)), Taken::default());
        let discarded = wanted.targets.iter().filter(|target| target.is_discarded);
        let mut checkpoint = Checkpoint {
            call,
            taken: SystemTime::now(),
            parts: Vec::new(),
            discarded: discarded.map(|target| target.path.as_path().into()).collect(),
            written: wanted.written.iter().map(|path| path.as_path().into()).collect(),
        };
        // The targets go first, since they are what is certain to change.
        let named = self.record_targets(&wanted.targets, &mut survey, deadline, &mut taken)?;
        for root in &wanted.roots {
            checkpoint.parts.push(self.record_project(root, &mut survey, deadline, Some(hurry))?);
        }
        checkpoint.parts.extend(named);
        if !checkpoint.parts.is_empty() {
            checkpoint.write(&self.checkpoint_file(Stage::Open, &checkpoint.call.key))?;
            if open.iter().any(|earlier| earlier.call.key == checkpoint.call.key) {
                let _ = fs::remove_file(self.checkpoint_file(Stage::Parked, &checkpoint.call.key));
            }
            taken.id = Some(checkpoint.empty_backup().id);
        }
        // Where the snapshots are the same, nothing has changed in between.
        let changed = open.into_iter().filter(|earlier| earlier.parts != checkpoint.parts).collect();
        let time = if checkpoint.is_finished() { limits::SETTLING_TIME } else { limits::HURRIED_SAVING_TIME };
        taken.earlier = self.settle_early(changed, Deadline::after(time));
        drop(lock);
        if self.is_due_for_pruning() || !checkpoint.is_finished() {
            self.start_tending();
        }
        Ok(taken)
    }

    /// What [`Self::take`] would have had to save, for when it has failed with `error`.
    pub fn without_store(&self, wanted: &Wanted, project: &Path, error: &io::Error) -> Taken {
        let (mut survey, nothing) = (self.survey(project), Snapshot::default());
        let mut recorder = Recorder::new(&self.store, &mut survey, &nothing, Deadline::after(limits::SETTLING_TIME));
        recorder.failure = Some(Obstacle::System(error.to_string()));
        wanted.targets.iter().for_each(|target| recorder.target(target));
        Taken { unsaved: recorder.unsaved, ..Taken::default() }
    }

    fn record_targets(
        &self,
        targets: &[Target],
        survey: &mut Survey,
        deadline: Deadline,
        taken: &mut Taken,
    ) -> io::Result<Option<Part>> {
        let folder = targets.iter().find(|target| target.contents.is_some() && target.path.is_dir());
        let repository = folder.and_then(|target| survey.repository_of(&target.path));
        let earlier = repository.map(|repository| self.latest(&repository.root)).unwrap_or_default();
        let mut recorder = Recorder::new(&self.store, survey, &earlier.snapshot, deadline);
        targets.iter().for_each(|target| recorder.target(target));
        let Recorder { snapshot, unsaved, .. } = recorder;
        taken.unsaved = unsaved;
        for (path, entry) in &snapshot.files {
            if entry.worth == Worth::Work && matches!(entry.content, Content::File(_) | Content::Link(_)) {
                taken.saved.push(path.to_path_buf());
            }
        }
        if snapshot.is_empty() {
            return Ok(None);
        }
        Ok(Some(Part { root: None, snapshot: snapshot.save(&self.store)?, is_finished: true, is_big: false }))
    }

    /// Snapshots a project, and makes that its newest snapshot if there was time to finish. The store must be locked.
    pub(super) fn record_project(
        &self,
        root: &Path,
        survey: &mut Survey,
        deadline: Deadline,
        hurry: Option<Deadline>,
    ) -> io::Result<Part> {
        let latest = self.latest(root);
        let mut recorder = Recorder::new(&self.store, survey, &latest.snapshot, deadline);
        let recent = || self.recently_written(root);
        let is_big = recorder.project(root, hurry.map(|deadline| Hurry { deadline, recent: &recent }));
        let is_finished = hurry.is_none() || !recorder.ran_out_of_time();
        let digest = match latest.digest {
            Some(digest) if recorder.snapshot == latest.snapshot => digest,
            _ => recorder.snapshot.save(&self.store)?,
        };
        if is_finished && latest.digest != Some(digest) {
            state::write_private(&self.project_file(root, "latest"), digest.hex().as_bytes())?;
        }
        if is_big && !self.project_file(root, "recent").exists() {
            state::write_private(&self.project_file(root, "recent"), b"")?;
        }
        Ok(Part { root: Some(root.into()), snapshot: digest, is_finished, is_big })
    }

    /// A file of one kind that is kept for each project.
    pub(super) fn project_file(&self, root: &Path, kind: &str) -> PathBuf {
        self.checkpoints.join(kind).join(Digest::of(root.as_os_str().as_encoded_bytes()).hex())
    }

    pub(super) fn latest_in(&self, file: &Path) -> Option<Latest> {
        let digest = Digest::parse(&fs::read_to_string(file).ok()?)?;
        Some(Latest { digest: Some(digest), snapshot: Snapshot::load(&self.store, digest)? })
    }

    fn latest(&self, root: &Path) -> Latest {
        self.latest_in(&self.project_file(root, "latest")).unwrap_or_default()
    }

    /// Remembers, for a big project only, that these paths are about to be written. Its next checkpoints start there.
    pub fn note_writes(&self, root: &Path, paths: &[PathBuf]) {
        let Ok(mut file) = fs::File::options().append(true).open(self.project_file(root, "recent")) else { return };
        let inside = paths.iter().filter(|path| path.starts_with(root));
        let names: Vec<&[u8]> = inside.flat_map(|path| [path.as_os_str().as_encoded_bytes(), b"\0"]).collect();
        let _ = file.write_all(&names.concat());
    }

    /// The newest first. The list is cut back to its limit here.
    fn recently_written(&self, root: &Path) -> Vec<PathBuf> {
        let file = self.project_file(root, "recent");
        let bytes = fs::read(&file).unwrap_or_default();
        let mut names: Vec<&[u8]> = bytes.split_inclusive(|byte| *byte == 0).collect();
        if names.len() > 2 * limits::RECENT_WRITES {
            names = names.split_off(names.len() - limits::RECENT_WRITES);
            let _ = state::write_private(&file, &names.concat());
        }
        let paths = names.iter().rev().filter_map(|name| SystemPath::from_bytes(name.strip_suffix(b"\0")?));
        paths.map(|path| path.to_path_buf()).collect()
    }
}
