//! Which values a repository already holds.

use std::collections::BTreeSet;

use crate::host::Host;

/// Those of `values` that a file of the last commit holds, leaving out the files that the pathspecs in `excluded` name.
/// If git cannot say, none. The values go to git on its standard input, where no other process can read them.
pub fn among<'v>(values: &[&'v str], host: &dyn Host, root: &str, excluded: &[&str]) -> BTreeSet<&'v str> {
    if values.is_empty() {
        return BTreeSet::new();
    }
    let search = ["grep", "-IhoF", "--no-color", "--no-line-number", "--no-column", "-f", "-", "HEAD", "--"];
    let answer = host.git_fed(root, &[search.as_slice(), excluded].concat(), &values.join("\n"));
    let held: BTreeSet<&str> = answer.iter().flat_map(|(_, lines)| lines.lines()).collect();
    values.iter().copied().filter(|value| held.contains(value)).collect()
}
