//! Each agent's events to a [`Request`], and an [`Answer`] to that agent's bytes.
//!
//! A policy is written in Claude Code's words: its events, its tools, and their fields. `claude/` holds those words.

pub mod claude;
mod reply;

pub use claude::events::{EVENTS, POST_TOOL_USE, PRE_TOOL_USE, event_named};
pub use claude::fields::is_field;
pub use claude::matcher::Matcher;
pub use claude::request::{event_json, field, shell_call, with_command, with_input};
pub use reply::{DenyWith, Reply};
use serde_json::Value;
use thiserror::Error;

use crate::host::{Host, Site};
use crate::model::{Agent, Answer, Effects, EventKind, Honoured, Request, Sender};

/// Why a text is no event at all.
#[derive(Debug, Error)]
pub enum ReadError {
    #[error("the input is empty; hookguard reads one hook event as JSON on stdin")]
    Empty,
    #[error("the input is not valid JSON: {0}")]
    Json(#[from] serde_json::Error),
    #[error("the input is not a JSON object")]
    NotAnObject,
    #[error("{0}")]
    Shape(String),
}

/// Reads an event leniently: only what judging needs must be there. If that is missing from an event whose kind is
/// clear, the request has a [`Request::fault`], so that it can be refused in the way that this kind needs.
pub fn read(text: &str) -> Result<Request, ReadError> {
    if text.trim_start().is_empty() {
        return Err(ReadError::Empty);
    }
    match serde_json::from_str(text)? {
        Value::Object(fields) => claude::request::read(fields),
        _ => Err(ReadError::NotAnObject),
    }
}

/// Where a request happens. `policy` is the file given with `--policy`.
pub fn site<'h>(host: &'h dyn Host, request: &Request, policy: Option<String>) -> Site<'h> {
    Site::new(host, request.cwd.as_deref(), policy)
}

/// Which decisions the agent would honour for this call.
pub fn honoured(request: &Request, effects: &Effects, site: &Site) -> Honoured {
    match request.sender.agent {
        Agent::Claude => claude::protected::honoured(request, effects, site),
    }
}

/// Whether the agent has said that nobody is there to answer a question.
pub fn is_unattended(request: &Request, site: &Site) -> bool {
    match request.sender.agent {
        Agent::Claude => site.host.variable("CLAUDE_CODE_SESSION_ATTENDED").as_deref() == Some("0"),
    }
}

/// How many processes of hookguard the agent's settings start for this event.
pub fn registrations(request: &Request, site: &Site) -> usize {
    match request.sender.agent {
        Agent::Claude => claude::health::registrations(request.name(), site),
    }
}

/// An answer in the form that the agent honours on this kind of event.
pub fn reply(sender: Sender, kind: Option<&EventKind>, answer: &Answer, deny_with: DenyWith) -> Reply {
    match sender.agent {
        Agent::Claude => claude::reply::reply(kind, answer, deny_with),
    }
}
