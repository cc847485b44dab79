//! Text as far as it can be known, and where it came from.

use std::ops::BitOr;
use std::rc::Rc;

use super::filter::Found;
use crate::syntax::{Span, UNKNOWN};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Marks(u8);

impl Marks {
    /// On unknown text, no mark means a local program's output.
    pub const NONE: Self = Self(0);
    pub const NETWORK: Self = Self(1);
    pub const DECODED: Self = Self(2);
    /// An unset variable, or text that was changed in a way we do not follow.
    pub const OPAQUE: Self = Self(4);
    /// The contents of a file on disk.
    pub const FILE: Self = Self(8);
    /// Likely, but not certain enough to approve a call on.
    pub const GUESSED: Self = Self(16);
    /// The value of an environment variable that may be private.
    pub const ENVIRONMENT: Self = Self(32);
    /// Names of files, which are a local program's output even where we know them.
    pub const LISTED: Self = Self(64);

    pub fn any(self, of: Self) -> bool {
        self.0 & of.0 != 0
    }

    pub fn only(self, these: Self) -> Self {
        Self(self.0 & these.0)
    }

    pub fn without(self, these: Self) -> Self {
        Self(self.0 & !these.0)
    }
}

impl BitOr for Marks {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Flow {
    pub marks: Marks,
    /// The read effects whose data this carries, by index, in order.
    pub reads: Vec<usize>,
    /// What the unknown text names, when it is the output of `find` or its kin.
    pub found: Vec<Rc<Found>>,
}

impl Flow {
    pub fn marked(marks: Marks) -> Self {
        Self { marks, ..Self::default() }
    }

    pub fn merge(&mut self, other: &Self) {
        self.marks = self.marks | other.marks;
        let in_order = self.reads.last() < other.reads.first();
        self.reads.extend(&other.reads);
        if !in_order && !other.reads.is_empty() {
            self.reads.sort();
            self.reads.dedup();
        }
        for found in &other.found {
            if !self.found.contains(found) {
                self.found.push(Rc::clone(found));
            }
        }
    }

    pub fn of_all<'v>(values: impl IntoIterator<Item = &'v Value>) -> Self {
        let mut flow = Self::default();
        values.into_iter().for_each(|value| flow.merge(&value.flow));
        flow
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Value {
    /// Each stretch that cannot be known is one [`UNKNOWN`].
    pub text: String,
    pub flow: Flow,
    /// The word in the call that this came from.
    pub span: Option<Span>,
    /// The glob that this came from.
    pub glob: Option<Rc<str>>,
}

impl Value {
    pub fn new(text: impl Into<String>) -> Self {
        Self { text: text.into(), ..Self::default() }
    }

    pub fn unknown(flow: Flow) -> Self {
        Self { flow, ..Self::new(UNKNOWN) }
    }

    pub fn opaque() -> Self {
        Self::unknown(Flow::marked(Marks::OPAQUE))
    }

    pub fn guessed(text: impl Into<String>) -> Self {
        Self::new(text).marked(Marks::GUESSED)
    }

    pub fn marked(mut self, marks: Marks) -> Self {
        self.flow.marks = self.flow.marks | marks;
        self
    }

    /// Other text with the same origin.
    pub fn with_text(&self, text: impl Into<String>) -> Self {
        Self { text: text.into(), flow: self.flow.clone(), span: self.span, glob: self.glob.clone() }
    }

    /// Unknown text made from this.
    pub fn obscured(&self) -> Self {
        let marks = if self.is_blank() || self.flow.marks.any(Marks::LISTED) { Marks::NONE } else { Marks::OPAQUE };
        Self::unknown(Flow { found: Vec::new(), ..self.flow.clone() }).marked(marks)
    }

    pub fn is_known(&self) -> bool {
        !self.text.contains(UNKNOWN)
    }

    /// Whether it shows nothing but unknown text and spaces.
    pub fn is_blank(&self) -> bool {
        self.text.chars().all(|next| next == UNKNOWN || next.is_whitespace())
    }

    pub fn append(&mut self, other: &Self) {
        if self.text.is_empty() {
            (self.span, self.glob) = (other.span, other.glob.clone());
        }
        self.text.push_str(&other.text);
        self.flow.merge(&other.flow);
    }

    pub fn joined<'v>(values: impl IntoIterator<Item = &'v Value>, separator: &str) -> Self {
        let mut joined = Self::default();
        for (index, value) in values.into_iter().enumerate() {
            if index > 0 {
                joined.text.push_str(separator);
            }
            joined.append(value);
        }
        joined
    }

    /// One value that stands for any of several.
    pub fn either(choices: &[Value]) -> Self {
        let Some(longest) = choices.iter().max_by_key(|choice| choice.text.len()) else {
            return Self::default();
        };
        let mut flow = Flow::of_all(choices);
        if choices.iter().all(|choice| longest.text.starts_with(&choice.text)) {
            let differ = choices.iter().any(|choice| choice.text.len() != longest.text.len());
            return Self { flow, ..longest.clone() }.marked(if differ { Marks::GUESSED } else { Marks::NONE });
        }
        if !choices.iter().all(Self::is_blank) {
            flow.marks = flow.marks | Marks::OPAQUE;
        }
        Self::unknown(flow)
    }
}
