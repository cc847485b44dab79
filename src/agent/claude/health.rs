//! Whether hookguard is on, by the client's settings.

use std::collections::BTreeSet;

use super::settings::{self, Hook, Scope, Settings, is_ours, words};
use crate::host::Site;
use crate::model::{Request, Stage};
use crate::path::Platform;
use crate::state::session;

/// Variables that decide which policy and trust list a hook reads.
const REDIRECTING: [&str; 4] = ["HOME", "USERPROFILE", "CLAUDE_CONFIG_DIR", "XDG_STATE_HOME"];

/// The file whose `disableAllHooks` is in force.
pub fn disabling(all: &[Settings]) -> Option<&Settings> {
    all.iter()
        .rev()
        .find(|file| file.switch("disableAllHooks").is_some())
        .filter(|file| file.switch("disableAllHooks") == Some(true))
}

pub fn managed_only(all: &[Settings]) -> Option<&Settings> {
    all.iter().find(|file| file.scope == Scope::Managed && file.switch("allowManagedHooksOnly") == Some(true))
}

/// hookguard's registrations that the client will run.
pub fn live_hooks<'s>(all: &'s [Settings], site: &Site) -> Vec<Hook<'s>> {
    let runs = |file: &&Settings| match (file.scope, disabling(all)) {
        (Scope::Managed, Some(disabling)) => disabling.scope != Scope::Managed,
        (Scope::Managed, None) => true,
        (_, disabling) => disabling.is_none() && managed_only(all).is_none(),
    };
    all.iter()
        .filter(runs)
        .filter(|file| file.dropped().is_none())
        .flat_map(Settings::hooks)
        .filter(|hook| is_ours(hook.handler, site))
        .collect()
}

/// The live registrations that see every shell command before it runs.
pub fn guards<'s>(all: &'s [Settings], site: &Site) -> Vec<Hook<'s>> {
    let mut live = live_hooks(all, site);
    live.retain(|hook| hook.event == "PreToolUse" && hook.sees_commands() && hook.handler.get("if").is_none());
    live
}

/// How many processes an event starts. The client runs identical handlers once.
pub fn registrations(event: &str, site: &Site) -> usize {
    let all = Settings::all(site);
    let live = live_hooks(&all, site).into_iter().filter(|hook| hook.event == event);
    let distinct: BTreeSet<_> = live.map(|hook| (words(hook.handler), &hook.settings.plugin_root)).collect();
    distinct.len()
}

/// Whether a client started with this `--setting-sources` would load no settings at all, or none of those that
/// run hookguard.
pub fn is_left_out(site: &Site, sources: &str) -> bool {
    let all = Settings::all(site);
    let live = live_hooks(&all, site);
    let is_loaded = |scope: Scope| sources.split(',').any(|source| source.trim() == scope.name());
    let stays = |hook: &Hook| hook.settings.scope == Scope::Managed || is_loaded(hook.settings.scope);
    !live.iter().any(stays)
        && (!live.is_empty() || ![Scope::User, Scope::Project, Scope::Local].into_iter().any(is_loaded))
}

/// Whether the client that started this hook was given hookguard with `--settings`, where the system shows that.
fn is_on_command_line(site: &Site) -> bool {
    let arguments = site.host.variable("CLAUDE_PID").and_then(|pid| site.read_lossy(&format!("/proc/{pid}/cmdline")));
    let arguments: Vec<&str> = arguments.iter().flat_map(|text| text.split('\0')).collect();
    let values = arguments.iter().zip(arguments.iter().skip(1)).filter(|(flag, _)| **flag == "--settings");
    let attached = arguments.iter().filter_map(|word| word.strip_prefix("--settings="));
    values.map(|(_, value)| *value).chain(attached).any(|value| {
        let file = site.absolute(&settings::project_folder(site), value);
        let text = site.read_small(&file).unwrap_or_else(|| value.to_owned());
        let given = Settings { scope: Scope::Local, file, content: settings::parse(&text), plugin_root: None };
        !guards(&[given], site).is_empty()
    })
}

/// Why the settings, as they now stand on disk, would switch hookguard off.
///
/// Every file counts, not only the one that changed: a change that is let through also loads any that were held back.
pub fn disarmed(site: &Site, request: &Request) -> Option<String> {
    if !request.is_at(Stage::SettingsChange) || matches!(request.topic.as_str(), "skills" | "policy_settings") {
        return None;
    }
    let all = Settings::all(site);
    let shown = |file: &Settings| Platform::CURRENT.native(&file.file).into_owned();
    if let Some(file) =
        all.iter().find(|file| file.scope != Scope::Managed && file.switch("disableAllHooks") == Some(true))
    {
        return Some(format!("{} sets disableAllHooks", shown(file)));
    }
    let guards = guards(&all, site);
    // What the client was given on its command line is in no settings file, and no change to one can remove it.
    let is_registered_elsewhere = || {
        site.host.variable("CLAUDE_PLUGIN_ROOT").is_some()
            || session::recall(site, &request.session).is_registered_elsewhere
            || is_on_command_line(site)
    };
    if guards.is_empty() && !is_registered_elsewhere() {
        let dropped = all.iter().find_map(|file| {
            Some(format!("Claude Code ignores the hooks in {}, because {}", shown(file), file.dropped()?))
        });
        return Some(
            dropped.unwrap_or_else(|| "no settings file runs hookguard before every tool any more".to_owned()),
        );
    }
    let by_name =
        guards.iter().all(|hook| words(hook.handler).first().is_some_and(|program| !program.contains(['/', '\\'])));
    let names = REDIRECTING.into_iter().chain(by_name.then_some("PATH"));
    names.into_iter().find_map(|name| {
        let (file, value) = all.iter().rev().find_map(|file| Some((file, file.get("env")?.get(name)?.as_str()?)))?;
        (site.host.variable(name).as_deref() != Some(value))
            .then(|| format!("{} changes {name}, which decides what the hook runs", shown(file)))
    })
}
