//! `hookguard log --summary`: what the guard did, for a person.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::output::{FAINT, HEADING, Output, counted, paint};
use crate::model::Decision;
use crate::pipeline::{override_heading, printable};
use crate::state::log::{Entry, PERMIT};

/// How many rules each list names.
const NAMED: usize = 5;

#[derive(Serialize)]
pub struct Summary<'e> {
    denied: usize,
    asked: usize,
    approved: usize,
    backups: usize,
    masked: usize,
    permits: usize,
    failures: usize,
    asks_most: Vec<Tally<'e>>,
    denies_most: Vec<Tally<'e>>,
    observed: Vec<Tally<'e>>,
}

#[derive(Serialize)]
struct Tally<'e> {
    rule: &'e str,
    count: usize,
    /// The latest call.
    example: &'e str,
    r#override: String,
}

/// The commonest rules first.
fn tally<'e>(hits: impl Iterator<Item = (&'e String, &'e Entry)>) -> Vec<Tally<'e>> {
    let mut by_rule = BTreeMap::<&str, Tally>::new();
    for (rule, entry) in hits {
        let new = || Tally { rule, count: 0, example: "", r#override: override_heading(rule) };
        let tally = by_rule.entry(rule).or_insert_with(new);
        tally.count += 1;
        tally.example = if entry.matched.is_empty() { &entry.call } else { &entry.matched };
    }
    let mut all: Vec<Tally> = by_rule.into_values().collect();
    all.sort_by_key(|tally| std::cmp::Reverse(tally.count));
    all
}

impl<'e> Summary<'e> {
    pub fn of(entries: &'e [Entry]) -> Self {
        let with = |decision: Decision| entries.iter().filter(move |entry| entry.decision == decision.name());
        let deciding = |entry: &'e Entry| entry.deciding_rules().iter().map(move |rule| (rule, entry));
        let observing = |entry: &'e Entry| entry.observed.iter().map(move |observation| (&observation.rule, entry));
        let backups: BTreeSet<&String> =
            entries.iter().map(|entry| &entry.backup).filter(|id| !id.is_empty()).collect();
        Self {
            denied: with(Decision::Deny).filter(|entry| entry.error.is_empty()).count(),
            asked: with(Decision::Ask).chain(with(Decision::Defer)).count(),
            approved: with(Decision::Allow).count(),
            backups: backups.len(),
            masked: entries.iter().filter(|entry| entry.masked).count(),
            permits: entries
                .iter()
                .filter(|entry| entry.event == PERMIT && entry.call.starts_with("permitted"))
                .count(),
            failures: entries.iter().filter(|entry| !entry.error.is_empty()).count(),
            asks_most: tally(with(Decision::Ask).chain(with(Decision::Defer)).flat_map(deciding)),
            denies_most: tally(with(Decision::Deny).flat_map(deciding)),
            observed: tally(entries.iter().flat_map(observing)),
        }
    }

    pub fn print(&self, period: &str, out: &Output) {
        let deeds = [
            (self.denied, format!("stopped {}", counted(self.denied, "call"))),
            (self.asked, format!("asked you about {}", counted(self.asked, "call"))),
            (self.approved, format!("approved {} for you", counted(self.approved, "call"))),
            (self.backups, format!("kept {} (hookguard restore)", counted(self.backups, "backup"))),
            (self.masked, format!("masked credentials in {}", counted(self.masked, "output"))),
            (self.permits, format!("was given {}", counted(self.permits, "permit"))),
            (self.failures, format!("could not judge {} (hookguard log)", counted(self.failures, "event"))),
        ];
        if deeds.iter().all(|(count, _)| *count == 0) {
            out.line(format!("{period}, hookguard had nothing to stop, save or mask."));
        } else {
            out.line(paint(HEADING, format!("{period}, hookguard")));
            deeds.iter().filter(|(count, _)| *count > 0).for_each(|(_, deed)| out.line(format!("  {deed}")));
        }
        let lists = [
            ("Rules that asked most", &self.asks_most, "decision = \"off\"    # or: unless = \"Bash(...)\""),
            ("Rules that denied most", &self.denies_most, "decision = \"off\"    # or, before a tool call: \"ask\""),
            ("Observed rules that would have acted", &self.observed, "observe = false"),
        ];
        for (heading, tallies, setting) in lists.into_iter().filter(|(_, tallies, _)| !tallies.is_empty()) {
            out.line(format!("\n{}", paint(HEADING, heading)));
            for tally in tallies.iter().take(NAMED) {
                let example: String = tally.example.chars().take(100).collect();
                out.line(format!(
                    "{:>6}  {}  {}",
                    tally.count,
                    printable(tally.rule),
                    paint(FAINT, printable(&example))
                ));
                out.line(format!("          {}\n          {setting}", tally.r#override));
            }
        }
    }
}
