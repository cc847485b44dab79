//! Adding hookguard to a settings file, and taking it out again.

use serde::Serialize;
use serde_json::ser::{PrettyFormatter, Serializer};
use serde_json::{Map, Value, json};

use super::settings::is_ours;
use crate::host::Site;
use crate::model::EventKind;

/// Exec form, so that no shell reads the path.
pub fn handler(program: &str, arguments: &[String]) -> Value {
    json!({ "type": "command", "command": program, "args": arguments, "onFailure": "block" })
}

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
        && !groups.iter().flat_map(handlers).any(is_install_notice)
    {
        groups.push(json!({ "hooks": [install_notice()] }));
    }
}

/// Makes `handler` hookguard's only registration on each of `events`, in a group with no matcher.
pub fn register(
    settings: &mut Map<String, Value>,
    events: &[&EventKind],
    handler: &Value,
    site: &Site,
) -> Result<(), String> {
    let hooks =
        settings.entry("hooks").or_insert_with(|| json!({})).as_object_mut().ok_or("`hooks` is not an object")?;
    let group = json!({ "hooks": [handler] });
    for name in events.iter().map(|kind| kind.name) {
        let groups = hooks
            .entry(name)
            .or_insert_with(|| json!([]))
            .as_array_mut()
            .ok_or_else(|| format!("`hooks.{name}` is not a list"))?;
        let ours = groups.iter().flat_map(handlers).filter(|handler| is_ours(handler, site)).count();
        // Keys that the user added, such as a timeout, are kept.
        let is_enough = |known: &Value| {
            let has_all = |theirs: &Value| {
                handler.as_object().into_iter().flatten().all(|(key, value)| theirs.get(key) == Some(value))
            };
            let unfiltered = known.get("matcher").is_none_or(|matcher| matcher == "" || matcher == "*");
            unfiltered
                && handlers(known)
                    .any(|theirs| has_all(theirs) && theirs.get("if").is_none() && theirs.get("async").is_none())
        };
        if ours != 1 || !groups.iter().any(is_enough) {
            remove_from(groups, |handler| is_ours(handler, site));
            groups.push(group.clone());
        }
    }
    Ok(())
}

/// Removes hookguard's handlers, and whatever held nothing else.
pub fn unregister(settings: &mut Map<String, Value>, site: &Site) {
    let Some(hooks) = settings.get_mut("hooks").and_then(Value::as_object_mut) else { return };
    let before = hooks.len();
    let is_unwanted = |handler: &Value| is_ours(handler, site) || is_install_notice(handler);
    hooks.retain(|_, groups| {
        groups.as_array_mut().is_none_or(|groups| !remove_from(groups, is_unwanted) || !groups.is_empty())
    });
    if hooks.is_empty() && before > 0 {
        settings.shift_remove("hooks");
    }
}

fn handlers(group: &Value) -> impl Iterator<Item = &Value> {
    group.get("hooks").and_then(Value::as_array).into_iter().flatten()
}

/// Returns whether there was anything to remove.
fn remove_from(groups: &mut Vec<Value>, is_unwanted: impl Fn(&Value) -> bool) -> bool {
    let mut removed = false;
    groups.retain_mut(|group| {
        let Some(handlers) = group.get_mut("hooks").and_then(Value::as_array_mut) else { return true };
        let before = handlers.len();
        handlers.retain(|handler| !is_unwanted(handler));
        removed |= handlers.len() < before;
        before == 0 || !handlers.is_empty()
    });
    removed
}

/// Writes settings with the indentation and line endings of the text that they were read from.
pub fn format(settings: &Map<String, Value>, original: &str) -> serde_json::Result<String> {
    let indent = original.lines().find_map(|line| {
        line.split_once('"').map(|(indent, _)| indent).filter(|indent| !indent.is_empty() && indent.trim().is_empty())
    });
    let mut bytes = Vec::new();
    settings.serialize(&mut Serializer::with_formatter(
        &mut bytes,
        PrettyFormatter::with_indent(indent.unwrap_or("  ").as_bytes()),
    ))?;
    let text = format!("{}\n", String::from_utf8_lossy(&bytes));
    Ok(if original.contains("\r\n") { text.replace('\n', "\r\n") } else { text })
}
