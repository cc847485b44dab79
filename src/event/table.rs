//! The one table of events, as Claude Code 2.1.358 treats them.

use std::time::Duration;

use super::Decision::{self, Allow, Ask, Defer, Deny};

/// What a deny does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Block {
    Impossible,
    /// The action does not happen.
    Stops,
    /// The model, which wanted to stop, goes on.
    KeepsWorking,
    /// The tool has already run; the model is told.
    Notes,
}

/// The JSON that denies.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DenyForm {
    ExitCodeOnly,
    /// `hookSpecificOutput.permissionDecision`
    Permission,
    /// `hookSpecificOutput.decision.behavior`. Exit 2 is ignored.
    Behavior,
    /// A top-level `decision`.
    TopLevel,
    /// `hookSpecificOutput.action`
    Decline,
}

#[derive(Debug, PartialEq, Eq)]
pub struct EventKind {
    pub name: &'static str,
    /// The field that a matcher reads.
    pub matcher: Option<&'static str>,
    /// The values of that field, where the client has a fixed list, separated by spaces.
    pub values: &'static str,
    pub block: Block,
    pub form: DenyForm,
    pub decisions: &'static [Decision],
    /// `additionalContext` reaches the model.
    pub context: bool,
    /// Stdout is read as JSON.
    pub json: bool,
    /// The client's default timeout for a command hook.
    pub timeout: Duration,
}

const fn event(name: &'static str) -> EventKind {
    EventKind {
        name,
        matcher: None,
        values: "",
        block: Block::Impossible,
        form: DenyForm::ExitCodeOnly,
        decisions: &[],
        context: false,
        json: true,
        timeout: Duration::from_secs(600),
    }
}

impl EventKind {
    const fn on(self, field: &'static str, values: &'static str) -> Self {
        Self { matcher: Some(field), values, ..self }
    }

    const fn on_tool(self) -> Self {
        self.on("tool_name", "")
    }

    const fn blocks(self, block: Block, form: DenyForm) -> Self {
        Self { block, form, decisions: &[Deny], ..self }
    }

    const fn decides(self, form: DenyForm, decisions: &'static [Decision]) -> Self {
        Self { block: Block::Stops, form, decisions, ..self }
    }

    const fn context(self) -> Self {
        Self { context: true, ..self }
    }

    const fn within(self, milliseconds: u64) -> Self {
        Self { timeout: Duration::from_millis(milliseconds), ..self }
    }

    pub fn named(name: &str) -> Option<&'static Self> {
        EVENTS.iter().find(|kind| kind.name == name)
    }

    pub fn has_tool(&self) -> bool {
        self.matcher == Some("tool_name")
    }

    /// Whether the tool has yet to run.
    pub fn guards_tool(&self) -> bool {
        self.has_tool() && self.block == Block::Stops
    }

    /// Whether the tool has just run, with success or without.
    pub fn ends_call(&self) -> bool {
        self.has_tool() && self.block == Block::Notes
    }

    pub fn takes_new_input(&self) -> bool {
        self.name == "PreToolUse"
    }

    pub fn takes_new_output(&self) -> bool {
        self.name == "PostToolUse"
    }

    /// Whether the client repeats the prompt when this event blocks, unless told not to.
    pub fn echoes_prompt(&self) -> bool {
        matches!(self.name, "UserPromptSubmit" | "UserPromptExpansion")
    }

    /// Whether a hook on this event takes the place of the client's own handling.
    pub fn replaces_client(&self) -> bool {
        matches!(self.name, "WorktreeCreate" | "WorktreeRemove")
    }
}

pub static PRE_TOOL_USE: &EventKind = &EVENTS[0];

pub static EVENTS: [EventKind; 35] = {
    use Block::{KeepsWorking, Notes, Stops};
    use DenyForm::{Behavior, Decline, ExitCodeOnly, Permission, TopLevel};
    [
        event("PreToolUse").on_tool().decides(Permission, &[Deny, Ask, Allow, Defer]).context(),
        event("PreSkillShellCommand").on_tool().decides(Permission, &[Deny, Ask, Allow, Defer]),
        event("PermissionRequest").on_tool().decides(Behavior, &[Deny, Allow]),
        event("PermissionDenied").on_tool(),
        event("PostToolUse").on_tool().blocks(Notes, TopLevel).context(),
        event("PostToolUseFailure").on_tool().blocks(Notes, TopLevel).context(),
        event("PostToolBatch").blocks(Stops, TopLevel).context(),
        event("UserPromptSubmit").blocks(Stops, TopLevel).context().within(30_000),
        event("UserPromptExpansion").on("command_name", "").blocks(Stops, TopLevel).context(),
        event("Stop").blocks(KeepsWorking, TopLevel).context(),
        event("SubagentStop").on("agent_type", "").blocks(KeepsWorking, TopLevel).context(),
        event("SubagentStart").on("agent_type", "").context(),
        event("StopFailure").on("error", ""),
        event("Interrupt").on("source", "user session system"),
        event("SessionStart").on("source", "startup resume clear compact fork").context(),
        event("Setup").on("trigger", "init maintenance"),
        event("SessionEnd").on("reason", "").within(1_500),
        event("ConfigChange")
            .on("source", "user_settings project_settings local_settings policy_settings skills")
            .blocks(Stops, TopLevel),
        event("InstructionsLoaded").on("load_reason", "session_start nested_traversal path_glob_match include compact"),
        event("CwdChanged"),
        event("FileChanged").on("file_path", ""),
        event("DirectoryAdded").on("source", "slash_command register_repo_root"),
        event("TaskCreated").blocks(Stops, TopLevel),
        event("TaskCompleted").blocks(KeepsWorking, TopLevel),
        event("TeammateIdle").blocks(KeepsWorking, ExitCodeOnly),
        event("PreCompact").on("trigger", "manual auto").blocks(Stops, TopLevel),
        event("PostCompact").on("trigger", "manual auto"),
        event("PreModelSwitch").on("to_model", "").decides(Permission, &[Deny, Ask, Allow]).within(30_000),
        event("PostModelSwitch").on("to_model", "").context().within(30_000),
        event("Elicitation").on("mcp_server_name", "").blocks(Stops, Decline),
        event("ElicitationResult").on("mcp_server_name", "").blocks(Stops, Decline),
        event("Notification").on("notification_type", ""),
        event("MessageDisplay").within(10_000),
        // Whatever this hook prints is taken as the path of the new worktree.
        EventKind { json: false, ..event("WorktreeCreate").blocks(Stops, ExitCodeOnly) },
        event("WorktreeRemove"),
    ]
};
