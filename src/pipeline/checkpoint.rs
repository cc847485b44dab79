//! Taking a checkpoint before a call, settling it afterwards, and saying what came of that.

use std::path::Path;

use super::save::Saving;
use super::{add_once, audit, excerpt, lift, printable, reason};
use crate::evidence::Evidence;
use crate::host::{Site, System};
use crate::model::{Answer, Decision, Request};
use crate::policy::Logging;
use crate::state::log;
use crate::undo::{Backup, Call, Fate, Item, Settled, Undo};
use crate::work::{Obstacle, Reference};

fn project(site: &Site) -> String {
    site.platform.native(&site.real(&site.project)).into_owned()
}

/// Saves the work. If what the call is known to destroy cannot be saved, the user is asked.
pub fn take(
    Saving { wanted, rules }: Saving,
    request: &Request,
    evidence: &Evidence,
    answer: &mut Answer,
) -> Vec<Settled> {
    let (site, undo) = (evidence.site, Undo::of(evidence.site));
    if !wanted.written.is_empty() {
        undo.note_writes(&System::native(&site.work_root()), &wanted.written);
    }
    if wanted.roots.is_empty() && !wanted.targets.iter().any(|target| target.path.symlink_metadata().is_ok()) {
        return Vec::new();
    }
    let call = Call {
        key: request.call_key(),
        session: excerpt(&request.session, 200),
        project: project(site),
        tool: excerpt(request.tool().unwrap_or_default(), 200),
        text: reason::masked_subject(request, site, 300),
        rules: rules.iter().map(|rule| rule.id.clone()).collect(),
    };
    let (taken, failure) = match undo.take(call, &wanted) {
        Ok(taken) => (taken, None),
        Err(error) => (undo.without_store(&wanted, Path::new(&project(site)), &error), Some(error)),
    };
    if let Some((_, obstacle)) = taken.unsaved.first() {
        let paths = taken.unsaved.iter().filter(|(_, other)| other == obstacle).map(|(path, _)| path.as_path());
        let text = unsaved_reason(obstacle, &names(paths, site));
        match rules.iter().find(|rule| rule.observe != Some(true) && !lift::is_permitted(rule, evidence)) {
            Some(rule) => answer.restrict(
                Decision::Ask,
                format!("{text}\n{}\n{}", reason::signature(rule), reason::advice(&[rule])),
                Some(rule),
            ),
            None if answer.decision == Some(Decision::Ask) => answer.restrict(Decision::Ask, text, None),
            None => answer.messages.push(text),
        }
        add_once(&mut answer.rules, rules.iter().map(|rule| rule.id.clone()));
    } else if let Some(error) = failure {
        answer.messages.push(format!("hookguard could not save a checkpoint before this call: {error}"));
    }
    if let (Some(id), Some(Decision::Ask), false) = (taken.id, answer.decision, taken.saved.is_empty()) {
        let saved = names(taken.saved.iter().map(AsRef::as_ref), site);
        answer.reason.push_str(&format!("\nhookguard saved {saved} first. To get it back: hookguard restore {id}"));
        answer.backup = Some(id);
    }
    taken.earlier
}

fn unsaved_reason(obstacle: &Obstacle, names: &str) -> String {
    let cause = printable(&obstacle.to_string());
    format!(
        "hookguard: This destroys work that git cannot bring back, and no backup could be made: {cause}.\nAt stake: {names}"
    )
}

fn names<'p>(paths: impl Iterator<Item = &'p Path>, site: &Site) -> String {
    reason::listed(&paths.map(|path| shown(path, site)).collect::<Vec<_>>())
}

fn shown(path: &Path, site: &Site) -> String {
    reason::shown_path(&System::absolute(path), site)
}

/// Gets a big project ready for its first checkpoint.
pub fn prepare(site: &Site) {
    Undo::of(site).prepare(&System::native(&site.work_root()));
}

/// Whether an event ends a call that has a checkpoint.
pub fn is_waiting(request: &Request, site: &Site) -> bool {
    request.kind.is_some_and(|kind| kind.ends_call()) && Undo::of(site).is_waiting(&request.call_key())
}

/// Settles the checkpoint of a call that has ended.
pub fn settle(request: &Request, site: &Site, answer: &mut Answer) -> Vec<Settled> {
    let undo = Undo::of(site);
    // A skill's inline commands have ids of their own, and no event tells of their end.
    if request.call.as_ref().is_some_and(|call| call.runs_inner_commands) {
        return undo.settle_open(&project(site));
    }
    match undo.settle(&request.call_key(), || lingers(request)) {
        Ok(settled) => settled.into_iter().collect(),
        Err(error) => {
            let advice = "its checkpoint is kept, and `hookguard restore` tries again";
            answer.messages.push(format!("hookguard could not make a backup for this call: {error}; {advice}"));
            Vec::new()
        }
    }
}

/// Whether a call may have left a job running. Any lone `&` counts, since a wrong yes costs little.
fn lingers(request: &Request) -> bool {
    let command = request.command().unwrap_or_default();
    request.call.as_ref().is_some_and(|call| call.runs_in_background)
        || ["&&", ">&", "&>", "<&", "|&"]
            .iter()
            .fold(command.to_owned(), |text, sign| text.replace(sign, ""))
            .contains('&')
}

/// Tells the model and the user of work that is gone, and logs each new backup.
pub fn report(settled: Vec<Settled>, request: &Request, site: &Site, logging: Logging, answer: &mut Answer) {
    for settled in settled {
        if let Some(line) = notice(&settled.backup, site) {
            answer.context.push(line.clone());
            answer.messages.push(line);
        }
        log_backup(settled, || audit::entry(request, site), site, logging);
    }
}

/// Logs a backup, unless it is empty. `start` makes the entry for the event that it was found at.
pub fn log_backup(
    Settled { call, backup }: Settled,
    start: impl FnOnce() -> log::Entry,
    site: &Site,
    logging: Logging,
) {
    if logging != Logging::Off && !backup.is_empty() {
        let entry = log::Entry {
            tool: call.tool,
            rules: call.rules,
            project: call.project,
            session: call.session,
            call: call.text,
            backup: backup.id,
            ..start()
        };
        let _ = log::append(site, &entry);
    }
}

/// How an item is called in a notice or a list.
pub fn item_name(item: &Item, site: &Site) -> String {
    match item {
        Item::File(path) => shown(path, site),
        Item::Staged(path) => format!("the staged {}", shown(path, site)),
        Item::Repository(root) => format!("the repository {}", shown(root, site)),
        Item::Reference(Reference::Branch(name)) => format!("the branch {}", printable(name)),
        Item::Reference(Reference::Tag(name)) => format!("the tag {}", printable(name)),
        Item::Reference(Reference::Head) => "the detached HEAD".to_owned(),
        Item::Reference(Reference::Stash) => "a stash".to_owned(),
    }
}

/// One line on what was deleted, emptied or reverted. `None` if nothing was.
fn notice(backup: &Backup, site: &Site) -> Option<String> {
    let items = backup.items();
    let mut clauses = Vec::new();
    for wanted in [Fate::Deleted, Fate::Emptied, Fate::Reverted] {
        let lost = items.iter().filter(|(_, fate, is_minor)| *fate == wanted && !is_minor);
        let names: Vec<String> = lost.map(|(item, ..)| item_name(item, site)).collect();
        if !names.is_empty() {
            let verb = if names.len() == 1 { "was" } else { "were" };
            clauses.push(format!("{} {verb} {}", reason::listed(&names), wanted.name()));
        }
    }
    let mut sentences = Vec::new();
    let unsaved: Vec<_> = backup.left_out.iter().filter(|left| left.fate.is_some_and(Fate::is_loss)).collect();
    if let Some(first) = unsaved.first() {
        let names = names(unsaved.iter().map(|left| &*left.path), site);
        sentences.push(format!("Gone and not saved, since {}: {names}.", printable(&first.why)));
    }
    if !clauses.is_empty() {
        sentences.insert(0, format!("{}.", clauses.join("; ")));
        sentences.push(format!("If that was not meant: hookguard restore {}", backup.id));
    }
    if sentences.is_empty() { None } else { Some(format!("hookguard: {}", sentences.join(" "))) }
}
