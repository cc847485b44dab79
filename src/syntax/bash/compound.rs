//! Compound commands.

use super::cursor::{Parsed, Parser};
use super::is_name_byte;
use super::tree::{Arm, Kind, List, Part, Word};
use super::word::Position;
use crate::syntax::{Fault, Span};

impl Parser<'_> {
    pub fn starts_compound(&self) -> bool {
        self.sees("(")
            || matches!(self.reserved(), Some("{" | "if" | "for" | "select" | "while" | "until" | "case" | "[["))
    }

    /// Parses a compound command, or returns `None` where a simple one starts.
    pub fn compound(&mut self) -> Parsed<Option<Kind>> {
        if let Some(kind) = self.zsh_compound()? {
            return Ok(Some(kind));
        }
        if self.sees("(") {
            return self.nested(Self::brackets).map(Some);
        }
        let parse: fn(&mut Self) -> Parsed<Kind> = match self.reserved() {
            None | Some("time") => return Ok(None),
            Some("{") => |parser| parser.group().map(Kind::Group),
            Some("if") => Self::conditional,
            Some("while" | "until") => Self::while_loop,
            Some("for" | "select") => Self::for_loop,
            Some("case") => Self::case,
            Some("[[") => Self::test,
            Some("coproc") => Self::coprocess,
            Some("function") => |parser| {
                parser.eat("function");
                let name = parser.required_name("a function name")?;
                parser.function(&name)
            },
            Some(_) => return Err(self.unexpected()),
        };
        self.nested(parse).map(Some)
    }

    fn brackets(&mut self) -> Parsed<Kind> {
        if let Some(parts) = self.arithmetic()? {
            return Ok(Kind::Arithmetic(parts));
        }
        let start = self.at;
        self.eat("(");
        let list = self.body()?;
        self.close_bracket(start, "`(`")?;
        Ok(Kind::Subshell(list))
    }

    pub fn close_bracket(&mut self, start: usize, opener: &'static str) -> Parsed<()> {
        match self.peek() {
            None => Err(self.error_at(start, Fault::Unclosed(opener))),
            Some(_) if self.eat(")") => Ok(()),
            Some(_) => Err(self.unexpected()),
        }
    }

    pub fn group(&mut self) -> Parsed<List> {
        self.eat("{");
        self.open_groups += 1;
        let list = if self.zsh { self.list() } else { self.body() };
        self.open_groups -= 1;
        let mut list = list?;
        self.expect_word("}", "`}`, after a `;` or a newline")?;
        if self.zsh && self.eat_word("always") {
            self.skip_blanks();
            list.extend(self.nested(Self::group)?);
        }
        Ok(list)
    }

    fn conditional(&mut self) -> Parsed<Kind> {
        self.eat("if");
        let mut branches = Vec::new();
        loop {
            let condition = self.body()?;
            if self.sees_short_group() {
                branches.push((condition, self.group()?));
                if self.eat_word("elif") {
                    continue;
                }
                let otherwise =
                    if self.eat_word("else") && self.sees_short_group() { self.group()? } else { List::new() };
                return Ok(Kind::If { branches, otherwise });
            }
            self.expect_word("then", "`then`")?;
            branches.push((condition, self.body()?));
            if !self.eat_word("elif") {
                break;
            }
        }
        let otherwise = if self.eat_word("else") { self.body()? } else { List::new() };
        self.expect_word("fi", "`fi`")?;
        Ok(Kind::If { branches, otherwise })
    }

    fn while_loop(&mut self) -> Parsed<Kind> {
        let until = self.eat_any(&["while", "until"]) == Some("until");
        let condition = self.body()?;
        let body = if self.sees_short_group() { self.group()? } else { self.do_group()? };
        Ok(Kind::While { until, condition, body })
    }

    fn do_group(&mut self) -> Parsed<List> {
        self.expect_word("do", "`do`")?;
        let body = self.body()?;
        self.expect_word("done", "`done`")?;
        Ok(body)
    }

    fn for_loop(&mut self) -> Parsed<Kind> {
        self.eat_any(&["for", "select"]);
        self.skip_blanks();
        if let Some(header) = self.arithmetic()? {
            return Ok(Kind::ArithmeticFor { header, body: self.for_body()? });
        }
        let name = self.required_name("a variable name")?.bare().unwrap_or_default().to_owned();
        self.skip_lines()?;
        let start = self.at;
        if self.eat("(") {
            // zsh: `for x (a b) command`
            let words = Some(self.words()?);
            self.close_bracket(start, "`(`")?;
            return Ok(Kind::For { name, words, body: self.short_body()? });
        }
        let words = if self.eat_word("in") { Some(self.words()?) } else { None };
        Ok(Kind::For { name, words, body: self.for_body()? })
    }

    pub fn for_body(&mut self) -> Parsed<List> {
        self.skip_blanks();
        self.eat(";");
        self.skip_lines()?;
        if self.sees_word("{") {
            self.group()
        } else if self.zsh && !self.sees_word("do") {
            Ok(vec![self.item()?])
        } else {
            self.do_group()
        }
    }

    pub fn words(&mut self) -> Parsed<Vec<Word>> {
        std::iter::from_fn(|| self.word(Position::Argument).transpose()).collect()
    }

    fn case(&mut self) -> Parsed<Kind> {
        self.eat("case");
        let subject = self.required_word("a word after `case`")?;
        self.skip_lines()?;
        self.expect_word("in", "`in`")?;
        let mut arms = Vec::new();
        loop {
            self.skip_lines()?;
            if self.eat_word("esac") {
                return Ok(Kind::Case { subject, arms });
            }
            self.eat("(");
            let mut patterns = Vec::new();
            while patterns.is_empty() || self.eat("|") {
                patterns.push(self.required_word("a pattern or `esac`")?);
                self.skip_blanks();
            }
            if !self.eat(")") {
                return Err(self.error(Fault::Expected("`)` after the pattern")));
            }
            let body = self.list()?;
            let ending = self.eat_any(&[";;&", ";;", ";&"]);
            if ending.is_none() && !self.sees_word("esac") {
                return Err(self.error(Fault::Expected("`;;` or `esac`")));
            }
            arms.push(Arm { patterns, body, falls_through: ending.is_some_and(|text| text.ends_with('&')) });
        }
    }

    fn test(&mut self) -> Parsed<Kind> {
        let start = self.at;
        self.eat("[[");
        let (mut words, mut open) = (Vec::<Word>::new(), 0);
        loop {
            self.skip_lines()?;
            if let Some(bracket @ (b'(' | b')')) = self.peek() {
                open = self.count_bracket(open, bracket)?;
            }
            if self.eat_word("]]") {
                return Ok(Kind::Test(words));
            }
            let position = match words.last().and_then(Word::bare) {
                Some("=~") => Position::Regex,
                Some("==" | "=" | "!=") => Position::Argument,
                _ => Position::Name,
            };
            if let Some(word) = self.word(position)? {
                words.push(word);
            } else if let Some(operator) = self.eat_any(&["&&", "||", "(", ")", "<", ">"]) {
                let span = Span::new(self.at - operator.len(), self.at);
                words.push(Word { parts: vec![Part::Quoted(operator.to_owned())], span });
            } else {
                return Err(self.error_at(start, Fault::Unclosed("`[[`")));
            }
        }
    }

    fn coprocess(&mut self) -> Parsed<Kind> {
        self.eat("coproc");
        self.skip_blanks();
        let before = self.at;
        if !self.starts_compound() {
            self.eat_while(is_name_byte);
            self.skip_blanks();
            if !self.starts_compound() {
                self.at = before;
            }
        }
        Ok(Kind::Coprocess(Box::new(self.command()?)))
    }
}
