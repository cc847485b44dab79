//! Text tools whose scripts or options do more than filter: sed, awk, cut, jq and patch.

use std::rc::Rc;

use crate::analysis::error::Followed;
use crate::analysis::programs::{Call, Via};
use crate::analysis::recorder::Recorder;
use crate::catalog::Language;
use crate::catalog::Role;
use crate::model::Arguments;
use crate::model::{How, Target};
use crate::model::{Marks, Value};

/// The script of sed or awk, and the operands after it.
fn script(arguments: &Arguments) -> (Value, &[Value]) {
    let mut operands = arguments.operands.as_slice();
    // BSD sed's `-i` takes the backup suffix as a word of its own.
    if let [suffix, rest @ ..] = operands
        && arguments.switched(Role::InPlace)
        && matches!(suffix.text.as_str(), "" | ".bak" | ".orig")
    {
        operands = rest;
    }
    match operands.split_first() {
        Some((script, files))
            if !arguments.flags.iter().any(|flag| matches!(flag.role, Role::Pattern | Role::Rules)) =>
        {
            (script.clone(), files)
        }
        _ => (Value::joined(arguments.values(Role::Pattern), "\n"), operands),
    }
}

/// Reads or edits the files, and returns the script.
fn process_files(recorder: &mut Recorder, call: &mut Call) -> Followed<Value> {
    let arguments = Rc::clone(&call.arguments);
    let (script, files) = script(&arguments);
    let in_place = call.arguments.switched(Role::InPlace)
        || call.arguments.value("-i").is_some_and(|library| library.text == "inplace");
    for file in files {
        if in_place { call.edit_in_place(recorder, file)? } else { call.read_input(recorder, file, false)? }
    }
    let is_given = call.arguments.values(Role::Rules).next().is_none() && script.is_known();
    call.described &= call.arguments.values(Role::Rules).next().is_none();
    call.contained &= is_given && call.arguments.values(Role::InPlace).next().is_none();
    Ok(script)
}

/// Both can write any text at all, so their output is never just a local program's.
fn composes(call: &mut Call, script: &Value) {
    let mut output = call.usual_output().marked(Marks::OPAQUE);
    if shows_only_names(call, script) {
        output.flow.reads.clear();
    }
    call.prints(output);
}

/// The usual ways to list the names in a file of `NAME=value` lines without their values.
fn shows_only_names(call: &Call, script: &Value) -> bool {
    let script: String = script.text.split_whitespace().collect();
    let blanks_values =
        script.strip_prefix("s/=.*/").is_some_and(|rest| !rest.contains(['&', '\\', ';']) && rest.ends_with('/'));
    blanks_values
        || (script == "{print$1}" && call.arguments.value("-F").is_some_and(|separator| separator.text == "="))
}

pub fn cut(_: &mut Recorder, call: &mut Call) -> Followed<()> {
    let is = |flag: &str, text: &str| call.arguments.value(flag).is_some_and(|value| value.text == text);
    if is("-d", "=") && is("-f", "1") && !call.arguments.has("--complement") {
        let mut output = call.usual_output();
        output.flow.reads.clear();
        call.prints(output);
    }
    Ok(())
}

pub fn awk(recorder: &mut Recorder, call: &mut Call) -> Followed<()> {
    let script = process_files(recorder, call)?;
    super::inline::follow(recorder, call, Language::Awk, &script)?;
    composes(call, &script);
    Ok(())
}

pub fn sed(recorder: &mut Recorder, call: &mut Call) -> Followed<()> {
    let script = process_files(recorder, call)?;
    for (command, argument) in sed_actions(&script.text) {
        (call.described, call.contained) = (false, false);
        let argument = script.with_text(argument);
        match command {
            'r' | 'R' => call.read_input(recorder, &argument, false)?,
            'w' | 'W' => recorder.write(How::Overwrite, &argument, &call.data().obscured(), call.actor())?,
            'e' if argument.text.is_empty() => recorder.mark_code(call.command, Marks::OPAQUE),
            'e' => drop(call.shell_code(recorder, argument, Via::Argument, Vec::new(), &call.env)?),
            _ => {}
        }
    }
    composes(call, &script);
    Ok(())
}

/// The commands in a sed script that read, write or run, each with its argument; `?` for one that is not understood.
fn sed_actions(script: &str) -> Vec<(char, &str)> {
    let mut actions = Vec::new();
    let mut rest = script;
    while let Some(command) = rest.chars().next() {
        rest = rest.get(command.len_utf8()..).unwrap_or_default();
        let (line, after_line) = rest.split_once('\n').unwrap_or((rest, ""));
        match command {
            '/' => rest = past_delimiter(rest, '/', true),
            '\\' | 's' | 'y' => {
                let mut characters = rest.chars();
                let delimiter = characters.next().unwrap_or('/');
                rest = past_delimiter(characters.as_str(), delimiter, command != 'y');
                if command != '\\' {
                    rest = past_delimiter(rest, delimiter, false)
                        .trim_start_matches(|flag: char| "gpiImM".contains(flag) || flag.is_ascii_digit());
                    if let Some(after) = rest.strip_prefix('e') {
                        actions.push(('e', ""));
                        rest = after;
                    }
                }
            }
            'r' | 'R' | 'w' | 'W' | 'e' => {
                actions.push((command, line.trim()));
                rest = after_line;
            }
            'a' | 'i' | 'c' => rest = past_delimiter(rest, '\n', false),
            '#' => rest = after_line,
            ':' | 'b' | 't' | 'T' => rest = rest.trim_start_matches(|next| next != ';' && next != '\n'),
            _ if command.is_whitespace()
                || command.is_ascii_digit()
                || ";,$!{}~+=IMdDgGhHlnNpPqQxzF".contains(command) => {}
            _ => actions.push(('?', "")),
        }
    }
    actions
}

fn past_delimiter(text: &str, delimiter: char, is_regex: bool) -> &str {
    let mut characters = text.chars();
    while let Some(next) = characters.next() {
        match next {
            _ if next == delimiter => break,
            '\\' => drop(characters.next()),
            '[' if is_regex => {
                let inside = characters.as_str().trim_start_matches('^');
                characters = inside.get(1..).and_then(|set| set.split_once(']')).map_or("", |(_, after)| after).chars();
            }
            _ => {}
        }
    }
    characters.as_str()
}

/// jq can print the environment, and load modules.
pub fn jq(_: &mut Recorder, call: &mut Call) -> Followed<()> {
    let reaches_out =
        |word: &str| matches!(word, "env" | "$ENV" | "import" | "include" | "load" | "load_str" | "strenv");
    let program = call.arguments.operands.first().map_or("", |word| &word.text);
    call.described &= !program
        .split(|next: char| !next.is_alphanumeric() && !"$._".contains(next))
        .any(|word| reaches_out(word.split('.').next().unwrap_or(word)));
    Ok(())
}

/// A patch whose text is known changes the files that it names.
pub fn patch(recorder: &mut Recorder, call: &mut Call) -> Followed<()> {
    apply_patch(recorder, call, 0)
}

/// The same, but git drops the `a/` and `b/` unasked.
pub fn git_apply(recorder: &mut Recorder, call: &mut Call) -> Followed<()> {
    apply_patch(recorder, call, 1)
}

fn apply_patch(recorder: &mut Recorder, call: &mut Call, usual_strip: usize) -> Followed<()> {
    let diff = call.data();
    let strip = call.arguments.value("-p").and_then(|count| count.text.parse().ok()).unwrap_or(usual_strip);
    let headers = diff.text.lines().filter_map(|line| line.strip_prefix("+++ ").or(line.strip_prefix("--- ")));
    for name in headers.filter_map(|rest| rest.split('\t').next()).filter(|name| *name != "/dev/null") {
        if let Some(file) = name.splitn(usize::saturating_add(strip, 1), '/').nth(strip) {
            recorder.touch(Target::new(How::Edit), &Value::new(file.trim_end()), call.actor())?;
        }
    }
    call.prints(Value::unknown(Default::default()));
    Ok(())
}
