//! Where the text that causes an effect stands.

use std::rc::Rc;

/// The text that an effect comes from: the call's own, or a line of a file that the call runs.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Origin {
    #[default]
    Call,
    File(Rc<FileLine>),
}

/// A line of a script, and what made the script run.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FileLine {
    /// The file's absolute path.
    pub path: Rc<str>,
    /// Counted from 1.
    pub line: usize,
    /// Where the command that runs the file stands.
    pub run_from: Origin,
}

impl Origin {
    /// The line that this stands on, unless it is in the call itself.
    pub fn file_line(&self) -> Option<&FileLine> {
        match self {
            Self::Call => None,
            Self::File(line) => Some(line),
        }
    }

    /// The lines that led here, from this one outwards. It is empty for the call itself.
    pub fn chain(&self) -> impl Iterator<Item = &FileLine> {
        std::iter::successors(self.file_line(), |line| line.run_from.file_line())
    }
}
