//! Cursor's files of hooks.

use serde_json::json;

use crate::agent::claude::settings::{Hook, Scope};
use crate::agent::claude::traps::{Finding, finding};
use crate::agent::setup::{Format, Setup};
use crate::host::Site;
use crate::path;

pub const SETUP: Setup = Setup {
    signs: &[".cursor", "~/.cursor"],
    file: |scope, site| match scope {
        Scope::User => Some(path::join(&site.home, ".cursor/hooks.json")),
        Scope::Project => Some(path::join(&site.project, ".cursor/hooks.json")),
        _ => None,
    },
    other_files: |_| vec![(Scope::Managed, "/etc/cursor/hooks.json".to_owned())],
    format: Format::Hooks {
        entry: |command| json!({ "command": command, "timeout": 600, "failClosed": true }),
        version: Some(1),
    },
    steps: &[
        "Open the project in Cursor and trust the workspace.",
        "hookguard follows Cursor's documentation and has not been run in it. Check that it refuses the agent a `cat .env`.",
    ],
    traps,
    probe: |command, session, cwd| {
        json!({
            "hook_event_name": "preToolUse", "conversation_id": session, "workspace_roots": [cwd], "cwd": cwd,
            "tool_name": "Shell", "tool_input": { "command": command },
        })
    },
};

fn traps(hooks: &[Hook], _: &Site) -> Vec<Finding> {
    let fails_open =
        |hook: &&Hook| hook.event == "preToolUse" && hook.handler.get("failClosed").is_none_or(|it| it != true);
    let problem = "without `failClosed`, the call goes ahead if hookguard cannot start";
    let fix = "run `hookguard init --agent cursor`";
    hooks.iter().filter(fails_open).map(|hook| finding("no-on-failure", &hook.settings.file, problem, fix)).collect()
}
