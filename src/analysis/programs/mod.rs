//! What a program does with its arguments: a table for most of it, and a function where a table cannot say.

mod archive;
mod binding;
mod cmdlets;
mod code;
mod escapes;
mod find;
mod git;
mod git_settings;
mod inline;
mod options;
mod output;
mod roles;
mod row;
mod search;
mod table;
mod text;
mod transfer;
mod wrappers;

use std::rc::Rc;

pub use binding::{Given, cmdlet_named};
pub use code::Via;
pub use output::{absence, decode_base64, formatted, located};
use row::{CONTAINED, NETWORK, PURE, Row, SELECTS, SUMMARY, TRANSPARENT};

use super::analyzer::{Analyzer, Followed};
use super::env::{Env, Outcome};
use super::files::Actor;
use crate::model::Found;
use crate::model::How;
use crate::model::{Arguments, Standing};
use crate::model::{Flow, Marks, Value};
use crate::path::{self, Platform};
use crate::syntax::UNKNOWN;

const PROXIES: [&str; 6] = ["http_proxy", "https_proxy", "all_proxy", "HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY"];

/// One run of a program.
pub struct Call {
    command: usize,
    name: String,
    /// The row of the innermost subcommand that the table has.
    row: &'static Row,
    arguments: Rc<Arguments>,
    env: Env,
    /// The contents of the files that it reads and may show.
    inputs: Vec<Value>,
    /// The files that its output goes to.
    outputs: Vec<Value>,
    /// Set by whatever knows better than the default.
    outcome: Option<Outcome>,
    described: bool,
    /// Nothing has been seen that could change local work beyond the effects found.
    contained: bool,
}

impl Call {
    fn actor(&self) -> Actor<'_> {
        Actor { command: Some(self.command), env: &self.env }
    }

    /// The files that it reads or, if it is given none, its standard input.
    fn data(&self) -> Value {
        match self.env.input().filter(|_| self.inputs.is_empty()) {
            Some(input) => Rc::unwrap_or_clone(input),
            None => Value::joined(&self.inputs, ""),
        }
    }

    fn writes_are_known(&self, program: &Value) -> bool {
        let is_installed = matches!(path::parent(&program.text), None | Some("/bin" | "/usr/bin"));
        if !is_installed || !program.is_known() {
            return false;
        }
        if matches!(self.arguments.rest(), [only] if only.text == "--version") {
            return true;
        }
        let has_writing_options = self.row.has(row::WHOLE_WORDS)
            || ["write", "inplace", "shell", "impure"].iter().any(|role| self.row.options.contains(role));
        let may_hide_option = |word: &Value| word.text.starts_with(UNKNOWN) && word.flow.found.is_empty();
        if has_writing_options && self.arguments.operands.iter().any(may_hide_option) {
            return false;
        }
        self.described || (self.contained && !self.arguments.flags.iter().any(|flag| flag.role == "impure"))
    }

    fn prints(&mut self, output: Value) {
        self.outcome = Some(Outcome::new(output));
    }

    /// Output that cannot be known, but carries whatever went in.
    fn usual_output(&self) -> Value {
        let data = self.data();
        let mut output =
            data.obscured().marked(Flow::of_all(&self.arguments.words).marks.only(Marks::NETWORK | Marks::DECODED));
        if self.row.has(SELECTS) {
            let narrow = |found: &Rc<Found>| {
                let mut found = Found::clone(found);
                found.filter.narrowed = true;
                Rc::new(found)
            };
            output.flow.found = data.flow.found.iter().map(narrow).collect();
        }
        if self.row.has(SUMMARY) || self.arguments.switched("quiet") {
            output.flow.reads.clear();
        }
        output
    }
}

/// Sorts the words of a command by what the table says of the program `name`.
pub fn arguments(name: &str, words: Vec<Value>) -> Arguments {
    options::parse(table::find(name), words).1
}

impl Analyzer<'_> {
    /// Follows one program, and whatever it runs.
    pub fn run(&mut self, words: Vec<Value>, env: &Env) -> Followed<Outcome> {
        self.run_as(Standing::Plain, words, env)
    }

    fn run_as(&mut self, standing: Standing, words: Vec<Value>, env: &Env) -> Followed<Outcome> {
        let Some(program) = words.first() else {
            return Ok(Outcome::new(Value::default()));
        };
        let name = self.program_name(&program.text);
        let (row, arguments) = options::parse(table::find(&name), words);
        self.run_sorted(standing, name, row, arguments, env)
    }

    fn run_sorted(
        &mut self,
        standing: Standing,
        name: String,
        row: &'static Row,
        arguments: Arguments,
        env: &Env,
    ) -> Followed<Outcome> {
        let program = arguments.words.first().cloned().unwrap_or_default();
        let arguments = Rc::new(arguments);
        let declared = self.wrappers.iter().find(|wrapper| wrapper.name == name);
        let transparent =
            (row.has(TRANSPARENT) || declared.is_some_and(|wrapper| wrapper.trusted)) && !program.text.contains('/');
        let command = self.record(&name, Rc::clone(&arguments), standing, env)?;
        let (inputs, outputs) = Default::default();
        let mut call = Call {
            command,
            name,
            row,
            arguments,
            env: env.clone(),
            inputs,
            outputs,
            outcome: None,
            described: row.has(PURE),
            contained: row.has(CONTAINED | TRANSPARENT),
        };
        let first_inner = self.found.commands.len();
        self.deeper(|this| this.under(command, |this| this.follow_call(&mut call, &program, declared.is_some())))?;
        let wraps = self.found.commands.len() > first_inner;
        let input = env.input();
        let writes_are_known = call.writes_are_known(&program);
        self.amend(Some(command), |command| {
            command.described = call.described;
            command.writes_are_known =
                if env.remote { env.mounts.is_empty() } else { writes_are_known && !command.altered };
            command.input.merge(&Flow::of_all(input.as_deref()));
            command.given.extend(input.filter(|input| !input.is_blank()));
            if transparent && wraps {
                command.standing = Standing::Transparent;
            }
        });
        self.finish(call)
    }

    fn program_name(&self, written: &str) -> String {
        let name = path::name(written).rsplit('\\').next().unwrap_or_default();
        let foreign = self.site.platform != Platform::Linux || name.to_ascii_lowercase().ends_with(".exe");
        let name = if foreign { name.to_lowercase() } else { name.to_owned() };
        let stem = [".exe", ".cmd", ".bat", ".com"].iter().find_map(|ending| name.strip_suffix(ending));
        // zsh reads `=git` as the path of git.
        stem.unwrap_or(&name).trim_start_matches('=').to_owned()
    }

    fn follow_call(&mut self, call: &mut Call, program: &Value, declared_wrapper: bool) -> Followed<()> {
        self.mark_code(call.command, program.flow.marks.only(Marks::NETWORK | Marks::DECODED));
        if code::is_url(&program.text)
            && self.found.commands.get(call.command).is_some_and(|it| it.standing == Standing::Delegated)
        {
            self.mark_code(call.command, Marks::NETWORK);
        }
        if call.name.contains(UNKNOWN) {
            self.mark_code(call.command, code::unknown_marks(&program.flow, Via::Argument));
            // It may well be empty or a wrapper, as `$SUDO` is.
            if program.text.len() == 1 {
                let rest = call.arguments.rest().iter().skip_while(|word| word.is_blank()).cloned().collect();
                self.run(rest, &call.env)?;
            }
            return Ok(());
        }
        if let Some(script) = self.written(program, &call.env).filter(|_| program.text.contains(['/', '.'])) {
            self.run_script(call, &script)?;
        }
        if !call.arguments.switched("dry") {
            self.apply_roles(call)?;
            if call.name == "git" {
                git_settings::inherit(self, call)?;
            }
            escapes::follow(self, call)?;
            if let Some(special) = call.row.special {
                special(self, call)?;
            }
        }
        if declared_wrapper {
            self.run_declared(call)?;
        }
        Ok(())
    }

    fn finish(&mut self, mut call: Call) -> Followed<Outcome> {
        let mut outcome = call.outcome.take().unwrap_or_else(|| Outcome::new(call.usual_output()));
        if call.row.has(NETWORK) && !call.arguments.switched("dry") {
            let mut sent = Flow::of_all(call.arguments.words.iter().chain(&call.inputs));
            sent.merge(&Flow::of_all(call.env.input().as_deref()));
            self.expose(&sent, How::Send);
            for proxy in PROXIES.iter().flat_map(|name| call.env.handed_on(name)) {
                self.connect(&proxy.text, call.actor());
            }
            outcome.output = outcome.output.marked(Marks::NETWORK);
        }
        for file in &call.outputs {
            self.write(How::Overwrite, file, &outcome.output, call.actor())?;
        }
        if !call.outputs.is_empty() {
            outcome.output = Value::default();
        }
        Ok(outcome)
    }
}
