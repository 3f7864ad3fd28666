//! Where sentences end, in any case and whether or not lines are wrapped.

use std::ops::Range;

use crate::names::is_title;
use crate::tokenise::Token;

/// Nobody wraps lines at more bytes than this.
const LONGEST_WRAPPED_LINE: usize = 130;

/// A text's sentences, as runs of its tokens.
pub struct Sentences {
    /// Each starts here, and the number of tokens comes last.
    starts: Vec<usize>,
}

impl Sentences {
    /// Divides the `tokens` of `text`.
    pub fn new(text: &str, tokens: &[Token]) -> Self {
        let longest = text.split(['\n', '\r']).map(str::len).max().unwrap_or(0);
        let has_capitals = text.contains(char::is_uppercase);
        let word = |at: usize| tokens[at].bytes.of(text);
        let mut starts = vec![0];
        let mut line_start = 0;
        for at in 1..tokens.len() {
            let gap = tokens[at - 1].bytes.until(tokens[at].bytes).of(text);
            let has_break = gap.len() > usize::from(gap == " ") && gap.contains(['\n', '\r']);
            // A line that had room for more was ended on purpose.
            let ends_paragraph = has_break && {
                let length =
                    tokens[at].bytes.start() - std::mem::replace(&mut line_start, tokens[at].bytes.start());
                longest > LONGEST_WRAPPED_LINE || 3 * length < 2 * longest || gap.matches('\n').count() > 1
            };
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
