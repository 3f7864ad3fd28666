//! Where sentences end, in any case and whether or not lines are wrapped.

use std::ops::Range;

use super::layout::{Break, Kind, breaks};
use crate::names::is_title;
use crate::tokenise::Token;

/// The first bytes of the marks that can end a sentence or close a quotation: all others are passed over quickly.
const MAY_END: [bool; 256] = {
    let (mut table, mut byte) = ([false; 256], 0);
    while byte < table.len() {
        table[byte] = matches!(byte as u8, b'.' | b'!' | b'?' | b'"' | b'\'' | b')' | 0x80..);
        byte += 1;
    }
    table
};

/// A text's sentences, as runs of its tokens.
pub struct Sentences {
    /// Each starts here, and the number of tokens comes last.
    starts: Vec<usize>,
}

impl Sentences {
    /// Divides the `tokens` of `text`.
    pub fn new(text: &str, tokens: &[Token]) -> Self {
        Self::with_breaks(text, tokens, &breaks(text))
    }

    /// The same, where the text's `breaks` are at hand.
    pub(super) fn with_breaks(text: &str, tokens: &[Token], breaks: &[Break]) -> Self {
        let mut new_lines = breaks.iter().filter(|own| own.kind != Kind::Cell).peekable();
        let has_capitals = text.contains(char::is_uppercase);
        let word = |at: usize| tokens[at].bytes.of(text);
        let mut starts = vec![0];
        for at in 1..tokens.len() {
            let mut ends_paragraph = false;
            while new_lines.next_if(|own| own.byte <= tokens[at].bytes.start()).is_some() {
                ends_paragraph = true;
            }
            let lead = tokens[at - 1].bytes.lead(text);
            if !(ends_paragraph | MAY_END[usize::from(lead)]) {
                continue;
            }
            let gap = tokens[at - 1].bytes.until(tokens[at].bytes).of(text);
            let is_closing = |at: usize| matches!(word(at), "\"" | "”" | "’" | "'" | ")" | "»" | "“");
            let mark = at - 1 - usize::from(at > 1 && is_closing(at - 1));
            let is_open = || !(gap.is_empty() || (has_capitals && word(at).starts_with(char::is_lowercase)));
            let is_clitic = |at: usize| at > 0 && matches!(word(at - 1), "'" | "’");
            let has_end_mark = match word(mark) {
                "." => {
                    is_open()
                        && !(mark > 0 && !is_clitic(mark - 1) && is_abbreviation(word(mark - 1), word(at)))
                }
                "!" | "?" | "؟" | "।" => is_open(),
                other => matches!(other, "。" | "！" | "？") && !is_closing(at),
            };
            if ends_paragraph || has_end_mark {
                starts.push(at);
            }
        }
        starts.push(tokens.len());
        Self { starts }
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = Range<usize>> {
        self.starts.windows(2).map(|pair| pair[0]..pair[1])
    }

    /// The sentences that some `tokens` lie in, cut to at most `reach` tokens on either side of them.
    pub fn around(&self, tokens: &Range<usize>, reach: usize) -> Range<usize> {
        let start = self.starts[self.starts.partition_point(|&start| start <= tokens.start) - 1];
        let end = self.starts[self.starts.partition_point(|&start| start < tokens.end)];
        start.max(tokens.start.saturating_sub(reach))..end.min(tokens.end.saturating_add(reach))
    }
}

/// An initial, a short title, a short word with no vowel, such as "St", or one with a capital before a number, as in "Jan. 5".
fn is_abbreviation(word: &str, next: &str) -> bool {
    let is_short = word.len() <= 4 && word.starts_with(char::is_alphabetic);
    let is_consonant = |c: char| c.is_ascii() && !"aeiouyAEIOUY".contains(c);
    let is_before_number = word.starts_with(char::is_uppercase) && next.starts_with(char::is_numeric);
    let is_acronym = || word.chars().all(char::is_uppercase);
    is_short
        && (word.chars().count() == 1
            || is_before_number
            || is_title(word)
            || (word.chars().all(is_consonant) && !is_acronym()))
}
