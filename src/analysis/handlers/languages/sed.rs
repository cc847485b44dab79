//! sed scripts, as GNU sed reads them.

use super::{Action, Script, bracket_length};

/// Commands with no argument, which only move text between the input, the spaces and the output.
const PLAIN_COMMANDS: &str = "=dDgGhHnNpPxzF{}";
/// Regexes that take in a whole value, from the first `=` to the end of the line.
const VALUES: [&str; 4] = ["=.*", "=.+", "=.\\+", "=..*"];

struct Reader<'t> {
    rest: &'t str,
    script: Script,
    /// Every line has had its value cut out by now.
    is_cut: bool,
}

/// Reads a script. `quiet` says whether lines are printed only on request.
pub fn read(text: &str, quiet: bool) -> Script {
    let script = Script { understood: true, shows_only_names: true, ..Script::default() };
    let mut reader = Reader { rest: text, script, is_cut: false };
    loop {
        reader.skip(|next| next.is_ascii_whitespace() || next == ';');
        if reader.rest.is_empty() {
            reader.script.shows_only_names &= reader.is_cut || quiet;
            return reader.script;
        }
        if reader.command().is_none() {
            reader.script.understood = false;
        }
    }
}

impl<'t> Reader<'t> {
    fn take(&mut self) -> Option<char> {
        let mut characters = self.rest.chars();
        let next = characters.next();
        self.rest = characters.as_str();
        next
    }

    fn skip(&mut self, wanted: impl Fn(char) -> bool) -> &'t str {
        let (skipped, rest) = self.rest.split_at(self.rest.len() - self.rest.trim_start_matches(wanted).len());
        self.rest = rest;
        skipped
    }

    fn line(&mut self) -> String {
        self.skip(|next| next != '\n').trim_start().to_owned()
    }

    /// Reads one command with its addresses. It always takes at least one character.
    fn command(&mut self) -> Option<()> {
        let is_addressed = self.addresses()?;
        match self.take()? {
            '#' => drop(self.line()),
            'd' => {}
            's' => self.substitution(is_addressed)?,
            'y' => {
                let delimiter = self.delimiter()?;
                self.up_to(delimiter, false)?;
                self.up_to(delimiter, false)?;
                self.script.shows_only_names &= self.is_cut;
            }
            'r' | 'R' => self.act(Action::Read),
            'w' | 'W' => self.act(Action::Write),
            'e' => self.act(|code| if code.is_empty() { Action::RunData } else { Action::Run(code) }),
            other => {
                self.script.shows_only_names &= self.is_cut;
                self.plain_command(other)?;
            }
        }
        Some(())
    }

    fn plain_command(&mut self, command: char) -> Option<()> {
        match command {
            'a' | 'i' | 'c' => {
                self.skip(|next| next == ' ');
                // The text runs to the first newline that is not escaped, or to the end.
                let start = self.rest;
                let text = self.up_to('\n', false).unwrap_or(start);
                self.script.adds.push(unescaped(text).trim_start().into());
            }
            ':' | 'b' | 't' | 'T' => {
                self.skip(|next| next == ' ');
                let label = self.skip(|next| !next.is_ascii_whitespace() && next != ';');
                // Versions disagree on whether `}` or `#` ends a label.
                label
                    .trim_end_matches('}')
                    .chars()
                    .all(|next| next.is_ascii_alphanumeric() || next == '_')
                    .then_some(())?;
            }
            'q' | 'Q' | 'l' => drop(self.skip(|next| next.is_ascii_digit() || next == ' ')),
            _ => PLAIN_COMMANDS.contains(command).then_some(())?,
        }
        self.script.shows_only_names &= !"nNgGxDbtT".contains(command);
        Some(())
    }

    fn act(&mut self, action: impl FnOnce(String) -> Action) {
        let argument = self.line();
        self.script.actions.push(action(argument));
    }

    /// Passes the addresses and any `!`, and says whether there were any.
    fn addresses(&mut self) -> Option<bool> {
        let length = self.rest.len();
        loop {
            self.skip(|next| next.is_ascii_digit() || "$,~+! \t".contains(next));
            if !self.rest.starts_with(['/', '\\']) {
                return Some(self.rest.len() < length);
            }
            let delimiter = if self.take()? == '/' { '/' } else { self.delimiter()? };
            self.up_to(delimiter, true)?;
            self.skip(|next| next == 'I' || next == 'M');
        }
    }

    fn delimiter(&mut self) -> Option<char> {
        self.take().filter(|delimiter| delimiter.is_ascii() && !"\\\n[]".contains(*delimiter))
    }

    fn substitution(&mut self, is_addressed: bool) -> Option<()> {
        let delimiter = self.delimiter()?;
        let (regex, replacement) = (self.up_to(delimiter, true)?, self.up_to(delimiter, false)?);
        let flags = self.skip(|flag| "gpiImMe ".contains(flag) || flag.is_ascii_digit());
        if flags.contains('e') {
            self.script.actions.push(Action::RunData);
        }
        self.script.removes.push(unescaped(regex).into());
        self.script.adds.push(unescaped(replacement).into());
        let cuts = cuts_value(regex, replacement) && flags.chars().all(|flag| "gp ".contains(flag));
        // Before the values are cut out, any other change might move one out of reach.
        self.script.shows_only_names &= cuts || self.is_cut;
        self.is_cut |= cuts && !is_addressed;
        Some(())
    }

    /// The text up to an unescaped delimiter, which is passed. In a regex, a bracket hides it.
    fn up_to(&mut self, delimiter: char, is_regex: bool) -> Option<&'t str> {
        let start = self.rest;
        loop {
            let here = self.rest;
            match self.take()? {
                next if next == delimiter => return start.get(..start.len() - here.len()),
                '\\' => drop(self.take()),
                '[' if is_regex => {
                    let Some(length) = bracket_length(here) else {
                        self.line();
                        return None;
                    };
                    let (bracket, rest) = here.split_at_checked(length)?;
                    // Versions disagree on a backslash in a bracket.
                    self.script.understood &= !(bracket.contains(delimiter) && bracket.contains('\\'));
                    self.rest = rest;
                }
                _ => {}
            }
        }
    }
}

fn unescaped(text: &str) -> String {
    text.replace("\\n", "\n").replace('\\', "")
}

/// Whether replacing `regex` leaves nothing of the value in a `NAME=value` line.
fn cuts_value(regex: &str, replacement: &str) -> bool {
    let regex = regex.trim_end_matches('$').replace("\\(", "(").replace("\\)", ")");
    let name_group =
        ["([^=]*)", "([^=]+)", "([^=]\\+)"].iter().find_map(|group| regex.trim_start_matches('^').strip_prefix(group));
    let (value, replacement) = match name_group {
        Some(value) => (value, replacement.replace("\\1", "")),
        None => (regex.as_str(), replacement.to_owned()),
    };
    VALUES.contains(&value) && !replacement.contains(['&', '\\'])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn actions_are_found_past_brackets_and_labels() {
        let write = [Action::Write("X".to_owned())];
        for text in ["s/[[:alpha:]/]/x/w X", ":a;b a w X", "\\,a,I!{s|[]|]|b|2 w X", "a one\\\ntwo\nw X"] {
            assert_eq!(read(text, false).actions, write, "{text}");
        }
        let harmless = read("/a/,+2{s/w x/[/g;y/ab/e;/};$!N;10q", false);
        assert!(harmless.understood && harmless.actions.is_empty());
        assert!(["v", "s/a", "s/[/a/b", "k"].iter().all(|text| !read(text, false).understood));
    }

    #[test]
    fn values_are_hidden_only_if_every_line_loses_its_own() {
        for text in ["s/=.*/=x/", "/^#/d;s|=.+$||g", "s/^\\([^=]*\\)=.*/\\1/", "s/=.*//;s/a/b/"] {
            assert!(read(text, false).shows_only_names, "{text}");
        }
        assert!(read("/KEY/s/=.*$/=<set>/p", true).shows_only_names);
        for text in ["s/=.*/&/", "/KEY/s/=.*//", "p;s/=.*//", "s/=/:/;s/=.*//", "s/=.*//2", "s/=.*//;n", ""] {
            assert!(!read(text, false).shows_only_names, "{text}");
        }
    }
}
