//! Reading the answer of a script that was written as a hook of Claude Code's, and that a `run` rule starts.

use serde_json::Value;

use crate::model::{Answer, Block, Decision, EventKind};

/// The top-level keys by which a hook's answer is told from any other JSON.
const KEYS: [&str; 6] =
    ["hookSpecificOutput", "decision", "continue", "systemMessage", "suppressOutput", "permissionDecision"];

/// The answer that a script printed as it succeeded, or `None` if its output is only text.
pub fn answer(stdout: &str, kind: &EventKind) -> Option<Answer> {
    // Claude Code itself would miss an answer that follows other output, but the script meant it.
    let starts = stdout.rmatch_indices("\n{").map(|(at, _)| at).take(8);
    let mut objects =
        [0].into_iter().chain(starts).filter_map(|at| serde_json::from_str::<Value>(stdout.get(at..)?).ok());
    let top =
        objects.find(|value| KEYS.iter().any(|key| value.get(key).is_some()) || *value == serde_json::json!({}))?;
    let specific = top.get("hookSpecificOutput").unwrap_or(&top);
    let behavior = specific.get("decision").unwrap_or(&Value::Null);
    let text = |object: &Value, key: &str| object.get(key).and_then(Value::as_str).map(str::to_owned);

    let words = [(specific, "permissionDecision"), (behavior, "behavior"), (specific, "action"), (&top, "decision")];
    let decisions = words.into_iter().filter_map(|(object, key)| match text(object, key)?.as_str() {
        "block" | "decline" | "cancel" => Some(Decision::Deny),
        "approve" => Some(Decision::Allow),
        word => Decision::named(word),
    });
    let halts = top.get("continue") == Some(&Value::Bool(false)) && kind.block == Block::Stops;
    let reasons =
        [(specific, "permissionDecisionReason"), (behavior, "message"), (&top, "reason"), (&top, "stopReason")];
    Some(Answer {
        decision: if halts { Some(Decision::Deny) } else { decisions.max() },
        reason: reasons.into_iter().find_map(|(object, key)| text(object, key)).unwrap_or_default(),
        context: text(specific, "additionalContext").into_iter().collect(),
        messages: text(&top, "systemMessage").into_iter().collect(),
        input: specific.get("updatedInput").or(behavior.get("updatedInput")).filter(|input| input.is_object()).cloned(),
        output: specific.get("updatedToolOutput").or(specific.get("updatedMCPToolOutput")).cloned(),
        ..Answer::default()
    })
}
