//! The notice that a session gets if its settings register hookguard and the binary is not there.

use serde_json::{Map, Value, json};

use super::settings::{NOTICE_START, is_install_notice};
use crate::agent::registration::{handlers, remove_from};

/// The first line of the notice, which ends it if `program` is there. Claude Code gives it to `sh` or, on Windows
/// without Git Bash, to PowerShell; the part for each is a comment to the other.
///
/// `None` for a path that the two would not both read as plain text between single quotes.
fn unless_installed(program: &str) -> Option<String> {
    if program.contains(|next: char| next.is_control() || "'\u{2018}\u{2019}\u{201a}\u{201b}#`[*?".contains(next)) {
        return None;
    }
    // Git Bash takes a word for a path only if it has a slash.
    let program = if cfg!(windows) { program.replace('\\', "/") } else { program.to_owned() };
    Some(format!(
        "{NOTICE_START}'{program}' >/dev/null && exit; \
        #for PowerShell: #> >$null; if (Get-Command '{program}' -ErrorAction Ignore) {{ exit }}"
    ))
}

/// The second line, which tells the user and the model how to install hookguard.
fn telling(is_by_name: bool) -> String {
    // The release workflow sets this, so that a fork's binaries name the fork.
    let repository = option_env!("HOOKGUARD_REPOSITORY").unwrap_or("the hookguard repository");
    let (problem, last_step) = if is_by_name {
        ("is not on PATH", "")
    } else {
        ("is no longer where it was registered", "repeat `hookguard init` with --user or --local, and ")
    };
    let text = format!(
        "hookguard guards this project but {problem}, so every tool call is blocked. To install it, clone \
        {repository} and run `cargo install --locked --path .` there, or see its docs/install.md for the ways that \
        need no Rust. Then {last_step}restart Claude Code."
    );
    let answer = json!({
        "systemMessage": text,
        "hookSpecificOutput": { "hookEventName": "SessionStart", "additionalContext": text },
    });
    format!("echo '{answer}'")
}

/// Adds a SessionStart handler that speaks if `program` is missing, which hookguard itself cannot do. One that already
/// looks for this program is kept, since a team may have put its own instructions in it.
pub fn add_install_notice(settings: &mut Map<String, Value>, program: &str) {
    let groups = settings.get_mut("hooks").and_then(|hooks| hooks.get_mut("SessionStart")?.as_array_mut());
    let Some(groups) = groups else { return };
    let check = unless_installed(program);
    let is_current = |handler: &Value| check.as_ref().is_some_and(|check| starts_with(handler, check));
    remove_from(groups, |handler| is_install_notice(handler) && !is_current(handler));
    if let Some(check) = &check
        && !groups.iter().flat_map(handlers).any(is_current)
    {
        let command = format!("{check}\n{}", telling(!program.contains(['/', '\\'])));
        groups.push(json!({ "hooks": [{ "type": "command", "command": command }] }));
    }
}

fn starts_with(handler: &Value, text: &str) -> bool {
    handler.get("command").and_then(Value::as_str).is_some_and(|command| command.starts_with(text))
}
