//! Which destructive statements a piece of SQL holds. Strings and comments do not count.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Statement {
    Drop,
    Truncate,
    /// `DELETE` with nothing to bound it.
    DeleteAll,
}

pub fn statements(sql: &str) -> Vec<Statement> {
    let code = without_text(sql).to_ascii_lowercase();
    code.split(';').flat_map(|statement| statement.split("\ngo\n")).filter_map(classify).collect()
}

fn classify(statement: &str) -> Option<Statement> {
    // A client's own commands, such as psql's `\c shop`, end at the line.
    let lines = statement.lines().filter(|line| !line.trim_start().starts_with(['\\', '.']));
    let words: Vec<&str> = lines
        .flat_map(|line| line.split(|c: char| !c.is_alphanumeric() && c != '_'))
        .filter(|word| !word.is_empty())
        .collect();
    let leads = |word: &str| ["begin", "do", "then", "else"].contains(&word);
    let start = words.iter().position(|word| !leads(word))?;
    match words.get(start..)? {
        ["drop", _, ..] => Some(Statement::Drop),
        ["alter", "table", rest @ ..] if rest.windows(2).any(|pair| pair == ["drop", "column"]) => {
            Some(Statement::Drop)
        }
        ["truncate", _, ..] => Some(Statement::Truncate),
        ["delete" | "with", ..] => {
            let after = words.get(words.iter().position(|word| *word == "delete")? + 1..)?;
            let bound = after.iter().position(|word| matches!(*word, "where" | "limit" | "top"));
            let always =
                |at: usize| matches!(after.get(at..), Some(["where", "1"] | ["where", "1", "1"] | ["where", "true"]));
            (!after.is_empty() && bound.is_none_or(always)).then_some(Statement::DeleteAll)
        }
        _ => None,
    }
}

/// Replaces each quoted string or name by a plain word, and drops comments.
fn without_text(sql: &str) -> String {
    let mut code = String::new();
    let mut rest = sql;
    while let Some(next) = rest.chars().next() {
        let (skipped, closer, stand_in) = match next {
            '\'' => (1, "'", " x "),
            '"' => (1, "\"", " x "),
            '`' => (1, "`", " x "),
            '-' if rest.starts_with("--") => (2, "\n", "\n"),
            '/' if rest.starts_with("/*") => (2, "*/", " "),
            _ => {
                code.push(if next == '\0' { 'x' } else { next });
                rest = rest.get(next.len_utf8()..).unwrap_or_default();
                continue;
            }
        };
        code.push_str(stand_in);
        rest = rest.get(skipped..).and_then(|inside| inside.split_once(closer)).map_or("", |(_, after)| after);
    }
    code
}

#[cfg(test)]
mod tests {
    use super::Statement::*;
    use super::*;

    #[test]
    fn finds_only_real_statements() {
        assert_eq!(statements("begin; Drop Table a; -- x\nTRUNCATE \"b\""), [Drop, Truncate]);
        assert_eq!(statements("delete from a where id = 1; delete from b"), [DeleteAll]);
        assert_eq!(statements("delete from a where 1=1"), [DeleteAll]);
        assert_eq!(statements("select 'x; drop table a', truncate(1.5, 0) /* ; drop table b */"), []);
        assert_eq!(statements("create table a (b int references c on delete cascade)"), []);
    }
}
