//! Merging a policy's files, so that no layer loosens what it may not.

use std::fmt::{self, Display};
use std::sync::OnceLock;

use serde::{Serialize, Serializer};

use super::overrides::{self, Change, Override};
use super::packs::{self, ENTRIES, Entry};
use super::read::File;
use super::rule::Origin;
use super::{Layer, Logging, Policy, PolicyError, Rule, Slot};
use crate::catalog::{self, Program, Wrapper};
use crate::glob;
use crate::model::Decision;
use crate::pattern::{Permission, Scope};
use crate::problem::nearest;

/// Something that a layer asked for and may not have.
#[derive(Clone, Debug)]
pub struct Skipped {
    /// A file, with a line if one is at fault.
    pub place: String,
    pub what: String,
    pub obstacle: Obstacle,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Obstacle {
    Untrusted,
    Managed,
    /// Why the catalog cannot take an entry.
    Catalog(String),
}

impl Display for Skipped {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let why = match &self.obstacle {
            Obstacle::Catalog(why) => why,
            Obstacle::Untrusted => "the project is not trusted",
            Obstacle::Managed => "the managed policy does not allow it",
        };
        write!(formatter, "{}: skipped {}: {why}", self.place, self.what)
    }
}

impl Serialize for Skipped {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

/// Whether the layer in hand may loosen. It is a function because finding out reads a file.
type Trusted<'t> = &'t dyn Fn() -> bool;

/// Merges files, which come from the highest layer down. Fails on an override that can change no rule.
pub fn merge(files: Vec<(Layer, String, File)>, project_is_trusted: Trusted) -> Result<Policy, PolicyError> {
    let mut merger = Merger::default();
    merger.policy.packs = packs::expand(&[packs::DEFAULT]);
    for (layer, name, file) in files {
        merger.add(layer, &name, file, &|| layer <= Layer::User || project_is_trusted())?;
        merger.policy.files.push((layer, name));
    }
    Ok(merger.finish())
}

#[derive(Default)]
struct Merger {
    policy: Policy,
    /// The packs that the managed layer names.
    managed_packs: Vec<&'static str>,
    /// The managed layer has rules that rely on the backstops.
    managed_backstops: bool,
    managed_logging: bool,
    /// Every override so far, each with whether its layer may loosen at all.
    overrides: Vec<(Override, bool)>,
}

/// Whether a rule restricts something that a call could do out of our sight.
fn needs_backstops(rule: &Rule) -> bool {
    rule.verdict() > Some(Decision::Allow) && rule.patterns.iter().any(Permission::is_about_effects)
}

/// The part of a rule that needs trust, if it has one.
fn loosening_part(rule: &Rule) -> Option<&'static str> {
    if rule.run.is_some() {
        Some("`run`")
    } else if rule.decision == Some(Decision::Allow) {
        Some("`allow`")
    } else if rule.changes_input() {
        Some("the change to the call")
    } else if rule.secret_files {
        // It would lift a restriction that is written `without.fed_by = "secret"`.
        Some("`secret_files`")
    } else {
        None
    }
}

impl Merger {
    fn skip(&mut self, place: impl Display, what: impl Into<String>, obstacle: Obstacle) {
        self.policy.skipped.push(Skipped { place: place.to_string(), what: what.into(), obstacle });
    }

    fn add(&mut self, layer: Layer, name: &str, mut file: File, trusted: Trusted) -> Result<(), PolicyError> {
        if let Some(wanted) = &file.packs {
            self.choose_packs(name, wanted, trusted);
        }
        if let Some(logging) = file.logging {
            self.choose_logging(name, logging, trusted);
        }
        if layer == Layer::Managed {
            if file.packs.is_some() {
                self.managed_packs.clone_from(&self.policy.packs);
            }
            self.managed_logging |= file.logging.is_some();
            self.managed_backstops |= file.rules.iter().any(needs_backstops);
        }
        let wrappers = file.wrappers.into_iter().map(|name| Wrapper { name, trusted: trusted() });
        self.policy.additions.wrappers.extend(wrappers);
        for (program, origin) in file.programs {
            self.add_program(program, &origin, trusted);
        }
        file.rules.retain_mut(|rule| self.admit(rule, trusted));
        // Copying many rules would touch twice the memory.
        if self.policy.rules.is_empty() {
            self.policy.rules = file.rules;
        } else {
            self.policy.rules.append(&mut file.rules);
        }
        // The more exact override has the last word, whatever the order in the file.
        file.overrides
            .sort_by_key(|change| (glob::is_literal(&change.ids), change.ids.len(), !change.off, change.decision));
        file.overrides.into_iter().try_for_each(|change| self.note_override(change, trusted()))
    }

    /// An entry decides which words are operands, and so can hide a command from a rule.
    fn add_program(&mut self, program: Program, origin: &Origin, trusted: Trusted) {
        let names: Vec<&str> =
            program.names().chain(program.parents().filter_map(|path| path.split(' ').next())).collect();
        let is_about_it = |pattern: &Permission| match &pattern.scope {
            Scope::Command(command) => command.program().is_some_and(|name| names.contains(&name)),
            _ => false,
        };
        let mut managed_rules = self.policy.rules.iter().filter(|rule| rule.origin.layer == Layer::Managed);
        let obstacle = if let Some(why) = catalog::unusable(&program) {
            Obstacle::Catalog(why)
        } else if managed_rules.any(|rule| rule.restricts() && rule.patterns.iter().any(is_about_it)) {
            Obstacle::Managed
        } else if !trusted() {
            Obstacle::Untrusted
        } else {
            return self.policy.additions.programs.push(program);
        };
        self.skip(origin, format!("the program `{}`", program.name()), obstacle);
    }

    /// Takes out of a rule what its layer may not have, and says whether to keep the rest.
    fn admit(&mut self, rule: &mut Rule, trusted: Trusted) -> bool {
        let Some(part) = loosening_part(rule) else { return true };
        if trusted() {
            return true;
        }
        self.skip(&rule.origin, format!("{part} in the rule `{}`", rule.id), Obstacle::Untrusted);
        (rule.rewrite, rule.set, rule.secret_files) = Default::default();
        // What else the rule says would be untrue without that part, unless it restricts.
        rule.verdict() > Some(Decision::Allow)
    }

    fn choose_logging(&mut self, name: &str, wanted: Logging, trusted: Trusted) {
        if wanted < self.policy.logging && self.managed_logging {
            self.skip(name, "`log`", Obstacle::Managed);
        } else if wanted != self.policy.logging && !trusted() {
            self.skip(name, "`log`", Obstacle::Untrusted);
        } else {
            self.policy.logging = wanted;
        }
    }

    fn choose_packs(&mut self, name: &str, wanted: &[&'static str], trusted: Trusted) {
        for pack in packs::all() {
            let is_on = self.policy.packs.contains(&pack);
            if is_on == wanted.contains(&pack) {
                continue;
            }
            let loosens = is_on != packs::approves(pack);
            let what = format!("turning the pack `{pack}` {}", if is_on { "off" } else { "on" });
            if loosens && is_on && self.managed_packs.contains(&pack) {
                self.skip(name, what, Obstacle::Managed);
            } else if loosens && !trusted() {
                self.skip(name, what, Obstacle::Untrusted);
            } else if is_on {
                self.policy.packs.retain(|other| *other != pack);
            } else {
                self.policy.packs.push(pack);
            }
        }
    }

    fn is_managed(&self, entry: &Entry) -> bool {
        self.managed_packs.contains(&entry.pack) || (self.managed_backstops && entry.backstop)
    }

    /// Checks an override against the rules so far, and notes it for [`Self::finish`].
    fn note_override(&mut self, change: Override, trusted: bool) -> Result<(), PolicyError> {
        let error = |problem: String, fix: String| PolicyError {
            file: change.origin.file.to_string(),
            line: change.origin.line,
            problem,
            fix: Some(fix),
        };
        let ids = || ENTRIES.iter().map(|entry| entry.id).chain(self.policy.rules.iter().map(|rule| rule.id.as_str()));
        if !ids().any(|id| glob::matches(&change.ids, id)) {
            let fix = nearest(&change.ids, ids())
                .map_or("`hookguard rules` lists the ids".to_owned(), |id| format!("did you mean `{id}`?"));
            return Err(error(format!("no rule has an id that matches `{}`", change.ids), fix));
        }
        let targets = self.targets_in_doubt(&change, trusted)?;
        if let Some(decision) = change.decision
            && let Some((rule, _)) = targets.iter().find(|(rule, _)| rule.id == change.ids)
            && !overrides::takes(rule, decision)
        {
            let problem = format!("the event of `{}` cannot take the decision `{}`", rule.id, decision.name());
            return Err(error(problem, "use `off`".to_owned()));
        }
        let mut obstacle = None;
        for (rule, managed) in targets {
            let earlier = self.changes_for(&rule.id, rule.origin.layer, managed);
            if !overrides::changed(rule, &earlier).is_some_and(|current| change.loosens(&current)) {
                continue;
            }
            if managed && change.origin.layer != Layer::Managed {
                obstacle = Some(Obstacle::Managed);
            } else if !trusted {
                obstacle = obstacle.max(Some(Obstacle::Untrusted));
            }
        }
        if let Some(obstacle) = obstacle {
            self.skip(&change.origin, format!("loosening `{}`", change.ids), obstacle);
        }
        self.overrides.push((change, trusted));
        Ok(())
    }

    /// The rules that an override names, each with whether it is managed. A pack's rule is among them, and so is
    /// parsed, only if the user may have to be told that the override cannot apply.
    fn targets_in_doubt(&self, change: &Override, trusted: bool) -> Result<Vec<(Rule, bool)>, PolicyError> {
        let from_files = self.policy.rules.iter().filter(|rule| glob::matches(&change.ids, &rule.id));
        let mut targets: Vec<_> = from_files.map(|rule| (rule.clone(), rule.origin.layer == Layer::Managed)).collect();
        for entry in ENTRIES.iter().filter(|entry| glob::matches(&change.ids, entry.id)) {
            if !trusted || self.is_managed(entry) || (change.decision.is_some() && !entry.events.is_empty()) {
                targets.push((entry.rule(false)?, self.is_managed(entry)));
            }
        }
        Ok(targets)
    }

    /// The overrides of a rule: those of its own layer and the ones below.
    fn changes_for(&self, id: &str, layer: Layer, managed: bool) -> Vec<Change> {
        let applying =
            self.overrides.iter().filter(|(change, _)| change.origin.layer >= layer && glob::matches(&change.ids, id));
        let attach = |(change, trusted): &(Override, bool)| Change {
            change: change.clone(),
            only_tightens: !trusted || (managed && change.origin.layer != Layer::Managed),
        };
        applying.map(attach).collect()
    }

    fn finish(mut self) -> Policy {
        if !self.overrides.is_empty() {
            let rules = std::mem::take(&mut self.policy.rules).into_iter().filter_map(|rule| {
                let changes = self.changes_for(&rule.id, rule.origin.layer, rule.origin.layer == Layer::Managed);
                overrides::changed(rule, &changes)
            });
            self.policy.rules = rules.collect();
        }
        let backstops = self.policy.rules.iter().any(needs_backstops);
        let active =
            ENTRIES.iter().filter(|entry| self.policy.packs.contains(&entry.pack) || (backstops && entry.backstop));
        let slot = |entry: &'static Entry| Slot {
            entry,
            changes: self.changes_for(entry.id, Layer::BuiltIn, self.is_managed(entry)),
            rule: OnceLock::new(),
        };
        self.policy.slots = active.map(slot).collect();
        self.policy
    }
}
