//! What the parsers share: places in source text, and errors at such places.

pub mod bash;
pub mod patch;
pub mod powershell;

use thiserror::Error;

use crate::limits;

/// A range of bytes in source text.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Span {
    pub start: usize,
    pub end: usize,
}

impl Span {
    pub fn new(start: usize, end: usize) -> Self {
        Self { start, end }
    }

    /// The text that this span covers in `source`.
    pub fn of(self, source: &str) -> &str {
        source.get(self.start..self.end).unwrap_or_default()
    }
}

#[derive(Clone, Debug, Error, PartialEq, Eq)]
pub enum Fault {
    #[error("unexpected `{0}`")]
    Unexpected(String),
    #[error("expected {0}")]
    Expected(&'static str),
    #[error("{0} is never closed")]
    Unclosed(&'static str),
    #[error("{0} is not supported")]
    Unsupported(&'static str),
    #[error("nesting is past the limit of {} levels", limits::NESTING)]
    TooDeep,
}

#[derive(Clone, Debug, Error, PartialEq, Eq)]
#[error("{fault}")]
pub struct SyntaxError {
    pub fault: Fault,
    pub offset: usize,
}

/// The line and column, from 1, of a byte offset.
pub fn position(source: &str, offset: usize) -> (usize, usize) {
    let before = source.get(..offset).unwrap_or(source);
    let last = before.rsplit('\n').next().unwrap_or_default();
    (before.matches('\n').count() + 1, last.chars().count() + 1)
}

/// Stands for a stretch of text that cannot be known. No real argument or path can hold a NUL.
pub const UNKNOWN: char = '\0';
