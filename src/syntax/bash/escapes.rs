//! Backslash escapes, as `$'...'`, `printf` and `echo -e` read them.

use std::iter::Peekable;
use std::str::Chars;

pub fn unescape(text: &str) -> String {
    let mut bytes = Vec::with_capacity(text.len());
    let mut characters = text.chars().peekable();
    while let Some(next) = characters.next() {
        if next == '\\' {
            escape(&mut characters, &mut bytes);
        } else {
            push(&mut bytes, next);
        }
    }
    String::from_utf8_lossy(&bytes).into_owned()
}

fn escape(characters: &mut Peekable<Chars>, bytes: &mut Vec<u8>) {
    if let Some(code) = number(characters, 8, 3) {
        return bytes.push(code as u8);
    }
    let Some(letter) = characters.next() else {
        return bytes.push(b'\\');
    };
    let code = match letter {
        'a' => Some(7),
        'b' => Some(8),
        'e' | 'E' => Some(27),
        'f' => Some(12),
        'n' => Some(10),
        'r' => Some(13),
        't' => Some(9),
        'v' => Some(11),
        '\\' | '\'' | '"' | '?' => Some(letter.into()),
        'c' => characters.next().map(|control| u32::from(control) & 0x1f),
        'x' => number(characters, 16, 2),
        'u' => number(characters, 16, 4),
        'U' => number(characters, 16, 8),
        _ => None,
    };
    match (letter, code) {
        ('u' | 'U', Some(code)) => push(bytes, char::from_u32(code).unwrap_or(char::REPLACEMENT_CHARACTER)),
        (_, Some(code)) => bytes.push(code as u8),
        (_, None) => {
            bytes.push(b'\\');
            push(bytes, letter);
        }
    }
}

fn number(characters: &mut Peekable<Chars>, radix: u32, most: usize) -> Option<u32> {
    let digits = std::iter::from_fn(|| characters.next_if(|digit| digit.is_digit(radix))?.to_digit(radix));
    digits.take(most).reduce(|value, digit| value * radix + digit)
}

fn push(bytes: &mut Vec<u8>, character: char) {
    bytes.extend_from_slice(character.encode_utf8(&mut [0; 4]).as_bytes());
}
