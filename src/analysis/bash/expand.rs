//! Words to values: `~`, substitutions, word splitting and globs, in bash's order.

use std::rc::Rc;

use super::Bash;
use super::state::State;
use crate::analysis::error::Followed;
use crate::analysis::recorder::Budget;
use crate::analysis::recorder::Globbing;
use crate::analysis::recorder::Scoped;
use crate::model::{Marks, Value};
use crate::path;
use crate::syntax::UNKNOWN;
use crate::syntax::bash::tree::{List, Part, Word};

/// The zsh glob qualifiers that only choose among the matches and order them.
const NARROWING_QUALIFIERS: &str = "./@*^-NDomn[],0123456789";

/// Collects the fields that a word expands to.
#[derive(Default)]
pub struct Fields {
    /// Each with its text as a glob, in which quoted characters are escaped.
    done: Vec<(Value, String)>,
    current: Option<(Value, String)>,
    /// `None` where words are not split.
    separators: Option<String>,
    /// What the word's zsh glob qualifiers hold, if it has any.
    qualifiers: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Context {
    Word,
    /// The unquoted word in `${x:-word}`, whose own text is split too.
    Operand,
    Quoted,
}

impl Fields {
    fn push(&mut self, value: &Value, text: &str, quoted: bool) {
        let (field, glob) = self.current.get_or_insert_default();
        if field.text.is_empty() {
            field.glob = value.glob.clone();
        }
        field.push(text, &value.flow);
        if !quoted && text.contains(UNKNOWN) && value.flow.marks != Marks::NUMBER {
            field.flow.marks |= Marks::GLOBBED;
        }
        for next in text.chars() {
            if quoted && matches!(next, '*' | '?' | '[' | ']' | '(' | ')' | '|' | '\\') {
                glob.push('\\');
            }
            glob.push(next);
        }
    }

    /// Adds the result of an expansion, which is split and taken as a glob unless it is quoted.
    pub fn push_expanded(&mut self, value: &Value, quoted: bool) {
        self.push_result(value, !quoted, !quoted);
    }

    /// Adds the result of an expansion, which may be split into fields and may be taken as a glob.
    pub fn push_result(&mut self, value: &Value, splits: bool, globs: bool) {
        let separators = match &self.separators {
            Some(separators) if splits => separators.clone(),
            _ => return self.push(value, &value.text, !globs),
        };
        for (index, piece) in value.text.split(|next| separators.contains(next)).enumerate() {
            if index > 0 {
                self.end_field();
            }
            if !piece.is_empty() {
                self.push(value, piece, !globs);
            }
        }
    }

    /// Ends a field between the items of `$@`.
    pub fn separate(&mut self) {
        if self.separators.is_some() { self.end_field() } else { self.push(&Value::default(), " ", true) }
    }

    fn end_field(&mut self) {
        self.done.extend(self.current.take());
    }
}

impl Bash<'_, '_> {
    pub(super) fn expand_words(&mut self, words: &[Word], state: &mut State) -> Followed<Vec<Value>> {
        let mut values = Vec::new();
        for word in words {
            values.extend(self.expand_word(word, state)?);
        }
        Ok(values)
    }

    pub(super) fn expand_word(&mut self, word: &Word, state: &mut State) -> Followed<Vec<Value>> {
        self.expand_argument(word, false, state)
    }

    /// `only_looked_at` says that the command does no more with the paths than look at their names.
    pub(super) fn expand_argument(
        &mut self,
        word: &Word,
        only_looked_at: bool,
        state: &mut State,
    ) -> Followed<Vec<Value>> {
        let span = self.recorder.locate(word.span);
        if let Some(text) =
            word.bare().filter(|text| !text.contains(['{', '~', '*', '?', '[', '(', UNKNOWN]) && !text.starts_with('='))
        {
            return Ok(vec![Value { span, ..self.recorder.literal(text) }]);
        }
        let separators = state.env.value("IFS", self.site).map_or(" \t\n".to_owned(), |value| value.text.known_parts());
        let mut fields = Fields { separators: Some(separators), ..Fields::default() };
        let alternatives = self.expand_braces(&word.parts)?;
        for parts in alternatives.as_deref().unwrap_or(std::slice::from_ref(&word.parts)) {
            self.expand_with_tilde(parts, &mut fields, Context::Word, state)?;
            fields.end_field();
        }
        self.recorder.spend(Budget::Words, fields.done.len())?;
        let mut values = Vec::new();
        let qualifiers = fields.qualifiers;
        for (mut field, glob) in fields.done {
            // A qualifier narrows, widens or rewrites the matches, `***` follows links, and `=ls` is the path of ls.
            let is_zsh_form = state.options.zsh
                && (glob.contains("***") || (glob.starts_with('=') && glob.contains(char::is_alphabetic)));
            if qualifiers.is_some() || is_zsh_form {
                field.flow.marks |= Marks::GUESSED;
            }
            let hidden = state.options.dotglob || qualifiers.as_ref().is_some_and(|letters| letters.contains('D'));
            let deep = state.options.globstar || state.options.zsh;
            let globbing = Globbing { hidden, deep, only_looked_at };
            values.extend(self.recorder.matching_paths(Value { span, ..field }, &glob, globbing, &state.env)?);
        }
        Ok(values)
    }

    fn expand_unsplit(&mut self, parts: &[Part], tilde: bool, state: &mut State) -> Followed<(Value, String)> {
        let mut fields = Fields::default();
        if tilde {
            self.expand_with_tilde(parts, &mut fields, Context::Word, state)?;
        } else {
            self.expand_parts(parts, &mut fields, Context::Word, state)?;
        }
        let (mut value, glob) = fields.current.unwrap_or_default();
        value.flow.marks -= Marks::GLOBBED;
        Ok((value, glob))
    }

    /// One value, with no splitting and no globs.
    pub(super) fn expand_whole(&mut self, parts: &[Part], state: &mut State) -> Followed<Value> {
        Ok(self.expand_unsplit(parts, false, state)?.0)
    }

    pub(super) fn expand_assigned(&mut self, parts: &[Part], state: &mut State) -> Followed<Value> {
        Ok(self.expand_unsplit(parts, true, state)?.0)
    }

    pub(super) fn expand_pattern(&mut self, parts: &[Part], state: &mut State) -> Followed<String> {
        Ok(self.expand_unsplit(parts, true, state)?.1)
    }

    /// A heredoc's body or a here-string.
    pub(super) fn expand_text(&mut self, word: &Word, state: &mut State) -> Followed<Value> {
        Ok(Value { span: self.recorder.locate(word.span), ..self.expand_assigned(&word.parts, state)? })
    }

    pub(super) fn expand_with_tilde(
        &mut self,
        parts: &[Part],
        fields: &mut Fields,
        context: Context,
        state: &mut State,
    ) -> Followed<()> {
        let (Some((Part::Bare(first), others)), false) = (parts.split_first(), context == Context::Quoted) else {
            return self.expand_parts(parts, fields, context, state);
        };
        // bash also expands it in a word that looks like an assignment, such as dd's `of=~/disk`.
        let start = first
            .split_once("=~")
            .filter(|(name, _)| crate::syntax::bash::is_name(name))
            .map_or(0, |(name, _)| name.len() + 1);
        let (before, text) = first.split_at_checked(start).unwrap_or(("", first));
        let Some((user, after)) =
            text.strip_prefix('~').and_then(|rest| rest.split_at_checked(rest.find(['/', ':']).unwrap_or(rest.len())))
        else {
            return self.expand_parts(parts, fields, context, state);
        };
        let Some(home) = self.home_of(user, state) else {
            return self.expand_parts(parts, fields, context, state);
        };
        // bash leaves `~"x"` alone, but zsh expands it.
        if after.is_empty() && !others.is_empty() {
            state.env.altered |= state.options.zsh;
            return self.expand_parts(parts, fields, context, state);
        }
        fields.push(&home, &format!("{before}{}", home.text), true);
        fields.push(&self.recorder.literal(after), after, false);
        self.expand_parts(others, fields, context, state)
    }

    fn home_of(&self, user: &str, state: &State) -> Option<Value> {
        let named = |variable: &str| Some(state.env.value(variable, self.site).unwrap_or_else(Value::opaque));
        match user {
            "" => named("HOME"),
            "+" => named("PWD"),
            "-" => named("OLDPWD"),
            "root" if path::name(&self.site.home) != "root" => Some(Value::new("/root")),
            _ if user == path::name(&self.site.home) => Some(Value::new(&self.site.home)),
            _ if crate::syntax::bash::is_name(&user.replace(['-', '.'], "")) => {
                Some(Value::guessed(path::join(&self.site.home, &format!("../{user}"))))
            }
            _ => None,
        }
    }

    pub(super) fn expand_parts(
        &mut self,
        parts: &[Part],
        fields: &mut Fields,
        context: Context,
        state: &mut State,
    ) -> Followed<()> {
        let quoted = context == Context::Quoted;
        for part in parts {
            let value = match part {
                Part::Bare(text) if context == Context::Operand => self.recorder.literal(text),
                Part::Bare(text) | Part::Quoted(text) => {
                    self.recorder.spend(Budget::Bytes, text.len())?;
                    let origin = self.recorder.literal(if text.contains(UNKNOWN) { "\0" } else { "" });
                    fields.push(&origin, text, quoted || matches!(part, Part::Quoted(_)));
                    continue;
                }
                Part::Double(parts) => {
                    // `""` is a field, but `"$@"` of nothing is not.
                    if parts.is_empty() {
                        fields.push(&Value::default(), "", true);
                    }
                    self.expand_parts(parts, fields, Context::Quoted, state)?;
                    continue;
                }
                Part::Parameter(parameter) => {
                    self.deeper(|this| this.expand_parameter(parameter, fields, quoted, state))?;
                    continue;
                }
                Part::Substitution(list) => {
                    let mut output = self.substitute(list, state)?;
                    let length = output.text.trim_end_matches('\n').len();
                    output.text.truncate(length);
                    output
                }
                Part::Process { list, writable } => self.process_substitution(list, *writable, state)?,
                Part::Arithmetic(parts) => self.deeper(|this| this.arithmetic(parts, state))?,
                Part::Qualifier(letters) => {
                    if !letters.chars().all(|letter| NARROWING_QUALIFIERS.contains(letter)) {
                        self.recorder.note_unfollowed("(", &state.env)?;
                    }
                    fields.qualifiers.get_or_insert_default().push_str(letters);
                    continue;
                }
                Part::Array(words) => {
                    let items = Value::joined(&self.expand_words(words, state)?, " ");
                    items.with_text(format!("({})", items.text))
                }
            };
            self.recorder.spend_on(&value)?;
            fields.push_result(&value, !quoted, !quoted && !state.options.zsh);
        }
        Ok(())
    }

    fn substitute(&mut self, list: &List, state: &mut State) -> Followed<Value> {
        let mut inner = state.clone();
        inner.options.exits_on_error = false;
        let outcome = self.unlinked(|this| this.subshell(inner, |this, state| this.list(list, vec![state])))?;
        state.status = outcome.status;
        Ok(outcome.output)
    }

    fn process_substitution(&mut self, list: &Rc<List>, writable: bool, state: &mut State) -> Followed<Value> {
        let file = Value::new(format!("/dev/fd/{}", 1000 + self.recorder.next_serial()));
        if writable {
            self.sinks.push((file.clone(), Rc::clone(list)));
        } else {
            let output = self.substitute(list, state)?;
            self.recorder.remember(&file.text, &output, false, &state.env)?;
        }
        Ok(file)
    }
}
