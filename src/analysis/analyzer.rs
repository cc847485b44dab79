//! The state of one analysis: what has been found, where in the source we are, and the budgets.

use std::collections::BTreeMap;
use std::rc::Rc;

use super::bash::Shell;
use super::env::Env;
use super::files::Files;
use super::{EffectsError, Wrapper};
use crate::host::Site;
use crate::limits;
use crate::model::Effects;
use crate::model::{Action, Effect};
use crate::model::{Arguments, Command, Dialect, Link, Standing};
use crate::model::{Flow, Marks, Value};
use crate::syntax::bash::tree::Connector;
use crate::syntax::{self, Span, SyntaxError};

pub type Followed<T> = Result<T, EffectsError>;

/// A piece of code being followed: the call's own text, or text that it hands to a shell.
pub struct Frame {
    pub dialect: Dialect,
    /// Where the code starts in the call, if it stands there verbatim.
    pub offset: Option<usize>,
    /// The part of the call to blame otherwise.
    pub blame: Span,
    /// The origin of the unknown stretches in the code.
    pub unknown: Flow,
}

#[derive(Clone, Copy)]
pub enum Budget {
    Commands,
    Words,
    Bytes,
    Entries,
}

pub struct Analyzer<'a> {
    pub site: &'a Site<'a>,
    pub wrappers: &'a [Wrapper],
    pub source: &'a str,
    pub found: Effects,
    pub files: Files,
    pub shell: Shell,
    /// The aliases that `git config` has defined so far, each with its `alias.name=value`.
    pub git_aliases: BTreeMap<String, Value>,
    pub frame: Rc<Frame>,
    /// The part of the call being followed.
    pub span: Span,
    pub parent: Option<usize>,
    pub after: Option<Link>,
    /// Whether what is being followed might not run.
    pub conditional: bool,
    depth: usize,
    spent: (usize, usize, usize, usize),
}

impl<'a> Analyzer<'a> {
    pub fn new(site: &'a Site<'a>, wrappers: &'a [Wrapper], source: &'a str) -> Self {
        let span = Span::new(0, source.len());
        let mut analyzer = Self {
            site,
            wrappers,
            source,
            found: Effects::default(),
            files: Files::default(),
            shell: Shell::default(),
            git_aliases: BTreeMap::new(),
            frame: Rc::new(Frame { dialect: Dialect::Bash, offset: Some(0), blame: span, unknown: Flow::default() }),
            span,
            parent: None,
            after: None,
            conditional: false,
            depth: 0,
            spent: Default::default(),
        };
        analyzer.add(Action::Call, None, &Env::new(&site.cwd));
        analyzer
    }

    pub fn spend(&mut self, budget: Budget, amount: usize) -> Followed<()> {
        let (spent, limit, what) = match budget {
            Budget::Commands => (&mut self.spent.0, limits::COMMANDS, "commands, counting each turn of a loop"),
            Budget::Words => (&mut self.spent.1, limits::WORDS, "words after expansion"),
            Budget::Bytes => (&mut self.spent.2, limits::EXPANDED_BYTES, "bytes after expansion"),
            Budget::Entries => (&mut self.spent.3, limits::ENTRIES, "directory entries for its globs"),
        };
        *spent = spent.saturating_add(amount);
        if *spent > limit { Err(EffectsError::Limit { limit, what }) } else { Ok(()) }
    }

    /// Charges for a copy of a value.
    pub fn spend_on(&mut self, value: &Value) -> Followed<()> {
        self.spend(Budget::Bytes, value.text.len() + 8 * (value.flow.reads.len() + value.flow.found.len()))
    }

    pub fn deeper<T>(&mut self, follow: impl FnOnce(&mut Self) -> Followed<T>) -> Followed<T> {
        if self.depth >= limits::FOLLOW_DEPTH {
            let what = "levels of nesting, counting wrappers, functions and eval";
            return Err(EffectsError::Limit { limit: limits::FOLLOW_DEPTH, what });
        }
        self.depth += 1;
        let result = follow(self);
        self.depth -= 1;
        result
    }

    /// Follows something that might not run.
    pub fn perhaps<T>(&mut self, follow: impl FnOnce(&mut Self) -> T) -> T {
        let before = std::mem::replace(&mut self.conditional, true);
        self.shell.conditions += 1;
        let result = follow(self);
        self.conditional = before;
        result
    }

    /// Follows what the command `parent` runs.
    pub fn under<T>(&mut self, parent: usize, follow: impl FnOnce(&mut Self) -> T) -> T {
        let before = self.parent.replace(parent);
        let result = follow(self);
        self.parent = before;
        result
    }

    pub fn within<T>(&mut self, frame: Rc<Frame>, follow: impl FnOnce(&mut Self) -> T) -> T {
        let before = (std::mem::replace(&mut self.frame, frame), self.span);
        let result = follow(self);
        (self.frame, self.span) = before;
        result
    }

    /// Follows one stretch of the current code.
    pub fn at<T>(&mut self, span: Span, follow: impl FnOnce(&mut Self) -> T) -> T {
        let located = self.locate(span).unwrap_or(self.frame.blame);
        let before = std::mem::replace(&mut self.span, located);
        let result = follow(self);
        self.span = before;
        result
    }

    pub fn frame_for(&self, code: &Value, dialect: Dialect) -> Rc<Frame> {
        let offset = code.span.and_then(|span| Some(span.start + span.of(self.source).find(&code.text)?));
        Rc::new(Frame { dialect, offset, blame: self.span, unknown: code.flow.clone() })
    }

    /// Where a span of the current code is in the call.
    pub fn locate(&self, span: Span) -> Option<Span> {
        self.frame.offset.map(|offset| Span::new(span.start + offset, span.end + offset))
    }

    /// Literal text from the current code, which may hold the unknown stretches that the code came with.
    pub fn literal(&self, text: &str) -> Value {
        let mut value = Value::new(text);
        if value.is_known() {
            value.flow.marks = self.frame.unknown.marks.only(Marks::GUESSED | Marks::ENVIRONMENT);
        } else {
            value.flow = self.frame.unknown.clone();
        }
        value
    }

    /// Notes how the commands from `start` on are joined to the next one.
    pub fn link(&mut self, connector: Connector, start: usize) {
        self.after = Some(Link { connector, commands: start..self.found.commands.len() });
    }

    /// Code that does not parse is refused, unless what is missing may be in a part of it that cannot be known.
    pub fn unparsed(&mut self, code: &Value, mut error: SyntaxError) -> Followed<()> {
        if let Some(parent) = self.parent.filter(|_| !code.is_known() && error.fault != syntax::Fault::TooDeep) {
            self.mark_code(parent, Marks::OPAQUE);
            return Ok(());
        }
        let (offset, within) = match self.frame.offset {
            Some(offset) => (offset + error.offset, ""),
            None => (self.frame.blame.start, ", in the text that is run as code there"),
        };
        // The token might come from a variable's value, which a reason never shows.
        if self.frame.offset.is_none() && matches!(error.fault, syntax::Fault::Unexpected(_)) {
            error.fault = syntax::Fault::Expected("a command");
        }
        let (line, column) = syntax::position(self.source, offset);
        Err(EffectsError::Syntax { error, line, column, within })
    }

    /// Adds an effect and returns its index.
    pub fn add(&mut self, action: Action, command: Option<usize>, env: &Env) -> usize {
        let index = self.found.list.len();
        let (cwd, branch) = (Rc::clone(&env.cwd), env.branch.clone());
        self.found.list.push(Effect {
            action,
            command,
            source: self.span,
            origin: crate::model::Origin::Call,
            cwd,
            branch,
            fed: Flow::default(),
        });
        self.amend(command, |command| command.effects.end = index + 1);
        index
    }

    /// Adds a command and returns its index.
    pub fn record(&mut self, name: &str, arguments: Rc<Arguments>, standing: Standing, env: &Env) -> Followed<usize> {
        self.spend(Budget::Commands, 1)?;
        self.spend(Budget::Words, arguments.words.len())?;
        arguments.words.iter().try_for_each(|word| self.spend_on(word))?;
        let (index, first_effect) = (self.found.commands.len(), self.found.list.len());
        self.found.commands.push(Command {
            name: name.to_owned(),
            input: Flow::of_all(&arguments.words),
            arguments,
            dialect: self.frame.dialect,
            source: self.span,
            parent: self.parent,
            after: self.after.clone(),
            effects: first_effect..first_effect,
            standing,
            remote: env.remote,
            altered: env.altered,
            described: false,
            writes_are_known: standing == Standing::Keyword || name.is_empty(),
            forks: false,
            given: Vec::new(),
            code: Marks::NONE,
        });
        self.add(Action::Run, Some(index), env);
        Ok(index)
    }

    pub fn amend(&mut self, command: Option<usize>, change: impl FnOnce(&mut Command)) {
        if let Some(command) = command.and_then(|index| self.found.commands.get_mut(index)) {
            change(command);
        }
    }

    /// Notes that a command runs text with these marks as code.
    pub fn mark_code(&mut self, command: usize, marks: Marks) {
        self.amend(Some(command), |command| command.code = command.code | marks);
    }
}
