//! What a file holds, and whether `git add` or `git commit` would put a secret into a repository.

use super::Evidence;
use crate::host::git;
use crate::model::{Access, Action, Command, Effect, Effects, Filter, GitStatus, How, Marks, Target, Value};
use crate::secret::{self, Known, committed, holds};
use crate::{limits, path};

/// Text that would enter a repository.
struct Addition {
    file: String,
    text: String,
    /// How git sees the file, if no commit has it yet.
    new: Option<GitStatus>,
}

impl Evidence<'_> {
    /// Whether the file at `path` holds a private key.
    pub fn holds_private_key(&self, path: &str) -> bool {
        self.site.read_lossy(path).is_some_and(|text| holds::has_private_key(&text))
    }

    /// Whether the file at `path` can be read, plainly holds no secret, and is not written by the call.
    pub fn holds_no_secret(&self, path: &str, effects: &Effects) -> bool {
        let mut targets = effects.list.iter().filter_map(Effect::target);
        !targets.any(|target| target.access == Access::Write && target.paths.iter().any(|written| written == path))
            && self.site.read_small(path).is_some_and(|text| holds::is_harmless(&text))
    }

    /// The files by which the `git add` or `git commit` behind `effect` would bring in a file of secrets, or a credential
    /// that the last commit does not hold. `call` is the text of the whole call.
    pub fn secrets_entering(
        &self,
        call: &str,
        effects: &Effects,
        effect: &Effect,
        is_secret_file: &dyn Fn(&Effect) -> bool,
    ) -> Vec<String> {
        let Some(command) = effects.command_of(effect).filter(|command| !command.remote) else { return Vec::new() };
        let is_named_secret = |file: &str| {
            let action = Action::Touch(Target { paths: vec![file.to_owned()], ..Target::new(How::Send) });
            is_secret_file(&Effect { action, ..effect.clone() })
        };
        let mut files = self.secrets_on_disk(command, &effect.cwd, &is_named_secret);
        // What the call itself writes first is not on disk yet.
        let has_credential = !secret::find(call).is_empty();
        for earlier in effects.list.iter().take(command.effects.start) {
            let Some(target) = earlier.target().filter(|target| target.access == Access::Write) else { continue };
            let is_typed = matches!(target.how, How::Overwrite | How::Append) && !earlier.fed.marks.any(Marks::NETWORK);
            let mut sources = earlier.fed.reads.iter().filter_map(|index| effects.list.get(*index));
            let is_secret = (is_typed && has_credential) || sources.any(is_secret_file);
            if is_secret && self.would_take(command, &effect.cwd, target.path()) {
                files.push(target.path().to_owned());
            }
        }
        files
    }

    fn secrets_on_disk(&self, command: &Command, cwd: &str, is_secret_file: &dyn Fn(&str) -> bool) -> Vec<String> {
        let Some(root) = git::root(self.site.host, cwd) else { return Vec::new() };
        let mut additions = self.taken_from_work_tree(command, cwd, &root);
        if is_commit(command) {
            additions.extend(self.staged_additions(&root));
        }
        if additions.is_empty() {
            return Vec::new();
        }
        let is_secret = |addition: &&Addition| {
            let is_meant_to_stay_out = addition.new == Some(GitStatus::Ignored) || path::name(&addition.file) == ".env";
            addition.new.is_some()
                && is_secret_file(&addition.file)
                && (is_meant_to_stay_out || !holds::is_harmless(&addition.text))
        };
        let mut files: Vec<&str> = additions.iter().filter(is_secret).map(|addition| addition.file.as_str()).collect();

        let mut folders = secret::folders_of_call(self.site, cwd);
        folders
            .extend(additions.iter().filter_map(|addition| path::parent(&addition.file)).take(32).map(str::to_owned));
        folders.sort_unstable();
        folders.dedup();
        let known = Known::in_folders(self.site, "", &folders);
        let mut credentials = Vec::new();
        for Addition { file, text, .. } in &additions {
            let values = known.find(text).into_iter().filter_map(|finding| text.get(finding.range));
            credentials.extend(values.map(|value| (file.as_str(), value)));
        }
        let values: Vec<&str> = credentials.iter().map(|(_, value)| *value).collect();
        let old = committed::among(&values, self.site.host, &root, &[]);
        files.extend(credentials.iter().filter(|(_, value)| !old.contains(value)).map(|(file, _)| *file));
        files.sort_unstable();
        files.dedup();
        files.into_iter().map(str::to_owned).collect()
    }

    /// Whether the command takes a file at `file` from the work tree, should the call have written one there.
    fn would_take(&self, command: &Command, cwd: &str, file: &str) -> bool {
        let Some(root) = git::root(self.site.host, cwd) else { return false };
        let is_named = |target: &Target| path::below(target.path(), file).is_some();
        self.selection(command, cwd, &root).iter().any(is_named)
            && (command.arguments.has("--force")
                || matches!(*self.git(&root, &["check-ignore", "-q", file]), Some((1, _))))
    }

    /// The parts of the work tree that the command takes files from. What each "destroys" is the kinds that it takes.
    fn selection(&self, command: &Command, cwd: &str, root: &str) -> Vec<Target> {
        let arguments = &command.arguments;
        let destroys: &[GitStatus] = if is_commit(command) || arguments.has("--update") {
            &[GitStatus::Changed]
        } else if arguments.has("--force") {
            &[GitStatus::Changed, GitStatus::Untracked, GitStatus::Ignored]
        } else {
            &[GitStatus::Changed, GitStatus::Untracked]
        };
        let everything = [Value::new(":/")];
        let takes_all = arguments.operands.is_empty() && (arguments.has("--all") || arguments.has("--update"));
        let operands = if takes_all { everything.as_slice() } else { &arguments.operands };
        let (excluded, included): (Vec<&Value>, Vec<&Value>) =
            operands.iter().filter(|operand| operand.is_known()).partition(|operand| exclusion(operand).is_some());
        let target = |operand: &Value| {
            let mut filter = Filter::default();
            excluded.iter().filter_map(|operand| exclusion(operand)).for_each(|name| filter.add(name, false));
            let (base, name) =
                operand.text.strip_prefix(":/").map_or((cwd, operand.text.as_str()), |name| (root, name));
            let mut place = self.site.absolute(base, name);
            if path::name(&place).contains('*') {
                filter.add(path::name(&place), true);
                place = path::parent(&place).unwrap_or(root).to_owned();
            }
            Target { paths: vec![place], destroys, ..Target::new(How::Remove).tree_if(true).filtered(filter) }
        };
        included.into_iter().map(target).collect()
    }

    fn taken_from_work_tree(&self, command: &Command, cwd: &str, root: &str) -> Vec<Addition> {
        let (mut additions, mut bytes) = (Vec::new(), 0);
        let files = self.selection(command, cwd, root).into_iter().flat_map(|target| self.loss(&target).files);
        for (status, file) in files.take(limits::ADDED_FILES) {
            // git stores a link, not what it points to.
            if self.site.host.link(&file).is_some() {
                continue;
            }
            let text = if bytes < limits::ADDED_BYTES { self.site.read_lossy(&file) } else { None };
            let text = text.filter(|text| !text.contains('\0')).unwrap_or_default();
            bytes += text.len();
            additions.push(Addition { file, text, new: (status != GitStatus::Changed).then_some(status) });
        }
        additions
    }

    /// The lines that the index has and the last commit has not.
    fn staged_additions(&self, root: &str) -> Vec<Addition> {
        let diff = "-c core.quotePath=false diff --cached -M -U0 --no-color --no-ext-diff --no-textconv --no-prefix";
        let answer = self.git(root, &diff.split(' ').collect::<Vec<_>>());
        let Some((0, patch)) = answer.as_ref() else {
            return Vec::new();
        };
        let addition = |part: &str| {
            let (names, _) = part.split_once('\n')?;
            let (header, changes) = part.split_once("\n@@").unwrap_or((part, ""));
            // A binary file is named only in the first line, twice.
            let named = header.lines().find_map(|line| line.strip_prefix("+++ "));
            let file = path::join(root, named.or(names.get(..names.len() / 2))?.trim_end());
            let text = changes.split_inclusive('\n').filter_map(|line| line.strip_prefix('+')).collect();
            Some(Addition { file, text, new: header.contains("\nnew file mode 10").then_some(GitStatus::Untracked) })
        };
        format!("\n{patch}").split("\ndiff --git ").filter_map(addition).collect()
    }
}

fn is_commit(command: &Command) -> bool {
    command.arguments.subcommands.iter().any(|subcommand| subcommand.is("commit"))
}

/// The name in a pathspec that leaves files out, such as `:!.env`.
fn exclusion(operand: &Value) -> Option<&str> {
    [":!", ":^", ":(exclude)"].iter().find_map(|start| operand.text.strip_prefix(start))
}
