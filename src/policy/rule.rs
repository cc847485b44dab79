//! A checked rule.

use std::sync::Arc;
use std::time::Duration;

use serde_json::{Map, Value};

use super::Layer;
use crate::analysis::sql::Statement;
use crate::event::{Decision, EventKind};
use crate::host::Place;
use crate::model::GitStatus;
use crate::model::{How, Marks};
use crate::path::Platform;
use crate::pattern::{Matcher, PathPattern, Permission, Regex};

#[derive(Clone, Debug)]
pub struct Origin {
    pub layer: Layer,
    pub file: Arc<str>,
    pub line: usize,
}

impl std::fmt::Display for Origin {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self.layer {
            Layer::BuiltIn => write!(formatter, "built-in {}:{}", self.file, self.line),
            _ => write!(formatter, "{}:{}", Platform::CURRENT.native(&self.file), self.line),
        }
    }
}

#[derive(Clone, Debug)]
pub struct Rule {
    pub id: String,
    pub origin: Origin,
    pub events: Vec<&'static EventKind>,
    pub matchers: Vec<Matcher>,
    /// `if`
    pub patterns: Vec<Permission>,
    pub unless: Vec<Permission>,
    /// Those of `with` and `without`, cheapest first.
    pub conditions: Vec<Condition>,
    /// With `run`, what a failure of the program means.
    pub decision: Option<Decision>,
    pub reason: Option<String>,
    pub context: Option<String>,
    pub message: Option<String>,
    pub backup: bool,
    pub checkpoint: bool,
    pub rewrite: Option<Rewrite>,
    pub set: Map<String, Value>,
    /// With no regexes, the credentials that hookguard knows.
    pub redact: Option<Vec<Regex>>,
    pub run: Option<Run>,
    pub repeat: bool,
    pub examples: Vec<Example>,
}

impl Rule {
    /// The decision that a match alone brings.
    pub fn verdict(&self) -> Option<Decision> {
        self.decision.filter(|_| self.run.is_none())
    }

    pub fn restricts(&self) -> bool {
        self.decision > Some(Decision::Allow)
    }

    pub fn acts(&self) -> bool {
        let changes = self.rewrite.is_some() || !self.set.is_empty() || self.redact.is_some();
        self.decision.is_some()
            || self.context.is_some()
            || self.message.is_some()
            || self.backup
            || self.checkpoint
            || self.run.is_some()
            || changes
    }

    /// Whether it asks for this to hold, as opposed to not mentioning it or asking for it not to.
    pub fn requires(&self, is_it: impl Fn(&Test) -> bool) -> bool {
        self.conditions.iter().any(|condition| condition.wanted && is_it(&condition.test))
    }
}

#[derive(Clone, Debug)]
pub struct Condition {
    /// As written: `with.flag`.
    pub key: String,
    pub test: Test,
    pub wanted: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    Marked(Marks),
    Secret,
}

/// A list means any of its items.
#[derive(Clone, Debug)]
pub enum Test {
    Mode(Vec<String>),
    Agent(Vec<String>),
    Field(String, Vec<Regex>),
    Secret,
    Masked,
    Disarms,
    Flag(Vec<String>),
    Arg(Vec<String>),
    Input(Vec<Regex>),
    Sql(Vec<Statement>),
    CodeFrom(Marks),
    Forks,
    ReadsOnly,
    /// The command starts with the words that `rewrite` changes.
    Rewritable(Rewrite),
    FedBy(Vec<Source>),
    Branch(Vec<String>),
    How(Vec<How>),
    Recursive,
    Bulk,
    Unknown,
    Place(Vec<Place>),
    Folder,
    Exists,
    Covers(Vec<PathPattern>),
    Loses(Vec<GitStatus>),
}

impl Test {
    pub fn is_about_event(&self) -> bool {
        matches!(self, Self::Mode(_) | Self::Agent(_) | Self::Field(..) | Self::Secret | Self::Masked)
    }

    pub fn is_about_path(&self) -> bool {
        use Test::*;
        matches!(self, How(_) | Recursive | Bulk | Unknown | Place(_) | Folder | Exists | Covers(_) | Loses(_))
    }

    /// Whether it can hold only of something that a tool does.
    pub fn needs_effect(&self) -> bool {
        !self.is_about_event() && !matches!(self, Self::Branch(_))
    }

    /// Whether it depends on the state of a real project or session, which a rule's examples do not have.
    pub fn needs_real_world(&self) -> bool {
        matches!(self, Self::Mode(_) | Self::Agent(_) | Self::Branch(_) | Self::Exists | Self::Loses(_) | Self::Disarms)
    }
}

#[derive(Clone, Debug)]
pub struct Rewrite {
    pub from: Vec<String>,
    pub to: String,
}

#[derive(Clone, Debug)]
pub struct Run {
    pub words: Vec<String>,
    pub timeout: Duration,
}

impl Run {
    pub const PLACEHOLDERS: [&str; 3] = ["{file}", "{project}", "{cwd}"];

    pub fn takes_file(&self) -> bool {
        self.words.iter().any(|word| word.contains("{file}"))
    }
}

#[derive(Clone, Debug)]
pub struct Example {
    pub matches: bool,
    /// A command or a prompt, or a table in the form of a fixture.
    pub case: Value,
    pub line: usize,
}
