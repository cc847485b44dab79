//! Matches inside scripts on disk, which count for less than those in the call's own text.

use super::{Judge, Match, Verdict};
use crate::model::{Action, Decision, Marks};
use crate::policy::Layer;
use crate::state::approvals::Approval;

impl Judge<'_> {
    /// Whether a restriction is lifted: it rests on something unknown in a settled script, or the user has approved it.
    pub(super) fn is_waived(&self, found: &Match) -> bool {
        if !found.effect.origin.is_on_disk() || found.rule.verdict().is_none() {
            return false;
        }
        (self.is_doubtful(found) && self.evidence.is_in_settled_script(found.effect, self.effects))
            || self.approval(found).is_some_and(|approval| self.evidence.is_remembered(&approval))
    }

    fn is_doubtful(&self, found: &Match) -> bool {
        let is_fetched = self
            .effects
            .command_of(found.effect)
            .is_some_and(|command| command.code.any(Marks::NETWORK | Marks::DECODED));
        match &found.effect.action {
            _ if self.evidence.discards_in_unseen_repository(found.effect, self.effects) => true,
            Action::Touch(target) => !target.is_known(),
            Action::Connect(host) => !crate::path::is_known(host),
            _ => found.rule.requires(|test| test.selects_unknown) && !is_fetched,
        }
    }

    /// What approving a match would stand for, if it is a default rule's question.
    fn approval(&self, found: &Match) -> Option<Approval> {
        let is_default_question =
            found.rule.origin.layer == Layer::BuiltIn && found.rule.verdict() == Some(Decision::Ask);
        is_default_question.then(|| self.evidence.approval(&found.rule.id, found.effect, self.effects))
    }

    /// What to remember if the user says yes to this verdict: its questions from inside committed scripts.
    pub fn approvals_at_stake(&self, verdict: &Verdict) -> Vec<Approval> {
        if verdict.decision != Some(Decision::Ask) {
            return Vec::new();
        }
        let in_scripts = verdict.matches.iter().filter(|found| found.effect.origin.is_on_disk());
        let asked = in_scripts.filter_map(|found| Some((found.effect, self.approval(found)?)));
        let committed = asked.filter(|(effect, _)| self.evidence.is_reached_by_committed_scripts(effect, self.effects));
        committed.map(|(_, approval)| approval).collect()
    }
}
