//! `rewrite` and `set`: the input that a call gets instead.

use serde_json::Value;

use super::{Judge, Match};
use crate::agent;

impl Judge<'_> {
    /// The tool's whole input after the matching rules' changes, if they change anything.
    pub fn changed_input(&self, matches: &[Match]) -> Option<Value> {
        if !self.request.kind?.takes_new_input() || !matches.iter().any(|found| found.rule.changes_input()) {
            return None;
        }
        let original = &self.request.call.as_ref()?.input;
        let mut input = original.as_object()?.clone();
        if let Some(command) = self.rewritten_command(matches) {
            input = agent::with_command(input, command);
        }
        // Of two values for one field the greater wins, whatever the order of the rules.
        let mut settings: Vec<&(String, Value)> = matches.iter().flat_map(|found| &found.rule.set).collect();
        settings.retain(|(key, _)| self.request.sender.takes_field(key));
        settings.sort_by_cached_key(|(key, value)| (key, value.as_i64(), value.to_string()));
        input.extend(settings.into_iter().cloned());
        Some(Value::Object(input)).filter(|input| input != original)
    }

    fn rewritten_command(&self, matches: &[Match]) -> Option<String> {
        let source = self.line.source;
        let mut edits = Vec::new();
        for found in matches {
            if let Some(rewrite) = &found.rule.rewrite
                && let Some(command) = self.effects.command_of(found.effect)
                && let Some(span) = rewrite.span(command, source)
            {
                edits.push((span, rewrite.to.as_str()));
            }
        }
        if edits.is_empty() {
            return None;
        }
        // Of two rewrites in one place the longer wins, whatever the order of the rules.
        edits.sort_by_key(|(span, to)| (span.start, std::cmp::Reverse(span.end), *to));
        let (mut command, mut done) = (String::new(), 0);
        for (span, to) in edits {
            if let Some(between) = source.get(done..span.start) {
                command.extend([between, to]);
                done = span.end;
            }
        }
        Some(command + source.get(done..)?)
    }
}
