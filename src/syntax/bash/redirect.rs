//! Redirections, heredocs among them.

use std::cell::OnceCell;
use std::rc::Rc;

use super::cursor::{Parsed, Parser};
use super::is_name_byte;
use super::tree::{Part, Redirect, Redirection, Word};
use crate::syntax::Span;

const OPERATORS: [&str; 12] = ["<<<", "<<-", "<<", "<&", "<>", "<", "&>>", "&>", ">>", ">&", ">|", ">"];

/// A heredoc whose body starts after the next newline.
#[derive(Clone)]
pub struct PendingHeredoc {
    delimiter: String,
    quoted: bool,
    strip_tabs: bool,
    body: Rc<OnceCell<Word>>,
}

impl Parser<'_> {
    pub fn redirect(&mut self) -> Parsed<Option<Redirect>> {
        self.skip_blanks();
        let start = self.at;
        let number = self.eat_while(|byte| byte.is_ascii_digit());
        let named = number.is_empty() && self.eat("{") && !self.eat_while(is_name_byte).is_empty() && self.eat("}");
        let prefixed = self.at != start;
        let fits = !prefixed || ((named || !number.is_empty()) && !self.sees("&"));
        let substitution = self.sees("<(") || self.sees(">(");
        let Some(operator) = (fits && !substitution).then(|| self.eat_any(&OPERATORS)).flatten() else {
            self.at = start;
            return Ok(None);
        };
        // zsh: `>!` and `>>|` write whatever `noclobber` says.
        if self.zsh && operator.contains('>') && operator != "<>" {
            self.eat_any(&["!", "|"]);
        }
        self.skip_blanks();
        let word_start = self.at;
        let word = self.required_word("a word after the redirection")?;
        let target = match operator {
            "<<" | "<<-" => self.heredoc(&word, Span::new(word_start, self.at), operator == "<<-"),
            "<<<" => Redirection::HereString(word),
            "<" => Redirection::Read(word),
            "<>" => Redirection::ReadWrite(word),
            "<&" | ">&" => Redirection::Duplicate(word),
            ">>" | "&>>" => Redirection::Append(word),
            _ => Redirection::Write(word),
        };
        let usual = u32::from(!operator.starts_with('<'));
        let descriptor = (!named).then(|| number.parse().unwrap_or(usual));
        Ok(Some(Redirect { descriptor, target, span: self.span(start, self.at) }))
    }

    fn heredoc(&mut self, word: &Word, written: Span, strip_tabs: bool) -> Redirection {
        let quoted = word.parts.iter().any(|part| matches!(part, Part::Quoted(_) | Part::Double(_)));
        // A delimiter is not expanded: `<<$X` ends at the line `$X`.
        let delimiter = literal(&word.parts).unwrap_or_else(|| {
            let written = written.of(self.source);
            match shell_words::split(written) {
                Ok(words) if quoted => words.join(" "),
                _ => written.to_owned(),
            }
        });
        let body = Rc::new(OnceCell::new());
        self.heredocs.push(PendingHeredoc { delimiter, quoted, strip_tabs, body: Rc::clone(&body) });
        Redirection::Heredoc(body)
    }

    /// Reads the bodies that are due. The end of the text closes a heredoc, as it does in bash.
    pub fn read_heredocs(&mut self) -> Parsed<()> {
        for heredoc in std::mem::take(&mut self.heredocs) {
            let span = self.skip_body(&heredoc);
            let mut parts = if heredoc.quoted {
                vec![Part::Quoted(span.of(self.source).to_owned())]
            } else {
                self.within(span).expanding_text(None)?
            };
            if heredoc.strip_tabs {
                strip_tabs(&mut parts);
            }
            let word = Word { parts: vec![Part::Double(parts)], span: self.span(span.start, span.end) };
            heredoc.body.get_or_init(|| word);
        }
        Ok(())
    }

    fn skip_body(&mut self, heredoc: &PendingHeredoc) -> Span {
        let start = self.at;
        let mut line = String::new();
        while !self.rest().is_empty() {
            let line_start = self.at;
            self.read_line(!heredoc.quoted, &mut line);
            let text = if heredoc.strip_tabs { line.trim_start_matches('\t') } else { &line };
            let Some(after) = text.strip_prefix(&heredoc.delimiter) else { continue };
            // Inside `$( )`, bash also ends the body at `EOF)`.
            if self.in_substitution && after.contains(')') {
                self.at = line_start + line.len() - after.len();
            } else if !after.is_empty() {
                continue;
            }
            return Span::new(start, line_start);
        }
        Span::new(start, self.at)
    }

    fn read_line(&mut self, join_continuations: bool, line: &mut String) {
        line.clear();
        loop {
            let rest = self.rest();
            let piece = rest.split('\n').next().unwrap_or_default();
            self.at += rest.len().min(piece.len() + 1);
            line.push_str(piece);
            let backslashes = piece.bytes().rev().take_while(|byte| *byte == b'\\').count();
            if !join_continuations || backslashes % 2 == 0 || piece.len() == rest.len() {
                return;
            }
            line.pop();
        }
    }
}

fn literal(parts: &[Part]) -> Option<String> {
    let text = |part: &Part| match part {
        Part::Bare(text) | Part::Quoted(text) => Some(text.clone()),
        Part::Double(parts) => literal(parts),
        _ => None,
    };
    parts.iter().map(text).collect()
}

fn strip_tabs(parts: &mut [Part]) {
    let mut line_start = true;
    for part in parts {
        let Part::Quoted(text) = part else {
            line_start = false;
            continue;
        };
        text.retain(|next| {
            let stripped = line_start && next == '\t';
            line_start = stripped || next == '\n';
            !stripped
        });
    }
}
