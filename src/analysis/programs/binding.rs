//! Binding PowerShell's arguments to a cmdlet's parameters, or flattening them for a native program.

use super::row::{PIPED_PATHS, Row};
use super::{options, table};
use crate::analysis::analyzer::{Analyzer, Followed};
use crate::analysis::env::{Env, Outcome};
use crate::model::{Arguments, Flag, Standing};
use crate::model::{Marks, Value};
use crate::path::{self, Platform};

/// A parameter's name, the items of an argument, or both for `-Name:value`.
pub type Given = (Option<Value>, Option<Vec<Value>>);

/// Parameters that every cmdlet, or every one that takes a path, has.
const COMMON: &str = "-whatif|-wi:dry -confirm|-cf -force -verbose|-vb -debug|-db -passthru -erroraction|-ea= -warningaction|-wa= \
    -errorvariable|-ev= -outvariable|-ov= -informationaction= -progressaction= -encoding= -credential= -filter=include \
    -include=include -exclude=exclude";

/// Aliases that are also real programs, which is what they mean outside Windows.
const ALSO_NATIVE: [&str; 14] =
    ["rm", "rmdir", "cp", "mv", "ls", "cat", "mkdir", "tee", "sort", "echo", "curl", "wget", "sc", "where"];

/// A cmdlet's full name in lower case, given any of its names.
pub fn cmdlet_named(name: &str) -> Option<&'static str> {
    table::cmdlet(name)?.names.split(' ').next()
}

/// The parameter that a name is, or is the start of. An ambiguous start means the first, as `-f` means `-Force`.
fn parameter(row: &Row, name: &str) -> Option<options::Declared> {
    let all =
        || row.options.split_ascii_whitespace().chain(COMMON.split_ascii_whitespace()).flat_map(options::declared);
    let exact = all().find(|option| option.names.split('|').any(|known| known == name));
    exact.or_else(|| all().find(|option| option.names.split('|').any(|known| known.starts_with(name))))
}

fn flatten(name: Value, given: &[Given]) -> Vec<Value> {
    let words = given.iter().flat_map(|given| match given {
        (Some(name), Some(items)) => vec![name.with_text(format!("{}:{}", name.text, Value::joined(items, ",").text))],
        (name, items) => name.iter().chain(items.iter().flatten()).cloned().collect(),
    });
    [name].into_iter().chain(words).collect()
}

impl Analyzer<'_> {
    /// A path as PowerShell reads it on any platform: with `~`, either slash, and perhaps a drive.
    pub fn windows_path(&self, text: &str, env: &Env) -> String {
        let text = self.with_home(text.rsplit("FileSystem::").next().unwrap_or(text));
        let has_drive = matches!(text.as_bytes(), [_, b':', ..] | [b'\\', b'\\', ..]);
        match (self.site.platform, path::drive(&env.cwd)) {
            _ if has_drive => Platform::Windows.respell(&text).into_owned(),
            (Platform::Windows, Some(drive))
                if text.starts_with(['\\', '/']) && path::drive(&text).is_none() && !text.starts_with("/tmp") =>
            {
                format!("{drive}{}", text.replace('\\', "/"))
            }
            _ => text.replace('\\', "/"),
        }
    }

    pub fn run_from_powershell(&mut self, name: Value, given: &[Given], env: &Env) -> Followed<Outcome> {
        let lower = name.text.to_lowercase();
        let names: Vec<String> = given.iter().flat_map(|(name, _)| name).map(|name| name.text.to_lowercase()).collect();
        let dashed = given.iter().flat_map(|(_, items)| items).flatten().any(|item| item.text.starts_with("--"));
        let is_cmdlet = |row: &&Row| match lower.as_str() {
            "curl" | "wget" | "sc" if !names.iter().any(|name| name.len() > 3) => lower == "sc" && given.len() <= 2,
            alias => {
                !ALSO_NATIVE.contains(&alias) || (!dashed && names.iter().all(|name| parameter(row, name).is_some()))
            }
        };
        let Some(row) = table::cmdlet(&lower).filter(is_cmdlet) else {
            let mut words = Vec::new();
            for word in flatten(name, given) {
                let expands = word.text.starts_with(['~', '.']) && word.text.contains(['/', '\\'])
                    || word.text == "~"
                    || word.text.get(1..3) == Some(":\\");
                let word = if expands && !lower.starts_with("cmd") {
                    word.with_text(self.windows_path(&word.text, env))
                } else {
                    word
                };
                let pattern = if word.text.contains(' ') || !ALSO_NATIVE.contains(&lower.as_str()) {
                    String::new()
                } else {
                    word.text.clone()
                };
                words.extend(self.matching_paths(word, &pattern, false, false, env)?);
            }
            if let Some(program) = words.first_mut().filter(|program| !program.text.contains(['/', '\\', '.'])) {
                program.text = lower;
            }
            return self.run(words, env);
        };
        let arguments = self.bind(row, name, given, env)?;
        self.run_sorted(
            Standing::Plain,
            row.names.split(' ').next().unwrap_or_default().to_owned(),
            row,
            arguments,
            env,
        )
    }

    /// Every value becomes a flag. Those of the row's positional parameters are also the operands, in that order.
    fn bind(&mut self, row: &'static Row, name: Value, given: &[Given], env: &Env) -> Followed<Arguments> {
        let mut arguments = Arguments { words: flatten(name, given), ignores_case: true, ..Arguments::default() };
        let mut add = |name: &str, items: Vec<Option<Value>>| {
            let options::Declared { names, values, role, .. } = parameter(row, name).unwrap_or_default();
            for value in items {
                let on = values > 0 || value.as_ref().is_none_or(|value| value.text != "false");
                arguments.flags.push(Flag { name: name.to_owned(), names, value, role, on, position: 0 });
            }
        };
        let (mut positional, mut named) = (Vec::new(), Vec::new());
        let mut given = given.iter().cloned().peekable();
        while let Some((name, items)) = given.next() {
            let Some(name) = name.map(|name| name.text.to_lowercase()) else {
                positional.extend(items);
                continue;
            };
            let option = parameter(row, &name).unwrap_or_default();
            let items = items.or_else(|| given.next_if(|(name, _)| name.is_none() && option.values > 0)?.1);
            add(&name, items.map_or(vec![None], |items| items.into_iter().map(Some).collect()));
            named.push(option.names);
        }
        let mut positional = positional.into_iter();
        let is_named = |position: &&str| named.iter().any(|names| names.split('|').any(|name| name == *position));
        for position in row.positions.split_terminator(' ').filter(|position| !is_named(position)) {
            let piped = env.input().filter(|_| position == "-path" && row.has(PIPED_PATHS));
            let piped = piped.filter(|input| !input.flow.found.is_empty() || row.operands != "text read*");
            let items = piped
                .map(|input| input.text.lines().map(|line| input.with_text(line)).collect())
                .or_else(|| positional.next());
            add(position, items.into_iter().flatten().map(Some).collect());
        }
        let hidden = self.site.platform == Platform::Windows || arguments.has("-force");
        for position in row.positions.split_terminator(' ') {
            for flag in arguments.flags.iter().filter(|flag| flag.is(position)) {
                let Some(value) = flag.value.clone() else { continue };
                let is_path = matches!(position, "-path" | "-destination");
                // Such as `Env:` and `HKCU:`, which hold no files.
                if is_path
                    && value
                        .text
                        .split_once(':')
                        .is_some_and(|(drive, _)| drive.len() > 1 && drive.chars().all(char::is_alphabetic))
                    && !value.text.contains("::")
                {
                    arguments.words.iter_mut().for_each(|word| word.flow.marks = word.flow.marks | Marks::ENVIRONMENT);
                    continue;
                }
                let value = if is_path { value.with_text(self.windows_path(&value.text, env)) } else { value };
                let pattern = if position == "-path" && !flag.name.starts_with("-l") {
                    value.text.clone()
                } else {
                    String::new()
                };
                arguments.operands.extend(self.matching_paths(value, &pattern, hidden, false, env)?);
            }
        }
        arguments.operands.extend(positional.flatten());
        Ok(arguments)
    }
}
