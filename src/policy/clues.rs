//! The quick test of which of the packs' rules a call could match.

use std::borrow::Cow;

use super::packs::{Entry, Key};
use crate::host::Site;
use crate::model::{Access, Effects, Extent, Marks, Request};
use crate::{glob, path, secret};

/// What a call has that packs' rules look for.
///
/// It may point to a rule that does not match, but never misses one that does.
pub struct Clues<'c> {
    words: Vec<&'static str>,
    /// The names of the programs, each once.
    programs: Vec<&'c str>,
    effects: &'c Effects,
    site: &'c Site<'c>,
}

impl<'c> Clues<'c> {
    pub fn new(request: &Request, effects: &'c Effects, site: &'c Site<'c>) -> Self {
        let mut words = Vec::new();
        let mut note = |word: &'static str, holds: bool| {
            if holds && !words.contains(&word) {
                words.push(word);
            }
        };
        let (mut writes, mut deletes) = (false, false);
        for target in effects.list.iter().filter_map(|effect| effect.target()) {
            writes |= target.access == Access::Write;
            deletes |= target.access == Access::Delete;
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
        note("masked", writes && request.outgoing_texts().any(|text| secret::markers(text) > 0));
        note("changes", writes || deletes || !effects.writes_are_known() || request.command().is_none());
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
        if targets.peek().is_none() {
            return false;
        }
        let clues = self.path_clues(anchor, text);
        let has_clue = |path: &str| clues.iter().any(|clue| self.site.platform.fold(path).contains(clue.as_ref()));
        targets.any(|target| target.extent != Extent::One || target.paths.iter().any(|path| has_clue(path)))
    }

    /// Texts of which any matching path holds one.
    fn path_clues<'p>(&self, anchor: &str, text: &'p str) -> Vec<Cow<'p, str>> {
        let own: Vec<String> = match anchor {
            "<binary>" => self.site.host.binary().into_iter().collect(),
            "<policy>" => self.site.other_policy_files().collect(),
            "<state>" => vec!["hookguard".to_owned()],
            _ => return vec![self.site.platform.fold(text)],
        };
        own.iter().map(|file| self.site.platform.fold(path::name(file)).into_owned().into()).collect()
    }
}
