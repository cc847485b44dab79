//! Strings, here-strings and variables.

use super::cursor::{Parsed, Parser, is_name};
use super::tree::Expression;
use crate::syntax::{Fault, SyntaxError};

pub fn push(parts: &mut Vec<Expression>, next: Option<char>) {
    match parts.last_mut() {
        Some(Expression::Text(text)) => text.extend(next),
        _ => parts.push(Expression::Text(next.into_iter().collect())),
    }
}

impl Parser<'_> {
    pub fn string(&mut self) -> Parsed<Expression> {
        let start = self.at;
        let quote = self.peek();
        self.take();
        let mut parts = vec![Expression::Text(String::new())];
        loop {
            match self.peek() {
                None => return Err(SyntaxError { fault: Fault::Unclosed("the quote"), offset: start }),
                next if next == quote => {
                    self.take();
                    if self.peek() != quote {
                        return Ok(Expression::Joined(parts).simplified());
                    }
                    push(&mut parts, self.take());
                }
                _ => self.string_piece(&mut parts, quote == Some('"'))?,
            }
        }
    }

    pub fn here_string(&mut self) -> Parsed<Expression> {
        let start = self.at;
        let expands = self.eat("@\"") || !self.eat("@'");
        self.eat_while(|next| next == ' ' || next == '\t');
        if !self.sees("\n") {
            return Err(self.error(Fault::Expected("a new line after the start of a here-string")));
        }
        let closer = if expands { "\n\"@" } else { "\n'@" };
        let mut parts = vec![Expression::Text(String::new())];
        while !self.eat(closer) {
            if self.peek().is_none() {
                return Err(SyntaxError { fault: Fault::Unclosed("the here-string"), offset: start });
            }
            self.string_piece(&mut parts, expands)?;
        }
        if let Some(Expression::Text(text)) = parts.first_mut() {
            *text = text.trim_start_matches(['\r', '\n']).to_owned();
        }
        Ok(Expression::Joined(parts).simplified())
    }

    fn string_piece(&mut self, parts: &mut Vec<Expression>, expands: bool) -> Parsed<()> {
        match self.peek() {
            Some('`') if expands => self.escape(parts),
            Some('$') if expands => self.interpolation(parts)?,
            _ => push(parts, self.take()),
        }
        Ok(())
    }

    pub fn escape(&mut self, parts: &mut Vec<Expression>) {
        self.eat("`");
        let escaped = match self.take() {
            Some('n') => Some('\n'),
            Some('r') => Some('\r'),
            Some('t') => Some('\t'),
            Some('0' | 'a' | 'b' | 'e' | 'f' | 'v') => Some(' '),
            Some('u') if self.eat("{") => {
                let code = u32::from_str_radix(self.eat_while(|next| next.is_ascii_hexdigit()), 16).ok();
                self.eat("}");
                code.and_then(char::from_u32)
            }
            other => other,
        };
        push(parts, escaped);
    }

    pub fn interpolation(&mut self, parts: &mut Vec<Expression>) -> Parsed<()> {
        match self.dollar()? {
            Some(part) => parts.push(part),
            None => push(parts, Some('$')),
        }
        Ok(())
    }

    /// Parses a variable or `$( )`. Returns `None`, past the `$`, if it is only a dollar sign.
    pub fn dollar(&mut self) -> Parsed<Option<Expression>> {
        let start = self.at;
        self.eat("$");
        let mut name = match self.peek() {
            Some('(') => return self.bracketed("(").map(|block| Some(Expression::Group(block))),
            Some('{') if self.eat("{") => {
                let name = self.eat_while(|next| next != '}').to_owned();
                self.expect("}", start, "`${`")?;
                name
            }
            Some('$' | '?' | '^') => self.take().into_iter().collect(),
            _ => self.eat_while(is_name).to_owned(),
        };
        if !name.is_empty()
            && self.sees(":")
            && self.ahead(1).is_some_and(is_name)
            && !self.source.get(..self.at).is_some_and(|text| text.ends_with('}'))
        {
            self.eat(":");
            name = format!("{name}:{}", self.eat_while(is_name));
        }
        // An environment variable's name keeps its case, which matters outside Windows.
        let name = match name.split_once(':') {
            Some((scope, name)) if scope.eq_ignore_ascii_case("env") => format!("env:{name}"),
            Some((_, name)) => name.to_lowercase(),
            None => name.to_lowercase(),
        };
        Ok((!name.is_empty()).then_some(Expression::Variable(name)))
    }
}
