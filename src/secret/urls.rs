//! Passwords in URLs, and in the connection strings of Go's MySQL driver.

use super::labelled::KIND;
use super::value::{is_common, is_placeholder, looks_generated};
use super::{Doubt, Finding, after, before, head, range_of, trailing_run};

pub const ANCHORS: [&str; 2] = ["://", "@tcp("];
/// Bytes in a user's name, password and host together.
const LONGEST: usize = 2048;
/// Schemes whose users often leave a `/` or a `?` in the password unescaped.
const DATABASES: [&str; 7] = ["postgres", "mysql", "mariadb", "mongodb", "redis", "amqp", "mssql"];

/// Adds the password of the URL that has its `://` at `at`, if there is one.
pub fn read(text: &str, at: usize, doubt: Doubt, found: &mut Vec<Finding>) {
    let rest = after(text, at);
    let password = if let Some(rest) = rest.strip_prefix("://") {
        in_url(trailing_run(before(text, at, 24), "+"), head(rest, LONGEST), doubt)
    } else if rest.starts_with("@tcp(") {
        before(text, at, 200).rsplit(ends_url).next().and_then(|login| in_login(login, doubt))
    } else {
        None
    };
    found.extend(password.map(|password| Finding { range: range_of(password, text), kind: KIND }));
}

fn ends_url(next: char) -> bool {
    next.is_whitespace() || matches!(next, '"' | '\'' | '`' | '<' | '>' | '\\' | ',')
}

fn in_url<'t>(scheme: &str, rest: &'t str, doubt: Doubt) -> Option<&'t str> {
    let authority = rest.split(|next| ends_url(next) || next == '/' || next == '?').next()?;
    let has_port = authority.rsplit_once(':').is_none_or(|(_, port)| port.bytes().all(|byte| byte.is_ascii_digit()));
    let is_cut_short = !has_port && !authority.contains('@') && DATABASES.iter().any(|name| scheme.starts_with(name));
    let authority = if is_cut_short { rest.split(ends_url).next()? } else { authority };
    let (login, host) = authority.rsplit_once('@')?;
    if host.is_empty() {
        return None;
    }
    // A token may take the place of the user's name. The one in a Sentry address is public.
    let user = login.split(':').next()?;
    let is_token = user.len() >= 24 && looks_generated(user) && !is_placeholder(user) && !host.contains("sentry");
    if is_token { Some(login) } else { in_login(login, doubt) }
}

/// The password in `user:password`.
pub fn in_login(login: &str, doubt: Doubt) -> Option<&str> {
    let (user, password) = login.split_once(':')?;
    let is_telling = doubt == Doubt::Masks || (password.len() >= 6 && password != user && !is_common(password));
    let is_literal = !password.is_empty() && !is_placeholder(password) && !password.contains(['{', '}']);
    (is_telling && is_literal).then_some(password)
}
