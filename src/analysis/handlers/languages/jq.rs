//! jq programs.

use std::collections::BTreeSet;

/// Keywords, and the built-in functions that only compute from their input.
const HARMLESS: &str = "def if then elif else end as reduce foreach try catch label break and or not true false null \
    length utf8bytelength keys keys_unsorted values has in map map_values select empty error path paths leaf_paths \
    getpath setpath delpaths del pick to_entries from_entries with_entries add any all flatten range floor ceil round \
    sqrt pow log abs fabs tonumber tostring type infinite nan isinfinite isnan isnormal sort sort_by group_by min max \
    min_by max_by unique unique_by reverse contains inside startswith endswith ltrimstr rtrimstr trim ltrim rtrim \
    explode implode split splits join ascii ascii_downcase ascii_upcase test match capture scan sub gsub tojson \
    fromjson recurse walk transpose first last nth limit until while repeat indices index rindex arrays objects \
    iterables booleans numbers strings nulls scalars isempty tostream fromstream truncate_stream combinations bsearch \
    input inputs input_filename input_line_number now todate fromdate todateiso8601 fromdateiso8601 strftime strptime \
    mktime gmtime debug halt IN INDEX";
/// Names that reach the environment or a module.
const REACHING: [&str; 5] = ["env", "ENV", "import", "include", "modulemeta"];

/// What a piece of a program lies directly in.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Within {
    Object,
    Brackets,
    Text,
}

fn is_name(next: char) -> bool {
    next.is_ascii_alphanumeric() || next == '_'
}

/// Whether a program only turns its input into output, and so reads no variable of the environment and no module.
pub fn only_filters(program: &str) -> bool {
    let (mut within, mut defined) = (Vec::new(), BTreeSet::new());
    // The last word, or the last other character that is not a space.
    let mut previous = "";
    let mut rest = program;
    while let Some(next) = rest.chars().next() {
        let mut length = next.len_utf8();
        match (within.last(), next) {
            (Some(Within::Text), '"') => drop(within.pop()),
            (Some(Within::Text), '\\') => {
                within.extend(rest.starts_with("\\(").then_some(Within::Brackets));
                length += rest.chars().nth(1).map_or(0, char::len_utf8);
            }
            (Some(Within::Text), _) => {}
            (_, '"') => within.push(Within::Text),
            (_, '{') => within.push(Within::Object),
            (_, '(' | '[') => within.push(Within::Brackets),
            (_, ')' | ']' | '}') => drop(within.pop()),
            // Versions disagree on where a comment ends.
            (_, '#') => return false,
            (_, '.' | '@')
                if rest.get(1..).is_some_and(|name| {
                    name.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_')
                }) =>
            {
                length += rest.get(1..).map_or(0, |name| name.len() - name.trim_start_matches(is_name).len());
            }
            (place, _) if next.is_ascii_alphabetic() || next == '_' => {
                let after = rest.trim_start_matches(is_name);
                length = rest.len() - after.len();
                let name = rest.get(..length).unwrap_or_default();
                let is_key = place == Some(&Within::Object) && matches!(previous, "{" | ",");
                if REACHING.contains(&name) && !(is_key && after.trim_start().starts_with(':')) {
                    return false;
                }
                if previous == "def" {
                    defined.insert(name);
                }
                let is_known = HARMLESS.split_ascii_whitespace().any(|known| known == name) || defined.contains(&name);
                if !(is_known || is_key || previous == "$") || after.starts_with("::") {
                    return false;
                }
            }
            _ => {}
        }
        let Some((piece, after)) = rest.split_at_checked(length) else { return false };
        if !next.is_whitespace() {
            previous = piece;
        }
        rest = after;
    }
    within.is_empty()
}

#[test]
fn only_known_names_filter() {
    for program in [".env | {a, env: .b} | \"env \\(.x | length)\"", "def f: .a; .[] as $x | select(f) | @csv", ""] {
        assert!(only_filters(program), "{program}");
    }
    for program in ["env", "$ENV.A", "$ ENV", "\"\\(env)\"", ".[env:]", "-1,env", "import \"a\" as a; .", "novel", "\""]
    {
        assert!(!only_filters(program), "{program}");
    }
}
