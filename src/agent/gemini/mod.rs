//! Gemini CLI, as version 0.72.0 behaves.

mod paths;
pub mod resume;
mod setup;

use std::time::Duration;

use serde_json::Value;

use super::adapter::{Adapter, Draft, Form, Object, Tool, also_on, like, own_input};
use super::{Reply, forms};
use crate::host::Host;
use crate::model::{Agent, Answer, Dialect, EventKind, How, Operation, Request, Sender, Stage, strings};

pub static ADAPTER: Adapter = Adapter {
    agent: Agent::Gemini,
    events: &[
        ("BeforeTool", "PreToolUse"),
        ("AfterTool", "PostToolUse"),
        ("BeforeAgent", "UserPromptSubmit"),
        ("AfterAgent", "Stop"),
        ("SessionStart", "SessionStart"),
        ("SessionEnd", "SessionEnd"),
        ("Notification", "Notification"),
        // It fires before every request to the model, whether or not anything is compacted.
        ("PreCompress", ""),
        ("BeforeModel", ""),
        ("AfterModel", ""),
        ("BeforeToolSelection", ""),
    ],
    tools: &[
        Tool {
            names: "run_shell_command",
            form: Form::Shell { on_windows: Dialect::PowerShell, folder: Some("dir_path") },
            fields: &[("command", "command"), ("is_background", "run_in_background")],
        },
        like("read_file", "Read", &[("file_path", "file_path")]),
        like("write_file", "Write", &[("file_path", "file_path"), ("content", "content")]),
        like("replace", "Edit", &[("file_path", "file_path"), ("allow_multiple", "replace_all")]),
        like("grep_search search_file_content", "Grep", &[("dir_path", "path"), ("include_pattern", "glob")]),
        like("read_many_files", "Grep", &[("include", "path")]),
        like("glob list_directory", "Glob", &[("dir_path", "path")]),
        like("web_fetch", "WebFetch", &[]),
        like("google_web_search", "WebSearch", &[]),
        like("read_background_output", "TaskOutput", &[]),
        like("read_mcp_resource", "ReadMcpResourceTool", &[]),
        like("invoke_agent", "Agent", &[("agent_name", "subagent_type")]),
        like("activate_skill", "Skill", &[("name", "skill")]),
    ],
    usual_timeout: Duration::from_secs(60),
    draft,
    complete,
    reply,
    ask_is_lost: |_| {
        Some("Gemini CLI would hang on a hook's question if nobody is there, and does not say if anyone is")
    },
    setup: setup::SETUP,
};

fn draft(payload: Object) -> Result<Draft, String> {
    let mut draft = Draft::from_usual(payload)?;
    if draft.event == "AfterAgent" {
        super::adapter::rename(&mut draft.fields, [("prompt_response", "last_assistant_message")]);
    }
    // The rest of the response is for the screen.
    if let Some(Value::Object(response)) = &mut draft.output
        && let Some(shown) = response.shift_remove("llmContent")
    {
        let reports_failure = |line: &str| line.starts_with("Exit Code: ") || line.starts_with("Signal: ");
        let is_shell = draft.tool.as_deref() == Some("run_shell_command");
        draft.may_have_failed = response.contains_key("error")
            || (is_shell && shown.as_str().is_some_and(|text| text.lines().any(reports_failure)));
        draft.output = Some(shown);
    }
    let context = draft.fields.get("mcp_context");
    let part = |key: &str| Some(context?.get(key)?.as_str()?.to_owned());
    draft.mcp_names.extend(part("server_name").zip(part("tool_name")));
    if let (Some("web_fetch"), Value::Object(input)) = (draft.tool.as_deref(), &mut draft.input) {
        let first = addresses(input.values()).next().unwrap_or_default().into();
        input.entry("url").or_insert(first);
    }
    Ok(draft)
}

/// `web_fetch` takes free text, and fetches each word of it that is a URL.
fn addresses<'v>(values: impl Iterator<Item = &'v Value>) -> impl Iterator<Item = &'v str> {
    values.flat_map(strings).flat_map(str::split_whitespace).filter(|word| word.contains("://"))
}

fn complete(request: &mut Request, host: &dyn Host) {
    resume::recall(request, host);
    let is_ahead = request.is_at(Stage::BeforeCall);
    let cwd = request.cwd.clone();
    let Some(call) = &mut request.call else { return };
    let is_on = |key: &str| call.input.get(key).is_some_and(|value| value == true);
    match call.operations.first() {
        Some(Operation::Visit { .. }) if call.tool == "WebFetch" => {
            let found = addresses(call.input.as_object().into_iter().flat_map(Object::values));
            let visit = |address: &str| Operation::Visit { address: address.to_owned(), connects: true };
            call.operations = found.map(visit).collect();
        }
        Some(Operation::Touch { how, path }) => {
            let may_search = *how == How::Edit && call.input.get("old_string").is_none_or(|old| old != "");
            let Some(others) = paths::corrections(path, cwd.as_deref(), may_search, host) else {
                if is_ahead {
                    request.fault = Some(format!(
                        "`{path}` is not there, and Gemini CLI might edit another file. Give the whole path"
                    ));
                }
                return;
            };
            others.iter().for_each(|other| also_on(call, other));
        }
        Some(Operation::Search { .. }) => {
            let (names_only, no_ignore) = (is_on("names_only"), is_on("no_ignore"));
            for operation in &mut call.operations {
                if let Operation::Search { shows_lines, skips_ignored, .. } = operation {
                    (*shows_lines, *skips_ignored) = (!names_only, !no_ignore);
                }
            }
        }
        _ => {}
    }
}

fn reply(sender: Sender, kind: Option<&EventKind>, answer: &Answer) -> Reply {
    if forms::stops(kind, answer) {
        return forms::deny_call(answer);
    }
    let Some(kind) = kind else { return Reply::default() };
    if let Some(reason) = forms::sends_back(kind, answer) {
        return forms::block(reason, answer);
    }
    if let Some(output) = &answer.output {
        return forms::block_with_output(output, answer);
    }
    if kind.stage != Stage::BeforeCall {
        return forms::specific(sender.event, forms::object([("additionalContext", forms::context(answer))]), answer);
    }
    // No context reaches the model before a tool, so the user gets it.
    let for_user = Answer { messages: [answer.messages.as_slice(), &answer.context].concat(), ..Answer::default() };
    let input = answer.input.as_ref().map(|input| own_input(sender, input));
    forms::specific(sender.event, forms::object([("tool_input", input)]), &for_user)
}
