//! brat's standoff format: an `.ann` file of entities beside its text.

mod write;

use std::io::Read;
use std::ops::Range;
use std::path::{Path, PathBuf};

use held_core::error::quoted;
use held_core::offsets::CharIndex;
use held_core::{Document, Notes, Place, Result};

use super::text;
use crate::codec::{
    Codec, Counting, Draft, EmptyAnn, Input, Loss, Options, Parser, Product, Reading, Span, Wanted, Writing,
};
use crate::input::store::Store;
use crate::input::{Source, extension, without_line_end};

pub(crate) static CODEC: Codec = Codec {
    names: &["brat"],
    reading: Some(Reading::new(&["ann"], open)),
    writing: Some(Writing {
        extensions: |_| &["ann"],
        create: write::create,
        loses: &[Loss::Keys, Loss::Scores, Loss::PartialLabels, Loss::EntityKeys, Loss::Groups],
        product: |_| Product::Corpus,
        has_rows: false,
    }),
};

pub(crate) const CONFIGURATION: &str = "annotation.conf";
/// This comment in the configuration is for when the folder is read back.
const ALL_CHECKED: &str = "# Every text was checked, so an empty .ann file means that it has no entity.";

fn open(source: Source, input: &mut Input) -> Result<Box<dyn Parser>> {
    let text_path = input.path.with_extension("txt");
    let (place, bytes) = input.store.open(&text_path).map_err(|cause| {
        input.place.bad_record(format!("an .ann file needs its .txt beside it ({cause})"))
    })?;
    let text = Source::new(place, bytes, input.options.encoding)?;
    let has_bom = text.decoding.has_bom;
    let document = text::whole(text, &text_path)?;
    Ok(Box::new(Some(match input.options.wanted {
        Wanted::Text => document.into(),
        _ => read(source, document, has_bom, input.options.empty_ann, input.notes)?,
    })))
}

/// brat makes an empty `.ann` file for each text, so where most are empty the work may not be finished.
pub(crate) fn meaning_of_empty(
    folder: &Path,
    files: &[PathBuf],
    store: &Store,
    options: &Options,
) -> Result<Option<EmptyAnn>> {
    if options.empty_ann.is_some() || options.wanted == Wanted::Text {
        return Ok(options.empty_ann);
    }
    let start = |path: &Path| {
        let mut start = Vec::new();
        let _ = store.open(path).map(|(_, bytes)| bytes.take(1000).read_to_end(&mut start));
        String::from_utf8_lossy(&start).into_owned()
    };
    let all = Vec::from_iter(files.iter().filter(|file| extension(file) == "ann"));
    let empty =
        Vec::from_iter(all.iter().filter(|file| !start(file).contains(|c: char| c.is_ascii_alphanumeric())));
    if empty.len() < 2 || 2 * empty.len() < all.len() {
        Ok(None)
    } else if start(&empty[0].with_file_name(CONFIGURATION)).contains(ALL_CHECKED) {
        Ok(Some(EmptyAnn::Checked))
    } else if options.wanted == Wanted::All {
        Ok(Some(EmptyAnn::Unannotated))
    } else {
        Err(Place::of_path(folder).error(format!(
            "{} of its {} .ann files are empty. Were their texts read and have no entity, or are they not annotated yet? \
             Give --empty-ann checked or --empty-ann unannotated",
            empty.len(),
            all.len()
        )))
    }
}

/// `has_mark` says that the text's file starts with a byte order mark.
fn read(
    mut source: Source,
    document: Document,
    has_bom: bool,
    empty: Option<EmptyAnn>,
    notes: &mut Notes,
) -> Result<Draft> {
    let mut spans = Vec::new();
    while let Some(line) = source.next_line()? {
        let line = without_line_end(&line).trim_end_matches('\t');
        let place = source.place().clone();
        match line.as_bytes() {
            _ if line.trim().is_empty() => {}
            [b'R' | b'E' | b'A' | b'M' | b'N' | b'#', b'0'..=b'9', ..] | [b'*', b'\t', ..] => {
                notes.add("annotations other than entities, left out", place, quoted(line));
            }
            _ => spans.push(entity(line, place.line).ok_or_else(|| {
                place.bad_record(format!(
                    "{} is no brat entity; write T1, a tab, LABEL START END, a tab and the text",
                    quoted(line)
                ))
            })?),
        }
    }
    if spans.is_empty() && empty == Some(EmptyAnn::Unannotated) {
        let kind = "brat files with no entity, taken as not annotated";
        notes.add_briefly(kind, source.place().at(0), "--empty-ann overrides this");
        return Ok(document.into());
    } else if spans.is_empty() && empty.is_none() {
        let kind = "brat files with no entity, taken as checked and empty";
        notes.add(kind, source.place().at(0), "--empty-ann overrides this");
    }
    if has_bom && counts_the_bom(&spans, &document.text) {
        spans
            .iter_mut()
            .flat_map(|span| &mut span.fragments)
            .for_each(|range| *range = range.start.saturating_sub(1)..range.end.saturating_sub(1));
        let kind = "brat files whose offsets count the byte order mark, converted";
        notes.add(kind, source.place().at(0), "each moves by one");
    }
    Ok(Draft::with_spans(Document { place: Some(source.place().at(0)), ..document }, spans, Counting::Usual))
}

fn entity(line: &str, number: u64) -> Option<Span> {
    let (id, rest) = line.split_once(['\t', ' ']).filter(|(id, _)| id.starts_with('T') && id.len() < 40)?;
    // Some tools have tabs where brat has spaces.
    let (place, quote) = match Vec::from_iter(rest.splitn(4, '\t'))[..] {
        [label, start, end, ref quote @ ..] if !label.contains(' ') => {
            (format!("{label} {start} {end}"), quote.first().copied())
        }
        _ => rest
            .split_once('\t')
            .map_or((rest.to_owned(), None), |(place, quote)| (place.to_owned(), Some(quote))),
    };
    let (label, fragments) = place.trim().split_once(' ')?;
    let fragment = |written: &str| {
        let (start, end) = written.trim().split_once(' ')?;
        Some(start.parse().ok()?..end.trim().parse().ok()?)
    };
    let fragments = fragments.split(';').map(fragment).collect::<Option<Vec<Range<usize>>>>()?;
    let quote = quote.filter(|quote| !quote.is_empty()).map(str::to_owned);
    Some(Span {
        fragments,
        label: label.to_owned(),
        quote,
        origin: Some((number, id.to_owned())),
        ..Span::default()
    })
}

/// Whether the first entity's quote stands one place before its offsets.
fn counts_the_bom(spans: &[Span], text: &str) -> bool {
    let index = CharIndex::new(text);
    let first = spans.iter().min_by_key(|span| span.fragments[0].start);
    first.is_some_and(|span| {
        let earlier: Vec<_> = span
            .fragments
            .iter()
            .map(|range| range.start.saturating_sub(1)..range.end.saturating_sub(1))
            .collect();
        let follows_crlf = index.slice(0, earlier[0].start).is_some_and(|before| before.contains("\r\n"));
        !follows_crlf && !span.agrees(&span.fragments, &index) && span.agrees(&earlier, &index)
    })
}
