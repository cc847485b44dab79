//! find and fd: what they select, and what they do to it.

use std::rc::Rc;

use super::runners::substituted;
use crate::analysis::error::Followed;
use crate::analysis::programs::Call;
use crate::analysis::recorder::Recorder;
use crate::model::{Filter, Found};
use crate::model::{Flow, Value};
use crate::model::{How, Target};

/// Tests that take a value and that we do not evaluate.
const TESTS: &str = "-mtime -mmin -atime -amin -ctime -cmin -newer -anewer -cnewer -newermt -size -perm -user -group -uid -gid \
    -regex -iregex -links -inum -samefile -lname -ilname -fstype -used -xtype";
/// Words that change neither what is selected nor what is done.
const IDLE: &str = "-depth -d -xdev -mount -follow -daystart -noleaf -a -and -true -quit -ignore_readdir_race";

/// The tests between one top-level `-o` and the next.
#[derive(Clone, Default)]
struct Selection {
    filter: Filter,
    files_only: bool,
    folders_only: bool,
    prunes: bool,
}

impl Selection {
    fn results(&self, recorder: &Recorder, call: &Call, roots: &[Value]) -> Value {
        if self.filter.depth == Some(0) {
            return Value::joined(roots, "\n");
        }
        let found = roots.iter().map(|root| {
            Rc::new(Found {
                root: recorder.absolute(&root.text, &call.env),
                filter: self.filter.clone(),
                folders: !self.files_only,
            })
        });
        Value::unknown(Flow { found: found.collect(), ..Flow::default() })
    }

    fn test(&mut self, test: &str, value: &str, negated: bool, roots: &[Value]) {
        match (test, value) {
            ("-name" | "-iname", _) => self.filter.add(value, !negated),
            ("-path" | "-ipath" | "-wholename", _) => {
                let below_root = roots
                    .iter()
                    .find_map(|root| value.strip_prefix(root.text.trim_end_matches('/'))?.strip_prefix('/'));
                self.filter.add(below_root.unwrap_or(value), !negated);
            }
            ("-maxdepth", _) => self.filter.depth = value.parse().ok(),
            ("-mindepth", _) => {}
            ("-type", "f") if !negated => self.files_only = true,
            ("-type", "d") => (self.files_only, self.folders_only) = (negated, !negated),
            ("-type" | "-xtype", _) if !negated => self.filter.only_empty = true,
            _ => self.filter.narrowed = true,
        }
    }

    /// The selection after an `-o`, which leaves out whatever this one prunes.
    fn next(&self) -> Self {
        let exclude =
            if self.prunes { [self.filter.exclude.as_slice(), &self.filter.include].concat() } else { Vec::new() };
        Self { filter: Filter { exclude, depth: self.filter.depth, ..Filter::default() }, ..Self::default() }
    }
}

pub fn find(recorder: &mut Recorder, call: &mut Call) -> Followed<()> {
    let arguments = Rc::clone(&call.arguments);
    let mut words = arguments
        .rest()
        .iter()
        .skip_while(|word| matches!(word.text.as_str(), "-H" | "-L" | "-P" | "-E" | "-x" | "-s" | "--"))
        .peekable();
    let mut roots: Vec<Value> =
        std::iter::from_fn(|| words.next_if(|word| !word.text.starts_with(['-', '(', '!'])).cloned()).collect();
    if roots.is_empty() {
        roots.push(Value::new("."));
    }
    roots.iter().try_for_each(|root| recorder.touch(Target::new(How::List), root, call.actor()).map(drop))?;

    let (mut selection, mut passed) = (Selection::default(), Vec::new());
    let (mut groups, mut negate_next) = (Vec::<bool>::new(), false);
    let mut output: Option<Value> = None;
    while let Some(word) = words.next() {
        let negated = std::mem::take(&mut negate_next) != groups.last().copied().unwrap_or(false);
        match word.text.as_str() {
            "!" | "-not" => negate_next = true,
            "(" => groups.push(negated),
            ")" => drop(groups.pop()),
            "-o" | "-or" | "," if groups.is_empty() => {
                let next = selection.next();
                passed.push(std::mem::replace(&mut selection, next));
            }
            "-prune" => selection.prunes = true,
            "-empty" => selection.filter.only_empty |= !negated,
            "-print" | "-print0" | "-ls" => {
                output.get_or_insert_default().append(&selection.results(recorder, call, &roots))
            }
            "-printf" => {
                output.get_or_insert_default().append(&words.next().map_or_else(Value::default, Value::obscured))
            }
            "-fprint" | "-fprint0" | "-fls" | "-fprintf" => call.outputs.extend(words.next().cloned()),
            "-delete" => {
                let mut removed = selection.clone();
                // It removes a folder only once the folder is empty.
                removed.filter.only_empty |= removed.folders_only;
                for result in lines(&removed.results(recorder, call, &roots)) {
                    recorder.touch(Target::new(How::Remove), &result, call.actor())?;
                }
                output.get_or_insert_default();
            }
            "-exec" | "-execdir" | "-ok" | "-okdir" => {
                let mut command = Vec::<Value>::new();
                while let Some(next) = words.next().filter(|next| {
                    next.text != ";" && (next.text != "+" || command.last().is_none_or(|last| last.text != "{}"))
                }) {
                    command.push(next.clone());
                }
                let results = lines(&selection.results(recorder, call, &roots));
                let commands = results.iter().map(|result| substituted(&command, "{}", result));
                output.get_or_insert_default().append(&call.programs.run_each(recorder, commands, &call.env)?.output);
            }
            idle if idle == "-o" || idle == "-or" || IDLE.split(' ').any(|known| known == idle) => {}
            test => {
                let takes_value =
                    ["-name", "-iname", "-path", "-ipath", "-wholename", "-maxdepth", "-mindepth", "-type"]
                        .contains(&test)
                        || TESTS.split(' ').any(|known| known == test);
                let value = takes_value.then(|| words.next()).flatten().map_or("", |value| &value.text);
                call.described &= test != "-files0-from";
                selection.test(test, value, negated, &roots);
            }
        }
    }
    passed.push(selection);
    let listed: Vec<Value> =
        passed.iter().filter(|_| output.is_none()).map(|selection| selection.results(recorder, call, &roots)).collect();
    call.prints(output.unwrap_or_else(|| Value::joined(&listed, "\n")));
    Ok(())
}

fn lines(results: &Value) -> Vec<Value> {
    results.text.lines().map(|line| results.with_text(line)).collect()
}

pub fn fd(recorder: &mut Recorder, call: &mut Call) -> Followed<()> {
    let arguments = Rc::clone(&call.arguments);
    let exec = arguments.flags.iter().find(|flag| flag.is("-x") || flag.is("-X")).map(|flag| flag.position);
    let (own, command) =
        exec.and_then(|at| arguments.words.split_at_checked(at + 1)).unwrap_or((&arguments.words, &[]));
    let own = call.programs.arguments("fd", own.to_vec());
    let mut selection = Selection {
        filter: call.filter(),
        files_only: own.value("-t").is_some_and(|kind| kind.text.starts_with('f')),
        ..Selection::default()
    };
    own.flags
        .iter()
        .filter(|flag| flag.is("-e"))
        .flat_map(|flag| &flag.value)
        .for_each(|ending| selection.filter.add(&format!("*.{}", ending.text), true));
    match own.operands.first().map(|pattern| pattern.text.as_str()) {
        None | Some("" | ".") => {}
        Some(glob) if own.has("-g") => selection.filter.add(glob, true),
        Some(word) if word.chars().all(|next| next.is_alphanumeric() || "._-".contains(next)) => {
            selection.filter.add(&format!("*{word}*"), true)
        }
        Some(_) => selection.filter.narrowed = true,
    }
    let here = [Value::new(".")];
    let roots = own.operands.get(1..).filter(|roots| !roots.is_empty()).unwrap_or(&here);
    roots.iter().try_for_each(|root| recorder.touch(Target::new(How::List), root, call.actor()).map(drop))?;
    let results = selection.results(recorder, call, roots);
    let mut command: Vec<Value> = command.iter().take_while(|word| word.text != ";").cloned().collect();
    if command.is_empty() {
        call.prints(results);
        return Ok(());
    }
    if !command.iter().any(|word| word.text.contains('{')) {
        command.push(Value::new("{}"));
    }
    call.outcome =
        Some(call.programs.run_each(recorder, [substituted(&command, "{}", &results)].into_iter(), &call.env)?);
    Ok(())
}
