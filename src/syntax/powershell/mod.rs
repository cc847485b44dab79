//! PowerShell text to a syntax tree with spans. Knows no cmdlet and no rule.
//!
//! The tree keeps what finding commands needs. Operators have no precedence, and control statements are only
//! their blocks.

mod command;
mod cursor;
mod expression;
mod statement;
mod strings;
pub mod tree;

use crate::syntax::SyntaxError;

pub fn parse(source: &str) -> Result<tree::Block, SyntaxError> {
    let mut parser = cursor::Parser { source, at: 0, depth: 0 };
    let block = parser.statements()?;
    if parser.peek().is_some() { Err(parser.unexpected()) } else { Ok(block) }
}
