//! An answer to the bytes and exit code that its event needs. The one place that decides the exit code.

use serde_json::{Map, Value, json};

use crate::event::{Block, Decision, DenyForm, EventKind};
use crate::limits;

#[derive(Clone, Debug, Default)]
pub struct Answer {
    pub decision: Option<Decision>,
    pub reason: String,
    /// For the model.
    pub context: Vec<String>,
    /// For the user.
    pub messages: Vec<String>,
    pub input: Option<Value>,
    pub output: Option<Value>,
    /// The prompt holds a secret, so the client must not repeat it.
    pub conceals_prompt: bool,
    /// The ids of the rules that acted.
    pub rules: Vec<String>,
    /// The id under which work was saved for a call that is asked about.
    pub backup: Option<String>,
    /// Why hookguard itself failed, if it did.
    pub failure: Option<String>,
}

impl Answer {
    /// A failure blocks, except where a block would mean "keep working" or nothing at all. With no event known, it blocks.
    pub fn failure(kind: Option<&EventKind>, cause: &str) -> Self {
        let failure = Some(cause.to_owned());
        match kind {
            Some(kind) if kind.block != Block::Stops => Self {
                messages: vec![format!("hookguard could not judge {}: {cause}", kind.name)],
                failure,
                ..Self::default()
            },
            _ => Self {
                decision: Some(Decision::Deny),
                reason: format!("hookguard cannot judge this, so it is blocked: {cause}"),
                failure,
                ..Self::default()
            },
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum DenyWith {
    /// Exit 2, with the reason on stderr
    #[default]
    Exit,
    /// The event's JSON form, on exit 0
    Json,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Reply {
    pub stdout: String,
    pub stderr: String,
    pub code: u8,
}

impl Reply {
    pub const BLOCK: u8 = 2;

    pub fn new(kind: Option<&EventKind>, answer: &Answer, deny_with: DenyWith) -> Self {
        let denies = answer.decision == Some(Decision::Deny);
        let as_json = |kind: &&EventKind| match kind.form {
            _ if !denies => kind.json,
            DenyForm::ExitCodeOnly => false,
            DenyForm::Behavior => true,
            _ => deny_with == DenyWith::Json || answer.conceals_prompt,
        };
        let Some(kind) = kind.filter(as_json) else {
            let texts = std::iter::once(&answer.reason)
                .chain(&answer.context)
                .chain(&answer.messages)
                .filter(|text| !text.is_empty());
            return Self {
                stdout: String::new(),
                stderr: texts.map(|text| format!("{text}\n")).collect(),
                code: if denies { Self::BLOCK } else { 0 },
            };
        };
        let object = json_object(kind, answer);
        Self {
            stdout: if object.is_empty() { String::new() } else { format!("{}\n", Value::Object(object)) },
            ..Self::default()
        }
    }
}

fn json_object(kind: &EventKind, answer: &Answer) -> Map<String, Value> {
    let (mut top, mut specific) = (Map::new(), Map::new());
    let put = |object: &mut Map<String, Value>, key: &str, value: Value| drop(object.insert(key.to_owned(), value));
    let reason = Value::from(answer.reason.as_str());
    match (answer.decision, kind.form) {
        (Some(decision), DenyForm::Permission) => {
            put(&mut specific, "permissionDecision", decision.name().into());
            put(&mut specific, "permissionDecisionReason", reason);
        }
        (Some(Decision::Allow), DenyForm::Behavior) => put(&mut specific, "decision", json!({ "behavior": "allow" })),
        (Some(Decision::Deny), DenyForm::Behavior) => {
            put(&mut specific, "decision", json!({ "behavior": "deny", "message": reason }))
        }
        (Some(Decision::Deny), DenyForm::TopLevel) => {
            put(&mut top, "decision", "block".into());
            put(&mut top, "reason", reason);
        }
        (Some(Decision::Deny), DenyForm::Decline) => {
            put(&mut specific, "action", "decline".into());
            put(&mut top, "systemMessage", reason);
        }
        _ => {}
    }
    if answer.conceals_prompt && kind.echoes_prompt() {
        put(&mut specific, "suppressOriginalPrompt", true.into());
    }
    if let Some(input) = answer.input.as_ref().filter(|_| kind.takes_new_input()) {
        put(&mut specific, "updatedInput", input.clone());
    }
    if let Some(output) = answer.output.as_ref().filter(|_| kind.takes_new_output()) {
        put(&mut specific, "updatedToolOutput", output.clone());
    }
    if kind.context && !answer.context.is_empty() {
        put(&mut specific, "additionalContext", joined(&answer.context).into());
    }
    if !answer.messages.is_empty() {
        put(&mut top, "systemMessage", joined(&answer.messages).into());
    }
    if !specific.is_empty() {
        specific.shift_insert(0, "hookEventName".to_owned(), kind.name.into());
        put(&mut top, "hookSpecificOutput", specific.into());
    }
    top
}

/// Joins texts within the client's limit, which counts UTF-16 units. Long texts are cut, so that short ones arrive whole.
fn joined(texts: &[String]) -> String {
    const CUT: &str = "\n[cut by hookguard]";
    let length = |text: &str| text.encode_utf16().count();
    let mut lengths: Vec<usize> = texts.iter().map(|text| length(text)).collect();
    lengths.sort_unstable();
    let mut room = limits::CONTEXT_CHARS.saturating_sub(texts.len() - 1);
    let mut shares = (1..=texts.len()).rev().zip(lengths);
    let longest = shares.find_map(|(left, length)| {
        let share = room / left;
        room = room.saturating_sub(length);
        (length > share).then_some(share)
    });
    let fit = |text: &String| match longest.filter(|longest| length(text) > *longest) {
        None => text.clone(),
        Some(longest) => {
            let mut used = 0;
            let fits = |next: &char| {
                used += next.len_utf16();
                used + CUT.len() <= longest
            };
            text.chars().take_while(fits).chain(CUT.chars()).take(longest).collect()
        }
    };
    texts.iter().map(fit).collect::<Vec<_>>().join("\n")
}
