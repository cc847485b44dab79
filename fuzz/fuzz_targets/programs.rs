//! A command on the first line, judged by a policy that is the other lines, such as a `[[program]]` entry.

#![no_main]

use hookguard::agent;
use hookguard::host::FileKind;
use hookguard::pipeline::{Mode, respond};
use serde_json::json;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let Some((command, policy)) = text.split_once('\n') else { return };
    let host = hookguard_fuzz::host(text).with_entry("/home/dev/.claude/hookguard.toml", FileKind::File, policy);
    respond(&host, None, &agent::claude::request::call("Bash", json!({ "command": command })), Mode::Trial);
});
