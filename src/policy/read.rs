//! One file's text to its settings, overrides and rules.

use std::sync::Arc;
use std::time::Duration;

use super::document::{self, Checked, Flaw, Node};
use super::keys::{self, Shape};
use super::rule::{Condition, Example, Origin, Rewrite, Rule, Run, Source, Test};
use super::{Layer, Logging, PolicyError, PolicyErrors, validity};
use crate::analysis::sql::Statement;
use crate::event::{Decision, EVENTS, EventKind};
use crate::glob;
use crate::host::Place;
use crate::model::GitStatus;
use crate::model::{How, Marks};
use crate::pattern::{Matcher, PathPattern, PatternError, Permission, Regex};

const DEFAULT_TIMEOUT: f64 = 60.0;
const LONGEST_TIMEOUT: f64 = 3600.0;

#[derive(Default)]
pub struct File {
    pub packs: Option<Vec<String>>,
    pub wrappers: Vec<String>,
    pub logging: Option<Logging>,
    pub overrides: Vec<Override>,
    pub rules: Vec<Rule>,
}

#[derive(Clone)]
pub struct Override {
    /// A glob.
    pub ids: String,
    pub off: bool,
    pub decision: Option<Decision>,
    pub unless: Vec<Permission>,
    pub origin: Origin,
}

struct Reader {
    layer: Layer,
    file: Arc<str>,
    first_line: usize,
    newlines: Vec<usize>,
}

/// `first_line` is the number of the text's first line in its file.
pub fn read(text: &str, file: &str, layer: Layer, first_line: usize) -> Result<File, PolicyErrors> {
    let reader = Reader {
        layer,
        file: file.into(),
        first_line,
        newlines: memchr::memchr_iter(b'\n', text.as_bytes()).collect(),
    };
    let document = document::parse(text).map_err(|flaw| reader.error(flaw))?;
    let root = Node(&document);
    root.check(keys::POLICY, "the policy").map_err(|flaw| reader.error(flaw))?;
    let mut read = File {
        packs: root.get("packs").map(Node::texts),
        wrappers: root.get("wrappers").map(Node::texts).unwrap_or_default(),
        logging: root
            .get("log")
            .map(|log| named(log.text(), &[("off", Logging::Off), ("all", Logging::All)]).unwrap_or_default()),
        ..File::default()
    };
    let mut flaws = Vec::new();
    for (ids, table) in root.get("override").into_iter().flat_map(Node::entries) {
        if let Err(flaw) = reader.overrides(ids.to_owned(), table, &mut read.overrides) {
            flaws.push(flaw);
        }
    }
    let mut ids = std::collections::BTreeSet::new();
    for (index, table) in root.get("rule").into_iter().flat_map(Node::items).enumerate() {
        match (reader.rule(table, index + 1), table.get("id")) {
            (Ok(_), Some(id)) if !ids.insert(id.text()) => {
                flaws.push(id.flaw(
                    PatternError::new(format!("two rules have the id `{}`", id.text())).fix("rename one of them"),
                ));
            }
            (Ok(rule), _) => read.rules.push(rule),
            (Err(flaw), _) => flaws.push(flaw),
        }
    }
    if flaws.is_empty() {
        Ok(read)
    } else {
        Err(PolicyErrors(flaws.into_iter().map(|flaw| reader.error(flaw)).collect()))
    }
}

fn named<T: Copy>(name: &str, choices: &[(&str, T)]) -> Option<T> {
    choices.iter().find(|choice| choice.0 == name).map(|choice| choice.1)
}

fn all_named<T: Copy>(node: Node, choices: &[(&str, T)]) -> Vec<T> {
    choices.iter().filter(|choice| node.items().any(|item| item.text() == choice.0)).map(|choice| choice.1).collect()
}

fn each_of<T>(table: Node, key: &str, parse: impl Fn(&str) -> Result<T, PatternError>) -> Checked<Vec<T>> {
    table.get(key).map_or(Ok(Vec::new()), |node| node.each(parse))
}

impl Reader {
    fn line(&self, offset: usize) -> usize {
        self.first_line + self.newlines.partition_point(|newline| *newline < offset)
    }

    fn origin(&self, node: Node) -> Origin {
        Origin { layer: self.layer, file: Arc::clone(&self.file), line: self.line(node.offset()) }
    }

    fn error(&self, flaw: Flaw) -> PolicyError {
        PolicyError {
            file: self.file.to_string(),
            line: self.line(flaw.offset),
            problem: flaw.error.problem,
            fix: flaw.error.fix,
        }
    }

    fn overrides(&self, ids: String, table: Node, found: &mut Vec<Override>) -> Checked<()> {
        // Without quotes, `[override.git.force-push]` is one table inside another.
        if table.entries().next().is_some() && table.entries().all(|(_, inner)| inner.is_table()) {
            return table.entries().try_for_each(|(name, inner)| self.overrides(format!("{ids}.{name}"), inner, found));
        }
        if let Some(Shape::Tables(keys)) = keys::POLICY.iter().find(|key| key.name == "override").map(|key| &key.shape)
        {
            table.check(keys, "an override")?;
        }
        glob::check(&ids)
            .map_err(|why| table.flaw(PatternError::new(format!("`{ids}` is not a valid glob: {why}"))))?;
        let decision = table.get("decision").map(Node::text);
        let unless = each_of(table, "unless", Permission::parse)?;
        if decision.is_none() && unless.is_empty() {
            return Err(table
                .flaw(PatternError::new("this override changes nothing").fix("give it a `decision` or an `unless`")));
        }
        found.push(Override {
            ids,
            off: decision == Some("off"),
            decision: decision.and_then(Decision::named),
            unless,
            origin: self.origin(table),
        });
        Ok(())
    }

    fn rule(&self, table: Node, number: usize) -> Checked<Rule> {
        table.check(keys::RULE, "a rule")?;
        let text = |key: &str| table.get(key).map(|node| node.text().trim().to_owned()).filter(|text| !text.is_empty());
        let switch = |key: &str| table.get(key).and_then(Node::switch).unwrap_or(false);
        let rewrite = table.get("rewrite").map(rewrite).transpose()?;
        let mut conditions = conditions(table)?;
        conditions.extend(rewrite.clone().map(|rewrite| Condition {
            key: "rewrite.from".to_owned(),
            test: Test::Rewritable(rewrite),
            wanted: true,
        }));
        let run = table.get("run").map(|command| run(command, table.get("timeout"))).transpose()?;
        let examples = [("match", true), ("skip", false)].into_iter().flat_map(|(key, matches)| {
            let cases = table.get("examples").and_then(|examples| examples.get(key)).into_iter().flat_map(Node::items);
            cases.map(move |case| Example { matches, case: case.json(), line: self.line(case.offset()) })
        });
        let rule = Rule {
            id: text("id").unwrap_or_else(|| format!("rule-{number}")),
            origin: self.origin(table),
            events: match table.get("event") {
                Some(names) => names.items().filter_map(|name| EventKind::named(name.text())).collect(),
                None => EVENTS.iter().take(2).collect(),
            },
            matchers: each_of(table, "matcher", Matcher::parse)?,
            patterns: each_of(table, "if", Permission::parse)?,
            unless: each_of(table, "unless", Permission::parse)?,
            conditions,
            decision: table
                .get("decision")
                .and_then(|name| Decision::named(name.text()))
                .or(run.as_ref().map(|_| Decision::Deny)),
            reason: text("reason"),
            context: text("context"),
            message: text("message"),
            backup: switch("backup"),
            checkpoint: switch("checkpoint"),
            rewrite,
            set: table
                .get("set")
                .into_iter()
                .flat_map(Node::entries)
                .map(|(key, value)| (key.to_owned(), value.json()))
                .collect(),
            redact: match table.get("redact").map(|node| (node, node.switch())) {
                None | Some((_, Some(false))) => None,
                Some((_, Some(true))) => Some(Vec::new()),
                Some((regexes, None)) => Some(regexes.each(Regex::new)?),
            },
            run,
            repeat: switch("repeat"),
            examples: examples.collect(),
        };
        validity::check(&rule, table).map(|()| rule)
    }
}

fn rewrite(table: Node) -> Checked<Rewrite> {
    let text = |key: &str| table.get(key).map(|node| node.text().trim()).filter(|text| !text.is_empty());
    let (Some(from), Some(to)) = (text("from"), text("to")) else {
        return Err(table.flaw(PatternError::new("`rewrite` needs both `from` and `to`")));
    };
    let words = |text: &str| {
        shell_words::split(text)
            .map_err(|error| table.flaw(PatternError::new(format!("`{text}` does not split into words: {error}"))))
    };
    words(to)?;
    Ok(Rewrite { from: words(from)?, to: to.to_owned() })
}

fn run(command: Node, timeout: Option<Node>) -> Checked<Run> {
    let flaw = |problem: String, fix: &str| Err(command.flaw(PatternError::new(problem).fix(fix)));
    let words = match shell_words::split(command.text()) {
        Ok(words) if !words.is_empty() => words,
        _ => return flaw("`run` does not split into a program and its arguments".to_owned(), "check its quotes"),
    };
    let unquoted: Vec<&str> = command.text().split_whitespace().collect();
    for word in &words {
        let name = word
            .split_once('{')
            .filter(|(before, _)| !before.ends_with(['$', '@', '^', '%']))
            .and_then(|(_, rest)| rest.split_once('}'))
            .map(|(name, _)| name);
        let has_placeholder = Run::PLACEHOLDERS.iter().any(|placeholder| word.contains(placeholder));
        if matches!(word.as_str(), "&&" | "||" | "|" | ">" | ">>" | "2>&1") && unquoted.contains(&word.as_str()) {
            return flaw(format!("`run` has no shell to read `{word}`"), "write `sh -c '...'`, or use two rules");
        } else if has_placeholder && word.contains(|next: char| next.is_whitespace() || ";|&`$(".contains(next)) {
            return flaw(
                "a placeholder inside code would let a file's name run as code".to_owned(),
                "pass it as an argument: sh -c 'tool \"$1\"' sh {file}",
            );
        } else if let Some(name) =
            name.filter(|name| !has_placeholder && !word.contains(' ') && crate::syntax::bash::is_name(name))
        {
            return flaw(
                format!("`{{{name}}}` is not a placeholder"),
                "the placeholders are {file}, {project} and {cwd}",
            );
        }
    }
    match timeout.map_or(Some(DEFAULT_TIMEOUT), |node| node.json().as_f64()) {
        Some(seconds) if seconds > 0.0 && seconds <= LONGEST_TIMEOUT => {
            Ok(Run { words, timeout: Duration::from_secs_f64(seconds) })
        }
        _ => Err(timeout.unwrap_or(command).flaw(
            PatternError::new("`timeout` must be above 0 and at most 3600").fix("it counts seconds, not milliseconds"),
        )),
    }
}

fn conditions(table: Node) -> Checked<Vec<Condition>> {
    let sides: Vec<(&str, Node)> =
        ["with", "without"].into_iter().filter_map(|side| Some((side, table.get(side)?))).collect();
    let mut conditions = Vec::new();
    for name in keys::CONDITIONS.iter().map(|key| key.name).filter(|_| !sides.is_empty()) {
        for (side, node) in sides.iter().filter_map(|(side, table)| Some((*side, table.get(name)?))) {
            if node.items().next().is_none() {
                return Err(
                    node.flaw(PatternError::new(format!("`{side}.{name}` is an empty list, which nothing matches")))
                );
            }
            let wanted = (side == "with") == node.switch().unwrap_or(true);
            conditions.extend(tests(name, node)?.into_iter().map(|test| Condition {
                key: format!("{side}.{name}"),
                test,
                wanted,
            }));
        }
    }
    Ok(conditions)
}

fn tests(name: &str, node: Node) -> Checked<Vec<Test>> {
    let globs = || {
        node.each(|text| {
            glob::check(text)
                .map(|()| text.to_owned())
                .map_err(|why| PatternError::new(format!("`{text}` is not a valid glob: {why}")))
        })
    };
    let origins = [("network", Marks::NETWORK), ("decoder", Marks::DECODED), ("unknown", Marks::OPAQUE)];
    let flag = |text: &str| match text {
        _ if text.starts_with('-') && text.len() > 1 && !text.contains(' ') => Ok(text.to_owned()),
        _ => Err(PatternError::new(format!("`{text}` is not a flag"))
            .fix("write one flag with its dashes, or a list; for an operand, use `arg`")),
    };
    Ok(vec![match name {
        "field" => return fields("", node),
        "mode" => Test::Mode(node.texts()),
        "agent" => Test::Agent(globs()?),
        "how" => Test::How(all_named(node, &How::NAMED)),
        "recursive" => Test::Recursive,
        "bulk" => Test::Bulk,
        "unknown" => Test::Unknown,
        "flag" => Test::Flag(node.each(flag)?),
        "arg" => Test::Arg(globs()?),
        "forks" => Test::Forks,
        "code_from" => Test::CodeFrom(all_named(node, &origins).into_iter().fold(Marks::NONE, |all, one| all | one)),
        "sql" => Test::Sql(all_named(
            node,
            &[("drop", Statement::Drop), ("truncate", Statement::Truncate), ("delete-all", Statement::DeleteAll)],
        )),
        "place" => {
            let places = [
                ("project", Place::Project),
                ("temp", Place::Temp),
                ("cache", Place::Cache),
                ("outside", Place::Outside),
                ("remote", Place::Remote),
            ];
            Test::Place(all_named(node, &places))
        }
        "reads_only" => Test::ReadsOnly,
        "masked" => Test::Masked,
        "input" => Test::Input(node.each(Regex::new)?),
        "secret" => Test::Secret,
        "folder" => Test::Folder,
        "exists" => Test::Exists,
        "covers" => Test::Covers(node.each(PathPattern::parse)?),
        "branch" => Test::Branch(globs()?),
        "fed_by" => {
            let marked = all_named(node, &origins).into_iter().map(Source::Marked);
            Test::FedBy(marked.chain(all_named(node, &[("secret", Source::Secret)])).collect())
        }
        "disarms" => Test::Disarms,
        _ => Test::Loses(all_named(
            node,
            &[("changes", GitStatus::Changed), ("untracked", GitStatus::Untracked), ("untracked", GitStatus::Ignored)],
        )),
    }])
}

/// `field."a.b"` and `field.a.b` mean the same.
fn fields(prefix: &str, node: Node) -> Checked<Vec<Test>> {
    let mut tests = Vec::new();
    for (name, value) in node.entries() {
        if value.is_table() {
            tests.extend(fields(&format!("{prefix}{name}."), value)?);
        } else if value.items().all(|item| item.0.get_ref().is_str()) {
            tests.push(Test::Field(format!("{prefix}{name}"), value.each(Regex::new)?));
        } else {
            return Err(value.flaw(
                PatternError::new(format!("`field.{prefix}{name}` must be a regex"))
                    .fix("put it in quotes, as in '^true$'"),
            ));
        }
    }
    Ok(tests)
}
