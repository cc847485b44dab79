//! Telling from a file's metadata that it has not changed.

use std::fs::Metadata;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use serde::{Deserialize, Serialize};

/// How far a file's times may lag behind the clock, where they have fractions of a second and where they do not.
const FINE_TICK: Duration = Duration::from_millis(20);
const COARSE_TICK: Duration = Duration::from_secs(2);

/// The metadata that a change to a file changes. Times count from 1970.
#[derive(Clone, Copy, Debug, Deserialize, PartialEq, Eq, Serialize)]
pub struct Stamp {
    pub bytes: u64,
    pub modified: Duration,
    /// When the inode last changed, which a program cannot set back. On Windows it is `modified`.
    pub changed: Duration,
    /// 0 on Windows.
    pub inode: u64,
}

fn since_1970(time: SystemTime) -> Duration {
    time.duration_since(UNIX_EPOCH).unwrap_or_default()
}

impl Stamp {
    pub fn of(metadata: &Metadata) -> Self {
        let modified = metadata.modified().map(since_1970).unwrap_or_default();
        #[cfg(unix)]
        let (changed, inode) = {
            use std::os::unix::fs::MetadataExt;
            let seconds = Duration::from_secs(metadata.ctime().try_into().unwrap_or(0));
            (seconds + Duration::from_nanos(metadata.ctime_nsec().try_into().unwrap_or(0)), metadata.ino())
        };
        #[cfg(not(unix))]
        let (changed, inode) = (modified, 0);
        Self { bytes: metadata.len(), modified, changed, inode }
    }

    /// The stamp, unless the file changed so shortly before `seen` that a second change could leave the same one.
    pub fn reliable(metadata: &Metadata, seen: SystemTime) -> Option<Self> {
        let stamp = Self::of(metadata);
        if stamp.may_have_changed_since(seen) { None } else { Some(stamp) }
    }

    pub fn may_have_changed_since(self, time: SystemTime) -> bool {
        let tick = if self.changed.subsec_nanos() == 0 { COARSE_TICK } else { FINE_TICK };
        self.changed + tick >= since_1970(time)
    }
}

/// Unix permission bits. On Windows they say only whether the file is read-only.
pub fn mode(metadata: &Metadata) -> u32 {
    #[cfg(unix)]
    return std::os::unix::fs::PermissionsExt::mode(&metadata.permissions()) & 0o7777;
    #[cfg(not(unix))]
    return if metadata.permissions().readonly() { 0o444 } else { 0o644 };
}
