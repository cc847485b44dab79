//! TOML as written: values with their places, checked against the table of keys.

use serde_json::Value as Json;
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::keys::{self, Key, Shape};
use crate::pattern::{PatternError, nearest};

/// A problem, and the byte offset where it is.
pub struct Flaw {
    pub offset: usize,
    pub error: PatternError,
}

pub type Checked<T> = Result<T, Flaw>;

#[derive(Clone, Copy)]
pub struct Node<'d>(pub &'d Spanned<DeValue<'d>>);

pub fn parse(text: &str) -> Checked<Spanned<DeValue<'_>>> {
    let table = DeTable::parse(text).map_err(|error| {
        let offset = error.span().map_or(0, |span| span.start);
        let line = text
            .get(text.get(..offset).and_then(|before| before.rfind('\n')).map_or(0, |at| at + 1)..)
            .and_then(|rest| rest.lines().next())
            .unwrap_or_default();
        let fix = match line {
            _ if line.contains(['\u{201c}', '\u{201d}', '\u{2018}', '\u{2019}']) => {
                "replace the curly quotes with straight ones"
            }
            _ if line.contains('\u{a0}') => "replace the no-break spaces on that line with plain ones",
            _ if line.contains('\r') => "save the file with LF or CRLF line ends",
            _ if line.starts_with("```") => "remove the Markdown fence",
            _ if error.message().contains("escape") => {
                "put a regex or a Windows path in single quotes, where `\\` is plain text"
            }
            _ if line.trim_start().starts_with("[rule]") => "write `[[rule]]`",
            _ if error.message().contains("duplicate") => "start each rule with `[[rule]]`, and give each key once",
            _ => "check the quotes and brackets on that line",
        };
        Flaw { offset, error: PatternError::new(format!("not valid TOML: {}", error.message().trim_end())).fix(fix) }
    })?;
    Ok(Spanned::new(table.span(), DeValue::Table(table.into_inner())))
}

impl<'d> Node<'d> {
    pub fn offset(self) -> usize {
        self.0.span().start
    }

    pub fn flaw(self, error: PatternError) -> Flaw {
        Flaw { offset: self.offset(), error }
    }

    pub fn get(self, key: &str) -> Option<Self> {
        self.0.get_ref().get(key).map(Node)
    }

    pub fn entries(self) -> impl Iterator<Item = (&'d str, Self)> {
        self.0.get_ref().as_table().into_iter().flatten().map(|(key, value)| (key.get_ref().as_ref(), Node(value)))
    }

    /// A list's items, or else the value itself.
    pub fn items(self) -> impl Iterator<Item = Self> {
        let list: Option<&[Spanned<DeValue>]> = self.0.get_ref().as_array().map(|array| array.as_ref());
        list.unwrap_or(std::slice::from_ref(self.0)).iter().map(Node)
    }

    pub fn text(self) -> &'d str {
        self.0.get_ref().as_str().unwrap_or_default()
    }

    pub fn texts(self) -> Vec<String> {
        self.items().map(|item| item.text().to_owned()).collect()
    }

    pub fn is_table(self) -> bool {
        self.0.get_ref().is_table()
    }

    pub fn switch(self) -> Option<bool> {
        self.0.get_ref().as_bool()
    }

    /// Parses each item, blaming the one that fails.
    pub fn each<T>(self, parse: impl Fn(&str) -> Result<T, PatternError>) -> Checked<Vec<T>> {
        self.items().map(|item| parse(item.text()).map_err(|error| item.flaw(error))).collect()
    }

    pub fn json(self) -> Json {
        match self.0.get_ref() {
            DeValue::String(text) => text.as_ref().into(),
            DeValue::Integer(number) => {
                i64::from_str_radix(number.as_str(), number.radix()).map_or(Json::Null, Json::from)
            }
            DeValue::Float(number) => number.as_str().parse::<f64>().map_or(Json::Null, Json::from),
            DeValue::Boolean(switch) => (*switch).into(),
            DeValue::Datetime(time) => time.to_string().into(),
            DeValue::Array(_) => self.items().map(Self::json).collect(),
            DeValue::Table(_) => {
                Json::Object(self.entries().map(|(key, value)| (key.to_owned(), value.json())).collect())
            }
        }
    }

    /// Checks a table's keys and their values. The tables of a `List` are left for their own turn.
    pub fn check(self, keys: &[Key], place: &str) -> Checked<()> {
        if !self.is_table() {
            return Err(self.flaw(PatternError::new(format!("{place} must be a table"))));
        }
        for (name, value) in self.entries() {
            let key =
                keys.iter().find(|key| key.name == name).ok_or_else(|| value.flaw(unknown_key(name, keys, place)))?;
            value.check_shape(key)?;
        }
        Ok(())
    }

    fn check_shape(self, key: &Key) -> Checked<()> {
        let value = self.0.get_ref();
        let all_text = self.items().all(|item| item.0.get_ref().is_str());
        let (fits, wanted) = match &key.shape {
            Shape::Text | Shape::Choice(_) => (value.is_str(), "a string"),
            Shape::Texts | Shape::Choices(_) => (all_text, "a string or a list of strings"),
            Shape::Switch => (value.is_bool(), "true or false"),
            Shape::SwitchOrTexts => (value.is_bool() || all_text, "true, or a list of regexes"),
            Shape::Seconds => (value.is_integer() || value.is_float(), "a number of seconds"),
            Shape::Free | Shape::Tables(_) => (value.is_table(), "a table"),
            Shape::List(_) => (value.is_array(), "a list of tables, each under `[[rule]]` with double brackets"),
            Shape::Cases => {
                (self.items().all(|item| item.is_table() || item.0.get_ref().is_str()), "a list of commands or tables")
            }
            Shape::Table(keys) => return self.check(keys, &format!("`{}`", key.name)),
        };
        if !fits {
            return Err(self.flaw(PatternError::new(format!("`{}` must be {wanted}", key.name))));
        }
        if let Shape::Choice(choices) | Shape::Choices(choices) = &key.shape {
            let choices = choices();
            if let Some(wrong) = self.items().find(|item| !choices.contains(&item.text())) {
                let meant =
                    nearest(wrong.text(), choices.iter().copied()).or((wrong.text() == "block").then_some("deny"));
                let fix = meant.map_or_else(
                    || format!("choose from {}", choices.join(", ")),
                    |meant| format!("did you mean `{meant}`?"),
                );
                return Err(wrong.flaw(
                    PatternError::new(format!("`{}` is not a value that `{}` takes", wrong.text(), key.name)).fix(fix),
                ));
            }
        }
        Ok(())
    }
}

fn unknown_key(name: &str, keys: &[Key], place: &str) -> PatternError {
    let among = |keys: &[Key]| keys.iter().any(|key| key.name == name);
    let fix = match nearest(name, keys.iter().map(|key| key.name)) {
        _ if among(keys::CONDITIONS) && std::ptr::eq(keys, keys::RULE) => format!("write `with.{name}`"),
        _ if among(keys::POLICY) => format!("move `{name}` to the top of the file, above every table"),
        Some(meant) => format!("did you mean `{meant}`?"),
        None if among(keys::RULE) && std::ptr::eq(keys, keys::POLICY) => "put `[[rule]]` on a line above it".to_owned(),
        None => format!("the keys here are {}", keys.iter().map(|key| key.name).collect::<Vec<_>>().join(", ")),
    };
    PatternError::new(format!("unknown key `{name}` in {place}")).fix(fix)
}
