//! The case of one word.

use crate::offsets::ByteSpan;

/// How a word is written.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Case {
    /// It has no letter with two cases.
    None,
    /// "van"
    Lower,
    /// "NATO"
    Upper,
    /// "Ada", "iPhone"
    Mixed,
}

impl Case {
    /// The case of `word`.
    pub fn of(word: &str) -> Self {
        // Text in capitals keeps these as they are.
        let is_lower = |c: char| c.is_lowercase() && !matches!(c, 'ß' | 'ª' | 'º' | 'µ');
        Self::with(word.contains(char::is_uppercase), word.contains(is_lower))
    }

    /// The same for a word in a `text`, and quicker.
    #[inline]
    pub(crate) fn at(text: &str, word: ByteSpan) -> Self {
        match word.packed(text).filter(|bytes| bytes.is_ascii()) {
            Some(bytes) => Self::with(bytes.has_any(b'A', b'Z'), bytes.has_any(b'a', b'z')),
            None => Self::of(word.of(text)),
        }
    }

    #[inline]
    fn with(has_upper: bool, has_lower: bool) -> Self {
        [Self::None, Self::Lower, Self::Upper, Self::Mixed]
            [2 * usize::from(has_upper) + usize::from(has_lower)]
    }
}

/// `word` with a capital first, and no other.
pub fn capitalised(word: &str) -> String {
    let mut letters = word.chars();
    String::from_iter(letters.next().into_iter().flat_map(char::to_uppercase))
        + &letters.as_str().to_lowercase()
}
