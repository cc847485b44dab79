//! Undo: a checkpoint before a call, a backup of what the call then changed, and putting that back.
//!
//! A *snapshot* records the work under some paths, with the contents in the *store*. A *checkpoint* ties snapshots to
//! one call. *Settling* compares a checkpoint with the files as they are; what differs becomes a *backup*.

mod backup;
mod checkpoint;
mod compare;
mod compare_git;
mod edits;
mod prune;
mod record;
mod record_git;
mod record_project;
mod record_target;
mod restore;
mod restore_git;
mod snapshot;
mod store;
mod system_path;
mod take;
mod tend;

use std::path::{Path, PathBuf};

pub use backup::{Backup, Fate, Item};
pub use checkpoint::{Call, Settled};
pub use record_target::Target;
pub use restore::Source;
pub use snapshot::Snapshot;
use store::Store;
pub use take::Wanted;

use crate::host::Site;
use crate::state;
use crate::work::Survey;

/// The checkpoints and backups in one state directory.
pub struct Undo {
    backups: PathBuf,
    checkpoints: PathBuf,
    store: Store,
}

impl Undo {
    /// Touches nothing until it is used.
    pub fn of(site: &Site) -> Self {
        let state = state::directory(site);
        let backups = state.join("backups");
        Self { store: Store::new(backups.join("store")), checkpoints: state.join("checkpoints"), backups }
    }

    /// A survey that keeps out of the state directory, which would otherwise be saved into itself.
    fn survey(&self, project: &Path) -> Survey {
        let state = self.backups.parent().unwrap_or(&self.backups);
        Survey::new(project.to_owned(), dunce::canonicalize(state).unwrap_or_else(|_| state.to_owned()))
    }
}
