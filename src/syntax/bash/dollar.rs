//! Expansions: everything that starts with `$`, and backticks.

use std::rc::Rc;

use super::cursor::{Parsed, Parser};
use super::tree::{List, Parameter, Part};
use super::word::Quoting;
use super::{is_name_byte, unescape};
use crate::syntax::{Fault, Span};

const OPERATORS: [&str; 21] = [
    ":-", ":=", ":?", ":+", "-", "=", "?", "+", "##", "#", "%%", "%", "//", "/#", "/%", "/", "^^", "^", ",,", ",", ":",
];

impl Parser<'_> {
    /// Parses from a `$`. Returns `None`, past the `$`, if it is only a dollar sign.
    pub fn dollar(&mut self, quoted: bool) -> Parsed<Option<Part>> {
        self.eat("$");
        let part = match self.peek() {
            Some(b'(') => match self.nested(Self::arithmetic)? {
                Some(parts) => Part::Arithmetic(parts),
                None => Part::Substitution(Rc::new(self.substitution()?)),
            },
            Some(b'{') => self.nested(|parser| parser.braced(quoted))?,
            Some(b'[') => Part::Arithmetic(self.nested(Self::index)?),
            Some(b'\'') if !quoted => self.ansi_quoted()?,
            Some(b'"') if !quoted => self.double_quoted()?,
            _ if self.zsh => return self.bare_zsh_parameter(),
            _ => match self.parameter_name(false) {
                name if name.is_empty() => return Ok(None),
                name => Part::Parameter(Rc::new(Parameter { name, ..Parameter::default() })),
            },
        };
        Ok(Some(part))
    }

    pub fn parameter_name(&mut self, braced: bool) -> String {
        match self.peek() {
            Some(b'0'..=b'9') if braced => self.eat_while(|byte| byte.is_ascii_digit()),
            Some(b'0'..=b'9' | b'@' | b'*' | b'#' | b'?' | b'-' | b'$' | b'!') => self.take().into_iter().collect(),
            _ => self.eat_while(is_name_byte),
        }
    }

    /// Parses `( list )`. Heredocs opened outside it wait for a newline outside it.
    pub fn substitution(&mut self) -> Parsed<List> {
        let start = self.at;
        self.eat("(");
        let outer = std::mem::take(&mut self.heredocs);
        let was_inside = std::mem::replace(&mut self.in_substitution, true);
        let list = self.nested(Self::list);
        self.in_substitution = was_inside;
        let inner = std::mem::replace(&mut self.heredocs, outer);
        self.heredocs.extend(inner);
        let list = list?;
        self.close_bracket(start, "`$(`")?;
        Ok(list)
    }

    /// Parses `(( ... ))`, or returns `None` and stays put if these are two separate brackets.
    pub fn arithmetic(&mut self) -> Parsed<Option<Vec<Part>>> {
        let (start, pending) = (self.at, self.heredocs.len());
        if self.not_arithmetic.contains(&start) || !self.eat("((") {
            return Ok(None);
        }
        let mut parts = Vec::new();
        match self.up_to(&mut parts, Some(b'('), b")", Quoting::Weak) {
            Ok(()) if self.eat("))") => return Ok(Some(parts)),
            Err(error) if error.fault == Fault::TooDeep => return Err(error),
            _ => {}
        }
        self.not_arithmetic.insert(start);
        self.heredocs.truncate(pending);
        self.at = start;
        Ok(None)
    }

    pub fn index(&mut self) -> Parsed<Vec<Part>> {
        let mut parts = Vec::new();
        self.eat("[");
        self.up_to(&mut parts, Some(b'['), b"]", Quoting::Weak)?;
        self.eat("]");
        Ok(parts)
    }

    fn braced(&mut self, quoted: bool) -> Parsed<Part> {
        self.eat("{");
        if self.eat_any(&[" ", "\t", "\n", "|"]).is_some() {
            // bash 5.3: `${ list; }`
            let list = self.list()?;
            return if self.eat("}") { Ok(Part::Substitution(Rc::new(list))) } else { Err(self.unexpected()) };
        }
        let mut parameter = Parameter::default();
        if self.eat("(") {
            if self.eat_while(|byte| !b")}$`".contains(&byte)).contains('e') {
                return Err(self.error(Fault::Unsupported("the zsh flag (e), which runs a value as code,")));
            }
            self.eat(")");
            parameter.prefix = Some('(');
        } else if !self.sees("#}") && !self.sees("!}") {
            parameter.prefix = self.eat_any(&["#", "!"]).and_then(|prefix| prefix.chars().next());
        }
        self.parameter_flags(&mut parameter);
        if !["$(", "${", "$'"].iter().any(|start| self.sees(start)) {
            parameter.name = self.parameter_name(true);
        }
        if self.sees("[") {
            parameter.index = Some(self.index()?);
        }
        self.modifiers(&mut parameter);
        if !self.sees("}") {
            parameter.operator = self.eat_any(&OPERATORS).unwrap_or("?!");
            parameter.operands = self.operands(parameter.operator, quoted)?;
        }
        self.eat("}");
        Ok(Part::Parameter(Rc::new(parameter)))
    }

    fn operands(&mut self, operator: &str, quoted: bool) -> Parsed<Vec<Vec<Part>>> {
        let takes_pattern = operator.starts_with(['#', '%', '/', '^', ',']);
        let quoting = if operator == ":" || (quoted && !takes_pattern) { Quoting::Weak } else { Quoting::Usual };
        let first_closers: &[u8] = match operator {
            ":" => b":}",
            _ if operator.starts_with('/') => b"/}",
            _ => b"}",
        };
        let mut first = Vec::new();
        self.up_to(&mut first, None, first_closers, quoting)?;
        let mut operands = vec![first];
        if !self.sees("}") {
            self.at += 1;
            let mut second = Vec::new();
            self.up_to(&mut second, None, b"}", quoting)?;
            operands.push(second);
        }
        Ok(operands)
    }

    /// The text up to an unescaped `closer`, with the cursor on the opening quote.
    fn escaped_up_to(&mut self, closer: char, opener: &'static str) -> Parsed<Span> {
        let start = self.at;
        self.at += 1;
        loop {
            match self.take() {
                None => return Err(self.error_at(start, Fault::Unclosed(opener))),
                Some('\\') => drop(self.take()),
                Some(next) if next == closer => return Ok(Span::new(start + 1, self.at - 1)),
                Some(_) => {}
            }
        }
    }

    fn ansi_quoted(&mut self) -> Parsed<Part> {
        let written = self.escaped_up_to('\'', "the quote `$'`")?.of(self.source);
        // A NUL in the source stands for unknown text and is kept; an escaped one ends the string.
        let pieces = written.split('\0').map(|piece| unescape(piece).split('\0').take(1).collect::<String>());
        Ok(Part::Quoted(pieces.collect::<Vec<_>>().join("\0")))
    }

    pub fn backticks(&mut self, in_double_quotes: bool) -> Parsed<Part> {
        let span = self.escaped_up_to('`', "the backtick")?;
        let written = span.of(self.source);
        let mut text = String::new();
        let mut characters = written.chars().peekable();
        while let Some(next) = characters.next() {
            let escapable = |c: &char| matches!(c, '$' | '`' | '\\') || (in_double_quotes && *c == '"');
            text.push(if next == '\\' { characters.next_if(escapable).unwrap_or(next) } else { next });
        }
        let mut inner = if text.len() == written.len() {
            self.within(span)
        } else {
            Parser {
                depth: self.depth,
                zsh: self.zsh,
                stand_in: Some(self.span(span.start, span.end)),
                ..Parser::new(&text)
            }
        };
        Ok(Part::Substitution(Rc::new(inner.nested(Parser::script)?)))
    }
}
