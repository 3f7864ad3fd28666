//! The case of one word.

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
        match (word.contains(char::is_uppercase), word.contains(is_lower)) {
            (false, false) => Self::None,
            (false, true) => Self::Lower,
            (true, false) => Self::Upper,
            (true, true) => Self::Mixed,
        }
    }
}

/// `word` with a capital first, and no other.
pub fn capitalised(word: &str) -> String {
    let mut letters = word.chars();
    String::from_iter(letters.next().into_iter().flat_map(char::to_uppercase))
        + &letters.as_str().to_lowercase()
}
