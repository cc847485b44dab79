//! Credentials that can be told by their shape.

use memchr::memmem;

use super::{Finding, is_common, is_placeholder};

/// Start, kind, the characters besides letters and digits that may follow, and how many at least.
const TOKENS: [(&str, &str, &str, usize); 50] = [
    ("AGE-SECRET-KEY-1", "private-key", "", 58),
    ("AIza", "google-key", "-_", 35),
    ("AKIA", "aws-key", "", 16),
    ("ASIA", "aws-key", "", 16),
    ("ATATT3", "atlassian-token", "-_=", 100),
    ("GOCSPX-", "google-key", "-_", 24),
    ("SG.", "sendgrid-key", "-_.", 60),
    ("dapi", "databricks-token", "", 32),
    ("dckr_pat_", "docker-token", "-_", 24),
    ("discord.com/api/webhooks/", "discord-webhook", "-_/", 70),
    ("dop_v1_", "digitalocean-token", "", 64),
    ("eyJ", "jwt", "-_.", 60),
    ("gho_", "github-token", "", 30),
    ("ghp_", "github-token", "", 30),
    ("ghr_", "github-token", "", 30),
    ("ghs_", "github-token", "", 30),
    ("ghu_", "github-token", "", 30),
    ("github_pat_", "github-token", "_", 50),
    ("glpat-", "gitlab-token", "-_", 20),
    ("gsk_", "groq-key", "", 48),
    ("hf_", "huggingface-token", "", 34),
    ("hooks.slack.com/services/", "slack-webhook", "/", 40),
    ("hvs.", "vault-token", "-_", 24),
    ("lin_api_", "linear-key", "", 40),
    ("npm_", "npm-token", "", 36),
    ("ntn_", "notion-token", "", 40),
    ("pplx-", "perplexity-key", "", 40),
    ("pypi-AgE", "pypi-token", "-_", 50),
    ("r8_", "replicate-token", "", 37),
    ("rk_live_", "stripe-key", "", 20),
    ("sb_secret_", "supabase-key", "-_", 24),
    ("sbp_", "supabase-key", "", 40),
    ("shpat_", "shopify-token", "", 32),
    ("sk-", "api-key", "", 32),
    ("sk-admin-", "openai-key", "-_", 32),
    ("sk-ant-", "anthropic-key", "-_", 24),
    ("sk-or-v1-", "openrouter-key", "", 48),
    ("sk-proj-", "openai-key", "-_", 32),
    ("sk-svcacct-", "openai-key", "-_", 32),
    ("sk_live_", "stripe-key", "", 20),
    ("sk_test_", "stripe-key", "", 24),
    ("sntrys_", "sentry-token", "+/=_", 60),
    ("tskey-", "tailscale-key", "-", 36),
    ("whsec_", "stripe-key", "", 24),
    ("xai-", "xai-key", "", 60),
    ("xapp-", "slack-token", "-", 24),
    ("xoxa-", "slack-token", "-", 20),
    ("xoxb-", "slack-token", "-", 20),
    ("xoxp-", "slack-token", "-", 20),
    ("ya29.", "google-token", "-_.", 40),
];

/// The signature of the sample token that most JWT documentation shows.
const SAMPLE_JWT: &str = "SflKxwRJSMeKKF2QT4fwpMeJf36POk6yJV_adQssw5c";

/// For each first byte, a mask of the second bytes that some token has, so that nearly every place is passed over at once.
#[allow(clippy::indexing_slicing, reason = "evaluated at compile time")]
const STARTS: [u64; 256] = {
    let (mut starts, mut row) = ([0; 256], 0);
    while row < TOKENS.len() {
        let start = TOKENS[row].0.as_bytes();
        starts[start[0] as usize] |= 1 << (start[1] & 63);
        row += 1;
    }
    starts
};

fn run_of<'t>(text: &'t str, others: &str) -> &'t str {
    let length =
        text.bytes().take_while(|byte| byte.is_ascii_alphanumeric() || others.as_bytes().contains(byte)).count();
    text.get(..length).unwrap_or_default()
}

pub fn tokens(text: &str) -> Vec<Finding> {
    let bytes = text.as_bytes();
    let (mut found, mut done) = (Vec::new(), 0);
    for (at, pair) in bytes.windows(2).enumerate() {
        let [first, second] = pair else { continue };
        if STARTS.get(usize::from(*first)).is_none_or(|seconds| seconds >> (second & 63) & 1 == 0) || at < done {
            continue;
        }
        // A token starts a word, unless what comes before is an escape such as `\n` or the end of a colour code.
        let before = bytes.get(..at).unwrap_or_default();
        let inside_word = matches!(before, [.., last] if last.is_ascii_alphanumeric())
            && !matches!(
                before,
                [.., b'\\', _]
                    | [.., b'[' | b';', b'0'..=b'9', b'm']
                    | [.., b'[' | b';', _, b'0'..=b'9', b'm']
                    | [.., b'[', b'K' | b'm']
            );
        let Some(rest) = text.get(at..).filter(|_| !inside_word) else { continue };
        for (start, kind, others, least) in TOKENS.iter().filter(|row| rest.starts_with(row.0)) {
            let body = run_of(rest.get(start.len()..).unwrap_or_default(), others).trim_end_matches('.');
            let end = at + start.len() + body.len();
            if body.len() >= *least && is_real(kind, body) {
                found.push(Finding { range: at..end, kind });
            }
            done = if body.len() >= *least { done.max(end) } else { done };
        }
    }
    found.extend(aws_secrets(text));
    found
}

fn is_real(kind: &str, body: &str) -> bool {
    let shaped = match kind {
        "aws-key" => body.len() == 16 && !body.bytes().any(|byte| byte.is_ascii_lowercase()),
        "google-key" => body.len() < 48,
        "jwt" => body.matches('.').count() == 2 && body.contains(".eyJ") && !body.ends_with(SAMPLE_JWT),
        // Otherwise it is a long name, such as `sk-ant-api-key-goes-here`.
        _ => body.bytes().any(|byte| byte.is_ascii_digit() || byte.is_ascii_uppercase()) || !body.contains(['-', '_']),
    };
    shaped && !is_placeholder(body)
}

/// The secret half of an AWS key has no shape but its length, so its name must come before it.
fn aws_secrets(text: &str) -> impl Iterator<Item = Finding> {
    let names = ["secret_access_key", "SECRET_ACCESS_KEY", "SecretAccessKey"];
    let ends = names.into_iter().flat_map(|name| memmem::find_iter(text.as_bytes(), name).map(|at| at + name.len()));
    ends.filter_map(|end| {
        let rest = text.get(end..)?.trim_start_matches([' ', '=', ':', '"', '\'', '\\']);
        let (start, value) = (text.len() - rest.len(), run_of(rest, "/+"));
        (value.len() == 40 && !is_placeholder(value)).then_some(Finding { range: start..start + 40, kind: "aws-key" })
    })
}

/// Each line of a key's body is a finding of its own, so that line numbers and any prefixes stay.
pub fn private_keys(text: &str) -> Vec<Finding> {
    /// The most that may stand between two lines of a body: a file's name, a line number, or encryption headers.
    const GAP: usize = 300;
    let (mut found, mut done) = (Vec::new(), 0);
    for start in memmem::find_iter(text.as_bytes(), "PRIVATE KEY") {
        let before = text.as_bytes().get(start.saturating_sub(40)..start).unwrap_or_default();
        let line = memmem::rfind(before, b"-----").and_then(|dashes| before.get(dashes + 5..)).unwrap_or_default();
        if start < done {
            continue;
        }
        let is_end = line.starts_with(b"END ");
        if line.starts_with(b"BEGIN ") {
            done = body_lines(text, start + "PRIVATE KEY".len(), text.len(), GAP, &mut found);
        } else if is_end && start > done + 64 {
            // The output starts part of the way through a key.
            let from =
                (start.saturating_sub(4096).max(done)..start).find(|at| text.is_char_boundary(*at)).unwrap_or(start);
            let mut lines = Vec::new();
            let end = body_lines(text, from, start, usize::MAX, &mut lines);
            found.extend(lines.into_iter().filter(|_| start - end < GAP));
            done = start;
        }
    }
    found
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
        let run = run_of(rest, "/+=");
        let finding = Finding { range: at..at + run.len(), kind: "private-key" };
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

pub fn url_passwords(text: &str) -> impl Iterator<Item = Finding> {
    memmem::find_iter(text.as_bytes(), "://").filter_map(|at| {
        let rest = text.get(at + 3..)?;
        let authority = rest.split(|next: char| next.is_whitespace() || "/?\"'`<>\\,".contains(next)).next()?;
        let (user, password) = authority.rsplit_once('@').filter(|(_, host)| !host.is_empty())?.0.split_once(':')?;
        let start = at + 3 + user.len() + 1;
        let is_real = password.len() >= 6
            && password != user
            && !is_common(password)
            && !is_placeholder(password)
            && !password.contains(['{', '}']);
        is_real.then_some(Finding { range: start..start + password.len(), kind: "password" })
    })
}

#[test]
fn every_format_is_found_whole_from_its_least_length() {
    for (start, kind, _, least) in TOKENS.into_iter().filter(|row| row.1 != "jwt") {
        let text =
            |length: usize| format!("got {start}{}, then", "K7Q2".chars().cycle().take(length).collect::<String>());
        assert_eq!(tokens(&text(least)), [Finding { range: 4..4 + start.len() + least, kind }]);
        assert_eq!(tokens(&text(least - 1)), []);
    }
}
