//! The one table of policy keys. It checks a file's shape, and yields the JSON Schema.

use serde_json::{Value, json};

use super::packs;
use crate::event::EVENTS;
use crate::model::How;

pub struct Key {
    pub name: &'static str,
    pub shape: Shape,
    pub meaning: &'static str,
}

pub enum Shape {
    Text,
    /// One string or a list of them.
    Texts,
    Switch,
    Seconds,
    Choice(fn() -> Vec<&'static str>),
    /// One choice or a list of them.
    Choices(fn() -> Vec<&'static str>),
    /// `true`, or regexes.
    SwitchOrTexts,
    Table(&'static [Key]),
    /// Tables under names of the user's choosing.
    Tables(&'static [Key]),
    List(&'static [Key]),
    /// A table with any keys.
    Free,
    /// One string or table, or a list of them.
    Cases,
}

const fn key(name: &'static str, shape: Shape, meaning: &'static str) -> Key {
    Key { name, shape, meaning }
}

pub static POLICY: &[Key] = &[
    key("packs", Shape::Choices(packs::names), "Built-in packs to use. Absent means [\"default\"]; [] means none"),
    key("wrappers", Shape::Texts, "More programs that just run their arguments"),
    key("log", Shape::Choice(|| vec!["acted", "all", "off"]), "Which calls the log records"),
    key("override", Shape::Tables(OVERRIDE), "Changes to other rules, by id or by a glob of ids"),
    key("rule", Shape::List(RULE), "The rules. Their order never matters"),
];

static OVERRIDE: &[Key] = &[
    key("decision", Shape::Choice(|| vec!["deny", "defer", "ask", "off"]), "The rule's new decision, or off"),
    key("unless", Shape::Texts, "More exceptions, as permission rules"),
];

pub static RULE: &[Key] = &[
    key("id", Shape::Text, "The rule's name in reasons, overrides and the log"),
    key(
        "event",
        Shape::Choices(|| EVENTS.iter().map(|kind| kind.name).collect()),
        "Default: PreToolUse and PreSkillShellCommand",
    ),
    key("matcher", Shape::Texts, "The client's matcher syntax, on the field that the event matches on"),
    key("if", Shape::Texts, "Permission rules that select an effect"),
    key("unless", Shape::Texts, "Permission rules that excuse the effect that they match"),
    key("with", Shape::Table(CONDITIONS), "Conditions that must all hold"),
    key("without", Shape::Table(CONDITIONS), "Conditions of which none may hold"),
    key(
        "decision",
        Shape::Choice(|| vec!["deny", "defer", "ask", "allow"]),
        "The answer; with run, the answer if the program fails",
    ),
    key("reason", Shape::Text, "Why, and what to do instead"),
    key("context", Shape::Text, "Text for the model"),
    key("message", Shape::Text, "Text for the user"),
    key("backup", Shape::Switch, "First save what git could not bring back"),
    key("checkpoint", Shape::Switch, "First save all work that the call might change, whatever it does"),
    key("rewrite", Shape::Table(REWRITE), "Change the leading words of each matching command"),
    key("set", Shape::Free, "Change other fields of the tool's input"),
    key("redact", Shape::SwitchOrTexts, "Mask credentials in the tool's output, or what these regexes match"),
    key("run", Shape::Text, "A program to start, without a shell. Placeholders: {file}, {project}, {cwd}"),
    key("timeout", Shape::Seconds, "Seconds that the program may take. Default: 60"),
    key("repeat", Shape::Switch, "On Stop, send the model back every time, not only once"),
    key("examples", Shape::Table(EXAMPLES), "Calls that `hookguard check` tries the rule on"),
];

static REWRITE: &[Key] =
    &[key("from", Shape::Text, "The words to replace"), key("to", Shape::Text, "What replaces them")];

static EXAMPLES: &[Key] =
    &[key("match", Shape::Cases, "Calls that it must match"), key("skip", Shape::Cases, "Calls that it must not")];

/// In the order in which they are tried, cheapest first.
pub static CONDITIONS: &[Key] = &[
    key(
        "mode",
        Shape::Choices(|| vec!["default", "acceptEdits", "plan", "auto", "dontAsk", "bypassPermissions"]),
        "The session's permission mode",
    ),
    key("agent", Shape::Texts, "A glob for the type of the subagent that makes the call"),
    key("how", Shape::Choices(|| How::NAMED.iter().map(|(name, _)| *name).collect()), "How the path is touched"),
    key("recursive", Shape::Switch, "The path is taken with everything below it"),
    key("bulk", Shape::Switch, "The path is taken recursively, or chosen by a glob or a search"),
    key("unknown", Shape::Switch, "Part of the path cannot be known"),
    key("flag", Shape::Texts, "The command has this flag"),
    key("arg", Shape::Texts, "An operand matches this glob"),
    key("forks", Shape::Switch, "The command is a function that starts copies of itself without end"),
    key(
        "code_from",
        Shape::Choices(|| vec!["network", "decoder", "unknown"]),
        "Where the program, or the text that it runs as code, comes from",
    ),
    key("sql", Shape::Choices(|| vec!["drop", "truncate", "delete-all"]), "The command is given such an SQL statement"),
    key("place", Shape::Choices(|| vec!["project", "temp", "cache", "outside", "remote"]), "Where the path is"),
    key("reads_only", Shape::Switch, "All that the command does is known, and is reading inside the project"),
    key("masked", Shape::Switch, "The tool's input holds a marker that redaction put in place of a credential"),
    key("input", Shape::Texts, "A regex for any of the command's arguments, or its standard input"),
    key("field", Shape::Free, "Regexes for fields of the event, by dotted path"),
    key("secret", Shape::Switch, "The prompt or the tool's input holds a credential"),
    key("folder", Shape::Switch, "The path is a folder, taken with its contents"),
    key("exists", Shape::Switch, "The path exists"),
    key("covers", Shape::Texts, "The path is one of these, a folder above it, or all of its contents"),
    key("branch", Shape::Texts, "A glob for the git branch where the effect happens"),
    key("fed_by", Shape::Choices(|| vec!["network", "decoder", "secret"]), "Where the command's input comes from"),
    key(
        "disarms",
        Shape::Switch,
        "The changed settings, or the settings that a `claude` command picks, would switch hookguard off",
    ),
    key("loses", Shape::Choices(|| vec!["changes", "untracked"]), "It would destroy work that git cannot bring back"),
];

pub fn schema() -> Value {
    let mut schema = object(POLICY);
    if let Some(fields) = schema.as_object_mut() {
        fields.shift_insert(0, "$schema".to_owned(), "http://json-schema.org/draft-07/schema#".into());
        fields.shift_insert(1, "title".to_owned(), "hookguard policy".into());
    }
    schema
}

fn object(keys: &[Key]) -> Value {
    let one_or_many = |item: Value| json!({ "anyOf": [item, { "type": "array", "items": item }] });
    let described = keys.iter().map(|key| {
        let mut schema = match &key.shape {
            Shape::Text => json!({ "type": "string" }),
            Shape::Texts => one_or_many(json!({ "type": "string" })),
            Shape::Switch => json!({ "type": "boolean" }),
            Shape::Seconds => json!({ "type": "number", "exclusiveMinimum": 0 }),
            Shape::Choice(choices) => json!({ "enum": choices() }),
            Shape::Choices(choices) => one_or_many(json!({ "enum": choices() })),
            Shape::SwitchOrTexts => json!({ "type": ["boolean", "string", "array"], "items": { "type": "string" } }),
            Shape::Table(keys) => object(keys),
            Shape::Tables(keys) => json!({ "type": "object", "additionalProperties": object(keys) }),
            Shape::List(keys) => json!({ "type": "array", "items": object(keys) }),
            Shape::Free => json!({ "type": "object" }),
            Shape::Cases => one_or_many(json!({ "type": ["string", "object"] })),
        };
        schema.as_object_mut().map(|fields| fields.insert("description".to_owned(), key.meaning.into()));
        (key.name.to_owned(), schema)
    });
    json!({ "type": "object", "additionalProperties": false, "properties": described.collect::<serde_json::Map<_, _>>() })
}
