//! The notice that a session gets if the project registers hookguard and this machine lacks it.

use serde_json::{Map, Value, json};

/// The first line of the notice, which ends it if hookguard is there. Claude Code gives it to `sh` or, on Windows
/// without Git Bash, to PowerShell; the part for each is a comment to the other.
const UNLESS_INSTALLED: &str = "echo `# for sh: <#` >/dev/null; command -v hookguard >/dev/null && exit; \
    #for PowerShell: #> >$null; if (Get-Command hookguard -ErrorAction Ignore) { exit }\n";

/// A SessionStart handler that says how to install hookguard if it is not on PATH, which hookguard itself cannot do.
fn install_notice() -> Value {
    // The release workflow sets this, so that a fork's binaries name the fork.
    let repository = option_env!("HOOKGUARD_REPOSITORY").unwrap_or("the hookguard repository");
    let text = format!(
        "hookguard guards this project but is not on PATH, so every tool call is blocked. To install it, clone \
        {repository} and run `cargo install --locked --path .` there, or see its docs/install.md for the ways that \
        need no Rust. Then restart Claude Code."
    );
    let answer = json!({
        "systemMessage": text,
        "hookSpecificOutput": { "hookEventName": "SessionStart", "additionalContext": text },
    });
    json!({ "type": "command", "command": format!("{UNLESS_INSTALLED}echo '{answer}'") })
}

/// Whether a handler is the notice that `init` writes beside a registration by name.
pub fn is_install_notice(handler: &Value) -> bool {
    handler.get("command").and_then(Value::as_str).is_some_and(|command| command.starts_with(UNLESS_INSTALLED))
}

/// Adds the install notice. One that is there is kept, since a team may have put its own instructions in it.
pub fn add_install_notice(settings: &mut Map<String, Value>) {
    let groups = settings.get_mut("hooks").and_then(|hooks| hooks.get_mut("SessionStart")?.as_array_mut());
    if let Some(groups) = groups
        && !groups.iter().filter_map(|group| group.get("hooks")?.as_array()).flatten().any(is_install_notice)
    {
        groups.push(json!({ "hooks": [install_notice()] }));
    }
}
