//! What all pages share. A page is one file, and may load nothing. The markup is in `templates/`.

use askama::Template;
use held_core::document::entities;
use held_core::offsets::CharIndex;
use held_core::{Document, Entity};

/// The classes `c0`, `c1` and so on set `--hue` to Okabe and Ito's colours, which colour-blind readers can tell apart.
pub const COLOUR_STYLE: &str = include_str!("colours.css");
pub(crate) const COLOURS: usize = 24;
const PAGE_STYLE: &str = include_str!("style.css");
/// This has one rule a line, so that a fragment can confine each.
const HIGHLIGHT_STYLE: &str = concat!(include_str!("highlight.css"), include_str!("colours.css"));

/// Renders a template. A browser would drop a zero byte without a trace, so it is replaced.
pub(crate) fn render(template: &impl Template) -> String {
    template.render().expect("no template can fail").replace('\0', "\u{fffd}")
}

/// A page up to the opening of its body.
#[derive(Default, Template)]
#[template(path = "head.html")]
pub(crate) struct Head<'a> {
    pub title: &'a str,
    pub style: &'a str,
    /// Without this, no script in the page may run.
    pub has_script: bool,
}

/// Whether a file is a page that held wrote. They all start alike, in every release.
pub(crate) fn is_our_page(start: &[u8]) -> bool {
    start.starts_with(&render(&Head::default()).as_bytes()[..200])
}

#[derive(Template)]
#[template(path = "fragment.html")]
struct Fragment<'a> {
    text: Highlighted<'a>,
}

/// Highlights a document's entities for the page of another program. `colour` numbers the root labels.
pub fn fragment(document: &Document, colour: impl Fn(&str) -> usize) -> String {
    render(&Fragment { text: Highlighted::new(document, colour, |_| None) })
}

enum Piece<'a> {
    Text(&'a str),
    Open { entity: &'a Entity, colour: usize, light: Option<usize>, has_label: bool },
    Close,
}

/// A text with a `<mark>` around each of its nested entities.
#[derive(Template)]
#[template(path = "highlighted.html")]
pub(crate) struct Highlighted<'a> {
    pieces: Vec<Piece<'a>>,
}

impl<'a> Highlighted<'a> {
    /// An entity that crosses the end of another is closed there and opened again. Its last part shows the label.
    /// Entities with the same `light` light up together.
    pub fn new(
        document: &'a Document,
        colour: impl Fn(&str) -> usize,
        light: impl Fn(&Entity) -> Option<usize>,
    ) -> Self {
        let index = CharIndex::new(&document.text);
        let mut coming = entities(document).iter().peekable();
        // Each open entity is listed with the end of its present part.
        let mut open: Vec<(&Entity, usize)> = Vec::new();
        let mut pieces = Vec::new();
        let mut at = 0;
        loop {
            let mut starting = Vec::new();
            while let Some((entity, _)) = open.pop_if(|(_, end)| *end == at) {
                pieces.push(Piece::Close);
                starting.extend((entity.end > at).then_some(entity));
            }
            starting.extend(std::iter::from_fn(|| coming.next_if(|entity| entity.start <= at)));
            starting.sort_by_key(|entity| std::cmp::Reverse(entity.end));
            for entity in starting {
                let end = open.last().map_or(entity.end, |&(_, around)| around.min(entity.end));
                let colour = colour(&entity.path[0]) % COLOURS;
                pieces.push(Piece::Open {
                    entity,
                    colour,
                    light: light(entity),
                    has_label: end == entity.end,
                });
                open.push((entity, end));
            }
            let next_end = open.last().map(|&(_, end)| end);
            let next = next_end.into_iter().chain(coming.peek().map(|entity| entity.start)).min();
            pieces.push(Piece::Text(index.slice(at, next.unwrap_or(index.count())).unwrap_or_default()));
            let Some(next) = next else { return Self { pieces } };
            at = next;
        }
    }
}
