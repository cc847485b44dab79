//! Remembering that the user said yes to a question from inside a committed script.

use crate::host::Site;
use crate::model::{Answer, Decision, Request, Stage};
use crate::state::approvals::{self, Approval};

/// Before a call, notes what the answer asks the user to approve. After it, remembers that as approved.
///
/// If that cannot be stored, the user is only asked again.
pub fn commit(at_stake: &[Approval], request: &Request, answer: &Answer, site: &Site) {
    // With no id, a call that runs cannot be told from an earlier one that was refused.
    let Some(call) = request.call.as_ref().filter(|call| !call.id.is_empty()) else { return };
    let Some(command) = request.command() else { return };
    let identity = [request.session.as_str(), &call.id, command];
    if request.is_at(Stage::BeforeCall) && answer.decision == Some(Decision::Ask) && !at_stake.is_empty() {
        let _ = approvals::note_asked(site, &identity, at_stake);
    } else if request.is_at(Stage::AfterCall) || request.is_at(Stage::AfterFailedCall) {
        let _ = approvals::note_run(site, &identity);
    }
}
