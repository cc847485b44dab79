//! One way that the shell might stand, and keeping the number of such ways small.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use super::Bash;
use crate::analysis::env::{Absence, Env, Status, Variable};
use crate::analysis::error::EffectsError;
use crate::analysis::error::Followed;
use crate::analysis::recorder::Budget;
use crate::limits;
use crate::model::{Marks, Value};

/// Up to this many states are kept apart exactly.
const EXACT_STATES: usize = 16;
/// Past that, this many values of each variable are kept.
const KEPT_VALUES: usize = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Jump {
    Break(usize),
    Continue(usize),
    Return,
    Exit,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Options {
    /// The client runs a command as part of an `&&` list, where `set -e` has no effect.
    pub in_client: bool,
    pub zsh: bool,
    pub exits_on_error: bool,
    pub dotglob: bool,
    pub globstar: bool,
}

#[derive(Clone)]
pub struct State {
    pub env: Env,
    /// From `$1` on.
    pub arguments: Rc<Vec<Value>>,
    /// What `local` has hidden in the current function.
    pub hidden: Rc<BTreeMap<String, Option<Rc<Variable>>>>,
    pub aliases: Rc<BTreeMap<String, Value>>,
    pub directories: Vec<Rc<str>>,
    pub options: Options,
    pub jump: Option<Jump>,
    pub status: Status,
    /// What the status says about a file.
    pub absence: Option<Absence>,
    /// What the enclosing subshell or redirection has been sent so far.
    pub output: Rc<Value>,
}

impl State {
    pub fn new(env: Env, arguments: Vec<Value>) -> Self {
        let (hidden, aliases, directories, options, jump, absence, output) = Default::default();
        let arguments = Rc::new(arguments);
        Self { env, arguments, hidden, aliases, directories, options, jump, status: Status::Succeeded, absence, output }
    }

    pub fn with_status(self, status: Status) -> Self {
        Self { status, ..self }
    }

    /// The state once its status is known to be this.
    fn given(mut self, status: Status) -> Self {
        if let Some(absence) = self.absence.take().filter(|absence| absence.status == status) {
            self.env.absent = Some(absence.path);
        }
        self.with_status(status)
    }

    pub fn print(&mut self, value: &Value) {
        if !value.text.is_empty() || value.flow != Default::default() {
            Rc::make_mut(&mut self.output).append(value);
        }
    }

    /// Whether the two differ in nothing but status and output.
    fn is_like(&self, other: &Self) -> bool {
        self.jump == other.jump
            && self.env.is_like(&other.env)
            && (&self.arguments, &self.hidden, &self.aliases) == (&other.arguments, &other.hidden, &other.aliases)
            && (&self.directories, self.options) == (&other.directories, other.options)
    }

    fn absorb(&mut self, other: &Self) {
        if self.status != other.status {
            self.status = Status::Either;
        }
        self.absence.take_if(|absence| other.absence.as_ref() != Some(absence));
        self.env.absent.take_if(|path| other.env.absent.as_ref() != Some(path));
        if self.output != other.output {
            self.output = Rc::new(Value::either(&[self.output.as_ref().clone(), other.output.as_ref().clone()]));
        }
    }
}

pub fn overall(states: &[State]) -> Status {
    states
        .iter()
        .map(|state| state.status)
        .reduce(|a, b| if a == b { a } else { Status::Either })
        .unwrap_or(Status::Either)
}

/// Whether each of `states` is already among `earlier`.
pub fn nothing_new(states: &[State], earlier: &[State]) -> bool {
    states.iter().all(|state| earlier.iter().any(|known| known.is_like(state)))
}

/// The states that go on when a command ends with `wanted`, and the others.
pub fn split(states: Vec<State>, wanted: Status) -> (Vec<State>, Vec<State>) {
    let other = wanted.negated();
    let (mut taken, mut left) = (Vec::new(), Vec::new());
    for state in states {
        if state.jump.is_some() || state.status == other {
            left.push(state);
        } else {
            if state.status == Status::Either {
                left.push(state.clone().given(other));
            }
            taken.push(state.given(wanted));
        }
    }
    (taken, left)
}

impl Bash<'_, '_> {
    /// Follows one step from each state that has not jumped past it.
    pub(super) fn each(
        &mut self,
        states: Vec<State>,
        mut step: impl FnMut(&mut Self, State) -> Followed<Vec<State>>,
    ) -> Followed<Vec<State>> {
        let mut after = Vec::new();
        for state in states {
            if state.jump.is_some() { after.push(state) } else { after.extend(step(self, state)?) }
        }
        self.merge(after)
    }

    pub(super) fn merge(&mut self, states: Vec<State>) -> Followed<Vec<State>> {
        if states.len() < 2 {
            return Ok(states);
        }
        let mut merged = Vec::<State>::new();
        for state in states {
            self.recorder
                .spend(Budget::Bytes, merged.len() + 64 * state.env.variables.len() + state.output.text.len() / 16)?;
            match merged.iter_mut().find(|known| known.is_like(&state)) {
                Some(known) => known.absorb(&state),
                None => merged.push(state),
            }
        }
        if merged.len() <= EXACT_STATES {
            return Ok(merged);
        }
        let mut thinned = Vec::new();
        while let Some((jump, status)) = merged.first().map(|state| (state.jump, state.status)) {
            let (group, rest) = merged.into_iter().partition(|state| (state.jump, state.status) == (jump, status));
            thinned.extend(thin(group)?);
            merged = rest;
        }
        Ok(thinned)
    }
}

/// Replaces many states by a few in which every directory, and every value of each variable, still occurs.
/// Which values go together is lost.
fn thin(states: Vec<State>) -> Followed<Vec<State>> {
    let mut bases = Vec::<State>::new();
    for state in &states {
        let same = |base: &&mut State| {
            (&base.env.cwd, &base.env.functions, &base.env.branch)
                == (&state.env.cwd, &state.env.functions, &state.env.branch)
                && (&base.arguments, &base.aliases) == (&state.arguments, &state.aliases)
        };
        match bases.iter_mut().find(same) {
            Some(base) => base.absorb(state),
            None => bases.push(state.clone()),
        }
    }
    if bases.len() > limits::DIRECTORIES {
        return Err(EffectsError::DIRECTORIES);
    }
    let names: BTreeSet<&String> = states.iter().flat_map(|state| state.env.variables.keys()).collect();
    let choices: Vec<_> = names.into_iter().map(|name| (name, values_of(name, &states))).collect();
    let count = choices.iter().map(|(_, values)| values.len()).fold(bases.len(), usize::max);
    let thinned = bases.iter().cycle().take(count).enumerate().map(|(index, base)| {
        let chosen = choices
            .iter()
            .filter_map(|(name, values)| Some(((*name).clone(), values.get(index % values.len())?.clone()?)));
        let env = Env { variables: Rc::new(chosen.collect()), altered: true, ..base.env.clone() };
        State { env, ..base.clone() }
    });
    Ok(thinned.collect())
}

fn values_of(name: &str, states: &[State]) -> Vec<Option<Rc<Variable>>> {
    let mut values = Vec::new();
    for value in states.iter().map(|state| state.env.variables.get(name).cloned()) {
        if !values.contains(&value) {
            values.push(value);
        }
    }
    if values.len() > KEPT_VALUES {
        // The longest are kept: where a variable is built up piece by piece, they hold every piece.
        let length = |value: &Option<Rc<Variable>>| {
            value.iter().flat_map(|variable| &variable.items).map(|item| item.1.text.len()).sum::<usize>()
        };
        values.sort_by_key(|value| std::cmp::Reverse(length(value)));
        let dropped = values.split_off(KEPT_VALUES - 1);
        let items = dropped.iter().flatten().flat_map(|variable| &variable.items).map(|item| &item.1);
        let rest = Value::joined(items, "").obscured().marked(Marks::OPAQUE);
        values.push(Some(Rc::new(Variable { items: vec![("0".to_owned(), rest)], exported: true })));
    }
    values
}
