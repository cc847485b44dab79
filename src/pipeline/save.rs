//! Making the backup that `backup = true` asks for.

use std::collections::BTreeSet;

use super::{add_once, reason};
use crate::engine::{Judge, Verdict};
use crate::event::{Decision, Event};
use crate::host::{Site, System};
use crate::reply::Answer;
use crate::state::backup;

/// The files to save before a call, and the rules that ask for it.
pub struct Saving {
    files: BTreeSet<String>,
    rules: Vec<String>,
    signature: String,
}

/// What the matched effects would destroy.
pub fn wanted(judge: &Judge, verdict: &Verdict) -> Option<Saving> {
    let (mut files, mut rules) = (BTreeSet::new(), Vec::new());
    for found in verdict.matches.iter().filter(|found| found.rule.backup) {
        // A rule on a command saves what any of that command's effects would destroy.
        let caused = found
            .effect
            .command
            .filter(|_| found.effect.target().is_none())
            .into_iter()
            .flat_map(|index| judge.effects.caused_by(index));
        for target in std::iter::once(found.effect)
            .chain(caused)
            .filter_map(|effect| effect.target())
            .filter(|target| !target.remote && target.is_known())
        {
            let loss = judge.evidence.loss(target);
            let doubtful = (!loss.certain).then(|| target.path().to_owned());
            rules.extend((!loss.files.is_empty() || !loss.certain).then_some(found.rule));
            files.extend(loss.files.into_iter().map(|(_, file)| file).chain(doubtful));
        }
    }
    let signature = reason::signature(rules.first()?);
    Some(Saving { files, rules: rules.iter().map(|rule| rule.id.clone()).collect(), signature })
}

/// Saves the files in one backup. If that fails, the user is asked.
pub fn commit(Saving { files, rules, signature }: Saving, event: &Event, site: &Site, answer: &mut Answer) {
    let paths: Vec<_> = files.iter().map(|file| System::native(file)).collect();
    let names = reason::listed(&files.iter().map(|file| reason::shown_path(file, site)).collect::<Vec<_>>());
    match backup::save(site, &paths, &reason::masked_subject(event, site, 300)) {
        Ok(None) => return,
        Ok(Some(manifest)) => {
            backup::prune(site);
            let line = format!("hookguard saved {names} first. To get it back: hookguard restore {}", manifest.id);
            if answer.decision == Some(Decision::Ask) {
                answer.reason = format!("{}\n{line}", answer.reason);
            }
            if event.kind.is_some_and(|kind| kind.context) {
                answer.context.push(line)
            } else {
                answer.messages.push(line)
            }
        }
        Err(error) => {
            let text = format!(
                "hookguard: This destroys work that git cannot bring back, and no backup could be made: {error}.\nAt stake: {names}"
            );
            answer.restrict(Decision::Ask, format!("{text}\n{signature}"));
        }
    }
    add_once(&mut answer.rules, rules);
}
