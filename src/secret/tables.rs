//! Values under a secret heading, in the tables that database clients and other programs print, and in CSV.

use super::label::{self, Label};
use super::labelled::{KIND, is_credential};
use super::{Finding, after, before, head, range_of};

/// Bytes in a row of headings.
const WIDEST: usize = 400;
/// What may part columns, in the order in which they are tried. Two spaces stand for any wider gap too.
const SEPARATORS: [&str; 5] = ["|", "│", "\t", ",", "  "];

#[derive(Default)]
pub struct Reader {
    /// The end of the last table that was read. Its rows are not headings.
    done: usize,
}

impl Reader {
    /// If `name`, a slice of `text`, is a heading, adds the credentials under every secret heading of its table.
    pub fn read(&mut self, text: &str, name: &str, found: &mut Vec<Finding>) {
        let range = range_of(name, text);
        let following = after(text, range.end);
        let ends_cell = following.trim_start_matches([' ', '"']).starts_with(['|', '│', '\t', ',', '\r', '\n']);
        if range.start < self.done || !(ends_cell || following.starts_with("  ")) {
            return;
        }
        let start = range.start - before(text, range.start, WIDEST).rsplit('\n').next().unwrap_or_default().len();
        let Some((headings, _)) = head(after(text, start), WIDEST).split_once('\n') else { return };
        self.done = start + headings.len();
        if headings.contains(['=', ':', ';', '{', '(', '.']) {
            return;
        }
        let Some(separator) = SEPARATORS.into_iter().find(|separator| headings.trim().contains(separator)) else {
            return;
        };
        if cells(headings, separator).filter(|cell| !cell.is_empty()).count() < 2 || headings.trim_end().ends_with(',')
        {
            return;
        }
        let labels: Vec<Option<Label>> = cells(headings, separator).map(label::of).collect();
        if labels.iter().all(|label| *label < Some(Label::Doubtful)) {
            return;
        }
        for row in after(text, self.done + 1).lines() {
            let is_rule = !row.is_empty() && !row.contains(char::is_alphanumeric);
            if !is_rule && cells(row, separator).count() != labels.len() {
                break;
            }
            self.done = range_of(row, text).end;
            for (cell, label) in cells(row, separator).zip(&labels) {
                if label.is_some_and(|label| !cell.contains(' ') && is_credential(cell, label)) {
                    found.push(Finding { range: range_of(cell, text), kind: KIND });
                }
            }
        }
    }
}

fn cells<'t>(row: &'t str, separator: &'t str) -> impl Iterator<Item = &'t str> {
    let cells = row.split(separator).map(|cell| cell.trim().trim_matches('"'));
    cells.filter(move |cell| separator != "  " || !cell.is_empty())
}
