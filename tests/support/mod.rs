//! A scratch home with two repositories, and ways to call the binary in it.

#![allow(dead_code, reason = "each test file uses its own part of this")]

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Output;

use assert_cmd::Command;
use serde_json::{Value, json};
use tempfile::TempDir;

pub const BINARY: &str = env!("CARGO_BIN_EXE_hookguard");

pub fn source(relative: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(relative)
}

pub fn lines(relative: &str) -> Vec<Value> {
    fs::read_to_string(source(relative)).unwrap().lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

pub struct World {
    _root: TempDir,
    pub home: PathBuf,
    pub project: PathBuf,
}

#[derive(Debug)]
pub struct Ran {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl From<Output> for Ran {
    fn from(output: Output) -> Self {
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self { code: output.status.code().unwrap_or(-1), stdout: text(output.stdout), stderr: text(output.stderr) }
    }
}

impl Ran {
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|_| panic!("not JSON: {self:?}"))
    }

    pub fn specific(&self, key: &str) -> Value {
        self.json()["hookSpecificOutput"][key].clone()
    }

    /// What the client would make of a PreToolUse answer.
    pub fn decision(&self) -> String {
        match self.code {
            2 => "deny".to_owned(),
            0 if self.stdout.is_empty() => "silent".to_owned(),
            0 => self.specific("permissionDecision").as_str().unwrap_or("silent").to_owned(),
            _ => panic!("neither 0 nor 2: {self:?}"),
        }
    }

    #[track_caller]
    pub fn blocks_with(&self, cause: &str) {
        assert!(self.code == 2 && self.stdout.is_empty() && self.stderr.contains(cause), "wanted `{cause}`: {self:?}");
    }

    #[track_caller]
    pub fn is_silent(&self) {
        assert!(self.code == 0 && self.stdout.is_empty() && self.stderr.is_empty(), "{self:?}");
    }

    #[track_caller]
    pub fn says(&self, text: &str) -> &Self {
        assert!(self.stdout.contains(text) || self.stderr.contains(text), "wanted `{text}`: {self:?}");
        self
    }

    #[track_caller]
    pub fn exits(&self, code: i32) -> &Self {
        assert_eq!(self.code, code, "{self:?}");
        self
    }
}

impl World {
    /// An empty `~/app`.
    pub fn empty() -> Self {
        let root = tempfile::Builder::new().prefix("hookguard").tempdir().unwrap();
        let home = root.path().canonicalize().unwrap().join("dev");
        fs::create_dir_all(home.join("app")).unwrap();
        Self { _root: root, project: home.join("app"), home }
    }

    /// `~/app` has uncommitted work (`src/main.rs`, `drafts/plan.md`); `~/tidy` is the same repository, clean.
    pub fn new() -> Self {
        let world = Self::empty();
        let personal = ".bashrc .ssh/id_ed25519 .ssh/id_ed25519.pub .ssh/config .aws/credentials Documents/thesis.tex .cache/pip/wheel";
        personal.split(' ').for_each(|file| world.write(&format!("../{file}"), "text\n"));
        for repository in ["app", "tidy"] {
            let files = "README.md package.json .env.example src/main.rs src/lib.rs docs/guide.md migrations/001_init.sql \
                tests/api.rs .env node_modules/left-pad/index.js target/debug/app dist/app.js build/out.o";
            files.split_whitespace().for_each(|file| world.write(&format!("../{repository}/{file}"), "text\n"));
            world.write(&format!("../{repository}/.gitignore"), ".env\nnode_modules/\ntarget/\ndist/\nbuild/\n");
            std::os::unix::fs::symlink(".env", world.home.join(repository).join("settings.txt")).unwrap();
            for command in ["init -q -b main", "add -A", "commit -q -m first"] {
                world.git(&format!("-C ../{repository} {command}"));
            }
        }
        world.write("src/main.rs", "an uncommitted change\n");
        world.write("drafts/plan.md", "text\n");
        world
    }

    /// An empty project with this as the user's policy.
    pub fn with_policy(text: &str) -> Self {
        let world = Self::empty();
        world.policy(text);
        world
    }

    pub fn policy(&self, text: &str) {
        self.write("../.claude/hookguard.toml", text);
    }

    pub fn path(&self, relative: &str) -> PathBuf {
        relative.strip_prefix("../").map_or_else(|| self.project.join(relative), |rest| self.home.join(rest))
    }

    pub fn write(&self, relative: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(relative).parent().unwrap()).unwrap();
        fs::write(self.path(relative), content).unwrap();
    }

    pub fn script(&self, relative: &str, body: &str) {
        // A child process writes it: a descriptor of ours could leak into another thread's fork, and make it "text file busy".
        fs::create_dir_all(self.path(relative).parent().unwrap()).unwrap();
        let mut shell = self.program("sh");
        shell.args(["-c", "cat > \"$1\" && chmod +x \"$1\"", "sh"]).arg(self.path(relative));
        Command::from_std(shell).write_stdin(format!("#!/bin/sh\n{body}\n")).assert().success();
    }

    pub fn read(&self, relative: &str) -> String {
        fs::read_to_string(self.path(relative)).unwrap()
    }

    pub fn has(&self, relative: &str) -> bool {
        self.path(relative).symlink_metadata().is_ok()
    }

    /// A program in the project, with the scratch home and next to no environment. Stand-ins go in `~/bin`.
    pub fn program(&self, program: &str) -> std::process::Command {
        let folders =
            [self.home.join("bin"), Path::new(BINARY).parent().unwrap().to_owned(), "/usr/bin".into(), "/bin".into()];
        let git = which::which("git").unwrap().parent().unwrap().to_owned();
        let path = std::env::join_paths(folders.into_iter().chain([git])).unwrap();
        let mut command = std::process::Command::new(program);
        command
            .current_dir(&self.project)
            .env_clear()
            .env("HOME", &self.home)
            .env("PATH", path)
            .env("SHELL", "/bin/bash");
        // So that doctor never looks for a client on this machine.
        command.env("AI_AGENT", "claude-code_2-1-358_harness");
        command
    }

    pub fn git(&self, arguments: &str) {
        let mut git = Command::from_std(self.program("git"));
        git.args(["-c", "user.name=dev", "-c", "user.email=dev@example.com"])
            .args(arguments.split(' '))
            .assert()
            .success();
    }

    pub fn command(&self) -> Command {
        Command::from_std(self.program(BINARY))
    }

    pub fn run(&self, arguments: &[&str]) -> Ran {
        self.pipe(arguments, "")
    }

    pub fn pipe(&self, arguments: &[&str], input: impl Into<Vec<u8>>) -> Ran {
        self.command().args(arguments).write_stdin(input).output().unwrap().into()
    }

    pub fn hook(&self, event: Value) -> Ran {
        self.pipe(&[], event.to_string())
    }

    pub fn tool(&self, tool: &str, input: Value) -> Ran {
        self.hook(json!({ "hook_event_name": "PreToolUse", "tool_name": tool, "tool_input": input }))
    }

    pub fn bash(&self, command: &str) -> Ran {
        self.tool("Bash", json!({ "command": command }))
    }

    #[track_caller]
    pub fn expect(&self, decision: &str, commands: &[&str]) {
        let wrong: Vec<_> = commands
            .iter()
            .map(|command| (command, self.bash(command)))
            .filter(|(_, ran)| ran.decision() != decision)
            .collect();
        assert!(wrong.is_empty(), "wanted {decision}: {wrong:#?}");
    }

    /// Runs a fixture file in which `/home/dev` stands for the scratch home.
    #[track_caller]
    pub fn passes(&self, fixtures: &str, policy: Option<&str>) {
        let text = fs::read_to_string(source(fixtures)).unwrap();
        self.write("../cases.jsonl", text.replace("/home/dev", self.home.to_str().unwrap()));
        let mut command = self.command();
        command
            .arg("test")
            .arg(self.path("../cases.jsonl"))
            .args(policy.iter().flat_map(|file| ["--policy".into(), source(file)]));
        let ran = Ran::from(command.output().unwrap());
        assert_eq!(
            ran.stdout.trim_end(),
            format!("{} passed, 0 failed", text.lines().count()),
            "{}{}",
            ran.stdout,
            ran.stderr
        );
    }
}

pub fn payload(name: &str) -> Value {
    let mut event: Value =
        serde_json::from_str(&fs::read_to_string(source(&format!("fixtures/events/{name}.json"))).unwrap()).unwrap();
    event.as_object_mut().unwrap().remove("cwd");
    event
}

/// A made-up token of a real shape. It is put together here so that no file holds one.
pub fn token() -> String {
    ["gh", "p_", "Zk3Qm7Tn1Vb5Xc9Ld2Rf6Hg8Jw4Ps0Ay3Eu7"].concat()
}
