//! An event to its reply, with every pack on. Text that is no event is tried as a command and as a command's output.

#![no_main]

use hookguard::agent::{self, DenyWith};
use hookguard::host::FileKind;
use hookguard::pipeline::{Mode, respond};
use serde_json::{Value, json};

const POLICY: &str = "packs = ['default', 'read-only']\n[[rule]]\nrewrite = { from = 'git push', to = 'git push -v' }";

libfuzzer_sys::fuzz_target!(|text: &str| {
    let host = hookguard_fuzz::host(text).with_entry("/home/dev/.claude/hookguard.toml", FileKind::File, POLICY);
    let before = agent::claude::request::call("Bash", json!({ "command": text }));
    let output = json!({ "hook_event_name": "PostToolUse", "tool_name": "Bash", "tool_input": { "command": "x" }, "tool_response": text });
    let events = agent::read(text, None, &host).map_or_else(
        |_| agent::read(&output.to_string(), None, &host).into_iter().chain([before]).collect(),
        |event| vec![event],
    );
    for event in events {
        let reply = agent::reply(event.sender, event.kind, &respond(&host, None, &event, Mode::Trial), DenyWith::Exit);
        match reply.code {
            0 => assert!(
                reply.stdout.is_empty()
                    || serde_json::from_str::<Value>(&reply.stdout).is_ok_and(|json| json.is_object())
            ),
            code => assert!(code == 2 && reply.stdout.is_empty() && !reply.stderr.is_empty()),
        }
    }
});
