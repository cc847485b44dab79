//! Expressions.

use std::rc::Rc;

use super::cursor::{Parsed, Parser, is_break, is_name};
use super::tree::{Expression, Step};
use crate::syntax::Fault;

const UNARY: [&str; 4] = ["-not", "-bnot", "-join", "-split"];

impl Expression {
    pub(super) fn simplified(self) -> Self {
        match self {
            Self::Joined(mut parts) | Self::List(mut parts) if parts.len() == 1 => {
                parts.pop().unwrap_or(Self::List(Vec::new()))
            }
            other => other,
        }
    }
}

impl Parser<'_> {
    /// Whether a statement that starts here is an expression. Otherwise it is a command.
    pub fn starts_expression(&self) -> bool {
        match (self.peek(), self.ahead(1)) {
            (Some('$'), next) => next.is_some_and(|next| !next.is_whitespace()),
            (Some('\'' | '"' | '@' | '(' | '[' | '{' | '!' | ',' | '+'), _) => true,
            (Some('-'), Some(next)) if next.is_alphabetic() => UNARY.iter().any(|operator| self.sees(operator)),
            (Some('-'), Some('-')) => self.ahead(2) == Some('$'),
            (Some('-'), _) => true,
            // `7z` is a command; `7kb` is a number.
            (Some('0'..='9'), _) => {
                let word =
                    self.rest().split(|next: char| !next.is_alphanumeric()).next().unwrap_or_default().to_lowercase();
                let suffix = word.trim_start_matches(|next: char| next.is_ascii_digit());
                word.starts_with("0x")
                    || ["", "kb", "mb", "gb", "tb", "l", "d"].contains(&suffix)
                    || suffix.starts_with('e')
            }
            _ => false,
        }
    }

    /// Parses operands and operators. Without `commas`, a comma ends it, as in a method's arguments.
    pub fn expression(&mut self, commas: bool) -> Parsed<Expression> {
        let mut operands = Vec::new();
        let mut operator = String::new();
        loop {
            let mut items = vec![self.unary()?];
            while commas && self.after_blanks(|parser| parser.eat(",").then_some(())).is_some() {
                items.push(self.unary()?);
            }
            operands.push((operator, Expression::List(items).simplified()));
            match self.after_blanks(Self::binary_operator) {
                Some(next) => operator = next,
                None if operands.len() > 1 => return Ok(Expression::Operation(operands)),
                None => return operands.pop().map(|(_, only)| only).ok_or_else(|| self.unexpected()),
            }
        }
    }

    fn after_blanks<T>(&mut self, parse: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        let before = self.at;
        self.skip_blanks();
        let found = parse(self);
        if found.is_none() {
            self.at = before;
        }
        found
    }

    fn binary_operator(&mut self) -> Option<String> {
        if self.sees("-") && self.ahead(1).is_some_and(char::is_alphabetic) {
            self.take();
            return Some(format!("-{}", self.eat_while(char::is_alphabetic).to_lowercase()));
        }
        let assigns_or_redirects = matches!(self.ahead(1), Some('=' | '>')) || self.sees("??=");
        if assigns_or_redirects {
            None
        } else {
            self.eat_any(&["..", "??", "+", "-", "*", "/", "%", "?", ":"]).map(str::to_owned)
        }
    }

    fn unary(&mut self) -> Parsed<Expression> {
        self.skip_lines();
        let operator = match self.eat_any(&UNARY).or_else(|| self.eat_any(&["++", "--", "!", "+", "-", ","])) {
            Some(operator) => operator.to_owned(),
            None => {
                let value = self.accessed()?;
                self.eat_any(&["++", "--"]);
                let is_cast = |parser: &mut Self| {
                    parser.peek().filter(|next| "$'\"@([{".contains(*next) || next.is_ascii_digit())
                };
                if !matches!(value, Expression::Type(..)) || self.after_blanks(is_cast).is_none() {
                    return Ok(value);
                }
                return Ok(Expression::Operation(vec![
                    (String::new(), value),
                    ("cast".to_owned(), self.nested(Self::unary)?),
                ]));
            }
        };
        Ok(Expression::Operation(vec![(operator, self.nested(Self::unary)?)]))
    }

    /// A value, with any members and indexes after it.
    pub fn accessed(&mut self) -> Parsed<Expression> {
        let object = self.primary()?;
        let mut steps = Vec::new();
        loop {
            let start = self.at;
            let is_attribute = steps.is_empty() && matches!(object, Expression::Type(..));
            if !is_attribute && self.eat_any(&["[", "?["]).is_some() {
                let index = self.nested(|parser| parser.expression(true))?;
                self.skip_lines();
                self.expect("]", start, "`[`")?;
                steps.push(Step { name: String::new(), arguments: Some(vec![index]) });
            } else if !self.sees("..")
                && self.eat_any(&[".", "::", "?."]).is_some()
                && !self.peek().is_none_or(|next| is_break(next) && !"(\n".contains(next))
            {
                self.member(&mut steps)?;
            } else {
                self.at = start;
                return Ok(if steps.is_empty() { object } else { Expression::Access(Box::new(object), steps) });
            }
        }
    }

    fn member(&mut self, steps: &mut Vec<Step>) -> Parsed<()> {
        self.skip_lines();
        let name = self.eat_while(is_name).to_lowercase();
        if name.is_empty() && self.peek().is_some_and(|next| "$('\"".contains(next)) {
            steps.push(Step { name: String::new(), arguments: Some(vec![self.primary()?]) });
        }
        let arguments = match self.peek() {
            Some('(') => Some(self.nested(Self::method_arguments)?),
            Some('{') => Some(vec![self.primary()?]),
            _ => None,
        };
        steps.push(Step { name, arguments });
        Ok(())
    }

    fn method_arguments(&mut self) -> Parsed<Vec<Expression>> {
        let start = self.at;
        self.eat("(");
        let mut arguments = Vec::new();
        self.skip_lines();
        while !self.sees(")") && (arguments.is_empty() || self.eat(",")) {
            arguments.push(self.expression(false)?);
            self.skip_lines();
        }
        self.expect(")", start, "`(`").map(|()| arguments)
    }

    fn primary(&mut self) -> Parsed<Expression> {
        match (self.peek(), self.ahead(1)) {
            (Some('$'), _) => self.dollar()?.ok_or_else(|| self.error(Fault::Expected("a variable's name"))),
            (Some('\'' | '"'), _) => self.string(),
            (Some('@'), Some('\'' | '"')) => self.here_string(),
            (Some('@'), Some('{')) => self.nested(Self::table),
            (Some('('), _) | (Some('@'), Some('(')) => {
                self.eat("@");
                self.bracketed("(").map(Expression::Group)
            }
            (Some('{'), _) => Ok(Expression::Script(Rc::new(self.bracketed("{")?))),
            (Some('['), _) => self.type_name(),
            (Some('0'..='9'), _) | (Some('.'), Some('0'..='9')) => {
                let mut number = self.eat_while(char::is_alphanumeric).to_owned();
                if self.sees(".") && self.ahead(1).is_some_and(|next| next.is_ascii_digit()) && self.eat(".") {
                    number = format!("{number}.{}", self.eat_while(char::is_alphanumeric));
                }
                Ok(Expression::Text(number))
            }
            _ => Err(self.unexpected()),
        }
    }

    pub fn type_name(&mut self) -> Parsed<Expression> {
        let start = self.at;
        let (mut inside, mut open) = (Vec::new(), 0);
        loop {
            match self.peek() {
                Some('{') => inside.push(self.primary()?),
                Some('\'' | '"') => inside.push(self.string()?),
                Some('$') => inside.extend(self.dollar()?),
                None => self.expect("]", start, "`[`")?,
                Some(next) => {
                    self.take();
                    open += i32::from(next == '[') - i32::from(next == ']');
                }
            }
            if open > crate::limits::NESTING as i32 {
                return Err(self.error(Fault::TooDeep));
            } else if open <= 0 {
                let name = self.source.get(start..self.at).unwrap_or_default().trim_matches(['[', ']']).to_lowercase();
                return Ok(Expression::Type(name.strip_prefix("system.").unwrap_or(&name).to_owned(), inside));
            }
        }
    }

    fn table(&mut self) -> Parsed<Expression> {
        let start = self.at;
        self.eat("@{");
        let mut entries = Vec::new();
        loop {
            self.skip_lines();
            let key = match self.peek() {
                None | Some('}') => return self.expect("}", start, "`@{`").map(|()| Expression::Table(entries)),
                Some(';') if self.eat(";") => continue,
                Some(next) if is_name(next) => {
                    Expression::Text(self.eat_while(|next| is_name(next) || next == '.').to_owned())
                }
                Some(_) => self.unary()?,
            };
            self.skip_blanks();
            self.expect("=", start, "`@{`")?;
            self.skip_lines();
            entries.push((key, self.statement()?));
        }
    }
}
