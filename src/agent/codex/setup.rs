//! Codex's files of hooks, and its two steps of trust.

use serde_json::{Value, json};

use crate::agent::claude::settings::{Hook, Scope, Settings};
use crate::agent::claude::traps::{Finding, finding};
use crate::agent::setup::{self, Format, Setup};
use crate::host::Site;
use crate::path;

const TRUST_FOLDER: &str = "Start codex in the project and trust the folder.";
const REVIEW_HOOKS: &str = "Start codex and approve hookguard's hooks when it asks you to review them. Until then, and \
    after any change to them, it skips them, and `codex exec` does not say so.";

pub const SETUP: Setup = Setup {
    signs: &[".codex", "~/.codex"],
    file: |scope, site| Some(path::join(&folder(scope, site)?, "hooks.json")),
    other_files: |site| {
        [Scope::User, Scope::Project].into_iter().filter_map(|it| Some((it, config(it, site)?))).collect()
    },
    format: Format::Hooks {
        entry: |command| json!({ "hooks": [{ "type": "command", "command": command, "timeout": 600, "onFailure": "block" }] }),
        version: None,
    },
    steps: &[TRUST_FOLDER, REVIEW_HOOKS],
    traps,
    probe: |command, session, cwd| {
        json!({
            "hook_event_name": "PreToolUse", "session_id": session, "turn_id": session, "cwd": cwd,
            "tool_name": "Bash", "tool_input": { "command": command },
        })
    },
};

/// Codex's own folder in the home directory.
pub fn home(site: &Site) -> String {
    setup::folder(site, "CODEX_HOME", ".codex")
}

fn folder(scope: Scope, site: &Site) -> Option<String> {
    match scope {
        Scope::User => Some(home(site)),
        Scope::Project => Some(path::join(&site.project, ".codex")),
        _ => None,
    }
}

fn config(scope: Scope, site: &Site) -> Option<String> {
    Some(path::join(&folder(scope, site)?, "config.toml"))
}

fn traps(hooks: &[Hook], site: &Site) -> Vec<Finding> {
    let mut found = Vec::new();
    for file in [Scope::User, Scope::Project].into_iter().filter_map(|scope| config(scope, site)) {
        if setup::contents(site, &file).pointer("/features/hooks").is_some_and(|hooks| hooks == false) {
            found.push(
                finding("hooks-disabled", &file, "`features.hooks` switches off every hook", "remove it").fatal(),
            );
        }
    }
    let user = setup::contents(site, &path::join(&home(site), "config.toml"));
    for hook in hooks.iter().filter(|hook| hook.event == "PreToolUse") {
        let file = &hook.settings.file;
        if let Some(key) = unknown_key(hook.settings) {
            let problem = format!("Codex drops the whole file, because of the key `{key}`");
            found.push(finding("invalid-settings", file, problem, "remove it").fatal());
        }
        if hook.text("onFailure") != Some("block") {
            let problem = "if hookguard cannot start, the call goes ahead";
            found.push(finding("no-on-failure", file, problem, "run `hookguard init --agent codex`"));
        }
        if hook.settings.scope == Scope::Project && !is_trusted(&user, site) {
            let problem = "Codex skips the hooks of a folder that it does not trust";
            found.push(finding("untrusted-folder", file, problem, TRUST_FOLDER).fatal());
        }
        if !was_reviewed(&user, hook, site) {
            found.push(
                finding("unreviewed-hook", file, "Codex skips a hook until it is reviewed", REVIEW_HOOKS).fatal(),
            );
        }
    }
    found
}

fn unknown_key(settings: &Settings) -> Option<&String> {
    if !settings.file.ends_with(".json") {
        return None;
    }
    settings.content.as_ref().ok()?.keys().find(|key| !matches!(key.as_str(), "hooks" | "description"))
}

fn is_trusted(config: &Value, site: &Site) -> bool {
    let roots = [site.real(&site.project), site.main_checkout(&site.project)];
    let mut projects = config.get("projects").and_then(Value::as_object).into_iter().flatten();
    projects.any(|(folder, project)| {
        project.get("trust_level").is_some_and(|level| level == "trusted")
            && roots.contains(&site.real(&site.absolute("/", folder)))
    })
}

/// Whether Codex has stored a review for the hook's place in its file. We cannot tell if it has changed since.
fn was_reviewed(config: &Value, hook: &Hook, site: &Site) -> bool {
    let groups = hook.settings.get("hooks").and_then(|hooks| hooks.get(hook.event)?.as_array()).into_iter().flatten();
    let place = groups.enumerate().find_map(|(group, entry)| {
        let index = entry.get("hooks")?.as_array()?.iter().position(|handler| handler == hook.handler)?;
        Some(format!(":pre_tool_use:{group}:{index}"))
    });
    let Some(place) = place else { return false };
    let is_this_file = |file: &str| site.real(&site.absolute("/", file)) == site.real(&hook.settings.file);
    let mut states = config.pointer("/hooks/state").and_then(Value::as_object).into_iter().flatten();
    states.any(|(key, state)| {
        key.strip_suffix(&place).is_some_and(is_this_file)
            && state.get("trusted_hash").is_some()
            && state.get("enabled").is_none_or(|enabled| enabled != false)
    })
}
