//! A file that a call runs: a script, a task runner's file, a patch or SQL. Its first byte picks the kind.

#![no_main]

use hookguard::agent;
use hookguard::host::FileKind;
use hookguard::pipeline::{Mode, respond};
use serde_json::json;

/// Each file, and a command that runs it. `run.py` has the same order.
const FILES: [(&str, &str); 10] = [
    ("a.sh", "bash a.sh build; zsh a.sh"),
    ("a.py", "python3 a.py"),
    ("Makefile", "make; make build X=1"),
    ("package.json", "npm run build -- a; pnpm -r test"),
    ("justfile", "just; just build a"),
    ("Taskfile.yml", "task; task build"),
    ("mise.toml", "mise run build"),
    ("composer.json", "composer run build"),
    ("a.sql", "psql -f a.sql; mysql < a.sql"),
    (".git/config", "git build; git push"),
];

libfuzzer_sys::fuzz_target!(|input: &str| {
    let Some((kind, text)) = input.split_at_checked(1) else { return };
    let (file, command) = FILES[usize::from(kind.as_bytes()[0].wrapping_sub(b'0')) % FILES.len()];
    let host = hookguard_fuzz::host("").with_entry(&format!("/home/dev/app/{file}"), FileKind::File, text);
    respond(&host, None, &agent::claude::request::call("Bash", json!({ "command": command })), Mode::Trial);
});
