//! Words and their quoting.

use std::rc::Rc;

use super::cursor::{Parsed, Parser, is_break};
use super::is_name;
use super::tree::{Part, Word};
use crate::limits;
use crate::syntax::{Fault, Span};

/// Where a word stands, which decides what brackets in it mean.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Position {
    /// Before the command's name, where assignments go.
    Command,
    /// An argument of `declare` and its kin.
    Declaration,
    Argument,
    /// The name after `for` or `function`, or the start of a test or a `case` pattern: a `(` ends it.
    Name,
    /// After `=~`.
    Regex,
}

/// How quotes act in text that runs up to a closing bracket.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Quoting {
    Usual,
    /// Single quotes hide a closing bracket but not a substitution: arithmetic, and `"${x:-'...'}"`.
    Weak,
}

fn push(parts: &mut Vec<Part>, next: Option<char>, quoted: bool) {
    match (parts.last_mut(), quoted) {
        (Some(Part::Bare(text)), false) | (Some(Part::Quoted(text)), true) => text.extend(next),
        (_, false) => parts.push(Part::Bare(next.into_iter().collect())),
        (_, true) => parts.push(Part::Quoted(next.into_iter().collect())),
    }
}

fn last_bare(parts: &[Part]) -> &str {
    if let Some(Part::Bare(text)) = parts.last() { text } else { "" }
}

impl Parser<'_> {
    pub fn required_word(&mut self, what: &'static str) -> Parsed<Word> {
        self.word(Position::Argument)?.ok_or_else(|| self.error(Fault::Expected(what)))
    }

    pub fn required_name(&mut self, what: &'static str) -> Parsed<Word> {
        self.word(Position::Name)?.ok_or_else(|| self.error(Fault::Expected(what)))
    }

    pub fn word(&mut self, position: Position) -> Parsed<Option<Word>> {
        self.skip_blanks();
        let (start, mut end) = (self.at, self.at);
        let (mut parts, mut open) = (Vec::new(), 0);
        while let Some(byte) = self.peek() {
            // In zsh, the `}` of a group may touch the word before it.
            if open == 0 && self.zsh && self.open_groups > 0 && self.sees_word("}") {
                break;
            }
            open = self.count_bracket(open, byte)?;
            let zsh_file = parts.is_empty() && position == Position::Argument && self.sees("=(");
            if zsh_file || self.sees("<(") || self.sees(">(") {
                self.at += 1;
                parts.push(Part::Process { list: Rc::new(self.substitution()?), writable: byte == b'>' });
            } else if byte == b'(' {
                if !self.bracket_in_word(&mut parts, position)? {
                    break;
                }
            } else if byte == b'[' && position == Position::Command && parts.len() == 1 && is_name(last_bare(&parts)) {
                self.balanced(&mut parts, (b'[', b']'), Quoting::Weak)?;
            } else if is_break(byte) && !(position == Position::Regex && byte == b'|') {
                break;
            } else {
                self.piece(&mut parts, Quoting::Usual)?;
            }
            end = self.at;
        }
        self.at = end;
        Ok((!parts.is_empty()).then(|| Word { parts, span: self.span(start, end) }))
    }

    /// Keeps count of open brackets that the grammar itself does not nest.
    pub fn count_bracket(&self, open: usize, byte: u8) -> Parsed<usize> {
        match byte {
            b'{' | b'[' | b'(' if open >= limits::NESTING => Err(self.error(Fault::TooDeep)),
            b'{' | b'[' | b'(' => Ok(open + 1),
            b'}' | b']' | b')' => Ok(open.saturating_sub(1)),
            _ => Ok(open),
        }
    }

    /// Takes a `(` that belongs to the word: an array, an extended glob, a group in a regex or a zsh qualifier.
    fn bracket_in_word(&mut self, parts: &mut Vec<Part>, position: Position) -> Parsed<bool> {
        let before = last_bare(parts);
        let assigns = matches!(position, Position::Command | Position::Declaration) && before.ends_with('=');
        if assigns && (Word { parts: parts.clone(), span: Span::default() }).assignment().is_some() {
            parts.push(Part::Array(self.nested(Self::array)?));
            return Ok(true);
        }
        let is_argument = position == Position::Argument && !self.sees("()");
        let opens_extended_glob = before.ends_with(['?', '*', '+', '@', '!']) && !self.sees("()");
        let may_be_qualified = if self.zsh { !parts.is_empty() } else { before.contains(['*', '?']) };
        if is_argument
            && may_be_qualified
            && let Some(qualifier) = self.glob_qualifier()?
        {
            parts.push(qualifier);
        } else if self.zsh && is_argument {
            // zsh's `(a|b)` is bash's `@(a|b)`. With a `$` or a quote in it, it may yet be a qualifier.
            push(parts, Some('@'), false);
            self.balanced(parts, (b'(', b')'), Quoting::Usual)?;
            parts.push(Part::Qualifier(String::new()));
        } else if position == Position::Regex || opens_extended_glob {
            self.balanced(parts, (b'(', b')'), Quoting::Usual)?;
        } else {
            return Ok(false);
        }
        Ok(true)
    }

    fn array(&mut self) -> Parsed<Vec<Word>> {
        let start = self.at;
        self.eat("(");
        let mut words = Vec::new();
        loop {
            self.skip_lines()?;
            match self.word(Position::Argument)? {
                Some(word) => words.push(word),
                None => return self.close_bracket(start, "`(`").map(|()| words),
            }
        }
    }

    /// Adds a bracket, what it holds, and its partner.
    fn balanced(&mut self, parts: &mut Vec<Part>, pair: (u8, u8), quoting: Quoting) -> Parsed<()> {
        push(parts, self.take(), false);
        self.up_to(parts, Some(pair.0), &[pair.1], quoting)?;
        push(parts, self.take(), false);
        Ok(())
    }

    /// Adds text up to one of `closers`, which is left. Each `opener` on the way must be closed first.
    pub fn up_to(&mut self, parts: &mut Vec<Part>, opener: Option<u8>, closers: &[u8], quoting: Quoting) -> Parsed<()> {
        let start = self.at;
        let mut open = 0;
        loop {
            let Some(byte) = self.peek() else {
                return Err(self.error_at(start, Fault::Unclosed("a bracket")));
            };
            if closers.contains(&byte) {
                if open == 0 {
                    return Ok(());
                }
                open -= 1;
            } else if Some(byte) == opener {
                open = self.count_bracket(open, byte)?;
            } else if quoting == Quoting::Usual && (self.sees("<(") || self.sees(">(")) {
                self.at += 1;
                parts.push(Part::Process { list: Rc::new(self.substitution()?), writable: byte == b'>' });
                continue;
            }
            self.piece(parts, quoting)?;
        }
    }

    /// Adds one character, quoted string or expansion.
    fn piece(&mut self, parts: &mut Vec<Part>, quoting: Quoting) -> Parsed<()> {
        match self.peek() {
            Some(b'\\') => {
                self.at += 1;
                push(parts, self.take().or(Some('\\')), true);
            }
            Some(b'\'') => {
                let inside = self.single_quoted()?;
                parts.push(match quoting {
                    Quoting::Usual => Part::Quoted(inside.of(self.source).to_owned()),
                    Quoting::Weak => {
                        Part::Double(self.within(Span::new(inside.start - 1, self.at)).expanding_text(None)?)
                    }
                });
            }
            Some(b'"') => parts.push(self.double_quoted()?),
            Some(b'`') => parts.push(self.backticks(false)?),
            Some(b'$') => match self.dollar(false)? {
                Some(part) => parts.push(part),
                None => push(parts, Some('$'), false),
            },
            _ => push(parts, self.take(), false),
        }
        Ok(())
    }

    fn single_quoted(&mut self) -> Parsed<Span> {
        let start = self.at + 1;
        let length = self.source.get(start..).and_then(|rest| rest.find('\''));
        let length = length.ok_or_else(|| self.error(Fault::Unclosed("the quote `'`")))?;
        self.at = start + length + 1;
        Ok(Span::new(start, start + length))
    }

    pub fn double_quoted(&mut self) -> Parsed<Part> {
        let start = self.at;
        self.eat("\"");
        let parts = self.expanding_text(Some(b'"'))?;
        if self.eat("\"") {
            Ok(Part::Double(parts))
        } else {
            Err(self.error_at(start, Fault::Unclosed("the quote `\"`")))
        }
    }

    /// Text in which only `$`, backticks and some backslashes are live: a quoted string or a heredoc body.
    pub fn expanding_text(&mut self, closer: Option<u8>) -> Parsed<Vec<Part>> {
        let mut parts = Vec::new();
        while let Some(byte) = self.peek().filter(|byte| Some(*byte) != closer) {
            match byte {
                b'`' => parts.push(self.backticks(closer.is_some())?),
                b'$' => match self.dollar(true)? {
                    Some(part) => parts.push(part),
                    None => push(&mut parts, Some('$'), true),
                },
                _ => {
                    let next = self.byte(self.at + 1);
                    let escapes = matches!(next, Some(b'$' | b'`' | b'\\')) || (next.is_some() && next == closer);
                    self.at += usize::from(byte == b'\\' && escapes);
                    push(&mut parts, self.take(), true);
                }
            }
        }
        Ok(parts)
    }
}
