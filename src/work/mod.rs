//! Finding the work that git could not bring back.
//!
//! git's index and ignore rules are read in this process. git itself is started only for questions about commits, with
//! commands that run none of the programs that a repository configures. Paths here are the system's own, since a name
//! need not be UTF-8.

mod folder;
mod history;
mod repository;
mod stamp;
mod survey;

use std::io;
use std::time::{Duration, Instant};

pub use history::{Reference, Staged, Tips, run_git};
pub use repository::{Repository, blob_id};
use serde::{Deserialize, Serialize};
pub use stamp::{Stamp, mode};
pub use survey::{Found, Listing, Reach, Survey};
use thiserror::Error;

/// Why some work could not be found or saved.
#[derive(Clone, Debug, Deserialize, Error, PartialEq, Eq, Serialize)]
pub enum Obstacle {
    #[error("its size is past the limit of {} MiB", .0 >> 20)]
    TooBig(u64),
    #[error("its files are past the limit of {0}")]
    TooMany(usize),
    #[error("there was too much to do in the time")]
    OutOfTime,
    #[error("git is not on PATH")]
    GitMissing,
    #[error("git was too slow to answer")]
    GitSlow,
    #[error("git failed: {0}")]
    GitFailed(String),
    #[error("{0}")]
    System(String),
}

impl From<io::Error> for Obstacle {
    fn from(error: io::Error) -> Self {
        Self::System(error.to_string())
    }
}

/// A time by which to give up.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Deadline(Instant);

impl Deadline {
    pub fn after(time: Duration) -> Self {
        Self(Instant::now() + time)
    }

    pub fn left(self) -> Duration {
        self.0.saturating_duration_since(Instant::now())
    }

    pub fn has_passed(self) -> bool {
        self.left().is_zero()
    }
}
