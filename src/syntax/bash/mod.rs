//! Bash text to a syntax tree with spans. Knows no program and no rule.
//!
//! zsh is read by the same parser. Its forms that mean nothing to bash parse in either dialect.

mod compound;
mod cursor;
mod dollar;
mod escapes;
mod grammar;
mod redirect;
pub mod tree;
mod word;
mod zsh;

pub use escapes::unescape;

use crate::syntax::SyntaxError;

/// Parses a whole script as bash does.
pub fn parse(source: &str) -> Result<tree::List, SyntaxError> {
    cursor::Parser::new(source).script()
}

/// Parses a whole script as zsh does.
pub fn parse_zsh(source: &str) -> Result<tree::List, SyntaxError> {
    cursor::Parser { zsh: true, ..cursor::Parser::new(source) }.script()
}

/// Whether `text` can name a variable.
pub fn is_name(text: &str) -> bool {
    text.starts_with(|c: char| !c.is_ascii_digit()) && text.bytes().all(is_name_byte)
}

fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}
