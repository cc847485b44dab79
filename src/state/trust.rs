//! The list of trusted projects, as stored.

use std::io::{self, ErrorKind};

use serde::{Deserialize, Serialize};

use crate::host::Site;
use crate::path;

const VERSION: u32 = 1;

#[derive(Debug, Deserialize, Serialize)]
pub struct TrustList {
    version: u32,
    /// Real paths. A worktree is trusted through its main checkout.
    pub projects: Vec<String>,
}

pub fn file(site: &Site) -> String {
    path::join(&site.state_directory(), "trust.json")
}

/// The name under which the current project is recorded.
pub fn project(site: &Site) -> String {
    site.main_checkout(&site.project)
}

pub fn read(site: &Site) -> io::Result<TrustList> {
    let list: TrustList = match site.host.read(&file(site)) {
        Err(error) if error.kind() == ErrorKind::NotFound => {
            return Ok(TrustList { version: VERSION, projects: Vec::new() });
        }
        text => serde_json::from_str(&text?)?,
    };
    if list.version > VERSION { Err(io::Error::other("a newer hookguard wrote it")) } else { Ok(list) }
}

/// A list that cannot be read trusts nothing.
pub fn is_trusted(site: &Site) -> bool {
    read(site).is_ok_and(|list| !list.projects.is_empty() && list.projects.contains(&project(site)))
}
