//! An event and a policy to an answer. The hook, `explain`, `test`, `check` and `replay` all go through here.

mod hook;
mod reason;
mod redact;
mod run;
mod save;

pub use hook::respond;
pub use reason::{excerpt, printable};
use thiserror::Error;

use crate::analysis;
use crate::analysis::EffectsError;
use crate::client::protected;
use crate::engine::{self, EngineError, Judge, Verdict};
use crate::event::{Block, Decision, Event, EventError, PRE_TOOL_USE};
use crate::evidence::Evidence;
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
    Engine(#[from] EngineError),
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
    judge(policy, event, evidence, mode, true)
        .unwrap_or_else(|failure| Answer::failure(event.kind, &failure.to_string()))
}

/// Replaces a decision that the client would ignore, running the call, by the next one that it honours.
fn make_binding(answer: &mut Answer, judge: &Judge) {
    let site = judge.evidence.site;
    let is_attended = || match site.host.variable("CLAUDE_CODE_SESSION_ATTENDED") {
        Some(value) => value != "0",
        None => site.host.variable("CLAUDE_CODE_ENTRYPOINT").as_deref() == Some("cli"),
    };
    if answer.decision == Some(Decision::Defer) && is_attended() {
        answer.decision = Some(Decision::Ask);
    }
    if answer.decision == Some(Decision::Ask) && protected::drops_ask(judge.event, judge.effects, site) {
        answer.decision = Some(Decision::Deny);
        answer.reason.push_str(
            "\nThis is refused, not asked, because in this permission mode the client would skip the question.",
        );
    }
}

fn judge(policy: &Policy, event: &Event, evidence: &Evidence, mode: Mode, may_change: bool) -> Result<Answer, Failure> {
    let (effects, rules) = prepare(policy, event, evidence)?;
    let judge = Judge::new(event, &effects, evidence);
    let verdict = judge.verdict(&rules)?;
    let mut answer = first_answer(&judge, &verdict);
    make_binding(&mut answer, &judge);
    let goes_ahead = |answer: &Answer| {
        answer.decision != Some(Decision::Deny) || event.kind.is_some_and(|kind| kind.block != Block::Stops)
    };

    if let Some(input) = judge.changed_input(&verdict.matches).filter(|_| may_change && goes_ahead(&answer)) {
        let mut changed = event.clone();
        changed.fields.insert("tool_input".to_owned(), input.clone());
        // The changed call is the one that will happen, so programs and backups are for it.
        let restricted = matches!(answer.decision, Some(Decision::Defer));
        answer.combine(self::judge(policy, &changed, evidence, if restricted { Mode::Trial } else { mode }, false)?);
        make_binding(&mut answer, &judge);
        answer.input = Some(input).filter(|_| answer.decision < Some(Decision::Defer));
        return Ok(answer);
    }
    // The client also sends PermissionRequest for a call that we asked about, and an approval there would answer for the user.
    if answer.decision == Some(Decision::Allow) && event.name() == "PermissionRequest" {
        let before =
            self::judge(policy, &Event { kind: Some(PRE_TOOL_USE), ..event.clone() }, evidence, Mode::Trial, false)?;
        if before.decision > Some(Decision::Allow) {
            return Ok(Answer::default());
        }
    }
    answer.output = redact::output(&judge, &verdict.matches, &mut answer.rules)?;
    if mode == Mode::Live && goes_ahead(&answer) {
        run::programs(&judge, &verdict.matches, &mut answer);
        make_binding(&mut answer, &judge);
    }
    if mode == Mode::Live && answer.decision < Some(Decision::Defer) {
        save::backups(&judge, &verdict.matches, &mut answer);
        make_binding(&mut answer, &judge);
    }
    answer.conceals_prompt =
        answer.decision == Some(Decision::Deny) && reason::prompt_is_secret(&judge, &verdict.matches);
    Ok(answer)
}

fn first_answer(judge: &Judge, verdict: &Verdict) -> Answer {
    let mut answer =
        Answer { decision: verdict.decision, reason: reason::of_verdict(judge, verdict), ..Answer::default() };
    let keeps_working = judge.event.kind.is_some_and(|kind| kind.block == Block::KeepsWorking);
    let mut rules: Vec<&Rule> = verdict.matches.iter().map(|found| found.rule).collect();
    rules.dedup_by(|a, b| std::ptr::eq(*a, *b));
    for rule in rules {
        // On Stop, context alone sends the model back, so a gate's context waits for the gate to fail.
        let context = rule.context.clone().filter(|_| !(keeps_working && rule.run.is_some()));
        if rule.verdict().is_some()
            || context.is_some()
            || rule.message.is_some()
            || rule.rewrite.is_some()
            || !rule.set.is_empty()
        {
            add_once(&mut answer.rules, [rule.id.clone()]);
        }
        add_once(&mut answer.context, context);
        add_once(&mut answer.messages, rule.message.clone());
    }
    answer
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
