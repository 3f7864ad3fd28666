//! Joins what was found in overlapping windows, so that no entity is lost or cut at an edge.

use std::ops::Range;

use crate::network::Found;

/// Adds the spans of a window to those `kept` from the windows before it, with which it shares the tokens
/// in `overlap`. Both lists are in the order of the text, outer before inner.
///
/// The seam goes where neither window sees an entity, as near the middle of the overlap as possible. Each
/// entity then comes whole from one window, with context on both sides.
pub(super) fn stitch(kept: &mut Vec<Found>, next: Vec<Found>, overlap: Range<usize>) {
    // Whatever reaches into the overlap is in, or after, the last outermost span that starts before it.
    let first =
        kept.iter().rposition(|found| found.span.depth == 0 && found.span.tokens.start < overlap.start);
    let mut is_free = vec![true; overlap.len() + 1];
    for tokens in kept[first.unwrap_or(0)..].iter().chain(&next).map(|found| &found.span.tokens) {
        for at in (tokens.start + 1).max(overlap.start)..tokens.end.min(overlap.end + 1) {
            is_free[at - overlap.start] = false;
        }
    }
    let middle = overlap.start + overlap.len() / 2;
    let free = (overlap.start + 1..overlap.end).filter(|at| is_free[at - overlap.start]);
    if let Some(seam) = free.min_by_key(|at| at.abs_diff(middle)) {
        kept.truncate(kept.partition_point(|found| found.span.tokens.start < seam));
        kept.extend(next.into_iter().filter(|found| found.span.tokens.start >= seam));
        return;
    }
    stitch_without_seam(kept, next, overlap);
}

/// Entities cover the whole overlap. If one of them does so in both windows, it is one entity that each
/// window saw a part of. Otherwise the earlier window decides up to the end of its entity over the middle.
fn stitch_without_seam(kept: &mut Vec<Found>, next: Vec<Found>, overlap: Range<usize>) {
    let middle = overlap.start + overlap.len() / 2;
    let over_middle = |found: &Found| found.span.depth == 0 && found.span.tokens.contains(&middle);
    let later = next.iter().find(|found| over_middle(found)).map(|found| found.span.tokens.clone());
    let seam = match (kept.iter_mut().rfind(|found| over_middle(found)), later) {
        (Some(earlier), Some(later)) if earlier.span.tokens.end == overlap.end => {
            earlier.span.tokens.end = later.end.max(overlap.end);
            earlier.span.tokens.end
        }
        (Some(earlier), _) => earlier.span.tokens.end,
        (None, later) => later.map_or(middle, |later| later.start),
    };
    kept.truncate(kept.partition_point(|found| found.span.tokens.start < seam));
    let kept_end = kept.iter().rfind(|found| found.span.depth == 0).map_or(0, |found| found.span.tokens.end);
    // Inner entities count too: those in the later part of a joined entity are known only to `next`.
    let from = if seam >= overlap.end { overlap.end } else { seam.max(kept_end) };
    kept.extend(next.into_iter().filter(|found| found.span.tokens.start >= from));
}
