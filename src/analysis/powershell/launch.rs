//! The command line of `pwsh` and `powershell`.

use crate::analysis::analyzer::{Analyzer, Followed};
use crate::analysis::env::Env;
use crate::analysis::files::Actor;
use crate::analysis::programs::{Via, decode_base64};
use crate::model::{How, Target};
use crate::model::{Marks, Value};

/// Options that take a value and that we pass over, each with its shortest abbreviation.
const VALUED: [(&str, &str); 9] = [
    ("executionpolicy", "ex"),
    ("ep", "ep"),
    ("inputformat", "inp"),
    ("if", "if"),
    ("outputformat", "o"),
    ("of", "of"),
    ("windowstyle", "w"),
    ("configurationname", "config"),
    ("settingsfile", "settings"),
];

pub fn launch(analyzer: &mut Analyzer, command: usize, words: &[Value], env: &Env) -> Followed<Value> {
    let mut env = env.clone();
    let mut words = words.iter();
    let (code, via) = loop {
        let remaining = words.as_slice();
        let Some(word) = words.next() else { break (Value::new("-"), Via::Stream) };
        let lower = word.text.to_lowercase();
        let option = lower.strip_prefix("--").or(lower.strip_prefix(['-', '/'])).filter(|name| !name.contains('/'));
        let is = |full: &str, shortest: &str| {
            option.is_some_and(|name| full.starts_with(name) && name.starts_with(shortest))
        };
        if is("command", "c") || is("commandwithargs", "commandw") || is("cwa", "cwa") {
            break (Value::joined(words, " "), Via::Argument);
        } else if is("encodedcommand", "e") || is("ec", "ec") {
            break (words.next().map(decoded).unwrap_or_default(), Via::Argument);
        } else if is("file", "f") || (option.is_none() && lower.ends_with(".ps1")) {
            let file = if option.is_some() { words.next().unwrap_or(word) } else { word };
            let file = file.with_text(analyzer.windows_path(&file.text, &env));
            let mut script =
                analyzer.read(Target::new(How::Use), &file, Actor { command: Some(command), env: &env })?;
            script.flow.reads.clear();
            break (script, Via::Stream);
        } else if is("workingdirectory", "wo") || is("wd", "wd") {
            env.cwd = analyzer.absolute(words.next().map_or(".", |directory| &directory.text), &env).into();
        } else if VALUED.iter().any(|(full, shortest)| is(full, shortest)) {
            words.next();
        } else if option.is_none_or(str::is_empty) {
            break (Value::joined(remaining, " "), Via::Argument);
        }
    };
    let (code, via) =
        if code.text == "-" { (env.input().as_deref().cloned().unwrap_or_default(), Via::Stream) } else { (code, via) };
    match analyzer.vet_code(command, code, via) {
        Some(code) => analyzer.powershell(&code, &env),
        None => Ok(Value::unknown(Default::default())),
    }
}

fn decoded(word: &Value) -> Value {
    match decode_base64(&word.text) {
        Some(bytes) => word.with_text(encoding_rs::UTF_16LE.decode(&bytes).0.replace('\0', " ")),
        None => word.obscured().marked(Marks::DECODED),
    }
}
