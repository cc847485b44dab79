//! Lists, pipelines and simple commands.

use std::rc::Rc;

use super::cursor::{Parsed, Parser};
use super::tree::{Assignment, Command, Connector, Item, Kind, List, Part, Pipeline, Word};
use super::word::Position;
use super::{is_name, is_name_byte};
use crate::syntax::Fault;

/// Commands whose arguments may be array assignments.
const DECLARING: [&str; 7] = ["declare", "typeset", "local", "export", "readonly", "eval", "let"];

impl Parser<'_> {
    /// Parses to the end of the text.
    pub fn script(&mut self) -> Parsed<List> {
        let list = self.list()?;
        if self.peek().is_some() {
            return Err(self.unexpected());
        }
        self.read_heredocs()?;
        Ok(list)
    }

    /// Parses up to whatever closes a list, and leaves that for the caller.
    pub fn list(&mut self) -> Parsed<List> {
        let mut items = Vec::new();
        loop {
            self.skip_lines()?;
            if self.ends_list() {
                return Ok(items);
            }
            let mut item = self.item()?;
            self.skip_blanks();
            item.background = self.eat_background();
            let separated = item.background || self.sees("\n") || (!self.ends_list() && self.eat(";"));
            items.push(item);
            if !separated {
                return Ok(items);
            }
        }
    }

    pub fn body(&mut self) -> Parsed<List> {
        let list = self.list()?;
        if list.is_empty() { Err(self.unexpected()) } else { Ok(list) }
    }

    fn ends_list(&mut self) -> bool {
        matches!(self.peek(), None | Some(b')'))
            || self.sees(";;")
            || self.sees(";&")
            || (self.zsh && self.sees_word("end"))
            || matches!(self.reserved(), Some("then" | "elif" | "else" | "fi" | "do" | "done" | "esac" | "}"))
    }

    /// `&`, or zsh's `&!` and `&|`.
    fn eat_background(&mut self) -> bool {
        let found = self.eat("&");
        if found && !self.eat("|") && self.sees_word("!") {
            self.eat("!");
        }
        found
    }

    pub fn item(&mut self) -> Parsed<Item> {
        let first = self.pipeline()?;
        let mut rest = Vec::new();
        loop {
            self.skip_blanks();
            let connector = match self.eat_any(&["&&", "||"]) {
                Some("&&") => Connector::And,
                Some(_) => Connector::Or,
                None => return Ok(Item { first, rest, background: false }),
            };
            self.skip_lines()?;
            rest.push((connector, self.pipeline()?));
        }
    }

    fn pipeline(&mut self) -> Parsed<Pipeline> {
        let (mut negated, mut prefixed) = (false, false);
        loop {
            if self.eat_word("!") {
                negated = !negated;
            } else if self.eat_word("time") {
                self.eat_word("-p");
                self.eat_word("--");
            } else {
                break;
            }
            prefixed = true;
        }
        let mut commands = Vec::new();
        if prefixed && matches!(self.peek(), None | Some(b'\n' | b';')) {
            return Ok(Pipeline { negated, commands });
        }
        loop {
            commands.push(self.command()?);
            self.skip_blanks();
            if self.sees("||") || self.eat_any(&["|&", "|"]).is_none() {
                return Ok(Pipeline { negated, commands });
            }
            self.skip_lines()?;
        }
    }

    pub fn command(&mut self) -> Parsed<Command> {
        self.skip_blanks();
        let start = self.at;
        let Some(kind) = self.compound()? else {
            return self.simple();
        };
        let mut end = self.at;
        let mut redirects = Vec::new();
        while let Some(redirect) = self.redirect()? {
            redirects.push(redirect);
            end = self.at;
        }
        Ok(Command { kind, redirects, span: self.span(start, end) })
    }

    fn simple(&mut self) -> Parsed<Command> {
        let (start, mut end) = (self.at, self.at);
        let (mut assignments, mut words, mut redirects) = (Vec::new(), Vec::<Word>::new(), Vec::new());
        loop {
            let position = match words.first().map(Word::bare) {
                None => Position::Command,
                Some(Some(name)) if DECLARING.contains(&name) => Position::Declaration,
                Some(_) => Position::Argument,
            };
            if self.sees_closing_brace() {
                break;
            } else if let Some(redirect) = self.redirect()? {
                redirects.push(redirect);
            } else if let Some(word) = self.word(position)? {
                match words.is_empty().then(|| word.assignment()).flatten() {
                    Some(assignment) => assignments.push(assignment),
                    None => words.push(word),
                }
            } else {
                break;
            }
            end = self.at;
        }
        if let ([name], true) = (words.as_slice(), assignments.is_empty() && redirects.is_empty())
            && self.sees("(")
        {
            let kind = self.function(name)?;
            return Ok(Command { kind, redirects, span: self.span(start, self.at) });
        }
        if end == start {
            return Err(self.unexpected());
        }
        Ok(Command { kind: Kind::Simple { assignments, words }, redirects, span: self.span(start, end) })
    }

    /// What follows a function's name: optional brackets and a compound command.
    pub fn function(&mut self, name: &Word) -> Parsed<Kind> {
        self.skip_blanks();
        let before = self.at;
        if self.eat("(") {
            self.skip_blanks();
            if !self.eat(")") {
                self.at = before;
                if !self.source.get(..name.span.start).is_some_and(|text| text.trim_end().ends_with("function")) {
                    return Err(self.unexpected());
                }
            }
        }
        self.skip_lines()?;
        if !self.starts_compound() && !self.zsh {
            return Err(self.error(Fault::Expected("a function body in `{ }`")));
        }
        let body = Rc::new(self.nested(Self::command)?);
        Ok(Kind::Function { name: name.bare().unwrap_or_default().to_owned(), body })
    }
}

impl Word {
    /// Reads the word as `name=value`, `name+=value` or `name[index]=value`.
    pub fn assignment(&self) -> Option<Assignment> {
        let Some((Part::Bare(first), others)) = self.parts.split_first() else {
            return None;
        };
        let (name, after) = first.split_at_checked(first.bytes().take_while(|byte| is_name_byte(*byte)).count())?;
        if !is_name(name) || !after.starts_with(['=', '+', '[']) {
            return None;
        }
        let (index, after, others) = match after.strip_prefix('[') {
            Some(inside) => split_index(inside, others).map(|(index, after, others)| (Some(index), after, others))?,
            None => (None, after, others),
        };
        let text = after.strip_prefix("+=").or(after.strip_prefix('='))?;
        let first = (!text.is_empty()).then(|| Part::Bare(text.to_owned()));
        let value = first.into_iter().chain(others.iter().cloned()).collect();
        Some(Assignment { name: name.to_owned(), index, append: after.starts_with('+'), value })
    }
}

/// Splits at the `]` that an `=` follows: the index, the text after it, and the remaining parts.
fn split_index<'w>(first: &'w str, mut others: &'w [Part]) -> Option<(Vec<Part>, &'w str, &'w [Part])> {
    let mut index = Vec::new();
    let mut text = first;
    loop {
        if let Some(close) = text.find("]=").or(text.find("]+=")) {
            index.push(Part::Bare(text.get(..close)?.to_owned()));
            return Some((index, text.get(close + 1..)?, others));
        }
        index.push(Part::Bare(text.to_owned()));
        let (next, rest) = others.split_first()?;
        others = rest;
        text = if let Part::Bare(next) = next {
            next
        } else {
            index.push(next.clone());
            ""
        };
    }
}
