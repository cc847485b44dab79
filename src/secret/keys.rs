//! Private keys: in armour, in PuTTY's format, bare, and wrapped in a second layer of base64.
//!
//! Each line of a key's body is a finding of its own, so that line numbers and any prefixes stay.

use super::{Finding, after, before, leading_run, range_of, trailing_run};

pub const KIND: &str = "private-key";
pub const ANCHORS: [&str; 14] = [
    ARMOUR,
    PUTTY,
    // `PRIVATE KEY-----` in base64, at each of the three alignments.
    "UFJJVkFURSBLRVkt",
    "BSSVZBVEUgS0VZL",
    "QUklWQVRFIEtFWS0",
    // How the bodies start: PKCS #8 for RSA, P-256 and Ed25519; PKCS #1 at three sizes; SEC 1; OpenSSH.
    "IBADANBgkqhkiG9w0BAQEFAASC",
    "MIGHAgEAMBMGByqGSM49",
    "MC4CAQAwBQYDK2VwBCIEI",
    "IBAAKBgQ",
    "IBAAKCAQEA",
    "IBAAKCAgEA",
    "MHcCAQEEI",
    "MHQCAQEEI",
    "b3BlbnNzaC1rZXktdjE",
];
const ARMOUR: &str = "PRIVATE KEY";
const PUTTY: &str = "Private-Lines:";
/// The most that may stand between two lines of a body: a file's name, a line number, or encryption headers.
const GAP: usize = 300;
/// The most of a key that may come before the place where it is recognised.
const EARLIER: usize = 8192;

#[derive(Default)]
pub struct Reader {
    /// The end of the last key.
    done: usize,
}

impl Reader {
    /// Adds the lines of the key that is recognised at `at`, if there is one.
    pub fn read(&mut self, text: &str, at: usize, found: &mut Vec<Finding>) {
        let rest = after(text, at);
        if at < self.done {
            return;
        }
        match ANCHORS.into_iter().find(|anchor| rest.starts_with(anchor)) {
            None => {}
            Some(ARMOUR) => self.read_armoured(text, at, found),
            Some(PUTTY) => self.done = body_lines(text, at + PUTTY.len(), text.len(), GAP, found),
            Some(_) => self.read_bare(text, at, found),
        }
    }

    fn read_armoured(&mut self, text: &str, at: usize, found: &mut Vec<Finding>) {
        let line = before(text, at, 40).rsplit_once("----").map_or("", |(_, line)| line.trim_start());
        if line.starts_with("BEGIN ") {
            self.done = body_lines(text, at + ARMOUR.len(), text.len(), GAP, found);
        } else if line.starts_with("END ") && at > self.done + 64 {
            // The output starts part of the way through a key.
            let from = at - before(text, at, EARLIER.min(at - self.done)).len();
            let mut lines = Vec::new();
            if at - body_lines(text, from, at, usize::MAX, &mut lines) < GAP {
                found.extend(lines);
            }
            self.done = at;
        }
    }

    /// Adds the run of base64 around `at`, and the lines that it is wrapped over.
    fn read_bare(&mut self, text: &str, at: usize, found: &mut Vec<Finding>) {
        let earlier = before(text, at, EARLIER.min(at - self.done));
        let mut start = at - trailing_run(earlier, "+/").len();
        while let Some(above) = earlier.get(..start - (at - earlier.len())).and_then(|above| above.strip_suffix('\n')) {
            let line = trailing_run(above.trim_end_matches('\r'), "+/");
            if line.len() < 60 {
                break;
            }
            start = range_of(line, text).start;
        }
        let mut line = leading_run(after(text, start), "+/=");
        if line.len() < 60 {
            return;
        }
        loop {
            let range = range_of(line, text);
            self.done = range.end;
            found.push(Finding { range, kind: KIND });
            let Some(below) = after(text, self.done).trim_start_matches('\r').strip_prefix('\n') else { return };
            let next = leading_run(below, "+/=");
            let is_whole_line = after(below, next.len()).chars().next().is_none_or(char::is_control);
            let is_wrapped = (60..=76).contains(&line.len()) && !line.ends_with('=');
            if !is_wrapped || !is_whole_line || next.is_empty() || !next.len().is_multiple_of(4) {
                return;
            }
            line = next;
        }
    }
}

/// Adds the runs of base64 from `at` on, and returns where the last one ends.
fn body_lines(text: &str, mut at: usize, limit: usize, gap: usize, found: &mut Vec<Finding>) -> usize {
    let (mut last_end, mut short) = (at, None);
    let first = found.len();
    while let Some(rest) = text.get(at..limit).filter(|rest| !rest.is_empty() && at - last_end < gap) {
        if rest.starts_with("-----END") || rest.starts_with("-----BEGIN") {
            found.extend(short.take().filter(|_| found.len() > first));
            if gap != usize::MAX {
                break;
            }
        }
        let run = leading_run(rest, "/+=");
        let finding = Finding { range: at..at + run.len(), kind: KIND };
        let is_mixed =
            run.bytes().any(|byte| byte.is_ascii_uppercase()) && run.bytes().any(|byte| !byte.is_ascii_uppercase());
        if run.len() >= 40 && is_mixed {
            last_end = finding.range.end;
            found.push(finding);
            short = None;
        } else if run.len() >= 4
            && (short.is_none() || run.len().is_multiple_of(4) && is_mixed)
            && (is_mixed || run.ends_with('='))
        {
            short = Some(finding);
        }
        at += if rest.starts_with("\\n") || rest.starts_with("\\r") {
            2
        } else {
            run.len().max(rest.chars().next().map_or(1, char::len_utf8))
        };
    }
    last_end
}
