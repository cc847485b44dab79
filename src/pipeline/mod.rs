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

use crate::analysis::{self, EffectsError};
use crate::engine;
use crate::evidence::Evidence;
use crate::host::Site;
use crate::model::{Answer, Decision, Effects, Request};
use crate::policy::{Policy, PolicyError, Rule};
use crate::problem::PatternError;

#[derive(Debug, Error)]
pub enum Failure {
    #[error("{0}")]
    Request(String),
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
    request: &Request,
    evidence: &Evidence,
) -> Result<(Effects, Vec<&'p Rule>), Failure> {
    let site = evidence.site;
    if let Some(fault) = &request.fault {
        return Err(Failure::Request(fault.clone()));
    }
    if request.kind.is_some_and(|kind| kind.guards_tool()) {
        let effects = analysis::effects(request, site, &policy.additions)?;
        let rules = policy.rules_for(request, Some(&effects), site)?;
        return Ok((effects, rules));
    }
    // Once a tool has run, a command that cannot be followed must not keep its output from being masked.
    let rules = policy.rules_for(request, None, site)?;
    let effects = rules
        .iter()
        .any(|rule| engine::needs_effects(rule, request))
        .then(|| analysis::effects(request, site, &policy.additions).ok());
    Ok((effects.flatten().unwrap_or_else(|| analysis::unexamined(site)), rules))
}

/// Never fails: what cannot be judged gets the answer for a failure.
pub fn answer(policy: &Policy, request: &Request, evidence: &Evidence, mode: Mode) -> Answer {
    match decide::plan(policy, request, evidence) {
        Ok(plan) if mode == Mode::Live => plan.commit(evidence.site),
        Ok(plan) => plan.answer,
        Err(failure) => Answer::failure(request.kind, &failure.to_string()),
    }
}

/// The rules that would mask the output of `event`, for output that no event carries.
pub fn redaction<'p>(policy: &'p Policy, request: &'p Request, site: &Site) -> Result<Redaction<'p>, Failure> {
    Ok(decide::plan(policy, request, &Evidence::new(site))?.redaction)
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
