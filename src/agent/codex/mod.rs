//! Codex CLI, as version 0.177.4 behaves.

mod setup;
pub mod transcript;

use std::time::Duration;

use super::adapter::{Adapter, Draft, Form, Tool, like, own_input};
use super::{DenyWith, Reply, claude, forms};
use crate::host::Host;
use crate::model::{Agent, Answer, Dialect, EventKind, Request, Sender, Stage};

pub static ADAPTER: Adapter = Adapter {
    agent: Agent::Codex,
    events: &[
        ("PreToolUse", "PreToolUse"),
        ("PostToolUse", "PostToolUse"),
        ("PermissionRequest", "PermissionRequest"),
        ("UserPromptSubmit", "UserPromptSubmit"),
        ("Stop", "Stop"),
        ("SubagentStart", "SubagentStart"),
        ("SubagentStop", "SubagentStop"),
        ("SessionStart", "SessionStart"),
        ("SessionEnd", "SessionEnd"),
        ("PreCompact", "PreCompact"),
        ("PostCompact", "PostCompact"),
        ("Interrupt", "Interrupt"),
    ],
    tools: &[
        Tool {
            names: "Bash",
            form: Form::Shell { on_windows: Dialect::PowerShell, folder: None },
            fields: &[("command", "command")],
        },
        Tool { names: "apply_patch", form: Form::Patch("command"), fields: &[] },
        like("view_image", "Read", &[("path", "file_path")]),
        like("read_mcp_resource", "ReadMcpResourceTool", &[]),
        like(
            "spawn_agent collaborationspawn_agent",
            "Agent",
            &[("agent_type", "subagent_type"), ("message", "prompt")],
        ),
    ],
    usual_timeout: Duration::from_secs(600),
    draft: Draft::from_usual,
    complete,
    reply,
    ask_is_lost: |_| Some("Codex would run the call without putting a hook's question to the user"),
    setup: setup::SETUP,
};

fn complete(request: &mut Request, host: &dyn Host) {
    // `cwd` is the call's own `workdir`. Only the hook's directory says where the session started.
    request.start = None;
    // `write_stdin` fires no hook.
    request.has_unseen_input = true;
    // The event has no exit code, and comes after a failure too.
    if request.command().is_some() && request.kind.is_some_and(|kind| kind.ends_call()) {
        let field = |key: &str| request.fields.get(key)?.as_str();
        let place = field("transcript_path").zip(field("tool_use_id"));
        let code = place.and_then(|(file, id)| transcript::exit_code(file, id, host));
        if let Some(call) = &mut request.call {
            call.may_have_failed = code != Some(0);
        }
    }
}

fn reply(sender: Sender, kind: Option<&EventKind>, answer: &Answer) -> Reply {
    let Some(kind) = kind else {
        return if forms::stops(None, answer) { forms::deny_call(answer) } else { Reply::default() };
    };
    if kind.stage == Stage::Permission {
        return claude::reply::reply(Some(kind), answer, DenyWith::Json);
    }
    if forms::stops(Some(kind), answer) {
        return if kind.has_tool() { forms::deny_call(answer) } else { forms::block(forms::reason(answer), answer) };
    }
    if let Some(reason) = forms::sends_back(kind, answer) {
        return forms::block(reason, answer);
    }
    if let Some(output) = &answer.output {
        return forms::block_with_output(output, answer);
    }
    // Codex takes `allow` only as the companion of a new input, and then still makes its own checks.
    let input = answer.input.as_ref().map(|input| own_input(sender, input));
    let fields = forms::object([
        ("permissionDecision", input.is_some().then(|| "allow".into())),
        ("updatedInput", input),
        ("additionalContext", if kind.context { forms::context(answer) } else { None }),
    ]);
    forms::specific(sender.event, fields, answer)
}
