//! A report's words, as typed names are looked for among them.

use std::ops::Range;

use xxhash_rust::xxh3::xxh3_64;

use crate::names::{Part, fold, folded, is_initial, part};
use crate::tokenise::{Token, tokenise};

/// Only this many occurrences say what kind of word it is, which keeps the work linear.
const ASKED: usize = 100;
/// These stand beside names with a capital in English.
const CALENDAR: &str = "monday tuesday wednesday thursday friday saturday sunday january february march april may june \
    july august september october november december";

/// What a capital says in this text.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Capitals {
    /// All letters have one, or none has.
    Nothing,
    Name,
    /// It is German, where every noun has one.
    Noun,
}

pub(super) struct Report<'a> {
    pub text: &'a str,
    pub tokens: Vec<Token>,
    pub capitals: Capitals,
    /// The folded tokens end to end, and where each starts.
    folded: String,
    starts: Vec<usize>,
    /// Each token's hash with its number, sorted.
    index: Vec<(u64, usize)>,
}

impl<'a> Report<'a> {
    pub fn new(text: &'a str) -> Self {
        let tokens = tokenise(text);
        let mut all = String::with_capacity(text.len());
        let mut starts = vec![0];
        let mut index = Vec::with_capacity(tokens.len());
        for (at, token) in tokens.iter().enumerate() {
            match token.bytes.of(text) {
                word if word.is_ascii() => fold(word, &mut all),
                word => all += &folded(word),
            }
            index.push((xxh3_64(&all.as_bytes()[starts[at]..]), at));
            starts.push(all.len());
        }
        index.sort_unstable();
        let mut report = Self { text, tokens, capitals: Capitals::Name, folded: all, starts, index };
        report.capitals = report.meaning_of_capitals();
        report
    }

    fn meaning_of_capitals(&self) -> Capitals {
        let count = |test: &dyn Fn(usize) -> bool| (0..self.tokens.len()).filter(|&at| test(at)).count();
        let [upper, lower] = [count(&|at| self.has_capital(at)), count(&|at| self.is_lower(at))];
        let is_german = || {
            let signs =
                ["der", "die", "das", "und", "den", "dem", "ein", "eine", "wurde", "ist", "mit", "im"];
            20 * signs.iter().map(|word| self.places(word).count()).sum::<usize>() > upper + lower
                && signs.iter().filter(|word| self.has(word)).count() > 1
        };
        match (upper, lower) {
            (0, _) => Capitals::Nothing,
            _ if 10 * lower < upper
                && 2 * count(&|at| self.written(at).contains(char::is_lowercase)) < upper =>
            {
                Capitals::Nothing
            }
            _ if is_german() => Capitals::Noun,
            _ => Capitals::Name,
        }
    }

    /// It is empty past the end.
    pub fn word(&self, at: usize) -> &str {
        self.starts.get(at..at.saturating_add(2)).map_or("", |ends| &self.folded[ends[0]..ends[1]])
    }

    pub fn written(&self, at: usize) -> &'a str {
        self.tokens.get(at).map_or("", |token| token.bytes.of(self.text))
    }

    pub fn stretch(&self, run: &Range<usize>) -> &'a str {
        self.tokens[run.start].bytes.through(self.tokens[run.end - 1].bytes).of(self.text)
    }

    /// The white space before a token that is not the first.
    pub fn gap_before(&self, at: usize) -> &'a str {
        self.tokens.get(at).map_or("\n\n", |token| self.tokens[at - 1].bytes.until(token.bytes).of(self.text))
    }

    /// Where a folded word stands, in order.
    pub fn places(&self, word: &str) -> impl Iterator<Item = usize> + use<'_> {
        let hash = xxh3_64(word.as_bytes());
        let first = self.index.partition_point(|&(own, _)| own < hash);
        self.index[first..].iter().take_while(move |&&(own, _)| own == hash).map(|&(_, at)| at)
    }

    pub fn has(&self, word: &str) -> bool {
        self.places(word).next().is_some()
    }

    /// Every run of tokens that is just these folded ones.
    pub fn occurrences(&self, words: &[impl AsRef<str>]) -> Vec<Range<usize>> {
        let Some(first) = words.first() else { return Vec::new() };
        let fits =
            |&start: &usize| words.iter().zip(start..).all(|(word, at)| self.word(at) == word.as_ref());
        self.places(first.as_ref()).filter(fits).map(|start| start..start + words.len()).collect()
    }

    pub fn has_capital(&self, at: usize) -> bool {
        self.written(at).starts_with(char::is_uppercase)
    }

    pub fn is_lower(&self, at: usize) -> bool {
        self.written(at).starts_with(char::is_lowercase)
    }

    /// Whether its case lets it be part of a name.
    pub fn may_be_name(&self, at: usize) -> bool {
        self.capitals == Capitals::Nothing || !self.is_lower(at)
    }

    pub fn is_initial(&self, at: usize) -> bool {
        is_initial(self.word(at))
            && (self.capitals != Capitals::Nothing && self.has_capital(at) || self.word(at + 1) == ".")
    }

    /// Whether it would have a capital anyway.
    pub fn opens_sentence(&self, at: usize) -> bool {
        let follows_abbreviation =
            || at > 1 && (self.is_initial(at - 2) || part(self.word(at - 2)) == Part::Title);
        at == 0
            || self.gap_before(at).contains('\n')
            || match self.word(at - 1) {
                "." => !follows_abbreviation(),
                mark => matches!(mark, "!" | "?" | ":" | "\"" | "“" | "„" | "«" | "—" | "–" | "-" | ")"),
            }
    }

    /// Whether the same word stands somewhere in lower case.
    pub fn is_common(&self, at: usize) -> bool {
        self.capitals != Capitals::Nothing
            && self.places(self.word(at)).take(ASKED).any(|other| self.is_lower(other))
    }

    /// Whether the same word stands somewhere with a capital, and with none beside it.
    pub fn stands_alone(&self, at: usize) -> bool {
        let is_alone = |other: usize| {
            !self.opens_sentence(other)
                && self.has_capital(other)
                && !self.has_capital(other - 1)
                && !self.has_capital(other + 1)
        };
        self.capitals == Capitals::Name && self.places(self.word(at)).take(ASKED).any(is_alone)
    }

    /// Whether a word that is no part of a typed name looks like part of someone's.
    pub fn looks_like_name(&self, at: usize) -> bool {
        let word = self.word(at);
        match part(word) {
            Part::GivenName => self.may_be_name(at),
            Part::Other
                if self.capitals == Capitals::Name && self.has_capital(at) && word.chars().count() > 1 =>
            {
                let has_own_capital =
                    || self.places(word).take(ASKED).any(|other| !self.opens_sentence(other));
                !self.is_common(at) && has_own_capital() && !CALENDAR.split(' ').any(|name| name == word)
            }
            _ => false,
        }
    }
}
