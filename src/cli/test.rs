//! `hookguard test`: run fixtures against the policy.

use std::fs::File;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use walkdir::WalkDir;

use super::output::{BAD, GOOD, indented, paint};
use super::{Context, Outcome, cases};
use crate::event::{Decision, PRE_TOOL_USE};
use crate::evidence::Evidence;
use crate::host::read_text;
use crate::limits;
use crate::pipeline::{self, Mode, printable};
use crate::policy::Policy;
use crate::reply::{DenyWith, Reply};

#[derive(clap::Args)]
pub struct Arguments {
    /// Fixture files (.jsonl or .json), or folders of them
    #[arg(required = true)]
    paths: Vec<PathBuf>,
}

pub fn run(arguments: &Arguments, context: &Context) -> Outcome {
    let (_, policy) = context.load()?;
    let out = &context.out;
    let (mut passed, mut failures) = (0, Vec::new());
    for file in files(&arguments.paths, &["json", "jsonl"])? {
        let text = File::open(&file)
            .and_then(|opened| read_text(opened, limits::EVENT_BYTES))
            .map_err(|error| format!("{}: {error}", file.display()))?;
        for (line, case) in cases_in(&text) {
            match case.and_then(|case| try_case(&case, &policy, context)) {
                Ok(()) => passed += 1,
                Err(problem) => {
                    out.line(format!(
                        "{} {}:{line}: {}",
                        paint(BAD, "FAIL"),
                        printable(&file.to_string_lossy()),
                        indented(&problem, "").replace('\n', "\n    ")
                    ));
                    failures.push(json!({ "file": file, "line": line, "problem": problem }));
                }
            }
        }
    }
    if passed + failures.len() == 0 {
        return Err("no case was found".into());
    }
    out.skipped(&policy);
    out.line(paint(
        if failures.is_empty() { GOOD } else { BAD },
        format!("{passed} passed, {} failed", failures.len()),
    ));
    out.data(|| json!({ "ok": failures.is_empty(), "passed": passed, "failed": failures.len(), "failures": failures }));
    Ok(failures.is_empty())
}

/// The files that are named, and those with one of these endings in the folders that are.
pub fn files(paths: &[PathBuf], endings: &[&str]) -> Result<Vec<PathBuf>, walkdir::Error> {
    let is_wanted = |path: &Path| path.extension().is_some_and(|ending| endings.iter().any(|wanted| ending == *wanted));
    let entries: Result<Vec<_>, _> = paths.iter().flat_map(|path| WalkDir::new(path).sort_by_file_name()).collect();
    Ok(entries?
        .into_iter()
        .filter(|entry| !entry.path().is_dir() && (entry.depth() == 0 || is_wanted(entry.path())))
        .map(|entry| entry.into_path())
        .collect())
}

/// A file is one case, a list of cases, or a case on each line.
fn cases_in(text: &str) -> Vec<(usize, Result<Value, String>)> {
    match serde_json::from_str(text) {
        Ok(Value::Array(cases)) => (1..).zip(cases.into_iter().map(Ok)).collect(),
        Ok(case) => vec![(1, Ok(case))],
        Err(_) => {
            let lines = (1..).zip(text.lines()).filter(|(_, line)| !line.trim().is_empty());
            lines
                .map(|(number, line)| {
                    (number, serde_json::from_str(line).map_err(|error| format!("not valid JSON: {error}")))
                })
                .collect()
        }
    }
}

fn try_case(case: &Value, policy: &Policy, context: &Context) -> Result<(), String> {
    let event = cases::event(case, PRE_TOOL_USE, "Bash")?;
    let site = context.site(event.text("cwd"));
    let mut evidence = Evidence::new(&site);
    evidence.branch = case.get("branch").and_then(Value::as_str).map(str::to_owned);
    let answer = pipeline::answer(policy, &event, &evidence, Mode::Trial);
    let name = answer.decision.map_or("silent", Decision::name);
    let expected = case.get("expect").cloned().unwrap_or_else(|| "silent".into());
    let (holds, got) = match &expected {
        Value::Object(_) => {
            let reply: Value = serde_json::from_str(&Reply::new(event.kind, &answer, DenyWith::Json).stdout)
                .unwrap_or_else(|_| json!({}));
            (contains(&reply, &expected), reply.to_string())
        }
        Value::String(word) if word == "stop" => (matches!(name, "deny" | "ask"), name.to_owned()),
        Value::String(word) if word == "silent" || Decision::named(word).is_some() => (word == name, name.to_owned()),
        _ => return Err(format!("`expect` is {expected}, not deny, ask, stop, allow, defer, silent or an object")),
    };
    let id = case.get("id").and_then(Value::as_str).map(|id| format!("[{id}] ")).unwrap_or_default();
    let wanted = expected.as_str().map_or_else(|| expected.to_string(), str::to_owned);
    if holds {
        Ok(())
    } else {
        Err(format!("{id}expected {wanted}, got {got}: {}\n{}", cases::label(&event), answer.reason))
    }
}

/// Whether an answer has at least the expected fields. `{}` expects no answer at all.
fn contains(actual: &Value, expected: &Value) -> bool {
    match expected.as_object().filter(|fields| !fields.is_empty()) {
        Some(fields) => fields.iter().all(|(key, value)| actual.get(key).is_some_and(|actual| contains(actual, value))),
        None => actual == expected,
    }
}
