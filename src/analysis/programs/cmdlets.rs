//! Cmdlets that do more than a row can say.

use std::rc::Rc;

use super::{Call, Via};
use crate::analysis::analyzer::{Analyzer, Followed};
use crate::host::FileKind;
use crate::model::Found;
use crate::model::{Flow, Value};
use crate::model::{How, Target};
use crate::path;

/// The items given as `-Value`, or else piped in.
fn content(call: &Call) -> Value {
    let given: Vec<&Value> =
        call.arguments.flags.iter().filter(|flag| flag.is("-value")).flat_map(|flag| &flag.value).collect();
    let content = if given.is_empty() { call.data() } else { Value::joined(given, "\n") };
    content.with_text(format!("{}\n", content.text))
}

fn paths(call: &Call) -> Vec<Value> {
    let values = call.arguments.flags.iter().filter(|flag| flag.is("-value")).count();
    call.arguments.operands.iter().take(call.arguments.operands.len().saturating_sub(values)).cloned().collect()
}

pub fn write(this: &mut Analyzer, call: &mut Call) -> Followed<()> {
    let appends = call.name == "add-content" || call.arguments.has("-append");
    let content = content(call);
    paths(call).iter().try_for_each(|file| {
        this.write(if appends { How::Append } else { How::Overwrite }, file, &content, call.actor())
    })?;
    call.prints(if call.name == "tee-object" { content } else { Value::default() });
    Ok(())
}

pub fn new_item(this: &mut Analyzer, call: &mut Call) -> Followed<()> {
    let kind = call.arguments.value("-itemtype").map_or(String::new(), |kind| kind.text.to_lowercase());
    let name = call.arguments.value("-name").map(|name| format!("/{}", name.text)).unwrap_or_default();
    let here = [Value::new(".")];
    let mut made = Vec::new();
    for folder in if call.arguments.operands.is_empty() { &here } else { call.arguments.operands.as_slice() } {
        let item = folder.with_text(format!("{}{name}", folder.text));
        let absolute = this.absolute(&item.text, &call.env);
        if call.name == "mkdir" || kind.starts_with('d') {
            this.touch(Target::new(How::Create), &item, call.actor())?;
            this.note_directory(&absolute);
        } else {
            this.write(
                if call.arguments.has("-force") { How::Overwrite } else { How::Create },
                &item,
                &content(call),
                call.actor(),
            )?;
        }
        if let Some(target) = call.arguments.value("-value").filter(|_| kind.contains("link") || kind == "junction") {
            this.note_alias(
                absolute.clone(),
                this.absolute(&this.windows_path(&target.text, &call.env), &call.env),
                true,
            );
        }
        made.push(item.with_text(absolute));
    }
    call.prints(Value::joined(&made, "\n"));
    Ok(())
}

pub fn rename(this: &mut Analyzer, call: &mut Call) -> Followed<()> {
    if let Some((name, sources)) = Rc::clone(&call.arguments).operands.split_last() {
        for source in sources {
            this.touch(Target::new(How::Move).tree_if(true), source, call.actor())?;
            this.touch(
                Target::new(How::Create),
                &source.with_text(format!("{}/../{}", source.text, name.text)),
                call.actor(),
            )?;
        }
    }
    Ok(())
}

pub fn child_items(this: &mut Analyzer, call: &mut Call) -> Followed<()> {
    let mut filter = call.filter();
    filter.depth = (!call.arguments.has("-recurse")).then_some(1);
    filter.narrowed = call.arguments.has("-directory") && filter.include.is_empty();
    let here = [Value::new(".")];
    let roots = if call.arguments.operands.is_empty() { &here } else { call.arguments.operands.as_slice() };
    let mut items = Vec::new();
    for root in roots.iter().filter(|root| Some(&root.text) != call.arguments.value("-filter").map(|given| &given.text))
    {
        let (mut folder, mut filter) = (this.absolute(&root.text, &call.env), filter.clone());
        // `*.log -Recurse` looks for that name at every depth.
        if let Some(glob) = root.glob.as_ref().filter(|_| filter.depth.is_none()) {
            filter.add(path::name(glob), true);
            folder = path::join(&folder, "..");
        } else if root.glob.is_some()
            || this.site.host.kind(&folder) == Some(FileKind::File)
            || path::name(&folder).starts_with(".env")
        {
            items.push(root.clone());
            continue;
        }
        let found = Rc::new(Found { root: folder, filter, folders: !call.arguments.has("-file") });
        items.push(Value::unknown(Flow { found: vec![found], ..Flow::default() }));
    }
    items.dedup();
    call.prints(Value::joined(&items, "\n"));
    Ok(())
}

/// Get-Item and its kin give back the paths that they are given.
pub fn same_paths(_: &mut Analyzer, call: &mut Call) -> Followed<()> {
    call.prints(Value::joined(&call.arguments.operands, "\n"));
    Ok(())
}

pub fn join_path(_: &mut Analyzer, call: &mut Call) -> Followed<()> {
    call.prints(Value::joined(&call.arguments.operands, "/"));
    Ok(())
}

pub fn write_output(this: &mut Analyzer, call: &mut Call) -> Followed<()> {
    let output =
        if call.arguments.operands.is_empty() { call.data() } else { Value::joined(&call.arguments.operands, "\n") };
    if call.name == "write-output" {
        call.prints(output);
    } else {
        this.expose(&output.flow, How::Print);
        call.prints(Value::default());
    }
    Ok(())
}

/// What comes out is what the script blocks gave, or members of the items.
pub fn for_each(_: &mut Analyzer, call: &mut Call) -> Followed<()> {
    let from_blocks = Value::joined(call.arguments.rest(), "");
    let is_member = !from_blocks.text.contains('{');
    call.prints(if is_member { call.data() } else { Value::unknown(from_blocks.flow) });
    Ok(())
}

pub fn invoke_expression(this: &mut Analyzer, call: &mut Call) -> Followed<()> {
    let (code, via) = match call.arguments.operands.as_slice() {
        [] => (call.data(), Via::Stream),
        words => (Value::joined(words, " "), Via::Argument),
    };
    let output = this.vet_code(call.command, code, via).map(|code| this.powershell(&code, &call.env)).transpose()?;
    call.prints(output.unwrap_or_default());
    Ok(())
}

pub fn start_process(this: &mut Analyzer, call: &mut Call) -> Followed<()> {
    let Some((program, arguments)) = call.arguments.operands.split_first() else { return Ok(()) };
    let line = Value::joined(arguments, " ");
    // The list is joined and split again by Windows's rules, in which a backslash is no escape.
    let words = shell_words::split(&line.text.replace('\\', "\\\\")).unwrap_or_default();
    let program = program.with_text(this.windows_path(&program.text, &call.env));
    let words = [program].into_iter().chain(words.into_iter().map(|word| line.with_text(word)));
    call.outcome = Some(this.run(words.collect(), &call.env)?);
    Ok(())
}
