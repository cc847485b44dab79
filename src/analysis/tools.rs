//! The effects of the client's own tools, and of MCP tools whose names and fields say what they do.

use serde_json::Value as Json;

use super::analyzer::{Analyzer, Followed};
use super::env::Env;
use super::files::Actor;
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

impl Analyzer<'_> {
    pub fn tool_call(&mut self, event: &Event) -> Followed<()> {
        let Some(tool) = event.tool() else { return Ok(()) };
        let env = Env::new(&self.site.cwd);
        let actor = Actor { command: None, env: &env };
        if let Some(text) = event.command() {
            let code = Value { span: Some(self.span), ..Value::new(text) };
            let output = if tool == "PowerShell" { self.powershell(&code, &env)? } else { self.session(&code, &env)? };
            self.expose(&output.flow, How::Print);
        }
        for (_, field, how) in PATHS.iter().filter(|row| row.0 == tool) {
            self.touch_field(Target::new(*how), event.input(field), actor)?;
        }
        let here = Json::from(".");
        let folder = event.input("path").filter(|path| path.as_str() != Some("")).or(Some(&here));
        match tool {
            "Grep" => self.touch_field(self.grep_target(event, &env), folder, actor)?,
            "Glob" => self.touch_field(Target::new(How::List), folder, actor)?,
            "ExitWorktree" if event.input("discard_changes") == Some(&Json::Bool(true)) => {
                if let Some(worktree) = self.site.worktree() {
                    self.touch(Target::new(How::Discard).tree_if(true), &Value::new(worktree), actor)?;
                }
            }
            "WebFetch" | "Monitor" | "ReadMcpResourceTool" => {
                let urls = ["tool_input.url", "tool_input.ws.url", "tool_input.uri"];
                for url in urls.iter().filter_map(|field| event.text(field)) {
                    self.visit(url, tool != "ReadMcpResourceTool", actor)?;
                }
            }
            _ => self.mcp_call(tool, event, actor)?,
        }
        Ok(())
    }

    fn touch_field(&mut self, target: Target, field: Option<&Json>, actor: Actor) -> Followed<()> {
        for text in field.map(event::strings).unwrap_or_default() {
            self.touch(target.clone(), &Value::new(self.with_home(text)), actor)?;
        }
        Ok(())
    }

    pub fn with_home(&self, text: &str) -> String {
        match text.strip_prefix('~').filter(|rest| rest.is_empty() || rest.starts_with(['/', '\\'])) {
            Some(rest) => format!("{}{rest}", self.site.home),
            None => text.to_owned(),
        }
    }

    fn grep_target(&self, event: &Event, env: &Env) -> Target {
        let mut filter = Filter { skips_ignored: true, ..Filter::default() };
        for glob in event.text("tool_input.glob").unwrap_or_default().split_whitespace() {
            filter.add(glob.trim_start_matches('!'), !glob.starts_with('!'));
        }
        let path = self.absolute(&self.with_home(event.subject().unwrap_or(".")), env);
        let how = match event.text("tool_input.output_mode") {
            Some("files_with_matches" | "count") => How::Use,
            _ if self.is_directory(&path, env) => How::Search,
            _ => How::Print,
        };
        Target::new(how).tree_if(true).filtered(filter)
    }

    /// A URL is a file to read, or else a host to contact.
    fn visit(&mut self, address: &str, connects: bool, actor: Actor) -> Followed<()> {
        match file_url(address) {
            Some(file) => drop(self.touch(Target::new(How::Print), &Value::new(file), actor)?),
            None if connects => match url::Url::parse(address).ok().filter(url::Url::has_host) {
                Some(url) => self.connect(url.as_str(), actor),
                None => self.connect(address, actor),
            },
            None => {}
        }
        Ok(())
    }

    fn mcp_call(&mut self, tool: &str, event: &Event, actor: Actor) -> Followed<()> {
        let Some((server, name)) = tool.strip_prefix("mcp__").and_then(|rest| rest.split_once("__")) else {
            return Ok(());
        };
        if let Some(url) = event.text("tool_input.url").filter(|_| name.contains("fetch") || name.contains("navigate"))
        {
            self.visit(url, url.contains("://"), actor)?;
        }
        let Some((_, how)) = VERBS.iter().find(|(verb, _)| name.split('_').next() == Some(verb)) else {
            return Ok(());
        };
        // Elsewhere a relative `path` is likely a file in some remote repository.
        let local = |field: &&Json| {
            server.contains("filesystem") || event::strings(field).iter().any(|text| self.is_rooted(text))
        };
        let fields =
            ["path", "paths", "file_path", "source", "destination"].map(|key| (key, event.input(key).filter(local)));
        for (key, field) in fields {
            let how = if key == "destination" { How::Overwrite } else { *how };
            self.touch_field(Target::new(how).tree_if(matches!(how, How::Move | How::Remove)), field, actor)?;
        }
        Ok(())
    }

    fn is_rooted(&self, text: &str) -> bool {
        let absolute = self.with_home(text);
        let absolute = self.site.platform.respell(&absolute);
        [&self.site.home, &self.site.project].iter().any(|base| path::below(base, &absolute).is_some())
    }
}

/// The path in a `file:` URL.
pub fn file_url(address: &str) -> Option<String> {
    address.get(..5).filter(|scheme| scheme.eq_ignore_ascii_case("file:"))?;
    let url = url::Url::parse(address).ok()?;
    Some(url.to_file_path().map_or_else(|()| url.path().to_owned(), |file| file.to_string_lossy().into_owned()))
}
