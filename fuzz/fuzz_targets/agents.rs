//! An event as each agent would send it, to its reply. The input is also tried as a patch, and as a line of a session.

#![no_main]

use hookguard::agent::codex::transcript::Session;
use hookguard::agent::{self, DenyWith};
use hookguard::model::Agent;
use hookguard::pipeline::{Mode, respond};
use serde_json::{Value, json};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let host = hookguard_fuzz::host(text);
    let patch = json!({ "toolName": "apply_patch", "toolArgs": text }).to_string();
    let named = Agent::ALL.map(|agent| (text, Some(agent)));
    for (event, agent) in named.into_iter().chain([(text, None), (&patch, None)]) {
        let Ok(request) = agent::read(event, agent, &host) else { continue };
        let answer = respond(&host, None, &request, Mode::Trial);
        let reply = agent::reply(request.sender, request.kind, &answer, DenyWith::Exit);
        assert!(
            reply.stdout.is_empty() || serde_json::from_str(&reply.stdout).is_ok_and(|json: Value| json.is_object())
        );
        assert!(reply.code == 0 || (reply.code == 2 && !reply.stderr.is_empty()));
    }
    if let Some(mut session) =
        Session::starting_with(br#"{"type": "session_meta", "payload": {"cwd": "/home/dev/app"}}"#)
    {
        session.calls(text.as_bytes(), &host);
    }
});
