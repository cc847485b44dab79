//! The built-in packs, as indexed by `build.rs`.

use std::borrow::Cow;

use super::{Layer, PolicyError, Rule, read};
use crate::model::{Access, EventKind};

/// The name that stands for every pack that approves nothing.
pub const DEFAULT: &str = "default";

/// Every pack's rules, pack by pack.
pub static ENTRIES: &[Entry] = include!(concat!(env!("OUT_DIR"), "/packs.rs"));

/// A pack's rule as text, and what can be said about it without parsing it.
pub struct Entry {
    pub pack: &'static str,
    pub id: &'static str,
    line: usize,
    /// One on each line; none for the default.
    pub(super) events: &'static str,
    /// One for each pattern in its `if`.
    pub(super) keys: &'static [Key],
    /// If every key is a command: a bit for the first byte of each program. Otherwise every bit.
    pub(super) initials: u128,
    /// Words that the call's clues must have: one from each list.
    pub(super) needs: &'static [&'static [&'static str]],
    /// It stays on without its pack while any rule restricts an effect, since otherwise that rule could be evaded.
    pub(super) backstop: bool,
    approves: bool,
    secret_files: bool,
    body: &'static str,
    examples: &'static str,
}

/// The part of a pattern that is quick to look for.
pub(super) enum Key {
    /// Its first two words.
    Command(&'static str, Option<&'static str>),
    /// What it is about, its first name, and its last stretch of plain text.
    Path(&'static [Access], &'static str, &'static str),
    /// A glob for the start of an MCP tool's name.
    Tool(&'static str),
    Any,
}

/// The names of the packs.
pub fn all() -> impl Iterator<Item = &'static str> {
    ENTRIES.chunk_by(|a, b| a.pack == b.pack).filter_map(|rules| Some(rules.first()?.pack))
}

/// The packs that these names stand for.
pub fn expand(names: &[&str]) -> Vec<&'static str> {
    let with_default = names.contains(&DEFAULT);
    let packs = ENTRIES.chunk_by(|a, b| a.pack == b.pack).filter_map(|rules| {
        let pack = rules.first()?.pack;
        (names.contains(&pack) || (with_default && !rules.iter().any(|rule| rule.approves))).then_some(pack)
    });
    packs.collect()
}

/// Whether turning a pack on loosens a policy.
pub fn approves(pack: &str) -> bool {
    ENTRIES.iter().any(|entry| entry.approves && entry.pack == pack)
}

/// The rules with `secret_files`, as they ship. A file holds secrets whether or not their pack is on.
pub fn secret_files() -> Result<Vec<Rule>, PolicyError> {
    ENTRIES.iter().filter(|entry| entry.secret_files).map(|entry| entry.rule(false)).collect()
}

impl Entry {
    /// The rule as it is written.
    pub fn text(&self) -> String {
        format!("{}{}\n", self.body, self.examples)
    }

    /// Parses the rule.
    pub fn rule(&self, with_examples: bool) -> Result<Rule, PolicyError> {
        let text: Cow<str> = if with_examples { self.text().into() } else { self.body.into() };
        let file = format!("{}.toml", self.pack);
        let missing =
            || PolicyError { file: file.clone(), line: self.line, problem: "no rule here".to_owned(), fix: None };
        match read::read(&text, &file, Layer::BuiltIn, self.line) {
            Ok(mut read) => read.rules.pop().ok_or_else(missing),
            Err(mut errors) => Err(errors.0.pop().unwrap_or_else(missing)),
        }
    }

    pub(super) fn is_for(&self, kind: &EventKind) -> bool {
        if self.events.is_empty() { kind.is_default() } else { self.events.lines().any(|name| name == kind.name) }
    }
}
