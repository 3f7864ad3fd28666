//! Cuts long documents into windows, near sentence ends.

use std::ops::Range;

use held_core::tokenise::Token;

/// How good a place the gap before token `at` is for a cut: a line break is best, then a sentence end.
fn cut_quality(text: &str, tokens: &[Token], at: usize) -> u8 {
    let (before, after) = (tokens[at - 1].bytes, tokens[at].bytes);
    let gap = before.until(after).of(text);
    let ends_sentence = match before.of(text) {
        "." | "!" | "?" => !gap.is_empty() && !after.of(text).starts_with(char::is_lowercase),
        mark => matches!(mark, "。" | "！" | "？" | "।" | "؟"),
    };
    2 * u8::from(ends_sentence) + u8::from(gap.contains('\n'))
}

/// Windows of at most `size` tokens. Neighbours share at least `overlap`, which is at most `size / 3`.
pub(crate) fn overlapping(text: &str, tokens: &[Token], size: usize, overlap: usize) -> Vec<Range<usize>> {
    let best_cut = |latest: usize| {
        (latest - size / 16..=latest).max_by_key(|&at| cut_quality(text, tokens, at)).unwrap_or(latest)
    };
    let (mut windows, mut start) = (Vec::new(), 0);
    while tokens.len() - start > size {
        let end = best_cut(start + size);
        windows.push(start..end);
        start = best_cut(end - overlap);
    }
    windows.extend((start < tokens.len()).then_some(start..tokens.len()));
    windows
}

/// Windows that divide the tokens without cutting any of `spans`, which are sorted and do not overlap.
/// They have at most `size` tokens, unless one span has more.
pub(crate) fn disjoint(
    text: &str,
    tokens: &[Token],
    size: usize,
    spans: &[Range<usize>],
) -> Vec<Range<usize>> {
    let span_over =
        |at: usize| spans.get(spans.partition_point(|span| span.end <= at)).filter(|span| span.start < at);
    let (mut windows, mut start) = (Vec::new(), 0);
    while tokens.len() - start > size {
        let free = (start + 1..=start + size).filter(|&at| span_over(at).is_none());
        let best = free.max_by_key(|&at| (at > start + size / 2, cut_quality(text, tokens, at)));
        let end = best.or(span_over(start + size).map(|span| span.end)).unwrap_or(start + size);
        windows.push(start..end);
        start = end;
    }
    windows.extend((start < tokens.len()).then_some(start..tokens.len()));
    windows
}

#[cfg(test)]
mod tests {
    use held_core::tokenise::tokenise;
    use held_nn::Rng;

    use super::*;

    fn random_text(rng: &mut Rng) -> String {
        (0..rng.usize(1..400)).map(|_| ["a ", "B ", "c ", ". ", "d\n"][rng.usize(..5)]).collect()
    }

    #[test]
    fn overlapping_windows_cover_every_token_and_share_enough() {
        for mut rng in (0..300).map(Rng::with_seed) {
            let (text, size) = (random_text(&mut rng), rng.usize(16..70));
            let (tokens, overlap) = (tokenise(&text), rng.usize(2..=size / 3));
            let windows = overlapping(&text, &tokens, size, overlap);
            assert_eq!((windows[0].start, windows[windows.len() - 1].end), (0, tokens.len()));
            assert!(windows.iter().all(|window| window.len() <= size));
            assert!(
                windows.is_sorted_by(|a, b| a.start < b.start && b.start + overlap <= a.end && a.end < b.end)
            );
        }
    }

    #[test]
    fn disjoint_windows_divide_the_tokens_and_cut_no_span() {
        for mut rng in (0..300).map(Rng::with_seed) {
            let text = random_text(&mut rng);
            let (tokens, mut spans, mut at) = (tokenise(&text), Vec::new(), 0);
            while let Some(end) = Some(at + rng.usize(1..25)).filter(|&end| end <= tokens.len()) {
                spans.push(at..end);
                at = end + rng.usize(..4);
            }
            let windows = disjoint(&text, &tokens, 16, &spans);
            assert!(windows.iter().cloned().flatten().eq(0..tokens.len()));
            assert!(windows.iter().all(|window| window.len() <= 16 || spans.contains(window)));
            assert!(
                spans.iter().all(|span| windows.iter().any(|w| w.start <= span.start && span.end <= w.end))
            );
        }
    }
}
