//! What is known about the client's built-in tools.

/// For catching misspellings. A tool that is not listed is still a tool.
const NAMES: &str = "Agent Artifact AskUserQuestion Bash CronCreate CronDelete CronList Edit EnterPlanMode \
    EnterWorktree ExitPlanMode ExitWorktree Glob Grep LSP ListMcpResourcesTool Monitor MultiEdit NotebookEdit \
    PowerShell Projects PushNotification Read ReadMcpResourceDirTool ReadMcpResourceTool RemoteTrigger ScheduleWakeup \
    SendMessage SendUserFile Skill Task TaskCreate TaskGet TaskList TaskOutput TaskStop TaskUpdate TodoWrite \
    ToolSearch WebFetch WebSearch Workflow Write";

/// The built-in tool that `name` differs from only by letter case.
pub fn miscased(name: &str) -> Option<&'static str> {
    NAMES.split(' ').find(|known| known.eq_ignore_ascii_case(name)).filter(|known| *known != name)
}

/// A tool's name today, given the name that it used to have.
pub fn canonical(name: &str) -> &str {
    if name == "Task" { "Agent" } else { name }
}

pub fn runs_commands(tool: &str) -> bool {
    matches!(tool, "Bash" | "Monitor" | "PowerShell")
}

/// The input field that says what a call is about, and whether every call has it.
pub fn main_field(tool: &str) -> Option<(&'static str, bool)> {
    Some(match tool {
        "Bash" | "PowerShell" => ("command", true),
        "Monitor" => ("command", false),
        "Read" | "Write" | "Edit" | "MultiEdit" => ("file_path", true),
        "NotebookEdit" => ("notebook_path", true),
        "Grep" | "Glob" => ("path", false),
        "WebFetch" => ("url", true),
        _ => return None,
    })
}
