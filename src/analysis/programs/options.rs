//! Sorting a command's words into subcommands, flags and operands, by its row.

use super::code::Language;
use super::row::{BOOLEANS, GLOBAL, IMPLICIT, Row, SUBCOMMANDS, WHOLE_WORDS};
use crate::model::Value;
use crate::model::{Arguments, Flag, Subcommand};
use crate::syntax::UNKNOWN;

#[derive(Clone, Copy, Default)]
pub struct Declared {
    pub names: &'static str,
    pub values: usize,
    attached_only: bool,
    pub role: &'static str,
}

/// The options in one entry of a row's list.
pub fn declared(entry: &'static str) -> impl Iterator<Item = Declared> {
    let (names, rest) = entry.split_at_checked(entry.find(['=', ':']).unwrap_or(entry.len())).unwrap_or_default();
    let role = rest.trim_start_matches(['=', ':', '?']);
    let attached_only = rest.starts_with("=?");
    let values = if attached_only { 0 } else { rest.matches('=').count() };
    names.split(',').map(move |names| Declared { names, values, attached_only, role })
}

#[cfg(test)]
pub fn roles(row: &Row) -> impl Iterator<Item = (&'static str, bool)> {
    row.options.split_whitespace().flat_map(declared).map(|option| (option.role, option.values > 0))
}

struct Sorter<'w> {
    /// The program's row, then its subcommands'.
    rows: Vec<&'static Row>,
    row: &'static Row,
    words: &'w [Value],
    at: usize,
    wants_subcommand: bool,
    after_unknown_flag: bool,
    sorted: Arguments,
}

/// Returns the row of the innermost subcommand that has one.
pub fn parse(row: &'static Row, words: Vec<Value>) -> (&'static Row, Arguments) {
    let mut sorter = Sorter {
        rows: vec![row],
        row,
        words: &words,
        at: 1,
        wants_subcommand: row.has(SUBCOMMANDS),
        after_unknown_flag: false,
        sorted: Arguments::default(),
    };
    sorter.sort();
    let Sorter { row, sorted, .. } = sorter;
    (row, Arguments { words, ..sorted })
}

impl<'w> Sorter<'w> {
    fn next(&mut self) -> Option<&'w Value> {
        self.at += 1;
        self.words.get(self.at - 1)
    }

    fn sort(&mut self) {
        let mut options = true;
        while let Some(word) = self.next() {
            let plus = self.row.language == Some(Language::Shell) && word.text.starts_with('+');
            let is_flag = (word.text.starts_with('-') || plus) && word.text.len() > 1;
            if options && word.text == "--" {
                options = self.wants_subcommand;
                self.sorted.dashes = (!options).then_some(self.sorted.operands.len());
            } else if options && is_flag {
                self.flag(word);
                options = self.sorted.flags.last().is_none_or(|flag| flag.role != "module");
            } else {
                options &= self.positional(word);
            }
        }
    }

    /// Returns whether options may still follow.
    fn positional(&mut self, word: &Value) -> bool {
        let doubtful = std::mem::take(&mut self.after_unknown_flag);
        let count = self.sorted.subcommands.len() + self.sorted.operands.len();
        if self.wants_subcommand {
            let text = word.text.replace(UNKNOWN, "");
            let known = |text: &str| self.row.subcommands.iter().find(|row| row.is_named(text));
            let row = known(&text);
            let next_is_known = self.words.get(self.at).is_some_and(|next| known(&next.text).is_some());
            // An unset variable, a rustup toolchain, or the value of an option that the row lacks.
            if row.is_none() && (text.is_empty() || text.starts_with('+') || (doubtful && next_is_known)) {
                return true;
            }
            self.wants_subcommand = row.is_some_and(|row| row.has(SUBCOMMANDS));
            if row.is_some() || !self.row.has(IMPLICIT) {
                let mut groups = row.into_iter().flat_map(|row| row.names.split(' '));
                let names = groups.find(|group| group.split('|').any(|name| name == text)).unwrap_or_default();
                self.sorted.doubtful.extend((doubtful && row.is_none()).then_some(count));
                self.sorted.subcommands.push(Subcommand { text, names, position: self.at - 1 });
                self.rows.push(row.unwrap_or(&super::table::UNLISTED));
                self.row = row.unwrap_or(if self.row.special.is_some() { self.row } else { &super::table::UNLISTED });
                return true;
            }
        }
        self.sorted.doubtful.extend(doubtful.then_some(count));
        let role = self.row.operands.split(' ').nth(self.sorted.operands.len());
        self.sorted.operands.push(word.clone());
        !(matches!(role, Some("command" | "shell" | "script")) || self.row.has(IMPLICIT))
    }

    fn declarations(&self) -> impl Iterator<Item = &'static str> {
        let inherited = self.rows.iter().rev().skip(1).filter(|row| row.has(GLOBAL));
        self.rows.last().into_iter().chain(inherited).flat_map(|row| row.options.split_ascii_whitespace())
    }

    fn look_up(&self, name: &str) -> Option<Declared> {
        let candidates = || self.declarations().filter(|entry| entry.contains(name)).flat_map(declared);
        if let Some(exact) = candidates().find(|option| option.names.split('|').any(|known| known == name)) {
            return Some(exact);
        }
        // GNU programs and git take any unambiguous start of a long option. `--env` is not short for `--env-file`, though.
        let extends = |option: &Declared| {
            let mut endings = option.names.split('|').filter_map(|known| known.strip_prefix(name));
            endings.any(|rest| option.values == 0 || !rest.starts_with('-'))
        };
        let mut longer = candidates().filter(|option| name.starts_with("--") && name.len() > 2 && extends(option));
        longer.next().filter(|_| longer.next().is_none())
    }

    fn flag(&mut self, word: &Value) {
        let (name, attached) =
            word.text.split_once('=').map_or((word.text.as_str(), None), |(name, value)| (name, Some(value)));
        let name = name.replace(UNKNOWN, "");
        let whole = name.starts_with("--") || self.rows.iter().any(|row| row.has(WHOLE_WORDS));
        let option = self.look_up(&name);
        if whole || (option.is_some() && name.len() > 2) {
            return self.push(name, option, attached.map(|text| word.with_text(text)));
        }
        let letters = word.text.get(1..).unwrap_or_default();
        // To a program that we do not know, `-name` may be one option.
        if name.len() > 2 && self.declarations().next().is_none() {
            self.push(name, None, attached.map(|text| word.with_text(text)));
        }
        for (at, letter) in
            letters.char_indices().take_while(|(_, letter)| letter.is_ascii_alphanumeric() || *letter == '#').take(64)
        {
            let option = self.look_up(&format!("-{letter}"));
            let rest = letters.get(at + 1..).filter(|rest| !rest.is_empty());
            let takes_rest = option.is_some_and(|option| option.values > 0 || option.attached_only)
                || rest.is_some_and(|rest| rest.starts_with('='));
            let value = rest
                .filter(|_| takes_rest)
                .map(|rest| word.with_text(rest.strip_prefix('=').filter(|text| !text.is_empty()).unwrap_or(rest)));
            self.push(format!("-{letter}"), option, value);
            if takes_rest {
                break;
            }
        }
    }

    fn push(&mut self, name: String, option: Option<Declared>, mut value: Option<Value>) {
        let position = self.at - 1;
        self.after_unknown_flag = option.is_none() && value.is_none();
        let Declared { names, values, role, .. } = option.unwrap_or_default();
        for _ in usize::from(value.is_some())..values {
            value = self.next().cloned();
        }
        let is_boolean = |word: &Value| matches!(word.text.as_str(), "true" | "false");
        if value.is_none()
            && self.rows.iter().any(|row| row.has(BOOLEANS))
            && self.words.get(self.at).is_some_and(is_boolean)
        {
            value = self.next().cloned();
        }
        let off = |text: &str| text == "false" || (option.is_some() && matches!(text, "0" | "no" | "none"));
        let on = values > 0 || !value.as_ref().is_some_and(|value| off(&value.text));
        let cancelled =
            if on { name.strip_prefix("--no-").map(|rest| format!("--{rest}")) } else { Some(name.clone()) };
        if let Some(cancelled) = cancelled {
            self.sorted
                .flags
                .iter_mut()
                .rev()
                .take(256)
                .filter(|flag| flag.is(&cancelled))
                .for_each(|flag| flag.on = false);
        }
        self.sorted.flags.push(Flag { name, names, value, role, on, position });
    }
}
