//! One program's row in the table.
//!
//! `options` lists options, separated by spaces, with `|` between the names of one option:
//!
//! | Form | Meaning |
//! |---|---|
//! | `-v` | Takes no value |
//! | `-r:recursive` | The same, and is one of [`SWITCHES`] |
//! | `-n=`, `-o=write` | Takes a value, which may have one of [`ROLES`] |
//! | `-l,-c:quiet` | Two different options with one role |
//! | `--arg==`, `--rawfile==read` | Takes two values; the role is the second's |
//! | `-i=?inplace` | A switch that takes a value only if it is attached |
//!
//! `operands` gives each operand's role in order. One may end in `*`, for any number.

use super::Call;
use super::code::Language;
use crate::analysis::analyzer::{Analyzer, Followed};

/// What a value is to the program.
#[cfg(test)]
pub const ROLES: [(&str, &str); 35] = [
    ("text", "nothing that we follow"),
    ("pattern", "a pattern or program; as an operand, absent when an option gives it"),
    ("rules", "a file that gives the pattern"),
    ("dir", "the directory to work in"),
    ("look", "a path whose name or metadata is read"),
    ("read", "a file whose contents may be shown or sent"),
    ("load", "a file that is read but not shown"),
    ("data", "text, or `@file` to read"),
    ("write", "a file that takes the output"),
    ("overwrite", "a file that is replaced"),
    ("create", "a file that is made if it is not there"),
    ("fill", "a folder that gets new files"),
    ("edit", "a file that is changed in place"),
    ("remove", "a path that is deleted"),
    ("erase", "a folder that is deleted with its contents"),
    ("permissions", "a path whose mode or owner changes"),
    ("url", "a URL or host to contact"),
    ("urls", "a file with one on each line"),
    ("remote", "a URL or host, unless it is a git remote's name or a local path"),
    ("package", "the same, but only with a scheme"),
    ("include", "a glob that narrows a folder's contents; `!` negates"),
    ("exclude", "a glob of contents to leave out"),
    ("env", "`NAME=value` for the command that it runs"),
    ("mount", "`SOURCE:TARGET`, a folder that a container sees"),
    ("workdir", "the directory to work in, in a container"),
    ("command", "with the words after it, a command to run"),
    ("dashed", "the same, but only after `--`"),
    ("shell", "shell code; as an operand, joined with the words after it"),
    ("code", "code in the program's own language"),
    ("script", "a file of such code, before its arguments"),
    ("module", "a module to run, before its arguments"),
    ("words", "a command line to split into words"),
    ("branch", "a git branch to create and switch to"),
    ("gitconfig", "a git setting"),
    ("alters", "something that changes what the program means"),
];

/// What an option with no value does.
#[cfg(test)]
pub const SWITCHES: [(&str, &str); 13] = [
    ("recursive", "paths are whole folders"),
    ("quiet", "what is read is not shown"),
    ("inplace", "files that are read are changed"),
    ("keep", "files that would be changed are only read"),
    ("dry", "nothing is done"),
    ("impure", "does more than we describe"),
    ("neutral", "changes only how output looks"),
    ("hidden", "a search includes hidden files"),
    ("ignored", "a search includes what git ignores"),
    ("inline", "the first operand is code"),
    ("lines", "the operands are files that the code is run over"),
    ("login", "with no command, a shell reads standard input"),
    ("discard", "uncommitted changes are thrown away"),
];

/// It does nothing beyond what its row says, and runs nothing.
pub const PURE: u32 = 1;
/// Its output says little about what it reads: a count or a checksum.
pub const SUMMARY: u32 = 1 << 1;
/// Its output is some of its input's lines.
pub const SELECTS: u32 = 1 << 2;
/// What it is given is sent, and its output was received.
pub const NETWORK: u32 = 1 << 3;
/// It runs a command unchanged, so an allow rule may look past it.
pub const TRANSPARENT: u32 = 1 << 4;
/// It runs a command in a project's environment, so allowing it allows the command.
pub const RUNNER: u32 = 1 << 5;
/// It runs a command on another machine or in a container.
pub const REMOTE: u32 = 1 << 6;
/// Its first operand is a subcommand, even if it has no row.
pub const SUBCOMMANDS: u32 = 1 << 7;
/// Its options may follow its subcommands.
pub const GLOBAL: u32 = 1 << 8;
/// A subcommand with no row is a program to run, as in `pnpm prisma`.
pub const IMPLICIT: u32 = 1 << 9;
/// `-abc` is one option, not three.
pub const WHOLE_WORDS: u32 = 1 << 10;
/// Its paths are always whole folders.
pub const RECURSIVE: u32 = 1 << 11;
/// With no path, it works on the current directory.
pub const HERE: u32 = 1 << 12;
/// It shows only matching lines; over many files that is a search.
pub const SEARCHES: u32 = 1 << 13;
/// It leaves out hidden files and what git ignores, unless told otherwise.
pub const TIDY: u32 = 1 << 14;
/// `true` or `false` after an option with no value belongs to it.
pub const BOOLEANS: u32 = 1 << 15;
/// A cmdlet that takes its paths from the pipeline.
pub const PIPED_PATHS: u32 = 1 << 16;
/// It changes no local work beyond what its row says.
pub const CONTAINED: u32 = 1 << 17;

pub type Special = fn(&mut Analyzer, &mut Call) -> Followed<()>;

pub struct Row {
    /// Separated by spaces, or by `|` where they are names for one subcommand. A name may end in `*`.
    pub names: &'static str,
    pub options: &'static str,
    pub operands: &'static str,
    /// A cmdlet's positional parameters, whose values become the operands.
    pub positions: &'static str,
    traits: u32,
    pub subcommands: &'static [Row],
    pub language: Option<Language>,
    /// Runs after the roles have been applied.
    pub special: Option<Special>,
}

pub const fn row(names: &'static str, operands: &'static str) -> Row {
    Row { names, options: "", operands, positions: "", traits: 0, subcommands: &[], language: None, special: None }
}

impl Row {
    pub const fn options(self, options: &'static str) -> Self {
        Self { options, ..self }
    }

    pub const fn binds(self, positions: &'static str) -> Self {
        Self { positions, ..self }
    }

    pub const fn is(self, traits: u32) -> Self {
        Self { traits: self.traits | traits, ..self }
    }

    pub const fn with(self, subcommands: &'static [Row]) -> Self {
        Self { subcommands, ..self.is(SUBCOMMANDS) }
    }

    pub const fn interprets(self, language: Language) -> Self {
        Self { language: Some(language), ..self }
    }

    pub const fn then(self, special: Special) -> Self {
        Self { special: Some(special), ..self }
    }

    pub fn has(&self, traits: u32) -> bool {
        self.traits & traits != 0
    }

    pub fn is_named(&self, name: &str) -> bool {
        let fits = |known: &[u8]| {
            known == name.as_bytes() || known.strip_suffix(b"*").is_some_and(|start| name.as_bytes().starts_with(start))
        };
        self.names.as_bytes().split(|byte| matches!(byte, b' ' | b'|')).any(fits)
    }
}
