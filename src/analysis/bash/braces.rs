//! Brace expansion.

use super::Bash;
use crate::analysis::error::Followed;
use crate::analysis::recorder::Budget;
use crate::syntax::bash::tree::Part;

#[derive(Clone, Copy)]
enum Token<'w> {
    Bare(char),
    Other(&'w Part),
}

type Choices<'w> = Vec<Vec<Token<'w>>>;

impl Bash<'_, '_> {
    /// The words that the braces in a word make, or `None` if it has none.
    pub(super) fn expand_braces(&mut self, parts: &[Part]) -> Followed<Option<Vec<Vec<Part>>>> {
        if !parts.iter().any(|part| matches!(part, Part::Bare(text) if text.contains('{'))) {
            return Ok(None);
        }
        let mut tokens = Vec::new();
        for part in parts {
            match part {
                Part::Bare(text) => tokens.extend(text.chars().map(Token::Bare)),
                _ => tokens.push(Token::Other(part)),
            }
        }
        let (mut pending, mut words) = (vec![tokens], Vec::new());
        while let Some(tokens) = pending.pop() {
            let Some((open, close, choices)) = self.first_group(&tokens)? else {
                self.recorder.spend(
                    Budget::Bytes,
                    parts.iter().map(|part| if let Part::Quoted(text) = part { text.len() } else { 1 }).sum(),
                )?;
                words.push(rebuild(&tokens));
                continue;
            };
            let (before, after) = (tokens.get(..open).unwrap_or_default(), tokens.get(close + 1..).unwrap_or_default());
            for choice in choices.iter().rev() {
                self.recorder.spend(Budget::Bytes, size_of_val(tokens.as_slice()))?;
                pending.push([before, choice, after].concat());
            }
        }
        Ok(Some(words))
    }

    /// The first `{a,b}` or `{1..3}`: where it opens and closes, and its choices.
    fn first_group<'w>(&mut self, tokens: &[Token<'w>]) -> Followed<Option<(usize, usize, Choices<'w>)>> {
        for open in (0..tokens.len()).filter(|at| matches!(tokens.get(*at), Some(Token::Bare('{')))) {
            let (mut choices, mut current, mut depth) = (Vec::new(), Vec::new(), 0);
            for (at, token) in tokens.iter().enumerate().skip(open + 1) {
                match token {
                    Token::Bare(',') if depth == 0 => choices.push(std::mem::take(&mut current)),
                    Token::Bare('}') if depth == 0 && choices.is_empty() => match self.sequence(&current)? {
                        Some(items) => return Ok(Some((open, at, items))),
                        None => break,
                    },
                    Token::Bare('}') if depth == 0 => {
                        choices.push(current);
                        return Ok(Some((open, at, choices)));
                    }
                    _ => {
                        depth +=
                            i32::from(matches!(token, Token::Bare('{'))) - i32::from(matches!(token, Token::Bare('}')));
                        current.push(*token);
                    }
                }
            }
        }
        Ok(None)
    }

    fn sequence<'w>(&mut self, tokens: &[Token<'w>]) -> Followed<Option<Choices<'w>>> {
        let text: String = tokens.iter().map(|token| if let Token::Bare(next) = token { *next } else { ' ' }).collect();
        let (from, to, step) = match text.split("..").collect::<Vec<_>>().as_slice() {
            [from, to] => (*from, *to, Some(1)),
            [from, to, step] => (*from, *to, step.parse::<i32>().ok().map(|step| step.unsigned_abs().max(1))),
            _ => return Ok(None),
        };
        let letter =
            |end: &str| end.bytes().next().filter(|byte| end.len() == 1 && byte.is_ascii_alphabetic()).map(i64::from);
        let letters = letter(from).zip(letter(to));
        let (Some((first, last)), Some(step)) = (letters.or(from.parse().ok().zip(to.parse().ok())), step) else {
            return Ok(None);
        };
        let count = (first.abs_diff(last) / u64::from(step)).saturating_add(1);
        self.recorder.spend(Budget::Words, usize::try_from(count).unwrap_or(usize::MAX))?;
        let padded = [from, to].iter().any(|end| end.len() > 1 && end.starts_with('0'));
        let width = if padded { from.len().max(to.len()).min(32) } else { 0 };
        let items = (0..count as i64).map(|index| {
            let number = first + index * i64::from(step) * if last < first { -1 } else { 1 };
            let text =
                if letters.is_some() { char::from(number as u8).to_string() } else { format!("{number:0width$}") };
            text.chars().map(Token::Bare).collect()
        });
        Ok(Some(items.collect()))
    }
}

fn rebuild(tokens: &[Token]) -> Vec<Part> {
    let mut parts = Vec::new();
    for token in tokens {
        match (token, parts.last_mut()) {
            (Token::Bare(next), Some(Part::Bare(text))) => text.push(*next),
            (Token::Bare(next), _) => parts.push(Part::Bare(next.to_string())),
            (Token::Other(part), _) => parts.push((*part).clone()),
        }
    }
    parts
}
