//! grep and rg: what their output is, where that is more than some lines of their input.

use std::rc::Rc;

use crate::analysis::error::Followed;
use crate::analysis::programs::Call;
use crate::analysis::recorder::Recorder;
use crate::model::Flag;
use crate::model::Value;
use crate::path;

pub fn search(recorder: &mut Recorder, call: &mut Call) -> Followed<()> {
    let arguments = Rc::clone(&call.arguments);
    if call.is_recursive() && (arguments.has("-l") || arguments.has("--files")) {
        let searched = recorder
            .found()
            .caused_by(call.command)
            .filter_map(|effect| effect.target())
            .filter(|target| target.recursive);
        // Which files match cannot be known, so only what the roots themselves lie in is evidence.
        let inside: Vec<Value> = searched.map(|target| Value::new(target.path()).unknown_entry()).collect();
        call.prints(Value::joined(&inside, "\n"));
    } else if let Some(pattern) = arguments.operands.first().filter(|_| !arguments.has("-e") && !arguments.has("-f")) {
        let mut output = call.usual_output();
        let adds_nothing =
            |flag: &Flag| ["-o", "-E", "-P", "-i", "-n", "-h", "-H", "-s"].iter().any(|name| flag.is(name));
        if arguments.has("-o") && arguments.flags.iter().all(adds_nothing) && matches_only_names(&pattern.text) {
            output.flow.reads.clear();
        }
        // In `find . | grep '\.rs$'`, the pattern chooses among the files.
        for found in &mut output.flow.found {
            let is_free = found.filter.include.is_empty() && !arguments.has("-v");
            let is_below = |glob: &String| !crate::glob::matches(glob, &path::name(&found.root).to_lowercase());
            if let Some(glob) = as_glob(&pattern.text).filter(|glob| is_free && is_below(glob)) {
                Rc::make_mut(found).filter.add(&glob, true);
            }
        }
        call.prints(output);
    }
    Ok(())
}

/// Whether a regex stops at the `=` of a `NAME=value` line, as `^[A-Z_]*=` and `^[^=]*` do.
fn matches_only_names(pattern: &str) -> bool {
    let Some(name) = pattern.trim_end_matches("(?==)").trim_end_matches('=').strip_prefix('^') else { return false };
    let name = ["[^=]", "[^=#]", "[^#=]", "\\w", "\\+", "A-Z", "a-z", "0-9"]
        .iter()
        .fold(name.to_owned(), |name, class| name.replace(class, "A"));
    name.chars().all(|next| next.is_ascii_alphanumeric() || "_[]*+?".contains(next))
}

/// A glob for the names that a regex matches, if it is only a word or an ending.
fn as_glob(pattern: &str) -> Option<String> {
    let word = pattern.trim_end_matches('$');
    let is_plain = word.replace("\\.", "").chars().all(|next| next.is_ascii_alphanumeric() || "_-".contains(next));
    let end = if pattern.ends_with('$') { "" } else { "*" };
    (is_plain && !word.is_empty()).then(|| format!("*{}{end}", word.replace('\\', "").to_lowercase()))
}
