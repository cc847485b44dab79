//! Sorting a command's words into subcommands, flags and operands, by its entry in the catalog.

use super::Sorted;
use crate::catalog::{self, Arity, Catalog, Language, OptionSpec, Program, Role, Scope, Traits};
use crate::model::{Arguments, Flag, Subcommand, Value};
use crate::syntax::UNKNOWN;

struct Sorter<'a, 'w> {
    catalog: Catalog<'a>,
    scope: Scope,
    /// The entries that lead to `entry`: the program's, then its subcommands'.
    outer: Vec<&'a Program>,
    entry: &'a Program,
    words: &'w [Value],
    at: usize,
    wants_subcommand: bool,
    after_unknown_flag: bool,
    sorted: Arguments,
}

/// Sorts the words of a command whose program is `name`.
pub fn sort(catalog: Catalog, name: String, words: Vec<Value>) -> Sorted {
    let program = catalog.find(&Scope::default(), &name).unwrap_or(Program::unlisted());
    let mut sorter = Sorter {
        catalog,
        scope: Scope::default(),
        outer: Vec::new(),
        entry: program,
        words: &words,
        at: 1,
        wants_subcommand: false,
        after_unknown_flag: false,
        sorted: Arguments::default(),
    };
    sorter.enter(&name);
    sorter.sort();
    let Sorter { entry, sorted, .. } = sorter;
    Sorted { name, program, entry, arguments: Arguments { words, ..sorted } }
}

impl<'a, 'w> Sorter<'a, 'w> {
    fn next(&mut self) -> Option<&'w Value> {
        self.at += 1;
        self.words.get(self.at - 1)
    }

    /// Moves into the scope of the current entry, which was found as `name`.
    fn enter(&mut self, name: &str) {
        self.scope = self.scope.enter(self.entry, name);
        self.wants_subcommand =
            self.entry.is_listed() && (self.entry.has(Traits::SUBCOMMANDS) || self.catalog.has_entries(&self.scope));
    }

    fn any_entry_has(&self, traits: Traits) -> bool {
        self.entry.has(traits) || self.outer.iter().any(|entry| entry.has(traits))
    }

    fn sort(&mut self) {
        let mut options = true;
        while let Some(word) = self.next() {
            let plus = self.entry.language == Some(Language::Shell) && word.text.starts_with('+');
            let is_flag = (word.text.starts_with('-') || plus) && word.text.len() > 1;
            if options && word.text == "--" {
                options = self.wants_subcommand;
                self.sorted.dashes = (!options).then_some(self.sorted.operands.len());
            } else if options && is_flag {
                self.flag(word);
                options = self.sorted.flags.last().is_none_or(|flag| flag.role != Role::Command);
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
            let text = word.text.known_parts();
            let known = |text: &str| self.catalog.find(&self.scope, text);
            let entry = known(&text);
            let next_is_known = || self.words.get(self.at).is_some_and(|next| known(&next.text).is_some());
            // An unset variable, a rustup toolchain, or the value of an option that the entry lacks.
            if entry.is_none() && (text.is_empty() || text.starts_with('+') || (doubtful && next_is_known())) {
                return true;
            }
            self.wants_subcommand = false;
            if entry.is_some() || !self.entry.has(Traits::RUNS_OTHERS) {
                if doubtful && entry.is_none() {
                    self.sorted.doubtful.push(count);
                }
                self.outer.push(self.entry);
                self.entry = entry.unwrap_or(Program::unlisted());
                self.enter(&text);
                let names = self.entry.synonyms(&text).to_owned();
                self.sorted.subcommands.push(Subcommand { text, names, position: self.at - 1 });
                return true;
            }
        }
        if doubtful {
            self.sorted.doubtful.push(count);
        }
        let operand = self.entry.operands().get(self.sorted.operands.len());
        self.sorted.operands.push(word.clone());
        !(operand.is_some_and(|operand| operand.role.ends_options()) || self.entry.has(Traits::RUNS_OTHERS))
    }

    fn options(&self) -> impl Iterator<Item = &'a OptionSpec> {
        let inherited = self.outer.iter().rev().copied().filter(|entry| entry.has(Traits::GLOBAL_OPTIONS));
        std::iter::once(self.entry).chain(inherited).flat_map(catalog::options)
    }

    fn look_up(&self, name: &str) -> Option<&'a OptionSpec> {
        if let Some(exact) = self.options().find(|option| option.is_named(name)) {
            return Some(exact);
        }
        // GNU programs and git take any unambiguous start of a long option. `--env` is not short for `--env-file`, though.
        let extends = |option: &OptionSpec| {
            let mut endings = option.spellings().filter_map(|known| known.strip_prefix(name));
            endings.any(|rest| option.arity.required() == 0 || !rest.starts_with('-'))
        };
        let mut longer = self.options().filter(|option| name.starts_with("--") && name.len() > 2 && extends(option));
        longer.next().filter(|_| longer.next().is_none())
    }

    fn flag(&mut self, word: &Value) {
        let (name, attached) =
            word.text.split_once('=').map_or((word.text.as_str(), None), |(name, value)| (name, Some(value)));
        let name = name.replace(UNKNOWN, "");
        let whole = name.starts_with("--") || self.any_entry_has(Traits::WHOLE_WORDS);
        let option = self.look_up(&name);
        if whole || (option.is_some() && name.len() > 2) {
            return self.push(name, option, attached.map(|text| word.with_text(text)));
        }
        let letters = word.text.get(1..).unwrap_or_default();
        // To a program that we do not know, `-name` may be one option.
        if name.len() > 2 && self.options().next().is_none() {
            self.push(name, None, attached.map(|text| word.with_text(text)));
        }
        for (at, letter) in
            letters.char_indices().take_while(|(_, letter)| letter.is_ascii_alphanumeric() || *letter == '#').take(64)
        {
            let option = self.look_up(&format!("-{letter}"));
            let rest = letters.get(at + 1..).filter(|rest| !rest.is_empty());
            let takes_rest = option.is_some_and(|option| option.arity != Arity::None)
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

    fn push(&mut self, name: String, option: Option<&OptionSpec>, mut value: Option<Value>) {
        let position = self.at - 1;
        self.after_unknown_flag = option.is_none() && value.is_none();
        let names = option.map(|option| option.names.clone());
        let (values, role) = option.map_or((0, Role::Other), |option| (option.arity.required(), option.role));
        for _ in usize::from(value.is_some())..values {
            value = self.next().cloned();
        }
        let is_boolean = |word: &Value| matches!(word.text.as_str(), "true" | "false");
        if value.is_none() && self.any_entry_has(Traits::BOOLEANS) && self.words.get(self.at).is_some_and(is_boolean) {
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
