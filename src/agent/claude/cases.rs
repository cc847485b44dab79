//! The form that fixtures and a rule's examples share: a command, a tool with its input, or a whole event.

use serde_json::{Map, Value, json};

use crate::model::{Dialect, EventKind, Request};

/// Keys that describe the case, and are not part of its event.
const OWN_KEYS: [&str; 8] = ["id", "expect", "rule", "branch", "command", "tool", "input", "event"];

/// `usual` and `shell` are the event and the shell to take when the case names none.
pub fn read(case: &Value, usual: &EventKind, shell: Dialect) -> Result<Request, String> {
    let mut fields = match (case, case.get("event")) {
        (Value::String(text), _) if usual.has_tool() => return read(&json!({ "command": text }), usual, shell),
        (Value::String(text), _) => Map::from_iter([(
            usual.matcher.filter(|_| !usual.echoes_prompt()).unwrap_or("prompt").to_owned(),
            text.as_str().into(),
        )]),
        (_, Some(Value::Object(whole))) => whole.clone(),
        (Value::Object(_), _) => Map::new(),
        _ => return Err("a case must be a JSON object".to_owned()),
    };
    let is_whole = case.get("hook_event_name").is_some();
    let others = case
        .as_object()
        .into_iter()
        .flatten()
        .filter(|(key, _)| !OWN_KEYS.contains(&key.as_str()) || (is_whole && *key == "event"));
    fields.extend(others.map(|(key, value)| (key.clone(), value.clone())));
    if let Some(input) = case.get("input").cloned().or_else(|| Some(json!({ "command": case.get("command")? }))) {
        fields.insert(
            "tool_name".to_owned(),
            case.get("tool").cloned().unwrap_or_else(|| super::tools::shell(shell).into()),
        );
        fields.insert("tool_input".to_owned(), input);
    }
    let name = case.get("event").and_then(Value::as_str).unwrap_or(usual.name);
    fields.entry("hook_event_name").or_insert_with(|| name.into());
    let request = super::request::read(fields).map_err(|error| error.to_string())?;
    match request.kind {
        None if !is_whole && case.get("event").is_some_and(Value::is_string) => {
            Err(format!("no event is called `{name}`"))
        }
        Some(kind) if kind.has_tool() && !request.fields.contains_key("tool_name") => {
            Err("a case needs `command`, `tool` with `input`, or `event`".to_owned())
        }
        _ => Ok(request),
    }
}
