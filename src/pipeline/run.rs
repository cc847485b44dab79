//! Starting the programs of `run` rules.

use std::process::Command;
use std::time::{Duration, Instant};

use super::{add_once, printable, reason};
use crate::engine::{Judge, Match};
use crate::host::{FileKind, Site, System, process};
use crate::model::{Answer, Block, Decision, EventKind, Request};
use crate::policy::{Rule, Run};
use crate::secret::{self, Known};
use crate::{agent, failsafe, limits};

/// How much of a failed program's output a reason holds.
const TAIL_LINES: usize = 40;
const TAIL_CHARS: usize = 4000;

/// One start of a rule's program.
pub struct Job<'p> {
    rule: &'p Rule,
    run: &'p Run,
    /// For `{file}`; empty if the program takes none.
    file: String,
}

/// A job for each matching rule that has a program, in the order of the rules, and for each file if it takes one.
pub fn jobs<'p>(judge: &Judge, matches: &[Match], rules: &[&'p Rule]) -> Vec<Job<'p>> {
    let mut jobs = Vec::new();
    for &rule in rules {
        let Some(run) = &rule.run else { continue };
        let own: Vec<Match> = matches.iter().filter(|found| std::ptr::eq(found.rule, rule)).cloned().collect();
        if !own.is_empty() {
            jobs.extend(files(judge, &own, run).into_iter().map(|file| Job { rule, run, file }));
        }
    }
    jobs
}

/// Runs the jobs in turn, until the call is denied.
pub fn start_all(jobs: &[Job], request: &Request, site: &Site, answer: &mut Answer) {
    let Some(kind) = request.kind else { return };
    // The answer must be out before the client's own timeout, after which it would go ahead.
    let end = Instant::now() + kind.timeout - (kind.timeout / 4).min(Duration::from_secs(3));
    for Job { rule, run, file } in jobs {
        if kind.block == Block::Stops && answer.decision == Some(Decision::Deny) {
            return;
        }
        add_once(&mut answer.rules, [rule.id.clone()]);
        match start(request, site, run, file, run.timeout.min(end.saturating_duration_since(Instant::now()))) {
            Ok(output) if kind.context && kind.block != Block::KeepsWorking && !output.is_empty() => {
                answer.context.push(output)
            }
            Ok(_) => {}
            Err(failure) => report(rule, kind, &failure, answer),
        }
    }
}

fn files(judge: &Judge, matches: &[Match], run: &Run) -> Vec<String> {
    let site = judge.evidence.site;
    if !run.takes_file() {
        return vec![String::new()];
    }
    let named = judge.request.file.as_deref().map(|file| site.absolute(&site.cwd, file));
    let mut files: Vec<String> = matches.iter().filter_map(|found| found.path.clone()).chain(named).collect();
    files.sort();
    files.dedup();
    // A file that the call has deleted needs no formatting. Before the call, it may not be there yet.
    let is_ahead = judge.request.kind.is_some_and(EventKind::guards_tool) || judge.request.command().is_none();
    files.retain(|file| !file.contains('\0') && (is_ahead || site.host.kind(file) == Some(FileKind::File)));
    files
}

/// Fills each placeholder in once, so that a file's name is never read as one. Paths are absolute, so never an option.
fn filled(word: &str, values: [&str; 3], site: &Site) -> String {
    let mut pieces = word.split('{');
    let first = pieces.next().unwrap_or_default().to_owned();
    pieces.fold(first, |done, piece| {
        let mut known = Run::PLACEHOLDERS
            .iter()
            .zip(values)
            .filter_map(|(name, value)| Some((value, piece.strip_prefix(name.trim_start_matches('{'))?)));
        match known.next() {
            Some((value, rest)) => done + &site.platform.native(value) + rest,
            None => done + "{" + piece,
        }
    })
}

/// Returns what the program printed, or why it failed, masked either way.
fn start(request: &Request, site: &Site, run: &Run, file: &str, time: Duration) -> Result<String, String> {
    let root = site.worktree().unwrap_or_else(|| site.project.clone());
    let words: Vec<String> = run.words.iter().map(|word| filled(word, [file, &root, &site.cwd], site)).collect();
    let shown = printable(&secret::masked(&shell_words::join(&words)));
    let (program, arguments) = words.split_first().ok_or("there is no program")?;
    let program = which::which_in(program, std::env::var_os("PATH"), System::native(&root))
        .map_err(|error| format!("`{shown}` could not start: {error}"))?;
    let mut command = Command::new(program);
    command.args(arguments).current_dir(System::native(&root));
    failsafe::extend(time);
    let input = agent::event_json(request).into_bytes();
    let ended = process::run(command, input, time).map_err(|error| format!("`{shown}` could not start: {error}"))?;
    let known = Known::for_call(site, &shown);
    let masked = |text: &str| secret::mask(text, known.find(text));
    let how = match ended.code {
        Some(0) => return Ok(masked(ended.stdout.trim()).chars().take(limits::CONTEXT_CHARS + 1).collect()),
        Some(code) => format!("failed with exit code {code}"),
        None if ended.timed_out => format!("timed out after {:.1} s", time.as_secs_f64()),
        None => "was killed by a signal".to_owned(),
    };
    let tails = [ended.stdout, ended.stderr].map(|output| tail(&masked(output.trim_end())));
    Err(tails.iter().filter(|tail| !tail.is_empty()).fold(format!("`{shown}` {how}."), |text, tail| text + "\n" + tail))
}

fn tail(output: &str) -> String {
    let lines: Vec<&str> = output.lines().rev().take(TAIL_LINES).collect();
    let text = lines.into_iter().rev().collect::<Vec<_>>().join("\n");
    let kept = text.chars().skip(text.chars().count().saturating_sub(TAIL_CHARS));
    kept.filter(|next| !next.is_control() || matches!(next, '\n' | '\t')).collect()
}

fn report(rule: &Rule, kind: &EventKind, failure: &str, answer: &mut Answer) {
    let own = rule.reason.as_ref().map(|reason| format!("{reason}\n")).unwrap_or_default();
    let text = format!("hookguard: {own}{failure}\n{}", reason::signature(rule));
    match rule.decision.filter(|decision| kind.decisions.contains(decision)) {
        Some(decision) => answer.restrict(decision, text),
        None => answer.messages.push(text),
    }
    add_once(&mut answer.context, rule.context.clone());
}
