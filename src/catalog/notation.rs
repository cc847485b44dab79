//! The compact notation for options and operands.

use std::sync::Arc;

use serde::Deserialize;
use serde::de::IntoDeserializer;

use super::role::Role;

/// How many values an option takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Arity {
    /// `-v`
    None,
    /// `-i=?`: one, but only if it is attached.
    Optional,
    /// `-n=`
    One,
    /// `--arg==`. The role is the second value's.
    Two,
}

impl Arity {
    /// How many values must be given.
    pub fn required(self) -> usize {
        match self {
            Self::None | Self::Optional => 0,
            Self::One => 1,
            Self::Two => 2,
        }
    }
}

/// One option of a program.
#[derive(Clone, Debug)]
pub struct OptionSpec {
    /// All of its names, joined by `|`.
    pub names: Arc<str>,
    pub arity: Arity,
    pub role: Role,
}

impl OptionSpec {
    /// Reads one option, such as `-o|--output=`.
    pub(super) fn parse(text: &str, role: Role) -> Result<Self, String> {
        let endings = [("==", Arity::Two), ("=?", Arity::Optional), ("=", Arity::One)];
        let valued = endings.into_iter().find_map(|(ending, arity)| Some((text.strip_suffix(ending)?, arity)));
        let (names, arity) = valued.unwrap_or((text, Arity::None));
        if names.contains('=') || !names.split('|').all(|name| name.starts_with('-')) {
            return Err(format!("`{text}` is not an option: each name starts with `-`, and `=` comes last"));
        }
        if arity == Arity::None && role.needs_value() {
            return Err(format!("the role of `{text}` is about its value: write it as `{text}=`"));
        }
        Ok(Self { names: names.into(), arity, role })
    }

    /// Each of its names.
    pub fn spellings(&self) -> impl Iterator<Item = &str> {
        self.names.split('|')
    }

    /// Whether this is exactly one of its names.
    pub fn is_named(&self, name: &str) -> bool {
        self.names.as_bytes().split(|byte| *byte == b'|').any(|known| known == name.as_bytes())
    }
}

/// What a program does with one operand, or with a run of them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Operand {
    pub role: Role,
    /// Written with a `*`: it stands for any number of operands.
    pub repeats: bool,
}

impl Operand {
    /// Reads roles separated by spaces, such as `pattern read*`.
    pub(super) fn parse_all(text: &str) -> Result<Vec<Self>, String> {
        if text.matches('*').count() > 1 {
            return Err(format!("in `{text}`, only one role may end in `*`"));
        }
        text.split_ascii_whitespace().map(Self::parse).collect()
    }

    fn parse(text: &str) -> Result<Self, String> {
        let name = text.trim_end_matches('*');
        let role = Role::deserialize(name.into_deserializer());
        let role = role.map_err(|error: serde::de::value::Error| error.to_string())?;
        if !role.fits_operand() {
            return Err(format!("`{name}` describes an option, not an operand"));
        }
        Ok(Self { role, repeats: text.ends_with('*') })
    }
}
