//! Text of which some stretches cannot be known before the call runs.

use std::fmt;
use std::ops::{Deref, DerefMut};

use crate::syntax::UNKNOWN;

/// Text in which each stretch that cannot be known is one [`UNKNOWN`], a character that no argument or path can hold.
///
/// It reads as a `str`, so that it can be split, joined and parsed with the unknown stretches left in place.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Text(String);

impl Text {
    /// Text of which nothing is known.
    pub fn unknown() -> Self {
        Self(UNKNOWN.into())
    }

    /// Whether all of it is known.
    pub fn is_known(&self) -> bool {
        !self.0.contains(UNKNOWN)
    }

    /// Whether it is one unknown stretch and no more.
    pub fn is_wholly_unknown(&self) -> bool {
        self.after_unknown_start() == Some("")
    }

    /// Whether it shows nothing but unknown stretches and spaces.
    pub fn is_blank(&self) -> bool {
        self.0.chars().all(|next| next == UNKNOWN || next.is_whitespace())
    }

    /// What follows the unknown stretch that it starts with, if it does.
    pub fn after_unknown_start(&self) -> Option<&str> {
        self.0.strip_prefix(UNKNOWN)
    }

    /// The text as it would be if every unknown stretch were empty.
    pub fn known_parts(&self) -> String {
        self.0.replace(UNKNOWN, "")
    }

    /// The text, unknown stretches included.
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl Deref for Text {
    type Target = String;

    fn deref(&self) -> &String {
        &self.0
    }
}

impl DerefMut for Text {
    fn deref_mut(&mut self) -> &mut String {
        &mut self.0
    }
}

impl From<String> for Text {
    fn from(text: String) -> Self {
        Self(text)
    }
}

impl From<&str> for Text {
    fn from(text: &str) -> Self {
        Self(text.to_owned())
    }
}

impl From<Text> for String {
    fn from(text: Text) -> Self {
        text.0
    }
}

impl PartialEq<str> for Text {
    fn eq(&self, other: &str) -> bool {
        self.0 == other
    }
}

impl PartialEq<&str> for Text {
    fn eq(&self, other: &&str) -> bool {
        self.0 == *other
    }
}

impl PartialEq<String> for Text {
    fn eq(&self, other: &String) -> bool {
        self.0 == *other
    }
}

impl fmt::Display for Text {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}
