//! Text to an [`Event`]. Events are read leniently: only what judging needs must be there, with the right type.

mod table;
pub mod tools;

use serde_json::{Map, Value};
pub use table::{Block, DenyForm, EVENTS, EventKind, PRE_TOOL_USE};
use thiserror::Error;

/// In order of strictness, so that a verdict is the maximum.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Decision {
    Allow,
    Ask,
    Defer,
    Deny,
}

impl Decision {
    pub const ALL: [Self; 4] = [Self::Deny, Self::Ask, Self::Allow, Self::Defer];

    pub fn name(self) -> &'static str {
        match self {
            Self::Allow => "allow",
            Self::Ask => "ask",
            Self::Defer => "defer",
            Self::Deny => "deny",
        }
    }

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|decision| decision.name() == name)
    }
}

#[derive(Debug, Error)]
pub enum EventError {
    #[error("the input is empty; hookguard reads one hook event as JSON on stdin")]
    Empty,
    #[error("the input is not valid JSON: {0}")]
    Json(#[from] serde_json::Error),
    #[error("the input is not a JSON object")]
    NotAnObject,
    #[error("the event has neither `hook_event_name` nor `tool_name`")]
    Unnamed,
    #[error("the event's `{field}` must be {wanted}")]
    Field { field: String, wanted: &'static str },
}

#[derive(Clone, Debug)]
pub struct Event {
    /// `None` for an event that this version does not know.
    pub kind: Option<&'static EventKind>,
    pub fields: Map<String, Value>,
}

impl Event {
    pub fn parse(text: &str) -> Result<Self, EventError> {
        if text.trim_start().is_empty() {
            return Err(EventError::Empty);
        }
        Self::new(serde_json::from_str(text)?)
    }

    pub fn new(value: Value) -> Result<Self, EventError> {
        let Value::Object(fields) = value else {
            return Err(EventError::NotAnObject);
        };
        let kind = match fields.get("hook_event_name") {
            Some(Value::String(name)) if !name.is_empty() => EventKind::named(name),
            Some(_) => return Err(wrong("hook_event_name", "an event's name")),
            None if fields.contains_key("tool_name") => Some(PRE_TOOL_USE),
            None => return Err(EventError::Unnamed),
        };
        Ok(Self { kind, fields })
    }

    /// A PreToolUse event.
    pub fn call(tool: &str, input: Value) -> Self {
        let fields = [("tool_name".to_owned(), tool.into()), ("tool_input".to_owned(), input)];
        Self { kind: Some(PRE_TOOL_USE), fields: fields.into_iter().collect() }
    }

    /// Checks the types of the fields that judging reads.
    pub fn check(&self) -> Result<(), EventError> {
        let Some(kind) = self.kind else { return Ok(()) };
        for field in ["cwd", "permission_mode", "agent_type", "prompt"].into_iter().chain(kind.matcher) {
            if self.fields.get(field).is_some_and(|value| !value.is_string() && !value.is_null()) {
                return Err(wrong(field, "a string"));
            }
        }
        if !kind.has_tool() {
            return Ok(());
        }
        let tool = self.tool().filter(|tool| !tool.is_empty()).ok_or_else(|| wrong("tool_name", "a tool's name"))?;
        let input = self.fields.get("tool_input").filter(|input| input.is_object());
        let input = input.ok_or_else(|| wrong("tool_input", "an object"))?;
        match tools::main_field(tool) {
            Some((field, required)) if input.get(field).map_or(required, |value| !value.is_string()) => {
                Err(wrong(&format!("tool_input.{field}"), "a string"))
            }
            _ if tool == "Monitor" && input.get("command").is_none() && input.get("ws").is_none() => {
                Err(wrong("tool_input.command", "a string"))
            }
            _ => Ok(()),
        }
    }

    pub fn name(&self) -> &str {
        self.kind.map_or_else(|| self.text("hook_event_name").unwrap_or_default(), |kind| kind.name)
    }

    /// The value at a dotted path such as `tool_input.command`.
    pub fn field(&self, path: &str) -> Option<&Value> {
        let mut keys = path.split('.');
        let first = self.fields.get(keys.next()?)?;
        keys.try_fold(first, |value, key| value.get(key).or_else(|| value.get(key.parse::<usize>().ok()?)))
    }

    pub fn text(&self, path: &str) -> Option<&str> {
        self.field(path)?.as_str()
    }

    pub fn tool(&self) -> Option<&str> {
        self.text("tool_name").filter(|_| self.kind.is_some_and(EventKind::has_tool))
    }

    pub fn input(&self, key: &str) -> Option<&Value> {
        self.fields.get("tool_input")?.get(key)
    }

    /// The text of a shell command, for the tools that run one.
    pub fn command(&self) -> Option<&str> {
        self.tool().filter(|tool| tools::runs_commands(tool))?;
        self.input("command")?.as_str()
    }

    /// What the call is about, in a word or a line: its command, path or URL.
    pub fn subject(&self) -> Option<&str> {
        self.input(tools::main_field(self.tool()?)?.0)?.as_str()
    }

    /// Whether a hook has already sent the model back to work once.
    pub fn is_repeat(&self) -> bool {
        self.fields.get("stop_hook_active") == Some(&Value::Bool(true))
    }
}

/// Every string in a JSON value.
pub fn strings(value: &Value) -> Vec<&str> {
    match value {
        Value::String(text) => vec![text],
        Value::Array(items) => items.iter().flat_map(strings).collect(),
        Value::Object(fields) => fields.values().flat_map(strings).collect(),
        _ => Vec::new(),
    }
}

fn wrong(field: &str, wanted: &'static str) -> EventError {
    EventError::Field { field: field.to_owned(), wanted }
}
