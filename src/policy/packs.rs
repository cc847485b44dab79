//! The built-in packs, as indexed by `build.rs`, and the quick test of which rules a call could match.

use std::borrow::Cow;

use super::{Layer, PolicyError, Rule, read};
use crate::event::{self, Event, EventKind};
use crate::host::Site;
use crate::model::{Access, Effects, Extent, Marks};
use crate::{glob, path, secret};

pub const DEFAULT: [&str; 7] = ["files", "git", "secrets", "remote-code", "data", "cloud", "self"];
const READ_ONLY: &str = "read-only";

pub static ENTRIES: &[Entry] = include!(concat!(env!("OUT_DIR"), "/packs.rs"));

pub struct Entry {
    pub pack: &'static str,
    pub id: &'static str,
    line: usize,
    /// One on each line; none for the default.
    pub(super) events: &'static str,
    /// One for each pattern in its `if`.
    keys: &'static [Key],
    /// Words from [`Clues`]: one from each list is needed.
    needs: &'static [&'static [&'static str]],
    body: &'static str,
    examples: &'static str,
}

/// The part of a pattern that is quick to look for.
enum Key {
    /// Its first two words.
    Command(&'static str, Option<&'static str>),
    /// What it is about, its first name, and its last stretch of plain text.
    Path(&'static [Access], &'static str, &'static str),
    Any,
}

pub fn all() -> impl Iterator<Item = &'static str> {
    DEFAULT.into_iter().chain([READ_ONLY])
}

pub fn names() -> Vec<&'static str> {
    ["default"].into_iter().chain(all()).collect()
}

pub fn expand(names: &[String]) -> Vec<&'static str> {
    all()
        .filter(|pack| names.iter().any(|name| name == pack || (name == "default" && DEFAULT.contains(pack))))
        .collect()
}

/// Whether turning a pack on loosens a policy.
pub fn approves(pack: &str) -> bool {
    pack == READ_ONLY
}

/// The rules whose `if` and `unless` say which files hold secrets, for the condition `fed_by = "secret"`.
pub fn secret_files() -> Result<Vec<Rule>, PolicyError> {
    ENTRIES.iter().filter(|entry| entry.id.starts_with("secrets.show-")).map(|entry| entry.rule(false)).collect()
}

impl Entry {
    pub fn text(&self) -> String {
        format!("{}{}\n", self.body, self.examples)
    }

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

    /// Whether it stays on without its pack while any rule restricts an effect, since otherwise that rule could be evaded.
    pub fn is_backstop(&self) -> bool {
        self.pack == "remote-code" || matches!(self.id, "files.unknown-target" | "self.stay-on")
    }

    pub(super) fn is_for(&self, kind: &EventKind) -> bool {
        if self.events.is_empty() {
            matches!(kind.name, "PreToolUse" | "PreSkillShellCommand")
        } else {
            self.events.lines().any(|name| name == kind.name)
        }
    }
}

/// What a call has that packs' rules look for. It may point to a rule that does not match, but never misses one that does.
pub struct Clues<'c> {
    words: Vec<&'static str>,
    /// The names of the programs, each once.
    programs: Vec<&'c str>,
    effects: &'c Effects,
    site: &'c Site<'c>,
}

impl<'c> Clues<'c> {
    pub fn new(event: &Event, effects: &'c Effects, site: &'c Site<'c>) -> Self {
        let mut words = Vec::new();
        let mut note =
            |word: &'static str, holds: bool| words.extend((holds && !words.contains(&word)).then_some(word));
        let mut writes = false;
        for target in effects.list.iter().filter_map(|effect| effect.target()) {
            writes |= target.access == Access::Write;
            note(target.how.name(), true);
            note("recursive", target.recursive);
            note("bulk", target.recursive || target.wildcard);
            note("unknown", !target.is_known());
            note("remote", target.remote);
        }
        for command in &effects.commands {
            note("network", command.code.any(Marks::NETWORK));
            note("decoder", command.code.any(Marks::DECODED));
            note("unknown", command.code.any(Marks::OPAQUE));
            note("forks", command.forks);
        }
        note(
            "masked",
            writes
                && event
                    .fields
                    .get("tool_input")
                    .into_iter()
                    .flat_map(event::strings)
                    .any(|text| secret::markers(text) > 0),
        );
        let mut programs: Vec<&str> = effects.commands.iter().map(|command| command.name.as_str()).collect();
        programs.sort_unstable();
        programs.dedup();
        Self { words, programs, effects, site }
    }

    pub fn point_to(&self, entry: &Entry) -> bool {
        let points = |key: &Key| match *key {
            Key::Command(program, second) => self.point_to_command(program, second),
            Key::Path(accesses, anchor, text) => self.point_to_path(accesses, anchor, text),
            Key::Any => true,
        };
        entry.needs.iter().all(|choices| choices.iter().any(|word| self.words.contains(word)))
            && (entry.keys.is_empty() || entry.keys.iter().any(points))
    }

    fn point_to_command(&self, program: &str, second: Option<&str>) -> bool {
        if !self.programs.iter().any(|name| name.as_bytes().first() == program.as_bytes().first()) {
            return false;
        }
        let second = second.filter(|word| glob::is_literal(word) && !word.starts_with('-'));
        self.effects.commands.iter().filter(|command| glob::wildcard(program, &command.name)).any(|command| {
            let arguments = &command.arguments;
            second.is_none_or(|second| {
                arguments.subcommands.iter().any(|subcommand| subcommand.is(second))
                    || arguments.rest().iter().any(|word| word.text.contains(second))
            })
        })
    }

    fn point_to_path(&self, accesses: &[Access], anchor: &str, text: &str) -> bool {
        let targets = self.effects.list.iter().filter_map(|effect| effect.target());
        let mut targets = targets.filter(|target| accesses.contains(&target.access)).peekable();
        let Some(clue) = targets.peek().map(|_| self.path_clue(anchor, text)) else { return false };
        targets.any(|target| {
            target.extent != Extent::One
                || target.paths.iter().any(|path| self.site.platform.fold(path).contains(clue.as_ref()))
        })
    }

    /// Text that any matching path holds.
    fn path_clue<'p>(&self, anchor: &str, text: &'p str) -> Cow<'p, str> {
        let own = match anchor {
            "<binary>" => self.site.host.binary(),
            "<policy>" => Some(self.site.policy.clone().unwrap_or_else(|| "\0\0".to_owned())),
            "<state>" => Some("hookguard".to_owned()),
            _ => None,
        };
        match own {
            Some(own) => self.site.platform.fold(path::name(&own)).into_owned().into(),
            None => self.site.platform.fold(text),
        }
    }
}
