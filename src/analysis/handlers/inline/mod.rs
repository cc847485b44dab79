//! Inline programs: the literal arguments of well-known calls. This is a table and a scanner, not an interpreter.

mod known;
mod program;
mod tokens;

use known::Operation;
use program::Program;
use tokens::Token;

use crate::analysis::error::Followed;
use crate::analysis::programs::{Call, Via};
use crate::analysis::recorder::{Budget, Recorder};
use crate::catalog::Language;
use crate::model::{How, Target};
use crate::model::{Marks, Value};
use crate::syntax::UNKNOWN;

/// Follows the well-known calls in a program.
pub fn follow(recorder: &mut Recorder, call: &mut Call, language: Language, code: &Value) -> Followed<()> {
    recorder.spend(Budget::Bytes, code.text.len())?;
    let tokens = tokens::scan(&code.text, language);
    let home = call.env.value("HOME", recorder.site()).unwrap_or_else(Value::opaque).text;
    let (variables, modules, renamed) = Default::default();
    let mut program = Program { language, tokens: &tokens, variables, modules, renamed, home: &home };
    let mut printing = false;
    for (at, token) in tokens.iter().enumerate() {
        program.note_module(at);
        let next = program.get(Some(at + 1));
        match token {
            Token::Shell(text) => perform(recorder, call, Operation::Run, &[vec![text.clone()]], &program)?,
            Token::Word(name) if next == Some(&Token::Mark('=')) && program.get(Some(at + 2)) != next => {
                let value = program.literal(program.expression(at + 2));
                spend_on_texts(recorder, &value)?;
                program.variables.insert(name, value);
            }
            Token::Word(name) if matches!(next, Some(Token::Word("in" | "of"))) && program.is_looped(at) => {
                let items = program.loop_items(at + 2);
                spend_on_texts(recorder, &items)?;
                program.variables.insert(name, items);
            }
            Token::Word(name) => {
                program.note_new_name(name, at);
                consider_call(recorder, call, name, at, &program)?;
            }
            _ => {}
        }
        if language == Language::Awk {
            printing = matches!(token, Token::Word("print" | "printf"))
                || (printing && !matches!(token, Token::Mark(';' | '\n' | '}')));
            awk_redirection(recorder, call, at, printing, &program)?;
        }
    }
    Ok(())
}

fn spend_on_texts(recorder: &mut Recorder, texts: &[String]) -> Followed<()> {
    recorder.spend(Budget::Bytes, texts.iter().map(|text| text.len() + size_of::<String>()).sum())
}

fn consider_call(recorder: &mut Recorder, call: &mut Call, name: &str, at: usize, program: &Program) -> Followed<()> {
    let bracketed = program.get(Some(at + 1)) == Some(&Token::Mark('('));
    if !bracketed && !matches!(program.language, Language::Perl | Language::Ruby) {
        return Ok(());
    }
    let mentioned = |module: &str| program.modules.contains_key(module);
    let qualifier = program.qualifier(at);
    let name = program.renamed.get(name).filter(|_| qualifier == Some("")).map_or(name, |original| original);
    let Some((operation, is_method)) = known::find(program.language, name, qualifier, mentioned) else {
        return Ok(());
    };
    let mut arguments = program.arguments(program.expression(at + 1 + usize::from(bracketed)));
    arguments.iter().try_for_each(|items| spend_on_texts(recorder, items))?;
    if is_method {
        arguments.insert(0, program.literal(program.receiver(at)));
    }
    if operation == Operation::Open
        && let Some(mode) = program.named_mode(at + 2)
    {
        arguments.truncate(1);
        arguments.push(vec![mode.to_owned()]);
    }
    if let Operation::Execute(skipped) = operation {
        let words = arguments.into_iter().skip(skipped).flatten().enumerate().filter(|(index, _)| *index != 1);
        return perform(recorder, call, Operation::Run, &[words.map(|(_, word)| word).collect()], program);
    }
    // Perl: `open(F, '<', 'file')`, or with the mode in front of the name.
    if (program.language, operation) == (Language::Perl, Operation::Open) {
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
    let operation = if operation == Operation::Remove && options.any(|token| *token == Token::Word("recursive")) {
        Operation::Erase
    } else {
        operation
    };
    perform(recorder, call, operation, &arguments, program)
}

/// awk's `print > "file"`, `print | "command"`, `"command" | getline` and `getline < "file"`.
fn awk_redirection(
    recorder: &mut Recorder,
    call: &mut Call,
    at: usize,
    printing: bool,
    program: &Program,
) -> Followed<()> {
    let (before, after) = (program.get(at.checked_sub(1)), program.get(Some(at + 1)));
    let literal =
        |token: Option<&Token>| [token.map(|token| program.literal(std::slice::from_ref(token))).unwrap_or_default()];
    let recent = program.tokens.get(at.saturating_sub(2)..at).unwrap_or_default();
    let (operation, subject) = match program.get(Some(at)) {
        Some(Token::Mark('>')) if printing && after == Some(&Token::Mark('>')) => return Ok(()),
        Some(Token::Mark('>')) if printing => {
            (if before == Some(&Token::Mark('>')) { Operation::Append } else { Operation::Write }, after)
        }
        Some(Token::Mark('|')) if after == Some(&Token::Word("getline")) => (Operation::Run, before),
        Some(Token::Mark('|')) if printing && ![before, after].contains(&Some(&Token::Mark('|'))) => {
            call.env.feed(Value::opaque());
            (Operation::Run, after)
        }
        Some(Token::Mark('<')) if recent.contains(&Token::Word("getline")) => (Operation::Read, after),
        Some(Token::Word("system" | "getline" | "ENVIRON" | "ARGV") | Token::Mark('@')) => (Operation::Nothing, None),
        _ => return Ok(()),
    };
    call.described = false;
    perform(recorder, call, operation, &literal(subject), program)
}

fn perform(
    recorder: &mut Recorder,
    call: &mut Call,
    operation: Operation,
    arguments: &[Vec<String>],
    program: &Program,
) -> Followed<()> {
    if operation == Operation::Evaluate {
        let fetches = program.tokens.iter().any(|token| matches!(token, Token::Word("urlopen" | "requests")));
        recorder.mark_code(
            call.command,
            call.data().flow.marks.intersection(Marks::NETWORK | Marks::DECODED)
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
    let Some(first) = arguments.first().filter(|items| items.first().is_some_and(|text| !text.starts_with(UNKNOWN)))
    else {
        return Ok(());
    };
    let second = arguments.get(1).and_then(|items| items.first());
    let words = |program: &str| {
        [Value::new(program), Value::new("--")].into_iter().chain(first.iter().chain(second).map(value)).collect()
    };
    let how = match operation {
        Operation::Run => return run_inline(recorder, call, arguments, program.language),
        Operation::Move => return call.run(recorder, words("mv")).map(drop),
        Operation::Link => return call.run(recorder, words("ln")).map(drop),
        Operation::Copy => return call.run(recorder, words("cp")).map(drop),
        Operation::Fetch => {
            first.iter().filter(|url| url.contains("://")).for_each(|url| recorder.connect(url, call.actor()));
            return Ok(());
        }
        Operation::Open => match second.map_or("r", String::as_str) {
            mode if mode.len() > 4 || !mode.contains(['w', 'a', 'x', '+']) => How::Use,
            mode if mode.contains('w') => How::Overwrite,
            mode if mode.contains('a') => How::Append,
            _ => How::Edit,
        },
        Operation::Read => How::Use,
        Operation::Write => How::Overwrite,
        Operation::Append => How::Append,
        Operation::Create => How::Create,
        Operation::Permit => How::Permissions,
        Operation::Enter => {
            call.env.cwd = recorder.absolute(&value(&first.concat()).text, &call.env).into();
            return Ok(());
        }
        Operation::Remove | Operation::Erase => How::Remove,
        Operation::Execute(_) | Operation::Evaluate | Operation::Nothing => return Ok(()),
    };
    for file in first.iter().map(value) {
        match how {
            How::Use => call.read_input(recorder, &file, false)?,
            _ => drop(recorder.touch(Target::new(how).tree_if(operation == Operation::Erase), &file, call.actor())?),
        }
    }
    Ok(())
}

/// One string is shell code; a list, or a program and more, is a command's words.
fn run_inline(recorder: &mut Recorder, call: &mut Call, arguments: &[Vec<String>], language: Language) -> Followed<()> {
    let taken = match (language, arguments) {
        (Language::Perl | Language::Ruby, _) => arguments.len(),
        (Language::JavaScript, [first, ..]) if !first.concat().contains(' ') => 2,
        _ => 1,
    };
    let words: Vec<Value> = arguments.iter().take(taken).flatten().map(Value::new).collect();
    let outcome = match words.as_slice() {
        // The string may be in a branch that never runs, or built in a way that we misread.
        [code] if crate::syntax::bash::parse(&code.text).is_err() => return Ok(()),
        [code] => call.shell_code(recorder, code.clone(), Via::Stream, Vec::new(), &call.env)?,
        _ => call.run(recorder, words)?,
    };
    call.inputs.push(outcome.output);
    Ok(())
}
