//! Who sends a request.

/// A coding agent that can run hookguard.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Agent {
    #[default]
    Claude,
    Codex,
    Gemini,
    Copilot,
    OpenCode,
    Cursor,
}

impl Agent {
    pub const ALL: [Self; 6] = [Self::Claude, Self::Codex, Self::Gemini, Self::Copilot, Self::OpenCode, Self::Cursor];

    /// As `--agent` takes it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Claude => "claude",
            Self::Codex => "codex",
            Self::Gemini => "gemini",
            Self::Copilot => "copilot",
            Self::OpenCode => "opencode",
            Self::Cursor => "cursor",
        }
    }

    /// As its makers write it.
    pub fn title(self) -> &'static str {
        match self {
            Self::Claude => "Claude Code",
            Self::Codex => "Codex",
            Self::Gemini => "Gemini CLI",
            Self::Copilot => "Copilot",
            Self::OpenCode => "OpenCode",
            Self::Cursor => "Cursor",
        }
    }

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|agent| agent.name() == name)
    }
}

/// Who sent a request, and that agent's own names for it, which its answer needs. Claude Code's are the policy's.
#[derive(Clone, Copy, Debug, Default)]
pub struct Sender {
    pub agent: Agent,
    pub event: &'static str,
    /// The agent's name and the policy's, for each field of the tool's input that has both.
    pub fields: &'static [(&'static str, &'static str)],
}

impl Sender {
    /// Whether a rule can set this field of the tool's input.
    pub fn takes_field(self, field: &str) -> bool {
        self.agent == Agent::Claude || self.fields.iter().any(|(_, ours)| *ours == field)
    }
}
