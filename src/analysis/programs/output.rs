//! Programs whose output can be known, so that the usual substitutions resolve.

use std::rc::Rc;

use base64::Engine;

use super::Call;
use crate::analysis::analyzer::{Analyzer, Budget, Followed};
use crate::analysis::env::{Absence, Env, Outcome, Status};
use crate::host::git;
use crate::model::Standing;
use crate::model::{Filter, Found};
use crate::model::{Flow, Marks, Value};
use crate::model::{How, Target};
use crate::path;
use crate::syntax::UNKNOWN;
use crate::syntax::bash::unescape;

impl Call {
    fn prints_line(&mut self, line: Value) {
        self.outcome =
            Some(Outcome { status: Status::Succeeded, ..Outcome::new(line.with_text(format!("{}\n", line.text))) });
    }
}

/// Applies backslash escapes. A NUL that they make separates items, which a newline does as well.
fn escapes(text: &str) -> String {
    text.split(UNKNOWN).map(|piece| unescape(piece).replace('\0', "\n")).collect::<Vec<_>>().join("\0")
}

pub fn echo(_: &mut Analyzer, call: &mut Call) -> Followed<()> {
    let is_option = |word: &&Value| {
        word.text.strip_prefix('-').is_some_and(|rest| !rest.is_empty() && rest.bytes().all(|b| b"neE".contains(&b)))
    };
    let options: String = call.arguments.rest().iter().take_while(is_option).map(|word| word.text.as_str()).collect();
    let mut line = Value::joined(call.arguments.rest().iter().skip_while(is_option), " ");
    if options.contains('e') {
        line.text = escapes(&line.text.replace("\\0", "\\"));
    }
    line.text.extend((!options.contains('n')).then_some('\n'));
    call.outcome = Some(Outcome { status: Status::Succeeded, ..Outcome::new(line) });
    Ok(())
}

/// What `printf` makes of a format and its arguments. Widths are ignored.
pub fn formatted(this: &mut Analyzer, words: &[Value]) -> Followed<Value> {
    let Some((format, arguments)) = words.split_first() else {
        return Ok(Value::default());
    };
    let mut output = Value { flow: Flow::of_all(words), span: format.span, ..Value::default() };
    let mut arguments = arguments.iter().map(|argument| argument.text.as_str());
    loop {
        this.spend(Budget::Bytes, format.text.len())?;
        let before = arguments.len();
        let mut rest = format.text.as_str();
        while let Some((literal, directive)) = rest.split_once('%') {
            output.text.push_str(&escapes(literal));
            let mut after =
                directive.trim_start_matches(|next: char| "-+ #.".contains(next) || next.is_ascii_digit()).chars();
            match after.next() {
                Some('%') => output.text.push('%'),
                Some('b') => output.text.push_str(&escapes(arguments.next().unwrap_or_default())),
                Some('q') => output.text.push_str(&shell_words::quote(arguments.next().unwrap_or_default())),
                Some('c') => output.text.extend(arguments.next().and_then(|text| text.chars().next())),
                _ => output.text.push_str(arguments.next().unwrap_or_default()),
            }
            rest = after.as_str();
        }
        output.text.push_str(&escapes(rest));
        if arguments.len() == 0 || arguments.len() == before {
            return Ok(output);
        }
    }
}

pub fn printf(this: &mut Analyzer, call: &mut Call) -> Followed<()> {
    call.prints(formatted(this, &call.arguments.operands)?);
    Ok(())
}

pub fn cat(this: &mut Analyzer, call: &mut Call) -> Followed<()> {
    let data = call.data();
    // `"$(cat <<'EOF' ... )"` is only a way to quote.
    if call.arguments.words.len() == 1 && call.env.stdin.is_some() && data.is_known() {
        this.amend(Some(call.command), |command| command.standing = Standing::Transparent);
    }
    call.prints(if call.arguments.has("-n") { data.obscured() } else { data });
    Ok(())
}

pub fn tee(this: &mut Analyzer, call: &mut Call) -> Followed<()> {
    let data = call.data();
    let how = if call.arguments.has("-a") { How::Append } else { How::Overwrite };
    call.arguments.operands.iter().try_for_each(|file| this.write(how, file, &data, call.actor()))?;
    call.prints(data);
    Ok(())
}

pub fn decode_base64(text: &str) -> Option<Vec<u8>> {
    let compact: String = text.chars().filter(|next| !next.is_whitespace() && *next != '=').collect();
    base64::engine::general_purpose::STANDARD_NO_PAD.decode(compact).ok()
}

/// base64, and other programs that turn encoded text back with `-d`.
pub fn decoder(_: &mut Analyzer, call: &mut Call) -> Followed<()> {
    if call.arguments.has("-d") {
        let data = call.data();
        let plain = decode_base64(&data.text).filter(|bytes| call.name == "base64" && !bytes.contains(&0));
        let plain = plain.and_then(|bytes| String::from_utf8(bytes).ok());
        call.prints(plain.map_or_else(|| data.obscured(), |text| data.with_text(text)).marked(Marks::DECODED));
    }
    Ok(())
}

pub fn pwd(_: &mut Analyzer, call: &mut Call) -> Followed<()> {
    call.prints_line(Value::new(call.env.cwd.as_ref()));
    Ok(())
}

/// What `which` prints. The shell's `PATH` may not be ours, so only the base name is sure.
pub fn located(this: &Analyzer, names: &[Value], env: &Env) -> Outcome {
    let host = this.site.host;
    let folders = env.value("PATH", this.site).unwrap_or_default().text;
    let line = |name: &Value| {
        let own = host.binary().filter(|binary| path::name(binary).trim_end_matches(".exe") == name.text);
        let on_path = || {
            folders
                .split(':')
                .take(64)
                .map(|folder| path::join(folder, &name.text))
                .find(|file| host.kind(file).is_some())
        };
        let file = own.or_else(on_path).unwrap_or_else(|| path::join("/usr/bin", &name.text));
        name.with_text(format!("{file}\n")).marked(Marks::GUESSED)
    };
    Outcome::new(Value::joined(&names.iter().map(line).collect::<Vec<_>>(), ""))
}

pub fn which(this: &mut Analyzer, call: &mut Call) -> Followed<()> {
    call.outcome = Some(located(this, &call.arguments.operands, &call.env));
    Ok(())
}

/// What `-f FILE` and its kin say, so that `[ -f .env ] || cp .env.example .env` overwrites nothing.
pub fn absence(this: &Analyzer, words: &[Value], env: &Env) -> Option<Absence> {
    let (status, test, file) = match words {
        [test, file] => (Status::Failed, test, file),
        [not, test, file] if not.text == "!" => (Status::Succeeded, test, file),
        _ => return None,
    };
    let path = matches!(test.text.as_str(), "-e" | "-f" | "-s").then(|| this.absolute(&file.text, env));
    Some(Absence { status, path: this.existing_file(&path?)? })
}

pub fn test(this: &mut Analyzer, call: &mut Call) -> Followed<()> {
    let words = call.arguments.rest();
    let words = words.split_last().filter(|_| call.name == "[").map_or(words, |(_, words)| words);
    call.outcome = Some(Outcome { absence: absence(this, words, &call.env), ..Outcome::new(call.usual_output()) });
    Ok(())
}

/// A plain `ls` names the files that it is given, or what is in the current directory.
pub fn ls(this: &mut Analyzer, call: &mut Call) -> Followed<()> {
    let arguments = &call.arguments;
    let is_folder =
        |word: &Value| !arguments.has("-d") && this.is_directory(&this.absolute(&word.text, &call.env), &call.env);
    if arguments.has("-l") || arguments.has("-R") || arguments.operands.iter().any(is_folder) {
        return Ok(());
    }
    let filter = Filter {
        depth: Some(1),
        skips_hidden_at_top: !arguments.has("-a") && !arguments.has("-A"),
        ..Filter::default()
    };
    let here = Flow {
        found: vec![Rc::new(Found { root: call.env.cwd.to_string(), filter, folders: true })],
        ..Flow::default()
    };
    let listing =
        if arguments.operands.is_empty() { Value::unknown(here) } else { Value::joined(&arguments.operands, "\n") };
    call.prints(listing.with_text(format!("{}\n", listing.text)).marked(Marks::GUESSED | Marks::LISTED));
    Ok(())
}

/// dirname, basename, realpath and readlink.
pub fn path_part(this: &mut Analyzer, call: &mut Call) -> Followed<()> {
    let Some((word, others)) = call.arguments.operands.split_first() else { return Ok(()) };
    let trimmed = word.text.trim_end_matches('/');
    let text = match call.name.as_str() {
        _ if path::name(trimmed).contains(UNKNOWN) => None,
        "dirname" => {
            Some(path::parent(trimmed).unwrap_or(if word.text.starts_with('/') { "/" } else { "." }).to_owned())
        }
        "basename" => {
            Some(path::name(trimmed).trim_end_matches(others.first().map_or("/", |suffix| &suffix.text)).to_owned())
        }
        "readlink" if !["-f", "-e", "-m"].iter().any(|flag| call.arguments.has(flag)) => None,
        _ => Some(this.site.real(&this.absolute(&word.text, &call.env))),
    };
    let flow = Flow { found: Vec::new(), ..word.flow.clone() };
    call.prints_line(Value { flow, ..Value::new(text.unwrap_or(UNKNOWN.into())) });
    Ok(())
}

pub fn mktemp(this: &mut Analyzer, call: &mut Call) -> Followed<()> {
    let temp = call.arguments.value("-p").cloned().or_else(|| call.env.value("TMPDIR", this.site));
    let temp =
        temp.map(|directory| directory.text).filter(|text| !text.is_empty()).unwrap_or_else(|| "/tmp".to_owned());
    let in_temp = ["-t", "-p", "--tmpdir"].iter().any(|flag| call.arguments.has(flag));
    this.files.serial += 1;
    let file = match call.arguments.operands.first() {
        Some(template) if !in_temp => format!("{}{}", template.text, this.files.serial),
        _ => format!("{temp}/tmp.XXXXXXXX{}", this.files.serial),
    };
    let file = Value::guessed(file);
    this.touch(Target::new(How::Create), &file, call.actor())?;
    if call.arguments.has("-d") {
        this.note_directory(&this.absolute(&file.text, &call.env));
    }
    call.prints_line(file);
    Ok(())
}

pub fn mkdir(this: &mut Analyzer, call: &mut Call) -> Followed<()> {
    let folders: Vec<String> =
        call.arguments.operands.iter().map(|word| this.absolute(&word.text, &call.env)).collect();
    folders.iter().filter(|_| !call.env.remote).for_each(|folder| this.note_directory(folder));
    let status = if folders.iter().all(|folder| this.is_directory(folder, &call.env)) {
        Status::Succeeded
    } else {
        Status::Either
    };
    call.outcome = Some(Outcome { status, ..Outcome::new(Value::default()) });
    Ok(())
}

/// `rm -f` is taken to succeed, so that `rm -rf x && mkdir x && cd x` certainly ends in `x`.
pub fn rm(_: &mut Analyzer, call: &mut Call) -> Followed<()> {
    let status = if call.arguments.has("-f") { Status::Succeeded } else { Status::Either };
    call.outcome = Some(Outcome { status, ..Outcome::new(Value::default()) });
    Ok(())
}

pub fn whoami(this: &mut Analyzer, call: &mut Call) -> Followed<()> {
    if let Some(user) = call.env.value("USER", this.site) {
        call.prints_line(user.marked(Marks::GUESSED));
    }
    Ok(())
}

pub fn git_rev_parse(this: &mut Analyzer, call: &mut Call) -> Followed<()> {
    let suffix = match call.arguments.flags.last().map(|flag| flag.name.as_str()) {
        Some("--show-toplevel") => "",
        Some("--git-dir" | "--git-common-dir" | "--absolute-git-dir") => ".git",
        _ => return Ok(()),
    };
    if let Some(root) = git::root(this.site.host, &call.env.cwd).filter(|_| !call.env.remote) {
        call.prints_line(Value::new(path::join(&root, suffix)));
    }
    Ok(())
}
