//! A tool call to its effects: programs run; paths read, written and deleted; hosts contacted.

mod analyzer;
mod bash;
mod env;
mod files;
mod powershell;
mod programs;
pub mod sql;
mod tools;

use analyzer::Analyzer;
pub use programs::cmdlet_named;
use thiserror::Error;

use crate::event::Event;
use crate::host::Site;
use crate::limits;
use crate::model::Effects;
use crate::syntax::SyntaxError;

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

/// Follows a call as far as it can be known.
pub fn effects(event: &Event, site: &Site, wrappers: &[Wrapper]) -> Result<Effects, EffectsError> {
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
pub fn unexamined(site: &Site) -> Effects {
    Analyzer::new(site, &[], "").found
}
