//! Leaving out the functions of a file that nothing calls.

use std::collections::BTreeMap;

/// How many times functions that only unused ones call are looked for.
const ROUNDS: usize = 4;

/// The text with spaces in place of each function at the margin whose name is nowhere else in it, or in `arguments`.
pub fn without_unused_functions(text: &str, arguments: &str) -> String {
    let mut lines: Vec<String> = text.split_inclusive('\n').map(str::to_owned).collect();
    for _ in 0..ROUNDS {
        let unused = unused_lines(&lines, arguments);
        if unused.is_empty() {
            break;
        }
        for index in unused {
            if let Some(line) = lines.get_mut(index) {
                *line = " ".repeat(line.len().saturating_sub(1)) + "\n";
            }
        }
    }
    lines.concat()
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|next: char| !next.is_alphanumeric() && next != '_').filter(|word| !word.is_empty())
}

fn unused_lines(lines: &[String], arguments: &str) -> Vec<usize> {
    let mut uses: BTreeMap<&str, usize> =
        lines.iter().filter_map(|line| defined_by(line)).map(|name| (name, 0)).collect();
    if uses.is_empty() {
        return Vec::new();
    }
    for word in lines.iter().flat_map(|line| words(line)).chain(words(arguments)) {
        uses.entry(word).and_modify(|count| *count += 1);
    }
    let (mut unused, mut is_inside, mut is_decorated) = (Vec::new(), false, false);
    for (index, line) in lines.iter().enumerate() {
        let closes = line.starts_with([')', '}']) || line.trim_end() == "end";
        if !line.starts_with(char::is_whitespace) && !closes {
            // A decorator hands its function to a framework, and a test runner finds tests by their names.
            let is_unused = |name: &str| uses.get(name) == Some(&1) && !name.starts_with("test");
            is_inside = !is_decorated && defined_by(line).is_some_and(is_unused);
            is_decorated = line.starts_with('@');
        }
        if is_inside && !line.trim().is_empty() {
            unused.push(index);
        }
    }
    unused
}

/// The name of the function that a line starts to define.
fn defined_by(line: &str) -> Option<&str> {
    let line = line.trim_start_matches("export ").trim_start_matches("async ");
    words(["def ", "function ", "sub "].iter().find_map(|start| line.strip_prefix(start))?).next()
}
