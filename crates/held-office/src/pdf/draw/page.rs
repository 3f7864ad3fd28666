//! Draws one page from its marks.

use std::collections::BTreeMap;

use hayro_interpret::kurbo::{Affine, Point, Rect};
use hayro_interpret::{DrawMode, FillRule};
use pdf_writer::{Content, Name, Str, TextStr};

use super::{Drawing, HELVETICA, blend_name, coefficients, fonts, helvetica, trace};
use crate::pass::Edit;
use crate::pdf::marks::{EM, Glyph, Ink, Mark, Marks, Picture, Shape};

/// A stand-in is stretched by at most this to fill its place.
const WIDEST: f64 = 1.25;
/// Pixels are blanked this many ems around a glyph, since a text layer only roughly fits its scan.
const BLANKED: f64 = 0.25;
const BLACK: Ink = Ink { colour: [0, 0, 0, 255], multiplies: false };
const PALE: Ink = Ink { colour: [0, 0, 0, 20], multiplies: false };

/// Glyphs that stand side by side, as the space of the first sees them.
#[derive(Clone, Copy)]
struct Stretch {
    matrix: Affine,
    left: f64,
    right: f64,
}

impl Stretch {
    fn of(glyph: &Glyph) -> Self {
        Self { matrix: glyph.matrix, left: 0.0, right: glyph.advance }
    }

    /// Where a `glyph` starts, if it stands on this line.
    fn place_of(&self, glyph: &Glyph) -> Option<f64> {
        let Point { x, y } = self.matrix.inverse() * glyph.matrix.translation().to_point();
        (y.abs() < 0.4 * EM).then_some(x)
    }

    /// Takes in a `glyph`, if it is near.
    fn extend(&mut self, glyph: &Glyph) -> bool {
        let Some(start) =
            self.place_of(glyph).filter(|&x| (self.left - 4.0 * EM..self.right + 4.0 * EM).contains(&x))
        else {
            return false;
        };
        let end = (self.matrix.inverse() * glyph.matrix * Point::new(glyph.advance, 0.0)).x;
        (self.left, self.right) = (self.left.min(start), self.right.max(end));
        true
    }
}

struct Pen<'a> {
    drawing: &'a mut Drawing,
    content: Content,
}

impl Pen<'_> {
    /// Draws with an `ink`, in the space of a `matrix`.
    fn with(&mut self, ink: Ink, matrix: Affine, draw: impl FnOnce(&mut Content)) {
        let [red, green, blue, _] = ink.colour.map(|value| f32::from(value) / 255.0);
        self.content
            .save_state()
            .set_fill_rgb(red, green, blue)
            .set_stroke_rgb(red, green, blue)
            .transform(coefficients(matrix));
        let blend = (ink.colour[3], ink.multiplies);
        if blend != (u8::MAX, false) {
            self.drawing.blends.insert(blend);
            self.content.set_parameters(Name(blend_name(blend).as_bytes()));
        }
        draw(&mut self.content);
        self.content.restore_state();
    }

    fn fill(&mut self, ink: Ink, matrix: Affine, area: Rect) {
        self.with(ink, matrix, |content| {
            _ = content
                .rect(area.x0 as f32, area.y0 as f32, area.width() as f32, area.height() as f32)
                .fill_nonzero()
        });
    }

    /// Sets a `text` in Helvetica, no wider than its `stretch`.
    fn set(&mut self, text: &str, stretch: Stretch, ink: Ink) {
        let (room, width) =
            (stretch.right - stretch.left, text.chars().map(helvetica::width).sum::<f64>().max(1.0));
        let across = (room / width).min(WIDEST);
        let matrix = stretch.matrix
            * Affine::translate((stretch.left, 0.0))
            * Affine::scale_non_uniform(EM * across, EM * (1.5 * across).clamp(0.6, 1.0));
        let (codes, is_spelled) = helvetica::encoded(text);
        self.with(ink, matrix, |content| {
            if is_spelled {
                content
                    .begin_marked_content_with_properties(Name(b"Span"))
                    .properties()
                    .actual_text(TextStr(text));
            }
            content.begin_text().set_font(HELVETICA, 1.0).show(Str(&codes)).end_text();
            if is_spelled {
                content.end_marked_content();
            }
        });
    }

    /// Shows `glyphs` that have one ink and one size, on one line.
    fn show(&mut self, glyphs: &[&Glyph]) {
        let line = Stretch::of(glyphs[0]);
        let codes = Vec::from_iter(glyphs.iter().map(|glyph| {
            (self.drawing.fonts.code(glyph), line.place_of(glyph).unwrap_or(0.0), glyph.advance)
        }));
        self.with(glyphs[0].ink, line.matrix * Affine::scale(EM), |content| {
            let mut pen = 0.0;
            content.begin_text();
            for same in codes.chunk_by(|a, b| a.0.0 == b.0.0) {
                let mut shown =
                    content.set_font(Name(fonts::name(same[0].0.0).as_bytes()), 1.0).show_positioned();
                let mut items = shown.items();
                for &((_, code), start, advance) in same {
                    let back = (pen - start).round();
                    if back != 0.0 {
                        items.adjust(back as f32);
                    }
                    items.show(Str(&[code]));
                    pen += advance - back;
                }
            }
            content.end_text();
        });
    }

    fn picture(&mut self, mut picture: Picture, masked: &[Rect]) {
        masked.iter().for_each(|&area| picture.blank(area));
        let name = self.drawing.add_picture(&picture);
        let (width, height) = (picture.width as f64, picture.height as f64);
        let matrix = picture.matrix * Affine::new([width, 0.0, 0.0, -height, 0.0, height]);
        self.with(BLACK, matrix, |content| _ = content.x_object(Name(name.as_bytes())));
    }

    fn mark(&mut self, mark: &Mark, masked: &[Rect]) {
        match mark {
            Mark::Path(path, matrix, ink, mode) if !path.is_empty() => self.with(*ink, *matrix, |content| {
                if let DrawMode::Stroke(stroke) | DrawMode::FillAndStroke(_, stroke) = mode {
                    content
                        .set_line_width(stroke.line_width)
                        .set_dash_pattern(stroke.dash_array.iter().copied(), stroke.dash_offset);
                }
                trace(path, content);
                match mode {
                    DrawMode::Fill(FillRule::NonZero) => content.fill_nonzero(),
                    DrawMode::Fill(FillRule::EvenOdd) => content.fill_even_odd(),
                    DrawMode::Stroke(_) => content.stroke(),
                    DrawMode::FillAndStroke(..) => content.fill_nonzero_and_stroke(),
                    DrawMode::Invisible => content.end_path(),
                };
            }),
            Mark::Clip(path, rule) => {
                self.content.save_state().move_to(0.0, 0.0);
                trace(path, &mut self.content);
                if *rule == FillRule::NonZero {
                    self.content.clip_nonzero()
                } else {
                    self.content.clip_even_odd()
                }
                .end_path();
            }
            Mark::Unclip if self.content.state_nesting_depth() > 0 => _ = self.content.restore_state(),
            Mark::Picture(picture) => self.picture(picture.clone(), masked),
            Mark::Gap(area) => self.fill(PALE, Affine::IDENTITY, *area),
            Mark::Glyph(_) | Mark::Path(..) | Mark::Unclip => {}
        }
    }

    /// A name that is wrapped has several `stretches`, and its stand-in takes the longest.
    fn stand_in(&mut self, text: &str, stretches: &[Stretch], ink: Ink) {
        let is_bar = text.starts_with('█');
        let longest = stretches.iter().rev().max_by(|a, b| (a.right - a.left).total_cmp(&(b.right - b.left)));
        for stretch in stretches.iter().filter(|_| is_bar) {
            self.fill(BLACK, stretch.matrix, Rect::new(stretch.left, -0.22 * EM, stretch.right, 0.8 * EM));
        }
        longest
            .filter(|_| !is_bar && !text.is_empty())
            .into_iter()
            .for_each(|&stretch| self.set(text, stretch, ink));
    }
}

fn is_beside(last: &Glyph, next: &Glyph) -> bool {
    let [own, other] = [last, next].map(|glyph| glyph.matrix.as_coeffs());
    own[..4] == other[..4]
        && last.ink == next.ink
        && (last.matrix.inverse() * next.matrix.translation().to_point()).y.abs() < 1.0
}

pub(super) fn content(
    drawing: &mut Drawing,
    marks: &Marks,
    places: &[Option<usize>],
    edits: &[Edit],
) -> Vec<u8> {
    let edit_of = |number: usize| {
        let start = places[number]?;
        let end = start + marks.glyphs[number].text.as_ref().map_or(1, |text| text.chars().count().max(1));
        Some(edits.partition_point(|edit| edit.extent.end <= start))
            .filter(|&at| edits.get(at).is_some_and(|edit| edit.extent.start < end))
    };
    // Each edit has its stretches, and its last glyph. The stand-in is drawn in the place of that.
    let mut hidden: BTreeMap<usize, (Vec<Stretch>, usize)> = BTreeMap::new();
    let mut masked = Vec::new();
    for (number, edit) in (0..places.len()).filter_map(|number| Some((number, edit_of(number)?))) {
        let (glyph, (stretches, last)) = (&marks.glyphs[number], hidden.entry(edit).or_default());
        if !stretches.last_mut().is_some_and(|stretch| stretch.extend(glyph)) {
            stretches.push(Stretch::of(glyph));
        }
        *last = number;
        masked.push(glyph.bounds(BLANKED));
    }
    let is_ours = |glyph: &Glyph| {
        matches!(glyph.shape, Shape::Substitute)
            || (matches!(glyph.shape, Shape::Invisible) && marks.has_lost_scan())
    };
    let ink_of = |glyph: &Glyph| if matches!(glyph.shape, Shape::Invisible) { BLACK } else { glyph.ink };
    let shown = |mark: &Mark| match *mark {
        Mark::Glyph(number) if places[number].is_some() && edit_of(number).is_none() => Some(number),
        _ => None,
    };
    let goes_on = |last: &&Mark, next: &&Mark| {
        shown(last).zip(shown(next)).is_some_and(|(last, next)| {
            let [own, other] = [last, next].map(|number| &marks.glyphs[number]);
            let is_one_word = || {
                places[next].zip(places[last]).is_some_and(|(next, last)| (last..=last + 1).contains(&next))
            };
            is_ours(own) == is_ours(other) && is_beside(own, other) && (!is_ours(own) || is_one_word())
        })
    };
    let mut pen = Pen { drawing, content: Content::new() };
    let all = Vec::from_iter(
        marks.all.iter().filter(|mark| !matches!(mark, Mark::Glyph(number) if places[*number].is_none())),
    );
    for run in all.chunk_by(goes_on) {
        let glyphs =
            Vec::from_iter(run.iter().filter_map(|mark| shown(mark)).map(|number| &marks.glyphs[number]));
        match (&glyphs[..], run[0]) {
            ([first, ..], _) if is_ours(first) => {
                let mut stretch = Stretch::of(first);
                glyphs.iter().for_each(|glyph| _ = stretch.extend(glyph));
                pen.set(
                    &String::from_iter(glyphs.iter().filter_map(|glyph| glyph.text.as_deref())),
                    stretch,
                    ink_of(first),
                );
            }
            ([_, ..], _) => pen.show(&glyphs),
            ([], &Mark::Glyph(number)) => {
                if let Some((edit, (stretches, _))) = edit_of(number)
                    .map(|edit| (edit, &hidden[&edit]))
                    .filter(|(_, (_, last))| *last == number)
                {
                    pen.stand_in(&edits[edit].stand_in, stretches, ink_of(&marks.glyphs[number]));
                }
            }
            ([], other) => pen.mark(other, &masked),
        }
    }
    while pen.content.state_nesting_depth() > 0 {
        pen.content.restore_state();
    }
    pen.content.finish().into_vec()
}
