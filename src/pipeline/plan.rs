//! What has been decided, and carrying it out once.

use std::borrow::Cow;

use super::checkpoint;
use super::redact::Redaction;
use super::run::{self, Job};
use super::save::Saving;
use crate::host::Site;
use crate::model::{Answer, Decision, Honoured, Request};
use crate::policy::Logging;

/// An answer, and the side effects that go with it. Dropping a plan has none of them.
pub struct Plan<'p> {
    /// The call that will happen, after any change by a rule.
    pub request: Cow<'p, Request>,
    /// The answer if every program succeeds and everything can be saved.
    pub answer: Answer,
    pub honoured: Honoured,
    pub jobs: Vec<Job<'p>>,
    pub saving: Option<Saving<'p>>,
    pub redaction: Redaction<'p>,
    pub prompt_is_secret: bool,
    pub logging: Logging,
}

impl<'p> Plan<'p> {
    /// No answer and no side effect.
    pub fn nothing(request: Cow<'p, Request>) -> Self {
        let (answer, honoured, jobs, saving, redaction, prompt_is_secret, logging) = Default::default();
        Self { request, answer, honoured, jobs, saving, redaction, prompt_is_secret, logging }
    }

    /// The plan for a changed call, with the stricter of its answer and the original's.
    pub fn followed_by(self, mut changed: Self) -> Self {
        let mut answer = self.answer;
        if answer.decision == Some(Decision::Defer) {
            changed.jobs.clear();
        }
        answer.combine(changed.answer);
        let honoured = self.honoured.and(changed.honoured);
        honoured.make_binding(&mut answer);
        Self { answer, honoured, ..changed }
    }

    /// Runs the programs and saves the work. Either may make the answer stricter.
    pub fn commit(self, site: &Site) -> Answer {
        let mut answer = self.answer;
        self.redaction.commit(&self.request, site);
        // What the call changed is settled before a rule's program changes more.
        let ends_call = self.request.kind.is_some_and(|kind| kind.ends_call());
        let mut settled = if ends_call { checkpoint::settle(&self.request, site, &mut answer) } else { Vec::new() };
        run::start_all(&self.jobs, &self.request, site, &mut answer);
        self.honoured.make_binding(&mut answer);
        if let Some(saving) = self.saving
            && answer.decision < Some(Decision::Defer)
        {
            settled = checkpoint::take(saving, &self.request, site, &mut answer);
            self.honoured.make_binding(&mut answer);
        }
        checkpoint::report(settled, &self.request, site, self.logging, &mut answer);
        answer.conceals_prompt = self.prompt_is_secret && answer.decision == Some(Decision::Deny);
        answer
    }
}
