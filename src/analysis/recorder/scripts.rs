//! Finding the code on disk behind a value, and the budget within which it is followed.

use std::rc::Rc;
use std::time::Instant;

use super::{Recorder, Spent};
use crate::analysis::env::Env;
use crate::limits;
use crate::model::{Access, Effect, Extent, Marks, Script, Value};

/// How often one script or task may be among those that lead to itself.
const RECURSION: usize = 3;

/// After this many commands of a script, the ways that it may have gone are no longer kept apart.
const EXACT_COMMANDS: usize = 400;

/// What following scripts has used.
#[derive(Default)]
pub struct Scripts {
    /// How many scripts what is being followed lies in.
    depth: usize,
    /// When the time for all of them is up, once the first has started.
    end: Option<Instant>,
    /// When the time for the one being followed is up.
    deadline: Option<Instant>,
    is_late: bool,
}

impl Recorder<'_> {
    /// Whether what is being followed is part of a script on disk.
    pub fn is_in_script(&self) -> bool {
        self.scripts.depth > 0
    }

    /// Whether the script being followed has used up its budget.
    pub fn is_spent(&self) -> bool {
        let Spent { commands, words, bytes, entries } = self.spent;
        self.scripts.is_late
            || commands > limits::SCRIPT_COMMANDS
            || words > limits::WORDS
            || bytes > limits::EXPANDED_BYTES
            || entries > limits::ENTRIES
    }

    /// Whether the script being followed has taken so many commands that precision must give way.
    pub fn is_in_long_script(&self) -> bool {
        self.is_in_script() && self.spent.commands > EXACT_COMMANDS
    }

    /// How many commands may be followed by the budget that is in force. In a script, none once the time is up.
    pub(super) fn most_commands(&mut self) -> usize {
        if !self.is_in_script() {
            return limits::COMMANDS;
        }
        self.scripts.is_late |= self.scripts.deadline.is_some_and(|deadline| Instant::now() > deadline);
        if self.scripts.is_late { 0 } else { limits::SCRIPT_COMMANDS }
    }

    /// Starts a script. One that the call itself runs gets a budget of its own, and the call's is returned.
    pub(super) fn enter_script(&mut self) -> Option<Spent> {
        self.scripts.depth += 1;
        if self.scripts.depth > 1 {
            return None;
        }
        // It gets half of the time that is left, so a slow script does not hide the next.
        let now = Instant::now();
        let end = *self.scripts.end.get_or_insert(now + limits::SCRIPT_TIME);
        self.scripts.deadline = Some(now + end.saturating_duration_since(now) / 2);
        Some(std::mem::take(&mut self.spent))
    }

    pub(super) fn leave_script(&mut self, outer: Option<Spent>) {
        self.scripts.depth -= 1;
        if let Some(outer) = outer {
            self.spent = outer;
            self.scripts.is_late = self.scripts.end.is_some_and(|end| Instant::now() > end);
        }
    }

    /// The text of a script on disk, unless it cannot be read.
    pub fn script(&self, path: &str) -> Option<Value> {
        if self.scripts.is_late {
            return None;
        }
        let text = self.site.read_script(path)?;
        let script = Script { path: path.into(), first_line: 1, task: "".into(), is_on_disk: true };
        Some(Value { file: Some(Rc::new(script)), ..Value::new(text) })
    }

    /// If a script on disk is being followed, the line that it is at, as the start of code that is to run later.
    pub fn script_here(&self) -> Option<Rc<Script>> {
        let here = self.origin.file_line().filter(|_| self.is_in_script())?;
        Some(Rc::new(Script { first_line: here.line, is_on_disk: true, ..Script::clone(&here.script) }))
    }

    /// Whether something is at a path, and nothing so far removes it.
    pub fn still_exists(&self, file: &str) -> bool {
        let mut targets = self.found.list.iter().filter_map(Effect::target);
        self.site.host.kind(file).is_some()
            && !targets
                .any(|target| target.access == Access::Delete && crate::path::below(target.path(), file).is_some())
    }

    /// Whether following this code would only go round in a circle.
    pub fn is_circular(&self, code: &Value) -> bool {
        let Some(script) = &code.file else { return false };
        let is_same = |other: &Script| (&other.path, other.first_line) == (&script.path, script.first_line);
        self.origin.chain().filter(|line| is_same(&line.script)).count() >= RECURSION
    }

    /// The files on disk whose text an unknown value is made of.
    pub fn files_behind(&self, value: &Value, env: &Env) -> Vec<String> {
        if value.is_known() || !value.flow.marks.any(Marks::FILE) {
            return Vec::new();
        }
        let local = Env { remote: false, ..env.clone() };
        let reads = value.flow.reads.iter().filter_map(|index| self.found.list.get(*index)).filter_map(Effect::target);
        let files = reads.filter(|target| !target.remote && target.extent == Extent::One && target.is_known());
        files.filter_map(|target| self.original_on_disk(target.path(), &local)).collect()
    }
}
