//! What a value looks like: generated, chosen by a person, a placeholder, or a common default.

use super::MARKER;

/// For each letter, those that often follow it in English words and in names from source code.
const FOLLOWERS: [&str; 26] = [
    "bcdfgiklmnprstuvwxy",
    "aceijlorsuy",
    "acehiklorstuy",
    "abdeilorsuy",
    "abcdefgilmnopqrstvwxy",
    "aefilortuy",
    "aehilnorsu",
    "aeiortu",
    "abcdefglmnoprstvxz",
    "aeosu",
    "aeis",
    "adefilostuy",
    "abeimopsuy",
    "acdefgiklnopstuvy",
    "abcdfgiklmnoprstuvwx",
    "aehiloprstuy",
    "u",
    "acdefgiklmnoprstuvy",
    "acehiklmopstuwy",
    "acdehiloprstuy",
    "abcdefgilmnprst",
    "aeio",
    "aehinors",
    "ceipt",
    "inpst",
    "aeo",
];

/// The same as a mask of letters.
#[allow(clippy::indexing_slicing, reason = "evaluated at compile time")]
const FOLLOWER_BITS: [u32; 26] = {
    let (mut bits, mut row) = ([0; 26], 0);
    while row < 26 {
        let mut letters = FOLLOWERS[row].as_bytes();
        while let [letter, rest @ ..] = letters {
            bits[row] |= 1 << (*letter - b'a');
            letters = rest;
        }
        row += 1;
    }
    bits
};

/// Whether one letter often follows another.
fn reads_well(first: u8, second: u8) -> bool {
    let place = |letter: u8| letter.to_ascii_lowercase().wrapping_sub(b'a');
    FOLLOWER_BITS.get(usize::from(place(first))).is_some_and(|bits| bits >> (place(second) % 32) & 1 == 1)
}

/// Whether a short text holds any of these parts. Setting up a real search would take longer than this does.
pub fn holds_any(text: &str, parts: &[&str]) -> bool {
    let letters = text.bytes().fold(0_u128, |seen, byte| seen | 1 << (byte % 128));
    parts.iter().any(|part| part.bytes().all(|byte| letters >> (byte % 128) & 1 == 1) && text.contains(part))
}

/// Of the neighbouring letters and digits in a text, the percentage that no word or name would have.
fn roughness(text: &str) -> usize {
    let bytes = text.as_bytes();
    let (mut rough, mut pairs) = (0, 0);
    for at in 0..bytes.len() {
        let Some([first, second, rest @ ..]) = bytes.get(at..) else { break };
        if !first.is_ascii_alphanumeric() || !second.is_ascii_alphanumeric() {
            continue;
        }
        let starts_word = match rest {
            [third, ..] => second.is_ascii_uppercase() && third.is_ascii_lowercase() && reads_well(*second, *third),
            [] => false,
        };
        let is_smooth = match (first.is_ascii_digit(), second.is_ascii_digit()) {
            (true, true) => true,
            (true, false) | (false, true) => false,
            _ if starts_word => true,
            _ => !(first.is_ascii_lowercase() && second.is_ascii_uppercase()) && reads_well(*first, *second),
        };
        pairs += 1;
        rough += usize::from(!is_smooth);
    }
    100 * rough / pairs.max(6)
}

/// Whether a value is hexadecimal, as a hash or a UUID is.
pub fn is_hexadecimal(value: &str) -> bool {
    value.len() >= 12
        && value.bytes().all(|byte| byte.is_ascii_hexdigit() || byte == b'-')
        && value.bytes().any(|byte| byte.is_ascii_digit())
        && value.bytes().any(|byte| byte.is_ascii_alphabetic())
}

/// Whether a value, or a long part of it, looks as if it came from a random generator.
pub fn looks_generated(value: &str) -> bool {
    let is_random = |text: &str| {
        // The shorter a name, the more one abbreviation counts in it.
        let is_mixed = [u8::is_ascii_uppercase, u8::is_ascii_lowercase, u8::is_ascii_digit]
            .iter()
            .all(|kind| text.as_bytes().iter().any(kind));
        let least = if text.len() < 16 && !is_mixed { 45 } else { 33 };
        is_hexadecimal(text) || roughness(text) >= least
    };
    let mut parts = value.split(['_', '-', '.', ':', '|']);
    // Constants are full of abbreviations, and no generator writes an underscore among capitals alone.
    let is_constant = value.contains('_') && !value.bytes().any(|byte| byte.is_ascii_lowercase());
    (is_random(value) && !is_constant) || parts.any(|part| part.len() >= 16 && is_random(part))
}

/// Whether a value looks like a password that a person made up to satisfy a rule: letters, digits and a symbol.
pub fn looks_chosen(value: &str) -> bool {
    value.bytes().any(|byte| byte.is_ascii_alphabetic())
        && value.bytes().any(|byte| byte.is_ascii_digit())
        && value.contains(['!', '@', '#', '$', '%', '^', '&', '*', '?'])
}

/// Whether a value is an ordinary word, or a name such as `acme_shop`, that other text may well hold.
pub fn is_identifier(value: &str) -> bool {
    let words: Vec<&str> = value.split(['_', '-', '.', ' ']).collect();
    let is_word = |word: &&str| word.bytes().all(|byte| byte.is_ascii_alphabetic());
    let is_name = |word: &&str| word.bytes().all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit());
    let is_passphrase = words.len() >= 4 && value.len() >= 24;
    (words.iter().all(is_word) || (words.len() > 1 && words.iter().all(is_name)))
        && !is_passphrase
        && !looks_generated(value)
}

/// Whether a value is the kind that documentation and templates hold, or refers to a value that is kept elsewhere.
pub fn is_placeholder(value: &str) -> bool {
    const WORDS: [&str; 19] = [
        "example",
        "your_",
        "your-",
        "yourkey",
        "yourpass",
        "yourapi",
        "yourtoken",
        "yoursecret",
        "placeholder",
        "redacted",
        "changeme",
        "change-me",
        "change_me",
        "replace_me",
        "replace-me",
        "00000000",
        "abcdefgh",
        "12345678",
        "deadbeef",
    ];
    const SIGNS: [&str; 11] = ["xxxx", "XXXX", "...", "***", "${", "{{", "$(", "#{", "%(", "&lt;", MARKER];
    let lower = super::head(value, 200).to_ascii_lowercase();
    let is_variable = |name: &str| crate::syntax::bash::is_name(name) && (name.len() < 8 || !looks_generated(name));
    let is_bracketed = value.starts_with(['<', '{', '[', '%']) && value.ends_with(['>', '}', ']', '%']);
    holds_any(&lower, &WORDS)
        || holds_any(value, &SIGNS)
        || is_bracketed
        || value.strip_prefix('$').is_some_and(is_variable)
}

/// Whether a value is a default or a plain word that also turns up in ordinary text.
pub fn is_common(value: &str) -> bool {
    const WORDS: &str = "password passwd pass pwd pw secret mysecret mypassword mypass token apikey key test testing \
        dummy sample default admin administrator root guest user username postgres postgresql mysql mariadb redis \
        mongo mongodb minioadmin localhost development production staging true false null none undefined enabled \
        disabled required optional foo bar baz";
    let word = value.trim_end_matches(|next: char| next.is_ascii_digit() || next == '!');
    (word.is_empty() && value.len() < 12)
        || (word.len() < 14 && WORDS.split(' ').any(|common| common.eq_ignore_ascii_case(word)))
}

/// Whether a value names a file. A generated value may start with a slash by chance.
pub fn is_path(value: &str) -> bool {
    let is_rooted = ["/", "~/", "./", "../"].iter().any(|start| value.starts_with(start)) || value.contains(":\\");
    is_rooted && (value.contains('.') || !looks_generated(value) || value.matches('/').count() * 8 > value.len())
}
