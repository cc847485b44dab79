//! The forms that only zsh has.

use std::rc::Rc;

use super::cursor::{Parsed, Parser, is_break};
use super::tree::{Item, Kind, Parameter, Part};
use crate::syntax::Fault;

/// The letters that zsh takes as modifiers after `$name:`.
const MODIFIERS: &[u8] = b"aAcehlPqQrtuxsSgfFwW&";
/// How far ahead the `]` of `$name[index]` is looked for.
const INDEX_BYTES: usize = 1024;

impl Parser<'_> {
    /// Takes the `=`, `~`, `^` and `+` between a `$` and a name.
    pub fn parameter_flags(&mut self, parameter: &mut Parameter) {
        let flags = self.rest().bytes().take_while(|byte| b"=~^+".contains(byte)).count();
        if !self.zsh
            || !self.byte(self.at + flags).is_some_and(|next| super::is_name_byte(next) || b"@*$".contains(&next))
        {
            return;
        }
        let flags = self.eat_while(|byte| b"=~^+".contains(&byte));
        (parameter.splits, parameter.globs) = (flags.contains('='), flags.contains('~'));
        if flags.contains(['^', '+']) {
            parameter.prefix = Some('(');
        }
    }

    /// Parses what follows a `$` with no brace: flags, a name, an index and modifiers.
    pub fn bare_zsh_parameter(&mut self) -> Parsed<Option<Part>> {
        let mut parameter = Parameter::default();
        self.parameter_flags(&mut parameter);
        if self.sees("#") && self.byte(self.at + 1).is_some_and(super::is_name_byte) {
            self.eat("#");
            parameter.prefix = Some('#');
        }
        // `$10` is the tenth argument.
        parameter.name = self.parameter_name(true);
        if parameter.name.is_empty() {
            return Ok(None);
        }
        if self.sees("[") && self.rest().bytes().take(INDEX_BYTES).find(|byte| b"]\n\"".contains(byte)) == Some(b']') {
            parameter.index = Some(self.nested(Self::index)?);
        }
        self.modifiers(&mut parameter);
        Ok(Some(Part::Parameter(Rc::new(parameter))))
    }

    /// Takes modifiers such as `:h:t`.
    pub fn modifiers(&mut self, parameter: &mut Parameter) {
        while self.zsh
            && self.peek() == Some(b':')
            && self.byte(self.at + 1).is_some_and(|next| MODIFIERS.contains(&next))
        {
            self.at += 1;
            parameter.modifiers.extend(self.take());
        }
    }

    /// Takes a glob qualifier such as `(.om[1])`, if one ends the word here.
    pub fn glob_qualifier(&mut self) -> Parsed<Option<Part>> {
        let rest = self.rest().get(1..).unwrap_or_default();
        let inside = rest.split([')', '(', '|', '$', '`', '\n']).next().unwrap_or_default();
        let closed = rest.as_bytes().get(inside.len()) == Some(&b')');
        let after = rest.as_bytes().get(inside.len() + 1);
        let runs = |pair: &[u8]| matches!(pair, [b'e', b':' | b'\'' | b'"' | b'{' | b'[' | b','] | [b'+', b'a'..=b'z']);
        if inside.as_bytes().windows(2).any(runs) {
            return Err(self.error(Fault::Unsupported("a glob qualifier that runs code")));
        }
        if !closed || after.is_some_and(|byte| !is_break(*byte)) || inside.contains([' ', '\'', '"', '\\']) {
            return Ok(None);
        }
        self.at += inside.len() + 2;
        Ok(Some(Part::Qualifier(inside.to_owned())))
    }

    /// Whether the next word is a `}` that closes a group, as it may in zsh with no `;` before it.
    pub fn sees_closing_brace(&mut self) -> bool {
        self.skip_blanks();
        self.zsh && self.open_groups > 0 && self.sees_word("}")
    }

    /// Whether a `{` follows a condition, in place of `then` or `do`.
    pub fn sees_short_group(&mut self) -> bool {
        self.skip_blanks();
        self.zsh && self.sees_word("{")
    }

    /// Parses a compound command that only zsh has, or returns `None` where none starts.
    pub fn zsh_compound(&mut self) -> Parsed<Option<Kind>> {
        if !self.zsh {
            return Ok(None);
        }
        if self.eat_word("repeat") {
            let words = Some(vec![self.required_word("a count after `repeat`")?]);
            let body = self.nested(Self::short_body)?;
            return Ok(Some(Kind::For { name: "_".to_owned(), words, body }));
        }
        if self.eat_word("foreach") {
            return self.nested(Self::foreach).map(Some);
        }
        // The `{` of a group needs no space after it.
        if self.sees("{") {
            return self.nested(Self::group).map(|list| Some(Kind::Group(list)));
        }
        // An anonymous function runs at once.
        if self.eat("()") {
            return Ok(Some(Kind::Group(vec![self.nested(Self::item)?])));
        }
        Ok(None)
    }

    /// A loop's body: `do ... done`, or one command.
    pub fn short_body(&mut self) -> Parsed<Vec<Item>> {
        self.skip_blanks();
        let is_long = self.sees(";") || self.sees("\n") || self.sees_word("do");
        if is_long { self.for_body() } else { Ok(vec![self.item()?]) }
    }

    /// `foreach name (words) list end`, after its first word.
    fn foreach(&mut self) -> Parsed<Kind> {
        let name = self.required_name("a variable name")?.bare().unwrap_or_default().to_owned();
        self.skip_blanks();
        let start = self.at;
        if !self.eat("(") {
            return Err(self.error(Fault::Expected("`(`")));
        }
        let words = Some(self.words()?);
        self.close_bracket(start, "`(`")?;
        self.skip_blanks();
        self.eat(";");
        let body = self.list()?;
        self.expect_word("end", "`end`")?;
        Ok(Kind::For { name, words, body })
    }
}
