//! What the hook prints, and its exit code.

use serde_json::{Map, Value};

use crate::limits;
use crate::model::{Answer, Decision};

/// How Claude Code is told of a deny.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum DenyWith {
    /// Exit 2, with the reason on stderr
    #[default]
    Exit,
    /// The event's JSON form, on exit 0
    Json,
}

/// The default passes in silence.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Reply {
    pub stdout: String,
    pub stderr: String,
    pub code: u8,
}

impl Reply {
    /// The exit code that blocks.
    pub const BLOCK: u8 = 2;

    /// Prints an object, unless it is empty, and exits with 0.
    pub(super) fn json(object: Map<String, Value>) -> Self {
        if object.is_empty() {
            return Self::default();
        }
        Self { stdout: format!("{}\n", Value::Object(object)), ..Self::default() }
    }

    /// Prints all of an answer's texts on stderr, and blocks by the exit code if it denies.
    pub(super) fn plain(answer: &Answer) -> Self {
        let texts = std::iter::once(&answer.reason).chain(&answer.context).chain(&answer.messages);
        Self {
            stdout: String::new(),
            stderr: texts.filter(|text| !text.is_empty()).map(|text| format!("{text}\n")).collect(),
            code: if answer.decision == Some(Decision::Deny) { Self::BLOCK } else { 0 },
        }
    }
}

/// Joins texts within Claude Code's limit, which counts UTF-16 units. Long texts are cut, so that short ones
/// arrive whole.
pub(super) fn joined(texts: &[String]) -> String {
    const CUT: &str = "\n[cut by hookguard]";
    let length = |text: &str| text.encode_utf16().count();
    let mut lengths: Vec<usize> = texts.iter().map(|text| length(text)).collect();
    lengths.sort_unstable();
    let mut room = limits::CONTEXT_CHARS.saturating_sub(texts.len() - 1);
    let mut shares = (1..=texts.len()).rev().zip(lengths);
    let longest = shares.find_map(|(left, length)| {
        let share = room / left;
        room = room.saturating_sub(length);
        (length > share).then_some(share)
    });
    let fit = |text: &String| match longest.filter(|longest| length(text) > *longest) {
        None => text.clone(),
        Some(longest) => {
            let mut used = 0;
            let fits = |next: &char| {
                used += next.len_utf16();
                used + CUT.len() <= longest
            };
            text.chars().take_while(fits).chain(CUT.chars()).take(longest).collect()
        }
    };
    texts.iter().map(fit).collect::<Vec<_>>().join("\n")
}
