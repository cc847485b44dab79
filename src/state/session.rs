//! The little that is remembered from one event of a session to the next. It holds hashes and the policy's own
//! patterns, never a path, a command or a prompt.

use std::collections::{BTreeMap, BTreeSet};
use std::{fs, io};

use serde::{Deserialize, Serialize};

use super::Sharing;
use crate::host::{Site, System};
use crate::{limits, path};

/// Stands for the names, sizes and times of a set of files. `None` if they could not all be seen.
pub type Fingerprint = Option<u64>;

#[derive(Clone, Default, Deserialize, PartialEq, Serialize)]
#[serde(default)]
pub struct Memory {
    /// For each pattern of `with.edited`, its files at the user's last prompt.
    pub at_prompt: BTreeMap<String, Fingerprint>,
    /// The patterns whose files a call has been seen to write since.
    pub edited: BTreeSet<String>,
    /// For each rule of `with.passed`, the project's files when such a call last succeeded.
    pub passed: BTreeMap<String, Fingerprint>,
    /// A hash of what the user was last told about changes to the trusted policy.
    pub told: String,
    /// The session started with hookguard in none of the settings files, so something else registers it.
    pub is_registered_elsewhere: bool,
}

/// Something to remember.
pub enum Note {
    Prompted {
        pattern: String,
        files: Fingerprint,
    },
    Edited {
        pattern: String,
    },
    Passed {
        rule: String,
        files: Fingerprint,
    },
    /// A file tool has changed the project, so that nothing counts as passed.
    Outdated,
    Told(String),
    RegisteredElsewhere(bool),
}

impl Memory {
    fn apply(&mut self, note: Note) {
        match note {
            Note::Prompted { pattern, files } => {
                self.edited.remove(&pattern);
                self.at_prompt.insert(pattern, files);
            }
            Note::Edited { pattern } => drop(self.edited.insert(pattern)),
            Note::Passed { rule, files } => drop(self.passed.insert(rule, files)),
            Note::Outdated => self.passed.clear(),
            Note::Told(digest) => self.told = digest,
            Note::RegisteredElsewhere(is_so) => self.is_registered_elsewhere = is_so,
        }
    }
}

fn folder(site: &Site) -> String {
    path::join(&site.state_directory(), "sessions")
}

fn file(site: &Site, session: &str) -> String {
    format!("{}/{}.json", folder(site), super::file_name_for(session))
}

/// Empty for a session of which nothing is known.
pub fn recall(site: &Site, session: &str) -> Memory {
    site.read_small(&file(site, session)).and_then(|text| serde_json::from_str(&text).ok()).unwrap_or_default()
}

pub fn remember(site: &Site, session: &str, notes: Vec<Note>) -> io::Result<()> {
    if notes.is_empty() {
        return Ok(());
    }
    let _lock = super::lock(&super::directory(site), "sessions", Sharing::Alone)?;
    let before = recall(site, session);
    let mut memory = before.clone();
    notes.into_iter().for_each(|note| memory.apply(note));
    if memory == before {
        return Ok(());
    }
    // Each new session clears away the old ones.
    if before == Memory::default() {
        for entry in fs::read_dir(System::native(&folder(site))).into_iter().flatten().flatten() {
            if super::is_older(&entry.path(), limits::SESSION_AGE) {
                let _ = fs::remove_file(entry.path());
            }
        }
    }
    super::write_private(&System::native(&file(site, session)), &serde_json::to_vec(&memory)?)
}
