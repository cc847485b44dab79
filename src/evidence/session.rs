//! What has happened before this event: permits, the session's memory, and changes to files.

use std::hash::{DefaultHasher, Hash, Hasher};

use super::Evidence;
use crate::host::{Place, System, git};
use crate::model::Request;
use crate::state::permits;
use crate::state::session::{self, Fingerprint, Memory};
use crate::undo::Undo;
use crate::work::{Deadline, Survey};
use crate::{limits, path};

impl Evidence<'_> {
    /// Whether the user has lifted this rule in this project.
    pub fn is_permitted(&self, rule: &str) -> bool {
        self.permits.as_ref().is_some_and(|known| known.get_or_init(|| permits::current(self.site)).contains_key(rule))
    }

    pub fn memory(&self, request: &Request) -> &Memory {
        self.memory.get_or_init(|| session::recall(self.site, &request.session))
    }

    /// Whether a path is among the project's own files.
    pub fn is_in_project(&self, path: &str) -> bool {
        let folded = self.site.platform.fold(path);
        self.site.roots().iter().any(|root| path::below(root, &folded).is_some())
            && self.site.place(path) != Place::Cache
    }

    /// Stands for the project's files that `fits` accepts, leaving out what git ignores.
    pub fn fingerprint(&self, fits: &dyn Fn(&str) -> bool) -> Fingerprint {
        let (site, root) = (self.site, self.site.work_root());
        if !site.host.is_real() || site.is_home_or_above(&root) {
            return None;
        }
        let (root, mut sum) = (System::native(&root), 0_u64);
        let mut survey = Survey::new(root.clone(), System::native(&site.state_directory()));
        let is_whole = survey.visit(&root, Deadline::after(limits::FINGERPRINT_TIME), &mut |file, metadata| {
            if fits(&System::absolute(file)) {
                let mut hasher = DefaultHasher::new();
                (file, metadata.len(), metadata.modified().ok()).hash(&mut hasher);
                sum = sum.wrapping_add(hasher.finish());
            }
        });
        if is_whole { Some(sum) } else { None }
    }

    /// The files of work that have been written since the checkpoint for this call.
    pub fn files_written_by(&self, request: &Request) -> Vec<String> {
        Undo::of(self.site).written_since(&request.call_key()).iter().map(|file| System::absolute(file)).collect()
    }

    /// What a file held before a call that has ended, by the call's checkpoint or else by git.
    pub fn text_before(&self, request: &Request, file: &str) -> Option<String> {
        let file = self.site.real(file);
        if let Some(bytes) = Undo::of(self.site).content_before(&request.call_key(), &System::native(&file)) {
            return Some(String::from_utf8_lossy(&bytes).into_owned());
        }
        let root = git::root(self.site.host, &file)?;
        let (code, text) =
            self.site.host.git(&root, &["cat-file", "blob", &format!(":0:{}", path::below(&root, &file)?)])?;
        if code == 0 { Some(text) } else { None }
    }
}
