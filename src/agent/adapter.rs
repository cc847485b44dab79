//! What an agent other than Claude Code has to supply, and turning its events into the policy's words.

use std::time::Duration;

use serde_json::{Map, Value, json};

use super::claude::events::event_named;
use super::claude::{request, tools};
use super::setup::Setup;
use super::{ReadError, Reply};
use crate::host::Host;
use crate::model::{Agent, Answer, Call, Dialect, EventKind, How, Operation, Request, Sender, strings};
use crate::path::{self, Platform};
use crate::syntax::patch::{self, Kind};

pub type Object = Map<String, Value>;

/// Pairs of an agent's name for something and the policy's.
pub type Names = &'static [(&'static str, &'static str)];

pub struct Adapter {
    pub agent: Agent,
    /// Its events. With `""` as the policy's name, an event is known and passes. Where several are one event to the
    /// policy, `init` registers the first.
    pub events: Names,
    pub tools: &'static [Tool],
    /// How long it waits for a hook whose registration does not say.
    pub usual_timeout: Duration,
    /// Takes a payload apart. Fails, with the reason, if it cannot tell which event it is.
    pub draft: fn(Object) -> Result<Draft, String>,
    /// Adds what the agent will do beyond what the payload says.
    pub complete: fn(&mut Request, &dyn Host),
    pub reply: fn(Sender, Option<&EventKind>, &Answer) -> Reply,
    /// Why a question on this event would not reach the user, if it would not.
    pub ask_is_lost: fn(&str) -> Option<&'static str>,
    pub setup: Setup,
}

/// One of an agent's own tools.
pub struct Tool {
    /// Its names, separated by spaces.
    pub names: &'static str,
    pub form: Form,
    /// The fields of its input that have a counterpart. Only these can be changed by a rule.
    pub fields: Names,
}

pub enum Form {
    /// It does the job of this tool of the policy's.
    Like(&'static str),
    /// It runs `command` in bash, or on Windows in this shell, and perhaps in the folder that a field names.
    Shell { on_windows: Dialect, folder: Option<&'static str> },
    /// It applies the patch that is in this field, or that is its whole input.
    Patch(&'static str),
    /// It removes `file_path`.
    Delete,
}

/// A tool that does the job of one of the policy's.
pub const fn like(names: &'static str, ours: &'static str, fields: Names) -> Tool {
    Tool { names, form: Form::Like(ours), fields }
}

/// A payload taken apart, with its event and its tool still under the agent's names.
#[derive(Default)]
pub struct Draft {
    pub event: String,
    /// Under the policy's names, where it has one.
    pub fields: Object,
    pub tool: Option<String>,
    pub input: Value,
    /// What the model would be told.
    pub output: Option<Value>,
    /// The tool has run, and is not known to have succeeded.
    pub may_have_failed: bool,
    /// For a tool that is not in the table, the MCP servers and tools that its name could mean, the likeliest first.
    pub mcp_names: Vec<(String, String)>,
}

impl Draft {
    /// Takes apart a payload that has the policy's names for its fields.
    pub fn from_usual(mut fields: Object) -> Result<Self, String> {
        let Some(event) = take_text(&mut fields, "hook_event_name") else {
            return Err("the event's `hook_event_name` must be an event's name".to_owned());
        };
        let tool = take_text(&mut fields, "tool_name");
        let input = fields.shift_remove("tool_input").unwrap_or_default();
        let output = fields.shift_remove("tool_response");
        Ok(Self { event, fields, tool, input, output, ..Self::default() })
    }
}

/// Takes a field out, and returns it if it is a string.
pub fn take_text(fields: &mut Object, key: &str) -> Option<String> {
    match fields.shift_remove(key)? {
        Value::String(text) => Some(text),
        _ => None,
    }
}

/// Gives each field that has a first name in `names` the second.
pub fn rename(fields: &mut Object, names: impl IntoIterator<Item = (&'static str, &'static str)>) {
    for (from, to) in names {
        if from != to
            && let Some(value) = fields.shift_remove(from)
        {
            fields.insert(to.to_owned(), value);
        }
    }
}

/// A call's changed input, under the agent's own names.
pub fn own_input(sender: Sender, input: &Value) -> Value {
    let mut fields = input.as_object().cloned().unwrap_or_default();
    rename(&mut fields, sender.fields.iter().map(|(theirs, ours)| (*ours, *theirs)));
    Value::Object(fields)
}

/// Each way to cut a name into a server and a tool, from the shortest server on.
pub fn cuts(name: &str, separator: char) -> Vec<(String, String)> {
    let places = name.match_indices(separator).take(crate::limits::NAME_CUTS);
    let halves = places.filter_map(|(at, sign)| Some((name.get(..at)?, name.get(at + sign.len()..)?)));
    halves.map(|(server, tool)| (server.to_owned(), tool.to_owned())).collect()
}

/// Has a call's first operation also apply to another path.
pub fn also_on(call: &mut Call, other: &str) {
    let mut copy = call.operations.first().cloned();
    if let Some(Operation::Touch { path, .. } | Operation::Search { path, .. }) = &mut copy
        && path != other
    {
        other.clone_into(path);
        call.operations.extend(copy);
    }
}

impl Adapter {
    /// See [`super::read`].
    pub fn read(&self, payload: Object, host: &dyn Host) -> Result<Request, ReadError> {
        let mut draft = (self.draft)(payload).map_err(ReadError::Shape)?;
        let known = self.events.iter().find(|(theirs, _)| *theirs == draft.event);
        let (event, ours) = known.copied().unwrap_or_default();
        let sender = Sender { agent: self.agent, event, fields: &[] };
        let Some(kind) = event_named(ours) else {
            let carries_call = draft.tool.is_some() || !draft.input.is_null() || request::carries_call(&draft.fields);
            let fault = (known.is_none() && carries_call).then(|| request::unknown_call(&draft.event));
            return Ok(Request { sender, fault, ..Request::default() });
        };
        draft.fields.insert("hook_event_name".to_owned(), ours.into());
        let mut request = if kind.has_tool() {
            self.call(kind, draft, host.platform())
        } else {
            request::of_kind(kind, draft.fields)
        };
        request.sender = Sender { fields: request.sender.fields, ..sender };
        request.start = request.start.or_else(|| request.cwd.clone());
        (self.complete)(&mut request, host);
        Ok(request)
    }

    fn call(&self, kind: &'static EventKind, mut draft: Draft, platform: Platform) -> Request {
        let name = draft.tool.take().unwrap_or_default();
        let is_patch = draft.input.is_string();
        let mut named = self.tools.iter().filter(|tool| tool.names.split(' ').any(|known| known == name));
        let first = named.clone().next();
        // One name may stand for an edit and for a patch, whose input is bare text.
        let tool = named.find(|tool| matches!(tool.form, Form::Patch(_)) == is_patch).or(first);
        let may_have_failed = draft.may_have_failed;
        let mut request = match tool {
            None => unlisted_call(kind, draft, &name),
            Some(Tool { form: Form::Like(ours), fields, .. }) => plain_call(kind, draft, ours, fields),
            Some(Tool { form: Form::Shell { on_windows, folder }, fields, .. }) => {
                let dialect = if platform == Platform::Windows { *on_windows } else { Dialect::Bash };
                shell_call(kind, draft, tools::shell(dialect), fields, *folder, platform)
            }
            Some(Tool { form: Form::Patch(field), .. }) => patch_call(kind, draft, field),
            Some(Tool { form: Form::Delete, fields, .. }) => delete_call(kind, draft, fields),
        };
        if let Some(call) = &mut request.call {
            call.may_have_failed |= may_have_failed;
        }
        request
    }
}

fn plain_call(kind: &'static EventKind, mut draft: Draft, ours: &str, names: Names) -> Request {
    let mut more_paths = Vec::new();
    if let Value::Object(input) = &mut draft.input {
        // Where a search may name no folder, a field that the agent ignores must not pass for one that it reads.
        if let Some((main, false)) = tools::main_field(ours)
            && let Some((theirs, _)) = names.iter().find(|(theirs, ours)| *ours == main && *theirs != main)
        {
            let stray = input.shift_remove(main);
            let given = input.shift_remove(*theirs);
            let mut paths: Vec<String> = given.iter().flat_map(strings).map(str::to_owned).collect();
            input.extend(paths.first().map(|first| ((*theirs).to_owned(), first.as_str().into())));
            paths.extend(stray.iter().flat_map(strings).map(str::to_owned));
            more_paths = paths;
        }
        rename(input, names.iter().copied());
    }
    draft.fields.insert("tool_name".to_owned(), ours.into());
    draft.fields.insert("tool_input".to_owned(), draft.input);
    draft.fields.extend(draft.output.map(|output| ("tool_response".to_owned(), output)));
    let mut request = request::of_kind(kind, draft.fields);
    request.sender.fields = names;
    if let Some(call) = &mut request.call {
        more_paths.iter().for_each(|path| also_on(call, path));
    }
    request
}

fn shell_call(
    kind: &'static EventKind,
    draft: Draft,
    ours: &str,
    names: Names,
    folder_field: Option<&str>,
    platform: Platform,
) -> Request {
    let mut request = plain_call(kind, draft, ours, names);
    let Some(field) = folder_field else { return request };
    match request.input(field) {
        None | Some(Value::Null) => {}
        Some(Value::String(folder)) => {
            let start = request.cwd.clone().unwrap_or_else(|| ".".to_owned());
            let folder = platform.respell(folder);
            let base = platform.respell(&start);
            let joined = if base.starts_with('/') || folder.starts_with('/') {
                path::join(&base, &folder)
            } else {
                format!("{base}/{folder}")
            };
            (request.start, request.cwd) = (Some(start), Some(joined));
        }
        Some(_) => request.fault = Some(format!("the tool's `{field}` must be a string")),
    }
    request
}

/// To the policy a patch is an Edit of its first file, or a Write if it only adds files, with an operation for each.
fn patch_call(kind: &'static EventKind, mut draft: Draft, field: &str) -> Request {
    let input = std::mem::take(&mut draft.input);
    let text = input.get(field).unwrap_or(&input).as_str().unwrap_or_default();
    let changes = patch::changes(text);
    let adds = changes.iter().filter(|change| change.kind == Kind::Add).count();
    let first = changes.first().map(|change| change.path);
    let added: String = changes.iter().map(|change| change.added.as_str()).collect();
    let removed: String = changes.iter().map(|change| change.removed.as_str()).collect();
    let only_adds = adds == changes.len();
    draft.input = if only_adds {
        json!({ "file_path": first, "content": added })
    } else {
        json!({ "file_path": first, "old_string": removed, "new_string": added })
    };
    draft.fields.insert("patch".to_owned(), text.into());
    let mut request = plain_call(kind, draft, if only_adds { "Write" } else { "Edit" }, &[]);
    if changes.is_empty() {
        request.fault = Some("the patch names no file in a form that hookguard knows".to_owned());
    }
    if let Some(call) = &mut request.call {
        call.operations = vec![Operation::Patch(text.to_owned())];
        if adds > 0 && !only_adds {
            call.resembles.push("Write".to_owned());
        }
    }
    request
}

fn delete_call(kind: &'static EventKind, draft: Draft, names: Names) -> Request {
    let mut request = plain_call(kind, draft, "Edit", names);
    for operation in request.call.iter_mut().flat_map(|call| &mut call.operations) {
        if let Operation::Touch { how, .. } = operation {
            *how = How::Remove;
        }
    }
    request
}

/// An MCP tool, or one of the agent's own that touches neither files nor a shell as far as we can tell.
fn unlisted_call(kind: &'static EventKind, mut draft: Draft, name: &str) -> Request {
    let spelled =
        std::mem::take(&mut draft.mcp_names).into_iter().map(|(server, tool)| format!("mcp__{server}__{tool}"));
    let mut names: Vec<String> = spelled.collect();
    if names.is_empty() {
        let has = |field: &&str| draft.input.get(field).is_some();
        let acts = ["command", "cmd", "file_path", "filePath"].iter().any(has)
            || strings(&draft.input).iter().any(|text| text.trim_start().starts_with("*** Begin Patch"));
        let mut request = plain_call(kind, draft, name, &[]);
        if acts && kind.guards_tool() && !name.starts_with("mcp__") && tools::main_field(name).is_none() {
            let fault =
                format!("the tool `{name}` takes a command, a file or a patch, in a way that hookguard does not know");
            request.fault = Some(fault);
        }
        return request;
    }
    let likeliest = names.remove(0);
    let mut request = plain_call(kind, draft, &likeliest, &[]);
    if let Some(call) = &mut request.call {
        call.needs_user |= !names.is_empty();
        call.resembles = names;
    }
    request
}
