//! The syntax tree.

use std::cell::OnceCell;
use std::rc::Rc;

use crate::syntax::Span;

pub type List = Vec<Item>;

/// Pipelines joined by `&&` and `||`.
#[derive(Debug)]
pub struct Item {
    pub first: Pipeline,
    pub rest: Vec<(Connector, Pipeline)>,
    pub background: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Connector {
    And,
    Or,
    Pipe,
    /// `;`, `&` or a newline.
    Then,
}

#[derive(Debug)]
pub struct Pipeline {
    pub negated: bool,
    pub commands: Vec<Command>,
}

#[derive(Debug)]
pub struct Command {
    pub kind: Kind,
    pub redirects: Vec<Redirect>,
    pub span: Span,
}

#[derive(Debug)]
pub enum Kind {
    Simple {
        assignments: Vec<Assignment>,
        words: Vec<Word>,
    },
    Group(List),
    Subshell(List),
    If {
        branches: Vec<(List, List)>,
        otherwise: List,
    },
    While {
        until: bool,
        condition: List,
        body: List,
    },
    /// `for` and `select`. Without `in`, the loop is over the positional parameters.
    For {
        name: String,
        words: Option<Vec<Word>>,
        body: List,
    },
    ArithmeticFor {
        header: Vec<Part>,
        body: List,
    },
    Case {
        subject: Word,
        arms: Vec<Arm>,
    },
    /// `[[ ... ]]`, as its words.
    Test(Vec<Word>),
    Arithmetic(Vec<Part>),
    Function {
        name: String,
        body: Rc<Command>,
    },
    Coprocess(Box<Command>),
}

#[derive(Debug)]
pub struct Arm {
    pub patterns: Vec<Word>,
    pub body: List,
    /// Ends with `;&` or `;;&`.
    pub falls_through: bool,
}

#[derive(Debug)]
pub struct Assignment {
    pub name: String,
    pub index: Option<Vec<Part>>,
    pub append: bool,
    pub value: Vec<Part>,
}

#[derive(Clone, Debug)]
pub struct Word {
    pub parts: Vec<Part>,
    pub span: Span,
}

impl Word {
    /// The text of a word that has no quoting and no expansion.
    pub fn bare(&self) -> Option<&str> {
        match self.parts.as_slice() {
            [Part::Bare(text)] => Some(text),
            _ => None,
        }
    }
}

#[derive(Clone, Debug)]
pub enum Part {
    /// Unquoted text, in which braces, `~` and globs are live.
    Bare(String),
    /// Text that stands for itself.
    Quoted(String),
    Double(Vec<Part>),
    Parameter(Rc<Parameter>),
    /// `$( )` or backticks.
    Substitution(Rc<List>),
    /// `<( )`, or `>( )` when `writable`.
    Process {
        list: Rc<List>,
        writable: bool,
    },
    Arithmetic(Vec<Part>),
    /// The `( ... )` of an array assignment.
    Array(Vec<Word>),
    /// What is in the brackets of a zsh glob qualifier, such as `.om[1]`.
    Qualifier(String),
}

#[derive(Debug, Default)]
pub struct Parameter {
    /// `#` for a length, `!` for an indirection, `(` for zsh flags.
    pub prefix: Option<char>,
    pub name: String,
    pub index: Option<Vec<Part>>,
    /// As written (`:-`, `##`, `//`), empty if there is none, or `?!` for one that we do not know.
    pub operator: &'static str,
    pub operands: Vec<Vec<Part>>,
    /// zsh's `$=name`: the value is split into words.
    pub splits: bool,
    /// zsh's `$~name`: the value is a glob.
    pub globs: bool,
    /// The letters of zsh's modifiers, as in `$file:t:r`.
    pub modifiers: Vec<char>,
}

#[derive(Debug)]
pub struct Redirect {
    /// The descriptor that is redirected; `None` for `{name}>`, which picks a free one.
    pub descriptor: Option<u32>,
    pub target: Redirection,
    pub span: Span,
}

#[derive(Debug)]
pub enum Redirection {
    Read(Word),
    Write(Word),
    Append(Word),
    ReadWrite(Word),
    /// `>&word` or `<&word`.
    Duplicate(Word),
    HereString(Word),
    /// Filled in when the parser reaches the end of the line.
    Heredoc(Rc<OnceCell<Word>>),
}
