//! The effects of the client's own tools, and of MCP tools whose names and fields say what they do.

use serde_json::Value as Json;

use super::env::Env;
use super::error::Followed;
use super::programs::Programs;
use super::recorder::{Actor, Recorder, file_url};
use super::{bash, powershell};
use crate::event::{self, Event};
use crate::model::Filter;
use crate::model::Value;
use crate::model::{How, Target};
use crate::path;

/// Tool, input field, and what happens to the path in it.
const PATHS: [(&str, &str, How); 11] = [
    ("Read", "file_path", How::Print),
    ("Write", "file_path", How::Overwrite),
    ("Edit", "file_path", How::Edit),
    ("MultiEdit", "file_path", How::Edit),
    ("NotebookEdit", "notebook_path", How::Edit),
    ("Workflow", "scriptPath", How::Use),
    ("Artifact", "file_path", How::Send),
    ("Artifact", "file_paths", How::Send),
    ("Artifact", "out_dir", How::Create),
    ("Projects", "local_path", How::Send),
    ("SendUserFile", "files", How::Send),
];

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
pub fn follow(recorder: &mut Recorder, programs: Programs, event: &Event) -> Followed<()> {
    let Some(tool) = event.tool() else { return Ok(()) };
    let env = Env::new(&recorder.site().cwd);
    let actor = Actor { command: None, env: &env };
    if let Some(text) = event.command() {
        let code = Value { span: Some(recorder.span()), ..Value::new(text) };
        let output = if tool == "PowerShell" {
            powershell::follow(recorder, programs, &code, &env)?
        } else {
            bash::follow_call(recorder, programs, &code, &env)?
        };
        recorder.expose(&output.flow, How::Print);
    }
    for (_, field, how) in PATHS.iter().filter(|row| row.0 == tool) {
        touch_field(recorder, Target::new(*how), event.input(field), actor)?;
    }
    let here = Json::from(".");
    let folder = event.input("path").filter(|path| path.as_str() != Some("")).or(Some(&here));
    match tool {
        "Grep" => touch_field(recorder, grep_target(recorder, event, &env), folder, actor)?,
        "Glob" => touch_field(recorder, Target::new(How::List), folder, actor)?,
        "ExitWorktree" if event.input("discard_changes") == Some(&Json::Bool(true)) => {
            if let Some(worktree) = recorder.site().worktree() {
                recorder.touch(Target::new(How::Discard).tree_if(true), &Value::new(worktree), actor)?;
            }
        }
        "WebFetch" | "Monitor" | "ReadMcpResourceTool" => {
            let urls = ["tool_input.url", "tool_input.ws.url", "tool_input.uri"];
            for url in urls.iter().filter_map(|field| event.text(field)) {
                visit(recorder, url, tool != "ReadMcpResourceTool", actor)?;
            }
        }
        _ => mcp_call(recorder, tool, event, actor)?,
    }
    Ok(())
}

fn touch_field(recorder: &mut Recorder, target: Target, field: Option<&Json>, actor: Actor) -> Followed<()> {
    for text in field.map(event::strings).unwrap_or_default() {
        recorder.touch(target.clone(), &Value::new(recorder.with_home(text)), actor)?;
    }
    Ok(())
}

fn grep_target(recorder: &Recorder, event: &Event, env: &Env) -> Target {
    let mut filter = Filter { skips_ignored: true, ..Filter::default() };
    for glob in event.text("tool_input.glob").unwrap_or_default().split_whitespace() {
        filter.add(glob.trim_start_matches('!'), !glob.starts_with('!'));
    }
    let path = recorder.absolute(&recorder.with_home(event.subject().unwrap_or(".")), env);
    let how = match event.text("tool_input.output_mode") {
        Some("files_with_matches" | "count") => How::Use,
        _ if recorder.is_directory(&path, env) => How::Search,
        _ => How::Print,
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

fn mcp_call(recorder: &mut Recorder, tool: &str, event: &Event, actor: Actor) -> Followed<()> {
    let Some((server, name)) = tool.strip_prefix("mcp__").and_then(|rest| rest.split_once("__")) else {
        return Ok(());
    };
    if let Some(url) = event.text("tool_input.url").filter(|_| name.contains("fetch") || name.contains("navigate")) {
        visit(recorder, url, url.contains("://"), actor)?;
    }
    let Some((_, how)) = VERBS.iter().find(|(verb, _)| name.split('_').next() == Some(verb)) else {
        return Ok(());
    };
    // Elsewhere a relative `path` is likely a file in some remote repository.
    let local = |field: &&Json| {
        server.contains("filesystem") || event::strings(field).iter().any(|text| is_rooted(recorder, text))
    };
    let fields =
        ["path", "paths", "file_path", "source", "destination"].map(|key| (key, event.input(key).filter(local)));
    for (key, field) in fields {
        let how = if key == "destination" { How::Overwrite } else { *how };
        touch_field(recorder, Target::new(how).tree_if(matches!(how, How::Move | How::Remove)), field, actor)?;
    }
    Ok(())
}

fn is_rooted(recorder: &Recorder, text: &str) -> bool {
    let absolute = recorder.with_home(text);
    let absolute = recorder.site().platform.respell(&absolute);
    [&recorder.site().home, &recorder.site().project].iter().any(|base| path::below(base, &absolute).is_some())
}
