//! Input that is no event.

use thiserror::Error;

/// Why a text is no event at all.
#[derive(Debug, Error)]
pub enum ReadError {
    #[error("the input is empty; hookguard reads one hook event as JSON on stdin")]
    Empty,
    #[error("the input is not valid JSON: {0}")]
    Json(#[from] serde_json::Error),
    #[error("the input is not a JSON object")]
    NotAnObject,
    #[error("{0}")]
    Shape(String),
}
