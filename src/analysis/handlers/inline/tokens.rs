//! Splitting a program into names, strings and punctuation, so that strings and comments are not taken for code.

use crate::catalog::Language;
use crate::syntax::UNKNOWN;
use crate::syntax::bash::unescape;

/// What stands for the home directory where it is interpolated, quotes aside.
const HOME: [&str; 8] = [
    "HOME",
    "process.env.HOME",
    "os.homedir()",
    "Dir.home",
    "ENV[HOME]",
    "Path.home()",
    "os.environ[HOME]",
    "os.getenv(HOME)",
];

#[derive(Debug, PartialEq, Eq)]
pub enum Token<'c> {
    Word(&'c str),
    /// A string's value, with anything interpolated but the home directory left unknown.
    Text(String),
    /// A command in backticks, `qx()` or `%x()`, or after Bun's and zx's `$`.
    Shell(String),
    Mark(char),
}

impl Token<'_> {
    /// A word, or a string as the name of a module: `node:fs/promises` is `promises`.
    pub fn name(&self) -> Option<&str> {
        match self {
            Self::Word(word) => Some(word),
            Self::Text(text) => text.rsplit([':', '/']).next(),
            _ => None,
        }
    }

    pub fn nesting(&self) -> i32 {
        match self {
            Self::Mark('(' | '[' | '{') => 1,
            Self::Mark(')' | ']' | '}') => -1,
            _ => 0,
        }
    }
}

fn is_word(next: char) -> bool {
    next.is_alphanumeric() || matches!(next, '_' | '$' | UNKNOWN)
}

pub fn scan(code: &str, language: Language) -> Vec<Token<'_>> {
    let comment = if language == Language::JavaScript { "//" } else { "#" };
    let (mut tokens, mut rest, mut spaced) = (Vec::new(), code, true);
    while let Some(next) = rest.chars().next() {
        let word = rest.split(|next| !is_word(next)).next().unwrap_or_default();
        let after_word = rest.get(word.len()..).unwrap_or_default();
        let prefix = match language {
            Language::Python => word.len() <= 2 && word.chars().all(|letter| "rbfRBF".contains(letter)),
            Language::JavaScript => word == "$" && after_word.starts_with('`'),
            _ => false,
        };
        let quoting = match (language, word, tokens.last()) {
            (Language::Perl, "qx", _) | (Language::Ruby, "x", Some(Token::Mark('%'))) => Some(true),
            (Language::Perl, "q" | "qq", _) => Some(false),
            _ => None,
        };
        let (token, after) = if let Some((runs, closer)) = quoting.zip(after_word.chars().next().and_then(partner)) {
            let (text, after) = up_to(after_word.get(1..).unwrap_or_default(), closer, true);
            (Some(if runs { Token::Shell(text.to_owned()) } else { Token::Text(text.to_owned()) }), after)
        } else if after_word.starts_with(['"', '\'', '`']) && (word.is_empty() || prefix) {
            string(after_word, word, language)
        } else if !word.is_empty() {
            (Some(Token::Word(word)), after_word)
        } else if rest.starts_with(comment) && (spaced || language == Language::Python) {
            (None, rest.trim_start_matches(|next| next != '\n'))
        } else if language == Language::JavaScript && rest.starts_with("/*") {
            (None, rest.split_once("*/").map_or("", |(_, after)| after))
        } else {
            (
                (next == '\n' || !next.is_whitespace()).then_some(Token::Mark(next)),
                rest.get(next.len_utf8()..).unwrap_or_default(),
            )
        };
        tokens.extend(token);
        (rest, spaced) = (after, next.is_whitespace() || next == ';');
    }
    tokens
}

fn partner(opener: char) -> Option<&'static str> {
    [('(', ")"), ('{', "}"), ('[', "]"), ('/', "/")].into_iter().find(|pair| pair.0 == opener).map(|pair| pair.1)
}

/// The text before an unescaped `closer`, and what follows it. A stray quote, as in a regex, costs one line at most.
fn up_to<'c>(text: &'c str, closer: &str, multiline: bool) -> (&'c str, &'c str) {
    let mut characters = text.char_indices();
    while let Some((at, next)) = characters.next() {
        let (inside, rest) = text.split_at_checked(at).unwrap_or_default();
        match (next, rest.strip_prefix(closer)) {
            (_, Some(after)) => return (inside, after),
            ('\n', _) if !multiline => return (inside, rest),
            ('\\', _) => drop(characters.next()),
            _ => {}
        }
    }
    (text, "")
}

fn string<'c>(text: &'c str, prefix: &str, language: Language) -> (Option<Token<'c>>, &'c str) {
    let triple = language == Language::Python && (text.starts_with("'''") || text.starts_with("\"\"\""));
    let (quote, rest) = text.split_at_checked(if triple { 3 } else { 1 }).unwrap_or_default();
    let (inside, after) = up_to(rest, quote, triple || quote == "`");
    let opener = match (language, quote) {
        (Language::Python, _) if prefix.contains(['f', 'F']) => Some("{"),
        (Language::JavaScript, "`") => Some("${"),
        (Language::Ruby, "\"" | "`") => Some("#{"),
        (Language::Perl, "\"" | "`") => Some("$ENV{"),
        _ => None,
    };
    let raw = prefix.contains(['r', 'R']) || !inside.contains('\\');
    let mut value = if raw { inside.to_owned() } else { unescape(inside) };
    if let Some(opener) = opener {
        let mut pieces = value.split(opener);
        let mut filled = pieces.next().unwrap_or_default().to_owned();
        for (expression, rest) in pieces.map(|piece| piece.split_once('}').unwrap_or_default()) {
            filled.push(if HOME.contains(&expression.replace(['"', '\''], "").as_str()) { '~' } else { UNKNOWN });
            filled.push_str(rest);
        }
        value = filled;
    }
    let runs = quote == "`" && (prefix == "$" || matches!(language, Language::Perl | Language::Ruby | Language::Php));
    (Some(if runs { Token::Shell(value) } else { Token::Text(value) }), after)
}
