//! Policies: TOML as written, checked into rules, and merged across layers.

mod document;
mod error;
pub mod keys;
mod layers;
pub mod packs;
mod read;
mod rule;
pub mod trust;
mod validity;

use std::sync::OnceLock;

pub use error::{PolicyError, PolicyErrors};
pub use layers::managed_files;
pub use rule::{Condition, Example, Origin, Rewrite, Rule, Run, Source, Test};

use crate::analysis::Wrapper;
use crate::event::{Event, EventKind};
use crate::host::Site;
use crate::model::Effects;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Layer {
    BuiltIn,
    Managed,
    User,
    Project,
    Local,
}

impl Layer {
    pub fn name(self) -> &'static str {
        match self {
            Self::BuiltIn => "built-in",
            Self::Managed => "managed",
            Self::User => "user",
            Self::Project => "project",
            Self::Local => "local",
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Logging {
    Off,
    /// Calls on which a rule acted.
    #[default]
    Acted,
    All,
}

/// A pack's rule, which is parsed when a call first comes near it.
struct Slot {
    entry: &'static packs::Entry,
    changes: Vec<layers::Change>,
    rule: OnceLock<Result<Option<Box<Rule>>, PolicyError>>,
}

impl Slot {
    fn rule(&self) -> Result<Option<&Rule>, PolicyError> {
        let load = || Ok(layers::changed(self.entry.rule(false)?, &self.changes).map(Box::new));
        self.rule.get_or_init(load).as_ref().map(Option::as_deref).map_err(Clone::clone)
    }
}

#[derive(Default)]
pub struct Policy {
    /// The files that were read, from the highest layer down.
    pub files: Vec<(Layer, String)>,
    /// The packs that are on.
    pub packs: Vec<&'static str>,
    pub wrappers: Vec<Wrapper>,
    pub logging: Logging,
    /// What a layer asked for and may not have, each with the reason.
    pub skipped: Vec<String>,
    /// Whether trusting the project would bring any of that back.
    pub wants_trust: bool,
    /// The rules from files.
    rules: Vec<Rule>,
    slots: Vec<Slot>,
}

impl Policy {
    /// Every active rule.
    pub fn rules(&self) -> Result<Vec<&Rule>, PolicyError> {
        self.select(|_| true, |_| true)
    }

    /// The rules for an event. With its effects, packs' rules that cannot match them are left unparsed.
    pub fn rules_for(&self, event: &Event, effects: Option<&Effects>, site: &Site) -> Result<Vec<&Rule>, PolicyError> {
        let Some(kind) = event.kind else { return Ok(Vec::new()) };
        let clues = effects.map(|effects| packs::Clues::new(event, effects, site));
        let near =
            |entry: &packs::Entry| entry.is_for(kind) && clues.as_ref().is_none_or(|clues| clues.point_to(entry));
        self.select(near, |rule| rule.events.contains(&kind))
    }

    fn select(
        &self,
        near: impl Fn(&packs::Entry) -> bool,
        wanted: impl Fn(&Rule) -> bool,
    ) -> Result<Vec<&Rule>, PolicyError> {
        let built_in = self.slots.iter().filter(|slot| near(slot.entry)).filter_map(|slot| slot.rule().transpose());
        built_in.chain(self.rules.iter().filter(|rule| wanted(rule)).map(Ok)).collect()
    }

    /// The events that the hook must be registered for.
    pub fn events(&self) -> Result<Vec<&'static EventKind>, PolicyError> {
        let rules = self.rules()?;
        let needed =
            |kind: &&'static EventKind| !kind.replaces_client() && rules.iter().any(|rule| rule.events.contains(kind));
        Ok(crate::event::EVENTS.iter().filter(needed).collect())
    }
}
