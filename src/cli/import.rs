//! `hookguard import`: a settings file's deny and ask permissions as rules.

use std::path::PathBuf;

use serde::Serialize;
use serde_json::Value;

use super::{Context, Outcome};
use crate::agent::claude::settings::{self, Scope, Settings};
use crate::agent::claude::tools::{self, Specifier};
use crate::host::System;
use crate::path;
use crate::pattern::Permission;

#[derive(clap::Args)]
pub struct Arguments {
    /// A settings file. Default: the project's .claude/settings.json
    file: Option<PathBuf>,
}

fn names_paths(tool: &str) -> bool {
    matches!(tools::specifier(tool), Some(Specifier::Path(_)))
}

/// A JSON string is also a TOML string, but for DEL.
fn quoted(text: &str) -> String {
    Value::from(text).to_string().replace('\u{7f}', "\\u007f")
}

#[derive(Serialize)]
struct Report<'r> {
    file: &'r str,
    imported: usize,
    skipped: &'r [Refused],
    toml: &'r str,
}

/// A permission that cannot be made a rule.
#[derive(Serialize)]
struct Refused {
    rule: String,
    why: String,
}

pub fn run(arguments: &Arguments, context: &Context) -> Outcome {
    let site = context.site(None);
    let file = arguments.file.as_deref().map_or_else(|| settings::file_of(Scope::Project, &site), System::absolute);
    let settings =
        Settings::read(&site, Scope::Project, file.clone()).ok_or_else(|| format!("{file} does not exist"))?;
    settings.content.as_ref().map_err(|why| format!("{file} cannot be read: {why}"))?;
    // In the user's settings, `/x` means below the configuration folder, not below the project.
    let is_users = file == settings::file_of(Scope::User, &site);
    let (mut toml, mut skipped, mut count) = (String::new(), Vec::new(), 0);
    for decision in ["deny", "ask"] {
        let list = settings
            .get("permissions")
            .and_then(|permissions| permissions.get(decision)?.as_array())
            .into_iter()
            .flatten();
        let mut patterns = Vec::new();
        for entry in list {
            let text = entry.as_str().map_or_else(|| entry.to_string(), str::to_owned);
            let text = match text.split_once("(/") {
                Some((tool, rest)) if is_users && !rest.starts_with('/') && names_paths(tool) => {
                    format!("{tool}(<config>/{rest}")
                }
                _ => text,
            };
            match Permission::parse(&text) {
                Ok(_) => patterns.push(format!("  {},\n", quoted(&text))),
                Err(error) => skipped.push(Refused { rule: text, why: error.problem }),
            }
        }
        count += patterns.len();
        if !patterns.is_empty() {
            let stem = if is_users { "user-settings" } else { path::name(&file).trim_end_matches(".json") };
            let (id, reason) = (
                quoted(&format!("{stem}.{decision}")),
                quoted(&format!("The {decision} list in {} covers this.", path::name(&file))),
            );
            toml += &format!(
                "\n[[rule]]\nid = {id}\nif = [\n{}]\ndecision = \"{decision}\"\nreason = {reason}\n",
                patterns.concat()
            );
        }
    }
    let out = &context.out;
    out.data(|| Report { file: &file, imported: count, skipped: &skipped, toml: &toml });
    if !out.json {
        out.raw(&toml);

        skipped.iter().for_each(|entry| out.note(&format!("skipped {}: {}", entry.rule, entry.why)));
        out.note(&format!(
            "{} from {file}. To keep them: hookguard import >> .claude/hookguard.toml",
            super::output::counted(count, "permission")
        ));
    }
    Ok(true)
}
