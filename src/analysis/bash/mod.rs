//! Following bash as far as the text allows.
//!
//! Each command is followed once for every [`State`] that the shell might be in when it gets there.

mod braces;
mod builtins;
mod compound;
mod expand;
mod functions;
mod globs;
mod lists;
mod parameter;
mod redirect;
mod simple;
mod state;
mod variables;

use std::rc::Rc;

use state::State;

use super::analyzer::{Analyzer, Budget, Followed, Frame};
use super::env::{Env, Outcome};
use crate::model::Dialect;
use crate::model::Value;
use crate::syntax::Span;
use crate::syntax::bash::tree::List;

/// Work that waits for the end of a command, a function or a shell.
#[derive(Default)]
pub struct Shell {
    /// Counts the points passed at which the shell might have gone another way.
    pub conditions: usize,
    /// How many pipelines and background jobs we are inside.
    forks: usize,
    calls: Vec<functions::Activation>,
    uncalled: Vec<functions::Definition>,
    traps: Vec<(Value, Span)>,
    /// Each `>( )`, with the name of the file that feeds it.
    sinks: Vec<(Value, Rc<List>)>,
}

impl Analyzer<'_> {
    /// Follows the call's own command, and returns its output.
    pub fn session(&mut self, code: &Value, env: &Env) -> Followed<Value> {
        let mut state = State::new(env.clone(), Vec::new());
        state.options.in_client = true;
        state.options.zsh = self.site.host.variable("SHELL").is_some_and(|shell| shell.ends_with("zsh"));
        Ok(self.subshell(state, |this, state| this.evaluate(code, state))?.output)
    }

    /// Follows code in a new shell. `arguments` start at `$1`.
    pub fn new_shell(
        &mut self,
        code: &Value,
        arguments: Vec<Value>,
        env: &Env,
        exits_on_error: bool,
    ) -> Followed<Outcome> {
        let mut state = State::new(env.exported(), arguments);
        state.options.exits_on_error = exits_on_error;
        self.subshell(state, |this, state| this.evaluate(code, state))
    }

    /// Follows code in the current shell.
    fn evaluate(&mut self, code: &Value, state: State) -> Followed<Vec<State>> {
        self.spend(Budget::Bytes, code.text.len())?;
        let frame: Rc<Frame> = self.frame_for(code, Dialect::Bash);
        self.within(frame, |this| match crate::syntax::bash::parse(&code.text) {
            Ok(list) => this.list(&list, vec![state]),
            Err(error) => this.unparsed(code, error).map(|()| vec![state]),
        })
    }

    /// Follows something whose changes to the shell do not outlive it, and gathers its output.
    fn subshell(
        &mut self,
        mut state: State,
        follow: impl FnOnce(&mut Self, State) -> Followed<Vec<State>>,
    ) -> Followed<Outcome> {
        let outer_traps = std::mem::take(&mut self.shell.traps);
        let outer_definitions = self.shell.uncalled.len();
        state.output = Rc::default();
        let mut states = follow(self, state)?;
        states.iter_mut().for_each(|state| state.jump = None);
        let status = state::overall(&states);
        for (code, span) in std::mem::replace(&mut self.shell.traps, outer_traps) {
            let before = std::mem::replace(&mut self.span, span);
            states = self.each(states, |this, state| this.evaluate(&code, state))?;
            self.span = before;
        }
        self.follow_uncalled(outer_definitions)?;
        let outputs: Vec<Value> = states.into_iter().map(|state| Rc::unwrap_or_clone(state.output)).collect();
        Ok(Outcome { status, ..Outcome::new(Value::either(&outputs)) })
    }
}
