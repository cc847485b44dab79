//! Following PowerShell into the same effects as bash.
//!
//! Every value is a list. A variable that a branch may or may not set holds both its old and its new items.

mod cmd;
mod commands;
mod dotnet;
mod launch;
mod values;

use std::collections::BTreeMap;
use std::rc::Rc;

pub use cmd::cmd;
pub use launch::launch;

use super::EffectsError;
use super::analyzer::{Analyzer, Budget, Followed};
use super::env::Env;
use crate::limits;
use crate::model::Value;
use crate::model::{Arguments, Dialect, Standing};
use crate::syntax::bash::tree::Connector;
use crate::syntax::powershell::tree::{Block, Expression, Kind, Stage, Statement};

/// Follows a Windows shell from its command-line arguments, and returns its output.
pub type Launcher = fn(&mut Analyzer, usize, &[Value], &Env) -> Followed<Value>;

type Items = Vec<Value>;

struct Function {
    body: Rc<Block>,
    called: bool,
    active: bool,
}

struct Session {
    /// Its `cwd` is each of `directories` in turn.
    env: Env,
    directories: Vec<Rc<str>>,
    /// Where we still are if a `cd` in this chain has failed.
    fallback: Vec<Rc<str>>,
    stack: Vec<Vec<Rc<str>>>,
    functions: BTreeMap<String, Function>,
}

impl Analyzer<'_> {
    /// Follows PowerShell code, and returns its output.
    pub fn powershell(&mut self, code: &Value, env: &Env) -> Followed<Value> {
        self.spend(Budget::Bytes, code.text.len())?;
        let frame = self.frame_for(code, Dialect::PowerShell);
        self.within(frame, |this| match crate::syntax::powershell::parse(&code.text) {
            Ok(block) => Session::new(env).script(this, &block),
            Err(error) => this.unparsed(code, error).map(|()| Value::opaque()),
        })
    }
}

/// For a condition that is one command, whether `-not` turns it round.
fn is_negated(condition: &Block) -> Option<bool> {
    let [statement] = condition.as_slice() else { return None };
    match values::only_stage(statement)? {
        Kind::Command(_) => Some(false),
        Kind::Expression(Expression::Group(inner)) => is_negated(inner),
        Kind::Expression(Expression::Operation(operands)) => match operands.as_slice() {
            [(not, Expression::Group(inner))] if not == "-not" || not == "!" => Some(!is_negated(inner)?),
            _ => None,
        },
        Kind::Expression(_) => None,
    }
}

impl Session {
    fn new(env: &Env) -> Self {
        let (fallback, stack, functions) = Default::default();
        Self {
            env: Env { stdin: None, ..env.clone() },
            directories: vec![Rc::clone(&env.cwd)],
            fallback,
            stack,
            functions,
        }
    }

    fn script(mut self, analyzer: &mut Analyzer, block: &Block) -> Followed<Value> {
        let mut output = self.block(analyzer, block)?;
        for name in self.functions.keys().cloned().collect::<Vec<_>>() {
            if self.functions.get(&name).is_some_and(|function| !function.called) {
                output.extend(analyzer.perhaps(|analyzer| self.call(analyzer, &name, Vec::new(), None))?);
            }
        }
        Ok(Value::joined(&output, "\n"))
    }

    fn block(&mut self, analyzer: &mut Analyzer, block: &Block) -> Followed<Items> {
        let outer = analyzer.after.clone();
        let mut output = Items::new();
        for statement in block {
            let start = analyzer.found.commands.len();
            output.extend(analyzer.deeper(|analyzer| self.statement(analyzer, statement))?);
            analyzer.link(Connector::Then, start);
        }
        analyzer.after = outer;
        Ok(output)
    }

    /// Follows a block that might not run.
    fn branch(&mut self, analyzer: &mut Analyzer, block: &Block) -> Followed<Items> {
        let before = self.directories.clone();
        let output = analyzer.perhaps(|analyzer| self.block(analyzer, block))?;
        self.also_in(before)?;
        Ok(output)
    }

    fn also_in(&mut self, directories: Vec<Rc<str>>) -> Followed<()> {
        self.directories.extend(directories);
        self.directories.sort();
        self.directories.dedup();
        if self.directories.len() > limits::DIRECTORIES { Err(EffectsError::DIRECTORIES) } else { Ok(()) }
    }

    fn statement(&mut self, analyzer: &mut Analyzer, statement: &Statement) -> Followed<Items> {
        analyzer.spend(Budget::Words, 1)?;
        let mut output = Items::new();
        match statement {
            Statement::Chain(chain) => output = self.chain(analyzer, chain)?,
            Statement::Assignment { target, append, value } => self.assign(analyzer, target, *append, value)?,
            Statement::Foreach { name, items, body } => {
                let items = self.block(analyzer, items)?;
                for item in if items.is_empty() { vec![Value::opaque()] } else { items } {
                    self.set(analyzer, name, vec![item], false);
                    output.extend(self.branch(analyzer, body)?);
                }
            }
            Statement::Function { name, body } => {
                self.functions.insert(name.clone(), Function { body: Rc::clone(body), called: false, active: false });
            }
            Statement::Parameters(parameters) => {
                for (name, default) in parameters {
                    let items = default.as_ref().map(|default| self.evaluate(analyzer, default)).transpose()?;
                    if let Some(items) = items.filter(|_| !self.env.variables.contains_key(&values::key(name))) {
                        self.set(analyzer, name, items, false);
                    }
                }
            }
            Statement::If(blocks) => output = self.conditional(analyzer, blocks)?,
            Statement::Control(blocks) => {
                for block in blocks {
                    output.extend(self.branch(analyzer, block)?);
                }
            }
        }
        Ok(output)
    }

    /// The body that runs only if `Test-Path` does not find a file overwrites nothing there.
    fn conditional(&mut self, analyzer: &mut Analyzer, blocks: &[Block]) -> Followed<Items> {
        let Some((condition, bodies)) = blocks.split_first() else { return Ok(Items::new()) };
        let start = analyzer.found.commands.len();
        let mut output = self.branch(analyzer, condition)?;
        let tested = match analyzer.found.commands.get(start..) {
            Some([test]) if test.name == "test-path" && test.arguments.flags.len() == 1 => {
                analyzer.found.caused_by(start).find_map(|effect| effect.target())
            }
            _ => None,
        };
        let absent = tested.and_then(|target| analyzer.existing_file(target.path()));
        for (index, body) in bodies.iter().enumerate() {
            let known = absent.clone().filter(|_| is_negated(condition) == Some(index == 0));
            let outer = std::mem::replace(&mut self.env.absent, known);
            output.extend(self.branch(analyzer, body)?);
            self.env.absent = outer;
        }
        Ok(output)
    }

    fn assign(
        &mut self,
        analyzer: &mut Analyzer,
        target: &Expression,
        append: bool,
        value: &Statement,
    ) -> Followed<()> {
        let name = match target {
            Expression::Operation(operands) => operands.last().map(|(_, cast)| cast),
            other => Some(other),
        };
        let Some(Expression::Variable(name)) = name else {
            // Setting a property, such as a file's `IsReadOnly`, changes something that we do not follow.
            self.evaluate(analyzer, target)?;
            analyzer.record(
                "=",
                Rc::new(Arguments { words: vec![Value::new("=")], ..Arguments::default() }),
                Standing::Plain,
                &self.env,
            )?;
            return self.statement(analyzer, value).map(drop);
        };
        match values::only_stage(value) {
            Some(Kind::Expression(Expression::Table(entries))) => self.set_table(analyzer, name, entries),
            _ => {
                let items = self.statement(analyzer, value)?;
                self.set(analyzer, name, items, append || analyzer.conditional);
                Ok(())
            }
        }
    }

    fn chain(&mut self, analyzer: &mut Analyzer, chain: &[(Connector, Vec<Stage>)]) -> Followed<Items> {
        let (outer_fallback, outer_branch) = (std::mem::take(&mut self.fallback), self.env.branch.clone());
        let mut output = Items::new();
        let mut start = analyzer.found.commands.len();
        for (connector, stages) in chain {
            if *connector != Connector::Then {
                analyzer.link(*connector, start);
                self.fallback.extend(self.directories.clone().into_iter().filter(|_| *connector == Connector::Or));
            }
            if *connector == Connector::Or {
                self.also_in(self.fallback.clone())?;
                self.env.branch = None;
            }
            start = analyzer.found.commands.len();
            let mut input = None;
            for stage in stages {
                input = Some(analyzer.at(stage.span, |analyzer| self.stage(analyzer, stage, input, stages.len() > 1))?);
                analyzer.link(Connector::Pipe, start);
            }
            output.extend(input.into_iter().flatten());
        }
        let fallback = std::mem::replace(&mut self.fallback, outer_fallback);
        self.also_in(fallback)?;
        // A change of branch is certain only within its `&&` chain.
        self.env.branch.take_if(|branch| outer_branch.as_ref() != Some(branch));
        Ok(output)
    }
}
