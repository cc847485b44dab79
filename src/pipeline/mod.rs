//! An event and a policy to an answer. The hook, `explain`, `test`, `check` and `replay` all go through here.

mod checkpoint;
mod decide;
mod hook;
mod plan;
mod reason;
mod redact;
mod run;
mod save;

pub use checkpoint::item_name;
pub use hook::respond;
pub use reason::{excerpt, printable};
pub use redact::Redaction;
use thiserror::Error;

use crate::analysis;
use crate::analysis::EffectsError;
use crate::engine;
use crate::event::{Decision, Event, EventError};
use crate::evidence::Evidence;
use crate::host::Site;
use crate::model::Effects;
use crate::pattern::PatternError;
use crate::policy::{Policy, PolicyError, Rule};
use crate::reply::Answer;

#[derive(Debug, Error)]
pub enum Failure {
    #[error(transparent)]
    Event(#[from] EventError),
    #[error(transparent)]
    Effects(#[from] EffectsError),
    #[error("the policy is broken: {0}")]
    Policy(#[from] PolicyError),
    #[error("the policy is broken: {0}")]
    Pattern(#[from] PatternError),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    /// Programs are run and files are saved.
    Live,
    /// Nothing is run or saved.
    Trial,
}

/// A call's effects, and the rules that could match them.
pub fn prepare<'p>(
    policy: &'p Policy,
    event: &Event,
    evidence: &Evidence,
) -> Result<(Effects, Vec<&'p Rule>), Failure> {
    let site = evidence.site;
    event.check()?;
    if event.kind.is_some_and(|kind| kind.guards_tool()) {
        let effects = analysis::effects(event, site, &policy.wrappers)?;
        let rules = policy.rules_for(event, Some(&effects), site)?;
        return Ok((effects, rules));
    }
    // Once a tool has run, a command that cannot be followed must not keep its output from being masked.
    let rules = policy.rules_for(event, None, site)?;
    let effects = rules
        .iter()
        .any(|rule| engine::needs_effects(rule, event))
        .then(|| analysis::effects(event, site, &policy.wrappers).ok());
    Ok((effects.flatten().unwrap_or_else(|| analysis::unexamined(site)), rules))
}

/// Never fails: what cannot be judged gets the answer for a failure.
pub fn answer(policy: &Policy, event: &Event, evidence: &Evidence, mode: Mode) -> Answer {
    match decide::plan(policy, event, evidence) {
        Ok(plan) if mode == Mode::Live => plan.commit(evidence.site),
        Ok(plan) => plan.answer,
        Err(failure) => Answer::failure(event.kind, &failure.to_string()),
    }
}

/// The rules that would mask the output of `event`, for output that no event carries.
pub fn redaction<'p>(policy: &'p Policy, event: &'p Event, site: &Site) -> Result<Redaction<'p>, Failure> {
    Ok(decide::plan(policy, event, &Evidence::new(site))?.redaction)
}

fn add_once(list: &mut Vec<String>, items: impl IntoIterator<Item = String>) {
    for item in items {
        if !list.contains(&item) {
            list.push(item);
        }
    }
}

impl Answer {
    /// Keeps the stricter decision. Having none is stricter than approving.
    fn combine(&mut self, other: Self) {
        let rank = |decision: Option<Decision>| (decision != Some(Decision::Allow), decision);
        if rank(other.decision) > rank(self.decision) {
            (self.decision, self.reason) = (other.decision, other.reason);
        }
        add_once(&mut self.context, other.context);
        add_once(&mut self.messages, other.messages);
        add_once(&mut self.rules, other.rules);
    }

    /// Adds a restriction that only running a program, or making a backup, could show.
    fn restrict(&mut self, decision: Decision, reason: String) {
        if self.decision == Some(decision) {
            self.reason = format!("{}\n\n{reason}", self.reason);
        } else if self.decision < Some(decision) {
            (self.decision, self.reason) = (Some(decision), reason);
        }
    }
}
