//! A tool call to its effects: programs run; paths read, written and deleted; hosts contacted.

mod analyzer;
mod bash;
mod command;
mod effect;
mod env;
mod evidence;
mod files;
mod filter;
mod powershell;
mod programs;
pub mod sql;
mod tools;
mod value;

use std::rc::Rc;

use analyzer::Analyzer;
pub use command::{Arguments, Command, Dialect, Link, Standing};
pub use effect::{Access, Action, Effect, Extent, How, Target};
pub use evidence::{Evidence, Loss};
pub use filter::Filter;
pub use programs::cmdlet_named;
use thiserror::Error;
pub use value::{Flow, Marks, Value};

use crate::event::Event;
use crate::host::Site;
use crate::limits;
use crate::syntax::{Span, SyntaxError};

#[derive(Debug, Error)]
pub enum EffectsError {
    #[error("the command does not parse: {error}, at line {line}, column {column}{within}. Rephrase it")]
    Syntax { error: SyntaxError, line: usize, column: usize, within: &'static str },
    #[error("the command is past the limit of {limit} {what}. Split it up, or put it in a script")]
    Limit { limit: usize, what: &'static str },
    #[error("the command holds a NUL character")]
    Nul,
}

impl EffectsError {
    const DIRECTORIES: Self =
        Self::Limit { limit: limits::DIRECTORIES, what: "directories that it might be running in" };
}

/// A program that a policy says just runs its arguments.
#[derive(Clone, Debug)]
pub struct Wrapper {
    pub name: String,
    /// Whether an allow rule may look past it. Not if an untrusted project named it.
    pub trusted: bool,
}

#[derive(Debug, Default)]
pub struct Effects {
    pub commands: Vec<Command>,
    /// The first is the call itself.
    pub list: Vec<Effect>,
    /// Changes of branch that the line might make, each with the place in the call that makes it.
    switches: Vec<(Span, Rc<env::Switch>)>,
}

impl Effects {
    pub fn of(event: &Event, site: &Site, wrappers: &[Wrapper]) -> Result<Self, EffectsError> {
        let source = event.command().unwrap_or_default();
        if source.len() > limits::COMMAND_BYTES {
            return Err(EffectsError::Limit { limit: limits::COMMAND_BYTES, what: "bytes" });
        }
        if source.contains('\0') {
            return Err(EffectsError::Nul);
        }
        let mut analyzer = Analyzer::new(site, wrappers, source);
        analyzer.tool_call(event)?;
        Ok(analyzer.found)
    }

    /// Only the call itself, for when no rule looks further.
    pub fn unexamined(site: &Site) -> Self {
        Analyzer::new(site, &[], "").found
    }

    pub fn command_of(&self, effect: &Effect) -> Option<&Command> {
        self.commands.get(effect.command?)
    }

    /// The effects of one command, its own running aside.
    pub fn caused_by(&self, index: usize) -> impl Iterator<Item = &Effect> {
        let range = self.commands.get(index).map(|command| command.effects.clone()).unwrap_or_default();
        let effects = self.list.get(range).unwrap_or_default().iter();
        effects.filter(move |effect| effect.command == Some(index) && !matches!(effect.action, Action::Run))
    }
}
