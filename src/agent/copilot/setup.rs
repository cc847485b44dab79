//! Copilot's files of hooks, which include the project's settings for Claude Code.

use serde_json::json;

use crate::agent::claude::settings::{Hook, Scope};
use crate::agent::claude::traps::{Finding, finding};
use crate::agent::setup::{self, Format, Setup};
use crate::host::Site;
use crate::model::strings;
use crate::path;

const TRUST_FOLDER: &str = "Start copilot in the project and trust the folder for good. Until then it skips the \
    project's hooks, silently, even with --allow-all.";

pub const SETUP: Setup = Setup {
    signs: &[".github/hooks", ".github/copilot", "~/.copilot"],
    file: |scope, site| match scope {
        Scope::User => Some(path::join(&home(site), "hooks/hookguard.json")),
        Scope::Project => Some(path::join(&site.project, ".github/hooks/hookguard.json")),
        Scope::Local => Some(path::join(&site.project, ".github/copilot/settings.local.json")),
        _ => None,
    },
    other_files,
    format: Format::Hooks {
        entry: |command| json!({ "hooks": [{ "type": "command", "command": command, "timeout": 600 }] }),
        version: None,
    },
    steps: &[TRUST_FOLDER],
    traps,
    probe: |command, session, cwd| {
        json!({
            "hook_event_name": "PreToolUse", "session_id": session, "timestamp": "", "cwd": cwd,
            "tool_name": "Bash", "tool_input": { "command": command },
        })
    },
};

fn home(site: &Site) -> String {
    setup::folder(site, "COPILOT_HOME", ".copilot")
}

fn settings_files(site: &Site) -> Vec<(Scope, String)> {
    let in_project = [
        (Scope::Project, ".github/copilot/settings.json"),
        (Scope::Local, ".github/copilot/settings.local.json"),
        (Scope::Project, ".claude/settings.json"),
        (Scope::Local, ".claude/settings.local.json"),
    ];
    let mut files = vec![(Scope::User, path::join(&home(site), "settings.json"))];
    files.extend(in_project.map(|(scope, file)| (scope, path::join(&site.project, file))));
    files
}

fn other_files(site: &Site) -> Vec<(Scope, String)> {
    let mut files = settings_files(site);
    let folders =
        [(Scope::User, path::join(&home(site), "hooks")), (Scope::Project, path::join(&site.project, ".github/hooks"))];
    for (scope, folder) in folders {
        let names = site.host.list(&folder, 1000).into_iter().filter(|(name, _)| name.ends_with(".json"));
        files.extend(names.map(|(name, _)| (scope, path::join(&folder, &name))));
    }
    files
}

fn traps(hooks: &[Hook], site: &Site) -> Vec<Finding> {
    let mut found = Vec::new();
    for (_, file) in settings_files(site) {
        if setup::contents(site, &file).get("disableAllHooks").is_some_and(|off| off == true) {
            let problem = "disableAllHooks switches off every hook";
            found.push(finding("hooks-disabled", &file, problem, "remove disableAllHooks").fatal());
        }
    }
    let guards: Vec<&Hook> = hooks.iter().filter(|hook| hook.event.eq_ignore_ascii_case("PreToolUse")).collect();
    if let Some(hook) = guards.first()
        && guards.iter().all(|hook| hook.settings.scope != Scope::User)
        && !is_trusted(site)
    {
        let problem = "Copilot skips the hooks of a folder that it does not trust";
        found.push(finding("untrusted-folder", &hook.settings.file, problem, TRUST_FOLDER).fatal());
    }
    found
}

fn is_trusted(site: &Site) -> bool {
    let is_set = |name: &&str| site.host.variable(name).as_deref() == Some("true");
    let config = setup::contents(site, &path::join(&home(site), "config.json"));
    let folders = config.get("trustedFolders").map(strings).unwrap_or_default();
    let project = site.real(&site.project);
    ["COPILOT_ALLOW_ALL", "GITHUB_COPILOT_PROMPT_MODE_REPO_HOOKS"].iter().any(is_set)
        || folders.iter().any(|folder| path::below(&site.real(&site.absolute("/", folder)), &project).is_some())
}
