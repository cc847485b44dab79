//! Choosing what to save before a call.

use std::rc::Rc;

use crate::engine::{Judge, Match, Verdict};
use crate::host::{FileKind, Place, Site, System, git};
use crate::model::{self, Access, Decision, Effect, Effects, Extent, Filter, GitStatus, How, Operation, Request};
use crate::path;
use crate::policy::Rule;
use crate::undo::{Target, Wanted};
use crate::work::Repository;

/// The first words of the names of MCP tools that only look.
const READING_VERBS: [&str; 10] =
    ["read", "get", "list", "search", "find", "query", "fetch", "view", "describe", "resolve"];

/// The work to save before a call, and the rules that ask for it.
pub struct Saving<'p> {
    pub wanted: Wanted,
    pub rules: Vec<&'p Rule>,
}

/// What a call may change, as far as its rules or a question to the user call for saving it.
pub fn wanted<'p>(judge: &Judge, verdict: &Verdict, rules: &[&'p Rule]) -> Option<Saving<'p>> {
    let (site, effects) = (judge.evidence.site, judge.effects);
    if !judge.request.kind.is_some_and(|kind| kind.guards_tool()) || verdict.decision == Some(Decision::Deny) {
        return None;
    }
    let is_matched = |rule: &&Rule| verdict.matches.iter().any(|found| std::ptr::eq(found.rule, *rule));
    let rules: Vec<&Rule> =
        rules.iter().copied().filter(|rule| rule.backup || rule.checkpoint).filter(is_matched).collect();
    let takes_checkpoint = rules.iter().any(|rule| rule.checkpoint);
    let saves_every_target = takes_checkpoint || verdict.decision > Some(Decision::Allow);
    let backed_up: Vec<&Match> = verdict.matches.iter().filter(|found| found.rule.backup).collect();

    let mut scope = Scope { site, wanted: Wanted::default(), is_unknown: false };
    for (effect, target) in effects.list.iter().filter_map(|effect| Some((effect, effect.target()?))) {
        if target.remote || !matches!(target.access, Access::Write | Access::Delete) {
            continue;
        }
        let is_backed_up = backed_up.iter().any(|found| selects(found, effect));
        scope.add_write(target, saves_every_target || is_backed_up, is_backed_up);
    }
    if !takes_checkpoint {
        scope.wanted.roots.clear();
    } else if scope.is_unknown || !effects.writes_are_known() || is_opaque_tool(judge.request, effects) {
        scope.add_projects(effects, judge.request.command().unwrap_or_default());
        scope.add_documents(effects);
    }
    let Scope { wanted, .. } = scope;
    if wanted.roots.is_empty() && wanted.written.is_empty() { None } else { Some(Saving { wanted, rules }) }
}

/// Whether a match is for this effect, or for the command that has it.
fn selects(found: &Match, effect: &Effect) -> bool {
    let is_for_command = found.effect.target().is_none() && found.effect.command.is_some();
    std::ptr::eq(found.effect, effect) || (is_for_command && found.effect.command == effect.command)
}

/// Whether a tool that runs no command may change files that its input does not name.
fn is_opaque_tool(request: &Request, effects: &Effects) -> bool {
    let name = match request.call.as_ref().and_then(|call| call.operations.first()) {
        Some(Operation::Mcp { tool, .. }) => tool,
        Some(Operation::LeaveWorktree { .. }) => return true,
        _ => return false,
    };
    let names_its_files = effects.list.iter().filter_map(Effect::target).any(|target| target.access != Access::Read);
    let verb = name.split(['_', '-']).next().unwrap_or(name);
    !names_its_files && !READING_VERBS.contains(&verb)
}

struct Scope<'s> {
    site: &'s Site<'s>,
    wanted: Wanted,
    /// Something is written at a path that cannot be known.
    is_unknown: bool,
}

impl Scope<'_> {
    fn is_in_project(&self, path: &str) -> bool {
        self.site.roots().iter().any(|root| path::below(root, &self.site.platform.fold(path)).is_some())
    }

    /// In a project, the evidence says what is build output. Elsewhere the place does.
    fn is_scratch(&self, path: &str) -> bool {
        match self.site.place(path) {
            Place::Temp => true,
            Place::Cache => !self.is_in_project(path),
            _ => false,
        }
    }

    fn add_write(&mut self, target: &model::Target, is_saved: bool, is_required: bool) {
        // A name that is not UTF-8 reaches us altered.
        let is_known = target.is_known() && !target.path().contains(char::REPLACEMENT_CHARACTER);
        if !is_known {
            if target.how != How::Create {
                self.add_unknown(target.path());
            }
            return;
        }
        let mut paths: Vec<String> = target.paths.iter().map(|path| self.site.entry(path)).collect();
        paths.dedup();
        for path in paths {
            self.wanted.written.push(System::native(&path));
            if is_saved && target.how != How::Create && (is_required || !self.is_scratch(&path)) {
                self.wanted.targets.push(Target {
                    path: System::native(&path),
                    contents: if target.extent == Extent::One { None } else { Some(Rc::clone(&target.filter)) },
                    destroys: must_be_saved(target, is_required),
                    is_discarded: target.how == How::Discard,
                    is_a_guess: false,
                });
            }
        }
    }

    /// Covers the folder that a partly known path lies in.
    fn add_unknown(&mut self, path: &str) {
        let is_readable = |folder: &&str| self.site.host.kind(folder) == Some(FileKind::Directory);
        let folder = self.site.real(path::ancestors(path).skip(1).find(is_readable).unwrap_or("/"));
        if self.site.is_home_or_above(&folder) || self.is_in_project(&folder) {
            self.is_unknown = true;
        } else if path::below(&self.site.real(&self.site.home), &folder).is_some() && !self.is_scratch(&folder) {
            self.add_root(&folder);
        }
    }

    fn add_root(&mut self, root: &str) {
        let native = System::native(root);
        // The home directory is not a project, nor is a temporary folder as a whole.
        if !self.site.is_home_or_above(root)
            && self.site.place(&path::join(root, "file")) != Place::Temp
            && !self.wanted.roots.contains(&native)
        {
            self.wanted.roots.push(native);
        }
    }

    /// Covers the project, each other repository that a command runs in, and the work trees that `text` names.
    fn add_projects(&mut self, effects: &Effects, text: &str) {
        let (site, project) = (self.site, self.site.work_root());
        self.add_root(&project);
        let mut folders: Vec<&str> = effects.list.iter().map(|effect| effect.cwd.as_ref()).collect();
        folders.sort_unstable();
        folders.dedup();
        for folder in folders.into_iter().filter(|folder| *folder != project) {
            if let Some(root) = git::root(site.host, &site.real(folder))
                && (path::below(&project, &root).is_none() || self.wanted.roots.is_empty())
            {
                self.add_root(&root);
            }
        }
        let worktrees = Repository::at(&System::native(&project)).map(|it| it.worktrees()).unwrap_or_default();
        for worktree in worktrees.iter().map(|worktree| System::absolute(worktree)) {
            if text.contains("worktree") || text.contains(path::name(&worktree)) {
                self.add_root(&worktree);
            }
        }
    }

    /// Covers the user's documents near a program whose writes are not known: those that it is handed, and those in
    /// the folder that it runs in.
    fn add_documents(&mut self, effects: &Effects) {
        let home = self.site.real(&self.site.home);
        for effect in &effects.list {
            if effects.command_of(effect).is_none_or(|command| command.writes_are_known) {
                continue;
            }
            let (place, contents) = match effect.target() {
                Some(target) if target.access == Access::Read => (target.path(), None),
                Some(_) => continue,
                None => (effect.cwd.as_ref(), Some(Rc::new(Filter { depth: Some(1), ..Filter::default() }))),
            };
            let place = self.site.real(place);
            let is_document = path::below(&home, &place).is_some_and(|rest| !rest.is_empty() && !rest.starts_with('.'));
            let path = System::native(&place);
            let is_covered = self.wanted.roots.iter().any(|root| path.starts_with(root));
            if is_document && !is_covered && !self.wanted.written.contains(&path) {
                self.wanted.written.push(path.clone());
                self.wanted.targets.push(Target { path, contents, is_a_guess: true, ..Target::default() });
            }
        }
    }
}

/// The kinds of file for which the user is asked if they cannot be saved.
fn must_be_saved(target: &model::Target, is_required: bool) -> &'static [GitStatus] {
    match target.how {
        How::Remove | How::Discard => target.destroys,
        _ if is_required => &[GitStatus::Changed, GitStatus::Untracked, GitStatus::Ignored],
        // A big ignored file that is written afresh is some program's output.
        How::Overwrite => &[GitStatus::Changed, GitStatus::Untracked],
        _ => &[],
    }
}
