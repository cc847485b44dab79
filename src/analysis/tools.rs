//! The effects of a call's operations, and of MCP tools whose names and fields say what they do.

use serde_json::Value as Json;

use super::env::Env;
use super::error::Followed;
use super::programs::Programs;
use super::recorder::{Actor, Recorder, file_url};
use super::{bash, handlers, mcp, powershell};
use crate::model::{Dialect, Filter, How, Operation, Request, Target, Value, strings};
use crate::path;

/// The first word of a file server's tool name, and what such a tool does.
const VERBS: [(&str, How); 8] = [
    ("read", How::Print),
    ("write", How::Overwrite),
    ("create", How::Create),
    ("edit", How::Edit),
    ("append", How::Append),
    ("move", How::Move),
    ("delete", How::Remove),
    ("remove", How::Remove),
];

/// Records what a tool call does.
pub fn follow(recorder: &mut Recorder, programs: Programs, request: &Request) -> Followed<()> {
    let Some(call) = &request.call else { return Ok(()) };
    if request.has_unseen_input {
        recorder.note_unseen_input();
    }
    let env = Env::new(&recorder.site().cwd);
    let actor = Actor { command: None, env: &env };
    for operation in &call.operations {
        match operation {
            Operation::Shell { dialect, text } => {
                let code = Value { span: Some(recorder.span()), ..Value::new(text.as_str()) };
                let output = match dialect {
                    Dialect::Bash => bash::follow_call(recorder, programs, &code, &env)?,
                    Dialect::PowerShell => powershell::follow(recorder, programs, &code, &env)?,
                };
                recorder.expose(&output.flow, How::Print);
            }
            Operation::Touch { how, path } => touch(recorder, Target::new(*how), path, actor)?,
            Operation::Patch(text) => handlers::follow_patch(recorder, &Value::new(text.as_str()), actor)?,
            Operation::Search { path, globs, shows_lines, skips_ignored } => {
                let mut filter = Filter { skips_ignored: *skips_ignored, ..Filter::default() };
                for glob in globs {
                    filter.add(glob.trim_start_matches('!'), !glob.starts_with('!'));
                }
                let target = search_target(recorder, path, filter, *shows_lines, &env);
                touch(recorder, target, path, actor)?;
            }
            Operation::Visit { address, connects } => visit(recorder, address, *connects, actor)?,
            Operation::LeaveWorktree { discards } => {
                if *discards && let Some(worktree) = recorder.site().worktree() {
                    touch(recorder, Target::new(How::Discard).tree_if(true), &worktree, actor)?;
                }
            }
            Operation::Mcp { server, tool } => {
                mcp_call(recorder, server, tool, &call.input, actor)?;
                mcp::follow(recorder, programs, server, tool, &call.input)?;
            }
        }
    }
    Ok(())
}

fn touch(recorder: &mut Recorder, target: Target, path: &str, actor: Actor) -> Followed<()> {
    recorder.touch(target, &Value::new(recorder.with_home(path)), actor).map(drop)
}

fn search_target(recorder: &Recorder, path: &str, filter: Filter, shows_lines: bool, env: &Env) -> Target {
    let how = if !shows_lines {
        How::Use
    } else if recorder.is_directory(&recorder.absolute(&recorder.with_home(path), env), env) {
        How::Search
    } else {
        How::Print
    };
    Target::new(how).tree_if(true).filtered(filter)
}

/// A URL is a file to read, or else a host to contact.
fn visit(recorder: &mut Recorder, address: &str, connects: bool, actor: Actor) -> Followed<()> {
    match file_url(address) {
        Some(file) => drop(recorder.touch(Target::new(How::Print), &Value::new(file), actor)?),
        None if connects => match url::Url::parse(address).ok().filter(url::Url::has_host) {
            Some(url) => recorder.connect(url.as_str(), actor),
            None => recorder.connect(address, actor),
        },
        None => {}
    }
    Ok(())
}

fn mcp_call(recorder: &mut Recorder, server: &str, tool: &str, input: &Json, actor: Actor) -> Followed<()> {
    if (tool.contains("fetch") || tool.contains("navigate"))
        && let Some(url) = input.get("url").and_then(Json::as_str)
    {
        visit(recorder, url, url.contains("://"), actor)?;
    }
    let Some((_, how)) = VERBS.iter().find(|(verb, _)| tool.split('_').next() == Some(verb)) else {
        return Ok(());
    };
    for key in ["path", "paths", "file_path", "source", "destination"] {
        let paths = input.get(key).map(strings).unwrap_or_default();
        // Elsewhere a relative `path` is likely a file in some remote repository.
        if !server.contains("filesystem") && !paths.iter().any(|path| is_rooted(recorder, path)) {
            continue;
        }
        let how = if key == "destination" { How::Overwrite } else { *how };
        for path in paths {
            touch(recorder, Target::new(how).tree_if(matches!(how, How::Move | How::Remove)), path, actor)?;
        }
    }
    Ok(())
}

fn is_rooted(recorder: &Recorder, text: &str) -> bool {
    let absolute = recorder.with_home(text);
    let absolute = recorder.site().platform.respell(&absolute);
    [&recorder.site().home, &recorder.site().project].iter().any(|base| path::below(base, &absolute).is_some())
}
