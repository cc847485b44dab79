//! Adding hookguard to a settings file, and taking it out again.

use serde::Serialize;
use serde_json::ser::{PrettyFormatter, Serializer};
use serde_json::{Map, Value, json};

use super::claude::settings::{is_install_notice, is_ours};
use crate::host::Site;

/// Makes `entry` hookguard's only registration on each of `events`. It is a group with no matcher, or a bare handler.
pub fn register(settings: &mut Map<String, Value>, events: &[&str], entry: &Value, site: &Site) -> Result<(), String> {
    let hooks =
        settings.entry("hooks").or_insert_with(|| json!({})).as_object_mut().ok_or("`hooks` is not an object")?;
    let wanted: Vec<(&String, &Value)> = handlers(entry).filter_map(Value::as_object).flatten().collect();
    // Keys that the user added, such as a timeout, are kept.
    let is_enough = |known: &Value| {
        let has_all = |theirs: &Value| wanted.iter().all(|(key, value)| theirs.get(key) == Some(value));
        known.get("hooks").is_some() == entry.get("hooks").is_some()
            && known.get("matcher").is_none_or(|matcher| matcher == "" || matcher == "*")
            && handlers(known)
                .any(|theirs| has_all(theirs) && theirs.get("if").is_none() && theirs.get("async").is_none())
    };
    for name in events {
        let groups = hooks.entry(*name).or_insert_with(|| json!([]));
        let groups = groups.as_array_mut().ok_or_else(|| format!("`hooks.{name}` is not a list"))?;
        let ours = groups.iter().flat_map(handlers).filter(|handler| is_ours(handler, site)).count();
        if ours != 1 || !groups.iter().any(is_enough) {
            remove_from(groups, |handler| is_ours(handler, site));
            groups.push(entry.clone());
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

/// A group's handlers, or a bare handler itself.
/// The handlers in one entry of an event's list.
pub fn handlers(group: &Value) -> impl Iterator<Item = &Value> {
    group.get("hooks").and_then(Value::as_array).map_or(std::slice::from_ref(group), Vec::as_slice).iter()
}

/// Returns whether there was anything to remove.
pub fn remove_from(groups: &mut Vec<Value>, is_unwanted: impl Fn(&Value) -> bool) -> bool {
    let mut removed = false;
    groups.retain_mut(|group| {
        let Some(handlers) = group.get_mut("hooks").and_then(Value::as_array_mut) else {
            removed |= is_unwanted(group);
            return !is_unwanted(group);
        };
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
