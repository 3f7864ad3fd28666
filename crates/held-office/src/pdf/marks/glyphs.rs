//! The glyphs of a page.

use hayro_interpret::font::{self, GlyphRun, OutlineGlyph};
use hayro_interpret::hayro_cmap::{BfString, WritingMode};
use hayro_interpret::kurbo::{Affine, BezPath, Rect};
use hayro_interpret::{
    BlendMode, CacheKey, ClipPath, Device, DrawMode, DrawProps, Image, ImageDrawProps, SoftMask,
};
use unicode_normalization::UnicodeNormalization;

use super::Ink;

/// The units of a glyph's space that make one em.
pub(crate) const EM: f64 = 1000.0;

pub(crate) enum Shape {
    Outline(OutlineGlyph),
    /// The paths of a glyph that the file draws itself, and what tells it from others.
    Paths(BezPath, u128),
    /// It belongs to the text layer of a scan.
    Invisible,
    /// It is drawn in a font of ours.
    Substitute,
}

pub(crate) struct Glyph {
    /// `None` if the file does not say which letter it is.
    pub text: Option<String>,
    /// From its own space to the page.
    pub matrix: Affine,
    pub advance: f64,
    pub is_vertical: bool,
    pub shape: Shape,
    pub ink: Ink,
}

impl Glyph {
    /// What it may cover on the page, with a `margin` in ems.
    pub fn bounds(&self, margin: f64) -> Rect {
        self.matrix.transform_rect_bbox(
            Rect::new(0.0, -0.22 * EM, self.advance, 0.8 * EM).inflate(margin * EM, margin * EM),
        )
    }
}

/// Ligatures and Arabic's forms become their letters.
fn text_of(glyph: &font::Glyph) -> Option<String> {
    let text = match glyph.as_unicode()? {
        BfString::Char(c) => c.to_string(),
        BfString::String(text) => text,
    };
    let is_unknown =
        |c: char| (c.is_control() && !c.is_whitespace()) || matches!(c, '\u{e000}'..='\u{f8ff}' | '\u{fffd}');
    match &*text {
        // Word's bullets
        "\u{f0b7}" | "\u{f0a7}" => Some("•".into()),
        _ if text.contains(is_unknown) => None,
        _ if text.contains(|c| matches!(c, '\u{fb00}'..='\u{fdff}' | '\u{fe70}'..='\u{fefc}')) => {
            Some(text.nfkc().collect())
        }
        _ => Some(text),
    }
}

/// Takes down the paths of a glyph. One that is a bitmap has none.
#[derive(Default)]
struct Tracing(BezPath);

impl<'a> Device<'a> for Tracing {
    fn draw_path(&mut self, path: &BezPath, props: DrawProps<'a>, _: &DrawMode) {
        self.0.extend(props.transform * path);
    }
    fn push_clip_path(&mut self, _: &ClipPath) {}
    fn push_transparency_group(&mut self, _: f32, _: Option<SoftMask<'a>>, _: BlendMode, _: bool, _: bool) {}
    fn draw_glyph_run(&mut self, _: &GlyphRun<'_, 'a>, _: DrawProps<'a>, _: &DrawMode) {}
    fn draw_image(&mut self, _: Image<'a, '_>, _: ImageDrawProps<'a>) {}
    fn pop_clip(&mut self) {}
    fn pop_transparency_group(&mut self) {}
}

pub(super) fn of_run<'a>(
    run: &GlyphRun<'_, 'a>,
    props: &DrawProps<'a>,
    mode: &DrawMode,
    ink: Ink,
    is_drawn: bool,
) -> impl Iterator<Item = Glyph> {
    let advance = |glyph: &font::Glyph| match glyph {
        font::Glyph::Outline(glyph) => glyph.advance_width().map_or(EM / 2.0, f64::from),
        font::Glyph::Type3(glyph) => glyph.advance_width().map_or(EM / 2.0, f64::from),
    };
    // A font that the file draws itself may have any scale, which only its advances show.
    let mean = run.glyphs().iter().map(|glyph| advance(glyph)).sum::<f64>() / run.glyphs().len() as f64;
    let is_odd = matches!(run.glyphs().first().map(|first| &**first), Some(font::Glyph::Type3(_)))
        && mean > 0.0
        && !(100.0..1500.0).contains(&mean);
    let scale = if is_odd { 2.0 * mean / EM } else { 1.0 };
    run.glyphs().iter().map(move |glyph| {
        let shape = match &**glyph {
            _ if matches!(mode, DrawMode::Invisible) => Shape::Invisible,
            _ if !is_drawn => Shape::Substitute,
            font::Glyph::Outline(outline) => Shape::Outline(outline.clone()),
            font::Glyph::Type3(own) => {
                let mut tracing = Tracing::default();
                own.interpret(&mut tracing, Affine::scale(1.0 / scale), Affine::IDENTITY, &props.paint);
                if tracing.0.is_empty() {
                    Shape::Substitute
                } else {
                    Shape::Paths(tracing.0, own.cache_key())
                }
            }
        };
        Glyph {
            text: text_of(glyph),
            matrix: props.transform * glyph.transform() * Affine::scale(scale),
            advance: advance(glyph) / scale,
            is_vertical: run.writing_mode() == WritingMode::Vertical,
            shape,
            ink,
        }
    })
}
