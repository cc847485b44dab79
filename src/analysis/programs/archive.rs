//! tar, zip and unzip.

use std::rc::Rc;

use super::Call;
use crate::analysis::analyzer::{Analyzer, Followed};
use crate::model::Arguments;
use crate::model::Value;
use crate::model::{How, Target};
use crate::syntax::UNKNOWN;

/// Respells the old form, `tar czf out.tgz`, whose letters take their values from the following words in turn.
fn dashed(arguments: &Rc<Arguments>) -> Rc<Arguments> {
    let [program, letters, rest @ ..] = arguments.words.as_slice() else { return Rc::clone(arguments) };
    if letters.text.starts_with('-') || letters.text.len() > 32 {
        return Rc::clone(arguments);
    }
    let (mut words, mut rest) = (vec![program.clone()], rest.iter().cloned());
    for letter in letters.text.chars() {
        words.push(Value::new(format!("-{letter}")));
        words.extend("fCTXb".contains(letter).then(|| rest.next()).flatten());
    }
    Rc::new(super::arguments("tar", words.into_iter().chain(rest).collect()))
}

pub fn tar(this: &mut Analyzer, call: &mut Call) -> Followed<()> {
    let arguments = dashed(&call.arguments);
    call.arguments = Rc::clone(&arguments);
    let archive = arguments
        .value("-f")
        .filter(|file| file.text != "-")
        .map(|file| file.with_text(this.absolute(&file.text, &call.env)));
    if let Some(folder) = arguments.value("-C") {
        call.env.cwd = this.absolute(&folder.text, &call.env).into();
    }
    if ["-c", "-r", "-u"].iter().any(|mode| arguments.has(mode)) {
        call.outputs.extend(archive);
        return pack(this, call, &arguments.operands, true, arguments.has("--remove-files"));
    }
    if let Some(archive) = archive {
        this.read_input(call, &archive, false)?;
    }
    if arguments.has("-x") && !arguments.has("-O") {
        unpack(this, call, &arguments.operands)?;
    }
    if !arguments.has("-O") {
        call.prints(Value::unknown(Default::default()));
    }
    Ok(())
}

pub fn zip(this: &mut Analyzer, call: &mut Call) -> Followed<()> {
    let mut arguments = Arguments::clone(&call.arguments);
    // Every word after `-x` is a pattern.
    if let Some(exclude) = arguments.flags.iter().find(|flag| flag.is("-x")).cloned() {
        let patterns = arguments.words.iter().skip(exclude.position + 2).take_while(|word| !word.text.starts_with('-'));
        for pattern in patterns.cloned().collect::<Vec<_>>() {
            arguments.operands.retain(|operand| *operand != pattern);
            arguments.flags.push(crate::model::Flag { value: Some(pattern), ..exclude.clone() });
        }
    }
    let arguments = Rc::new(arguments);
    call.arguments = Rc::clone(&arguments);
    let Some((archive, members)) = arguments.operands.split_first() else { return Ok(()) };
    call.outputs.extend((archive.text != "-").then(|| archive.clone()));
    pack(this, call, members, call.is_recursive(), arguments.has("-m"))
}

pub fn unzip(this: &mut Analyzer, call: &mut Call) -> Followed<()> {
    let arguments = Rc::clone(&call.arguments);
    if ["-p", "-c"].iter().any(|flag| arguments.has(flag)) {
        return Ok(());
    }
    if let Some(folder) = arguments.value("-d") {
        call.env.cwd = this.absolute(&folder.text, &call.env).into();
    }
    if !["-l", "-t", "-v", "-Z"].iter().any(|flag| arguments.has(flag)) {
        unpack(this, call, arguments.operands.get(1..).unwrap_or_default())?;
    }
    call.prints(Value::unknown(Default::default()));
    Ok(())
}

fn pack(this: &mut Analyzer, call: &mut Call, members: &[Value], recursive: bool, removes: bool) -> Followed<()> {
    for member in members {
        this.read_input(call, member, recursive)?;
        if removes {
            this.touch(Target::new(How::Move).tree_if(recursive), member, call.actor())?;
        }
    }
    Ok(())
}

/// The names in an archive are unknown, unless the command picks some.
fn unpack(this: &mut Analyzer, call: &Call, members: &[Value]) -> Followed<()> {
    let anything = [Value::new(format!("./{UNKNOWN}"))];
    for member in if members.is_empty() { &anything } else { members } {
        this.touch(Target { destroys: &[], ..Target::new(How::Overwrite) }, member, call.actor())?;
        if member.is_known() {
            let inside = member.with_text(format!("{}/{UNKNOWN}", member.text));
            this.touch(Target::new(How::Create), &inside, call.actor())?;
        }
    }
    Ok(())
}
