//! Seeing through a terminal's colour codes, which may split a label or a credential at any place.

use memchr::{memchr_iter, memmem};

use super::{Finding, after};

/// The escape character as JSON writes it.
const IN_JSON: &str = "\\u001b";

/// Runs `find` on the text without its colour codes. The findings are ranges of the text as given.
pub fn through(text: &str, find: impl FnOnce(&str) -> Vec<Finding>) -> Vec<Finding> {
    let mut escapes: Vec<(usize, usize)> = memchr_iter(0x1b, text.as_bytes()).map(|at| (at, at + 1)).collect();
    escapes.extend(memmem::find_iter(text.as_bytes(), IN_JSON).map(|at| (at, at + IN_JSON.len())));
    if escapes.is_empty() {
        return find(text);
    }
    escapes.sort_unstable();
    let (mut plain, mut done) = (String::with_capacity(text.len()), 0);
    // For each code: where it stood in the plain text, and how many bytes had been cut by its end.
    let mut cuts = Vec::new();
    for (start, end) in escapes {
        if let (Some(kept), Some(length)) = (text.get(done..start), code_length(after(text, end))) {
            plain.push_str(kept);
            done = end + length;
            cuts.push((plain.len(), done - plain.len()));
        }
    }
    plain.push_str(after(text, done));
    let original = |at: usize| {
        let earlier = cuts.partition_point(|(place, _)| *place <= at);
        at + earlier.checked_sub(1).and_then(|last| cuts.get(last)).map_or(0, |(_, cut)| *cut)
    };
    let mut found = find(&plain);
    for Finding { range, .. } in &mut found {
        *range = original(range.start)..original(range.end.saturating_sub(1)) + 1;
    }
    found
}

/// The length of what follows the escape character in a control sequence.
fn code_length(text: &str) -> Option<usize> {
    if text.starts_with("(B") {
        return Some(2);
    }
    let rest = text.strip_prefix('[')?.trim_start_matches(|next: char| next.is_ascii_digit() || ";:?".contains(next));
    rest.starts_with(|last: char| last.is_ascii_alphabetic()).then_some(text.len() - rest.len() + 1)
}
