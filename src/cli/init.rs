//! `hookguard init` and `hookguard uninstall`.

use std::io::ErrorKind;

use serde_json::{Map, Value, json};

use super::output::{BAD, DOUBTFUL, GOOD, indented, paint};
use super::{Context, Outcome, probe};
use crate::agent::claude::settings::{self, Scope, Settings};
use crate::agent::claude::{health, registration};
use crate::agent::{DenyWith, EVENTS};
use crate::host::{POLICY_FILE, POLICY_FILE_LOCAL, Site, System};
use crate::model::EventKind;
use crate::pipeline::printable;
use crate::policy::Policy;
use crate::{path, state};

const STARTER: &str = include_str!("starter.toml");
/// Registered whatever the policy says: the gates, the report on health, and the watch on the settings.
const ALWAYS: [&str; 4] = ["PreToolUse", "PreSkillShellCommand", "SessionStart", "ConfigChange"];
const SHARED_WARNING: &str = "everyone who uses this settings file needs hookguard on PATH. Without it, their sessions \
    block every tool call and say how to install it. `hookguard init --local` registers it for you alone.";

#[derive(clap::Args)]
pub struct Where {
    /// Use .claude/settings.local.json, which is yours alone, not the project's shared file
    #[arg(long, conflicts_with = "user")]
    local: bool,
    /// Use your user settings, for every project
    #[arg(long)]
    user: bool,
    /// Show the difference, and change nothing
    #[arg(long)]
    dry_run: bool,
}

pub type Arguments = Where;

/// A settings file, and what is to become of it.
struct Edit {
    file: String,
    before: String,
    after: String,
}

impl Where {
    fn scope(&self) -> Scope {
        match (self.local, self.user) {
            (true, _) => Scope::Local,
            (_, true) => Scope::User,
            _ => Scope::Project,
        }
    }

    fn edit(
        &self,
        site: &Site,
        change: impl FnOnce(&mut Map<String, Value>) -> Result<(), String>,
    ) -> Result<Edit, String> {
        let file = settings::file_of(self.scope(), site);
        let refuse = |why: String| format!("{} was left as it is, because {why}", site.platform.native(&file));
        let before = match site.host.read(&file) {
            Err(error) if error.kind() == ErrorKind::NotFound => String::new(),
            text => text.map_err(|error| refuse(error.to_string()))?,
        };
        let original = settings::parse(&before).map_err(refuse)?;
        let mut settings = original.clone();
        change(&mut settings).map_err(refuse)?;
        let after = if settings == original {
            before.clone()
        } else {
            registration::format(&settings, &before).map_err(|error| error.to_string())?
        };
        Ok(Edit { file, before, after })
    }
}

impl Edit {
    fn changes(&self) -> bool {
        self.before != self.after
    }

    fn diff(&self) -> String {
        let mut options = diffy::DiffOptions::new();
        options.set_original_filename(self.file.clone()).set_modified_filename(self.file.clone());
        if self.changes() { options.create_patch(&self.before, &self.after).to_string() } else { String::new() }
    }

    /// Writes through a link, so that a settings file kept among dotfiles stays there.
    fn apply(&self, dry_run: bool, site: &Site, context: &Context) -> Result<(), String> {
        if dry_run {
            self.diff().lines().for_each(|line| context.out.line(printable(&line.replace('\t', "    "))));
        } else if self.changes() {
            state::replace_file(&System::native(&site.real(&self.file)), &self.after, true)
                .map_err(|error| format!("{}: {error}", self.file))?;
        }
        Ok(())
    }
}

pub fn run(place: &Arguments, context: &Context) -> Outcome {
    let (site, policy) = context.load()?;
    let (out, scope) = (&context.out, place.scope());
    let needed = policy.events()?;
    let events: Vec<&EventKind> =
        EVENTS.iter().filter(|kind| ALWAYS.contains(&kind.name) || needed.contains(kind)).collect();
    let binary = site.platform.native(&site.host.binary().ok_or("hookguard cannot find its own binary")?).into_owned();
    // The shared file is for every teammate's machine, where only the name can be the same.
    let is_shared = scope == Scope::Project && settings::file_of(scope, &site) != settings::file_of(Scope::User, &site);
    let program = if is_shared { "hookguard".to_owned() } else { binary.clone() };
    let arguments = hook_arguments(context, &site, is_shared);
    let settings = place.edit(&site, |settings| {
        registration::register(settings, &events, &registration::handler(&program, &arguments), &site)?;
        if is_shared {
            registration::add_install_notice(settings);
        }
        Ok(())
    })?;
    if let Err(why) =
        probe::locate(&program, &site).map(drop).or_else(|why| if place.dry_run { Ok(()) } else { Err(why) })
    {
        return Err(format!("{why}, so the client could not start it and would block every call. Nothing was changed.\nPut it on PATH, or run `hookguard init --local`, which uses its full path.").into());
    }

    let in_project = policy.files.iter().any(|(layer, _)| *layer > crate::policy::Layer::User);
    let policy_file = match scope {
        Scope::User => path::join(&site.config_directory(), "hookguard.toml"),
        _ => path::join(&site.project, if scope == Scope::Local { POLICY_FILE_LOCAL } else { POLICY_FILE }),
    };
    let creates =
        site.policy.is_none() && site.host.kind(&policy_file).is_none() && (scope != Scope::Local || !in_project);
    let starter = Edit {
        file: policy_file,
        before: String::new(),
        after: if creates { STARTER.to_owned() } else { String::new() },
    };
    starter.apply(place.dry_run, &site, context)?;
    settings.apply(place.dry_run, &site, context)?;
    // A policy that came with the repository must not be trusted along with ours.
    let trusts = creates && scope != Scope::User && !in_project && Policy::pin(&site).is_ok();
    let names: Vec<&str> = events.iter().map(|kind| kind.name).collect();
    let report = |ok: bool| json!({ "ok": ok, "settings": settings.file, "changed": settings.changes(), "events": names, "policy_created": creates.then_some(&starter.file), "trusted": trusts, "warning": is_shared.then_some(SHARED_WARNING), "dry_run": place.dry_run, "diff": settings.diff() + &starter.diff() });
    if place.dry_run {
        out.line(if settings.changes() || creates {
            "Nothing was changed, since this is a dry run."
        } else {
            "Nothing would change."
        });
        out.data(|| report(true));
        return Ok(true);
    }
    if trusts {
        state::trust::grant(&site, &Policy::pin(&site)?)?;
    }
    let shown = |file: &str| printable(&site.platform.native(file));
    out.line(format!(
        "{} in {} for {}.",
        if settings.changes() { "Registered" } else { "Already registered" },
        shown(&settings.file),
        names.join(", ")
    ));
    if creates {
        out.line(format!("Wrote {}{}.", shown(&starter.file), if trusts { ", and trusted this project" } else { "" }));
    }
    if is_shared {
        out.line(format!("{} {SHARED_WARNING}", paint(DOUBTFUL, "warning:")));
    }
    out.skipped(&policy);
    let is_live = prove(&settings.file, &policy, &site, context);
    out.data(|| report(is_live));
    Ok(is_live)
}

fn hook_arguments(context: &Context, site: &Site, is_shared: bool) -> Vec<String> {
    let policy = context.policy_file.iter().flat_map(|file| {
        let inside = path::below(&settings::project_folder(site), file).filter(|_| is_shared);
        [
            "--policy".to_owned(),
            inside.map_or_else(
                || site.platform.native(file).into_owned(),
                |inside| format!("${{CLAUDE_PROJECT_DIR}}/{inside}"),
            ),
        ]
    });
    policy
        .chain(["--deny-with", "json"].map(str::to_owned).into_iter().filter(|_| context.deny_with == DenyWith::Json))
        .collect()
}

/// Reads the registration back from disk and tries it.
fn prove(file: &str, policy: &Policy, site: &Site, context: &Context) -> bool {
    let all = Settings::all(site);
    let live = health::live_hooks(&all, site);
    let proof = match live.iter().find(|hook| hook.settings.file == file && hook.event == "PreToolUse") {
        Some(hook) => probe::prove(&crate::agent::claude::traps::resolved_words(*hook, site), policy, site),
        None => Err("the client's settings keep it from running; `hookguard doctor` says why".to_owned()),
    };
    match &proof {
        Ok(proof) => context.out.line(format!(
            "{} it refused `{}` and passed `{}`.",
            paint(GOOD, "The hook works:"),
            proof.refused,
            proof.passed
        )),
        Err(why) => context.out.line(format!("{} {}", paint(BAD, "The hook does not work:"), indented(why, ""))),
    }
    proof.is_ok()
}

pub fn uninstall(place: &Where, context: &Context) -> Outcome {
    let site = context.site(None);
    let edit = place.edit(&site, |settings| {
        registration::unregister(settings, &site);
        Ok(())
    })?;
    edit.apply(place.dry_run, &site, context)?;
    let (out, file) = (&context.out, printable(&site.platform.native(&edit.file)));
    out.line(match (edit.changes(), place.dry_run) {
        (false, _) => format!("hookguard is not registered in {file}."),
        (true, true) => "Nothing was changed, since this is a dry run.".to_owned(),
        (true, false) => format!("Removed hookguard from {file}. Policies, backups and the log stay. A running session stays guarded until it ends."),
    });
    let all = Settings::all(&site);
    let mut others: Vec<&str> = health::live_hooks(&all, &site)
        .iter()
        .map(|hook| hook.settings.file.as_str())
        .filter(|other| *other != edit.file)
        .collect();
    others.dedup();
    others.iter().for_each(|other| {
        out.line(format!("{} it is also registered in {}", paint(DOUBTFUL, "note:"), printable(other)))
    });
    out.data(|| json!({ "settings": edit.file, "changed": edit.changes(), "dry_run": place.dry_run, "diff": edit.diff(), "also_registered_in": others }));
    Ok(true)
}
