//! Reading order. Most programs draw a paragraph or a cell in one go, which gives the blocks. Their places give the order.

use std::ops::Range;

use hayro_interpret::kurbo::Rect;

use super::lines::Piece;

/// The next line of a block lies at most this many ems lower.
const LEADING: f64 = 1.7;
/// A column has this many lines, with so many glyphs in the mean.
const FEWEST_LINES: usize = 3;
const SHORTEST_LINE: usize = 20;
/// Regions are divided no more often than this.
const MOST_CUTS: usize = 30;

struct Block<'a> {
    pieces: Vec<&'a Piece>,
    bounds: Rect,
}

/// A piece in its place.
pub(super) struct Ordered<'a> {
    pub piece: &'a Piece,
    /// Where its column or cell ends, and whether it has one beside it.
    pub margin: f64,
    pub has_neighbour: bool,
}

fn blocks(pieces: &[Piece]) -> Vec<Block<'_>> {
    let mut pieces = Vec::from_iter(pieces);
    pieces.sort_by_key(|piece| piece.order);
    let is_below = |last: &&Piece, next: &&Piece| {
        (0.5 * next.size..LEADING * next.size).contains(&(last.baseline - next.baseline))
            && next.left < last.right
            && last.left < next.right
    };
    let block = |pieces: &[&'_ Piece]| {
        pieces.iter().map(|piece| piece.bounds()).reduce(|a, b| a.union(b)).unwrap_or_default()
    };
    pieces.chunk_by(is_below).map(|pieces| Block { bounds: block(pieces), pieces: pieces.to_vec() }).collect()
}

/// Sorts the `blocks` along an axis, and returns the runs between its gaps.
fn cut(blocks: &mut [Block], extent: fn(&Rect) -> (f64, f64)) -> Vec<Range<usize>> {
    blocks.sort_by(|a, b| extent(&a.bounds).0.total_cmp(&extent(&b.bounds).0));
    let mut runs: Vec<Range<usize>> = Vec::new();
    let mut reach = f64::MIN;
    for (at, (start, end)) in blocks.iter().map(|block| extent(&block.bounds)).enumerate() {
        match runs.last_mut().filter(|_| start < reach) {
            Some(run) => run.end = at + 1,
            None => runs.push(at..at + 1),
        }
        reach = reach.max(end);
    }
    runs
}

fn downwards(bounds: &Rect) -> (f64, f64) {
    (-bounds.y1, -bounds.y0)
}

fn across(bounds: &Rect) -> (f64, f64) {
    (bounds.x0, bounds.x1)
}

/// The first gap between the `blocks` of one band.
fn gutter(blocks: &[Block]) -> Option<f64> {
    let mut spans = Vec::from_iter(blocks.iter().map(|block| across(&block.bounds)));
    spans.sort_by(|a, b| a.0.total_cmp(&b.0));
    let mut reach = spans.first()?.1;
    spans.into_iter().find_map(|(start, end)| {
        let gap = (start > reach).then_some(start);
        reach = reach.max(end);
        gap
    })
}

/// Through how many of the `bands` the first one's `gutter` stays clear, and where it lies then.
fn reach_of_gutter(blocks: &[Block], bands: &[Range<usize>], gutter: f64) -> (usize, f64) {
    let ends = blocks[bands[0].clone()].iter().map(|block| block.bounds.x1);
    let mut clear = (ends.filter(|&end| end < gutter).fold(f64::MIN, f64::max), gutter);
    let narrow = |(low, high): (f64, f64), block: &Block| {
        let (start, end) = across(&block.bounds);
        let rest = if end > high && start > low { (low, high.min(start)) } else { (low.max(end), high) };
        // A page's number may stand in the gutter, below both columns.
        (rest.1 - rest.0 > 0.5 * block.pieces[0].size).then_some(rest)
    };
    let later = bands[1..]
        .iter()
        .map_while(|band| blocks[band.clone()].iter().try_fold(clear, narrow).map(|rest| clear = rest));
    let (count, middle) = (1 + later.count(), clear.0.midpoint(clear.1));
    // A footer stands under the left column too, but is drawn after the right one.
    let on_right =
        blocks[bands[0].start..bands[count - 1].end].iter().filter(|block| block.bounds.x1 >= middle);
    let last_drawn = on_right.map(|block| block.pieces[0].order).max();
    let is_footer = |band: &&Range<usize>| {
        blocks[(*band).clone()].iter().all(|block| Some(block.pieces[0].order) > last_drawn)
    };
    (count - bands[1..count].iter().rev().take_while(is_footer).count(), middle)
}

struct Sorter<'a, 'b> {
    ordered: Vec<Ordered<'a>>,
    starts_small: &'b dyn Fn(&Piece) -> bool,
}

impl<'a> Sorter<'a, '_> {
    /// Whether running text stands on both sides of a `gutter`, and not the cells of a table.
    fn are_columns(&self, blocks: &[Block], gutter: f64) -> bool {
        let side = |is_left: bool| {
            Vec::from_iter(
                blocks
                    .iter()
                    .filter(|block| (block.bounds.x1 < gutter) == is_left)
                    .flat_map(|block| &block.pieces),
            )
        };
        let [left, right] = [true, false].map(side);
        let is_text = |side: &[&&Piece]| {
            side.len() >= FEWEST_LINES
                && side.iter().map(|piece| piece.glyphs.len()).sum::<usize>() >= SHORTEST_LINE * side.len()
        };
        let median = |side: &[&&Piece]| {
            *Vec::from_iter(side.iter().map(|piece| piece.order)).select_nth_unstable(side.len() / 2).1
        };
        let is_drawn_first = || {
            let middle = median(&right);
            left.iter().all(|piece| piece.order < middle)
        };
        // Some programs draw a line of each column in turn.
        let are_wrapped = |side: &[&&Piece]| {
            3 * side.iter().filter(|piece| (self.starts_small)(piece)).count() > side.len()
        };
        let is_by_lines = || {
            blocks.iter().filter(|block| block.pieces.len() > 2).count() <= 2
                && are_wrapped(&left)
                && are_wrapped(&right)
        };
        is_text(&left) && is_text(&right) && (is_drawn_first() || is_by_lines())
    }

    /// The `blocks` have a column or a cell of their own.
    fn region(&mut self, blocks: &mut [Block<'a>], has_neighbour: bool, depth: usize) {
        let margin = blocks.iter().map(|block| block.bounds.x1).fold(f64::MIN, f64::max);
        let bands = cut(blocks, downwards);
        // The bands before this one are known to be no columns.
        let (mut next, mut tabular) = (0, 0);
        while let Some(band) = bands.get(next).cloned() {
            let gutter = gutter(&blocks[band.clone()]).filter(|_| depth < MOST_CUTS);
            if let Some(gutter) = gutter.filter(|_| next >= tabular) {
                let (count, middle) = reach_of_gutter(blocks, &bands[next..], gutter);
                let all = &mut blocks[band.start..bands[next + count - 1].end];
                if self.are_columns(all, middle) {
                    all.sort_by_key(|block| block.bounds.x1 >= middle);
                    let (left, right) =
                        all.split_at_mut(all.partition_point(|block| block.bounds.x1 < middle));
                    [left, right].into_iter().for_each(|column| self.region(column, true, depth + 1));
                    next += count;
                    continue;
                }
                tabular = next + count;
            }
            let blocks = &mut blocks[band];
            if gutter.is_some() {
                cut(blocks, across)
                    .into_iter()
                    .for_each(|cell| self.region(&mut blocks[cell], true, depth + 1));
            } else {
                blocks.sort_by_key(|block| block.pieces[0].order);
                self.ordered.extend(blocks.iter().flat_map(|block| &block.pieces).map(|&piece| Ordered {
                    piece,
                    margin,
                    has_neighbour,
                }));
            }
            next += 1;
        }
    }
}

pub(super) fn in_reading_order<'a>(
    pieces: &'a [Piece],
    starts_small: &dyn Fn(&Piece) -> bool,
) -> Vec<Ordered<'a>> {
    let mut sorter = Sorter { ordered: Vec::new(), starts_small };
    sorter.region(&mut blocks(pieces), false, 0);
    sorter.ordered
}
