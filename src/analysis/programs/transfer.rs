//! Programs with sources and a destination: cp, mv, ln, install, rsync, scp and dd; and downloads.

use std::rc::Rc;

use super::Call;
use crate::analysis::analyzer::{Analyzer, Followed};
use crate::analysis::files::Actor;
use crate::model::Filter;
use crate::model::{Extent, How, Target};
use crate::model::{Flow, Marks, Value};
use crate::path;
use crate::syntax::UNKNOWN;

/// Splits `[user@]host:path`. A single letter is a Windows drive.
pub fn remote_path(text: &str) -> Option<(&str, &str)> {
    text.split_once(':')
        .filter(|(host, _)| host.len() > 1 && !host.contains('/') || host.contains(UNKNOWN) && !host.contains('/'))
}

/// One source and where it ends up.
struct Pair {
    source: Value,
    destination: Value,
    /// Only what is in the source is copied, as with `cp -r a/. b` or rsync's `a/`.
    contents: bool,
}

fn pairs(this: &Analyzer, call: &Call) -> Vec<Pair> {
    let arguments = &call.arguments;
    let here = Value::new(".");
    let (folder, sources) = match (arguments.value("--target-directory"), arguments.operands.split_last()) {
        (Some(folder), _) => (folder, arguments.operands.as_slice()),
        (_, Some((_, []))) if call.name == "ln" => (&here, arguments.operands.as_slice()),
        (_, Some(split)) => split,
        _ => return Vec::new(),
    };
    let into = !arguments.has("--no-target-directory")
        && (sources.len() > 1
            || arguments.has("--target-directory")
            || folder.text.ends_with(['/', '\\', ':'])
            || (call.name == "rsync"
                && sources.iter().any(|source| this.is_directory(&this.absolute(&source.text, &call.env), &call.env)))
            || this.is_directory(&this.absolute(&folder.text, &call.env), &call.env));
    let pair = |source: &Value| {
        let local =
            remote_path(&source.text).filter(|_| reaches_hosts(call)).map_or(source.text.as_str(), |(_, path)| path);
        let local = this.site.platform.respell(local);
        let contents = matches!(path::name(&local), "." | "..") || (call.name == "rsync" && local.ends_with('/'));
        let separator = if folder.text.ends_with(':') { "" } else { "/" };
        let text = if into && !contents {
            format!("{}{separator}{}", folder.text, path::name(&local))
        } else {
            folder.text.clone()
        };
        Pair { source: source.clone(), destination: Value { glob: None, ..folder.with_text(text) }, contents }
    };
    sources.iter().map(pair).collect()
}

fn reaches_hosts(call: &Call) -> bool {
    matches!(call.name.as_str(), "rsync" | "scp")
}

/// The far end of a copy, if `word` names one: another machine, a bucket or a container.
fn far_end<'w>(call: &Call, word: &'w Value) -> Option<(&'w str, &'w str)> {
    let is_far = reaches_hosts(call) || !call.arguments.subcommands.is_empty() && call.name != "git";
    remote_path(&word.text).filter(|_| is_far)
}

pub fn copy(this: &mut Analyzer, call: &mut Call) -> Followed<()> {
    if call.name == "install" && call.arguments.has("-d") {
        return call
            .arguments
            .operands
            .iter()
            .try_for_each(|folder| this.touch(Target::new(How::Create), folder, call.actor()).map(drop));
    }
    let moves = matches!(call.name.as_str(), "mv" | "move-item")
        || call.arguments.subcommands.last().is_some_and(|verb| verb.is("mv"))
        || call.arguments.has("--remove-source-files");
    let recursive = moves || call.is_recursive();
    for pair in pairs(this, call) {
        let content = match far_end(call, &pair.source) {
            Some((host, _)) => {
                if reaches_hosts(call) {
                    this.connect(host, call.actor());
                }
                Value::unknown(Flow::marked(Marks::NETWORK))
            }
            None => {
                let content = this.load(call, &pair.source, recursive)?;
                if moves {
                    this.touch(
                        Target::new(How::Move).tree_if(true).filtered(call.filter()),
                        &pair.source,
                        call.actor(),
                    )?;
                }
                content
            }
        };
        deliver(this, call, &pair, &content, recursive)?;
    }
    call.prints(Value::default());
    Ok(())
}

fn deliver(this: &mut Analyzer, call: &Call, pair: &Pair, content: &Value, recursive: bool) -> Followed<()> {
    let Pair { source, destination, contents } = pair;
    let mut filter = call.filter();
    let extent = if *contents { Extent::Contents } else { Extent::Tree };
    let prune = call.arguments.has("--delete*").then(|| Target { extent, ..Target::new(How::Remove).tree_if(true) });
    if let Some((host, remote)) = far_end(call, destination) {
        // A container on this machine is not the network.
        if call.name != "docker" {
            this.expose(&content.flow, How::Send);
        }
        if reaches_hosts(call) {
            this.connect(host, call.actor());
        }
        let env = call.env.elsewhere(path::REMOTE_HOME);
        let remote = Value::new(format!("./{}", remote.trim_start_matches('~')).replacen(
            ".//",
            if remote.starts_with('~') { "" } else { "/" },
            1,
        ));
        if let Some(prune) = prune.filter(|_| reaches_hosts(call)) {
            this.touch(prune.filtered(filter), &remote, Actor { env: &env, ..call.actor() })?;
        }
        return Ok(());
    }
    if let Some(prune) = prune {
        this.touch(
            prune.filtered(filter.clone()),
            &destination.with_text(format!("{}/", destination.text)),
            call.actor(),
        )?;
    }
    let how = if call.arguments.has("--no-clobber") || call.arguments.has("--ignore-existing") {
        How::Create
    } else {
        How::Overwrite
    };
    let (from, to) = (this.absolute(&source.text, &call.env), this.absolute(&destination.text, &call.env));
    if recursive && (*contents || this.is_directory(&from, &call.env)) {
        filter = Filter { narrowed: true, ..filter };
        let target = Target { extent, mirror: Some(from.clone()), destroys: &[], ..Target::new(how).tree_if(true) }
            .filtered(filter);
        this.touch(target, destination, call.actor())?;
        // Whatever the names turn out to be, something lands in that folder.
        this.touch(Target::new(How::Create), &Value::new(format!("{to}/{UNKNOWN}")), call.actor())?;
        this.note_directory(&to);
    } else {
        this.write(how, destination, content, call.actor())?;
    }
    if recursive && far_end(call, source).is_none() && !call.env.remote && !to.contains(UNKNOWN) {
        this.note_alias(to, from, false);
    }
    Ok(())
}

/// `robocopy SOURCE DESTINATION /MIR` does what `rsync --delete` does.
pub fn robocopy(this: &mut Analyzer, call: &mut Call) -> Followed<()> {
    let [source, destination, rest @ ..] = call.arguments.operands.as_slice() else { return Ok(()) };
    let has = |names: [&str; 2]| {
        rest.iter().any(|word| names.contains(&word.text.trim_start_matches('/').to_lowercase().as_str()))
    };
    let options = [
        ("-a", true),
        ("--delete", has(["mir", "purge"])),
        ("--remove-source-files", has(["mov", "move"])),
        ("-n", has(["l", "?"])),
    ];
    let options = options.into_iter().filter(|(_, on)| *on).map(|(option, _)| Value::new(option));
    let folders = [source, destination].map(|folder| {
        folder.with_text(format!("{}/", this.absolute(&this.windows_path(&folder.text, &call.env), &call.env)))
    });
    this.run([Value::new("rsync")].into_iter().chain(options).chain(folders).collect(), &call.env).map(drop)
}

pub fn link(this: &mut Analyzer, call: &mut Call) -> Followed<()> {
    for Pair { source, destination, .. } in pairs(this, call) {
        this.touch(
            Target::new(if call.arguments.has("-f") { How::Overwrite } else { How::Create }),
            &destination,
            call.actor(),
        )?;
        let link = this.absolute(&destination.text, &call.env);
        let relative_to_link = call.arguments.has("-s") && !call.arguments.has("-r");
        let base = path::parent(&link).filter(|_| relative_to_link).unwrap_or(&call.env.cwd);
        let original = this.site.absolute(base, &source.text);
        this.note_alias(link, original, true);
    }
    Ok(())
}

pub fn dd(this: &mut Analyzer, call: &mut Call) -> Followed<()> {
    for word in &Rc::clone(&call.arguments).operands {
        match word.text.split_once('=') {
            Some(("if", file)) => this.read_input(call, &word.with_text(file), false)?,
            Some(("of", file)) => call.outputs.push(word.with_text(file)),
            _ => {}
        }
    }
    Ok(())
}

/// wget, and `curl -O`, save a download under the URL's last name.
pub fn download(this: &mut Analyzer, call: &mut Call) -> Followed<()> {
    let arguments = Rc::clone(&call.arguments);
    // Both send a request elsewhere: `HOST:PORT:OTHER`.
    let detours = arguments.flags.iter().filter(|flag| flag.is("--resolve") || flag.is("--connect-to"));
    for host in detours.filter_map(|flag| flag.value.as_ref()?.text.splitn(3, ':').nth(2)) {
        this.connect(host, call.actor());
    }
    call.contained &= !arguments.has("-K") && !arguments.has("-O");
    let by_name =
        if call.name == "curl" { arguments.has("-O") } else { !arguments.has("-O") && !arguments.has("--spider") };
    for url in arguments.operands.iter().filter(|_| by_name) {
        let name = path::name(url.text.split(['?', '#']).next().unwrap_or_default());
        call.outputs.push(Value::new(name));
    }
    if let Some(folder) = arguments.value("--output-dir").or(arguments.value("--directory-prefix")) {
        call.outputs.iter_mut().for_each(|file| *file = folder.with_text(format!("{}/{}", folder.text, file.text)));
    }
    Ok(())
}
