//! A piece of code being followed, and where its text stands.

use std::rc::Rc;

use crate::model::{Dialect, FileLine, Flow, Origin, Script};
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
    pub script: Rc<Script>,
    text: Rc<str>,
    /// The offset of each newline in it.
    newlines: Vec<usize>,
}

impl ScriptFile {
    /// A script whose code is `text`.
    pub fn new(script: Rc<Script>, text: &str) -> Self {
        Self { script, text: text.into(), newlines: memchr::memchr_iter(b'\n', text.as_bytes()).collect() }
    }
}

impl Frame {
    /// Whether the code is in a file on disk, or in anything that such a file runs.
    pub fn is_on_disk(&self) -> bool {
        self.file.as_ref().is_some_and(|file| file.script.is_on_disk) || self.run_from.is_on_disk()
    }

    /// The origin of a stretch of this code.
    pub fn origin(&self, span: Span) -> Origin {
        let Some(file) = &self.file else { return self.run_from.clone() };
        let line = file.newlines.partition_point(|newline| *newline < span.start) + file.script.first_line;
        let (script, code) = (Rc::clone(&file.script), (Rc::clone(&file.text), span));
        Origin::File(Rc::new(FileLine { script, line, code, run_from: self.run_from.clone() }))
    }
}
