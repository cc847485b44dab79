//! Programs that run other commands.

use std::rc::Rc;

use super::row::{IMPLICIT, NETWORK, REMOTE, RUNNER};
use super::{Call, Via};
use crate::analysis::analyzer::{Analyzer, Budget, Followed};
use crate::analysis::env::{Env, Mount, Outcome};
use crate::model::Standing;
use crate::model::{Flow, Value};
use crate::path::{self, Platform};
use crate::syntax::bash::is_name;

impl Analyzer<'_> {
    /// Follows the command or shell code that the row's roles point to.
    pub(super) fn run_wrapped(&mut self, call: &mut Call) -> Followed<()> {
        let arguments = Rc::clone(&call.arguments);
        let runs =
            call.row.operands.split(' ').enumerate().find(|(_, role)| matches!(*role, "command" | "dashed" | "shell"));
        let runs = runs.or(call.row.has(IMPLICIT).then_some((0, "command")));
        if runs.is_none() && arguments.values("shell").next().is_none() {
            return Ok(());
        }
        let mut env = match (call.row.has(REMOTE), call.row.has(NETWORK)) {
            (true, true) => call.env.elsewhere(path::REMOTE_HOME),
            (true, false) => self.container(call),
            _ => call.env.clone(),
        };
        for setting in arguments.values("env") {
            self.export_word(setting, &mut env);
        }
        for code in arguments.values("shell") {
            call.described = false;
            call.outcome = Some(self.shell_code(call.command, code.clone(), Via::Argument, Vec::new(), &env)?);
        }
        let Some((index, role)) = runs else { return Ok(()) };
        let mut words: Vec<Value> = arguments.values("words").flat_map(split_words).collect();
        words.extend_from_slice(match (role, arguments.dashes) {
            ("dashed", _) => arguments.around_dashes().1,
            _ => arguments.operands.get(index..).unwrap_or_default(),
        });
        if role == "shell" && !words.is_empty() {
            call.outcome =
                Some(self.shell_code(call.command, Value::joined(&words, " "), Via::Argument, Vec::new(), &env)?);
            return Ok(());
        }
        let settings = words.iter().take_while(|word| word.text == "-" || self.export_word(word, &mut env)).count();
        let mut words = words.split_off(settings);
        // `env $(cat .env | xargs) node app.js` takes its settings from a file.
        if let [first, next, ..] = words.as_slice()
            && call.name == "env"
            && first.is_blank()
            && !first.flow.reads.is_empty()
            && !next.text.starts_with('-')
        {
            env.altered = true;
            words.remove(0);
        }
        // `flock file -c code`
        if let [flag, code] = words.as_slice()
            && flag.text == "-c"
        {
            call.outcome = Some(self.shell_code(call.command, code.clone(), Via::Argument, Vec::new(), &env)?);
            return Ok(());
        }
        let delegated = call.row.has(RUNNER | IMPLICIT);
        match words.first_mut() {
            // `prisma@5` is prisma.
            Some(program) if delegated => {
                program.text.truncate(program.text.rfind('@').filter(|at| *at > 0).unwrap_or(program.text.len()))
            }
            Some(_) => {}
            None if call.outcome.is_none() && (role == "shell" || arguments.switched("login") || call.name == "su") => {
                words.push(Value::new("sh"));
            }
            None => return Ok(()),
        }
        call.outcome = Some(self.run_as(if delegated { Standing::Delegated } else { Standing::Plain }, words, &env)?);
        Ok(())
    }

    fn container(&self, call: &Call) -> Env {
        let cwd = call.arguments.values("workdir").last().map_or(".", |folder| &folder.text);
        let mount = |spec: &Value| {
            let spec = match spec.text.split_once(':') {
                Some((drive, rest))
                    if drive.len() == 1 && self.site.platform == Platform::Windows && rest.contains(':') =>
                {
                    format!("/{}{rest}", drive.to_lowercase())
                }
                _ => spec.text.clone(),
            };
            let fields: Vec<&str> = spec.split([':', ',']).collect();
            let named =
                |keys: &[&str]| fields.iter().find_map(|field| keys.iter().find_map(|key| field.strip_prefix(key)));
            let local = named(&["source=", "src="]).or(fields.first().copied())?;
            let inside = named(&["target=", "destination=", "dst="]).or(fields.get(1).copied())?;
            // Any other source is the name of a volume.
            local.starts_with(['/', '.']).then(|| Mount {
                local: self.absolute(local, &call.env),
                inside: path::join("/", inside),
                read_only: fields.iter().any(|field| matches!(*field, "ro" | "readonly" | "ro=true" | "readonly=true")),
            })
        };
        let mut mounts: Vec<_> =
            call.arguments.values("mount").filter(|_| !call.env.remote).filter_map(mount).collect();
        // A mount hides what is under it.
        mounts.sort_by_key(|mount| std::cmp::Reverse(mount.inside.len()));
        Env { mounts: mounts.into(), ..call.env.elsewhere(&path::join(path::ANYWHERE, cwd)) }
    }

    /// Takes `NAME=value` as a setting, and says whether it was one.
    fn export_word(&self, word: &Value, env: &mut Env) -> bool {
        let setting = word.text.split_once('=').filter(|(name, _)| is_name(name));
        setting.map(|(name, text)| env.export(name, word.with_text(text), self.site)).is_some()
    }

    /// Follows a wrapper that the policy names. Its options are unknown, so each is tried with and without a value.
    pub(super) fn run_declared(&mut self, call: &mut Call) -> Followed<()> {
        let arguments = Rc::clone(&call.arguments);
        let mut words = arguments.rest();
        let mut after_flag = false;
        while let Some((word, rest)) = words.split_first() {
            let is_flag = word.text.starts_with('-');
            if !is_flag && !self.export_word(word, &mut call.env) {
                call.outcome = Some(self.run(words.to_vec(), &call.env)?);
                if !after_flag {
                    break;
                }
            }
            after_flag = is_flag && word.text != "--" && !word.text.contains('=');
            words = rest;
        }
        Ok(())
    }

    /// Runs a command once for each group of arguments, and gathers the output.
    pub(super) fn run_each(&mut self, commands: impl Iterator<Item = Vec<Value>>, env: &Env) -> Followed<Outcome> {
        let env = Env { stdin: None, ..env.clone() };
        let mut output = Value::default();
        for words in commands {
            output.append(&self.run(words, &env)?.output);
        }
        Ok(Outcome::new(output))
    }
}

fn split_words(line: &Value) -> Vec<Value> {
    let words =
        shell_words::split(&line.text).unwrap_or_else(|_| line.text.split_whitespace().map(str::to_owned).collect());
    words.into_iter().map(|word| item(line, &word)).collect()
}

/// One piece of a program's input, as an argument.
fn item(input: &Value, text: &str) -> Value {
    Value { span: None, ..input.with_text(text) }
}

/// Puts `argument` wherever a word has `placeholder`.
pub fn substituted(words: &[Value], placeholder: &str, argument: &Value) -> Vec<Value> {
    let fill = |word: &Value| {
        if placeholder.is_empty() || !word.text.contains(placeholder) {
            return word.clone();
        }
        let mut filled = item(word, &word.text.replace(placeholder, &argument.text));
        filled.flow.merge(&argument.flow);
        filled
    };
    words.iter().map(fill).collect()
}

/// Charges for what [`substituted`] is about to build.
fn spend_on_substitution(this: &mut Analyzer, words: &[Value], placeholder: &str, input: &Value) -> Followed<()> {
    let uses: usize = words.iter().map(|word| word.text.matches(placeholder).count()).sum();
    this.spend(Budget::Bytes, uses.saturating_mul(input.text.len()))
}

pub fn xargs(this: &mut Analyzer, call: &mut Call) -> Followed<()> {
    let arguments = Rc::clone(&call.arguments);
    let input = call.data();
    let command = if arguments.operands.is_empty() { vec![Value::new("echo")] } else { arguments.operands.clone() };
    let placeholder = ["-I", "-J", "-i"]
        .iter()
        .find(|flag| arguments.has(flag))
        .map(|flag| arguments.value(flag).map_or("{}", |value| &value.text));
    let items: Vec<Value> = match arguments.value("-d").map(|delimiter| crate::syntax::bash::unescape(&delimiter.text))
    {
        Some(delimiter) if !delimiter.is_empty() => {
            input.text.split_terminator(&delimiter).map(|text| item(&input, text)).collect()
        }
        _ if placeholder.is_some() || arguments.has("-0") => {
            input.text.lines().map(|line| item(&input, line.trim_start())).collect()
        }
        _ => split_words(&input),
    };
    let by_line = arguments.has("-L").then(|| input.text.lines().map(|line| split_words(&item(&input, line))));
    let count = arguments.value("-n").and_then(|count| count.text.parse().ok()).unwrap_or(usize::MAX).max(1);
    call.outcome = Some(match (placeholder, by_line) {
        _ if items.is_empty() => this.run_each([command].into_iter(), &call.env)?,
        (Some(placeholder), _) => {
            spend_on_substitution(this, &command, placeholder, &input)?;
            this.run_each(items.iter().map(|item| substituted(&command, placeholder, item)), &call.env)?
        }
        (_, Some(lines)) => this.run_each(lines.map(|words| [command.clone(), words].concat()), &call.env)?,
        _ => this.run_each(items.chunks(count).map(|words| [&command, words].concat()), &call.env)?,
    });
    Ok(())
}

/// GNU parallel joins its command into shell code. With no command, each input is one.
pub fn parallel(this: &mut Analyzer, call: &mut Call) -> Followed<()> {
    let arguments = Rc::clone(&call.arguments);
    let mut groups = arguments.operands.split(|word| word.text.starts_with(":::"));
    let template = Value::joined(groups.next().unwrap_or_default(), " ");
    let mut inputs: Vec<Value> = groups.flatten().cloned().collect();
    if inputs.is_empty() {
        let data = call.data();
        inputs = data.text.lines().map(|line| item(&data, line)).collect();
    }
    if inputs.is_empty() || arguments.has("::::") {
        inputs.push(Value::unknown(Flow::default()));
    }
    let placeholder = arguments.value("-I").map_or("{}", |value| &value.text);
    let env = Env { stdin: None, ..call.env.clone() };
    let mut output = Value::default();
    for input in inputs {
        spend_on_substitution(this, std::slice::from_ref(&template), placeholder, &input)?;
        let quoted = input.with_text(shell_words::quote(&input.text));
        let code = match template.text.as_str() {
            "" => input,
            text if text.contains(placeholder) => {
                Value::joined(&substituted(std::slice::from_ref(&template), placeholder, &quoted), "")
            }
            _ => Value::joined([&template, &quoted], " "),
        };
        output.append(&this.shell_code(call.command, code, Via::Argument, Vec::new(), &env)?.output);
    }
    call.prints(output);
    Ok(())
}

/// Each operand is shell code of its own.
pub fn each_is_code(this: &mut Analyzer, call: &mut Call) -> Followed<()> {
    for code in &call.arguments.operands {
        this.shell_code(call.command, code.clone(), Via::Argument, Vec::new(), &call.env)?;
    }
    Ok(())
}

/// Standard input is shell code, as for `at`.
pub fn input_is_code(this: &mut Analyzer, call: &mut Call) -> Followed<()> {
    let env = Env { stdin: None, ..call.env.clone() };
    this.shell_code(call.command, call.data(), Via::Stream, Vec::new(), &env).map(drop)
}

/// What `tmux send-keys` types is code if Enter follows it, and if it parses: the pane may not hold a shell.
pub fn send_keys(this: &mut Analyzer, call: &mut Call) -> Followed<()> {
    let Some((last, keys)) = call.arguments.operands.split_last() else { return Ok(()) };
    let code = Value::joined(keys.iter().filter(|key| !key.text.starts_with("C-")), "");
    if matches!(last.text.as_str(), "Enter" | "C-m") && crate::syntax::bash::parse(&code.text).is_ok() {
        this.shell_code(call.command, code, Via::Stream, Vec::new(), &call.env)?;
    }
    Ok(())
}
