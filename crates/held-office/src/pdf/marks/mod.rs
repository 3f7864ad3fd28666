//! What one page draws. Coordinates are points from its lower left corner, as it is shown.

mod glyphs;
mod picture;

use std::collections::BTreeSet;

pub(super) use glyphs::{EM, Glyph, Shape};
use hayro_interpret::font::GlyphRun;
use hayro_interpret::hayro_syntax::object::{self, Dict};
use hayro_interpret::hayro_syntax::page::Page;
use hayro_interpret::kurbo::{Affine, BezPath, PathEl, Point, Rect, Shape as _, Size};
use hayro_interpret::{
    BlendMode, ClipPath, Context, Device, DrawMode, DrawProps, FillRule, Image, ImageDrawProps,
    InterpreterCache, InterpreterSettings, Paint, SoftMask, TransformExt, interpret_page,
};
pub(super) use picture::Picture;

use crate::limits;

/// A page is a scan if pictures cover this share of it, and it shows no more glyphs than a stamp has.
const SCANNED_SHARE: f64 = 0.3;
const STAMP_GLYPHS: usize = 40;
/// Text that was turned into outlines has more curves than this.
const OUTLINED_TEXT: usize = 200;
/// A path with no more lines and curves than this is a rule, a box or a circle, and spells nothing.
const PLAIN_SEGMENTS: usize = 9;
/// This stands for a gradient.
const GREY: [u8; 4] = [235, 235, 235, 255];

#[derive(Clone, Copy, PartialEq)]
pub(super) struct Ink {
    pub colour: [u8; 4],
    /// What lies under it shows through, as under a highlighter.
    pub multiplies: bool,
}

pub(super) enum Mark {
    /// The glyph with this number.
    Glyph(usize),
    Path(BezPath, Affine, Ink, DrawMode),
    Clip(BezPath, FillRule),
    Unclip,
    Picture(Picture),
    /// A picture was here.
    Gap(Rect),
}

#[derive(Default)]
pub(super) struct Marks {
    pub size: Size,
    pub glyphs: Vec<Glyph>,
    /// They are kept only for drawing.
    pub all: Vec<Mark>,
    pub removed: BTreeSet<&'static str>,
    /// These glyphs lie under something opaque. Whoever checks the copy could not see them there, so it lacks them.
    pub covered: BTreeSet<usize>,
    /// The bounds within each open clip.
    clips: Vec<Rect>,
    is_drawn: bool,
    keeps_pictures: bool,
    picture_area: f64,
    curves: usize,
    /// How many marks there were, and how many clips and groups.
    counts: [usize; 2],
    /// Each open group's opacity, and whether it multiplies. One under a soft mask is a shadow or the like, and has none.
    groups: Vec<(Option<f32>, bool)>,
    /// Each open stretch of marked content may have a text of its own, for the glyphs from this one on.
    actual_texts: Vec<Option<(usize, String)>>,
}

/// A text as a PDF writes it: in UTF-16 or UTF-8 after a byte order mark, and else nearly in Windows-1252.
pub(super) fn decoded(text: &object::String) -> String {
    encoding_rs::WINDOWS_1252.decode(text.as_bytes()).0.replace("\r\n", "\n").replace('\r', "\n")
}

/// A signature, or text that was turned into outlines, is as much a picture as a scan is.
fn is_plain(path: &BezPath) -> bool {
    let pieces = Vec::from_iter(
        path.elements()
            .split(|element| matches!(element, PathEl::MoveTo(_)))
            .filter(|piece| !piece.is_empty()),
    );
    let is_straight = |piece: &[PathEl]| {
        piece.len() <= 5
            && piece.iter().all(|element| matches!(element, PathEl::LineTo(_) | PathEl::ClosePath))
    };
    matches!(pieces[..], [only] if only.len() <= PLAIN_SEGMENTS) || pieces.into_iter().all(is_straight)
}

impl Marks {
    pub fn of<'a>(
        page: &Page<'a>,
        cache: &InterpreterCache<'a>,
        is_drawn: bool,
        keeps_pictures: bool,
    ) -> Self {
        let (width, height) = page.render_dimensions();
        let mut marks = Self {
            size: Size::new(width.into(), height.into()),
            is_drawn,
            keeps_pictures,
            ..Self::default()
        };
        let upright = page.initial_transform(false).to_kurbo();
        let mut context =
            Context::new(upright, marks.size.to_rect(), cache, page.xref(), InterpreterSettings::default());
        interpret_page(page, &mut context, &mut marks);
        if marks.glyphs.iter().any(|glyph| glyph.text.is_none()) {
            marks.removed.insert("glyphs that stand for no known letter");
        }
        marks
    }

    /// Whether most of its glyphs stand for no known letter.
    pub fn is_garbled(&self) -> bool {
        2 * self.glyphs.iter().filter(|glyph| glyph.text.is_none()).count() > self.glyphs.len()
    }

    pub fn lacks_text_layer(&self) -> bool {
        let is_bare = self.glyphs.len() < STAMP_GLYPHS
            && !self.glyphs.iter().any(|glyph| matches!(glyph.shape, Shape::Invisible));
        let has_picture =
            self.picture_area > if self.glyphs.is_empty() { 0.0 } else { SCANNED_SHARE * self.size.area() };
        self.is_garbled() || (is_bare && (has_picture || self.curves > OUTLINED_TEXT))
    }

    /// Whether it is a scan, whose picture the copy lacks.
    pub fn has_lost_scan(&self) -> bool {
        !self.keeps_pictures && self.picture_area > 0.0
    }

    /// Forms that draw each other can take for ever, and a device has no other way to stop that.
    fn count(&mut self, which: usize) {
        self.counts[which] += 1;
        let limit = [limits::MARKS, limits::FORMS][which];
        if self.counts[which] > limit {
            let what = ["marks", "forms"][which];
            std::panic::resume_unwind(Box::new(format!(
                "a page of this draws more than the limit of {limit} {what}; print it to a new PDF file"
            )));
        }
    }

    pub fn add(&mut self, mark: Mark) {
        self.count(0);
        self.all.extend(self.is_drawn.then_some(mark));
    }

    pub fn add_glyph(&mut self, glyph: Glyph) {
        self.add(Mark::Glyph(self.glyphs.len()));
        self.glyphs.push(glyph);
    }

    /// The visible glyphs so far whose middle lies in an `area`.
    fn under(&mut self, area: Rect) -> Vec<usize> {
        (0..self.glyphs.len() / 1000).for_each(|_| self.count(0));
        let area = self.clips.last().map_or(area, |clip| clip.intersect(area));
        let is_under = |glyph: &Glyph| {
            !matches!(glyph.shape, Shape::Invisible)
                && area.contains(glyph.matrix * Point::new(glyph.advance / 2.0, 0.3 * EM))
        };
        (0..self.glyphs.len()).filter(|&number| is_under(&self.glyphs[number])).collect()
    }

    fn cover(&mut self, glyphs: Vec<usize>) {
        self.removed.extend(glyphs.first().map(|_| "text that lay under a box or a picture"));
        self.covered.extend(glyphs);
    }

    fn ink(&self, props: &DrawProps, otherwise: [u8; 4]) -> Ink {
        let mut colour =
            if let Paint::Color(colour) = &props.paint { colour.to_rgba().to_rgba8() } else { otherwise };
        colour[3] =
            (f32::from(colour[3]) * self.groups.iter().filter_map(|group| group.0).product::<f32>()) as u8;
        Ink {
            colour,
            multiplies: props.blend_mode != BlendMode::Normal || self.groups.iter().any(|group| group.1),
        }
    }
}

impl<'a> Device<'a> for Marks {
    fn draw_path(&mut self, path: &BezPath, props: DrawProps<'a>, mode: &DrawMode) {
        let is_shadow = props.soft_mask.is_some() || self.groups.iter().any(|group| group.0.is_none());
        if !is_plain(path) {
            self.curves += path.elements().len();
            if !self.keeps_pictures {
                self.removed.insert("a drawing");
                return self.count(0);
            }
        }
        if matches!(&props.paint, Paint::Pattern(pattern) if matches!(**pattern, hayro_interpret::pattern::Pattern::Tiling(_)))
        {
            self.picture_area += props.transform.transform_rect_bbox(path.bounding_box()).area();
            self.removed.insert("a pattern");
        }
        let path = if self.is_drawn && !is_shadow { path.clone() } else { BezPath::new() };
        let (ink, shown) = (self.ink(&props, GREY), props.transform * &path);
        let is_opaque = ink.colour[3] == u8::MAX && !ink.multiplies && matches!(props.paint, Paint::Color(_));
        let is_box = shown.area().abs() > 0.95 * shown.bounding_box().area()
            && path.elements().iter().filter(|element| matches!(element, PathEl::MoveTo(_))).count() == 1;
        if is_opaque && is_box && matches!(mode, DrawMode::Fill(_) | DrawMode::FillAndStroke(..)) {
            let glyphs = self.under(shown.bounding_box());
            self.cover(glyphs);
        }
        self.add(Mark::Path(path, props.transform, ink, mode.clone()));
    }

    fn push_clip_path(&mut self, clip: &ClipPath) {
        self.count(1);
        let path =
            if is_plain(&clip.path) { clip.path.clone() } else { clip.path.bounding_box().to_path(0.1) };
        // Of a clip that is no box, nothing is surely inside.
        let is_box = path.area().abs() > 0.95 * path.bounding_box().area() && path.elements().len() <= 6;
        let bounds = if is_box { path.bounding_box() } else { Rect::ZERO };
        self.clips.push(self.clips.last().map_or(bounds, |outer| outer.intersect(bounds)));
        self.add(Mark::Clip(path, clip.fill));
    }

    fn pop_clip(&mut self) {
        self.clips.pop();
        self.add(Mark::Unclip);
    }

    fn push_transparency_group(
        &mut self,
        opacity: f32,
        mask: Option<SoftMask<'a>>,
        blend: BlendMode,
        _: bool,
        _: bool,
    ) {
        self.count(1);
        self.groups.push((mask.is_none().then_some(opacity), blend != BlendMode::Normal));
    }

    fn pop_transparency_group(&mut self) {
        self.groups.pop();
    }

    fn draw_glyph_run(&mut self, run: &GlyphRun<'_, 'a>, props: DrawProps<'a>, mode: &DrawMode) {
        let ink = self.ink(&props, [0, 0, 0, 255]);
        glyphs::of_run(run, &props, mode, ink, self.is_drawn).for_each(|glyph| self.add_glyph(glyph));
    }

    fn draw_image(&mut self, image: Image<'a, '_>, props: ImageDrawProps<'a>) {
        let bounds = props.transform.transform_rect_bbox(Rect::new(
            0.0,
            0.0,
            image.width().into(),
            image.height().into(),
        ));
        self.picture_area += bounds.area();
        // A larger one is a scan, with its text layer under it.
        if self.is_drawn
            && bounds.area() < SCANNED_SHARE * self.size.area()
            && self.groups.iter().all(|&group| group == (Some(1.0), false))
            && let glyphs = self.under(bounds)
            && !glyphs.is_empty()
            && Picture::of(&image, props.transform).is_some_and(|picture| picture.opacity.is_none())
        {
            self.cover(glyphs);
        }
        let picture =
            (self.keeps_pictures && self.is_drawn).then(|| Picture::of(&image, props.transform)).flatten();
        if picture.is_none() && (self.is_drawn || !self.keeps_pictures) {
            self.removed.insert("a picture");
        }
        self.add(picture.map_or(Mark::Gap(bounds), Mark::Picture));
    }

    fn begin_marked_content(&mut self, _: &[u8], properties: Option<&Dict<'_>>) {
        let text = properties.and_then(|properties| properties.get(b"ActualText"));
        self.actual_texts.push(text.map(|text| (self.glyphs.len(), decoded(&text))));
    }

    /// What is drawn wins over what it is said to mean, since a reader sees the one and not the other.
    fn end_marked_content(&mut self) {
        let Some((first, text)) = self.actual_texts.pop().flatten() else { return };
        let glyphs = &mut self.glyphs[first..];
        let drawn = glyphs.iter().map(|glyph| glyph.text.as_deref()).collect::<Option<String>>();
        if drawn.is_none_or(|drawn| drawn == deunicode::deunicode(&text) && drawn != text) {
            let mut text = Some(text);
            glyphs.iter_mut().for_each(|glyph| glyph.text = Some(text.take().unwrap_or_default()));
        }
    }
}
