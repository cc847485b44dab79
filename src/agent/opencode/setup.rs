//! Where OpenCode loads its plugins from.

use serde_json::json;

use crate::agent::claude::settings::{Hook, Scope};
use crate::agent::claude::traps::{Finding, finding};
use crate::agent::setup::{self, Format, Setup};
use crate::host::Site;
use crate::path;

pub const SETUP: Setup = Setup {
    signs: &[".opencode", "opencode.json", "opencode.jsonc", "~/.config/opencode"],
    file: |scope, site| match scope {
        Scope::User => {
            Some(path::join(&setup::folder(site, "XDG_CONFIG_HOME", ".config"), "opencode/plugins/hookguard.js"))
        }
        Scope::Project => Some(path::join(&site.project, ".opencode/plugins/hookguard.js")),
        _ => None,
    },
    other_files: |_| Vec::new(),
    format: Format::Plugin(include_str!("plugin.js")),
    steps: &["Restart OpenCode. It needs no trust step, but with --pure it loads no plugin."],
    traps,
    probe: |command, session, cwd| {
        json!({
            "directory": cwd, "input": { "tool": "bash", "sessionID": session },
            "output": { "args": { "command": command } },
        })
    },
};

fn traps(hooks: &[Hook], _: &Site) -> Vec<Finding> {
    let changed = hooks.iter().filter(|hook| hook.handler.get("current").is_some_and(|current| current == false));
    let problem = "this is not the plugin that this hookguard writes, and OpenCode skips a broken one silently";
    let fix = "run `hookguard init --agent opencode`";
    changed.map(|hook| finding("changed-plugin", &hook.settings.file, problem, fix).fatal()).collect()
}
