//! The character stream: blanks, comments and keywords.

use crate::limits;
use crate::syntax::{Fault, SyntaxError};

pub type Parsed<T> = Result<T, SyntaxError>;

pub struct Parser<'a> {
    pub source: &'a str,
    pub at: usize,
    pub depth: usize,
}

/// PowerShell reads typographic dashes and quotes as the plain ones, and a lone CR as a newline.
pub fn plain(character: char) -> char {
    match character {
        '\u{2013}'..='\u{2015}' => '-',
        '\u{2018}'..='\u{201b}' => '\'',
        '\u{201c}'..='\u{201e}' => '"',
        '\r' => '\n',
        other => other,
    }
}

pub fn is_name(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

/// Whether a character ends an unquoted argument.
pub fn is_break(character: char) -> bool {
    character.is_whitespace() || matches!(character, '&' | '(' | ')' | ',' | ';' | '{' | '}' | '|')
}

impl<'a> Parser<'a> {
    pub fn rest(&self) -> &'a str {
        self.source.get(self.at..).unwrap_or_default()
    }

    pub fn ahead(&self, distance: usize) -> Option<char> {
        self.rest().chars().nth(distance).map(plain)
    }

    pub fn peek(&self) -> Option<char> {
        self.ahead(0)
    }

    pub fn take(&mut self) -> Option<char> {
        let next = self.rest().chars().next()?;
        self.at += next.len_utf8();
        Some(next)
    }

    pub fn sees(&self, text: &str) -> bool {
        let mut rest = self.rest().chars().map(plain);
        text.chars().all(|wanted| rest.next().is_some_and(|next| next.eq_ignore_ascii_case(&wanted)))
    }

    pub fn eat(&mut self, text: &str) -> bool {
        let found = self.sees(text);
        if found {
            for _ in 0..text.len() {
                self.take();
            }
        }
        found
    }

    pub fn eat_any(&mut self, choices: &[&'static str]) -> Option<&'static str> {
        choices.iter().copied().find(|choice| self.eat(choice))
    }

    pub fn eat_while(&mut self, wanted: impl Fn(char) -> bool) -> &'a str {
        let text = self.rest().split(|next| !wanted(plain(next))).next().unwrap_or_default();
        self.at += text.len();
        text
    }

    pub fn expect(&mut self, closer: &str, start: usize, opener: &'static str) -> Parsed<()> {
        match self.peek() {
            _ if self.eat(closer) => Ok(()),
            None => Err(SyntaxError { fault: Fault::Unclosed(opener), offset: start }),
            Some(_) => Err(self.unexpected()),
        }
    }

    pub fn eat_keyword(&mut self, keywords: &[&'static str]) -> Option<&'static str> {
        let ends = |keyword: &str| self.ahead(keyword.len()).is_none_or(|next| is_break(next) || next == '[');
        let keyword = keywords.iter().copied().find(|keyword| self.sees(keyword) && ends(keyword))?;
        self.eat(keyword).then_some(keyword)
    }

    /// Skips spaces, comments and line continuations, but not a newline.
    pub fn skip_blanks(&mut self) {
        loop {
            self.eat_while(|next| next.is_whitespace() && next != '\n');
            if self.eat("<#") {
                self.at += self.rest().find("#>").map_or(self.rest().len(), |end| end + 2);
            } else if self.sees("#") {
                self.eat_while(|next| next != '\n');
            } else if self.rest().starts_with("`\r\n") {
                self.at += 3;
            } else if self.eat_any(&["`\n", "` "]).is_none() {
                return;
            }
        }
    }

    pub fn skip_lines(&mut self) {
        self.skip_blanks();
        while self.eat("\n") {
            self.skip_blanks();
        }
    }

    /// Skips newlines only if `continues` accepts what follows them.
    pub fn past_lines<T>(&mut self, continues: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        let before = self.at;
        self.skip_lines();
        let found = continues(self);
        if found.is_none() {
            self.at = before;
        }
        found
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

    pub fn error(&self, fault: Fault) -> SyntaxError {
        SyntaxError { fault, offset: self.at }
    }

    pub fn unexpected(&self) -> SyntaxError {
        self.error(match self.peek() {
            Some(next) => Fault::Unexpected(next.escape_debug().to_string()),
            None => Fault::Expected("more before the end of the command"),
        })
    }
}
