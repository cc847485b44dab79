//! Bash text to a syntax tree with spans. Knows no program and no rule.
//!
//! The common zsh-only forms parse too, because the client runs commands in zsh on macOS.

mod compound;
mod cursor;
mod dollar;
mod escapes;
mod grammar;
mod redirect;
pub mod tree;
mod word;

pub use escapes::unescape;

use crate::syntax::SyntaxError;

pub fn parse(source: &str) -> Result<tree::List, SyntaxError> {
    cursor::Parser::new(source).script()
}

/// Whether `text` can name a variable.
pub fn is_name(text: &str) -> bool {
    text.starts_with(|c: char| !c.is_ascii_digit()) && text.bytes().all(is_name_byte)
}

fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}
