//! Shell escapes: a line in a program's own language that hands the rest of the line to a shell.

use super::{Call, Via};
use crate::analysis::analyzer::{Analyzer, Followed};
use crate::analysis::env::Env;

/// A program's names, and the ways in which such a line starts. A start that opens a quote ends at the next one.
const ESCAPES: [(&str, &[&str]); 9] = [
    ("psql pgcli", &["\\!"]),
    ("mysql mariadb mycli", &["\\!", "system "]),
    ("sqlite3 duckdb", &[".shell ", ".system "]),
    ("vi vim nvim ex", &["!", ":!", "+!", "+:!", "silent !", "+silent !"]),
    ("gdb", &["shell ", "!"]),
    ("expect", &["spawn ", "system "]),
    ("osascript", &["do shell script \""]),
    ("socat", &["EXEC:", "SYSTEM:", "exec:", "system:"]),
    ("tar", &["--checkpoint-action=exec=", "exec="]),
];

/// Follows the escapes in a program's arguments and standard input.
pub fn follow(this: &mut Analyzer, call: &mut Call) -> Followed<()> {
    let Some((_, starts)) = ESCAPES.iter().find(|(names, _)| names.split(' ').any(|name| name == call.name)) else {
        return Ok(());
    };
    let (input, env) = (call.env.input(), Env { stdin: None, ..call.env.clone() });
    for text in call.arguments.rest().iter().chain(input.as_deref()) {
        for line in text.text.lines().map(str::trim_start) {
            let code = starts.iter().find_map(|start| {
                let rest = line.strip_prefix(start)?;
                if start.ends_with('"') { rest.split('"').next() } else { Some(rest) }
            });
            // What does not parse may be data that only looks like an escape.
            if let Some(code) = code.filter(|code| crate::syntax::bash::parse(code).is_ok()) {
                let outcome = this.shell_code(call.command, text.with_text(code), Via::Stream, Vec::new(), &env)?;
                call.inputs.push(outcome.output);
            }
        }
    }
    Ok(())
}
