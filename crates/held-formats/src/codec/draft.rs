//! A record as a parser leaves it, with offsets in a unit that may not be known yet.

use std::fmt;
use std::ops::Range;

use held_core::document::{Columns, EntityKeys, FileToken, describe, set_entity_keys};
use held_core::error::quoted;
use held_core::offsets::CharIndex;
use held_core::tokenise::is_gap;
use held_core::{Document, Entity, Notes, Place, Result};

use super::options::Gaps;
use super::units::{OffsetMap, Unit};

/// What a format says of its offsets.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Counting {
    Stated(Unit),
    /// Code points, unless the file shows otherwise.
    Usual,
    Unknown,
}

/// An entity as it is written.
#[derive(Clone, Default)]
pub(crate) struct Span {
    /// Only brat has more than one.
    pub fragments: Vec<Range<usize>>,
    pub label: String,
    /// What the file says that it covers.
    pub quote: Option<String>,
    /// The tool is known to leave stale quotes.
    pub quote_is_hint: bool,
    pub score: Option<f32>,
    pub partial: bool,
    pub keys: EntityKeys,
    /// An entity may have a line and a name of its own.
    pub origin: Option<(u64, String)>,
}

pub(crate) struct Draft {
    pub document: Document,
    /// They join the document's entities once their unit is known.
    pub spans: Vec<Span>,
    pub counting: Counting,
}

impl From<Document> for Draft {
    fn from(document: Document) -> Self {
        Self { document, spans: Vec::new(), counting: Counting::Usual }
    }
}

impl Span {
    pub fn new(range: Range<usize>, label: impl Into<String>) -> Self {
        Self { fragments: vec![range], label: label.into(), ..Self::default() }
    }

    /// Converts the fragments to code points, if all lie in the text.
    pub fn measure(&self, offset_map: &OffsetMap, index: &CharIndex) -> Option<Vec<Range<usize>>> {
        let measure = |written: &Range<usize>| {
            let range = offset_map.to_code_points(written.start)?..offset_map.to_code_points(written.end)?;
            (range.start < range.end && range.end <= index.count()).then_some(range)
        };
        self.fragments.iter().map(measure).collect()
    }

    /// White space does not count: tools rewrite it in their quotes.
    pub fn agrees(&self, fragments: &[Range<usize>], index: &CharIndex) -> bool {
        let covered = fragments
            .iter()
            .flat_map(|range| index.slice(range.start, range.end).unwrap_or_default().chars());
        let covered = covered.filter(|&c| !is_gap(c));
        self.quote.as_ref().is_none_or(|quote| {
            let is_same = |quote: &str| quote.chars().filter(|&c| !is_gap(c)).eq(covered.clone());
            is_same(quote) || is_same(&quote.replace("\\n", ""))
        })
    }
}

impl Draft {
    /// Makes the draft of an annotated document.
    pub fn with_spans(document: Document, spans: Vec<Span>, counting: Counting) -> Self {
        Self { document: Document { entities: Some(Vec::new()), ..document }, spans, counting }
    }

    /// Converts the spans, which count `unit`, into entities.
    pub fn into_document(self, unit: Unit, gaps: Option<Gaps>, notes: &mut Notes) -> Result<Document> {
        let Self { mut document, spans, .. } = self;
        if spans.is_empty() {
            return Ok(document);
        }
        let offset_map = OffsetMap::new(&document.text, unit);
        let index = CharIndex::new(&document.text);
        let record = document.place.clone().unwrap_or_else(|| Place::file("document"));
        let mut entities = Vec::new();
        for span in spans {
            let (place, name) = span
                .origin
                .as_ref()
                .map_or((record.clone(), "entity"), |(line, name)| (record.at(*line), name));
            let start = span.fragments[0].start;
            let end = span.fragments[span.fragments.len() - 1].end;
            let name = fmt::from_fn(|f| write!(f, "{name} {} at {start}..{end}", quoted(&span.label)));
            let Some(fragments) = span.measure(&offset_map, &index) else {
                return Err(place.bad_record(format!(
                    "{name} is empty, backwards, or reaches past the text or into a character, counted in {}; \
                     mend it, or give --offsets",
                    unit.meaning()
                )));
            };
            if !span.agrees(&fragments, &index) {
                let covered = index.slice(fragments[0].start, fragments[0].end);
                let quote = span.quote.as_deref();
                let problem = format!(
                    "{name} covers {} but quotes {}",
                    quoted(covered.unwrap_or_default()),
                    quoted(quote.unwrap_or_default())
                );
                if !span.quote_is_hint {
                    return Err(place.bad_record(format!("{problem}; mend it, or give --offsets")));
                }
                let kind = "entities whose quoted text differs from their offsets, taken by their offsets";
                notes.add(kind, place.clone(), problem);
            }
            let mut pieces = join_across_space(fragments, &index);
            if pieces.len() > 1 {
                let remedy = "give --gaps join to include them, or --gaps split for an entity each";
                let choice = gaps.ok_or_else(|| {
                    place.bad_record(format!("{name} has words between its fragments; {remedy}"))
                })?;
                if choice == Gaps::Join {
                    pieces = Vec::from_iter(pieces.into_iter().reduce(|all, next| all.start..next.end));
                }
                let first = Entity::new(pieces[0].start, pieces[0].end, &span.label);
                notes.add("entities with gaps, joined or split as --gaps says", place, describe(&first));
            }
            let entity = |piece: Range<usize>| {
                let bare = Entity::new(piece.start, piece.end, span.label.trim());
                let mut entity = Entity { score: span.score, partial: span.partial, ..bare };
                set_entity_keys(&mut entity, span.keys.clone());
                entity
            };
            entities.extend(pieces.into_iter().map(entity));
        }
        document.entities = Some(entities);
        Ok(document)
    }
}

/// Table tools write a whole number as `3.0`.
pub(crate) fn whole_number(number: f64) -> Option<usize> {
    (number.fract() == 0.0 && (0.0..1e15).contains(&number)).then_some(number as usize)
}

/// brat stores an entity that wraps a line as fragments.
fn join_across_space(mut fragments: Vec<Range<usize>>, index: &CharIndex) -> Vec<Range<usize>> {
    fragments.sort_by_key(|fragment| fragment.start);
    fragments.dedup_by(|next, last| {
        let joins = index
            .slice(last.end, next.start)
            .is_none_or(|gap| gap.chars().all(|c| is_gap(c) || c.is_control()));
        last.end = if joins { last.end.max(next.end) } else { last.end };
        joins
    });
    fragments
}

/// A document from tokens and from runs of them. Its text is `raw` if the tokens spell that, and else the
/// tokens joined by spaces.
pub(crate) fn from_tokens<T: AsRef<str>>(
    tokens: &[T],
    raw: Option<String>,
    spans: Option<Vec<(Range<usize>, String)>>,
) -> Document {
    let joined = || Vec::from_iter(tokens.iter().map(AsRef::as_ref)).join(" ");
    let (text, places) = match raw.and_then(|raw| locate(tokens, &raw).map(|places| (raw, places))) {
        Some(found) => found,
        None => {
            let mut end = 0;
            let place = |token: &T| {
                let start = end;
                end = start + token.as_ref().chars().count() + 1;
                FileToken::new(start, end - 1)
            };
            (joined(), tokens.iter().map(place).collect())
        }
    };
    let entity = |(run, label): (Range<usize>, String)| {
        Entity::new(places[run.start].start, places[run.end - 1].end, label)
    };
    let entities = spans.map(|spans| spans.into_iter().map(entity).collect());
    Document {
        entities,
        columns: Some(Box::new(Columns { tokens: places, ..Columns::default() })),
        ..Document::new(text)
    }
}

/// Where each token stands in `text`, if they make up all of it but white space.
pub(crate) fn locate<T: AsRef<str>>(tokens: &[T], text: &str) -> Option<Vec<FileToken>> {
    let mut rest = text;
    let mut at = 0;
    let mut places = Vec::new();
    for token in tokens.iter().map(AsRef::as_ref) {
        while !rest.starts_with(token) {
            rest = rest.strip_prefix(is_gap)?;
            at += 1;
        }
        places.push(FileToken::new(at, at + token.chars().count()));
        rest = &rest[token.len()..];
        at = places[places.len() - 1].end;
    }
    rest.chars().all(is_gap).then_some(places)
}
