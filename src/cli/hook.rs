//! The hook itself.

use std::ffi::OsString;
use std::io;
use std::path::PathBuf;

use crate::agent::{self, DenyWith};
use crate::failsafe::{self, fail};
use crate::host::{System, read_text};
use crate::limits;
use crate::pipeline::{self, Mode};

/// Reads `--policy FILE` and `--deny-with FORM`. Anything else is for the full parser.
pub fn arguments(mut words: impl Iterator<Item = OsString>) -> Option<(Option<PathBuf>, DenyWith)> {
    let (mut policy, mut deny_with) = (None, DenyWith::default());
    while let Some(word) = words.next() {
        match (word.to_str()?, words.next()?) {
            ("--policy", file) if policy.is_none() => policy = Some(PathBuf::from(file)),
            ("--deny-with", form) if form == "json" => deny_with = DenyWith::Json,
            _ => return None,
        }
    }
    Some((policy, deny_with))
}

pub fn run(policy: Option<PathBuf>, deny_with: DenyWith) -> ! {
    failsafe::arm().unwrap_or_else(|error| fail(&format!("its deadline could not be set: {error}")));
    let text = read_text(io::stdin(), limits::EVENT_BYTES)
        .unwrap_or_else(|error| fail(&format!("the input cannot be read: {error}")));
    let request = agent::read(&text).unwrap_or_else(|error| fail(&error.to_string()));
    drop(text);
    if let Some(kind) = request.kind {
        failsafe::set_event(request.sender, kind, deny_with);
    }
    let mode = if request.session == super::probe::SESSION { Mode::Trial } else { Mode::Live };
    let answer = pipeline::respond(&System, policy.as_deref().map(System::absolute), &request, mode);
    failsafe::deliver(&agent::reply(request.sender, request.kind, &answer, deny_with))
}
