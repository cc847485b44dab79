//! Telling from a payload which agent sent it.

use serde_json::Value;

use super::adapter::Object;
use super::{cursor, gemini};
use crate::model::Agent;

/// Claude Code, unless the payload has a mark of another agent.
pub fn agent(payload: &Object) -> Agent {
    let has = |key: &str| payload.contains_key(key);
    let Some(event) = payload.get("hook_event_name").and_then(Value::as_str) else {
        let is_bus_event = has("type") && has("properties");
        return if has("toolName") || has("sessionId") || has("hookName") {
            Agent::Copilot
        } else if (has("input") && has("output")) || is_bus_event {
            Agent::OpenCode
        } else {
            Agent::Claude
        };
    };
    let is_in = |names: &[(&str, &str)]| names.iter().any(|(theirs, ours)| *theirs == event && *ours != event);
    let transcript = payload.get("transcript_path").and_then(Value::as_str).unwrap_or_default();
    if has("cursor_version") || has("workspace_roots") || is_in(cursor::ADAPTER.events) {
        Agent::Cursor
    } else if is_in(gemini::ADAPTER.events) {
        Agent::Gemini
    } else if has("prompt_id") || event == "MessageDisplay" {
        Agent::Claude
    } else if has("turn_id") || transcript.rsplit(['/', '\\']).next().is_some_and(|name| name.starts_with("rollout-")) {
        Agent::Codex
    } else if !has("timestamp") || has("tool_use_id") {
        Agent::Claude
    } else if has("transcript_path") && !has("stop_reason") {
        Agent::Gemini
    } else {
        Agent::Copilot
    }
}
