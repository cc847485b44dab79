//! Which effects a rule selects. Any effect, under any spelling, is enough.

use super::{Judge, Judged, Match};
use crate::host::Place;
use crate::model::{Access, Action, Command, Effect, How, Target};
use crate::pattern::{Permission, Reading, Scope};
use crate::policy::{Condition, Rule, Test};

/// Why a rule did not match.
pub enum Miss<'j> {
    Matcher,
    /// The pattern names the same program.
    Arguments(&'j Permission, &'j Effect),
    Condition(&'j Condition, &'j Effect),
    Excused(&'j Permission, &'j Effect),
    /// An allow rule matches some of the call.
    NotEverything,
    HadItsTurn,
}

impl Miss<'_> {
    pub(super) fn closeness(&self) -> u8 {
        match self {
            Self::Arguments(..) => 0,
            Self::Condition(..) => 1,
            _ => 2,
        }
    }
}

type Report<'r, 'j> = &'r mut dyn FnMut(Miss<'j>);

/// Whether a rule that selects a whole call still has to go through its effects one by one.
pub fn looks_inside(rule: &Rule) -> bool {
    rule.conditions.iter().any(|condition| condition.test.needs_effect())
        || rule.unless.iter().any(Permission::is_about_effects)
        || rule.backup
        || rule.run.as_ref().is_some_and(|run| run.takes_file())
}

/// Whether a pattern for this kind of access applies to the target. A delete is also an edit.
pub fn applies(access: Access, target: &Target) -> bool {
    access == target.access || (access == Access::Write && target.access == Access::Delete)
}

impl<'j> Judge<'j> {
    /// Whether the matcher and the conditions on the event as a whole hold.
    pub(super) fn admits(&self, rule: &'j Rule, report: Report<'_, 'j>) -> Judged<bool> {
        let Some(call) = self.effects.list.first() else { return Ok(false) };
        let mut matched = rule.matchers.is_empty();
        for matcher in &rule.matchers {
            matched = matched || matcher.matches_event(self.event)?;
        }
        let excuse = rule.unless.iter().find(|excuse| !excuse.is_about_effects() && excuse.matches_call(self.event));
        match excuse {
            _ if !matched => report(Miss::Matcher),
            Some(excuse) => report(Miss::Excused(excuse, call)),
            None => return Ok(true),
        }
        Ok(false)
    }

    pub(super) fn selects_call(&self, rule: &Rule) -> bool {
        rule.patterns.is_empty() || rule.patterns.iter().any(|pattern| pattern.matches_call(self.event))
    }

    pub(super) fn select(&self, rule: &'j Rule, report: Report<'_, 'j>) -> Judged<Vec<Match<'j>>> {
        let mut matches = Vec::new();
        if !self.admits(rule, report)? {
            return Ok(matches);
        }
        let whole = self.selects_call(rule);
        let wants_all = rule.backup || rule.rewrite.is_some() || rule.run.is_some();
        for effect in &self.effects.list {
            let selected = whole && self.stands_for_call(rule, effect);
            match &effect.action {
                Action::Touch(target) => matches.extend(self.select_path(rule, effect, target, selected, report)?),
                _ if selected || self.pattern_matches(rule, effect, report) => {
                    if let Some(excuse) = self.excuse(rule, effect, None) {
                        report(Miss::Excused(excuse, effect));
                    } else if self.conditions_hold(rule, effect, None, report)? {
                        matches.push(Match { rule, effect, path: None });
                    }
                }
                _ => {}
            }
            if !wants_all && !matches.is_empty() {
                break;
            }
        }
        Ok(matches)
    }

    /// For a rule that selects the whole call: the effects that its conditions and `unless` are tried on.
    fn stands_for_call(&self, rule: &Rule, effect: &Effect) -> bool {
        let takes_file = rule.run.as_ref().is_some_and(|run| run.takes_file());
        let about_paths =
            rule.backup || takes_file || rule.conditions.iter().any(|condition| condition.test.is_about_path());
        match &effect.action {
            Action::Call => !looks_inside(rule) || self.effects.list.len() == 1,
            _ if !looks_inside(rule) => false,
            Action::Touch(target) if about_paths => {
                target.access != Access::Look
                    && !(takes_file && target.access == Access::Read && self.event.command().is_some())
            }
            _ if about_paths => false,
            Action::Run => {
                let passes_on = self.effects.command_of(effect).is_some_and(Command::passes_on);
                !passes_on || rule.requires(Test::needs_effect)
            }
            _ => self.effects.commands.is_empty(),
        }
    }

    fn pattern_matches(&self, rule: &'j Rule, effect: &'j Effect, report: Report<'_, 'j>) -> bool {
        rule.patterns.iter().any(|pattern| match (&effect.action, &pattern.scope, effect.command) {
            (Action::Run, Scope::Command(command), Some(index)) => {
                let matches = command.matches(index, self.line);
                if !matches
                    && command.program().is_some()
                    && command.program() == self.effects.command_of(effect).map(|command| command.name.as_str())
                {
                    report(Miss::Arguments(pattern, effect));
                }
                matches
            }
            (Action::Connect(host), ..) => pattern.matches_host(host),
            _ => false,
        })
    }

    fn select_path(
        &self,
        rule: &'j Rule,
        effect: &'j Effect,
        target: &Target,
        selected: bool,
        report: Report<'_, 'j>,
    ) -> Judged<Option<Match<'j>>> {
        let patterns = || {
            rule.patterns.iter().filter_map(|pattern| match &pattern.scope {
                Scope::Path(access, path) if applies(*access, target) => Some((*access, path.as_ref())),
                _ => None,
            })
        };
        let wants_remote = rule.requires(|test| matches!(test, Test::Place(places) if places.contains(&Place::Remote)));
        if (!selected && patterns().next().is_none()) || (target.remote && !wants_remote) {
            return Ok(None);
        }
        let unknown = rule.requires(|test| matches!(test, Test::Unknown));
        for path in &target.paths {
            let wanted = |found: &str| self.excuse(rule, effect, Some(found)).is_none();
            let find = |wanted: &dyn Fn(&str) -> bool| match selected {
                true => Some(path.clone()).filter(|path| wanted(path)),
                false => patterns().find_map(|(access, pattern)| match pattern {
                    Some(pattern) => pattern.find(
                        target,
                        path,
                        self.evidence,
                        Reading { itself: access == Access::Delete, wide: true, unknown },
                        wanted,
                    ),
                    None => Some(path.clone())
                        .filter(|path| wanted(path) && (unknown || !path.starts_with(crate::path::ANYWHERE))),
                }),
            };
            // Looking inside a folder costs more than any condition; matching one path costs less than some.
            let searches = target.recursive && !selected && target.how != How::Discard;
            if searches && !self.conditions_hold(rule, effect, Some(path), &mut drop)? {
                continue;
            }
            match find(&wanted) {
                Some(found) if searches || self.conditions_hold(rule, effect, Some(path), report)? => {
                    return Ok(Some(Match { rule, effect, path: Some(found) }));
                }
                Some(_) => {}
                None => {
                    if let Some(excuse) =
                        self.excuse(rule, effect, Some(path)).filter(|_| !searches && find(&|_| true).is_some())
                    {
                        report(Miss::Excused(excuse, effect));
                    }
                }
            }
        }
        Ok(None)
    }

    /// The `unless` that covers an effect. A command's own effects share its excuse, and it shares theirs if all have one.
    fn excuse(&self, rule: &'j Rule, effect: &Effect, path: Option<&str>) -> Option<&'j Permission> {
        let by_command = |excuse: &&Permission| matches!((&excuse.scope, effect.command), (Scope::Command(pattern), Some(index)) if pattern.excuses(index, self.line));
        let direct = rule.unless.iter().find(|excuse| by_command(excuse) || self.covers(excuse, effect, path));
        let (None, Action::Run, Some(index), false) = (direct, &effect.action, effect.command, rule.unless.is_empty())
        else {
            return direct;
        };
        let concerns = |excuse: &Permission, own: &Effect| match (&excuse.scope, &own.action) {
            (Scope::Path(access, _), Action::Touch(target)) => applies(*access, target),
            (scope, action) => matches!((scope, action), (Scope::Domain(_), Action::Connect(_))),
        };
        let concerned =
            self.effects.caused_by(index).filter(|own| rule.unless.iter().any(|excuse| concerns(excuse, own)));
        let excuses: Option<Vec<_>> =
            concerned.map(|own| rule.unless.iter().find(|excuse| self.covers(excuse, own, None))).collect();
        excuses?.pop()
    }

    /// Whether a path or domain pattern takes in all of an effect: one of its paths, or else every spelling.
    pub(super) fn covers(&self, permission: &Permission, effect: &Effect, path: Option<&str>) -> bool {
        match (&permission.scope, &effect.action) {
            (Scope::Domain(_), Action::Connect(host)) => permission.matches_host(host),
            (Scope::Path(access, pattern), Action::Touch(target))
                if applies(*access, target) || (*access, target.access) == (Access::Read, Access::Look) =>
            {
                let reading = Reading { itself: *access == Access::Delete, wide: false, unknown: false };
                let fits = |path: &str| {
                    pattern
                        .as_ref()
                        .is_none_or(|pattern| pattern.matches(path, target.remote, self.evidence.site, reading))
                };
                path.map_or_else(|| target.paths.iter().all(|path| fits(path)), fits)
            }
            _ => false,
        }
    }

    pub(super) fn conditions_hold(
        &self,
        rule: &'j Rule,
        effect: &'j Effect,
        path: Option<&str>,
        report: Report<'_, 'j>,
    ) -> Judged<bool> {
        for condition in
            rule.conditions.iter().filter(|condition| !(self.evidence.assumed && condition.test.needs_real_world()))
        {
            if !self.satisfies(condition, rule, effect, path)? {
                report(Miss::Condition(condition, effect));
                return Ok(false);
            }
        }
        Ok(true)
    }
}
