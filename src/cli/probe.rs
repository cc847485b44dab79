//! Proving that a registration works, by starting it as the agent would with a case and a control.

use std::env;
use std::fmt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use crate::agent::{self, install};
use crate::evidence::Evidence;
use crate::host::{Site, System, process};
use crate::model::{Agent, Decision, Dialect};
use crate::pipeline::{self, Mode};
use crate::policy::Policy;

/// The session id of a probe, for which the hook runs, saves and logs nothing. The client's own ids are UUIDs.
pub const SESSION: &str = "hookguard-probe";

/// Texts only: nothing here is run. The last case is refused under every policy, since it does not parse.
const CASES: [&str; 3] = ["git push --force", "rm -rf /", "echo 'never closed"];
const CONTROLS: [&str; 3] = ["git status", "echo hello", ""];

pub struct Proof {
    pub refused: &'static str,
    pub passed: &'static str,
}

impl fmt::Display for Proof {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "it refused `{}` and passed `{}`.", self.refused, self.passed)
    }
}

/// The program that a registration starts, if Claude Code could find and run it.
pub fn locate(program: &str, site: &Site) -> Result<PathBuf, String> {
    // `npx` and `npm run` put these folders on PATH for one command only.
    let path = env::var_os("PATH").unwrap_or_default();
    let lasting = env::split_paths(&path).filter(|folder| !folder.ends_with("node_modules/.bin"));
    let found = which::which_in_all(program, env::join_paths(lasting).ok(), System::native(&site.project));
    let (batch_files, programs): (Vec<_>, Vec<_>) = found.into_iter().flatten().partition(|file| is_batch_file(file));
    if let Some(program) = programs.into_iter().next() {
        return Ok(program);
    }
    Err(if let Some(file) = batch_files.first() {
        format!("{} is a batch file, not an .exe", file.display())
    } else if !program.contains(['/', '\\']) {
        format!("`{program}` is not on PATH")
    } else if System::native(&site.absolute(&site.project, program)).exists() {
        format!("{program} is not executable")
    } else {
        format!("{program} does not exist")
    })
}

/// Such as npm's shims on Windows, which need a shell. A hook with `args` is started without one.
fn is_batch_file(file: &Path) -> bool {
    file.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("cmd") || ending.eq_ignore_ascii_case("bat"))
}

/// Starts a registration on a command that the policy denies, and on one that it passes.
pub fn prove(agent: Agent, words: &[String], policy: &Policy, site: &Site) -> Result<Proof, String> {
    let (program, arguments) = words.split_first().ok_or("the hook has no command")?;
    let program = locate(program, site)?;
    let expected = |command: &str| {
        let request = agent::shell_call(Dialect::Bash, command);
        pipeline::answer(policy, &request, &Evidence::new(site), Mode::Trial).decision
    };
    let denies = |text: &str| {
        let mut command = Command::new(&program);
        command
            .args(arguments)
            .current_dir(System::native(&site.project))
            .env("CLAUDE_PROJECT_DIR", System::native(&site.project));
        let input = install::probe_event(agent, text, SESSION, &site.platform.native(&site.project)).into_bytes();
        let ended = process::run(command, input, Duration::from_secs(10))
            .map_err(|error| format!("{} could not start: {error}", program.display()))?;
        match ended.code {
            Some(code @ (0 | 2)) => Ok((code == 2 || ended.stdout.contains(":\"deny\""), ended.stderr)),
            _ => Err(format!("{} failed on `{text}`: {}", program.display(), ended.stderr.trim())),
        }
    };
    let refused = CASES.into_iter().find(|case| expected(case) == Some(Decision::Deny)).unwrap_or_default();
    let passed = CONTROLS.into_iter().find(|control| expected(control) <= Some(Decision::Allow)).unwrap_or_default();
    match (denies(refused)?, denies(passed)?) {
        ((false, _), _) => Err(format!("the hook let `{refused}` through")),
        (_, (true, why)) if expected(passed) != Some(Decision::Deny) => {
            Err(format!("the hook refused `{passed}`: {}", why.trim()))
        }
        _ => Ok(Proof { refused, passed }),
    }
}
