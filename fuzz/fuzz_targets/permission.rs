//! A permission rule on the first line, matched against the command after it. The input is also tried as a whole policy.

#![no_main]

use hookguard::agent;
use hookguard::evidence::Evidence;
use hookguard::host::Site;
use hookguard::pipeline::{self, Mode};
use hookguard::policy::Policy;
use serde_json::json;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let (pattern, command) = text.split_once('\n').unwrap_or((text, "rm -rf . && cat src/*"));
    let rule = |key: &str, decision: &str| format!("[[rule]]\n{key} = {}\ndecision = '{decision}'\n", json!(pattern));
    let host = hookguard_fuzz::host(text);
    let site = Site::new(&host, None, None);
    for rules in
        [rule("if", "deny"), rule("if", "allow"), rule("unless", "ask"), rule("matcher", "ask"), text.to_owned()]
    {
        if let Ok(policy) = Policy::parse(&format!("packs = []\n{rules}"), "policy.toml") {
            pipeline::answer(
                &policy,
                &agent::claude::request::call("Bash", json!({ "command": command })),
                &Evidence::new(&site),
                Mode::Trial,
            );
        }
    }
});
