//! Puts a page's glyphs together into pieces of lines. Lengths are in ems of the glyphs at hand unless they say otherwise.

use std::collections::BTreeMap;

use hayro_interpret::kurbo::{Affine, Rect, Vec2};

use super::marks::{EM, Glyph};

/// Glyphs that are drawn one after the other stay together across a gap up to this, and others up to the next. The gutter between
/// two columns is about 1.
const WIDEST_SPACE: f64 = 1.5;
const WIDEST_SEAM: f64 = 0.8;
/// A glyph may stand this far above or below its line, and this far back.
const RAISED: f64 = 0.5;
const BACK: f64 = 1.1;
/// Text that leans by fewer degrees, as that of a scan does, counts as upright.
const SKEW: f64 = 8.0;

/// A glyph, as seen with its line upright.
#[derive(Clone, Copy)]
pub(super) struct Placed {
    pub number: usize,
    pub left: f64,
    pub right: f64,
    pub baseline: f64,
    /// That of its em, in points.
    pub size: f64,
}

/// A line, or the part of one that lies in one column or cell.
pub(super) struct Piece {
    /// From left to right.
    pub glyphs: Vec<Placed>,
    pub left: f64,
    pub right: f64,
    /// Those of its largest glyph.
    pub baseline: f64,
    pub size: f64,
    /// The number of the first glyph that was drawn.
    pub order: usize,
}

impl Piece {
    fn new(glyphs: Vec<Placed>) -> Self {
        let largest = glyphs.iter().rev().max_by(|a, b| a.size.total_cmp(&b.size)).unwrap_or(&glyphs[0]);
        let (left, right) = glyphs
            .iter()
            .fold((f64::MAX, f64::MIN), |(left, right), one| (left.min(one.left), right.max(one.right)));
        Self { left, right, baseline: largest.baseline, size: largest.size, order: glyphs[0].number, glyphs }
    }

    pub fn bounds(&self) -> Rect {
        Rect::new(self.left, self.baseline - 0.1 * self.size, self.right, self.baseline + 0.6 * self.size)
    }

    pub fn is_level_with(&self, other: &Self) -> bool {
        (self.baseline - other.baseline).abs() < RAISED * self.size.max(other.size)
    }
}

/// The direction of a glyph's line in degrees, and the glyph as seen along it.
fn placed(number: usize, glyph: &Glyph) -> Option<(i32, Placed)> {
    let [a, b, c, d, ..] = glyph.matrix.as_coeffs();
    let (along, advance) =
        if glyph.is_vertical { (Vec2::new(-c, -d), EM) } else { (Vec2::new(a, b), glyph.advance) };
    let degrees = along.atan2().to_degrees();
    let square = (degrees / 90.0).round() * 90.0;
    let degrees = if (degrees - square).abs() < SKEW { square } else { degrees.round() };
    let origin = Affine::rotate(-degrees.to_radians()) * glyph.matrix.translation().to_point();
    let size = EM * glyph.matrix.determinant().abs() / along.length();
    let right = origin.x + advance * along.length();
    let is_sane = size > 0.0 && [size, right, origin.y].iter().all(|length| length.is_finite());
    is_sane.then_some((
        (degrees as i32).rem_euclid(360),
        Placed { number, left: origin.x, right, baseline: origin.y, size },
    ))
}

fn goes_on(last: &Placed, next: &Placed) -> bool {
    let size = last.size.max(next.size);
    (next.baseline - last.baseline).abs() < RAISED * size
        && (-BACK * size..WIDEST_SPACE * size).contains(&(next.left - last.right))
        && next.left > last.left - 0.6 * size
}

/// Joins the `runs` that meet on one line, in whatever order they were drawn.
fn join(mut runs: Vec<Piece>, glyphs: &[Glyph]) -> Vec<Piece> {
    runs.sort_by(|a, b| b.baseline.total_cmp(&a.baseline));
    let mut top = f64::MAX;
    let mut rows: Vec<Vec<Piece>> = Vec::new();
    for run in runs {
        if top - run.baseline > 0.3 * run.size {
            top = run.baseline;
            rows.push(Vec::new());
        }
        rows.last_mut().expect("the first starts a row").push(run);
    }
    let is_repeat = |a: &Piece, b: &Piece| {
        a.glyphs
            .iter()
            .map(|one| &glyphs[one.number].text)
            .eq(b.glyphs.iter().map(|one| &glyphs[one.number].text))
    };
    for row in &mut rows {
        row.sort_by(|a, b| a.left.total_cmp(&b.left));
        row.dedup_by(|next, last| {
            let gap = (next.left - last.right) / last.size.max(next.size);
            // A value that is typed over a form's dots stays apart from them.
            let meets = gap < WIDEST_SEAM && (gap > -0.3 || next.glyphs.len() == 1 || is_repeat(last, next));
            if meets {
                last.glyphs.append(&mut next.glyphs);
                (last.right, last.order) = (last.right.max(next.right), last.order.min(next.order));
            }
            meets
        });
        row.iter_mut().for_each(|piece| piece.glyphs.sort_by(|a, b| a.left.total_cmp(&b.left)));
    }
    rows.into_iter().flatten().collect()
}

/// The pieces for each direction of writing, the commonest first.
pub(super) fn pieces(glyphs: &[Glyph]) -> Vec<Vec<Piece>> {
    let mut of_direction: BTreeMap<i32, Vec<Placed>> = BTreeMap::new();
    let known = glyphs.iter().enumerate().filter(|(_, glyph)| glyph.text.is_some());
    known
        .filter_map(|(number, glyph)| placed(number, glyph))
        .for_each(|(degrees, one)| of_direction.entry(degrees).or_default().push(one));
    let mut all = Vec::from_iter(of_direction.into_values());
    all.sort_by_key(|placed| std::cmp::Reverse(placed.len()));
    let is_blank = |one: &Placed| {
        glyphs[one.number].text.as_ref().is_some_and(|text| !text.is_empty() && text.trim().is_empty())
    };
    let trimmed = |run: &[Placed]| {
        let (first, last) =
            (run.iter().position(|one| !is_blank(one))?, run.iter().rposition(|one| !is_blank(one))?);
        Some(Piece::new(run[first..=last].to_vec()))
    };
    all.iter().map(|placed| join(placed.chunk_by(goes_on).filter_map(trimmed).collect(), glyphs)).collect()
}
