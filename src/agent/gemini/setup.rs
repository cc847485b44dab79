//! Gemini CLI's settings, and its trust in folders.

use serde_json::{Value, json};

use crate::agent::claude::settings::{Hook, Scope};
use crate::agent::claude::traps::{Finding, finding};
use crate::agent::setup::{self, Format, Setup};
use crate::host::Site;
use crate::{limits, path};

const TRUST_FOLDER: &str = "Start gemini in the project and trust the folder. With --skip-trust it runs without the project's hooks, silently.";

pub const SETUP: Setup = Setup {
    signs: &[".gemini", "~/.gemini"],
    file,
    other_files: |_| Vec::new(),
    format: Format::Hooks {
        // The timeout is in milliseconds.
        entry: |command| json!({ "hooks": [{ "type": "command", "command": command, "timeout": 600_000 }] }),
        version: None,
    },
    steps: &[
        TRUST_FOLDER,
        "Start gemini in the project's top folder: in a subfolder it loads only the hooks of `init --agent gemini --user`.",
    ],
    traps,
    probe: |command, session, cwd| {
        json!({
            "hook_event_name": "BeforeTool", "session_id": session, "cwd": cwd,
            "tool_name": "run_shell_command", "tool_input": { "command": command },
        })
    },
};

fn in_home(site: &Site, name: &str) -> String {
    path::join(&setup::folder(site, "GEMINI_CLI_HOME", "."), &format!(".gemini/{name}"))
}

fn file(scope: Scope, site: &Site) -> Option<String> {
    match scope {
        Scope::User => Some(in_home(site, "settings.json")),
        Scope::Project => Some(path::join(&site.project, ".gemini/settings.json")),
        _ => None,
    }
}

fn traps(hooks: &[Hook], site: &Site) -> Vec<Finding> {
    let mut found = Vec::new();
    let is_ours = |name: &str| hooks.iter().any(|hook| hook.text("name").or(hook.text("command")) == Some(name));
    for file in [Scope::User, Scope::Project].into_iter().filter_map(|scope| file(scope, site)) {
        let settings = setup::contents(site, &file);
        let disabled = settings.pointer("/hooksConfig/disabled").map(crate::model::strings).unwrap_or_default();
        if settings.pointer("/hooksConfig/enabled").is_some_and(|on| on == false) || disabled.into_iter().any(is_ours) {
            found.push(finding("hooks-disabled", &file, "`hooksConfig` switches hookguard off", "remove that").fatal());
        }
    }
    for hook in hooks.iter().filter(|hook| hook.event == "BeforeTool") {
        let file = &hook.settings.file;
        let timeout = hook.handler.get("timeout").and_then(Value::as_f64);
        if let Some(timeout) = timeout.filter(|timeout| *timeout <= limits::DEADLINE.as_secs_f64() * 1000.0) {
            let problem =
                format!("the timeout {timeout} counts milliseconds, and a hook that times out lets the call run");
            found.push(finding("short-timeout", file, problem, "run `hookguard init --agent gemini`"));
        }
        if hook.settings.scope == Scope::Project && !is_trusted(site) {
            let problem = "Gemini CLI skips the hooks of a folder that it does not trust";
            found.push(finding("untrusted-folder", file, problem, TRUST_FOLDER).fatal());
        }
    }
    found
}

/// The innermost folder that the list has a word on decides.
fn is_trusted(site: &Site) -> bool {
    let asks = setup::contents(site, &in_home(site, "settings.json")).pointer("/security/folderTrust/enabled").cloned();
    if asks == Some(false.into()) || site.host.variable("GEMINI_CLI_TRUST_WORKSPACE").as_deref() == Some("true") {
        return true;
    }
    let (list, project) = (setup::contents(site, &in_home(site, "trustedFolders.json")), site.real(&site.project));
    let covering = list.as_object().into_iter().flatten().filter_map(|(folder, level)| {
        let folder = site.real(&site.absolute("/", folder));
        let top = if level == "TRUST_PARENT" { path::parent(&folder)? } else { &folder };
        path::below(top, &project).map(|_| (folder.len(), level != "DO_NOT_TRUST"))
    });
    covering.max().is_some_and(|(_, is_trusted)| is_trusted)
}
