//! What is known about the client's built-in tools.

/// For catching misspellings. A tool that is not listed is still a tool.
const NAMES: &str = "Bash Read Edit Write Agent Artifact AskUserQuestion CronCreate CronDelete CronList EnterPlanMode \
    EnterWorktree ExitPlanMode ExitWorktree Glob Grep LSP ListMcpResourcesTool Monitor MultiEdit NotebookEdit \
    PowerShell Projects PushNotification ReadMcpResourceDirTool ReadMcpResourceTool RemoteTrigger ScheduleWakeup \
    SendMessage SendUserFile Skill Task TaskCreate TaskGet TaskList TaskOutput TaskStop TaskUpdate TodoWrite \
    ToolSearch WebFetch WebSearch Workflow";

pub fn is_built_in(name: &str) -> bool {
    NAMES.split(' ').any(|known| known == name)
}

/// The built-in tool that `name` is, or differs from only by letter case or one slip.
pub fn meant_by(name: &str) -> Option<&'static str> {
    let slip = |known: &&str| {
        !name.contains('*') && known.len().abs_diff(name.len()) <= 1 && strsim::osa_distance(known, name) == 1
    };
    NAMES.split(' ').find(|known| known.eq_ignore_ascii_case(name)).or_else(|| NAMES.split(' ').find(slip))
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
