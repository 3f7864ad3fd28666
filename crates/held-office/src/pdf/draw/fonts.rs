//! Fonts that are made of just the glyphs which the copy shows. An embedded font would tell which letters were taken out.

use std::collections::HashMap;

use hayro_interpret::kurbo::{BezPath, Shape as _};
use pdf_writer::types::{SystemInfo, UnicodeCmap};
use pdf_writer::{Content, Finish, Name, Rect, Ref, Str};

use super::{File, trace};
use crate::pdf::marks::{Glyph, Shape};

/// A font has this many codes. Its first is for an empty "m", by whose width poppler guesses the size of such a font.
const CODES: usize = 256;
const M_WIDTH: f32 = 600.0;

struct Entry {
    outline: BezPath,
    advance: f32,
    text: String,
}

#[derive(Default)]
pub(super) struct Fonts {
    entries: Vec<Entry>,
    numbers: HashMap<(u128, String, u32), usize>,
}

pub(super) fn name(font: usize) -> String {
    format!("T{font}")
}

impl Fonts {
    /// The font and the code of a `glyph`.
    pub fn code(&mut self, glyph: &Glyph) -> (usize, u8) {
        let shape = match &glyph.shape {
            Shape::Outline(outline) => outline.identifier().glyph_key(),
            Shape::Paths(_, key) => *key,
            Shape::Invisible | Shape::Substitute => 0,
        };
        let (text, advance) = (glyph.text.clone().unwrap_or_default(), glyph.advance as f32);
        let number =
            *self.numbers.entry((shape, text, advance.to_bits())).or_insert_with_key(|(_, text, _)| {
                let outline = match &glyph.shape {
                    Shape::Outline(outline) => outline.outline(),
                    Shape::Paths(paths, _) => paths.clone(),
                    Shape::Invisible | Shape::Substitute => BezPath::new(),
                };
                self.entries.push(Entry { outline, advance, text: text.clone() });
                self.entries.len() - 1
            });
        (number / (CODES - 1), (1 + number % (CODES - 1)) as u8)
    }

    pub fn write(self, file: &mut File) -> Vec<Ref> {
        let m = Entry { outline: BezPath::new(), advance: M_WIDTH, text: "m".into() };
        self.entries
            .chunks(CODES - 1)
            .map(|entries| write_font(&Vec::from_iter([&m].into_iter().chain(entries)), file))
            .collect()
    }
}

fn write_font(entries: &[&Entry], file: &mut File) -> Ref {
    let mut letters = UnicodeCmap::<u8>::new(
        Name(b"Letters"),
        SystemInfo { registry: Str(b"Adobe"), ordering: Str(b"UCS"), supplement: 0 },
    );
    let mut procedures = Vec::new();
    for (Entry { outline, advance, text }, code) in entries.iter().zip(0..=u8::MAX) {
        let bounds = outline.bounding_box().expand();
        let mut content = Content::new();
        content.start_shape_glyph(
            *advance,
            bounds.x0 as f32,
            bounds.y0 as f32,
            bounds.x1 as f32,
            bounds.y1 as f32,
        );
        if !outline.is_empty() {
            trace(outline, &mut content);
            content.fill_nonzero();
        }
        procedures.push((
            if code == 0 { "m".into() } else { format!("glyph-{code}") },
            file.stream(&content.finish()),
        ));
        // A glyph that is only a part of a letter adds nothing to the text.
        letters.pair_with_multiple(code, if text.is_empty() { "\u{200c}" } else { text }.chars());
    }
    let (letters, id) = (file.stream(&letters.finish()), file.next());
    let mut font = file.pdf.type3_font(id);
    font.bbox(Rect::new(0.0, 0.0, 0.0, 0.0)).matrix([0.001, 0.0, 0.0, 0.001, 0.0, 0.0]).to_unicode(letters);
    font.first_char(0).last_char((entries.len() - 1) as u8).widths(entries.iter().map(|entry| entry.advance));
    font.char_procs().pairs(procedures.iter().map(|(name, procedure)| (Name(name.as_bytes()), *procedure)));
    font.encoding_custom()
        .differences()
        .consecutive(0, procedures.iter().map(|(name, _)| Name(name.as_bytes())));
    font.finish();
    id
}
