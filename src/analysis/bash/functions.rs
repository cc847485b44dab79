//! Defining and calling functions.

use std::rc::Rc;

use super::state::{Jump, State};
use crate::analysis::EffectsError;
use crate::analysis::analyzer::{Analyzer, Followed};
use crate::analysis::env::{Function, Status};
use crate::limits;
use crate::model::{Flow, Value};
use crate::syntax::bash::tree::Command;

/// How deep a function that calls itself under some condition is followed with its real arguments.
const RECURSION: usize = 3;

/// A call in progress.
pub struct Activation {
    body: Rc<Command>,
    arguments: Vec<String>,
    conditions: usize,
    forks: usize,
}

/// A function, until something calls it.
pub struct Definition {
    body: Rc<Command>,
    name: String,
    state: Option<State>,
}

impl Analyzer<'_> {
    pub(super) fn define(&mut self, name: &str, body: &Rc<Command>, mut state: State) -> State {
        let function = Function { body: Rc::clone(body), frame: Rc::clone(&self.frame), exported: false };
        Rc::make_mut(&mut state.env.functions).insert(name.to_owned(), function);
        if !self.shell.uncalled.iter().any(|known| Rc::ptr_eq(&known.body, body)) {
            self.shell.uncalled.push(Definition {
                body: Rc::clone(body),
                name: name.to_owned(),
                state: Some(state.clone()),
            });
        }
        state.with_status(Status::Succeeded)
    }

    /// Follows the functions that nothing was seen to call: a hook or a child shell still might.
    pub(super) fn follow_uncalled(&mut self, first: usize) -> Followed<()> {
        let mut index = first;
        while let Some(definition) = self.shell.uncalled.get_mut(index) {
            index += 1;
            let Some(state) = definition.state.take() else { continue };
            let Some(function) = state.env.functions.get(&definition.name).cloned() else { continue };
            let arguments = vec![Value::unknown(Flow::default())];
            self.unreached(&[state], |this, states| {
                this.each(states, |this, state| this.call(&function, arguments.clone(), None, state))
            })?;
        }
        self.shell.uncalled.truncate(first);
        Ok(())
    }

    pub(super) fn call(
        &mut self,
        function: &Function,
        mut arguments: Vec<Value>,
        command: Option<usize>,
        mut state: State,
    ) -> Followed<Vec<State>> {
        let is_this = |body: &Rc<Command>| Rc::ptr_eq(body, &function.body);
        self.shell.uncalled.iter_mut().filter(|known| is_this(&known.body)).for_each(|known| known.state = None);
        let active: Vec<&Activation> = self.shell.calls.iter().filter(|call| is_this(&call.body)).collect();
        if active.len() >= RECURSION {
            arguments = vec![Value::joined(&arguments, " ").obscured()];
        }
        let texts: Vec<String> = arguments.iter().map(|argument| argument.text.clone()).collect();
        if let Some(last) = active.last() {
            let endless = last.conditions == self.shell.conditions;
            let repeats = active.iter().any(|call| call.arguments == texts);
            if self.shell.forks > last.forks
                && (endless || (repeats && active.len() < RECURSION && !texts.concat().contains('\0')))
            {
                self.amend(command, |command| command.forks = true);
                return Ok(vec![state]);
            } else if endless {
                return Err(EffectsError::Limit {
                    limit: limits::FOLLOW_DEPTH,
                    what: "levels: a function calls itself without end",
                });
            } else if repeats {
                return Ok(vec![state.with_status(Status::Either)]);
            }
        }
        let (conditions, forks) = (self.shell.conditions, self.shell.forks);
        self.shell.calls.push(Activation { body: Rc::clone(&function.body), arguments: texts, conditions, forks });
        let outer_arguments = std::mem::replace(&mut state.arguments, Rc::new(arguments));
        let outer_hidden = std::mem::take(&mut state.hidden);
        let mut states = self.within(Rc::clone(&function.frame), |this| this.command(&function.body, state))?;
        self.shell.calls.pop();
        for state in &mut states {
            state.jump.take_if(|jump| *jump == Jump::Return);
            state.arguments = Rc::clone(&outer_arguments);
            let hidden = std::mem::replace(&mut state.hidden, Rc::clone(&outer_hidden));
            state.restore(hidden.iter());
        }
        Ok(states)
    }
}
