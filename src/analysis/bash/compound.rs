//! Conditionals, loops and the other compound commands.

use std::cmp::Reverse;
use std::rc::Rc;

use super::arithmetic::unknown_number;
use super::state::{self, Jump, State};
use super::{Bash, scripts};
use crate::analysis::env::Status;
use crate::analysis::error::Followed;
use crate::analysis::handlers;
use crate::analysis::recorder::Actor;
use crate::analysis::recorder::Budget;
use crate::analysis::recorder::Scoped;
use crate::model::{Arguments, CommandKind};
use crate::model::{Flow, How, Target, Value};
use crate::syntax::bash::tree::{Arm, Command, Kind, List, Word};

/// A loop over more numbers than this is followed for these, and once for an unknown number.
const COUNTED_TURNS: usize = 32;

impl Bash<'_, '_> {
    pub(super) fn command(&mut self, command: &Command, state: State) -> Followed<Vec<State>> {
        self.deeper(|this| this.at(command.span, |this| this.redirected(command, state)))
    }

    /// Follows a command apart from its redirections.
    pub(super) fn bare_command(&mut self, kind: &Kind, mut state: State) -> Followed<Vec<State>> {
        self.note_keyword(kind, &state)?;
        match kind {
            Kind::Simple { assignments, words } => self.simple(assignments, words, state),
            Kind::Group(list) => self.list(list, vec![state]),
            Kind::Subshell(list) => self.apart(state, |this, state| this.list(list, vec![state])),
            Kind::Coprocess(command) => {
                // Its name is that of a variable, which might be `PATH`.
                state.env.altered = true;
                self.apart(state, |this, state| this.command(command, state))
            }
            Kind::If { branches, otherwise } => self.conditional_command(branches, otherwise, state),
            Kind::While { until, condition, body } => self.while_loop(*until, condition, body, state),
            Kind::For { name, words, body } => self.for_loop(name, words.as_deref(), body, state),
            Kind::ArithmeticFor { header, body } => {
                self.arithmetic(header, &mut state)?;
                self.while_loop(false, &List::new(), body, state)
            }
            Kind::Case { subject, arms } => self.case(subject, arms, state),
            Kind::Test(words) => self.test(words, state),
            Kind::Arithmetic(parts) => {
                let number = self.arithmetic(parts, &mut state)?;
                let holds = (self.recorder.is_in_script() && number.is_known()).then(|| number.text != "0");
                Ok(vec![state.with_status(scripts::status_of(holds))])
            }
            Kind::Function { name, body } => Ok(vec![self.define(name, body, state)]),
        }
    }

    fn test(&mut self, words: &[Word], mut state: State) -> Followed<Vec<State>> {
        let mut values = Vec::new();
        for word in words {
            let value = self.expand_assigned(&word.parts, &mut state)?;
            self.follow_subscript(&value, &state)?;
            values.push(value);
        }
        for three in values.windows(3) {
            if let [left, test, right] = three
                && matches!(test.text.as_str(), "-eq" | "-ne" | "-lt" | "-le" | "-gt" | "-ge")
            {
                self.take_as_number(left, &mut state)?;
                self.take_as_number(right, &mut state)?;
            }
        }
        if values.iter().any(|value| value.text == "-v") && !values.iter().all(Value::is_known) {
            self.recorder.note_unfollowed("[[", &state.env)?;
        }
        for path in handlers::tested_paths(&values) {
            self.recorder.touch(Target::new(How::List), path, Actor { command: None, env: &state.env })?;
        }
        state.absence = handlers::absence(self.recorder, &values, &state.env);
        let holds = self.decide_test(&values, true, &state.env);
        Ok(vec![state.with_status(scripts::status_of(holds))])
    }

    /// Lets a rule such as `Bash(while *)` match.
    fn note_keyword(&mut self, kind: &Kind, state: &State) -> Followed<()> {
        let keyword = match kind {
            Kind::If { .. } => "if",
            Kind::While { until: true, .. } => "until",
            Kind::While { .. } => "while",
            Kind::For { .. } | Kind::ArithmeticFor { .. } => "for",
            Kind::Case { .. } => "case",
            Kind::Function { .. } => "function",
            _ => return self.recorder.spend(Budget::Words, 1),
        };
        let arguments = Rc::new(Arguments::of_word(Value::new(keyword)));
        self.recorder.record(keyword, arguments, CommandKind::Keyword, &state.env).map(drop)
    }

    fn apart(
        &mut self,
        mut state: State,
        follow: impl FnOnce(&mut Self, State) -> Followed<Vec<State>>,
    ) -> Followed<Vec<State>> {
        let outcome = self.subshell(state.clone(), follow)?;
        state.print(&outcome.output);
        Ok(vec![state.with_status(outcome.status)])
    }

    /// Follows a condition, in which `set -e` does not act.
    fn condition(&mut self, list: &List, mut states: Vec<State>) -> Followed<Vec<State>> {
        let exits = states.iter().all(|state| state.options.exits_on_error);
        for state in &mut states {
            (state.options.exits_on_error, state.status) = (false, Status::Either);
        }
        let mut states = self.list(list, states)?;
        states.iter_mut().for_each(|state| state.options.exits_on_error = exits);
        Ok(states)
    }

    fn conditional_command(
        &mut self,
        branches: &[(List, List)],
        otherwise: &List,
        state: State,
    ) -> Followed<Vec<State>> {
        let start = [state];
        let (mut waiting, mut done) = (start.to_vec(), Vec::new());
        for (condition, body) in branches {
            let tested = self.branch(waiting, &start, |this, states| this.condition(condition, states))?;
            let (taken, others) = state::split(tested, Status::Succeeded);
            done.extend(self.branch(taken, if others.is_empty() { &start } else { &others }, |this, states| {
                this.list(body, states)
            })?);
            waiting = others;
        }
        let waiting = waiting.into_iter().map(|state| state.with_status(Status::Succeeded)).collect();
        done.extend(self.branch(waiting, &start, |this, states| this.list(otherwise, states))?);
        self.merge(done)
    }

    /// Follows a loop's body once, and moves the states that leave the loop to `done`.
    fn turn(
        &mut self,
        body: &List,
        states: Vec<State>,
        start: &[State],
        done: &mut Vec<State>,
    ) -> Followed<Vec<State>> {
        let mut again = Vec::new();
        for mut state in self.branch(states, start, |this, states| this.list(body, states))? {
            let continues = matches!(state.jump, None | Some(Jump::Continue(1)));
            state.jump = match state.jump {
                Some(Jump::Break(1) | Jump::Continue(1)) => None,
                Some(Jump::Break(levels)) => Some(Jump::Break(levels - 1)),
                Some(Jump::Continue(levels)) => Some(Jump::Continue(levels - 1)),
                other => other,
            };
            if continues { again.push(state) } else { done.push(state) }
        }
        *done = self.merge(std::mem::take(done))?;
        self.merge(again)
    }

    /// Two turns show what one turn leaves for the next. A loop that reads known lines is followed to their end.
    fn while_loop(&mut self, until: bool, condition: &List, body: &List, state: State) -> Followed<Vec<State>> {
        let start = [state];
        let (mut states, mut done) = (start.to_vec(), Vec::new());
        let progress = |states: &[State]| states.iter().filter_map(|state| Some(state.env.stdin.as_ref()?.taken)).min();
        let site = self.site;
        // How many arguments are left, and how far `getopts` has got in them.
        let untaken = |states: &[State]| {
            let place = |state: &State| Reverse(scripts::getopts_place(state, site));
            states.iter().map(|state| (state.arguments.len(), place(state))).max()
        };
        for turn in 0.. {
            let tested = self.condition(condition, states.clone())?;
            let (taken, others) = state::split(tested, if until { Status::Failed } else { Status::Succeeded });
            done.extend(others);
            if taken.is_empty() && turn > 0 {
                break;
            }
            let next = self.turn(body, taken, &start, &mut done)?;
            let takes_arguments =
                self.recorder.is_in_script() && turn < COUNTED_TURNS && untaken(&next) < untaken(&states);
            let is_stuck = turn > 0 && progress(&next) <= progress(&states) && !takes_arguments;
            if state::nothing_new(&next, &states) || is_stuck {
                done.extend(next);
                break;
            }
            states = next;
        }
        self.merge(done.into_iter().map(|state| state.with_status(Status::Either)).collect())
    }

    fn for_loop(&mut self, name: &str, words: Option<&[Word]>, body: &List, mut state: State) -> Followed<Vec<State>> {
        let mut values = match words {
            Some(words) => self.expand_words(words, &mut state)?,
            None => state.arguments.to_vec(),
        };
        if values.len() > COUNTED_TURNS && values.iter().all(|value| value.text.parse::<i64>().is_ok()) {
            values.truncate(COUNTED_TURNS);
            values.push(unknown_number());
        }
        if values.is_empty() {
            let states = vec![state.clone()];
            state.env.set(name, Value::unknown(Flow::default()), self.site);
            self.unreached(&[state], |this, states| this.list(body, states))?;
            return Ok(states);
        }
        let outer_start = state.loop_start.replace(Rc::clone(&state.env.cwd));
        let (mut states, mut done) = (vec![state.clone()], Vec::new());
        for value in values {
            states.iter_mut().for_each(|state| state.env.set(name, value.clone(), self.site));
            state.env.set(name, value, self.site);
            states = self.turn(body, states, std::slice::from_ref(&state), &mut done)?;
        }
        done.extend(states);
        done.iter_mut().for_each(|state| state.loop_start.clone_from(&outer_start));
        self.merge(done)
    }

    fn case(&mut self, subject: &Word, arms: &[Arm], mut state: State) -> Followed<Vec<State>> {
        let subject = self.expand_whole(&subject.parts, &mut state)?;
        let (mut done, mut falling) = (Vec::new(), Vec::new());
        let mut exhaustive = false;
        for arm in arms {
            let (mut may_fit, is_past) = (false, exhaustive);
            for written in &arm.patterns {
                let pattern = self.expand_whole(&written.parts, &mut state)?;
                let is_decided = self.recorder.is_in_script() || written.bare() == Some("*");
                let fits = if is_decided { scripts::fits(&subject, &pattern, Some(written)) } else { None };
                may_fit |= fits != Some(false);
                exhaustive |= fits == Some(true) && !arm.falls_through;
            }
            if (may_fit && !is_past) || !self.recorder.is_in_script() {
                falling.push(state.clone());
            } else if falling.is_empty() {
                continue;
            }
            let after = self.perhaps(|this| this.list(&arm.body, falling))?;
            falling = if arm.falls_through { after.clone() } else { Vec::new() };
            done.extend(after);
            done = self.merge(done)?;
        }
        done.extend((!exhaustive).then_some(state));
        self.merge(done)
    }
}
