//! Finding credentials in text, and masking them. No regex: this runs on every tool's output.

pub mod dotenv;
mod formats;

use std::ops::Range;

use memchr::memmem;

const MARKER: &str = "[hookguard:masked:";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Finding {
    pub range: Range<usize>,
    pub kind: &'static str,
}

/// Private keys, tokens of well-known formats, and passwords in URLs.
pub fn find(text: &str) -> Vec<Finding> {
    let mut found = formats::tokens(text);
    found.extend(formats::private_keys(text));
    found.extend(formats::url_passwords(text));
    found
}

/// Replaces each finding by a marker. Where findings overlap, one marker covers them all.
pub fn mask(text: &str, mut found: Vec<Finding>) -> String {
    found.sort_by_key(|finding| finding.range.start);
    let (mut masked, mut done) = (String::with_capacity(text.len()), 0);
    for Finding { range, kind } in found {
        if range.start >= done {
            masked.extend([text.get(done..range.start).unwrap_or_default(), MARKER, kind, "]"]);
        }
        done = done.max(range.end);
    }
    masked + text.get(done..).unwrap_or_default()
}

/// A command or a program's output, fit for a reason or the log. This also masks what is assigned to a secret-looking name.
pub fn masked(text: &str) -> String {
    mask(text, [find(text), dotenv::labelled_values(text)].concat())
}

/// How many of our markers a text holds.
pub fn markers(text: &str) -> usize {
    let is_whole = |at: &usize| {
        let rest = text.get(at + MARKER.len()..).unwrap_or_default();
        rest.trim_start_matches(|next: char| next.is_ascii_lowercase() || next == '-').starts_with(']')
            && !rest.starts_with(']')
    };
    memmem::find_iter(text.as_bytes(), MARKER).filter(is_whole).count()
}

/// Whether a value is the kind that documentation and templates hold.
fn is_placeholder(value: &str) -> bool {
    const WORDS: [&str; 12] = [
        "example",
        "xxxx",
        "your_",
        "your-",
        "yourkey",
        "yourpass",
        "placeholder",
        "redacted",
        "changeme",
        "change-me",
        "change_me",
        "00000000",
    ];
    let lower = value.to_ascii_lowercase();
    WORDS.iter().any(|word| lower.contains(word))
        || ["...", "***", "${", "{{", "$(", "&lt;", MARKER].iter().any(|sign| value.contains(sign))
        || value.starts_with(['<', '{', '['])
        || value.strip_prefix('$').is_some_and(crate::syntax::bash::is_name)
}

/// Whether a value is a default or a plain word that also turns up in ordinary text.
fn is_common(value: &str) -> bool {
    const WORDS: &str = "password passwd pass pwd pw secret mysecret mypassword mypass token apikey key test testing dummy sample \
        default admin administrator root guest user username postgres postgresql mysql mariadb redis mongo mongodb minioadmin \
        localhost development production staging true false null none undefined enabled disabled required optional foo bar baz";
    let word = value.trim_end_matches(|next: char| next.is_ascii_digit() || next == '!');
    word.is_empty() && value.len() < 12
        || WORDS.split_ascii_whitespace().any(|common| common.eq_ignore_ascii_case(word))
}
