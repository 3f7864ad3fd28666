//! What a network reads of a text: its tokens, and the word that stands for each.

use std::borrow::Cow;
use std::ops::Range;

use held_core::ascii::Bytes;
use held_core::spelling::mended;
use held_core::tokenise::{Token, align, is_line_end, tokenise};
use held_core::typed::{self, Mark};
use held_encoder::Encoder;
use held_rules::Rules;
use unicode_normalization::char::is_combining_mark;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

/// A hyphen with no space on either side binds a compound, where a spaced one separates. It is the one
/// piece of spacing that column files keep. No token can be spelled like this stand-in, or like those for breaks.
pub(crate) const BINDING_HYPHEN: &str = "a-a";
/// A break reads as a comma with a feature of its own. So a model that never saw one treats a list as it would in a sentence.
const BREAKS: [&str; 3] = ["a,line", "a,bullet", "a,cell"];

/// A version of the tokeniser and of the features. A model keeps the one that it was trained with.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Reader {
    /// It takes each token as it is spelled, and knows no layout.
    Literal = 1,
    /// It mends words, and sees breaks and caseless text.
    #[default]
    Tolerant = 2,
}

/// A word as a network sees it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Seen<'a> {
    pub word: Cow<'a, str>,
    /// Its case says nothing, as in a report that is all in capitals.
    pub is_caseless: bool,
    pub matches: Matches,
}

/// For the first two rules that match a word, a hash of the rule and of the word's place in the match. 0 is none.
pub(crate) type Matches = [u32; 2];
pub(crate) const UNMATCHED: Matches = [0; 2];

impl<'a> Seen<'a> {
    pub fn cased(word: &'a str) -> Self {
        Self { word: word.into(), is_caseless: false, matches: UNMATCHED }
    }

    pub fn into_owned(self) -> Seen<'static> {
        Seen { word: self.word.into_owned().into(), is_caseless: self.is_caseless, matches: self.matches }
    }

    /// Another word in its place.
    pub fn respelled<'b>(&self, word: impl Into<Cow<'b, str>>) -> Seen<'b> {
        Seen { word: word.into(), is_caseless: self.is_caseless, matches: self.matches }
    }
}

pub(crate) fn is_break(word: &str) -> bool {
    BREAKS.contains(&word)
}

/// The word as running text or a list of vectors would spell it.
pub(crate) fn spelling(word: &str) -> &str {
    match word {
        BINDING_HYPHEN => "-",
        _ if is_break(word) => ",",
        _ => word,
    }
}

impl Reader {
    pub fn of_version(version: u32) -> Option<Self> {
        [Self::Literal, Self::Tolerant].into_iter().find(|&reader| reader as u32 == version)
    }

    pub fn read(self, text: &str) -> Reading<'_> {
        let (tokens, marks) = match self {
            Self::Literal => (tokenise(text), Vec::new()),
            Self::Tolerant => typed::tokens(text),
        };
        Reading { reader: self, text, tokens, marks, matches: Vec::new() }
    }
}

#[derive(Default)]
pub(crate) struct Reading<'a> {
    reader: Reader,
    pub text: &'a str,
    /// A break is an empty one.
    pub tokens: Vec<Token>,
    marks: Vec<Mark>,
    /// One for each token, unless no rule matches.
    matches: Vec<Matches>,
}

impl<'a> Reading<'a> {
    /// Notes what the `rules` match.
    pub fn with(mut self, rules: &Rules) -> Self {
        for found in rules.find(self.text).iter().filter(|found| !found.is_doubtful) {
            let tokens = align(&self.tokens, found.extent.start, found.extent.end).0;
            self.matches.resize(self.tokens.len(), UNMATCHED);
            for at in tokens.clone() {
                let place = [at == tokens.start, at + 1 == tokens.end].map(u8::from);
                // The last bit is left to the word's case.
                let hash = (xxh3_64_with_seed(&place, found.rule) as u32 | 2) & !1;
                self.matches[at].iter_mut().filter(|slot| **slot == 0).take(1).for_each(|slot| *slot = hash);
            }
        }
        self
    }

    pub fn is_break(&self, at: usize) -> bool {
        matches!(self.marks.get(at), Some(Mark::Break(_)))
    }

    /// The tokens without the breaks.
    pub fn written_tokens(&self) -> Vec<Token> {
        (0..self.tokens.len()).filter(|&at| !self.is_break(at)).map(|at| self.tokens[at]).collect()
    }

    fn is_binding_hyphen(&self, at: usize) -> bool {
        let Some([before, hyphen, after]) = self.tokens.get(at.wrapping_sub(1)..at + 2) else { return false };
        let starts_word =
            |c: char| (c.is_uppercase() || c.is_lowercase() || c.is_ascii_digit()) && !is_combining_mark(c);
        let is_wrapped = || {
            self.reader == Reader::Tolerant
                && hyphen.bytes.until(after.bytes).of(self.text).starts_with(is_line_end)
                && after.bytes.of(self.text).starts_with(starts_word)
        };
        hyphen.bytes.of(self.text) == "-"
            && before.end == hyphen.start
            && !self.is_break(at + 1)
            && (hyphen.end == after.start || is_wrapped())
    }

    /// A hash of all that [`Self::seen`] goes by, which is never 0.
    #[inline]
    pub fn key(&self, at: usize) -> u64 {
        let bytes = self.tokens[at].bytes;
        let (spelling, is_bound) = match bytes.packed(self.text).map(Bytes::to_array) {
            Some(short) => (xxh3_64(&short), short[0] == b'-' && self.is_binding_hyphen(at)),
            None => (xxh3_64(bytes.of(self.text).as_bytes()), false),
        };
        let mark = match self.marks.get(at) {
            None | Some(Mark::None) => 0,
            Some(Mark::Caseless) => 1,
            Some(&Mark::Break(kind)) => 2 + kind as u64,
        };
        let rest = ((bytes.end() - bytes.start()) as u64) << 4 | mark << 1 | u64::from(is_bound);
        let [first, second] = self.matches.get(at).copied().unwrap_or(UNMATCHED).map(u64::from);
        // The rest is no seed for the spelling's hash, under which short words would collide.
        (spelling
            ^ rest.wrapping_mul(0x9e37_79b9_7f4a_7c15)
            ^ (first << 32 | second).wrapping_mul(0xc2b2_ae3d_27d4_eb4f))
            | 1
    }

    /// What stands for token number `at`.
    pub fn seen(&self, at: usize) -> Seen<'a> {
        let written = self.tokens[at].bytes.of(self.text);
        let seen = match self.marks.get(at) {
            _ if written == "-" && self.is_binding_hyphen(at) => Seen::cased(BINDING_HYPHEN),
            None => Seen::cased(written),
            Some(&Mark::Break(kind)) => Seen::cased(BREAKS[kind as usize]),
            Some(&mark) => {
                let word = mended(written);
                // "5mith" may have had a capital or not.
                let has_lost_its_case =
                    written.starts_with(char::is_numeric) && !word.starts_with(char::is_numeric);
                Seen { word, is_caseless: mark == Mark::Caseless || has_lost_its_case, matches: UNMATCHED }
            }
        };
        Seen { matches: self.matches.get(at).copied().unwrap_or(UNMATCHED), ..seen }
    }

    /// A text with one plain token for each of `tokens`, for a transformer. Caseless words are spelled as the `encoder` knows them best.
    pub fn passage(&self, tokens: Range<usize>, encoder: &Encoder) -> Cow<'a, str> {
        if self.reader == Reader::Literal && !tokens.is_empty() {
            return self.tokens[tokens.start]
                .bytes
                .through(self.tokens[tokens.end - 1].bytes)
                .of(self.text)
                .into();
        }
        let mut passage = String::new();
        for at in tokens.clone() {
            let Seen { word, is_caseless, .. } = self.seen(at);
            let is_spaced =
                || self.tokens[at - 1].end < self.tokens[at].start && !self.is_binding_hyphen(at - 1);
            if at > tokens.start && (self.is_break(at) || is_spaced()) {
                passage.push(' ');
            }
            let word = if is_caseless { &encoder.usual_case(&word) } else { spelling(&word) };
            // A rare mark becomes a letter in capitals, and would then start a token of its own.
            passage += tokenise(word).first().map_or(word, |first| first.bytes.of(word));
        }
        passage.into()
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use held_encoder::Checkpoint;
    use held_encoder::toy::Toy;
    use held_nn::Rng;

    use super::*;

    #[test]
    fn a_passage_has_a_plain_token_for_each_that_was_read() {
        let folder = tempfile::tempdir().unwrap();
        Toy::new("bert", 0).write(folder.path()).unwrap();
        let encoder =
            Checkpoint::open(folder.path(), &mut |_, _, _| Ok(())).unwrap().encoder(1, false).unwrap();
        let parts = [
            "a", "word", "Ü", "ß", "İ", "7", "0", "1", " ", " ", ".", "-", "•", "\t", "\r\n", "語", "ب", "🇩",
            "👩", "\u{301}", "\u{ad}", "\u{200d}", "\u{200b}", "\u{600}", "\u{345}", "Ⅳ",
        ];
        for mut rng in (0..20_000).map(Rng::with_seed) {
            let text: String = (0..20).map(|_| parts[rng.usize(..parts.len())]).collect();
            let reading = [Reader::Literal, Reader::Tolerant][rng.usize(..2)].read(&text);
            let start = rng.usize(..=reading.tokens.len());
            let some = start..rng.usize(start..=reading.tokens.len());
            let passage = reading.passage(some.clone(), &encoder);
            assert_eq!(tokenise(&passage).len(), some.len(), "{text:?} {passage:?}");
        }
    }

    #[test]
    fn tokens_with_one_key_are_seen_alike() {
        let parts =
            ["a", "b", "c", "A", "B", "ü", "1", "\0", "-", ",", " ", " ", " ", "\n", "\t", "•", "abcdefg"];
        let mut known = BTreeMap::new();
        for mut rng in (0..20_000).map(Rng::with_seed) {
            let text: String = (0..20).map(|_| parts[rng.usize(..parts.len())]).collect();
            let text = [text.to_lowercase(), text.to_uppercase(), text][rng.usize(..3)].clone();
            let reading = Reader::Tolerant.read(&text);
            for at in 0..reading.tokens.len() {
                let seen = reading.seen(at).into_owned();
                assert_eq!(*known.entry(reading.key(at)).or_insert(seen.clone()), seen, "{text:?}");
            }
        }
    }

    #[test]
    fn a_hyphen_binds_across_a_wrapped_line() {
        let words = |text| {
            let reading = Reader::Tolerant.read(text);
            Vec::from_iter((0..reading.tokens.len()).map(|at| reading.seen(at)))
        };
        assert_eq!(words("To Tarn-\nMarrow"), words("To Tarn-Marrow"));
        assert_ne!(words("To Tarn- Marrow"), words("To Tarn-Marrow"));
    }
}
