//! What only the hook does: load the policy for the event, cope with a broken one, report on health, and log.

use super::{Mode, answer, checkpoint, excerpt};
use crate::agent::claude::settings::Settings;
use crate::agent::claude::{health, output};
use crate::agent::{self, POST_TOOL_USE};
use crate::analysis;
use crate::catalog::Additions;
use crate::evidence::Evidence;
use crate::host::{Host, Site};
use crate::model::{Access, Action, Answer, Decision, Request, Stage};
use crate::policy::{Logging, Policy, PolicyErrors};
use crate::state::log;

pub fn respond(host: &dyn Host, policy_file: Option<String>, request: &Request, mode: Mode) -> Answer {
    if request.kind.is_none() {
        return Answer::default();
    }
    let site = agent::site(host, request, policy_file);
    let (answer, logging) = match Policy::load(&site) {
        Ok(policy) => {
            let mut answer = answer(&policy, request, &Evidence::new(&site), mode);
            if request.is_at(Stage::SessionStart) {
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
        Err(errors) => (under_broken_policy(&errors, request, &site), Logging::default()),
    };
    let acted = !answer.rules.is_empty() || answer.failure.is_some();
    if mode == Mode::Live && (logging == Logging::All || (logging == Logging::Acted && acted)) {
        // A log that cannot be written never changes a verdict.
        let _ = log::append(&site, &entry(request, &answer, &site));
    }
    answer
}

fn under_broken_policy(errors: &PolicyErrors, request: &Request, site: &Site) -> Answer {
    let mut answer = Answer::failure(request.kind, &format!("the policy is broken: {errors}"));
    if request.kind.is_some_and(|kind| kind.guards_tool())
        && request.fault.is_none()
        && only_touches(errors, request, site)
    {
        answer.decision = Some(Decision::Ask);
        answer.reason = format!("hookguard's policy is broken, and this call may mend it: {errors}");
    }
    answer.conceals_prompt = request.prompt.as_deref().is_some_and(|prompt| !crate::secret::find(prompt).is_empty());
    answer
}

/// Whether a call reads or edits a broken file, and does nothing else.
fn only_touches(errors: &PolicyErrors, request: &Request, site: &Site) -> bool {
    let Ok(effects) = analysis::effects(request, site, &Additions::default()) else { return false };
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
        && request.call.as_ref().is_some_and(|call| call.is_described)
}

/// If the policy redacts, has the session's shell do so for commands that fail. Returns a note if it cannot.
fn mask_failures(policy: &Policy, site: &Site) -> Option<String> {
    let after_tool = Request { kind: Some(POST_TOOL_USE), ..Request::default() };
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

fn entry(request: &Request, answer: &Answer, site: &Site) -> log::Entry {
    log::Entry {
        tool: excerpt(request.tool().unwrap_or_default(), 200),
        decision: answer.decision.map_or("none", Decision::name).to_owned(),
        rules: answer.rules.clone(),
        session: excerpt(&request.session, 200),
        call: super::reason::masked_subject(request, site, 2000),
        error: excerpt(answer.failure.as_deref().unwrap_or_default(), 500),
        backup: answer.backup.clone().unwrap_or_default(),
        ..log::Entry::new(request.name(), site)
    }
}
