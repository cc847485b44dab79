//! Masking credentials in a tool's output, in the output's own shape.

use serde_json::Value;

use crate::engine::{Judge, Match};
use crate::event;
use crate::pattern::{PatternError, Regex};
use crate::secret::{self, Finding, dotenv};

/// The output with its strings masked, or `None` if nothing in it needs to be. Adds the ids of the rules if something does.
pub fn output(judge: &Judge, matches: &[Match], acted: &mut Vec<String>) -> Result<Option<Value>, PatternError> {
    let redacting = || matches.iter().filter_map(|found| Some((&found.rule.id, found.rule.redact.as_ref()?)));
    let Some(response) = judge.event.fields.get("tool_response").filter(|_| redacting().next().is_some()) else {
        return Ok(None);
    };
    let regexes: Vec<&Regex> = redacting().flat_map(|(_, regexes)| regexes).collect();
    let known = redacting().any(|(_, regexes)| regexes.is_empty()).then(|| {
        let deep = event::strings(response).into_iter().any(dotenv::is_quoted_in)
            || judge.event.subject().is_some_and(|call| call.contains(".env"));
        dotenv::secrets(judge.evidence.site, deep)
    });
    let find = |text: &str| {
        let mut found =
            known.as_ref().map(|known| [secret::find(text), dotenv::find(text, known)].concat()).unwrap_or_default();
        for regex in &regexes {
            found.extend(regex.find_all(text)?.into_iter().map(|range| Finding { range, kind: "custom" }));
        }
        Ok(found)
    };
    let masked = masked(response, &find)?;
    super::add_once(acted, redacting().filter(|_| masked.is_some()).map(|(id, _)| id.clone()));
    Ok(masked)
}

type Finder<'f> = &'f dyn Fn(&str) -> Result<Vec<Finding>, PatternError>;

/// Copies only what it changes, since nearly all output is clean.
fn masked(value: &Value, find: Finder) -> Result<Option<Value>, PatternError> {
    let mut copy = None;
    match value {
        Value::String(text) => {
            copy = Some(find(text)?).filter(|found| !found.is_empty()).map(|found| secret::mask(text, found).into())
        }
        Value::Array(items) => {
            for (index, item) in items.iter().enumerate() {
                if let Some(item) = masked(item, find)?
                    && let Some(slot) = copy.get_or_insert_with(|| value.clone()).get_mut(index)
                {
                    *slot = item;
                }
            }
        }
        Value::Object(fields) => {
            // An image would be spoilt by a chance match, and a changed tag would make the client drop the whole answer.
            let is_image = fields.get("isImage").is_some_and(|flag| flag == true)
                || fields.contains_key("mimeType")
                || fields.contains_key("media_type");
            let is_text = |key: &str| {
                !(matches!(key, "base64" | "blob" | "type" | "mode") || (is_image && matches!(key, "data" | "stdout")))
            };
            for (key, field) in fields.iter().filter(|(key, _)| is_text(key)) {
                if let Some(field) = masked(field, find)?
                    && let Some(slot) = copy.get_or_insert_with(|| value.clone()).get_mut(key)
                {
                    *slot = field;
                }
            }
        }
        _ => {}
    }
    Ok(copy)
}
