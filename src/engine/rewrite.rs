//! `rewrite` and `set`: the input that a call gets instead.

use serde_json::Value;

use super::{Judge, Match};
use crate::model::Command;
use crate::policy::Rewrite;
use crate::syntax::Span;

/// Where a command's leading words stand in the call, if they are `from`, written out, and safe to replace there.
pub fn span(rewrite: &Rewrite, command: &Command, source: &str) -> Option<Span> {
    let words =
        command.arguments.words.get(..rewrite.from.len()).filter(|_| !command.remote && !command.name.is_empty())?;
    let mut spans = Vec::<Span>::new();
    for (word, wanted) in words.iter().zip(&rewrite.from) {
        let span = word.span.filter(|_| word.text == *wanted)?;
        let gap = spans.last().map_or(Some(""), |last| source.get(last.end..span.start))?;
        let is_literal = shell_words::split(span.of(source)).is_ok_and(|written| written == [wanted.as_str()]);
        (is_literal && gap.replace("\\\n", "").trim().is_empty()).then_some(())?;
        spans.push(span);
    }
    let whole = Span::new(spans.first()?.start, spans.last()?.end);
    // In `python -m pip`, `pip` is a module's name. In `uv run python`, the rewrite to `uv run python` has been made.
    let before = source.get(..whole.start)?;
    let is_module = before.trim_end().ends_with(" -m");
    let is_done = rewrite.to.match_indices(whole.of(source)).any(|(at, _)| {
        let (head, tail) = rewrite.to.split_at_checked(at).unwrap_or_default();
        before.ends_with(head)
            && source.get(whole.start..).is_some_and(|rest| {
                rest.strip_prefix(tail).is_some_and(|after| !after.starts_with(|next: char| next.is_alphanumeric()))
            })
    });
    // Inside another shell's quoted code, quotes and dollar signs of our own would change what the outer shell reads.
    let is_plain = command.parent.is_none() || !rewrite.to.contains(['\'', '"', '$', '`', '\\']);
    (!is_module && !is_done && is_plain).then_some(whole)
}

impl Judge<'_> {
    /// The tool's whole input after the matching rules' changes, if they change anything.
    pub fn changed_input(&self, matches: &[Match]) -> Option<Value> {
        let changing = || matches.iter().filter(|found| found.rule.rewrite.is_some() || !found.rule.set.is_empty());
        changing().next().filter(|_| self.event.kind.is_some_and(|kind| kind.takes_new_input()))?;
        let original = self.event.fields.get("tool_input")?;
        let mut input = original.as_object()?.clone();
        let source = self.line.source;
        let edit = |found: &Match<'_>| {
            let rewrite = found.rule.rewrite.as_ref()?;
            Some((span(rewrite, self.effects.command_of(found.effect)?, source)?, rewrite.to.clone()))
        };
        let mut edits: Vec<(Span, String)> = changing().filter_map(edit).collect();
        // Of two rewrites in one place the longer wins, and of two values for one field the greater, whatever the order of the rules.
        edits.sort_by(|(a, to_a), (b, to_b)| (a.start, b.end, to_a).cmp(&(b.start, a.end, to_b)));
        let (mut command, mut done) = (String::new(), 0);
        for (span, to) in &edits {
            if let Some(between) = source.get(done..span.start) {
                command.extend([between, to]);
                done = span.end;
            }
        }
        if !edits.is_empty() {
            input.insert("command".to_owned(), (command + source.get(done..)?).into());
        }
        let mut settings: Vec<(&String, &Value)> = changing().flat_map(|found| &found.rule.set).collect();
        settings.sort_by_cached_key(|(key, value)| (*key, value.as_i64(), value.to_string()));
        input.extend(settings.into_iter().map(|(key, value)| (key.clone(), value.clone())));
        Some(Value::Object(input)).filter(|input| input != original)
    }
}
