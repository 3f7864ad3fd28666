//! Draws the copy of a PDF.

mod fonts;
pub(super) mod helvetica;
mod page;

use std::collections::BTreeSet;
use std::io::Write;

use flate2::Compression;
use flate2::write::ZlibEncoder;
use fonts::Fonts;
use hayro_interpret::kurbo::{Affine, BezPath, PathEl, Point, QuadBez};
use pdf_writer::types::{AnnotationType, BlendMode};
use pdf_writer::{Content, Filter, Finish, Name, Pdf, Rect, Ref, TextStr};

use super::marks::{Marks, Picture};
use crate::pass::Edit;

const CATALOGUE: Ref = Ref::new(1);
const PAGES: Ref = Ref::new(2);
/// All pages share them.
const RESOURCES: Ref = Ref::new(3);
const HELVETICA: Name = Name(b"H");
/// The size of a comment's icon, in points.
const ICON: f32 = 18.0;

struct File {
    pdf: Pdf,
    last: Ref,
}

pub(super) struct Drawing {
    file: File,
    pages: Vec<Ref>,
    fonts: Fonts,
    pictures: Vec<Ref>,
    /// Each opacity that is used, and whether it multiplies.
    blends: BTreeSet<(u8, bool)>,
}

fn packed(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = ZlibEncoder::new(Vec::new(), Compression::default());
    encoder.write_all(bytes).and_then(|()| encoder.finish()).expect("memory takes anything")
}

fn coefficients(matrix: Affine) -> [f32; 6] {
    matrix.as_coeffs().map(|value| if value.is_finite() { value as f32 } else { 0.0 })
}

fn trace(path: &BezPath, content: &mut Content) {
    let mut pen = Point::ZERO;
    let plain = |point: Point| {
        [point.x, point.y]
            .map(|value| if value.is_finite() { (value * 1000.0).round() as f32 / 1000.0 } else { 0.0 })
    };
    for element in path.iter() {
        let cubic = |content: &mut Content, points: [Point; 3]| {
            let [[a, b], [c, d], [e, f]] = points.map(plain);
            content.cubic_to(a, b, c, d, e, f);
        };
        match element {
            PathEl::MoveTo(to) => _ = content.move_to(plain(to)[0], plain(to)[1]),
            PathEl::LineTo(to) => _ = content.line_to(plain(to)[0], plain(to)[1]),
            PathEl::QuadTo(control, to) => {
                let raised = QuadBez::new(pen, control, to).raise();
                cubic(content, [raised.p1, raised.p2, to]);
            }
            PathEl::CurveTo(first, second, to) => cubic(content, [first, second, to]),
            PathEl::ClosePath => _ = content.close_path(),
        }
        pen = element.end_point().unwrap_or(pen);
    }
}

fn blend_name((opacity, multiplies): (u8, bool)) -> String {
    format!("{}{opacity}", if multiplies { "M" } else { "N" })
}

impl File {
    fn next(&mut self) -> Ref {
        self.last = self.last.next();
        self.last
    }

    fn stream(&mut self, bytes: &[u8]) -> Ref {
        let id = self.next();
        self.pdf.stream(id, &packed(bytes)).filter(Filter::FlateDecode);
        id
    }

    fn pixels(&mut self, picture: &Picture, pixels: &[u8], mask: Option<Ref>) -> Ref {
        let (id, bytes) = (self.next(), packed(pixels));
        let mut image = self.pdf.image_xobject(id, &bytes);
        image
            .width(picture.width as i32)
            .height(picture.height as i32)
            .bits_per_component(8)
            .filter(Filter::FlateDecode);
        image.color_space_name(Name(if pixels.len() > picture.width * picture.height {
            b"DeviceRGB"
        } else {
            b"DeviceGray"
        }));
        mask.map(|mask| image.s_mask(mask));
        id
    }
}

impl Drawing {
    pub fn new() -> Self {
        let (pages, fonts, pictures, blends) = Default::default();
        Self { file: File { pdf: Pdf::new(), last: RESOURCES }, pages, fonts, pictures, blends }
    }

    /// Returns the name under which a page draws it.
    fn add_picture(&mut self, picture: &Picture) -> String {
        let mask = picture.opacity.as_ref().map(|opacity| self.file.pixels(picture, opacity, None));
        self.pictures.push(self.file.pixels(picture, &picture.pixels, mask));
        format!("P{}", self.pictures.len() - 1)
    }

    /// Adds a page without the glyphs whose `places` the `edits` cover.
    pub fn page(
        &mut self,
        marks: &Marks,
        places: &[Option<usize>],
        edits: &[Edit],
        comments: &[(Point, String)],
    ) {
        let content = page::content(self, marks, places, edits);
        let (content, id) = (self.file.stream(&content), self.file.next());
        let comment = |(place, text): &(Point, String)| {
            let (id, x, y) = (self.file.next(), place.x as f32, place.y as f32);
            self.file
                .pdf
                .annotation(id)
                .subtype(AnnotationType::Text)
                .rect(Rect::new(x, y, x + ICON, y + ICON))
                .contents(TextStr(text));
            id
        };
        let comments = Vec::from_iter(comments.iter().map(comment));
        let mut page = self.file.pdf.page(id);
        page.parent(PAGES)
            .media_box(Rect::new(0.0, 0.0, marks.size.width as f32, marks.size.height as f32))
            .contents(content);
        page.annotations(comments).pair(Name(b"Resources"), RESOURCES);
        self.pages.push(id);
    }

    pub fn finish(self) -> Vec<u8> {
        let Self { mut file, pages, fonts, pictures, blends } = self;
        let (fonts, helvetica) = (fonts.write(&mut file), file.next());
        let mut pdf = file.pdf;
        pdf.type1_font(helvetica).base_font(Name(b"Helvetica")).encoding_predefined(Name(b"WinAnsiEncoding"));
        let mut resources = pdf.indirect(RESOURCES).start::<pdf_writer::writers::Resources>();
        let names = Vec::from_iter((0..fonts.len()).map(fonts::name));
        resources
            .fonts()
            .pair(HELVETICA, helvetica)
            .pairs(names.iter().map(|name| Name(name.as_bytes())).zip(fonts));
        let names = Vec::from_iter((0..pictures.len()).map(|number| format!("P{number}")));
        resources.x_objects().pairs(names.iter().map(|name| Name(name.as_bytes())).zip(pictures));
        let mut states = resources.ext_g_states();
        for blend @ (opacity, multiplies) in blends {
            let opacity = f32::from(opacity) / 255.0;
            let mut state = states
                .insert(Name(blend_name(blend).as_bytes()))
                .start::<pdf_writer::writers::ExtGraphicsState>();
            state.non_stroking_alpha(opacity).stroking_alpha(opacity).blend_mode(if multiplies {
                BlendMode::Multiply
            } else {
                BlendMode::Normal
            });
        }
        states.finish();
        resources.finish();
        pdf.catalog(CATALOGUE).pages(PAGES);
        pdf.pages(PAGES).count(pages.len() as i32).kids(pages);
        pdf.finish()
    }
}
