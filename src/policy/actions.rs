//! `rewrite`, `run` and `redact`: what each holds once it is checked.

use std::sync::Arc;
use std::time::Duration;

use super::written::{self, Seconds};
use crate::condition::Test;
use crate::document::{At, Checked, Flaw, Node};
use crate::model::Command;
use crate::problem::PatternError;
use crate::regexp::Regex;
use crate::syntax::{self, Span};

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(60);
const LONGEST_TIMEOUT_SECONDS: f64 = 3600.0;

/// A change to the leading words of a command.
pub struct Rewrite {
    from: Vec<String>,
    pub to: String,
}

impl Rewrite {
    /// Where a command's leading words stand in `source`, if they are `from`, written out, and safe to replace there.
    pub fn span(&self, command: &Command, source: &str) -> Option<Span> {
        let span = self.written_out(command, source)?;
        let before = source.get(..span.start)?;
        // In `python -m pip`, `pip` is a module's name.
        let is_module = before.trim_end().ends_with(" -m");
        // Inside another shell's quoted code, our quotes and dollar signs would change what the outer shell reads.
        let is_plain = command.parent.is_none() || !self.to.contains(['\'', '"', '$', '`', '\\']);
        (!is_module && is_plain && !self.is_made(span, source)).then_some(span)
    }

    fn written_out(&self, command: &Command, source: &str) -> Option<Span> {
        if command.remote || command.name.is_empty() {
            return None;
        }
        let mut whole: Option<Span> = None;
        for (word, wanted) in command.arguments.words.get(..self.from.len())?.iter().zip(&self.from) {
            let span = word.span?;
            let gap = whole.map_or(Some(""), |whole| source.get(whole.end..span.start))?;
            let is_literal = shell_words::split(span.of(source)).is_ok_and(|written| written == [wanted.as_str()]);
            if word.text != *wanted || !is_literal || !gap.replace("\\\n", "").trim().is_empty() {
                return None;
            }
            whole = Some(Span::new(whole.unwrap_or(span).start, span.end));
        }
        whole
    }

    /// Whether the words already stand inside `to`, as `python` does in `uv run python`.
    fn is_made(&self, span: Span, source: &str) -> bool {
        let (before, rest) = source.split_at_checked(span.start).unwrap_or_default();
        self.to.match_indices(span.of(source)).any(|(at, _)| {
            let (head, tail) = self.to.split_at_checked(at).unwrap_or_default();
            before.ends_with(head)
                && rest.strip_prefix(tail).is_some_and(|after| !after.starts_with(char::is_alphanumeric))
        })
    }
}

pub(super) fn rewrite(written: &At<written::Rewrite>) -> Checked<Rewrite> {
    let (from, to) = (written.value.from.trim(), written.value.to.trim());
    if from.is_empty() || to.is_empty() {
        return Err(written.flaw(PatternError::new("`rewrite` needs both `from` and `to`")));
    }
    let words = |text: &str| {
        shell_words::split(text)
            .map_err(|error| written.flaw(PatternError::new(format!("`{text}` does not split into words: {error}"))))
    };
    words(to)?;
    Ok(Rewrite { from: words(from)?, to: to.to_owned() })
}

/// A rule that rewrites selects only the commands that it can change.
pub(super) fn applies_test(rewrite: Arc<Rewrite>) -> Test {
    Test::of_command(move |facts, command| {
        Ok(rewrite.span(command, facts.request.command().unwrap_or_default()).is_some())
    })
}

/// A program to start.
#[derive(Clone)]
pub struct Run {
    /// The program and its arguments, with placeholders. Never empty.
    pub words: Vec<String>,
    pub timeout: Duration,
}

impl Run {
    pub const PLACEHOLDERS: [&str; 3] = ["{file}", "{project}", "{cwd}"];

    /// Whether it runs once for each file.
    pub fn takes_file(&self) -> bool {
        self.words.iter().any(|word| word.contains("{file}"))
    }
}

pub(super) fn run(command: &At<&str>, timeout: Option<&At<Seconds>>) -> Checked<Run> {
    let words = shell_words::split(command.value).unwrap_or_default();
    if words.is_empty() {
        let problem = PatternError::new("`run` does not split into a program and its arguments");
        return Err(command.flaw(problem.fix("check its quotes")));
    }
    for word in &words {
        check_word(word, command.value).map_err(|error| command.flaw(error))?;
    }
    let Some(timeout) = timeout else { return Ok(Run { words, timeout: DEFAULT_TIMEOUT }) };
    let Seconds(seconds) = timeout.value;
    if seconds > 0.0 && seconds <= LONGEST_TIMEOUT_SECONDS {
        return Ok(Run { words, timeout: Duration::from_secs_f64(seconds) });
    }
    let problem = PatternError::new("`timeout` must be above 0 and at most 3600");
    Err(timeout.flaw(problem.fix("it counts seconds, not milliseconds")))
}

/// Refuses a word of `run` that needs a shell, that puts a placeholder into code, or that misspells one.
fn check_word(word: &str, command: &str) -> Result<(), PatternError> {
    let is_operator = matches!(word, "&&" | "||" | "|" | ">" | ">>" | "2>&1");
    if is_operator && command.split_whitespace().any(|unquoted| unquoted == word) {
        let problem = PatternError::new(format!("`run` has no shell to read `{word}`"));
        return Err(problem.fix("write `sh -c '...'`, or use two rules"));
    }
    if Run::PLACEHOLDERS.iter().any(|placeholder| word.contains(placeholder)) {
        if word.contains(|next: char| next.is_whitespace() || ";|&`$(".contains(next)) {
            let problem = PatternError::new("a placeholder inside code would let a file's name run as code");
            return Err(problem.fix("pass it as an argument: sh -c 'tool \"$1\"' sh {file}"));
        }
    } else if let Some((before, rest)) = word.split_once('{')
        && let Some((name, _)) = rest.split_once('}')
        && !before.ends_with(['$', '@', '^', '%'])
        && !word.contains(' ')
        && syntax::bash::is_name(name)
    {
        let problem = PatternError::new(format!("`{{{name}}}` is not a placeholder"));
        return Err(problem.fix("the placeholders are {file}, {project} and {cwd}"));
    }
    Ok(())
}

/// `None` for `false`, and no regexes for `true`.
pub(super) fn redact(value: Node) -> Checked<Option<Vec<Regex>>> {
    if let Some(is_on) = value.switch() {
        return Ok(is_on.then(Vec::new));
    }
    let wrong = |_| Flaw::wrong_type("true, or a list of regexes").or_at(value.offset()).or_under("redact");
    let sources: written::Texts = value.read().map_err(wrong)?;
    At::parse_each(&sources, Regex::new).map(Some)
}
