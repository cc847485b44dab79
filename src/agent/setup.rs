//! Where an agent other than Claude Code keeps its hooks, and reading them in the form that Claude Code's have.

use std::io::ErrorKind;

use serde_json::{Value, json};

use super::adapter::{Object, rename};
use super::claude::settings::{self, Hook, Scope, Settings};
use super::claude::traps::Finding;
use crate::host::Site;
use crate::path;

pub struct Setup {
    /// Paths that show that the agent is in use: in the project, or in the home directory after `~/`.
    pub signs: &'static [&'static str],
    /// The file that `init` writes, if the agent has one for this scope.
    pub file: fn(Scope, &Site) -> Option<String>,
    /// The other files that it reads hooks from.
    pub other_files: fn(&Site) -> Vec<(Scope, String)>,
    pub format: Format,
    /// What the user must still do, or keep in mind, once the hook is registered.
    pub steps: &'static [&'static str],
    /// What keeps hookguard's registrations, which are given, from working.
    pub traps: fn(&[Hook], &Site) -> Vec<Finding>,
    /// The event before a shell command, given the command, the session and the directory.
    pub probe: fn(&str, &str, &str) -> Value,
}

pub enum Format {
    /// JSON, with a list under `hooks` for each event. `entry` makes hookguard's from its command line.
    Hooks { entry: fn(&str) -> Value, version: Option<u32> },
    /// A script, whose line that starts with [`REGISTRATION`] gets the command and the events.
    Plugin(&'static str),
}

const REGISTRATION: &str = "const REGISTRATION = ";

/// The plugin's text for this command and these events.
pub fn plugin(template: &str, words: &[String], events: &[&str]) -> String {
    let filled = format!("{REGISTRATION}{}", json!({ "command": words, "events": events }));
    let lines = template.lines().map(|line| if line.starts_with(REGISTRATION) { &filled } else { line });
    lines.flat_map(|line| [line, "\n"]).collect()
}

/// The command and the events of a plugin that `init` wrote.
pub fn plugin_registration(text: &str) -> Option<(Vec<String>, Vec<String>)> {
    let line = text.lines().find_map(|line| line.strip_prefix(REGISTRATION))?;
    let mut fields: Object = serde_json::from_str(line).ok()?;
    let mut list = |key: &str| serde_json::from_value(fields.remove(key)?).ok();
    Some((list("command")?, list("events")?))
}

/// A folder of the agent's that a variable can move.
pub fn folder(site: &Site, variable: &str, in_home: &str) -> String {
    site.directory_in(variable).unwrap_or_else(|| path::join(&site.home, in_home))
}

/// A JSON or TOML file's contents, or nothing if it is missing or broken. Lines that are comments are left out.
pub fn contents(site: &Site, file: &str) -> Value {
    site.read_small(file).and_then(|text| parse(file, &text).ok()).map(Value::Object).unwrap_or_default()
}

fn parse(file: &str, text: &str) -> Result<Object, String> {
    if file.ends_with(".toml") {
        return toml::from_str(text).map_err(|error| format!("it is not valid TOML: {}", error.message()));
    }
    let lines = text.lines().map(|line| if line.trim_start().starts_with("//") { "" } else { line });
    settings::parse(&lines.collect::<Vec<_>>().join("\n"))
}

impl Setup {
    /// Every file of hooks that is there, with each handler in a group as Claude Code has it.
    pub fn settings(&self, site: &Site) -> Vec<Settings> {
        let own = [Scope::User, Scope::Project, Scope::Local].map(|scope| Some((scope, (self.file)(scope, site)?)));
        let mut found: Vec<Settings> = Vec::new();
        for (scope, file) in own.into_iter().flatten().chain((self.other_files)(site)) {
            let content = match site.host.read(&file) {
                _ if found.iter().any(|earlier| earlier.file == file) => continue,
                Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => continue,
                Err(error) => Err(error.to_string()),
                Ok(text) => match self.format {
                    Format::Hooks { .. } => parse(&file, &text).map(in_groups),
                    Format::Plugin(template) => plugin_as_hooks(template, &text),
                },
            };
            found.push(Settings { scope, file, content, plugin_root: None });
        }
        found
    }
}

fn in_groups(mut settings: Object) -> Object {
    let lists = settings.get_mut("hooks").and_then(Value::as_object_mut).into_iter().flat_map(Object::values_mut);
    for entry in lists.filter_map(Value::as_array_mut).flatten() {
        if let Value::Object(handler) = entry
            && !handler.contains_key("hooks")
        {
            rename(handler, [("bash", "command"), ("timeoutSec", "timeout")]);
            *entry = json!({ "matcher": handler.get("matcher"), "hooks": [handler] });
        }
        // These agents drop `args`.
        for handler in entry.get_mut("hooks").and_then(Value::as_array_mut).into_iter().flatten() {
            if let Some(handler) = handler.as_object_mut() {
                rename(handler, [("args", "dropped_args")]);
            }
        }
    }
    settings
}

fn plugin_as_hooks(template: &str, text: &str) -> Result<Object, String> {
    let (words, events) = plugin_registration(text).ok_or("it is not the plugin that `hookguard init` writes")?;
    let events: Vec<&str> = events.iter().map(String::as_str).collect();
    let is_current = plugin(template, &words, &events).lines().eq(text.lines());
    let group =
        json!([{ "hooks": [{ "type": "plugin", "command": shell_words::join(&words), "current": is_current }] }]);
    let hooks: Object = events.iter().map(|event| ((*event).to_owned(), group.clone())).collect();
    Ok(Object::from_iter([("hooks".to_owned(), hooks.into())]))
}
