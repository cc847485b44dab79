//! The questions about committed scripts that the user has said yes to.
//!
//! No event tells of the user's answer. A question is noted when it is asked, and counts as approved once the agent
//! reports that the same call has run.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use crate::host::Site;
use crate::{limits, path};

const APPROVED: &str = "approvals/given";
const ASKED: &str = "approvals/asked";

/// A digest of all that an approval is for.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Approval(String);

impl Approval {
    /// The same for the same parts, and for no others.
    pub fn of(parts: &[impl AsRef<str>]) -> Self {
        let mut hasher = blake3::Hasher::new();
        for part in parts.iter().map(AsRef::as_ref) {
            hasher.update(&(part.len() as u64).to_le_bytes()).update(part.as_bytes());
        }
        Self(hasher.finalize().to_hex().to_string())
    }
}

pub fn is_remembered(site: &Site, approval: &Approval) -> bool {
    site.host.kind(&path::join(&site.state_directory(), &format!("{APPROVED}/{}", approval.0))).is_some()
}

/// The note for one call. `call` is whatever tells it from every other.
fn note_of(site: &Site, call: &[&str]) -> PathBuf {
    super::directory(site).join(ASKED).join(Approval::of(call).0)
}

/// Notes what the user is being asked to approve with a call.
pub fn note_asked(site: &Site, call: &[&str], approvals: &[Approval]) -> io::Result<()> {
    for folder in [ASKED, APPROVED] {
        remove_old(&super::directory(site).join(folder));
    }
    let lines: Vec<&str> = approvals.iter().map(|approval| approval.0.as_str()).collect();
    super::write_private(&note_of(site, call), lines.join("\n").as_bytes())
}

/// Remembers what was asked with a call, now that it has run. Most calls asked nothing.
pub fn note_run(site: &Site, call: &[&str]) -> io::Result<()> {
    let note = note_of(site, call);
    let Ok(lines) = fs::read_to_string(&note) else { return Ok(()) };
    for digest in lines.lines().filter(|line| line.bytes().all(|byte| byte.is_ascii_hexdigit())) {
        super::write_private(&super::directory(site).join(APPROVED).join(digest), b"")?;
    }
    fs::remove_file(note)
}

fn remove_old(folder: &Path) {
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        let age = entry.metadata().and_then(|metadata| metadata.modified()).ok().and_then(|time| time.elapsed().ok());
        if age.is_some_and(|age| age > limits::APPROVAL_AGE) {
            let _ = fs::remove_file(entry.path());
        }
    }
}
