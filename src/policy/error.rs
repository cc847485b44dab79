//! What is wrong with a policy, and where.

use std::fmt;

use serde::Serialize;
use thiserror::Error;

use crate::path::Platform;

#[derive(Clone, Debug, Error, Serialize)]
pub struct PolicyError {
    pub file: String,
    /// From 1, or 0 if the file as a whole is at fault.
    pub line: usize,
    pub problem: String,
    pub fix: Option<String>,
}

impl fmt::Display for PolicyError {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let line = if self.line > 0 { format!(":{}", self.line) } else { String::new() };
        write!(formatter, "{}{line}: {}", Platform::CURRENT.native(&self.file), self.problem)?;
        self.fix.iter().try_for_each(|fix| write!(formatter, "\n  fix: {fix}"))
    }
}

/// Never empty.
#[derive(Clone, Debug, Error)]
pub struct PolicyErrors(pub Vec<PolicyError>);

impl From<PolicyError> for PolicyErrors {
    fn from(error: PolicyError) -> Self {
        Self(vec![error])
    }
}

impl fmt::Display for PolicyErrors {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.0.iter().take(1).try_for_each(|first| first.fmt(formatter))?;
        if self.0.len() > 1 {
            write!(formatter, "\n  and {} more; `hookguard check` lists them", self.0.len() - 1)
        } else {
            Ok(())
        }
    }
}
