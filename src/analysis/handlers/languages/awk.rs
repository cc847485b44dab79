//! awk programs: split into tokens, which are then checked one by one.

use std::collections::{BTreeMap, BTreeSet};

use super::{Action, Script, bracket_length};
use crate::syntax::UNKNOWN;
use crate::syntax::bash::unescape;

/// Words that an expression follows, so that a `/` after one starts a regex.
const KEYWORDS: &str = "BEGIN END if else while for do in print printf return delete next nextfile exit break continue \
    function func case switch default";
/// Those that are variables to other versions of awk.
const GAWK_KEYWORDS: &str = "case switch default func";
/// Built-in functions that only compute.
const FUNCTIONS: &str = "length substr index split sub gsub gensub match sprintf tolower toupper int sqrt exp log sin \
    cos atan2 rand srand asort asorti strtonum strftime systime mktime and or xor fflush close patsplit isarray \
    typeof";
/// Built-in names that reach files, programs or the environment.
const REACHING: &str = "system getline ENVIRON ARGV ARGC ARGIND SYMTAB FUNCTAB PROCINFO TEXTDOMAIN extension \
    bindtextdomain dcgettext dcngettext";

#[derive(Clone, Debug, PartialEq, Eq)]
enum Token<'t> {
    Name(&'t str),
    Number(&'t str),
    Text(String),
    Regex,
    /// An operator, a bracket or a newline.
    Mark(&'t str),
}

fn is_among(words: &str, name: &str) -> bool {
    words.split_ascii_whitespace().any(|word| word == name)
}

/// Whether setting a variable of this name changes no more than how text is split and printed.
pub fn is_harmless_name(name: &str) -> bool {
    !is_among(REACHING, name.rsplit(':').next().unwrap_or(name))
}

impl Token<'_> {
    fn ends_operand(&self) -> bool {
        match self {
            Self::Name(name) => !is_among(KEYWORDS, name),
            Self::Mark(mark) => matches!(*mark, ")" | "]" | "++" | "--"),
            _ => true,
        }
    }
}

#[derive(Default)]
struct Scanner<'t> {
    tokens: Vec<Token<'t>>,
    /// Versions of awk may split the text differently.
    is_doubtful: bool,
    /// For each open `(`, whether it holds the head of an `if`, `while` or `for`.
    heads: Vec<bool>,
    after_head: bool,
}

impl<'t> Scanner<'t> {
    /// Returns `None` at text that is not awk's.
    fn scan(&mut self, mut rest: &'t str) -> Option<()> {
        while let Some(next) = rest.chars().next() {
            let span = |wanted: fn(char) -> bool| rest.len() - rest.trim_start_matches(wanted).len();
            let (token, length) = match next {
                ' ' | '\t' => (None, 1),
                '\\' if rest.starts_with("\\\n") => {
                    // Some versions join the words on either side.
                    self.is_doubtful |= !rest.get(2..)?.starts_with([' ', '\t']);
                    (None, 2)
                }
                '#' => (None, span(|next| next != '\n')),
                '"' => {
                    let length = self.quoted_length(rest, '"')?;
                    (Some(Token::Text(unescape(rest.get(1..length - 1)?))), length)
                }
                '/' if self.starts_regex() => (Some(Token::Regex), self.quoted_length(rest, '/')?),
                '0'..='9' | '.' => {
                    let length = span(|next| next.is_ascii_digit() || next == '.');
                    let letters =
                        rest.get(length..)?.trim_start_matches(|next: char| next.is_ascii_digit() || next == 'e');
                    self.is_doubtful |= letters.starts_with(|next: char| next.is_ascii_alphabetic() || next == '_');
                    (Some(Token::Number(rest.get(..length)?)), length)
                }
                _ if next.is_ascii_alphabetic() || next == '_' || next == UNKNOWN => {
                    let length = span(|next| next.is_ascii_alphanumeric() || next == '_' || next == UNKNOWN);
                    (Some(Token::Name(rest.get(..length)?)), length)
                }
                _ => {
                    let is_pair =
                        ["||", "&&", "++", "--", ">>", "==", "!=", "|&"].iter().any(|pair| rest.starts_with(pair));
                    self.is_doubtful |= !"\n{}()[];,+-*/%^!<>=~?:$|&".contains(next) || rest.starts_with("::");
                    let length = if is_pair { 2 } else { next.len_utf8() };
                    (Some(Token::Mark(rest.get(..length)?)), length)
                }
            };
            rest = rest.get(length..)?;
            if let Some(token) = token {
                self.push(token);
            }
        }
        Some(())
    }

    fn push(&mut self, token: Token<'t>) {
        if token == Token::Mark("(") {
            self.heads.push(matches!(self.tokens.last(), Some(Token::Name("if" | "while" | "for"))));
        }
        self.after_head = token == Token::Mark(")") && self.heads.pop().unwrap_or(true);
        self.tokens.push(token);
    }

    fn starts_regex(&mut self) -> bool {
        let Some(last) = self.tokens.last() else { return true };
        self.is_doubtful |= self.after_head
            || matches!(last, Token::Regex | Token::Mark("++" | "--" | "$"))
            || matches!(last, Token::Name(name) if is_among(FUNCTIONS, name) || is_among(GAWK_KEYWORDS, name));
        self.after_head || !last.ends_operand()
    }

    /// The length of the string or regex that `text` starts with.
    fn quoted_length(&mut self, text: &str, quote: char) -> Option<usize> {
        let mut rest = text.get(1..)?;
        loop {
            let mut characters = rest.chars();
            match characters.next()? {
                next if next == quote => return Some(text.len() - characters.as_str().len()),
                '\n' => return None,
                '\\' => drop(characters.next()),
                '[' if quote == '/' => {
                    let (bracket, after) = rest.split_at_checked(bracket_length(rest)?)?;
                    // Versions disagree on whether a bracket hides a slash, and on `\]`.
                    self.is_doubtful |= bracket.contains('/') || bracket.ends_with("\\]");
                    characters = after.chars();
                }
                _ => {}
            }
            rest = characters.as_str();
        }
    }
}

/// Reads a program. `splits_at_equals` says whether fields are separated by `=`.
pub fn read(text: &str, splits_at_equals: bool) -> Script {
    let mut scanner = Scanner::default();
    let understood = scanner.scan(text).is_some() && !scanner.is_doubtful;
    let tokens = scanner.tokens.as_slice();
    let shows_only_names = splits_at_equals && uses_only_names(tokens);
    let understood = understood && is_harmless(tokens);
    let adds =
        tokens.iter().filter_map(|token| if let Token::Text(text) = token { Some(text.as_str().into()) } else { None });
    Script { actions: actions(tokens), understood, shows_only_names, adds: adds.collect(), removes: Vec::new() }
}

fn is_harmless(tokens: &[Token]) -> bool {
    let definitions = tokens.windows(2).filter_map(|pair| match pair {
        [Token::Name("function"), Token::Name(name)] => Some(*name),
        _ => None,
    });
    let defined: BTreeSet<&str> = definitions.collect();
    (0..tokens.len()).all(|at| match tokens.get(at..).unwrap_or_default() {
        [Token::Name(name), ..] if !is_harmless_name(name) => false,
        // A variable may stand before a bracket too; no built-in function has so short a name.
        [Token::Name(name), Token::Mark("("), ..] => {
            is_among(KEYWORDS, name) || is_among(FUNCTIONS, name) || name.len() < 3 || defined.contains(name)
        }
        [Token::Mark("|" | "|&" | "&"), ..] => false,
        _ => true,
    })
}

fn actions(tokens: &[Token]) -> Vec<Action> {
    let (mut actions, mut variables) = (Vec::new(), BTreeMap::new());
    // The depth of brackets, and that at which a `print` stands.
    let (mut depth, mut printing) = (0, None);
    for (at, token) in tokens.iter().enumerate() {
        let (before, after) = (tokens.get(..at).unwrap_or_default(), tokens.get(at + 1..).unwrap_or_default());
        let is_redirection = printing.is_some_and(|start| depth <= start);
        match (token, after) {
            (Token::Mark("(" | "["), _) => depth += 1,
            (Token::Mark(")" | "]"), _) => depth -= 1,
            (Token::Name("print" | "printf"), _) => printing = Some(depth),
            (Token::Mark(";" | "}"), _) => printing = None,
            (Token::Mark("\n"), _) if is_redirection && before.last().is_some_and(Token::ends_operand) => {
                printing = None
            }
            (Token::Mark(">"), _) if is_redirection => actions.push(Action::Write(text_of(after, &variables))),
            (Token::Mark(">>"), _) => actions.push(Action::Append(text_of(after, &variables))),
            (Token::Mark("|" | "|&"), [Token::Name("getline"), ..]) => {
                actions.push(Action::Run(text_of(before.get(at.saturating_sub(1)..).unwrap_or_default(), &variables)));
            }
            (Token::Mark("|" | "|&"), _) => actions.push(Action::Pipe(text_of(after, &variables))),
            (Token::Name("system"), _) => actions.push(Action::Run(text_of(after, &variables))),
            (Token::Name("getline"), [Token::Mark("<"), file @ ..] | [Token::Name(_), Token::Mark("<"), file @ ..]) => {
                actions.push(Action::Read(text_of(file, &variables)));
            }
            (Token::Name(name), [Token::Mark("="), value @ ..]) => {
                drop(variables.insert(*name, text_of(value, &variables)))
            }
            _ => {}
        }
    }
    actions
}

/// The string that the expression at the start of `tokens` makes, as far as it is made of literals.
fn text_of(tokens: &[Token], variables: &BTreeMap<&str, String>) -> String {
    let mut text = String::new();
    for token in tokens.iter().take(64) {
        match token {
            Token::Text(piece) => text.push_str(piece),
            Token::Name(name) if variables.get(name).is_some_and(|known| known.len() < 4096) => {
                text.extend(variables.get(name).map(String::as_str));
            }
            Token::Mark("(") => {}
            Token::Mark(mark) if *mark != "$" => break,
            _ if text.ends_with(UNKNOWN) => {}
            _ => text.push(UNKNOWN),
        }
    }
    text
}

/// Whether fields after the first are only measured or compared with nothing, and no whole line is printed.
fn uses_only_names(tokens: &[Token]) -> bool {
    use Token::{Mark, Name, Number};
    let mut depth = 0;
    let is_safe = |(at, token): (usize, &Token)| {
        let before = tokens.get(at.saturating_sub(2)..at).unwrap_or_default();
        match (token, tokens.get(at + 1..).unwrap_or_default()) {
            (Mark("{"), _) => depth += 1,
            (Mark("}"), _) => depth -= 1,
            // A pattern with no action prints the line, and so does `print` alone.
            (Mark(";" | "\n"), _) if depth == 0 => return matches!(before.last(), None | Some(Mark("}" | "\n"))),
            (Name("print" | "printf"), [] | [Mark(";" | "}" | "\n"), ..] | [Mark("("), Mark(")"), ..]) => return false,
            (Mark("$"), [Number("1"), ..]) => {}
            (Mark("$"), [Number(_), Mark("==" | "!="), Token::Text(other), ..]) => return other.is_empty(),
            (Mark("$"), [Number(_), Mark(")"), ..]) => return before == [Name("length"), Mark("(")],
            (Mark("$") | Name("FS" | "RS" | "FPAT" | "FIELDWIDTHS" | "sub" | "gsub" | "gensub" | "RT"), _) => {
                return false;
            }
            _ => {}
        }
        true
    };
    let last = tokens.iter().rfind(|token| **token != Mark("\n"));
    last == Some(&Mark("}")) && tokens.iter().enumerate().all(is_safe)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_redirection_is_told_from_a_comparison() {
        let write = [Action::Write("X".to_owned())];
        for text in [r#"{gsub(/"/,""); print > "X"}"#, "{print $1,\n$2 > \"X\"}", r#"{f="X"; print ($0 ~ /a{2}/) > f}"#]
        {
            assert_eq!(read(text, false).actions, write, "{text}");
        }
        for text in ["$1 > 2 {print ($2 > 1), a[$1 > 0]}", "/a|b/ {print $1\n x = $2 > 1} END {print n / 2, \"|\"}"] {
            let script = read(text, false);
            assert!(script.understood && script.actions.is_empty(), "{text}");
        }
    }

    #[test]
    fn doubtful_text_is_not_understood() {
        for text in
            ["{x = 1system(y)}", "{if (x) /a/}", "/[/]/", "@load \"x\"", "{print ENVIRON[1]}", "{novel(1)}", "\""]
        {
            assert!(!read(text, false).understood, "{text}");
        }
    }

    #[test]
    fn values_are_hidden_only_if_no_later_field_is_shown() {
        for text in ["{print $1}", "/^K/ {print $1, length($2)}", r#"{print $1, ($2 == "" ? "empty" : "set")}"#] {
            assert!(read(text, true).shows_only_names, "{text}");
        }
        for text in ["{print $2}", "{print}", "/K/", "1; {print $1}", "{print $NF}", "BEGIN {FS = 1} {print $1}"] {
            assert!(!read(text, true).shows_only_names, "{text}");
        }
    }
}
