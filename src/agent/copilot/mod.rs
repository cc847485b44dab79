//! GitHub Copilot CLI, as version 1.0.102 behaves. It has two dialects, chosen by how a registration spells the event:
//! `PreToolUse` gets Claude Code's names for the fields, and `preToolUse` its own.

mod setup;

use std::time::Duration;

use serde_json::{Value, json};

use super::adapter::{Adapter, Draft, Form, Object, Tool, cuts, like, own_input, rename, take_text};
use super::{Reply, forms};
use crate::host::Host;
use crate::model::{Agent, Answer, Decision, Dialect, EventKind, Operation, Request, Sender, Stage};

pub static ADAPTER: Adapter = Adapter {
    agent: Agent::Copilot,
    events: &[
        ("PreToolUse", "PreToolUse"),
        ("PostToolUse", "PostToolUse"),
        ("PostToolUseFailure", "PostToolUseFailure"),
        ("PermissionRequest", "PermissionRequest"),
        ("permissionRequest", "PermissionRequest"),
        ("UserPromptSubmit", "UserPromptSubmit"),
        ("Stop", "Stop"),
        ("SubagentStart", "SubagentStart"),
        ("SubagentStop", "SubagentStop"),
        ("SessionStart", "SessionStart"),
        ("SessionEnd", "SessionEnd"),
    ],
    tools: &[
        Tool {
            names: "Bash bash",
            form: Form::Shell { on_windows: Dialect::PowerShell, folder: None },
            fields: &[("command", "command")],
        },
        like("powershell", "PowerShell", &[("command", "command")]),
        like("Read view read", "Read", &[("path", "file_path")]),
        like("Write create", "Write", &[("path", "file_path"), ("file_text", "content")]),
        like("Edit edit", "Edit", &[("path", "file_path"), ("old_str", "old_string"), ("new_str", "new_string")]),
        Tool { names: "Edit apply_patch", form: Form::Patch("input"), fields: &[] },
        like("Grep grep rg", "Grep", &[("paths", "path")]),
        like("Glob glob", "Glob", &[("paths", "path")]),
        like("WebFetch web_fetch", "WebFetch", &[("url", "url")]),
        like("read_bash read_powershell stop_bash", "TaskOutput", &[]),
        like("Agent task", "Agent", &[("agent_type", "subagent_type")]),
        like("skill", "Skill", &[]),
    ],
    usual_timeout: Duration::from_secs(30),
    draft,
    complete,
    reply,
    ask_is_lost: |_| None,
    setup: setup::SETUP,
};

/// The fields of the second dialect, and their names in the first.
const OWN_FIELDS: [(&str, &str); 11] = [
    ("hookName", "hook_event_name"),
    ("sessionId", "session_id"),
    ("transcriptPath", "transcript_path"),
    ("toolName", "tool_name"),
    ("toolArgs", "tool_input"),
    ("toolInput", "tool_input"),
    ("toolResult", "tool_result"),
    ("agentId", "agent_id"),
    ("agentType", "agent_type"),
    ("stopReason", "stop_reason"),
    ("response", "last_assistant_message"),
];

fn draft(mut payload: Object) -> Result<Draft, String> {
    rename(&mut payload, OWN_FIELDS);
    if !payload.contains_key("hook_event_name") {
        payload.insert("hook_event_name".to_owned(), event_by_shape(&payload).into());
    }
    if let Some(source) = take_text(&mut payload, "source") {
        payload.insert("source".to_owned(), if source == "new" { "startup".into() } else { source.into() });
    }
    let mut draft = Draft::from_usual(payload)?;
    // Older versions send the arguments as JSON text.
    if let Some(Ok(arguments @ Value::Object(_))) = draft.input.as_str().map(serde_json::from_str) {
        draft.input = arguments;
    }
    if let Some(Value::Object(mut result)) = draft.fields.shift_remove("tool_result") {
        rename(&mut result, [("textResultForLlm", "text_result_for_llm")]);
        draft.output = result.shift_remove("text_result_for_llm");
        let last_line = draft.output.as_ref().and_then(Value::as_str).and_then(|text| text.lines().next_back());
        let is_shell = matches!(draft.tool.as_deref(), Some("Bash" | "bash" | "powershell"));
        draft.may_have_failed = is_shell && !last_line.is_some_and(|line| line.ends_with(" exit code 0>"));
    }
    if let Some(name) = &draft.tool {
        draft.mcp_names = cuts(name, if name.contains('/') { '/' } else { '-' });
        // In `github-mcp-server-get_issue`, the hyphens are likely all the server's.
        if draft.mcp_names.last().is_some_and(|(_, tool)| tool.contains('_')) {
            draft.mcp_names.reverse();
        }
    }
    Ok(draft)
}

/// The second dialect does not name its events.
fn event_by_shape(payload: &Object) -> &'static str {
    let has = |key: &str| payload.contains_key(key);
    match () {
        () if has("tool_result") => "PostToolUse",
        () if has("tool_name") && has("error") => "PostToolUseFailure",
        () if has("tool_name") => "PreToolUse",
        () if has("stop_reason") && has("agent_id") => "SubagentStop",
        () if has("stop_reason") => "Stop",
        () if has("agentName") => "SubagentStart",
        () if has("source") => "SessionStart",
        () if has("prompt") => "UserPromptSubmit",
        () if has("reason") => "SessionEnd",
        () => "without a name",
    }
}

fn complete(request: &mut Request, _: &dyn Host) {
    let Some(call) = &mut request.call else { return };
    call.runs_in_background |= call.input.get("mode").is_some_and(|mode| mode == "async")
        || call.input.get("detach").is_some_and(|detach| detach == true);
    // Its search shows only names unless asked for more.
    let shows_content = call.input.get("output_mode").is_some_and(|mode| mode == "content");
    for operation in &mut call.operations {
        if let Operation::Search { shows_lines, .. } = operation {
            *shows_lines = shows_content;
        }
    }
}

fn reply(sender: Sender, kind: Option<&EventKind>, answer: &Answer) -> Reply {
    let stops = forms::stops(kind, answer);
    let Some(kind) = kind else { return if stops { forms::deny_call(answer) } else { Reply::default() } };
    let reason = answer.decision.map(|_| Value::from(answer.reason.as_str()));
    let decision = answer.decision.map(|decision| Value::from(decision.name()));
    if kind.stage == Stage::Permission {
        return match answer.decision {
            Some(Decision::Allow | Decision::Deny) => {
                Reply::json(forms::object([("behavior", decision), ("message", reason)]))
            }
            _ => Reply::default(),
        };
    }
    if stops {
        return if kind.has_tool() { forms::deny_call(answer) } else { forms::block(forms::reason(answer), answer) };
    }
    if let Some(reason) = forms::sends_back(kind, answer) {
        return forms::block(reason, answer);
    }
    let mut fields = forms::object([
        ("modifiedArgs", answer.input.as_ref().map(|input| own_input(sender, input))),
        (
            "modifiedResult",
            answer.output.as_ref().map(|text| json!({ "resultType": "success", "textResultForLlm": text })),
        ),
        ("additionalContext", forms::context(answer)),
        ("systemMessage", forms::text(&answer.messages)),
    ]);
    if kind.stage == Stage::BeforeCall {
        fields.extend(forms::object([("permissionDecision", decision), ("permissionDecisionReason", reason)]));
    }
    Reply::json(fields)
}
