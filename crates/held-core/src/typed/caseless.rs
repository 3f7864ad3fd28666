//! Finds the stretches whose case says nothing: those in capitals, and those typed without the shift key.

use std::ops::Range;

use super::sentences::Sentences;
use crate::spelling::Case;
use crate::tokenise::Token;

/// In ordinary text, a sentence of fewer words may be a name in capitals or the rest of a heading.
const FEWEST_WORDS: usize = 4;
/// No ordinary sentence has this many words with hardly a capital.
const LONG: usize = 100;

fn is_caseless(cases: &[Case], fewest_words: usize) -> bool {
    let count = |case: Case| cases.iter().filter(|&&own| own == case).count();
    let [lower, upper, mixed] = [Case::Lower, Case::Upper, Case::Mixed].map(count);
    let words = lower + upper + mixed;
    let starts_low = || cases.iter().find(|&&case| case != Case::None) == Some(&Case::Lower);
    // A few words in another case are units, slips, or a scanner's mistakes.
    let is_in_capitals = 10 * (lower + mixed) <= words;
    words >= fewest_words && (is_in_capitals || (50 * mixed <= words && (words >= LONG || starts_low())))
}

/// For each of the `tokens` of `text`, whether it is a word whose case says nothing.
pub(super) fn find(text: &str, tokens: &[Token], sentences: &Sentences) -> Vec<bool> {
    let cases = Vec::from_iter(tokens.iter().map(|token| Case::at(text, token.bytes)));
    let mut flags = vec![false; tokens.len()];
    let mut mark = |stretch: Range<usize>| {
        stretch.for_each(|at| flags[at] = matches!(cases[at], Case::Lower | Case::Upper));
    };
    if is_caseless(&cases, 1) && !has_ordinary_sentence(&cases, sentences) {
        mark(0..tokens.len());
    } else {
        sentences
            .iter()
            .filter(|sentence| is_caseless(&cases[sentence.clone()], FEWEST_WORDS))
            .for_each(mark);
    }
    flags
}

/// A long form in capitals can hold one paragraph that is not.
fn has_ordinary_sentence(cases: &[Case], sentences: &Sentences) -> bool {
    sentences.iter().any(|sentence| {
        let own = &cases[sentence];
        own.contains(&Case::Mixed)
            && own.iter().filter(|&&case| case == Case::Lower).count() >= FEWEST_WORDS
            && !is_caseless(own, 1)
    })
}
