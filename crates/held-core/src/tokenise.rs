//! One tokeniser for every language. Its tokens are small, so that almost any span can be reached.
//!
//! Stored models depend on where they begin and end, so any change needs a new version beside this one.

use std::ops::Range;

use unicode_normalization::char::is_combining_mark;
use unicode_segmentation::UnicodeSegmentation;

use crate::ascii::end_of_letters;
use crate::offsets::ByteSpan;
use crate::{Document, Notes};

/// A run of letters, a run of digits, or one other character with its accents.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Token {
    /// Where it stands, for slicing.
    pub bytes: ByteSpan,
    /// Its first code point.
    pub start: u32,
    /// One past its last code point.
    pub end: u32,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Class {
    Gap,
    Letter,
    Digit,
    Single,
}

/// White space, and the invisible marks that only steer line breaks and writing direction.
pub fn is_gap(c: char) -> bool {
    c.is_whitespace()
        || matches!(c, '\u{061c}' | '\u{200b}' | '\u{200e}' | '\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{feff}')
}

/// Whether `c` ends a line.
pub fn is_line_end(c: char) -> bool {
    matches!(c, '\n' | '\r' | '\u{b}' | '\u{c}' | '\u{85}' | '\u{2028}' | '\u{2029}')
}

/// Scripts that put no space between words, or (Korean) none between a name and its particle.
pub fn is_unspaced(c: char) -> bool {
    matches!(c,
        '\u{0e00}'..='\u{109f}'       // Thai, Lao, Tibetan, Myanmar
        | '\u{1100}'..='\u{11ff}'     // Hangul letters
        | '\u{1780}'..='\u{17ff}'     // Khmer
        | '\u{2e80}'..='\u{a4cf}'     // radicals, kana, Han, Yi
        | '\u{ac00}'..='\u{d7ff}'     // Hangul syllables
        | '\u{f900}'..='\u{faff}'     // compatibility Han
        | '\u{ff66}'..='\u{ffdc}'     // half-width kana and Hangul
        | '\u{1aff0}'..='\u{1b16f}'   // historic kana
        | '\u{20000}'..='\u{3ffff}'   // rarer Han
    )
}

#[inline]
fn class_of(c: char) -> Class {
    match c {
        'a'..='z' | 'A'..='Z' | 'À'..='Ö' | 'Ø'..='ö' | 'ø'..='ÿ' => Class::Letter,
        '0'..='9' => Class::Digit,
        _ if is_gap(c) => Class::Gap,
        _ if c.is_ascii() || is_unspaced(c) => Class::Single,
        _ if c.is_numeric() => Class::Digit,
        _ if c.is_alphabetic() => Class::Letter,
        _ => Class::Single,
    }
}

/// Whether `c` is a letter of a script that puts spaces between words.
pub(crate) fn is_letter(c: char) -> bool {
    class_of(c) == Class::Letter
}

/// Where the run of letters or digits that goes on at `from` ends.
fn end_of_run(text: &str, from: usize, class: Class) -> usize {
    let mut end = from;
    for (at, c) in text[from..].char_indices() {
        // Soft hyphens and joiners belong to a word only if it goes on after them.
        if matches!(c, '\u{ad}' | '\u{200c}' | '\u{200d}' | '\u{2060}') {
            continue;
        }
        if class_of(c) != class && (c.is_ascii() || !is_combining_mark(c)) {
            break;
        }
        end = from + at + c.len_utf8();
    }
    end
}

/// The bytes of the one visible character that `rest` starts with: an emoji sequence counts as one.
fn single_length(rest: &str) -> usize {
    if rest.bytes().take(2).all(|byte| byte.is_ascii()) {
        return 1;
    }
    let cluster = rest.graphemes(true).next().unwrap_or(rest);
    cluster.find(is_gap).unwrap_or(cluster.len())
}

/// Cuts `text` into tokens, which together cover everything but white space.
pub fn tokenise(text: &str) -> Vec<Token> {
    let mut tokens = Vec::with_capacity(text.len() / 4 + 1);
    let mut byte = 0;
    let mut position = 0;
    while byte < text.len() {
        // Most tokens are ASCII letters or one ASCII mark, with a space after them.
        let letters = end_of_letters(text, byte);
        let end = letters + usize::from(letters == byte && text.as_bytes()[byte].is_ascii_punctuation());
        let next = text.as_bytes().get(end).copied().unwrap_or(0);
        if end > byte && next.is_ascii() {
            let length = (end - byte) as u32;
            tokens.push(Token { bytes: ByteSpan::new(byte, end), start: position, end: position + length });
            let space = next == b' ';
            (byte, position) = (end + usize::from(space), position + length + u32::from(space));
            continue;
        }
        let Some(c) = text[byte..].chars().next() else { break };
        let end = match class_of(c) {
            Class::Gap => {
                byte += c.len_utf8();
                position += 1;
                continue;
            }
            Class::Single => byte + single_length(&text[byte..]),
            class => end_of_run(text, letters.max(byte + c.len_utf8()), class),
        };
        let length = text[byte..end].chars().count() as u32;
        tokens.push(Token { bytes: ByteSpan::new(byte, end), start: position, end: position + length });
        byte = end;
        position += length;
    }
    tokens
}

/// Whether the character boundary at `byte` lies between two letters of one token, or two digits.
pub fn is_inside_word(text: &str, byte: usize) -> bool {
    let [before, after] =
        [text[..byte].chars().next_back(), text[byte..].chars().next()].map(|c| c.map(class_of));
    before == after && matches!(before, Some(Class::Letter | Class::Digit))
}

/// The tokens that code points `start..end` touch, and whether they match it exactly.
pub fn align(tokens: &[Token], start: usize, end: usize) -> (Range<usize>, bool) {
    let first = tokens.partition_point(|token| token.end as usize <= start);
    let past = tokens.partition_point(|token| (token.start as usize) < end);
    let exact = first < past && tokens[first].start as usize == start && tokens[past - 1].end as usize == end;
    (first..past, exact)
}

/// Reports the entities of `document` that no model can produce.
pub fn note_unreachable(document: &Document, tokens: &[Token], notes: &mut Notes) {
    for entity in document.entities.iter().flatten() {
        if !align(tokens, entity.start, entity.end).1 {
            let kind =
                "entities that the tokeniser cannot reach (an edge lies inside a word), scored as misses";
            notes.add_entity(kind, document, entity);
        }
    }
}
