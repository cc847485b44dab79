//! A piece of code being followed, and where its text stands.

use std::rc::Rc;

use crate::model::{Dialect, FileLine, Flow, Origin};
use crate::syntax::Span;

/// The call's own text, or text that it hands to a shell.
pub struct Frame {
    pub dialect: Dialect,
    /// Where the code starts in the call, if it stands there verbatim.
    pub offset: Option<usize>,
    /// The part of the call to blame otherwise.
    pub blame: Span,
    /// The sources of the unknown stretches in the code.
    pub unknown: Flow,
    /// Where the command that runs the code stands.
    pub run_from: Origin,
    /// The file that the code is, if it is one.
    pub file: Option<ScriptFile>,
}

/// A file that is run as code.
pub struct ScriptFile {
    path: Rc<str>,
    /// The offset of each newline in it.
    newlines: Vec<usize>,
}

impl ScriptFile {
    /// The file at `path`, which holds `text`.
    pub fn new(path: Rc<str>, text: &str) -> Self {
        Self { path, newlines: memchr::memchr_iter(b'\n', text.as_bytes()).collect() }
    }
}

impl Frame {
    /// The origin of a stretch of this code.
    pub fn origin(&self, span: Span) -> Origin {
        let Some(file) = &self.file else { return self.run_from.clone() };
        let line = file.newlines.partition_point(|newline| *newline < span.start) + 1;
        Origin::File(Rc::new(FileLine { path: Rc::clone(&file.path), line, run_from: self.run_from.clone() }))
    }
}
