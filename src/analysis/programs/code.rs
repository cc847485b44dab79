//! Text that becomes code: shells, interpreters and scripts written earlier in the line.

use std::rc::Rc;

use super::Call;
use crate::analysis::analyzer::{Analyzer, Followed};
use crate::analysis::env::{Env, Outcome};
use crate::analysis::files::is_standard_input;
use crate::model::Standing;
use crate::model::{Flow, Marks, Value};
use crate::path;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    Shell,
    PowerShell,
    Python,
    JavaScript,
    Perl,
    Ruby,
    Php,
    Awk,
}

/// How code reaches what runs it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Via {
    Argument,
    /// A script file or standard input. A script on disk is out of sight, which is not the same as unknown.
    Stream,
}

/// Why unknown code with this origin is worth a question. Nothing, for a local program's output.
pub fn unknown_marks(flow: &Flow, via: Via) -> Marks {
    let unknown = flow.marks.any(Marks::OPAQUE) || (via == Via::Argument && flow.marks.any(Marks::FILE));
    flow.marks.only(Marks::NETWORK | Marks::DECODED) | if unknown { Marks::OPAQUE } else { Marks::NONE }
}

/// deno and uv run a script from its address.
pub fn is_url(script: &str) -> bool {
    script.starts_with("https://") || script.starts_with("http://")
}

impl Analyzer<'_> {
    /// Notes where a command's code comes from, and returns the code if there is any to follow.
    pub fn vet_code(&mut self, command: usize, mut code: Value, via: Via) -> Option<Value> {
        if via == Via::Stream {
            code.flow.marks = code.flow.marks.without(Marks::FILE);
        }
        let marks = unknown_marks(&code.flow, via);
        let doubt = if code.is_known() { Marks::NONE } else { Marks::GUESSED };
        self.mark_code(
            command,
            doubt | if code.is_blank() && !code.is_known() { marks } else { marks.without(Marks::OPAQUE) },
        );
        (!code.is_blank()).then_some(code)
    }

    /// Follows code that `command` hands to a new shell.
    pub fn shell_code(
        &mut self,
        command: usize,
        code: Value,
        via: Via,
        arguments: Vec<Value>,
        env: &Env,
    ) -> Followed<Outcome> {
        let exits = self
            .found
            .commands
            .get(command)
            .is_some_and(|shell| shell.name.ends_with("sh") && shell.name != "ssh" && shell.arguments.has("-e"));
        match self.vet_code(command, code, via) {
            Some(code) => self.new_shell(&code, arguments, env, exits),
            None => {
                Ok(Outcome::new(env.input().map_or_else(|| Value::unknown(Flow::default()), |input| input.obscured())))
            }
        }
    }

    /// Finds an interpreter's code: in an option, a script or standard input.
    pub(super) fn interpret(&mut self, call: &mut Call) -> Followed<()> {
        let Some(language) = call.row.language else { return Ok(()) };
        let arguments = Rc::clone(&call.arguments);
        let operands = arguments.operands.as_slice();
        if let Some(module) = arguments.values("module").next() {
            call.outcome =
                Some(self.run_as(Standing::Delegated, [std::slice::from_ref(module), operands].concat(), &call.env)?);
            return Ok(());
        }
        let inline: Vec<&Value> = arguments.values("code").collect();
        let (code, via, rest) = match operands.split_first() {
            _ if !inline.is_empty() => (Value::joined(inline, "\n"), Via::Argument, operands),
            Some((code, rest)) if arguments.switched("inline") || call.row.operands.starts_with("code") => {
                (code.clone(), Via::Argument, rest)
            }
            Some((script, rest)) if is_url(&script.text) => {
                self.connect(&script.text, call.actor());
                (Value::unknown(Flow::marked(Marks::NETWORK)), Via::Stream, rest)
            }
            Some((script, rest))
                if !(is_standard_input(&script.text) || (language == Language::Shell && arguments.has("-s"))) =>
            {
                let mut code = self.load(call, script, false)?;
                code.flow.reads.clear();
                (code, Via::Stream, rest)
            }
            _ => {
                let code = call.data();
                call.env.stdin = None;
                (code, Via::Stream, operands)
            }
        };
        if arguments.switched("lines") || arguments.switched("inplace") {
            for file in rest {
                if arguments.switched("inplace") {
                    self.edit_in_place(call, file)?
                } else {
                    self.read_input(call, file, false)?
                }
            }
        }
        // After `-c code`, the first operand is `$0`.
        let skipped = via == Via::Argument || rest.first().is_some_and(|word| word.text == "-");
        if let Some(name) = rest.first().filter(|_| via == Via::Argument) {
            call.env.export("0", name.clone(), self.site);
        }
        self.run_code(call, language, code, via, rest.iter().skip(usize::from(skipped)).cloned().collect())
    }

    fn run_code(
        &mut self,
        call: &mut Call,
        language: Language,
        code: Value,
        via: Via,
        arguments: Vec<Value>,
    ) -> Followed<()> {
        match language {
            Language::Shell => call.outcome = Some(self.shell_code(call.command, code, via, arguments, &call.env)?),
            Language::PowerShell => {
                if let Some(code) = self.vet_code(call.command, code, via) {
                    let output = self.powershell(&code, &call.env)?;
                    call.prints(output);
                }
            }
            // Unknown text inside a program is taken to be data, as in `json.loads('$body')`.
            _ if code.is_blank() || code.is_known() => {
                if let Some(code) = self.vet_code(call.command, code, via) {
                    self.inline(call, language, &code)?;
                }
            }
            _ => self.inline(call, language, &code)?,
        }
        Ok(())
    }

    /// Follows a file that the line wrote and now runs.
    pub(super) fn run_script(&mut self, call: &mut Call, script: &Value) -> Followed<()> {
        let first_line = script.text.lines().next().and_then(|line| line.strip_prefix("#!"));
        let language = match (first_line, call.name.rsplit('.').next()) {
            (Some(line), _) => line.split_whitespace().find_map(|word| super::table::find(path::name(word)).language),
            (None, Some("py")) => Some(Language::Python),
            (None, Some("js" | "mjs" | "cjs" | "ts")) => Some(Language::JavaScript),
            (None, Some("ps1")) => Some(Language::PowerShell),
            (None, _) => Some(Language::Shell),
        };
        self.amend(Some(call.command), |command| command.input.merge(&script.flow));
        let arguments = call.arguments.rest().to_vec();
        // The output of a compiler or a filter is a program on disk like any other.
        let script = if script.is_blank() {
            Value::unknown(Flow::marked(script.flow.marks.without(Marks::OPAQUE)))
        } else {
            script.clone()
        };
        language.map_or(Ok(()), |language| self.run_code(call, language, script, Via::Stream, arguments))
    }
}
