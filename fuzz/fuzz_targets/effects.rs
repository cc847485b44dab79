//! A command to its effects, in both shells.

#![no_main]

use hookguard::catalog::Additions;
use hookguard::host::Site;
use hookguard::{agent, analysis};
use serde_json::json;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let host = hookguard_fuzz::host(text);
    for tool in ["Bash", "PowerShell"] {
        let event = agent::claude::request::call(tool, json!({ "command": text }));
        let effects =
            analysis::effects(&event, &Site::new(&host, None, None), &Additions::default()).unwrap_or_default();
        assert!(effects.list.iter().all(|effect| text.get(effect.source.start..effect.source.end).is_some()));
    }
});
