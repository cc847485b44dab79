//! The table of programs, by topic, with the most used first. `row.rs` explains the notation.

mod cmdlets;
mod code;
mod files;
mod git;
mod network;
mod packages;
mod services;
mod text;
mod wrappers;

use super::row::{Row, row};

/// A program, or a subcommand, about which nothing is known.
pub static UNLISTED: Row = row("", "");

static TOPICS: [&[Row]; 8] =
    [git::ROWS, text::ROWS, files::ROWS, packages::ROWS, code::ROWS, wrappers::ROWS, network::ROWS, services::ROWS];

pub fn find(name: &str) -> &'static Row {
    let listed = |name: &str| TOPICS.iter().copied().flatten().find(|row| row.is_named(name));
    // Homebrew installs the GNU tools as `gsed`, `grm` and so on.
    let gnu = || {
        name.strip_prefix('g')
            .filter(|rest| ["rm", "mv", "cp", "sed", "find", "tar", "grep", "xargs", "timeout", "cat"].contains(rest))
    };
    listed(gnu().unwrap_or(name)).unwrap_or(&UNLISTED)
}

pub fn cmdlet(name: &str) -> Option<&'static Row> {
    // A name may carry its module's, as `Microsoft.PowerShell.Management\Remove-Item` does.
    let name = name.to_lowercase();
    let name = name
        .strip_prefix("microsoft.powershell.")
        .and_then(|rest| rest.split_once('\\'))
        .map_or(name.as_str(), |(_, name)| name);
    cmdlets::ROWS.iter().find(|row| row.is_named(name))
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;
    use crate::analysis::programs::options;
    use crate::analysis::programs::row::{ROLES, SWITCHES};

    fn check<'r>(rows: impl Iterator<Item = &'r Row>) {
        let listed = |table: &[(&str, &str)], role: &str| role.is_empty() || table.iter().any(|known| known.0 == role);
        let mut names = BTreeSet::new();
        for row in rows {
            for name in row.names.split([' ', '|']) {
                assert!(names.insert(name), "{name} has two rows");
            }
            for role in row.operands.split(' ') {
                assert!(listed(&ROLES, role.trim_end_matches('*')), "{}: {role}", row.names);
            }
            assert!(row.operands.matches('*').count() <= 1, "{}", row.names);
            for (role, takes_value) in options::roles(row) {
                assert!(listed(if takes_value { &ROLES } else { &SWITCHES }, role), "{}: {role}", row.names);
            }
            check(row.subcommands.iter());
        }
    }

    #[test]
    fn rows_are_well_formed() {
        check(TOPICS.iter().copied().flatten());
        check(cmdlets::ROWS.iter());
    }
}
