//! Inline programs: the literal arguments of well-known calls. This is a table and a scanner, not an interpreter.

mod calls;
mod tokens;

use std::collections::BTreeMap;

use calls::Deed;
use tokens::Token;

use super::code::Language;
use super::{Call, Via};
use crate::effects::analyzer::{Analyzer, Budget, Followed};
use crate::effects::effect::{How, Target};
use crate::effects::value::{Marks, Value};
use crate::syntax::UNKNOWN;

/// How many tokens of an argument list or an assignment are looked at.
const REACH: usize = 120;
/// Names that build a path or a string without adding to it.
const GLUE: &str = "os path join Path pathlib expanduser expandvars abspath realpath resolve str File Dir expand_path process \
    shlex split require new Pathname";

struct Program<'t> {
    language: Language,
    tokens: &'t [Token<'t>],
    /// Variables that hold a literal, or a list of them.
    variables: BTreeMap<&'t str, Vec<String>>,
    /// The modules that it mentions, by the names that it knows them by.
    modules: BTreeMap<&'t str, &'t str>,
    home: &'t str,
}

impl<'t> Program<'t> {
    fn get(&self, at: Option<usize>) -> Option<&'t Token<'t>> {
        self.tokens.get(at?)
    }

    fn note_module(&mut self, at: usize) {
        let Some(module) = self.get(Some(at)).and_then(Token::name).filter(|name| calls::is_module(name)) else {
            return;
        };
        self.modules.insert(module, module);
        let before = |distance: usize| self.get(at.checked_sub(distance));
        let alias = match (before(3), before(1), self.get(Some(at + 1))) {
            (.., Some(Token::Word("as"))) => self.get(Some(at + 2)),
            (_, Some(Token::Word("from")), _) => before(2),
            (Some(Token::Mark('=')), Some(Token::Mark('(')), _) => before(4),
            _ => None,
        };
        self.modules.extend(alias.and_then(Token::name).map(|alias| (alias, module)));
    }

    /// The module that the call at `at` is made on: `Some("")` if it stands alone, `None` if on something else.
    fn qualifier(&self, at: usize) -> Option<&'t str> {
        let before = |distance: usize| self.get(at.checked_sub(distance));
        let owner = match (before(1), before(2)) {
            (Some(Token::Mark('.')), Some(Token::Mark(')'))) | (Some(Token::Mark(':')), Some(Token::Mark(':'))) => {
                before(3)
            }
            (Some(Token::Mark('.')), owner) => owner,
            (Some(Token::Word("def" | "function" | "sub")), _) => None,
            _ => return Some(""),
        };
        self.modules.get(owner?.name()?).copied()
    }

    /// The tokens from `start` to the end of the expression.
    fn expression(&self, start: usize) -> &'t [Token<'t>] {
        let rest = self.tokens.get(start..).unwrap_or_default();
        let mut depth = 0;
        let ends = |token: &Token| {
            depth += token.nesting();
            depth < 0
                || (depth == 0
                    && matches!(token, Token::Mark(';' | '\n') | Token::Word("or" | "and" | "if" | "unless" | "do")))
        };
        rest.get(..rest.iter().take(REACH).position(ends).unwrap_or(rest.len().min(REACH))).unwrap_or_default()
    }

    /// What a method is called on, as in `Path("x").unlink()`.
    fn receiver(&self, at: usize) -> &'t [Token<'t>] {
        let before = self.tokens.get(..at.saturating_sub(1)).unwrap_or_default();
        let mut depth = 0;
        let belongs = |token: &&Token| {
            let inside = depth < 0;
            depth += token.nesting();
            depth <= 0
                && (inside
                    || matches!(token, Token::Mark(')' | '.') | Token::Word(_))
                        && !matches!(token, Token::Word("with" | "in" | "return" | "if")))
        };
        before.get(before.len() - before.iter().rev().take(REACH).take_while(belongs).count()..).unwrap_or_default()
    }

    /// Each argument's literal text; a list has several.
    fn arguments(&self, tokens: &[Token]) -> Vec<Vec<String>> {
        let mut depth = 0;
        let separate = tokens.split(|token| {
            depth += token.nesting();
            depth == 0 && *token == Token::Mark(',')
        });
        separate
            .filter(|argument| argument.iter().any(|token| *token != Token::Mark('\n')))
            .map(|argument| self.literal(argument))
            .collect()
    }

    fn literal(&self, tokens: &[Token]) -> Vec<String> {
        match tokens {
            [Token::Mark('\n'), rest @ ..]
            | [rest @ .., Token::Mark('\n')]
            | [Token::Word(_), Token::Mark('='), rest @ ..] => return self.literal(rest),
            [Token::Mark('['), items @ .., Token::Mark(']')] => return self.arguments(items).concat(),
            [Token::Word(name)] if self.variables.contains_key(name) => {
                return self.variables.get(name).cloned().unwrap_or_default();
            }
            _ => {}
        }
        let mut text = String::new();
        let mut previous = "";
        for token in tokens {
            match (token, previous) {
                (Token::Word("home" | "homedir"), _) => text.push_str(self.home),
                (Token::Word("cwd" | "getcwd" | "pwd"), _) => text.push('.'),
                (_, "env" | "environ" | "getenv" | "ENV" | "$ENV") if token.name().is_some() => {
                    text.push_str(if token.name() == Some("HOME") { self.home } else { "\0" });
                }
                (Token::Word("env" | "environ" | "getenv" | "ENV" | "$ENV"), _) | (Token::Text(_), "require") => {}
                (Token::Text(piece), _) => text.push_str(piece),
                (Token::Word(word), _)
                    if GLUE.split_ascii_whitespace().any(|glue| glue == *word)
                        && !self.variables.contains_key(word) => {}
                (Token::Word(name), _) => {
                    text.push_str(self.variables.get(name).and_then(|items| items.first()).map_or("\0", String::as_str))
                }
                (Token::Mark(',' | '/'), _) => text.push('/'),
                _ => {}
            }
            if let Token::Word(word) = token {
                previous = word;
            } else if token.name().is_some() {
                previous = "";
            }
        }
        vec![if text.is_empty() || text.len() > 4096 { UNKNOWN.into() } else { text }]
    }
}

impl Analyzer<'_> {
    pub(super) fn inline(&mut self, call: &mut Call, language: Language, code: &Value) -> Followed<()> {
        self.spend(Budget::Bytes, code.text.len())?;
        let tokens = tokens::scan(&code.text, language);
        let home = call.env.value("HOME", self.site).unwrap_or_else(Value::opaque).text;
        let mut program =
            Program { language, tokens: &tokens, variables: BTreeMap::new(), modules: BTreeMap::new(), home: &home };
        let mut printing = false;
        for (at, token) in tokens.iter().enumerate() {
            program.note_module(at);
            let next = program.get(Some(at + 1));
            match token {
                Token::Shell(text) => self.perform(call, Deed::Run, &[vec![text.clone()]], &program)?,
                Token::Word(name) if next == Some(&Token::Mark('=')) && program.get(Some(at + 2)) != next => {
                    let value = program.literal(program.expression(at + 2));
                    program.variables.insert(name, value);
                }
                Token::Word(name) => self.consider_call(call, name, at, &program)?,
                _ => {}
            }
            if language == Language::Awk {
                printing = matches!(token, Token::Word("print" | "printf"))
                    || (printing && !matches!(token, Token::Mark(';' | '\n' | '}')));
                self.awk_redirection(call, at, printing, &program)?;
            }
        }
        Ok(())
    }

    fn consider_call(&mut self, call: &mut Call, name: &str, at: usize, program: &Program) -> Followed<()> {
        let bracketed = program.get(Some(at + 1)) == Some(&Token::Mark('('));
        if !bracketed && !matches!(program.language, Language::Perl | Language::Ruby) {
            return Ok(());
        }
        let mentioned = |module: &str| program.modules.contains_key(module);
        let Some((deed, is_method)) = calls::find(program.language, name, program.qualifier(at), mentioned) else {
            return Ok(());
        };
        let mut arguments = program.arguments(program.expression(at + 1 + usize::from(bracketed)));
        if is_method {
            arguments.insert(0, program.literal(program.receiver(at)));
        }
        // Perl: `open(F, '<', 'file')`, or with the mode in front of the name.
        if (program.language, deed) == (Language::Perl, Deed::Open) {
            let joined: String = arguments.iter().skip(1).flatten().map(String::as_str).collect();
            let file = joined.trim_start_matches(['<', '>', '+', ' ']);
            let mode = if joined.starts_with(">>") {
                "a"
            } else if joined.starts_with(['>', '+']) {
                "w"
            } else {
                "r"
            };
            arguments = vec![vec![file.to_owned()], vec![mode.to_owned()]];
        }
        let mut options = program.expression(at + 2).iter();
        let deed = if deed == Deed::Remove && options.any(|token| *token == Token::Word("recursive")) {
            Deed::Erase
        } else {
            deed
        };
        self.perform(call, deed, &arguments, program)
    }

    /// awk's `print > "file"`, `print | "command"`, `"command" | getline` and `getline < "file"`.
    fn awk_redirection(&mut self, call: &mut Call, at: usize, printing: bool, program: &Program) -> Followed<()> {
        let (before, after) = (program.get(at.checked_sub(1)), program.get(Some(at + 1)));
        let literal = |token: Option<&Token>| {
            [token.map(|token| program.literal(std::slice::from_ref(token))).unwrap_or_default()]
        };
        let recent = program.tokens.get(at.saturating_sub(2)..at).unwrap_or_default();
        let (deed, subject) = match program.get(Some(at)) {
            Some(Token::Mark('>')) if printing && after == Some(&Token::Mark('>')) => return Ok(()),
            Some(Token::Mark('>')) if printing => {
                (if before == Some(&Token::Mark('>')) { Deed::Append } else { Deed::Write }, after)
            }
            Some(Token::Mark('|')) if after == Some(&Token::Word("getline")) => (Deed::Run, before),
            Some(Token::Mark('|')) if printing && ![before, after].contains(&Some(&Token::Mark('|'))) => {
                call.env.feed(Value::opaque());
                (Deed::Run, after)
            }
            Some(Token::Mark('<')) if recent.contains(&Token::Word("getline")) => (Deed::Read, after),
            Some(Token::Word("system" | "getline" | "ENVIRON" | "ARGV") | Token::Mark('@')) => (Deed::Nothing, None),
            _ => return Ok(()),
        };
        call.described = false;
        self.perform(call, deed, &literal(subject), program)
    }

    fn perform(&mut self, call: &mut Call, deed: Deed, arguments: &[Vec<String>], program: &Program) -> Followed<()> {
        if deed == Deed::Evaluate {
            let fetches = program.tokens.iter().any(|token| matches!(token, Token::Word("urlopen" | "requests")));
            self.mark_code(
                call.command,
                call.data().flow.marks.only(Marks::NETWORK | Marks::DECODED)
                    | if fetches { Marks::NETWORK } else { Marks::NONE },
            );
        }
        let value = |text: &String| {
            Value::new(
                text.strip_prefix("~/")
                    .or((text == "~").then_some(""))
                    .map_or(text.clone(), |rest| format!("{}/{rest}", program.home)),
            )
        };
        let Some(first) =
            arguments.first().filter(|items| items.first().is_some_and(|text| !text.starts_with(UNKNOWN)))
        else {
            return Ok(());
        };
        let second = arguments.get(1).and_then(|items| items.first());
        let words = |program: &str| {
            [Value::new(program), Value::new("--")].into_iter().chain(first.iter().chain(second).map(value)).collect()
        };
        let how = match deed {
            Deed::Run => return self.run_inline(call, arguments, program.language),
            Deed::Move => return self.run(words("mv"), &call.env).map(drop),
            Deed::Copy => return self.run(words("cp"), &call.env).map(drop),
            Deed::Fetch => {
                first.iter().filter(|url| url.contains("://")).for_each(|url| self.connect(url, call.actor()));
                return Ok(());
            }
            Deed::Open => match second.map_or("r", String::as_str) {
                mode if mode.len() > 4 || !mode.contains(['w', 'a', 'x', '+']) => How::Use,
                mode if mode.contains('w') => How::Overwrite,
                mode if mode.contains('a') => How::Append,
                _ => How::Edit,
            },
            Deed::Read => How::Use,
            Deed::Write => How::Overwrite,
            Deed::Append => How::Append,
            Deed::Create => How::Create,
            Deed::Enter => {
                call.env.cwd = self.absolute(&value(&first.concat()).text, &call.env).into();
                return Ok(());
            }
            Deed::Remove | Deed::Erase => How::Remove,
            Deed::Evaluate | Deed::Nothing => return Ok(()),
        };
        for file in first.iter().map(value) {
            match how {
                How::Use => self.read_input(call, &file, false)?,
                _ => drop(self.touch(Target::new(how).tree_if(deed == Deed::Erase), &file, call.actor())?),
            }
        }
        Ok(())
    }

    /// One string is shell code; a list, or a program and more, is a command's words.
    fn run_inline(&mut self, call: &mut Call, arguments: &[Vec<String>], language: Language) -> Followed<()> {
        let taken = match (language, arguments) {
            (Language::Perl | Language::Ruby, _) => arguments.len(),
            (Language::JavaScript, [first, ..]) if !first.concat().contains(' ') => 2,
            _ => 1,
        };
        let words: Vec<Value> = arguments.iter().take(taken).flatten().map(Value::new).collect();
        let outcome = match words.as_slice() {
            // The string may be in a branch that never runs, or built in a way that we misread.
            [code] if crate::shell::parse(&code.text).is_err() => return Ok(()),
            [code] => self.shell_code(call.command, code.clone(), Via::Stream, Vec::new(), &call.env)?,
            _ => self.run(words, &call.env)?,
        };
        call.inputs.push(outcome.output);
        Ok(())
    }
}
