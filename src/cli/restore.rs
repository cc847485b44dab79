//! `hookguard restore`: list the backups, or put one back.

use serde_json::json;

use super::output::{FAINT, counted, paint};
use super::{Context, Outcome};
use crate::host::System;
use crate::pipeline::printable;
use crate::state::{backup, restore};

#[derive(clap::Args)]
pub struct Arguments {
    /// A backup's id, or `last` for the newest one from this project
    id: Option<String>,
}

pub fn run(arguments: &Arguments, context: &Context) -> Outcome {
    let site = context.site(None);
    let backups = backup::list(&site);
    let out = &context.out;
    let Some(id) = &arguments.id else {
        for manifest in &backups {
            out.line(format!(
                "{}  {}  {}",
                manifest.id,
                counted(manifest.files.len(), "file"),
                paint(FAINT, printable(&manifest.call))
            ));
            manifest
                .files
                .iter()
                .take(3)
                .for_each(|file| out.line(format!("    {}", printable(&file.path.to_string_lossy()))));
        }
        out.line(if backups.is_empty() {
            "There are no backups."
        } else {
            "Put one back with `hookguard restore ID`."
        });
        out.data(|| json!({ "backups": backups }));
        return Ok(true);
    };
    // `last` must never change files in some other project than the one that the user is in.
    let here = std::fs::canonicalize(System::native(&site.cwd))?;
    let is_from_here = |project: &str| std::fs::canonicalize(project).is_ok_and(|project| here.starts_with(project));
    let chosen =
        backups.iter().find(|manifest| manifest.id == *id || (id == "last" && is_from_here(&manifest.project)));
    let missing =
        || if id == "last" { "this project has no backup".to_owned() } else { format!("no backup has the id `{id}`") };
    let manifest = chosen.ok_or_else(|| format!("{}; `hookguard restore` lists them all", missing()))?;
    let saved = restore::restore(&site, manifest)?;
    manifest.files.iter().for_each(|file| out.line(format!("restored {}", printable(&file.path.to_string_lossy()))));
    saved.iter().for_each(|saved| out.line(format!("What was there is saved as {}.", saved.id)));
    out.data(|| json!({ "restored": manifest, "saved": saved }));
    Ok(true)
}
