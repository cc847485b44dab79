//! Arithmetic. It is not evaluated, but it can assign variables and, through a subscript, run commands.

use super::Bash;
use super::state::State;
use crate::analysis::error::Followed;
use crate::model::{Flow, Marks, Value};
use crate::syntax::bash::is_name;
use crate::syntax::bash::tree::Part;

fn names_in(expression: &str) -> impl Iterator<Item = &str> {
    expression
        .split(|next: char| !next.is_ascii_alphanumeric() && next != '_')
        .filter(|name| !name.is_empty() && is_name(name))
}

/// A number that cannot be known.
pub fn unknown_number() -> Value {
    Value::unknown(Flow::marked(Marks::NUMBER))
}

impl Bash<'_, '_> {
    /// Its result, and any variable that it may assign, is an unknown number.
    pub(super) fn arithmetic(&mut self, parts: &[Part], state: &mut State) -> Followed<Value> {
        let expression = self.expand_whole(parts, state)?;
        self.follow_subscript(&expression, state)?;
        let variable = |name: &str| state.env.value(name, self.site);
        if self.recorder.is_in_script()
            && let Some(number) = super::scripts::number(&expression, &variable)
        {
            return Ok(Value::new(number.to_string()));
        }
        self.take_as_number(&expression, state)?;
        Ok(match expression.text.trim().parse::<i64>() {
            Ok(number) => Value::new(number.to_string()),
            Err(_) => unknown_number(),
        })
    }

    /// Follows text that the shell evaluates as an expression, as it does the value of each variable in it.
    pub(super) fn take_as_number(&mut self, expression: &Value, state: &mut State) -> Followed<()> {
        let is_number = |value: &Value| {
            (value.is_known() || value.flow.marks == Marks::NUMBER)
                && value.text.known_parts().bytes().all(|byte| byte.is_ascii_digit() || b" -".contains(&byte))
        };
        let holds_number = |name| {
            state
                .env
                .variable(name, self.site)
                .is_none_or(|variable| variable.items.iter().all(|item| is_number(&item.1)))
        };
        let is_plain = (expression.is_known() || expression.flow.marks == Marks::NUMBER)
            && names_in(&expression.text).all(holds_number);
        if !is_plain {
            self.recorder.note_unfollowed("((", &state.env)?;
        }
        self.forget_assigned(&expression.text, state);
        Ok(())
    }

    /// Wherever bash takes a number or a variable's name, text such as `a[$(command)]` runs the command, quoted or not.
    pub(super) fn follow_subscript(&mut self, value: &Value, state: &State) -> Followed<()> {
        let Some((name, subscript)) = value.text.split_once('[') else { return Ok(()) };
        let named =
            name.ends_with(|last: char| last.is_ascii_alphanumeric() || last == '_') && !value.text.contains('\n');
        let code = value.with_text(format!(": $[ [{subscript} ]"));
        if named
            && (subscript.contains("$(") || subscript.contains('`'))
            && subscript.ends_with(']')
            && crate::syntax::bash::parse(&code.text).is_ok()
        {
            self.unreached(std::slice::from_ref(state), |this, states| {
                this.each(states, |this, state| this.evaluate(&code, state))
            })?;
        }
        Ok(())
    }

    pub(super) fn forget_assigned(&mut self, expression: &str, state: &mut State) {
        if ["=", "++", "--"].iter().any(|operator| expression.contains(operator)) {
            for name in names_in(expression) {
                state.env.set(name, unknown_number(), self.site);
            }
        }
    }
}
