//! Why a call could not be followed.

use thiserror::Error;

use crate::limits;
use crate::syntax::SyntaxError;

/// The result of following some part of a call.
pub type Followed<T> = Result<T, EffectsError>;

/// A call that cannot be judged, and so is refused.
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
    pub(super) const DIRECTORIES: Self =
        Self::Limit { limit: limits::DIRECTORIES, what: "directories that it might be running in" };
}
