//! Words that are names to some and ordinary words to others, and the neighbours that tell which is meant.

use std::collections::HashMap;
use std::sync::LazyLock;

use held_core::kinds;
use held_core::names::{Part, part};

use crate::language::Language;

/// Each paragraph has the name of a list, and then its words without case or accents.
const LISTS: &str = include_str!("ordinary.txt");

static WORDS: LazyLock<HashMap<&str, Vec<&str>>> = LazyLock::new(|| {
    let mut words: HashMap<&str, Vec<&str>> = HashMap::new();
    let mut list = None;
    for line in LISTS.lines() {
        match list.filter(|_| !line.is_empty()) {
            Some(list) => line.split(' ').for_each(|word| words.entry(word).or_default().push(list)),
            None => list = Some(line).filter(|line| !line.is_empty()),
        }
    }
    words
});

fn is_in(list: &str, plain: &str) -> bool {
    WORDS.get(plain).is_some_and(|lists| lists.contains(&list))
}

/// An article, a pronoun, a preposition or the like.
pub fn is_function_word(plain: &str) -> bool {
    is_in("function", plain) || part(plain) == Part::Particle
}

/// It says what sort of place or body is meant, and not which.
pub(crate) fn is_generic(plain: &str) -> bool {
    let is_listed =
        |word| is_in("generic", word) || kinds::is_any(word, &["organisation", "company", "street"]);
    is_listed(plain) || plain.strip_suffix('s').is_some_and(|one| one.len() > 4 && is_listed(one))
}

/// In lower case it is a common word.
pub fn is_ordinary(plain: &str) -> bool {
    let kinds = ["title", "month", "day", "number", "ordinal", "duration", "money", "kin", "occupation"];
    ["ordinary", "countable", "german noun"].iter().any(|list| is_in(list, plain))
        || is_function_word(plain)
        || is_generic(plain)
        || kinds::is_any(plain, &kinds)
}

/// The plain words before and after one. Each is empty if there is none in the sentence, or if a mark lies between.
pub(super) struct Neighbours<'a> {
    pub before: &'a str,
    pub after: &'a str,
}

impl Neighbours<'_> {
    /// "a will", "it will", "will be". In English "a" is an article that no name has, and elsewhere it stands before many.
    pub fn show_a_word(&self, word: &str, language: impl Fn() -> Language) -> bool {
        is_in("before a word", self.before)
            || (is_in("auxiliary", word)
                && (is_in("subject", self.before)
                    || self.show_a_question()
                    || is_in("after an auxiliary", self.after)))
            || (self.before == "a" && language() == Language::English)
    }

    /// "Will you"
    pub fn show_a_question(&self) -> bool {
        is_in("subject", self.after)
    }

    /// "das Herz", though it has a capital.
    pub fn show_a_noun(&self, word: &str) -> bool {
        is_in("german noun", word) && is_in("before a german noun", self.before)
    }

    /// "in May"
    pub fn show_a_month(&self) -> bool {
        [self.before, self.after].iter().any(|word| word.starts_with(char::is_numeric))
            || ["in", "since", "until", "early", "late", "im", "en", "em"].contains(&self.before)
    }

    /// "with will", "will said", and "to baker", where the noun would need an article.
    pub fn show_a_name(&self, word: &str) -> bool {
        let is_bare = self.before.is_empty()
            || (is_function_word(self.before) && !["a", "this", "that"].contains(&self.before));
        is_in("before a name", self.before)
            || is_in("after a name", self.after)
            || (is_in("countable", word) && is_bare)
    }

    pub fn have_a_title(&self) -> bool {
        part(self.before) == Part::Title
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::forms::Letters;

    #[test]
    fn every_listed_word_is_written_as_it_is_looked_up() {
        assert!(
            WORDS.len() > 500
                && WORDS.keys().all(|word| !word.is_empty() && Letters::new(word).plain == *word)
        );
    }
}
