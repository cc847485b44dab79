//! `hookguard trust`.

use std::path::PathBuf;

use serde::Serialize;

use super::{Context, Outcome};
use crate::host::{Site, System};
use crate::pipeline::printable;
use crate::policy::{Obstacle, Policy, Skipped};
use crate::state::{self, trust};

#[derive(clap::Args)]
pub struct Arguments {
    /// A folder in the project. Default: the current one
    folder: Option<PathBuf>,
    /// Stop trusting the project
    #[arg(long)]
    revoke: bool,
}

#[derive(Serialize)]
struct Report {
    project: String,
    trusted: bool,
    changed: bool,
}

pub fn run(arguments: &Arguments, context: &Context) -> Outcome {
    let site = Site::new(&System, arguments.folder.as_deref().map(System::absolute).as_deref(), None);
    if !arguments.revoke && !System::native(&site.cwd).is_dir() {
        return Err(format!("{} is not a folder", site.cwd).into());
    }
    let skipped = Policy::load(&site).map(|policy| policy.skipped).unwrap_or_default();
    let changed = state::set_trust(&site, !arguments.revoke)
        .map_err(|error| format!("{} was left as it is: {error}", trust::file(&site)))?;
    let project = site.platform.native(&trust::project(&site)).into_owned();
    context.out.line(match (arguments.revoke, changed) {
        (false, true) => format!("Trusted {} and its worktrees.", printable(&project)),
        (false, false) => format!("{} was already trusted.", printable(&project)),
        (true, true) => format!("{} is no longer trusted.", printable(&project)),
        (true, false) => format!("{} was not trusted.", printable(&project)),
    });
    if !arguments.revoke {
        for Skipped { place, what, .. } in skipped.iter().filter(|skipped| skipped.obstacle == Obstacle::Untrusted) {
            context.out.line(format!("  {}", printable(&format!("{place}: now in force: {what}"))));
        }
    }
    context.out.data(|| Report { project, trusted: !arguments.revoke, changed });
    Ok(true)
}
