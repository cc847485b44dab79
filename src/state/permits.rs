//! Rules that the user has lifted in a project for a while.

use std::collections::BTreeMap;
use std::io;
use std::time::SystemTime;

use super::{Sharing, trust};
use crate::host::{Site, System};
use crate::{limits, path};

/// Each rule's id, and when its permit ends.
pub type Permits = BTreeMap<String, SystemTime>;

/// A project shares its permits with its worktrees.
fn file(site: &Site) -> String {
    path::join(&site.state_directory(), &format!("permits/{}.json", super::file_name_for(&trust::project(site))))
}

/// The permits that are in force. One that ends too far ahead, as after a change of the clock, is not.
pub fn current(site: &Site) -> Permits {
    let stored = site.read_small(&file(site)).and_then(|text| serde_json::from_str(&text).ok());
    let (mut permits, now): (Permits, _) = (stored.unwrap_or_default(), SystemTime::now());
    permits.retain(|_, end| end.duration_since(now).is_ok_and(|left| left <= limits::PERMIT_TIME));
    permits
}

/// Permits a rule until `end` or, with none, ends its permit. Returns whether it had one.
pub fn set(site: &Site, rule: &str, end: Option<SystemTime>) -> io::Result<bool> {
    let _lock = super::lock(&super::directory(site), "permits", Sharing::Alone)?;
    let mut permits = current(site);
    let had_one = permits.remove(rule).is_some();
    permits.extend(end.map(|end| (rule.to_owned(), end)));
    super::write_private(&System::native(&file(site)), &serde_json::to_vec(&permits)?)?;
    Ok(had_one)
}
