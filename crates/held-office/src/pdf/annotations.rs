//! Comments and form fields. What they draw is among a page's marks, and this adds what they only hold.

use hayro_interpret::TransformExt;
use hayro_interpret::hayro_syntax::object::{self, Array, Dict, Name};
use hayro_interpret::hayro_syntax::page::Page;
use hayro_interpret::kurbo::{Affine, Point, Rect};

use super::draw::helvetica;
use super::marks::{EM, Glyph, Ink, Marks, Shape, decoded};
use crate::pass::Pass;

/// A field's value is set in at most this many points.
const LARGEST_TYPE: f64 = 10.0;
/// A field takes its value from one of this many fields above it.
const MOST_PARENTS: usize = 20;

pub(super) fn note_attachment(pass: &mut Pass) {
    pass.warn("PDFs with attachments, which are not read", "save them with `pdfdetach -saveall FILE`");
    pass.remove("the attachments");
}

/// Sets a `value` in the `area` of its field.
fn set_value(value: &str, area: Rect, marks: &mut Marks) {
    let size = LARGEST_TYPE.min(0.8 * area.height()).max(1.0);
    let is_tall = area.height() > 3.0 * size;
    let mut pen =
        Point::new(area.x0 + 2.0, if is_tall { area.y1 - size } else { area.center().y - 0.3 * size });
    for word in value.split_inclusive([' ', '\n']) {
        let ends_line = |pen: Point| {
            is_tall && pen.x + size * word.chars().map(helvetica::width).sum::<f64>() / EM > area.x1
        };
        let next_line = |pen: Point| Point::new(area.x0 + 2.0, pen.y - 1.2 * size);
        pen = if ends_line(pen) { next_line(pen) } else { pen };
        for c in word.trim_end_matches('\n').chars() {
            let (matrix, advance) =
                (Affine::translate(pen.to_vec2()) * Affine::scale(size / EM), helvetica::width(c));
            let ink = Ink { colour: [0, 0, 0, 255], multiplies: false };
            marks.add_glyph(Glyph {
                text: Some(c.into()),
                matrix,
                advance,
                is_vertical: false,
                shape: Shape::Substitute,
                ink,
            });
            pen.x += size * advance / EM;
        }
        pen = if word.ends_with('\n') { next_line(pen) } else { pen };
    }
}

/// Returns each comment's place and text.
pub(super) fn read(page: &Page, marks: &mut Marks, pass: &mut Pass) -> Vec<(Point, String)> {
    let mut comments = Vec::new();
    for annotation in page.raw().get::<Array>(b"Annots").iter().flat_map(|all| all.filter_iter::<Dict>()) {
        let area = annotation
            .get::<object::Rect>(b"Rect")
            .map_or(Rect::ZERO, |area| Rect::new(area.x0, area.y0, area.x1, area.y1));
        let area = page.initial_transform(false).to_kurbo().transform_rect_bbox(area);
        let is_drawn = |text: &str| {
            let inside = marks
                .glyphs
                .iter()
                .filter(|glyph| area.inflate(1.0, 1.0).contains(glyph.bounds(0.0).center()));
            let letters = |text: &str| String::from_iter(text.chars().filter(|c| c.is_alphanumeric()));
            letters(&String::from_iter(inside.filter_map(|glyph| glyph.text.as_deref())))
                .contains(&letters(text))
        };
        match annotation.get::<Name>(b"Subtype").as_ref().map_or("", Name::as_str) {
            "Link" => pass.remove("the targets of links"),
            "FileAttachment" => note_attachment(pass),
            "Popup" => {}
            "Widget" => {
                let mut fields =
                    std::iter::successors(Some(annotation.clone()), |field| field.get::<Dict>(b"Parent"))
                        .take(MOST_PARENTS);
                // A tick is a drawing, which the copy lacks.
                let is_ticked = annotation.get::<Name>(b"AS").is_some_and(|state| state.as_str() != "Off");
                let value = fields.find_map(|field| field.get(b"V")).map(|value| decoded(&value));
                let value = if is_ticked { Some("X".into()) } else { value };
                value
                    .filter(|value| !is_drawn(value))
                    .into_iter()
                    .for_each(|value| set_value(&value, area, marks));
            }
            kind => {
                let text = annotation
                    .get(b"Contents")
                    .map(|text| decoded(&text))
                    .filter(|text| !text.trim().is_empty());
                comments.extend(
                    text.filter(|text| kind != "FreeText" || !is_drawn(text))
                        .map(|text| (Point::new(area.x0, area.y1), text)),
                );
            }
        }
    }
    comments
}
