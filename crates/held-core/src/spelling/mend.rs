//! Puts words together that were broken by an invisible character, a hyphen at a line's end, or a digit read for a letter.

use std::borrow::Cow;

use unicode_normalization::char::is_combining_mark;

use super::case::Case;
use super::look_alikes::letter_for;
use crate::ascii::unusual_chars;
use crate::tokenise::{Token, is_gap, is_letter, is_line_end, tokenise};

/// Characters with no width, which editors, web pages and PDF files leave inside words.
pub fn is_invisible(c: char) -> bool {
    (is_gap(c) && !c.is_whitespace())
        || matches!(c, '\u{ad}' | '\u{34f}' | '\u{200c}' | '\u{200d}' | '\u{2060}'..='\u{2064}')
}

fn joined(first: Token, last: Token) -> Token {
    Token { bytes: first.bytes.through(last.bytes), start: first.start, end: last.end }
}

/// Whether `between` only breaks one word into a `front` and a `back`.
fn is_inside_word(front: &str, between: &str, back: &str) -> bool {
    let (Some(before), Some(after)) = (front.chars().next_back(), back.chars().next()) else { return false };
    let are_letters = front.starts_with(is_letter) && is_letter(after);
    let starts_anew = before.is_lowercase() && after.is_uppercase();
    let wrap = between
        .strip_prefix(['-', '\u{ad}', '\u{2010}'])
        .filter(|rest| rest.contains(is_line_end) && rest.trim().is_empty());
    match wrap {
        // "US-" and "amerikanisch" are two words.
        Some(_) => {
            are_letters
                && !starts_anew
                && before.is_uppercase() == after.is_uppercase()
                && Case::of(back) != Case::Mixed
        }
        None => {
            !between.is_empty()
                && between.chars().all(is_invisible)
                && ((are_letters && !starts_anew)
                    || (front.starts_with(char::is_numeric) && after.is_numeric()))
        }
    }
}

fn join_broken(text: &str, tokens: Vec<Token>) -> Vec<Token> {
    let mut kept: Vec<Token> = Vec::with_capacity(tokens.len());
    for token in tokens.into_iter().filter(|token| !token.bytes.of(text).chars().all(is_invisible)) {
        let back = token.bytes.of(text);
        // A hyphen is a token of its own.
        let front = (kept.len().saturating_sub(2)..kept.len()).find(|&at| {
            let between = kept[at].bytes.until(token.bytes).of(text);
            !between.starts_with(' ') && is_inside_word(kept[at].bytes.of(text), between, back)
        });
        if let Some(at) = front {
            kept.truncate(at + 1);
            kept[at] = joined(kept[at], token);
        } else {
            kept.push(token);
        }
    }
    kept
}

/// Whether letters and digits that touch are one misread word, such as "Ber1in", and no code, such as "A1" or "10mg".
fn is_misread(run: &str) -> bool {
    let digits = || run.chars().filter(|c| c.is_numeric());
    let letters = run.chars().filter(|c| c.is_alphabetic()).count();
    let mut numbers = run.split(|c: char| !c.is_numeric());
    if !digits().all(|digit| letter_for(digit, false).is_some())
        || numbers.any(|number| number.len() > 1 && number != "11")
    {
        return false;
    }
    let is_inside = run.starts_with(char::is_alphabetic) && run.ends_with(char::is_alphabetic);
    let has_small_letters = Case::of(run) != Case::Upper;
    match letters {
        // No number starts with 0, and no footnote is numbered so.
        _ if digits().eq(['0']) => has_small_letters || letters >= 3,
        ..=2 => is_inside && has_small_letters && digits().count() == 1,
        _ => digits().count() < letters && (is_inside || has_small_letters),
    }
}

fn join_misread(text: &str, tokens: Vec<Token>) -> Vec<Token> {
    // Most texts have no digit that touches a letter.
    let may_be_letter = |byte: u8| byte.is_ascii_alphabetic() | !byte.is_ascii();
    let may_be_misread = |[a, b]: &[Token; 2]| {
        let [first, second] = [a.bytes.lead(text), b.bytes.lead(text)];
        (a.end == b.start)
            & ((first.is_ascii_digit() & may_be_letter(second))
                | (may_be_letter(first) & second.is_ascii_digit()))
    };
    if !tokens.array_windows().any(may_be_misread) {
        return tokens;
    }
    let is_part = |token: &Token| token.bytes.of(text).starts_with(|c: char| is_letter(c) || c.is_numeric());
    let is_mark = |token: &Token| token.bytes.lead(text).is_ascii_punctuation();
    let mut kept = Vec::with_capacity(tokens.len());
    for run in
        tokens.chunk_by(|a, b| ((a.end == b.start) & !is_mark(a) & !is_mark(b)) && is_part(a) && is_part(b))
    {
        let whole = joined(run[0], run[run.len() - 1]);
        match run.len() == 1 || is_misread(whole.bytes.of(text)) {
            true => kept.push(whole),
            false => kept.extend(run),
        }
    }
    kept
}

/// The tokens of `text`, with one for each broken word, and none for what is invisible.
pub fn whole_words(text: &str) -> Vec<Token> {
    let tokens = tokenise(text);
    // A line's end breaks a word only after a hyphen, which spaces may follow.
    let may_break = |(at, c): (usize, char)| {
        is_invisible(c)
            || (is_line_end(c)
                && text[..at].ends_with(|c: char| {
                    matches!(c, '-' | '\u{2010}') || (c.is_whitespace() && !is_line_end(c))
                }))
    };
    let may_be_broken = unusual_chars(text).any(may_break);
    join_misread(text, if may_be_broken { join_broken(text, tokens) } else { tokens })
}

/// One of those tokens as it was meant to be spelled.
pub fn mended(word: &str) -> Cow<'_, str> {
    if word.bytes().all(|byte| byte.is_ascii_alphabetic())
        || !word.starts_with(|c: char| is_letter(c) || c.is_numeric())
    {
        return word.into();
    }
    // Persian and Indic scripts spell with joiners.
    let has_joiners = word.starts_with(|c| c >= '\u{600}');
    let is_kept = |&c: &char| match c {
        '\u{200c}' | '\u{200d}' => has_joiners,
        _ => !(is_invisible(c) || c.is_whitespace() || matches!(c, '-' | '\u{2010}')),
    };
    let has_letters = word.contains(|c| is_letter(c) && !is_combining_mark(c));
    if word.chars().all(|c| is_kept(&c) && !(has_letters && c.is_ascii_digit())) {
        return word.into();
    }
    let is_capital = Case::of(word) == Case::Upper && word.chars().filter(|&c| is_letter(c)).count() > 1;
    let letter = |c: char| letter_for(c, is_capital).filter(|_| has_letters).unwrap_or(c);
    String::from_iter(word.chars().filter(is_kept).map(letter)).into()
}
