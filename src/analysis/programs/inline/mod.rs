//! Inline programs: the literal arguments of well-known calls. This is a table and a scanner, not an interpreter.

mod calls;
mod program;
mod tokens;

use calls::Deed;
use program::Program;
use tokens::Token;

use super::code::Language;
use super::{Call, Via};
use crate::analysis::analyzer::{Analyzer, Budget, Followed};
use crate::model::{How, Target};
use crate::model::{Marks, Value};
use crate::syntax::UNKNOWN;

impl Analyzer<'_> {
    pub(super) fn inline(&mut self, call: &mut Call, language: Language, code: &Value) -> Followed<()> {
        self.spend(Budget::Bytes, code.text.len())?;
        let tokens = tokens::scan(&code.text, language);
        let home = call.env.value("HOME", self.site).unwrap_or_else(Value::opaque).text;
        let (variables, modules, renamed) = Default::default();
        let mut program = Program { language, tokens: &tokens, variables, modules, renamed, home: &home };
        let mut printing = false;
        for (at, token) in tokens.iter().enumerate() {
            program.note_module(at);
            let next = program.get(Some(at + 1));
            match token {
                Token::Shell(text) => self.perform(call, Deed::Run, &[vec![text.clone()]], &program)?,
                Token::Word(name) if next == Some(&Token::Mark('=')) && program.get(Some(at + 2)) != next => {
                    let value = program.literal(program.expression(at + 2));
                    self.spend_on_texts(&value)?;
                    program.variables.insert(name, value);
                }
                Token::Word(name) if matches!(next, Some(Token::Word("in" | "of"))) && program.is_looped(at) => {
                    let items = program.loop_items(at + 2);
                    self.spend_on_texts(&items)?;
                    program.variables.insert(name, items);
                }
                Token::Word(name) => {
                    program.note_new_name(name, at);
                    self.consider_call(call, name, at, &program)?;
                }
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

    fn spend_on_texts(&mut self, texts: &[String]) -> Followed<()> {
        self.spend(Budget::Bytes, texts.iter().map(|text| text.len() + size_of::<String>()).sum())
    }

    fn consider_call(&mut self, call: &mut Call, name: &str, at: usize, program: &Program) -> Followed<()> {
        let bracketed = program.get(Some(at + 1)) == Some(&Token::Mark('('));
        if !bracketed && !matches!(program.language, Language::Perl | Language::Ruby) {
            return Ok(());
        }
        let mentioned = |module: &str| program.modules.contains_key(module);
        let qualifier = program.qualifier(at);
        let name = program.renamed.get(name).filter(|_| qualifier == Some("")).map_or(name, |original| original);
        let Some((deed, is_method)) = calls::find(program.language, name, qualifier, mentioned) else {
            return Ok(());
        };
        let mut arguments = program.arguments(program.expression(at + 1 + usize::from(bracketed)));
        arguments.iter().try_for_each(|items| self.spend_on_texts(items))?;
        if is_method {
            arguments.insert(0, program.literal(program.receiver(at)));
        }
        if deed == Deed::Open
            && let Some(mode) = program.named_mode(at + 2)
        {
            arguments.truncate(1);
            arguments.push(vec![mode.to_owned()]);
        }
        if let Deed::Execute(skipped) = deed {
            let words = arguments.into_iter().skip(skipped).flatten().enumerate().filter(|(index, _)| *index != 1);
            return self.perform(call, Deed::Run, &[words.map(|(_, word)| word).collect()], program);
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
            Deed::Link => return self.run(words("ln"), &call.env).map(drop),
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
            Deed::Permit => How::Permissions,
            Deed::Enter => {
                call.env.cwd = self.absolute(&value(&first.concat()).text, &call.env).into();
                return Ok(());
            }
            Deed::Remove | Deed::Erase => How::Remove,
            Deed::Execute(_) | Deed::Evaluate | Deed::Nothing => return Ok(()),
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
            [code] if crate::syntax::bash::parse(&code.text).is_err() => return Ok(()),
            [code] => self.shell_code(call.command, code.clone(), Via::Stream, Vec::new(), &call.env)?,
            _ => self.run(words, &call.env)?,
        };
        call.inputs.push(outcome.output);
        Ok(())
    }
}
