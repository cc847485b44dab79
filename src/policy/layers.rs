//! Finding a policy's files and merging them, so that no layer loosens what it may not.

use std::cell::LazyCell;
use std::io::ErrorKind;
use std::sync::OnceLock;

use super::packs::{self, ENTRIES};
use super::read::{self, File, Override};
use super::{Layer, Policy, PolicyError, PolicyErrors, Rule, Slot, trust};
use crate::analysis::Wrapper;
use crate::event::Decision;
use crate::host::{POLICY_FILE, POLICY_FILE_LOCAL, Site};
use crate::path::{self, Platform};
use crate::{glob, pattern};

/// An override, and whether it may do no more than tighten the rule that it is attached to.
#[derive(Clone)]
pub struct Change {
    change: Override,
    only_tightens: bool,
}

/// On Windows both the usual place and `%ProgramData%` count, so that the variable cannot hide the file.
pub fn managed_files(site: &Site) -> Vec<String> {
    let mut folders = match site.platform {
        Platform::Windows => {
            ["/c/ProgramData".to_owned()].into_iter().chain(site.directory_in("ProgramData")).collect()
        }
        _ => vec!["/etc".to_owned()],
    };
    folders.dedup_by(|a, b| a.eq_ignore_ascii_case(b));
    folders.iter().map(|folder| path::join(folder, "hookguard/policy.toml")).collect()
}

fn read_file(site: &Site, layer: Layer, file: &str, required: bool) -> Result<Option<File>, PolicyErrors> {
    match site.host.read(file) {
        Ok(text) => read::read(&text, file, layer, 1).map(Some),
        // A link to nothing is a policy that has gone missing, not one that was never there.
        Err(error)
            if !required
                && matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory)
                && site.host.link(file).is_none() =>
        {
            Ok(None)
        }
        Err(error) => Err(PolicyError {
            file: file.to_owned(),
            line: 0,
            problem: format!("the policy cannot be read: {error}"),
            fix: None,
        }
        .into()),
    }
}

impl Policy {
    pub fn load(site: &Site) -> Result<Self, PolicyErrors> {
        let mut places: Vec<(Layer, String)> =
            managed_files(site).into_iter().map(|file| (Layer::Managed, file)).collect();
        let user = site.policy.clone().unwrap_or_else(|| path::join(&site.config_directory(), "hookguard.toml"));
        places.push((Layer::User, user.clone()));
        if site.policy.is_none() {
            let own = [(Layer::Project, POLICY_FILE), (Layer::Local, POLICY_FILE_LOCAL)]
                .map(|(layer, file)| (layer, path::join(&site.project, file)));
            places.extend(own.into_iter().filter(|(_, file)| *file != user));
        }
        let (mut files, mut errors) = (Vec::new(), Vec::new());
        for (layer, name) in places {
            match read_file(site, layer, &name, site.policy.as_ref() == Some(&name)) {
                Ok(file) => files.extend(file.map(|file| (layer, name, file))),
                Err(PolicyErrors(more)) => errors.extend(more),
            }
        }
        if errors.is_empty() {
            Self::merge(files, &LazyCell::new(|| trust::is_trusted(site)))
        } else {
            Err(PolicyErrors(errors))
        }
    }

    /// A policy from one text, as `--policy` would read it.
    pub fn parse(text: &str, name: &str) -> Result<Self, PolicyErrors> {
        Self::merge(
            vec![(Layer::User, name.to_owned(), read::read(text, name, Layer::User, 1)?)],
            &LazyCell::new(|| true),
        )
    }

    fn merge(
        files: Vec<(Layer, String, File)>,
        trusted: &LazyCell<bool, impl FnOnce() -> bool>,
    ) -> Result<Self, PolicyErrors> {
        let mut merger =
            Merger { policy: Self { packs: packs::DEFAULT.to_vec(), ..Self::default() }, ..Merger::default() };
        for (layer, name, file) in files {
            merger.add(layer, &name, file, &|| layer <= Layer::User || **trusted)?;
            merger.policy.files.push((layer, name));
        }
        Ok(merger.finish())
    }
}

#[derive(Default)]
struct Merger {
    policy: Policy,
    /// Packs that the managed layer names, and whether it has rules that rely on the backstops.
    managed_packs: Vec<&'static str>,
    managed_backstops: bool,
    managed_logging: bool,
    /// Every override so far, each with whether its layer may loosen at all.
    overrides: Vec<(Override, bool)>,
}

/// Whether a rule restricts something that a call could do out of our sight.
fn needs_backstops(rule: &Rule) -> bool {
    rule.verdict() > Some(Decision::Allow) && rule.patterns.iter().any(pattern::Permission::is_about_effects)
}

impl Merger {
    fn skip(&mut self, place: impl std::fmt::Display, what: String, managed: bool) {
        self.policy.wants_trust |= !managed;
        let why = if managed { "the managed policy does not allow it" } else { "the project is not trusted" };
        self.policy.skipped.push(format!("{place}: skipped {what}: {why}"));
    }

    fn add(&mut self, layer: Layer, name: &str, mut file: File, trusted: &dyn Fn() -> bool) -> Result<(), PolicyError> {
        let managed = layer == Layer::Managed;
        if let Some(names) = &file.packs {
            self.choose_packs(name, packs::expand(names), trusted);
            if managed {
                self.managed_packs.clone_from(&self.policy.packs);
            }
        }
        self.policy.wrappers.extend(file.wrappers.into_iter().map(|name| Wrapper { name, trusted: trusted() }));
        match file.logging.filter(|logging| *logging != self.policy.logging) {
            Some(logging) if logging < self.policy.logging && self.managed_logging => {
                self.skip(name, "`log`".to_owned(), true)
            }
            Some(_) if !trusted() => self.skip(name, "`log`".to_owned(), false),
            logging => self.policy.logging = logging.unwrap_or(self.policy.logging),
        }
        self.managed_logging |= managed && file.logging.is_some();
        self.managed_backstops |= managed && file.rules.iter().any(needs_backstops);
        for mut rule in file.rules {
            let loosens = rule.decision == Some(Decision::Allow)
                || rule.run.is_some()
                || rule.rewrite.is_some()
                || !rule.set.is_empty();
            if loosens && !trusted() {
                let what = if rule.run.is_some() {
                    "`run`"
                } else if rule.decision == Some(Decision::Allow) {
                    "`allow`"
                } else {
                    "the change to the call"
                };
                self.skip(rule.origin.clone(), format!("{what} in the rule `{}`", rule.id), false);
                // What else the rule says would be untrue without that part, unless it restricts.
                if rule.verdict() <= Some(Decision::Allow) {
                    continue;
                }
                (rule.rewrite, rule.set) = Default::default();
            }
            self.policy.rules.push(rule);
        }
        // The more exact override has the last word, whatever the order in the file.
        file.overrides
            .sort_by_key(|change| (glob::is_literal(&change.ids), change.ids.len(), !change.off, change.decision));
        file.overrides.into_iter().try_for_each(|change| self.note_override(change, trusted()))
    }

    fn choose_packs(&mut self, name: &str, wanted: Vec<&'static str>, trusted: &dyn Fn() -> bool) {
        for pack in packs::all() {
            let (is_on, is_wanted) = (self.policy.packs.contains(&pack), wanted.contains(&pack));
            let loosens = is_on != is_wanted && is_wanted == packs::approves(pack);
            let locked = loosens && is_on && self.managed_packs.contains(&pack);
            if locked || (loosens && !trusted()) {
                self.skip(name, format!("turning the pack `{pack}` {}", if is_on { "off" } else { "on" }), locked);
            } else if is_on != is_wanted {
                self.policy.packs.retain(|other| *other != pack);
                self.policy.packs.extend(is_wanted.then_some(pack));
            }
        }
    }

    fn is_managed(&self, entry: &packs::Entry) -> bool {
        self.managed_packs.contains(&entry.pack) || (self.managed_backstops && entry.is_backstop())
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
        let named = |id: &str| glob::matches(&change.ids, id);
        if !ids().any(named) {
            let fix = pattern::nearest(&change.ids, ids())
                .map_or("`hookguard rules` lists the ids".to_owned(), |id| format!("did you mean `{id}`?"));
            return Err(error(format!("no rule has an id that matches `{}`", change.ids), fix));
        }
        let from_files = self.policy.rules.iter().filter(|rule| named(&rule.id));
        let mut targets: Vec<(Rule, bool)> =
            from_files.map(|rule| (rule.clone(), rule.origin.layer == Layer::Managed)).collect();
        // A pack's rule is parsed here only if the user may have to be told that the override cannot apply.
        let in_doubt = |entry: &&packs::Entry| {
            !trusted || self.is_managed(entry) || (change.decision.is_some() && !entry.events.is_empty())
        };
        for entry in ENTRIES.iter().filter(|entry| named(entry.id)).filter(in_doubt) {
            targets.push((entry.rule(false)?, self.is_managed(entry)));
        }
        if let Some((decision, (rule, _))) = change.decision.zip(targets.iter().find(|(rule, _)| rule.id == change.ids))
            && !takes(rule, decision)
        {
            return Err(error(
                format!("the event of `{}` cannot take the decision `{}`", rule.id, decision.name()),
                "use `off`".to_owned(),
            ));
        }
        let refused = targets.into_iter().filter_map(|(rule, managed)| {
            let current = changed(rule.clone(), &self.changes_for(&rule.id, rule.origin.layer, managed))?;
            let locked = managed && change.origin.layer != Layer::Managed;
            ((locked || !trusted) && change.loosens(&current)).then_some(locked)
        });
        if let Some(locked) = refused.max() {
            self.skip(change.origin.clone(), format!("loosening `{}`", change.ids), locked);
        }
        self.overrides.push((change, trusted));
        Ok(())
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
                changed(rule, &changes)
            });
            self.policy.rules = rules.collect();
        }
        let backstops = self.policy.rules.iter().any(needs_backstops);
        let active = ENTRIES
            .iter()
            .filter(|entry| self.policy.packs.contains(&entry.pack) || (backstops && entry.is_backstop()));
        let slot = |entry: &'static packs::Entry| Slot {
            entry,
            changes: self.changes_for(entry.id, Layer::BuiltIn, self.is_managed(entry)),
            rule: OnceLock::new(),
        };
        self.policy.slots = active.map(slot).collect();
        self.policy
    }
}

fn takes(rule: &Rule, decision: Decision) -> bool {
    rule.events.iter().all(|kind| kind.decisions.contains(&decision))
}

impl Override {
    /// The rule's new decision. A glob leaves alone the rules that have no decision of that kind to change.
    fn decision_for(&self, rule: &Rule) -> Option<Decision> {
        self.decision.filter(|decision| (rule.restricts() || rule.id == self.ids) && takes(rule, *decision))
    }

    fn loosens(&self, rule: &Rule) -> bool {
        let narrows = (self.off || !self.unless.is_empty()) && rule.decision != Some(Decision::Allow);
        narrows || self.decision_for(rule).is_some_and(|decision| Some(decision) < rule.decision)
    }
}

/// A rule after its overrides, unless they leave it off.
pub fn changed(mut rule: Rule, changes: &[Change]) -> Option<Rule> {
    let mut off = false;
    for Change { change, only_tightens } in changes {
        let may = !only_tightens || rule.decision == Some(Decision::Allow);
        let decision = change.decision_for(&rule).filter(|decision| may || Some(*decision) >= rule.decision);
        off = (off && decision.is_none()) || (change.off && may);
        rule.decision = decision.or(rule.decision);
        rule.unless.extend(change.unless.iter().filter(|_| may).cloned());
    }
    (!off).then_some(rule)
}
