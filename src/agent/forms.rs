//! The parts of an answer that several agents take in the same form.

use serde_json::{Value, json};

use super::adapter::Object;
use super::reply::{Reply, joined};
use crate::model::{Answer, Block, Decision, EventKind, strings};

/// The pairs whose value is there, as an object.
pub fn object<const N: usize>(pairs: [(&str, Option<Value>); N]) -> Object {
    pairs.into_iter().filter_map(|(key, value)| Some((key.to_owned(), value?))).collect()
}

/// Texts as one string, unless there are none.
pub fn text(texts: &[String]) -> Option<Value> {
    if texts.is_empty() { None } else { Some(joined(texts).into()) }
}

/// A deny's reason, with the context that goes with it.
pub fn reason(answer: &Answer) -> String {
    let texts = std::iter::once(&answer.reason).chain(&answer.context).filter(|text| !text.is_empty());
    texts.map(String::as_str).collect::<Vec<_>>().join("\n")
}

/// Whether the answer stops what the event is about. With no event known, a deny does.
pub fn stops(kind: Option<&EventKind>, answer: &Answer) -> bool {
    answer.decision == Some(Decision::Deny) && kind.is_none_or(|kind| kind.block == Block::Stops)
}

/// Why the model, which wanted to stop, should go on, if it should. Context alone asks for that too.
pub fn sends_back(kind: &EventKind, answer: &Answer) -> Option<String> {
    let has_objection = answer.decision == Some(Decision::Deny) || !answer.context.is_empty();
    (kind.block == Block::KeepsWorking && has_objection).then(|| reason(answer))
}

/// What the model is told beside whatever happens. After a call, a deny is no more than that.
pub fn context(answer: &Answer) -> Option<Value> {
    if answer.decision != Some(Decision::Deny) {
        return text(&answer.context);
    }
    text(&[std::slice::from_ref(&answer.reason), &answer.context].concat())
}

/// The deny of a call that Codex, Gemini CLI and Copilot all honour and pass on to the model. Each ignores some part.
pub fn deny_call(answer: &Answer) -> Reply {
    let reason = reason(answer);
    let both = json!({ "decision": "block", "reason": reason, "permissionDecision": "deny", "permissionDecisionReason": reason });
    Reply { stdout: format!("{both}\n"), stderr: format!("{reason}\n"), code: Reply::BLOCK }
}

/// Refuses a prompt, keeps the model working, or replaces a result, by the event.
pub fn block(reason: String, answer: &Answer) -> Reply {
    let messages = text(&answer.messages);
    Reply::json(object([
        ("decision", Some("block".into())),
        ("reason", Some(reason.into())),
        ("systemMessage", messages),
    ]))
}

/// For the agents that replace a result only by refusing it: the masked output, as the reason.
pub fn block_with_output(output: &Value, answer: &Answer) -> Reply {
    let is_text_part = |part: &Value| part.get("text").is_some_and(Value::is_string);
    let shown = match output.get("content").unwrap_or(output) {
        Value::String(text) => text.clone(),
        Value::Array(parts) if parts.iter().all(is_text_part) => {
            parts.iter().filter_map(|part| part.get("text")).flat_map(strings).collect::<Vec<_>>().join("\n")
        }
        _ => output.to_string(),
    };
    let note = "hookguard: The call was not blocked. It ran, and this is its output with credentials masked.";
    block(format!("{note}\n{shown}\n{}", reason(answer)), answer)
}

/// `hookSpecificOutput` with these fields, if there are any, and the messages for the user.
pub fn specific(event: &str, mut fields: Object, answer: &Answer) -> Reply {
    let mut inner = None;
    if !fields.is_empty() {
        fields.shift_insert(0, "hookEventName".to_owned(), event.into());
        inner = Some(Value::Object(fields));
    }
    Reply::json(object([("hookSpecificOutput", inner), ("systemMessage", text(&answer.messages))]))
}
