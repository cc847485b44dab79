//! The agents that have an adapter.

use super::adapter::Adapter;
use super::{codex, copilot, cursor, gemini, opencode};
use crate::model::Agent;

/// `None` for Claude Code, whose words are the policy's own.
pub fn adapter(agent: Agent) -> Option<&'static Adapter> {
    match agent {
        Agent::Claude => None,
        Agent::Codex => Some(&codex::ADAPTER),
        Agent::Gemini => Some(&gemini::ADAPTER),
        Agent::Copilot => Some(&copilot::ADAPTER),
        Agent::OpenCode => Some(&opencode::ADAPTER),
        Agent::Cursor => Some(&cursor::ADAPTER),
    }
}
