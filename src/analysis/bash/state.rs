//! One way that the shell might stand, and keeping the number of such ways small.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use super::Bash;
use crate::analysis::env::{Absence, Env, Status, Stored, Variable};
use crate::analysis::error::EffectsError;
use crate::analysis::error::Followed;
use crate::analysis::recorder::Budget;
use crate::model::{Marks, Value};
use crate::{limits, path};

/// Up to this many states are kept apart exactly.
const EXACT_STATES: usize = 16;
/// With more variables than this, states are thinned at once.
const MANY_VARIABLES: usize = 64;
/// Past this many directories, those in one folder count as one unknown directory in it.
const EXACT_DIRECTORIES: usize = 64;
/// When states are thinned, this many values of each variable are kept.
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
    /// zsh has been told to split variables as bash does.
    pub splits_words: bool,
    /// The command is a stage of a pipeline other than the last. zsh feeds the next one whatever it redirects.
    pub feeds_pipe: bool,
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
    /// The directory that the innermost `for` loop began in.
    pub loop_start: Option<Rc<str>>,
    pub options: Options,
    pub jump: Option<Jump>,
    pub status: Status,
    /// What the status says about a file.
    pub absence: Option<Absence>,
    /// What git holds safe if the status is success.
    pub storing: Option<Rc<Stored>>,
    /// What the enclosing subshell or redirection has been sent so far.
    pub output: Rc<Value>,
}

impl State {
    pub fn new(env: Env, arguments: Vec<Value>) -> Self {
        Self {
            env,
            arguments: Rc::new(arguments),
            hidden: Rc::default(),
            aliases: Rc::default(),
            directories: Vec::new(),
            loop_start: None,
            options: Options::default(),
            jump: None,
            status: Status::Succeeded,
            absence: None,
            storing: None,
            output: Rc::default(),
        }
    }

    pub fn with_status(self, status: Status) -> Self {
        Self { status, ..self }
    }

    /// The state once its status is known to be this.
    fn given(mut self, status: Status) -> Self {
        if let Some(absence) = self.absence.take().filter(|absence| absence.status == status) {
            self.env.absent = Some(absence.path);
        }
        if let Some(stored) = self.storing.take()
            && status == Status::Succeeded
        {
            self.env.stored = Some(stored);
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

    fn stored_on_success(&self) -> Option<Rc<Stored>> {
        self.storing.clone().or_else(|| self.env.stored.clone())
    }

    fn absorb(&mut self, other: &Self) {
        let (own, others) = (self.stored_on_success(), other.stored_on_success());
        self.storing = match (self.status, other.status) {
            (Status::Failed, _) => others,
            (_, Status::Failed) => own,
            _ => own.filter(|stored| others.as_ref() == Some(stored)),
        };
        if self.status != other.status {
            self.status = Status::Either;
        }
        self.absence.take_if(|absence| other.absence.as_ref() != Some(absence));
        self.env.absent.take_if(|path| other.env.absent.as_ref() != Some(path));
        self.env.stored.take_if(|stored| other.env.stored.as_ref() != Some(stored));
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
                .spend(Budget::Bytes, merged.len() + 4 * state.env.variables.len() + state.output.text.len() / 16)?;
            match merged.iter_mut().find(|known| known.is_like(&state)) {
                Some(known) => known.absorb(&state),
                None => merged.push(state),
            }
        }
        if self.recorder.is_in_long_script() {
            return Ok(joined(merged));
        }
        // Comparing states costs more with each variable.
        let has_many_variables = merged.iter().any(|state| state.env.variables.len() > MANY_VARIABLES);
        if merged.len() <= if has_many_variables { 2 } else { EXACT_STATES } {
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

/// Replaces the states that end alike by one, in which whatever they differ in is unknown.
fn joined(states: Vec<State>) -> Vec<State> {
    let mut joined = Vec::<State>::new();
    for state in states {
        let Some(known) = joined.iter_mut().find(|known| (known.jump, known.status) == (state.jump, state.status))
        else {
            joined.push(state);
            continue;
        };
        known.absorb(&state);
        if known.env.cwd != state.env.cwd {
            known.env.cwd = crate::path::ANYWHERE.into();
        }
        if known.arguments != state.arguments {
            known.arguments = Rc::new(vec![Value::opaque()]);
        }
        let (ours, theirs) = (Rc::clone(&known.env.variables), &state.env.variables);
        for (name, variable) in
            ours.iter().chain(theirs.iter()).filter(|(name, _)| ours.get(*name) != theirs.get(*name))
        {
            let unknown = Variable { items: vec![("0".to_owned(), Value::opaque())], ..Variable::clone(variable) };
            Rc::make_mut(&mut known.env.variables).insert(name.clone(), Rc::new(unknown));
        }
        if known.env.functions != state.env.functions {
            Rc::make_mut(&mut known.env.functions)
                .extend(state.env.functions.iter().map(|(name, it)| (name.clone(), it.clone())));
        }
    }
    joined
}

/// Replaces many states by a few in which every directory, and every value of each variable, still occurs.
/// Which values go together is lost.
fn thin(mut states: Vec<State>) -> Followed<Vec<State>> {
    blur_directories(&mut states);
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

fn blur_directories(states: &mut [State]) {
    let directories: BTreeSet<Rc<str>> = states.iter().map(|state| Rc::clone(&state.env.cwd)).collect();
    if directories.len() <= EXACT_DIRECTORIES {
        return;
    }
    let mut counts = BTreeMap::<_, usize>::new();
    for directory in &directories {
        *counts.entry(path::parent(directory)).or_default() += 1;
    }
    for state in states {
        if let Some(parent) = path::parent(&state.env.cwd)
            && counts.get(&Some(parent)).is_some_and(|count| *count > EXACT_STATES)
        {
            state.env.cwd = Value::new(parent).unknown_entry().text.as_str().into();
        }
    }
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
        values.push(Some(Rc::new(Variable { items: vec![("0".to_owned(), rest)], exported: true, is_array: false })));
    }
    values
}
