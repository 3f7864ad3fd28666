//! Text as people type it: in lists and forms, and without case.
//!
//! Stored models depend on all of it. A change that moves a token, a break or a caseless stretch needs a new version beside it.

mod caseless;
mod layout;
mod sentences;

pub use layout::Kind;
pub use sentences::Sentences;

use crate::spelling::whole_words;
use crate::tokenise::Token;

/// What is known of a token beside its spelling.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mark {
    /// Nothing.
    None,
    /// Its case says nothing.
    Caseless,
    /// It is empty, and stands for a break between two others.
    Break(Kind),
}

/// The tokens of `text` with broken words mended, no bullets, and an empty one at each break that no punctuation shows.
pub fn tokens(text: &str) -> (Vec<Token>, Vec<Mark>) {
    let words = whole_words(text);
    let breaks = layout::breaks(text);
    let caseless = caseless::find(text, &words, &Sentences::with_breaks(text, &words, &breaks));
    let mark = |is_caseless| if is_caseless { Mark::Caseless } else { Mark::None };
    if breaks.is_empty() {
        return (words, caseless.into_iter().map(mark).collect());
    }
    let mut breaks = breaks.into_iter().peekable();
    let mut tokens: Vec<Token> = Vec::with_capacity(words.len() + breaks.len());
    let mut marks = Vec::with_capacity(tokens.capacity());
    let mut pending = None;
    for (word, is_caseless) in words.into_iter().zip(caseless) {
        let mut is_bullet = false;
        while let Some(own) = breaks.next_if(|own| own.byte <= word.bytes.start()) {
            pending.get_or_insert(own.kind);
            is_bullet = own.kind == Kind::Bullet && own.byte == word.bytes.start();
        }
        if is_bullet {
            continue;
        }
        if let Some((kind, &last)) =
            pending.take().zip(tokens.last()).filter(|_| !ends_in_a_stop(text, &tokens))
        {
            tokens.push(Token { bytes: last.bytes.end_point(), start: last.end, end: last.end });
            marks.push(Mark::Break(kind));
        }
        tokens.push(word);
        marks.push(mark(is_caseless));
    }
    (tokens, marks)
}

/// Whether the last token already parts what comes before from what follows. The stop of "Ltd." or "J." does not.
fn ends_in_a_stop(text: &str, tokens: &[Token]) -> bool {
    let mut last = tokens.iter().rev().map(|token| token.bytes.of(text));
    match last.next() {
        Some(".") => !last.next().is_some_and(|word| word.len() <= 4 && word.starts_with(char::is_uppercase)),
        mark => matches!(mark, Some("," | ";" | ":" | "!" | "?" | "。" | "、" | "，" | "：")),
    }
}
