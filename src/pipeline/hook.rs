//! What only the hook does: load the policy for the event, cope with a broken one, report on health, and log.

use super::{Mode, answer, checkpoint, excerpt};
use crate::analysis;
use crate::client::settings::Settings;
use crate::client::{health, output};
use crate::event::{Decision, Event, EventKind};
use crate::evidence::Evidence;
use crate::host::{Host, Site};
use crate::model::{Access, Action};
use crate::policy::{Logging, Policy, PolicyErrors};
use crate::reply::Answer;
use crate::state::log;

pub fn respond(host: &dyn Host, policy_file: Option<String>, event: &Event, mode: Mode) -> Answer {
    if event.kind.is_none() {
        return Answer::default();
    }
    let site = Site::new(host, event.text("cwd"), policy_file);
    let (answer, logging) = match Policy::load(&site) {
        Ok(policy) => {
            let mut answer = answer(&policy, event, &Evidence::new(&site), mode);
            if event.name() == "SessionStart" {
                answer.messages.extend(health_notes(&policy, &site));
                if mode == Mode::Live {
                    answer.messages.extend(mask_failures(&policy, &site));
                    if policy.rules().is_ok_and(|rules| rules.iter().any(|rule| rule.checkpoint)) {
                        checkpoint::prepare(&site);
                    }
                }
            }
            let logging = policy.logging;
            // The process is about to exit, and freeing many rules one by one would only delay that.
            if mode == Mode::Live {
                std::mem::forget(policy);
            }
            (answer, logging)
        }
        Err(errors) => (under_broken_policy(&errors, event, &site), Logging::default()),
    };
    let acted = !answer.rules.is_empty() || answer.failure.is_some();
    if mode == Mode::Live && (logging == Logging::All || (logging == Logging::Acted && acted)) {
        // A log that cannot be written never changes a verdict.
        let _ = log::append(&site, &entry(event, &answer, &site));
    }
    answer
}

fn under_broken_policy(errors: &PolicyErrors, event: &Event, site: &Site) -> Answer {
    let mut answer = Answer::failure(event.kind, &format!("the policy is broken: {errors}"));
    if event.kind.is_some_and(|kind| kind.guards_tool()) && event.check().is_ok() && only_touches(errors, event, site) {
        answer.decision = Some(Decision::Ask);
        answer.reason = format!("hookguard's policy is broken, and this call may mend it: {errors}");
    }
    answer.conceals_prompt = event.text("prompt").is_some_and(|prompt| !crate::secret::find(prompt).is_empty());
    answer
}

/// Whether a call reads or edits a broken file, and does nothing else.
fn only_touches(errors: &PolicyErrors, event: &Event, site: &Site) -> bool {
    let Ok(effects) = analysis::effects(event, site, &[]) else { return false };
    let broken: Vec<String> = errors.0.iter().flat_map(|error| site.spellings(&error.file)).collect();
    let is_harmless = |action: &Action| match action {
        Action::Touch(target) => {
            target.access != Access::Delete
                && target.paths.iter().all(|path| broken.iter().any(|file| *file == site.platform.fold(path)))
        }
        Action::Connect(_) => false,
        _ => true,
    };
    let is_plain = |command: &crate::model::Command| {
        command.is_certain()
            && !command.altered
            && (command.described || matches!(command.name.as_str(), "sed" | "tee"))
    };
    effects.list.iter().any(|effect| effect.target().is_some())
        && effects.list.iter().all(|effect| is_harmless(&effect.action))
        && effects.commands.iter().all(is_plain)
        && event.tool().is_some_and(crate::event::tools::is_built_in)
}

/// If the policy redacts, has the session's shell do so for commands that fail. Returns a note if it cannot.
fn mask_failures(policy: &Policy, site: &Site) -> Option<String> {
    let after_tool = Event { kind: EventKind::named("PostToolUse"), fields: Default::default() };
    policy.rules_for(&after_tool, None, site).ok()?.iter().find(|rule| rule.redact.is_some())?;
    let error = output::install_trap(site).err()?;
    Some(format!("hookguard: the output of commands that fail will not be masked in this session: {error}"))
}

/// What the user should hear at the start of a session. Nothing, if all is well.
fn health_notes(policy: &Policy, site: &Site) -> Vec<String> {
    let mut notes: Vec<String> = policy.skipped.iter().map(|skipped| format!("hookguard: {skipped}")).collect();
    if policy.wants_trust() {
        notes.push("hookguard: if you trust this project's policy, run `hookguard trust` in a terminal.".to_owned());
    }
    let settings = Settings::all(site);
    let live = health::live_hooks(&settings, site);
    let missing = health::unregistered(&live, &policy.events().unwrap_or_default());
    // With no registration in sight, the hook was started in some other way, and we cannot tell for which events.
    if !live.is_empty() && !missing.is_empty() {
        notes.push(format!(
            "hookguard: the policy has rules for events that are not registered: {}. Run `hookguard init`.",
            missing.join(", ")
        ));
    }
    notes
}

fn entry(event: &Event, answer: &Answer, site: &Site) -> log::Entry {
    let text = |field: &str| excerpt(event.text(field).unwrap_or_default(), 200);
    log::Entry {
        tool: text("tool_name"),
        decision: answer.decision.map_or("none", Decision::name).to_owned(),
        rules: answer.rules.clone(),
        session: text("session_id"),
        call: super::reason::masked_subject(event, site, 2000),
        error: excerpt(answer.failure.as_deref().unwrap_or_default(), 500),
        backup: answer.backup.clone().unwrap_or_default(),
        ..log::Entry::new(event.name(), site)
    }
}
