//! Plain text. A document is a whole file, a line or a passage.

use std::path::Path;

use held_core::document::{Excerpt, place_of, set_key};
use held_core::error::quoted;
use held_core::output::{Folder, Output, names_folder};
use held_core::{Document, Notes, Place, Result};
use held_office::Kind;

use crate::codec::{
    Codec, Destination, Draft, Encoder, Input, Loss, Parser, Product, Purpose, Reading, Writing,
};
use crate::input::{Source, without_line_end};

pub(crate) static CODEC: Codec = Codec {
    names: &["text", "txt"],
    reading: Some(Reading::new(&[], open)),
    writing: Some(Writing {
        extensions: |purpose| {
            if purpose == Purpose::Predictions || purpose.is_summary() { &[] } else { &["txt"] }
        },
        create,
        loses: &[Loss::Keys, Loss::Entities],
        product: |_| Product::Other,
        has_rows: false,
    }),
};

/// The name of a document's file starts with at least this many digits.
const DIGITS: usize = 7;

fn open(source: Source, input: &mut Input) -> Result<Box<dyn Parser>> {
    Ok(if input.options.lines {
        Box::new(Lines(source))
    } else if input.options.passages {
        Box::new(Passages(source))
    } else {
        Box::new(Some(Draft::from(whole(source, input.path)?)))
    })
}

/// The whole file as one document, with its path as `id`.
pub(crate) fn whole(source: Source, path: &Path) -> Result<Document> {
    let mut document = Document { place: Some(source.place().at(0)), ..Document::new(source.into_text()?) };
    if path != Path::new("-") {
        set_key(&mut document, "id", &path.to_string_lossy());
    }
    Ok(document)
}

struct Lines(Source);

impl Parser for Lines {
    fn next(&mut self, _: &mut Notes) -> Result<Option<Vec<Draft>>> {
        let Some(line) = self.0.next_line()? else { return Ok(None) };
        let text = without_line_end(&line);
        let end =
            ["\r\n", "\n", "\r"].into_iter().find(|&end| end == &line[text.len()..]).unwrap_or_default();
        let place = Some(self.0.place().clone());
        Ok(Some(vec![Document { place, excerpt: Excerpt::Line(end), ..Document::new(text) }.into()]))
    }
}

/// Each line with those after it that go on with its sentence, as in text that is wrapped at a margin.
struct Passages(Source);

impl Parser for Passages {
    fn next(&mut self, _: &mut Notes) -> Result<Option<Vec<Draft>>> {
        const LONGEST_JOINED: usize = 1 << 16;
        let Some(mut text) = self.0.next_line()? else { return Ok(None) };
        let place = Some(self.0.place().clone());
        let goes_on = |next: &str| next.trim_start().starts_with(char::is_lowercase);
        while text.len() < LONGEST_JOINED && self.0.peek(0)?.is_some_and(goes_on) {
            text.extend(self.0.next_line()?);
        }
        Ok(Some(vec![Document { place, excerpt: Excerpt::Passage, ..Document::new(text) }.into()]))
    }
}

fn create(destination: Box<dyn Destination>, _: Purpose) -> Result<Box<dyn Encoder>> {
    if names_folder(destination.path()) {
        return Ok(Box::new(destination.folder()?));
    }
    Ok(Box::new(LineWriter { output: destination.file()?, broken: None, owed: "" }))
}

struct LineWriter {
    output: Output,
    /// The last document, if it has line breaks of its own: harmless only if it is the only one.
    broken: Option<(Place, String)>,
    /// The line end that the last document lacked in its file, and needs if another follows.
    owed: &'static str,
}

impl Encoder for LineWriter {
    fn write(&mut self, document: &Document, number: usize, notes: &mut Notes) -> Result<()> {
        let text = &document.text;
        let own = text.trim_end_matches('\n').contains('\n').then(|| (place_of(document, 0), quoted(text)));
        let known = if number == 1 { std::mem::replace(&mut self.broken, own) } else { own };
        for (place, text) in self.broken.take_if(|_| number > 1).into_iter().chain(known) {
            notes.add("documents of several lines, which one text file cannot keep apart (-o FOLDER/ gives each a file)", place, text);
        }
        let is_whole_file = document.place.as_ref().is_some_and(|place| place.line == 0);
        let usual = if text.contains("\r\n") { "\r\n" } else { "\n" };
        let (end, owed) = match document.excerpt {
            Excerpt::Line("") => ("", usual),
            Excerpt::Line(end) => (end, ""),
            _ if is_whole_file => ("", if text.ends_with(['\n', '\r']) { "" } else { usual }),
            _ => (usual, ""),
        };
        let before = std::mem::replace(&mut self.owed, owed);
        [before, text, end].into_iter().try_for_each(|piece| self.output.write(piece.as_bytes()))
    }

    fn flush(&mut self) -> Result<()> {
        self.output.flush()
    }

    fn finish(self: Box<Self>) -> Result<()> {
        self.output.finish()
    }
}

/// Names the file of a document. The number keeps the order and sets equal ids apart, and nothing
/// in an id can lead out of the folder.
pub(crate) fn stem(document: &Document, number: usize) -> String {
    let id = document.id().unwrap_or_default();
    let name = id.rsplit(['/', '\\']).next().unwrap_or_default().trim_end_matches(".txt");
    let is_office_file = |(_, extension): &(&str, &str)| Kind::named(&extension.to_lowercase()).is_some();
    let name = name.rsplit_once('.').filter(is_office_file).map_or(name, |(stem, _)| stem);
    let name: String = name
        .chars()
        .filter(|c| !"[]".contains(*c))
        .take(50)
        .map(|c| if c.is_alphanumeric() || c == '-' { c } else { '_' })
        .collect();
    format!("{number:0DIGITS$}{}{name}", if name.is_empty() { "" } else { "-" })
}

/// Whether a file's name starts as a [`stem`] does.
pub(crate) fn is_numbered(name: &str) -> bool {
    let rest = name.trim_start_matches(|c: char| c.is_ascii_digit());
    name.len() - rest.len() >= DIGITS && rest.starts_with(['-', '.'])
}

/// Each document gets a file of its own.
impl Encoder for Folder {
    fn write(&mut self, document: &Document, number: usize, _: &mut Notes) -> Result<()> {
        self.add(&format!("{}.txt", stem(document, number)), &document.text)
    }

    fn is_folder(&self) -> bool {
        true
    }

    fn takes_copy(&self, kind: Kind) -> bool {
        kind.has_copies()
    }

    fn write_copy(&mut self, document: &Document, number: usize, kind: Kind, copy: &[u8]) -> Result<()> {
        self.add(&format!("{}.{}", stem(document, number), kind.extensions()[0]), copy)
    }

    fn finish(self: Box<Self>) -> Result<()> {
        Folder::finish(*self)
    }
}
