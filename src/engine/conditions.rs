//! `with` and `without`.

use serde_json::Value;

use super::select::applies;
use super::{Judge, Judged, rewrite};
use crate::analysis::sql;
use crate::event::{self, Decision};
use crate::host::Place;
use crate::model::{Access, Action, Command, Effect, Flow, Marks, Target};
use crate::pattern::{Reading, Regex, Scope};
use crate::policy::{Condition, Rule, Source, Test, packs};
use crate::{client, glob, path, secret};

fn any_regex<'t>(regexes: &[Regex], texts: impl Iterator<Item = &'t str>) -> Judged<bool> {
    for text in texts {
        for regex in regexes {
            if regex.is_match(text)? {
                return Ok(true);
            }
        }
    }
    Ok(false)
}

fn any_glob(globs: &[String], text: &str) -> bool {
    globs.iter().any(|pattern| glob::matches(pattern, text))
}

impl Judge<'_> {
    pub(super) fn satisfies(
        &self,
        condition: &Condition,
        rule: &Rule,
        effect: &Effect,
        path: Option<&str>,
    ) -> Judged<bool> {
        let holds = match (&condition.test, effect.target()) {
            // Where several branches are possible, a restriction needs one to fit and an approval needs all.
            (Test::Branch(globs), _) => {
                let branches = self.evidence.branches(effect, self.effects);
                let fits = |branch: &String| any_glob(globs, branch) == condition.wanted;
                return Ok(match rule.decision {
                    Some(Decision::Allow) => !branches.is_empty() && branches.iter().all(fits),
                    _ => branches.iter().any(fits) || (branches.is_empty() && !condition.wanted),
                });
            }
            (Test::FedBy(sources), _) => self.is_fed_by(sources, effect)?,
            (Test::Disarms, _) => match self.effects.command_of(effect) {
                Some(command) => self.starts_unguarded(command, effect),
                None => client::health::disarmed(self.evidence.site, self.event).is_some(),
            },
            (test, _) if test.is_about_event() => self.holds_of_event(test)?,
            (test, Some(target)) if test.is_about_path() => {
                self.holds_of_path(test, target, path.unwrap_or(target.path()))
            }
            // For a command, a condition on paths is about any that it touches.
            (test, None) if test.is_about_path() => {
                let mut targets = effect
                    .command
                    .into_iter()
                    .flat_map(|index| self.effects.caused_by(index))
                    .filter_map(Effect::target);
                targets.any(|target| target.paths.iter().any(|path| self.holds_of_path(test, target, path)))
            }
            (test, _) => match effect.command.zip(self.effects.command_of(effect)) {
                Some((index, command)) => self.holds_of_command(test, index, command)?,
                None => false,
            },
        };
        Ok(holds == condition.wanted)
    }

    /// Whether a client's options leave hookguard out, or switch hooks off.
    fn starts_unguarded(&self, command: &Command, effect: &Effect) -> bool {
        let site = self.evidence.site;
        let switches_off = |text: &str| text.contains("disableAllHooks") || text.contains("allowManagedHooksOnly");
        let by_settings = command.arguments.value("--settings").is_some_and(|settings| {
            let on_disk = site.read_small(&site.absolute(&effect.cwd, &settings.text));
            command
                .given
                .iter()
                .map(|given| given.text.as_str())
                .chain(on_disk.as_deref())
                .chain([settings.text.as_str()])
                .any(switches_off)
        });
        by_settings
            || command
                .arguments
                .value("--setting-sources")
                .is_some_and(|sources| client::health::is_left_out(site, &sources.text))
    }

    fn holds_of_event(&self, test: &Test) -> Judged<bool> {
        let event = self.event;
        // What an edit takes out of a file is not something that the call writes.
        let outgoing = || {
            let input = event.fields.get("tool_input").and_then(Value::as_object).into_iter().flatten();
            input
                .filter(|(key, _)| *key != "old_string")
                .flat_map(|(_, value)| event::strings(value))
                .chain(event.text("prompt"))
        };
        Ok(match test {
            Test::Mode(modes) => modes.iter().any(|mode| mode == event.text("permission_mode").unwrap_or("default")),
            Test::Agent(globs) => {
                event.text("agent_type").is_some_and(|agent| !agent.is_empty() && any_glob(globs, agent))
            }
            Test::Field(name, regexes) => match event.field(name) {
                None | Some(Value::Null) => false,
                Some(value @ (Value::Bool(_) | Value::Number(_))) => {
                    any_regex(regexes, [value.to_string().as_str()].into_iter())?
                }
                Some(value) => any_regex(regexes, event::strings(value).into_iter())?,
            },
            Test::Secret => {
                let known = secret::Known::for_call(self.evidence.site, "");
                outgoing().any(|text| !known.find(text).is_empty())
            }
            Test::Masked => {
                outgoing().map(secret::markers).sum::<usize>()
                    > event.text("tool_input.old_string").map_or(0, secret::markers)
            }
            _ => false,
        })
    }

    fn holds_of_command(&self, test: &Test, index: usize, command: &Command) -> Judged<bool> {
        let arguments = &command.arguments;
        Ok(match test {
            Test::Flag(flags) => flags.iter().any(|flag| arguments.has(flag)),
            // A subcommand counts only by its exact name, so that `*` asks whether there is any operand at all.
            Test::Arg(globs) => {
                arguments.operands.iter().any(|operand| any_glob(globs, &operand.text))
                    || arguments.subcommands.iter().any(|subcommand| globs.contains(&subcommand.text))
            }
            Test::Input(regexes) => any_regex(regexes, command.texts())?,
            Test::Sql(wanted) => command.texts().flat_map(sql::statements).any(|statement| wanted.contains(&statement)),
            Test::CodeFrom(marks) => command.code.any(*marks),
            Test::Forks => command.forks,
            Test::Rewritable(change) => rewrite::span(change, command, self.line.source).is_some(),
            Test::ReadsOnly => {
                let reads_inside = |effect: &Effect| matches!(&effect.action, Action::Touch(target) if self.is_read_in_project(target));
                command.described
                    && !command.remote
                    && !command.input.marks.any(Marks::ENVIRONMENT)
                    && self.effects.caused_by(index).all(reads_inside)
            }
            _ => false,
        })
    }

    pub(super) fn is_read_in_project(&self, target: &Target) -> bool {
        let site = self.evidence.site;
        let is_inside = |path: &String| {
            site.place(path) != Place::Outside
                && site.roots().iter().any(|root| path::below(root, &site.platform.fold(path)).is_some())
        };
        matches!(target.access, Access::Look | Access::Read)
            && !target.remote
            && target.is_known()
            && target.paths.iter().all(is_inside)
    }

    fn holds_of_path(&self, test: &Test, target: &Target, path: &str) -> bool {
        let evidence = self.evidence;
        match test {
            Test::How(ways) => ways.contains(&target.how),
            Test::Recursive => target.recursive,
            Test::Bulk => target.recursive || target.wildcard,
            Test::Unknown => !target.is_known(),
            Test::Place(places) if target.remote => places.contains(&Place::Remote),
            // Some of a folder's contents lie inside it, which matters for `/tmp`.
            Test::Place(places) if !target.is_whole() => places.contains(&evidence.site.place(&format!("{path}/\0"))),
            Test::Place(places) => places.contains(&evidence.site.place(path)),
            Test::Folder => evidence.is_folder(target, path),
            Test::Exists => !target.remote && evidence.site.host.kind(path).is_some(),
            Test::Covers(patterns) => {
                let reading = Reading { itself: true, wide: true, unknown: false };
                patterns.iter().any(|pattern| pattern.find(target, path, evidence, reading, &|_| true).is_some())
            }
            Test::Loses(kinds) => {
                let loss = evidence.loss(target);
                (!loss.certain && kinds.iter().any(|kind| target.destroys.contains(kind)))
                    || loss.files.iter().any(|(kind, _)| kinds.contains(kind))
            }
            _ => false,
        }
    }

    fn is_fed_by(&self, sources: &[Source], effect: &Effect) -> Judged<bool> {
        let mut flow: Flow = effect.fed.clone();
        if let Some(command) = self.effects.command_of(effect) {
            flow.merge(&command.input);
        }
        if sources.iter().any(|source| matches!(source, Source::Marked(marks) if flow.marks.any(*marks))) {
            return Ok(true);
        } else if !sources.contains(&Source::Secret) || flow.reads.is_empty() {
            return Ok(false);
        }
        let rules = self.secret_files.get_or_init(packs::secret_files).as_ref().map_err(Clone::clone)?;
        let mut reads = flow.reads.iter().filter_map(|index| self.effects.list.get(*index));
        Ok(reads.any(|read| rules.iter().any(|rule| self.names_file(rule, read))))
    }

    /// Whether a rule's `if` and `unless` select a file that an effect touches, whatever its conditions.
    fn names_file(&self, rule: &Rule, effect: &Effect) -> bool {
        let Some(target) = effect.target() else { return false };
        let wanted = |found: &str| !rule.unless.iter().any(|excuse| self.covers(excuse, effect, Some(found)));
        let reading = Reading { itself: false, wide: true, unknown: false };
        rule.patterns.iter().any(|permission| match &permission.scope {
            Scope::Path(access, Some(pattern)) if applies(*access, target) => {
                target.paths.iter().any(|path| pattern.find(target, path, self.evidence, reading, &wanted).is_some())
            }
            _ => false,
        })
    }
}
