//! What git's subcommands do to the work tree.

use std::rc::Rc;

use crate::analysis::env::Outcome;
use crate::analysis::error::Followed;
use crate::analysis::programs::Call;
use crate::analysis::recorder::Recorder;
use crate::catalog::Role;
use crate::host::git;
use crate::model::Flag;
use crate::model::{Access, Extent, How, Target};
use crate::model::{Filter, Found};
use crate::model::{Flow, Value};
use crate::model::{GitStatus, Switch};
use crate::path;

fn top(recorder: &Recorder, call: &Call) -> String {
    git::root(recorder.site().host, &call.env.cwd)
        .filter(|_| !call.env.remote)
        .unwrap_or_else(|| call.env.cwd.to_string())
}

/// Touches what pathspecs name. git expands their globs itself, at any depth.
fn touch_pathspecs(recorder: &mut Recorder, call: &Call, target: &Target, specs: &[Value]) -> Followed<Vec<usize>> {
    let mut base = Filter::clone(&target.filter);
    let excluded = |spec: &'_ Value| {
        [":!", ":^", ":(exclude)"].iter().find_map(|mark| Some(spec.text.strip_prefix(mark)?.to_owned()))
    };
    specs.iter().filter_map(excluded).for_each(|pattern| base.add(&pattern, false));
    let mut added = Vec::new();
    for spec in specs.iter().filter(|spec| excluded(spec).is_none()) {
        let from_top = spec.text.strip_prefix(":/").or(spec.text.strip_prefix(":(top)"));
        let mut text = from_top.map_or(spec.text.to_string(), |rest| format!("{}/{rest}", top(recorder, call)));
        let mut target = Target { filter: Rc::new(base.clone()), ..target.clone() };
        if let Some(first_star) = text.find(['*', '?']) {
            let folder_end = text.get(..first_star).and_then(|before| before.rfind('/')).map_or(0, |slash| slash + 1);
            Rc::make_mut(&mut target.filter).add(&text.split_off(folder_end), true);
            text.push('.');
            (target.extent, target.wildcard) = (Extent::Contents, true);
        }
        added.extend(recorder.touch(target, &Value { glob: None, ..spec.with_text(text) }, call.actor())?);
    }
    Ok(added)
}

fn discard(recorder: &mut Recorder, call: &Call, specs: &[Value]) -> Followed<()> {
    // `git restore $(git diff --name-only)` may well be all of them.
    let widened = |spec: &Value| {
        if spec.is_blank() && !spec.is_known() && spec.flow.found.is_empty() { Value::new(":/") } else { spec.clone() }
    };
    touch_pathspecs(
        recorder,
        call,
        &Target::new(How::Discard).tree_if(true),
        &specs.iter().map(widened).collect::<Vec<_>>(),
    )
    .map(drop)
}

/// The refspec `+main` is a way to say `--force`, and `:main` a way to say `--delete`.
pub fn push(recorder: &mut Recorder, call: &mut Call) -> Followed<()> {
    for (mark, name, names) in [('+', "--force", "-f|--force"), (':', "--delete", "-d|--delete")] {
        if call.arguments.operands.iter().any(|refspec| refspec.text.len() > 1 && refspec.text.starts_with(mark)) {
            let implied = Flag {
                name: name.to_owned(),
                names: Some(names.into()),
                value: None,
                role: Role::Other,
                on: true,
                position: 0,
            };
            recorder.amend(Some(call.command), |command| Rc::make_mut(&mut command.arguments).flags.push(implied));
        }
    }
    Ok(())
}

/// A refspec with a destination, as in `main:main`, moves a local branch.
pub fn fetch(_: &mut Recorder, call: &mut Call) -> Followed<()> {
    call.contained &=
        call.arguments.operands.iter().skip(1).all(|refspec| refspec.is_known() && !refspec.text.contains(':'));
    Ok(())
}

/// Discards the whole tree if a flag says so.
pub fn forced(recorder: &mut Recorder, call: &mut Call) -> Followed<()> {
    if call.arguments.switched(Role::Discard) {
        let whole = Target { extent: Extent::Contents, ..Target::new(How::Discard).tree_if(true) };
        recorder.touch(whole, &Value::new(top(recorder, call)), call.actor())?;
    }
    Ok(())
}

pub fn checkout(recorder: &mut Recorder, call: &mut Call) -> Followed<()> {
    let arguments = Rc::clone(&call.arguments);
    let (before, after) = arguments.around_dashes();
    let is_path = |word: &Value| {
        word.text.contains('*')
            || word.text.starts_with(':')
            || !word.flow.found.is_empty()
            || recorder.site().host.kind(&recorder.absolute(&word.text, &call.env)).is_some()
    };
    let paths = match before.split_first() {
        _ if arguments.dashes.is_some() || arguments.switched(Role::Branch) => after,
        Some((first, _)) if is_path(first) || arguments.has("--ours") || arguments.has("--theirs") => before,
        Some((_, rest)) => rest,
        None => after,
    };
    if arguments.operands.len() > paths.len() {
        take_from_commit(recorder, call, paths)?;
    }
    if paths.is_empty() { switch(recorder, call) } else { discard(recorder, call, paths) }
}

/// Another commit's version of a folder changes files in it, even if none has uncommitted changes.
fn take_from_commit(recorder: &mut Recorder, call: &Call, specs: &[Value]) -> Followed<()> {
    let files: Vec<Value> =
        specs.iter().filter(|spec| call.is_folder(recorder, spec)).map(Value::unknown_entry).collect();
    files.iter().try_for_each(|file| recorder.touch(Target::new(How::Edit), file, call.actor()).map(drop))
}

pub fn switch(recorder: &mut Recorder, call: &mut Call) -> Followed<()> {
    forced(recorder, call)?;
    let branch = call.arguments.values(Role::Branch).next().or(call.arguments.operands.first());
    if let Some(branch) = branch.filter(|branch| branch.text != "-" && !call.env.remote) {
        let switch = Rc::new(Switch { directory: Rc::clone(&call.env.cwd), branch: branch.text.to_string() });
        recorder.note_switch(Rc::clone(&switch));
        call.outcome = Some(Outcome { switch: Some(switch), ..Outcome::new(Value::unknown(Flow::default())) });
    }
    Ok(())
}

pub fn restore(recorder: &mut Recorder, call: &mut Call) -> Followed<()> {
    let only_index = call.arguments.has("--staged") && !call.arguments.has("--worktree");
    if call.arguments.has("--source") && !only_index {
        take_from_commit(recorder, call, &call.arguments.operands)?;
    }
    if only_index { Ok(()) } else { discard(recorder, call, &call.arguments.operands) }
}

pub fn clean(recorder: &mut Recorder, call: &mut Call) -> Followed<()> {
    let arguments = &call.arguments;
    let destroys: &[_] = match (arguments.has("-x"), arguments.has("-X")) {
        (true, _) => &[GitStatus::Untracked, GitStatus::Ignored],
        (_, true) => &[GitStatus::Ignored],
        _ => &[GitStatus::Untracked],
    };
    let filter = Filter {
        narrowed: true,
        skips_untracked_folders: !arguments.has("-d") && arguments.operands.is_empty(),
        ..call.filter()
    };
    let target =
        Target { access: Access::Delete, destroys, ..Target::new(How::Discard).tree_if(true) }.filtered(filter);
    if arguments.operands.is_empty() {
        return recorder.touch(Target { extent: Extent::Contents, ..target }, &Value::new("."), call.actor()).map(drop);
    }
    touch_pathspecs(recorder, call, &target, &arguments.operands).map(drop)
}

/// It removes tracked files only, and without `-f` refuses to lose changes.
pub fn rm(recorder: &mut Recorder, call: &mut Call) -> Followed<()> {
    let destroys: &[_] = if call.arguments.has("-f") { &[GitStatus::Changed] } else { &[] };
    let mut filter = Filter { skips_ignored: true, ..Filter::default() };
    if call.arguments.operands.iter().any(|spec| recorder.absolute(&spec.text, &call.env) == top(recorder, call)) {
        filter.add(".git", false);
    }
    let target = Target { destroys, ..Target::new(How::Remove).tree_if(call.is_recursive()) }.filtered(filter);
    touch_pathspecs(recorder, call, &target, &call.arguments.operands).map(drop)
}

/// What `git ls-files` lists, for the command that is handed the names.
pub fn list_files(recorder: &mut Recorder, call: &mut Call) -> Followed<()> {
    let arguments = &call.arguments;
    let mut filter = Filter {
        skips_ignored: !arguments.has("-o") || arguments.has("--exclude-standard"),
        narrowed: true,
        ..Filter::default()
    };
    filter.add(".git", false);
    arguments.operands.iter().filter(|spec| spec.text != ".").for_each(|spec| filter.add(&spec.text, true));
    // Which files the other options choose is up to the index.
    if ["-d", "-m", "-u", "-i", "--deleted", "--modified", "--unmerged"].iter().all(|flag| !arguments.has(flag)) {
        let found = Found { root: recorder.absolute(".", &call.env), filter, folders: false };
        call.prints(Value::unknown(Flow { found: vec![Rc::new(found)], ..Flow::default() }));
    }
    Ok(())
}

pub fn remove_worktree(recorder: &mut Recorder, call: &mut Call) -> Followed<()> {
    let target =
        Target { destroys: &[GitStatus::Changed, GitStatus::Untracked], ..Target::new(How::Discard).tree_if(true) };
    let forced = call.arguments.has("-f");
    call.arguments
        .operands
        .iter()
        .filter(|_| forced)
        .try_for_each(|folder| recorder.touch(target.clone(), folder, call.actor()).map(drop))
}

/// show, diff, log, blame and cat-file. They show tracked files only, so a path is searched, but `rev:path` is printed.
pub fn history(recorder: &mut Recorder, call: &mut Call) -> Followed<()> {
    let arguments = Rc::clone(&call.arguments);
    recorder.touch(Target::new(How::List), &Value::new("."), call.actor())?;
    let is_log = arguments.subcommands.first().is_some_and(|name| name.text == "log");
    let shows_contents = !arguments.switched(Role::Quiet) && (!is_log || arguments.has("-p"));
    for operand in &arguments.operands {
        let file = operand.text.split_once(':').filter(|(_, file)| {
            !file.is_empty() && !operand.text.starts_with([':', '/'])
                || operand.text.starts_with(":.") && !file.is_empty()
        });
        let absolute = recorder.absolute(&operand.text, &call.env);
        if let Some((_, file)) = file {
            let base = if file.starts_with("./") || file.starts_with("../") {
                call.env.cwd.to_string()
            } else {
                top(recorder, call)
            };
            call.read_input(recorder, &operand.with_text(path::join(&base, file)), false)?;
        } else if arguments.has("--no-index")
            || path::below(&top(recorder, call), &absolute).is_none() && operand.is_known()
        {
            call.read_input(recorder, operand, true)?;
        } else if shows_contents && path::below(&absolute, &call.env.cwd).is_none() {
            let tracked = Filter { skips_ignored: true, ..Filter::default() };
            let target = Target { searched: true, ..Target::new(How::Use) }.tree_if(true).filtered(tracked);
            let content = recorder.read(target, operand, call.actor())?;
            recorder.amend(Some(call.command), |command| command.input.merge(&content.flow));
            call.inputs.push(content);
        }
    }
    Ok(())
}

pub fn grep(recorder: &mut Recorder, call: &mut Call) -> Followed<()> {
    let given = call.arguments.has("-e") || call.arguments.has("-f");
    let mut specs: Vec<Value> = call.arguments.operands.iter().skip(usize::from(!given)).cloned().collect();
    if specs.is_empty() {
        specs.push(Value::new("."));
    }
    let filter = Filter {
        skips_ignored: !call.arguments.has("--no-index") && !call.arguments.has("--no-exclude-standard"),
        ..Filter::default()
    };
    let target = Target { searched: true, ..Target::new(How::Use) }.tree_if(true).filtered(filter);
    let flow = Flow { reads: touch_pathspecs(recorder, call, &target, &specs)?, ..Flow::default() };
    recorder.amend(Some(call.command), |command| command.input.merge(&flow));
    call.inputs.push(Value::unknown(flow));
    Ok(())
}
