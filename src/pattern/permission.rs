//! The client's permission-rule syntax: `Tool`, `Tool(specifier)` and `Tool(parameter:value)`.

use serde_json::Value;

use super::{CommandPattern, PathPattern, PatternError};
use crate::event::{Event, tools};
use crate::glob;
use crate::model::{Access, Dialect};
use crate::syntax::UNKNOWN;

/// Input fields of the tools whose specifier has a syntax of its own.
const PARAMETERS: [&str; 11] = [
    "run_in_background",
    "dangerouslyDisableSandbox",
    "timeout_ms",
    "description",
    "persistent",
    "replace_all",
    "offset",
    "limit",
    "output_mode",
    "edit_mode",
    "prompt",
];

#[derive(Clone, Debug)]
pub struct Permission {
    pub text: String,
    /// A glob for the tool's name.
    tool: String,
    pub scope: Scope,
}

#[derive(Clone, Debug)]
pub enum Scope {
    /// Every call of the tool.
    Tool,
    Parameter {
        name: String,
        value: String,
    },
    /// A subagent or a skill. Such names may hold a colon, so the text is tried as a parameter too.
    Named(String),
    Command(CommandPattern),
    /// `Read`, `Write` (which takes in deletes) or `Delete`. With no pattern, every path.
    Path(Access, Option<PathPattern>),
    Domain(String),
}

impl Permission {
    pub fn parse(text: &str) -> Result<Self, PatternError> {
        let trimmed = text.trim();
        let (tool, specifier) = match trimmed.split_once('(') {
            None => (trimmed, None),
            Some((tool, rest)) => {
                let unclosed = || PatternError::new(format!("`{text}` does not end with `)`")).fix("close the bracket");
                (tool, Some(rest.strip_suffix(')').ok_or_else(unclosed)?.trim()))
            }
        };
        if tool.is_empty() || !tool.chars().all(|next| next.is_alphanumeric() || "_-*".contains(next)) {
            let fix = if tool.ends_with(".*") {
                "a permission rule takes `*`, not a regex".to_owned()
            } else {
                format!("for a command, write `Bash({trimmed})`")
            };
            return Err(PatternError::new(format!("`{text}` does not start with a tool's name")).fix(fix));
        }
        if let Some(meant) = tools::meant_by(tool)
            .or(Some("Delete").filter(|meant| meant.eq_ignore_ascii_case(tool)))
            .filter(|meant| *meant != tool)
        {
            return Err(PatternError::new(format!("no tool is called `{tool}`"))
                .fix(format!("did you mean `{meant}`? Case matters")));
        }
        let tool = tools::canonical(tool);
        let scope = match specifier.filter(|specifier| *specifier != "*") {
            Some("") => {
                return Err(PatternError::new(format!("`{text}` has nothing in its brackets"))
                    .fix(format!("write `{tool}` for every call")));
            }
            Some(specifier) => scope(tool, specifier)?,
            None => match tool {
                "Read" => Scope::Path(Access::Read, None),
                "Edit" => Scope::Path(Access::Write, None),
                "Write" if specifier.is_some() => Scope::Path(Access::Write, None),
                "Delete" => Scope::Path(Access::Delete, None),
                "WebFetch" => Scope::Domain("*".to_owned()),
                _ => Scope::Tool,
            },
        };
        let whole_server = tool.strip_prefix("mcp__").is_some_and(|rest| !rest.contains("__") && !rest.contains('*'));
        Ok(Self {
            text: trimmed.to_owned(),
            tool: if whole_server { format!("{tool}__*") } else { tool.to_owned() },
            scope,
        })
    }

    /// Whether it matches the call as a whole, with no need to look at its effects.
    pub fn matches_call(&self, event: &Event) -> bool {
        let Some(tool) = event.tool().map(tools::canonical) else { return false };
        let is_shell = tool == "Monitor" && event.command().is_some();
        if !(glob::wildcard(&self.tool, tool) || (is_shell && self.tool == "Bash")) {
            return false;
        }
        let has = |name: &str, wanted: &str| match event.input(name) {
            Some(Value::String(text)) => glob::wildcard(wanted, text),
            Some(value @ (Value::Bool(_) | Value::Number(_))) => glob::wildcard(wanted, &value.to_string()),
            _ => false,
        };
        match &self.scope {
            Scope::Tool | Scope::Path(_, None) => true,
            Scope::Domain(domain) => domain == "*",
            Scope::Parameter { name, value } => has(name, value),
            Scope::Named(name) => {
                let given = |field: &str| event.input(field).and_then(Value::as_str);
                let subject =
                    given("subagent_type").or(given("skill")).unwrap_or("general-purpose").trim_start_matches('/');
                let name = name.trim_start_matches('/');
                glob::wildcard(name.strip_suffix(" *").or(name.strip_suffix(":*")).unwrap_or(name), subject)
                    || glob::wildcard(name, format!("{subject} {}", given("args").unwrap_or_default()).trim_end())
                    || name.split_once(':').is_some_and(|(name, value)| has(name, value))
            }
            Scope::Command(_) | Scope::Path(..) => false,
        }
    }

    pub fn is_about_effects(&self) -> bool {
        matches!(self.scope, Scope::Command(_) | Scope::Path(..) | Scope::Domain(_))
    }

    /// Whether a call of this tool could ever match.
    pub fn could_match_tool(&self, tool: &str) -> bool {
        let among = |names: &str| {
            tools::runs_commands(tool) || !tools::is_built_in(tool) || names.split(' ').any(|name| name == tool)
        };
        match &self.scope {
            Scope::Command(_) => tools::runs_commands(tool),
            Scope::Path(Access::Read, _) => {
                !matches!(tool, "Write" | "Edit" | "MultiEdit" | "NotebookEdit" | "Agent" | "Skill" | "WebSearch")
            }
            Scope::Path(Access::Delete, _) => among(""),
            Scope::Path(..) => among("Write Edit MultiEdit NotebookEdit Artifact ExitWorktree"),
            Scope::Domain(_) => among("WebFetch"),
            _ => {
                glob::wildcard(&self.tool, tools::canonical(tool))
                    || (self.tool == "Bash" && tool == "Monitor")
                    || (self.tool == "Monitor" && tool == "Bash")
            }
        }
    }

    pub fn matches_host(&self, host: &str) -> bool {
        let Scope::Domain(pattern) = &self.scope else { return false };
        let labels = |pattern: &str, host: &str| {
            pattern.split('.').count() == host.split('.').count()
                && pattern.split('.').zip(host.split('.')).all(|(a, b)| glob::wildcard(a, b))
        };
        match pattern.strip_prefix("*.") {
            _ if pattern == "*" => !host.ends_with(UNKNOWN),
            Some(parent) => {
                host.match_indices('.').any(|(dot, _)| labels(parent, host.get(dot + 1..).unwrap_or_default()))
            }
            None => labels(pattern, host),
        }
    }
}

fn scope(tool: &str, specifier: &str) -> Result<Scope, PatternError> {
    let pair = specifier.split_once(':').filter(|(name, _)| crate::syntax::bash::is_name(name));
    let parameter =
        |(name, value): (&str, &str)| Scope::Parameter { name: name.to_owned(), value: value.trim().to_owned() };
    if let Some((name, value)) = pair {
        if tools::main_field(tool).is_some_and(|(field, _)| field == name) && value != "*" {
            let problem = format!(
                "`{tool}({name}:...)` cannot match the tool's main field, which another spelling would slip past"
            );
            return Err(PatternError::new(problem)
                .fix(format!("write `{tool}({})`", if name == "url" { "domain:HOST" } else { value })));
        }
        let is_timeout = name == "timeout" && value != "*";
        if tools::main_field(tool).is_some() && (PARAMETERS.contains(&name) || is_timeout) {
            return Ok(parameter((name, value)));
        }
    }
    Ok(match (tool, pair) {
        ("Bash" | "Monitor", _) => Scope::Command(CommandPattern::parse(specifier, Dialect::Bash)),
        ("PowerShell", _) => Scope::Command(CommandPattern::parse(specifier, Dialect::PowerShell)),
        ("Read" | "Grep" | "Glob", _) => Scope::Path(Access::Read, Some(PathPattern::parse(specifier)?)),
        ("Edit" | "Write" | "MultiEdit" | "NotebookEdit", _) => {
            Scope::Path(Access::Write, Some(PathPattern::parse(specifier)?))
        }
        ("Delete", _) => Scope::Path(Access::Delete, Some(PathPattern::parse(specifier)?)),
        ("WebFetch", Some(("domain", domain))) => Scope::Domain(host_pattern(domain.trim())?),
        ("WebFetch", _) => {
            return Err(PatternError::new(format!("`WebFetch({specifier})` names no domain"))
                .fix("write `WebFetch(domain:example.com)`"));
        }
        ("Agent" | "Skill", _) => Scope::Named(specifier.to_owned()),
        (_, Some(pair)) => parameter(pair),
        (_, None) => {
            let fix = format!("write `{tool}` for every call, or `{tool}(parameter:value)`");
            return Err(PatternError::new(format!("`{tool}` takes no specifier such as `{specifier}`")).fix(fix));
        }
    })
}

fn host_pattern(domain: &str) -> Result<String, PatternError> {
    let domain = domain.trim_end_matches('.');
    if domain.is_empty() || domain.contains(['/', ' ']) || (domain.contains(':') && !domain.starts_with('[')) {
        return Err(
            PatternError::new(format!("`{domain}` is not a host name")).fix("leave out the scheme, port and path")
        );
    }
    // Hosts are compared in the form that a URL parser gives them.
    let encoded = (!domain.is_ascii()).then(|| url::Host::parse(domain).ok()).flatten();
    Ok(encoded.map_or_else(|| domain.to_lowercase(), |host| host.to_string()))
}
