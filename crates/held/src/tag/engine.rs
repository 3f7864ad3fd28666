//! Runs a network over texts: windows, batches by length, all workers.

use std::cmp::Reverse;
use std::ops::Range;

use held_corpus::tokenise::{Token, tokenise};
use held_nn::{Params, Workers};

use super::cache::WordCache;
use super::stitch::stitch;
use crate::features::word;
use crate::network::{Found, Network};
use crate::windows;

/// All workers' word caches together.
const CACHE_BYTES: usize = 96 << 20;
/// The matrix kernel computes this many rows at once, so batches take windows in multiples of it.
const LANES: usize = 6;
/// A batch takes windows until it has this many tokens. Its states then still fit the second-level cache.
const BATCH_TOKENS: usize = 768;

/// A text's tokens, and the spans found in them, in the order of the text.
#[derive(Default)]
pub(crate) struct Tagged {
    pub tokens: Vec<Token>,
    pub found: Vec<Found>,
}

struct Window {
    text: usize,
    tokens: Range<usize>,
    found: Vec<Found>,
}

pub(crate) fn new_caches(workers: &Workers) -> Vec<WordCache> {
    (0..workers.count()).map(|_| WordCache::new(CACHE_BYTES / workers.count())).collect()
}

/// `caches` must be new, or last used with the same `params`.
pub(crate) fn run(
    network: &Network,
    params: &Params,
    workers: &Workers,
    caches: &mut [WordCache],
    texts: &[&str],
) -> Vec<Tagged> {
    let mut tagged: Vec<Tagged> = texts.iter().map(|_| Tagged::default()).collect();
    workers.for_each(tagged.chunks_mut(16).zip(texts.chunks(16)), |(tagged, texts)| {
        tagged.iter_mut().zip(texts).for_each(|(tagged, text)| tagged.tokens = tokenise(text));
    });

    // The overlap holds the longest entity of the training data, wherever it lies.
    let overlap = (network.settings.window / 8).max(network.extent.longest + 2);
    let size = network.settings.window.max(3 * overlap);
    let mut windows: Vec<Window> = Vec::with_capacity(texts.len());
    for (text, Tagged { tokens, .. }) in tagged.iter().enumerate() {
        let ranges = windows::overlapping(texts[text], tokens, size, overlap);
        windows.extend(ranges.into_iter().map(|tokens| Window { text, tokens, found: Vec::new() }));
    }

    let mut by_length: Vec<&mut Window> = windows.iter_mut().collect();
    by_length.sort_by_key(|window| Reverse(window.tokens.len()));
    let (mut rest, mut batches) = (&mut by_length[..], Vec::new());
    while let Some(longest) = rest.first().map(|window| window.tokens.len()) {
        let count = BATCH_TOKENS.div_ceil(longest).next_multiple_of(LANES).min(rest.len());
        batches.extend(rest.split_off_mut(..count));
    }
    workers.for_each_with(caches, batches.into_iter(), |cache, batch| {
        let words = batch.iter().flat_map(|window| {
            let (text, tokens) = (texts[window.text], &tagged[window.text].tokens);
            window.tokens.clone().map(move |index| word(text, tokens, index))
        });
        let (projected, identities) = cache.rows(network, params, words);
        predict(network, params, &projected, &identities, batch);
    });

    let mut previous_end = 0;
    for Window { text, tokens, found } in windows {
        match tokens.start {
            0 => tagged[text].found = found,
            start => stitch(&mut tagged[text].found, found, start..previous_end),
        }
        previous_end = tokens.end;
    }
    tagged
}

/// Gives each window its spans, counted in its text's tokens.
fn predict(
    network: &Network,
    params: &Params,
    projected: &[&[f32]],
    identities: &[u64],
    batch: &mut [&mut Window],
) {
    let mut sequences: Vec<Range<usize>> = Vec::with_capacity(batch.len());
    for window in batch.iter() {
        let start = sequences.last().map_or(0, |last| last.end);
        sequences.push(start..start + window.tokens.len());
    }
    for mut found in network.predict(params, projected, identities, &sequences) {
        let (window, first) = (&mut batch[found.span.sequence], sequences[found.span.sequence].start);
        let moved = |token: usize| token - first + window.tokens.start;
        found.span.tokens = moved(found.span.tokens.start)..moved(found.span.tokens.end);
        window.found.push(found);
    }
}
