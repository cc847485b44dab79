//! The character stream: line continuations, blanks, comments, operators and reserved words.

use std::collections::BTreeSet;

use super::redirect::PendingHeredoc;
use crate::limits;
use crate::syntax::{Fault, Span, SyntaxError};

pub type Parsed<T> = Result<T, SyntaxError>;

const RESERVED: [&str; 21] = [
    "if", "then", "elif", "else", "fi", "for", "select", "while", "until", "do", "done", "case", "esac", "in",
    "function", "coproc", "time", "{", "}", "!", "[[",
];

pub struct Parser<'a> {
    /// Cut off where the text being parsed ends; offsets count from the start of the whole command.
    pub source: &'a str,
    pub at: usize,
    pub depth: usize,
    /// Set when `source` is an unescaped copy, whose offsets mean nothing to the user.
    pub stand_in: Option<Span>,
    pub heredocs: Vec<PendingHeredoc>,
    pub in_substitution: bool,
    pub zsh: bool,
    /// How many `{` groups are open. In zsh, a `}` closes one wherever it stands.
    pub open_groups: usize,
    /// Places where `((` proved to be two brackets. Remembering them keeps nested retries from multiplying.
    pub not_arithmetic: BTreeSet<usize>,
}

pub fn is_break(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t' | b'\n' | b'|' | b'&' | b';' | b'(' | b')' | b'<' | b'>')
}

impl<'a> Parser<'a> {
    pub fn new(source: &'a str) -> Self {
        Self {
            source,
            at: 0,
            depth: 0,
            stand_in: None,
            heredocs: Vec::new(),
            in_substitution: false,
            zsh: false,
            open_groups: 0,
            not_arithmetic: BTreeSet::new(),
        }
    }

    /// A parser for one stretch of the same text.
    pub fn within(&self, span: Span) -> Self {
        let source = self.source.get(..span.end).unwrap_or_default();
        Self { at: span.start, depth: self.depth, stand_in: self.stand_in, zsh: self.zsh, ..Self::new(source) }
    }

    pub fn rest(&self) -> &'a str {
        self.source.get(self.at..).unwrap_or_default()
    }

    pub fn byte(&self, offset: usize) -> Option<u8> {
        self.source.as_bytes().get(offset).copied()
    }

    /// The first offset from `offset` that is not a line continuation.
    pub fn joined(&self, mut offset: usize) -> usize {
        while self.byte(offset) == Some(b'\\') && self.byte(offset + 1) == Some(b'\n') {
            offset += 2;
        }
        offset
    }

    pub fn peek(&mut self) -> Option<u8> {
        self.at = self.joined(self.at);
        self.byte(self.at)
    }

    /// Takes one character as it stands, with no regard for continuations.
    pub fn take(&mut self) -> Option<char> {
        let next = self.rest().chars().next()?;
        self.at += next.len_utf8();
        Some(next)
    }

    fn after(&self, text: &str) -> Option<usize> {
        text.bytes().try_fold(self.at, |offset, byte| {
            let offset = self.joined(offset);
            (self.byte(offset) == Some(byte)).then_some(offset + 1)
        })
    }

    pub fn sees(&self, text: &str) -> bool {
        self.after(text).is_some()
    }

    pub fn eat(&mut self, text: &str) -> bool {
        self.after(text).map(|end| self.at = end).is_some()
    }

    pub fn eat_any(&mut self, choices: &[&'static str]) -> Option<&'static str> {
        choices.iter().copied().find(|choice| self.eat(choice))
    }

    pub fn eat_while(&mut self, wanted: impl Fn(u8) -> bool) -> String {
        let mut text = String::new();
        while self.peek().is_some_and(&wanted) {
            text.extend(self.take());
        }
        text
    }

    /// Whether the next word is exactly `word`, unquoted.
    pub fn sees_word(&self, word: &str) -> bool {
        self.after(word).is_some_and(|end| self.byte(self.joined(end)).is_none_or(is_break))
    }

    pub fn eat_word(&mut self, word: &str) -> bool {
        self.skip_blanks();
        self.sees_word(word) && self.eat(word)
    }

    pub fn reserved(&self) -> Option<&'static str> {
        RESERVED.into_iter().find(|word| self.sees_word(word))
    }

    pub fn expect_word(&mut self, word: &'static str, shown: &'static str) -> Parsed<()> {
        if self.eat_word(word) { Ok(()) } else { Err(self.error(Fault::Expected(shown))) }
    }

    /// Skips spaces, tabs and a comment, but not the newline.
    pub fn skip_blanks(&mut self) {
        while matches!(self.peek(), Some(b' ' | b'\t')) {
            self.at += 1;
        }
        if self.peek() == Some(b'#') {
            self.at += self.rest().find('\n').unwrap_or(self.rest().len());
        }
    }

    /// Skips blanks and newlines, and the heredoc bodies that follow a newline.
    pub fn skip_lines(&mut self) -> Parsed<()> {
        loop {
            self.skip_blanks();
            if !self.eat("\n") {
                return Ok(());
            }
            self.read_heredocs()?;
        }
    }

    pub fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        if self.depth >= limits::NESTING {
            return Err(self.error(Fault::TooDeep));
        }
        self.depth += 1;
        let result = parse(self);
        self.depth -= 1;
        result
    }

    pub fn span(&self, start: usize, end: usize) -> Span {
        self.stand_in.unwrap_or(Span::new(start, end))
    }

    pub fn error(&self, fault: Fault) -> SyntaxError {
        self.error_at(self.at, fault)
    }

    pub fn error_at(&self, offset: usize, fault: Fault) -> SyntaxError {
        SyntaxError { fault, offset: self.span(offset, offset).start }
    }

    pub fn unexpected(&self) -> SyntaxError {
        let token = match (self.reserved(), self.rest().chars().next()) {
            (Some(word), _) => word.to_owned(),
            (None, None) => return self.error(Fault::Expected("more before the end of the command")),
            (None, Some(next)) => next.escape_debug().to_string(),
        };
        self.error(Fault::Unexpected(token))
    }
}
