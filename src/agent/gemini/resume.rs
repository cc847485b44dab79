//! Remembering that a rule has sent the model back to work.
//!
//! Gemini CLI forgets that as soon as the model calls a tool, so a gate that keeps failing would never let it stop. It
//! also passes the gate's reason off as a new prompt.

use crate::agent::forms;
use crate::host::{Host, Site, System};
use crate::model::{Answer, Block, Request, Stage};
use crate::{path, state};

/// The file holds the digests of the user's prompt and of the reason, one on each line.
fn file(request: &Request, site: &Site) -> String {
    path::join(&site.state_directory(), &format!("resumed/{}", digest(&request.session)))
}

fn digest(text: &str) -> String {
    blake3::hash(text.as_bytes()).to_hex().to_string()
}

fn prompt_digest(request: &Request) -> String {
    digest(request.fields.get("prompt").and_then(|prompt| prompt.as_str()).unwrap_or_default())
}

fn is_stop(request: &Request) -> bool {
    request.kind.is_some_and(|kind| kind.block == Block::KeepsWorking)
}

/// Marks a second stop as one, and drops the event for a prompt that is hookguard's own.
pub fn recall(request: &mut Request, host: &dyn Host) {
    if !is_stop(request) && !request.is_at(Stage::Prompt) {
        return;
    }
    let site = Site::new(host, request.cwd.as_deref(), None);
    let noted = site.read_small(&file(request, &site)).unwrap_or_default();
    let (prompt, reason) = noted.split_once('\n').unwrap_or_default();
    if is_stop(request) {
        request.is_repeat |= prompt == prompt_digest(request);
        request.prompt = None;
    } else if reason == prompt_digest(request) {
        request.kind = None;
    }
}

/// If the note cannot be written, the model is sent back each time, up to Gemini CLI's own limit of turns.
pub fn remember(request: &Request, answer: &Answer, site: &Site) {
    let Some(kind) = request.kind.filter(|kind| kind.block == Block::KeepsWorking) else { return };
    let file = System::native(&file(request, site));
    let _ = match forms::sends_back(kind, answer) {
        Some(reason) => state::replace_file(&file, &format!("{}\n{}", prompt_digest(request), digest(&reason)), false),
        None => std::fs::remove_file(file),
    };
}
