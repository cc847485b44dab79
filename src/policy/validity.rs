//! Refusing rules that can never fire, or that ask for what their event cannot do.

use super::document::{Checked, Node};
use super::rule::{Rule, Test};
use crate::event::{Block, Decision, EventKind};
use crate::pattern::{Matcher, PatternError};

/// A key, which events take it, and what to do on the others.
type Limit = (&'static str, fn(&EventKind) -> bool, &'static str);

const LIMITS: [Limit; 10] = [
    ("if", EventKind::has_tool, "select with `matcher` or `with.field` on this event"),
    ("unless", EventKind::has_tool, "select with `without.field` on this event"),
    ("context", |kind| kind.context, "use `message` to tell the user"),
    ("message", |kind| kind.json, "remove it"),
    ("backup", EventKind::guards_tool, "remove `event`"),
    ("checkpoint", EventKind::guards_tool, "remove `event`"),
    ("rewrite", EventKind::takes_new_input, "remove `event`"),
    ("set", EventKind::takes_new_input, "remove `event`"),
    ("redact", EventKind::takes_new_output, "write `event = \"PostToolUse\"`"),
    ("repeat", |kind| kind.block == Block::KeepsWorking, "it is for Stop and SubagentStop"),
];

pub fn check(rule: &Rule, table: Node) -> Checked<()> {
    let flaw = |key: &str, problem: String, fix: &str| {
        Err(table.get(key).unwrap_or(table).flaw(PatternError::new(problem).fix(fix)))
    };
    // Of the two default events, it is enough that the first takes a key.
    let events = rule.events.iter().take(if table.get("event").is_some() { usize::MAX } else { 1 });
    for key in ["event", "matcher", "if", "redact"] {
        if table.get(key).is_some_and(|node| node.items().next().is_none()) {
            return flaw(key, format!("`{key}` is an empty list, which nothing matches"), "fill it in or remove it");
        }
    }
    for kind in events {
        if let Some((key, _, fix)) = LIMITS.iter().find(|(key, takes, _)| !takes(kind) && table.get(key).is_some()) {
            return flaw(key, format!("{} does not take `{key}`", kind.name), fix);
        }
        for matcher in &rule.matchers {
            matcher.check(kind).map_err(|error| table.get("matcher").unwrap_or(table).flaw(error))?;
        }
        if let Some(decision) =
            rule.decision.filter(|decision| table.get("decision").is_some() && !kind.decisions.contains(decision))
        {
            let taken: Vec<&str> = kind.decisions.iter().map(|decision| decision.name()).collect();
            let fix = if taken.is_empty() {
                "it cannot block; use `message` or `context`".to_owned()
            } else {
                format!("it takes {}", taken.join(", "))
            };
            return flaw("decision", format!("{} cannot take the decision `{}`", kind.name, decision.name()), &fix);
        }
        let fits = |test: &Test| match test {
            Test::Disarms => kind.name == "ConfigChange" || kind.has_tool(),
            Test::Secret => kind.has_tool() || kind.echoes_prompt(),
            _ => kind.has_tool() || !(test.needs_effect() || matches!(test, Test::Masked)),
        };
        if let Some(condition) = rule.conditions.iter().find(|condition| !fits(&condition.test)) {
            let side = condition.key.split('.').next().unwrap_or_default();
            return flaw(
                side,
                format!("`{}` means nothing on {}", condition.key, kind.name),
                "remove it, or change `event`",
            );
        }
        if rule.run.as_ref().is_some_and(|run| run.takes_file())
            && !kind.has_tool()
            && !matches!(kind.name, "FileChanged" | "ConfigChange" | "InstructionsLoaded")
        {
            return flaw("run", format!("{} has no file for `{{file}}`", kind.name), "use `event = \"PostToolUse\"`");
        }
    }
    if !rule.acts() {
        return flaw(
            "",
            format!("the rule `{}` does nothing", rule.id),
            "give it a `decision`, or `context`, `message`, `backup`, `checkpoint`, `rewrite`, `set`, `redact` or `run`",
        );
    }
    if table.get("timeout").is_some() && rule.run.is_none() {
        return flaw(
            "timeout",
            "`timeout` belongs to `run`".to_owned(),
            "for the tool's own timeout, write `set = { timeout = 60000 }`",
        );
    }
    if rule.run.is_some() && rule.decision == Some(Decision::Allow) {
        return flaw(
            "decision",
            "with `run`, the decision is what a failure means, so it cannot be `allow`".to_owned(),
            "remove it, or use `ask`",
        );
    }
    contradiction(rule, table).map_or(Ok(()), |(key, problem)| {
        flaw(key, format!("the rule can never fire: {problem}"), "remove one of the two")
    })
}

fn contradiction(rule: &Rule, table: Node) -> Option<(&'static str, String)> {
    let excluded = |tool: &String| rule.patterns.iter().all(|pattern| !pattern.could_match_tool(tool));
    let disjoint = |matcher: &Matcher| matches!(matcher, Matcher::Names(names) if names.iter().all(excluded));
    if !rule.patterns.is_empty() && !rule.matchers.is_empty() && rule.matchers.iter().all(disjoint) {
        return Some(("matcher", "no tool that `matcher` names can match its `if`".to_owned()));
    }
    if !rule.patterns.is_empty()
        && rule.patterns.iter().all(|pattern| rule.unless.iter().any(|excuse| excuse.text == pattern.text))
    {
        return Some(("unless", "`unless` excuses everything in `if`".to_owned()));
    }
    let (with, without) = (table.get("with")?, table.get("without")?);
    let (name, _) =
        with.entries().find(|(name, value)| without.get(name).is_some_and(|other| other.json() == value.json()))?;
    Some(("without", format!("`with.{name}` and `without.{name}` are the same")))
}
