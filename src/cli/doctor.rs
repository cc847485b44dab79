//! `hookguard doctor`: list every hook, find the traps, and say whether the guard is live.

use std::process::Command;
use std::time::Duration;

use serde_json::{Value, json};

use super::output::{BAD, DOUBTFUL, FAINT, GOOD, HEADING, indented, paint};
use super::{Context, Outcome, mask, probe};
use crate::agent::claude::health;
use crate::agent::claude::settings::{Hook, Settings, is_ours, words};
use crate::agent::claude::traps::{self, Finding, finding};
use crate::host::{Site, System, process};
use crate::pipeline::{excerpt, printable};
use crate::policy::Policy;

#[derive(clap::Args)]
pub struct Arguments {
    /// The version of Claude Code. Default: from the session, or from `claude --version`
    #[arg(long, value_name = "VERSION")]
    client_version: Option<String>,
}

pub fn run(arguments: &Arguments, context: &Context) -> Outcome {
    let site = context.site(None);
    let all = Settings::all(&site);
    let mut findings = traps::in_settings(&all, &site);
    let version = arguments.client_version.clone().or_else(|| client_version(&site));
    findings.extend(version.as_deref().and_then(traps::in_version));
    let proof = examine_guard(&all, &site, &mut findings);
    let failures = masking_of_failures(&all, &site);

    let out = &context.out;
    for file in all.iter().filter(|file| file.hooks().next().is_some()) {
        out.line(format!("{} {}", paint(HEADING, file.scope.name()), printable(&site.platform.native(&file.file))));
        for hook in file.hooks() {
            let matcher = if hook.matcher.is_empty() { String::new() } else { format!(" [{}]", hook.matcher) };
            out.line(format!(
                "  {} {} {}",
                printable(&format!("{}{matcher}", hook.event)),
                paint(FAINT, printable(hook.text("type").unwrap_or("?"))),
                printable(&summary(hook))
            ));
        }
    }
    for Finding { code, file, problem, fix } in &findings {
        let place = if file.is_empty() { String::new() } else { format!("{file}: ") };
        out.line(format!(
            "{} {}\n{}",
            paint(DOUBTFUL, format!("{code}:")),
            indented(&format!("{place}{problem}"), ""),
            indented(&format!("fix: {fix}"), "  ")
        ));
    }
    out.line(match &proof {
        Some(proof) => format!(
            "{} it refused `{}` and passed `{}`.",
            paint(GOOD, "The guard is live:"),
            proof.refused,
            proof.passed
        ),
        None => paint(BAD, "The guard is not live."),
    });
    out.line(match &failures {
        Ok(()) => paint(GOOD, "The output of failing commands is masked."),
        Err(why) => format!("{} {}.", paint(DOUBTFUL, "The output of failing commands is not masked:"), printable(why)),
    });
    out.data(|| {
        let describe = |hook: Hook| {
            json!({ "source": hook.settings.scope.name(), "file": hook.settings.file, "event": hook.event, "matcher": hook.matcher, "type": hook.text("type"), "runs": summary(hook), "hookguard": is_ours(hook.handler, &site) })
        };
        let hooks: Vec<Value> = all.iter().flat_map(Settings::hooks).map(describe).collect();
        json!({ "live": proof.is_some(), "masks_failures": failures.is_ok(), "client_version": version, "hooks": hooks, "findings": findings })
    });
    Ok(proof.is_some())
}

/// Whether a session would get the trap that masks a failing command's output, and whether the trap works.
fn masking_of_failures(all: &[Settings], site: &Site) -> Result<(), String> {
    let live = health::live_hooks(all, site);
    let start = live.iter().find(|hook| hook.event == "SessionStart");
    let start = start.ok_or("no settings file runs hookguard on SessionStart; run `hookguard init`")?;
    mask::prove(&site_of(&traps::resolved_words(*start, site), site))
}

/// The project, with the policy that a registration's words name.
fn site_of(words: &[String], site: &Site) -> Site<'static> {
    let named =
        words.iter().zip(words.iter().skip(1)).find(|(option, _)| *option == "--policy").map(|(_, file)| file.as_str());
    let named = named.or_else(|| words.iter().find_map(|word| word.strip_prefix("--policy=")));
    Site::new(&System, Some(&site.project), named.map(|file| site.absolute(&site.project, file)))
}

fn summary(hook: Hook) -> String {
    let text = match (hook.text("command"), hook.handler.get("args")) {
        (Some(_), Some(_)) => words(hook.handler).join(" "),
        _ => ["command", "url", "prompt", "server", "tool"]
            .iter()
            .filter_map(|key| hook.text(key))
            .collect::<Vec<_>>()
            .join(" "),
    };
    excerpt(&text, 120)
}

fn client_version(site: &Site) -> Option<String> {
    let in_session = site
        .host
        .variable("AI_AGENT")
        .and_then(|agent| Some(agent.strip_prefix("claude-code_")?.split('_').next()?.replace('-', ".")));
    in_session.or_else(|| {
        let mut command = Command::new(which::which("claude").ok()?);
        command.arg("--version");
        Some(
            process::run(command, Vec::new(), Duration::from_secs(5))
                .ok()?
                .stdout
                .split_whitespace()
                .next()?
                .to_owned(),
        )
    })
}

/// Checks each of hookguard's own registrations, and returns the proof that one guards commands.
fn examine_guard(all: &[Settings], site: &Site, findings: &mut Vec<Finding>) -> Option<probe::Proof> {
    let live = health::live_hooks(all, site);
    let guards: Vec<&Hook> = live.iter().filter(|hook| hook.event == "PreToolUse" && hook.sees_commands()).collect();
    if !all.iter().flat_map(Settings::hooks).any(|hook| hook.event == "PreToolUse" && is_ours(hook.handler, site)) {
        findings.push(finding(
            "not-registered",
            "",
            "no settings file runs hookguard on PreToolUse",
            "run `hookguard init`",
        ));
    }
    let mut proof = None;
    for hook in guards {
        match examine_registration(*hook, &live, site, findings) {
            Ok(found) => proof = Some(found),
            Err(problem) => findings.push(problem),
        }
    }
    proof
}

fn examine_registration(
    hook: Hook,
    live: &[Hook],
    site: &Site,
    findings: &mut Vec<Finding>,
) -> Result<probe::Proof, Finding> {
    let file = &hook.settings.file;
    let words = traps::resolved_words(hook, site);
    let program = probe::locate(words.first().map_or("", String::as_str), site);
    let program = program.map_err(|why| {
        finding("missing-binary", file, why, "install hookguard there, or run `hookguard init` again")
    })?;
    // A cloned repository's settings could name a program of its own `hookguard`, and doctor must never run that.
    let found = site.real(&System::absolute(&program));
    let is_foreign = crate::path::below(&site.real(&site.project), &found).is_some()
        && site.project != site.home
        && site.host.binary().map(|own| site.real(&own)) != Some(found);
    let only_options = words
        .iter()
        .zip(words.iter().skip(1))
        .all(|(before, word)| word.starts_with("--") || matches!(before.as_str(), "--policy" | "--deny-with"));
    if (is_foreign && !crate::state::trust::is_trusted(site)) || !only_options {
        return Err(finding(
            "not-probed",
            file,
            format!("`{}` is not plain hookguard, so it was not run", words.join(" ")),
            "run `hookguard init`",
        ));
    }
    let site = site_of(&words, site);
    let policy = Policy::load(&site).map_err(|errors| {
        finding("broken-policy", "", format!("every call is blocked: {errors}"), "run `hookguard check`")
    })?;
    findings.extend(policy.skipped.iter().map(|skipped| {
        finding(
            "skipped",
            "",
            skipped.to_string(),
            if policy.wants_trust() { "if you trust the project, run `hookguard trust`" } else { "remove it" },
        )
    }));
    let missing = health::unregistered(live, &policy.events().unwrap_or_default());
    if !missing.is_empty() {
        findings.push(finding(
            "unregistered-events",
            file,
            format!("the policy has rules for {}, which nothing runs it on", missing.join(", ")),
            "run `hookguard init`",
        ));
    }
    probe::prove(&words, &policy, &site)
        .map_err(|why| finding("probe-failed", file, why, "reinstall hookguard, then run `hookguard init`"))
}
