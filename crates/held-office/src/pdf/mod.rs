//! PDFs. Each page is interpreted into marks, and the copy is drawn anew from those that stay. So it holds nothing else of the
//! file: no glyph that is only covered, no metadata, and no earlier revision.

mod annotations;
mod draw;
mod lines;
mod marks;
mod order;
mod size;
mod text;

use draw::Drawing;
use hayro_interpret::InterpreterCache;
use hayro_interpret::hayro_syntax::object::Dict;
use hayro_interpret::hayro_syntax::{LoadPdfError, Pdf};
use marks::Marks;

use crate::pass::{Edit, Pass, Result, damaged, edited, within};

const OCR: &str = "add one with `ocrmypdf --redo-ocr IN.pdf OUT.pdf`";
/// A warning lists at most this many pages.
const MOST_LISTED: usize = 20;

fn open(bytes: &[u8]) -> Result<Pdf> {
    size::check(bytes)?;
    Pdf::new(bytes.to_vec()).map_err(|problem| match problem {
        LoadPdfError::Decryption(_) => {
            "this PDF has a password; remove it with `qpdf --password=PASSWORD --decrypt IN.pdf OUT.pdf`"
                .into()
        }
        LoadPdfError::Invalid => damaged("it is no valid PDF"),
    })
}

/// Names what the copy lacks beside its pages.
fn note_extras(pdf: &Pdf, pass: &mut Pass) {
    let catalogue: Dict = pdf.xref().get(pdf.xref().root_id()).unwrap_or_default();
    pass.remove("the metadata");
    if catalogue.get::<Dict>(b"Outlines").is_some_and(|outlines| outlines.contains_key(b"First")) {
        pass.remove("the bookmarks");
    }
    if catalogue.get::<Dict>(b"Names").is_some_and(|names| names.contains_key(b"EmbeddedFiles")) {
        annotations::note_attachment(pass);
    }
    if catalogue.get::<Dict>(b"AcroForm").is_some_and(|form| form.contains_key(b"XFA")) {
        pass.warn(
            "XFA forms, of which only the fixed pages are read",
            "print it to a PDF file in Adobe Reader",
        );
    }
}

pub(crate) fn walk(bytes: &[u8], pass: &mut Pass) -> Result<Vec<u8>> {
    let pdf = open(bytes)?;
    let cache = InterpreterCache::new();
    let mut drawing = pass.writes().then(Drawing::new);
    let (mut scans, mut has_text) = (Vec::new(), false);
    for (page, number) in pdf.pages().iter().zip(1..) {
        let mut marks = Marks::of(page, &cache, pass.writes(), pass.keeps_pictures);
        let notes = annotations::read(page, &mut marks, pass);
        let mut layout = text::lay_out(&marks.glyphs, marks.size.width);
        marks.covered.iter().for_each(|&glyph| layout.places[glyph] = None);
        pass.body(if number > 1 { "\u{c}" } else { "" });
        let mut edits = pass.body(&layout.text);
        for (half, end) in &layout.halves {
            let (stand_in, extent) = (pass.value(half), end - half.chars().count()..*end);
            if stand_in != *half && within(&edits, extent.clone()).is_empty() {
                edits.insert(
                    edits.partition_point(|edit| edit.extent.start < extent.start),
                    Edit { extent, stand_in },
                );
            }
        }
        let edit_note = |(place, text): (_, String)| {
            pass.body("\n\n");
            (place, edited(&text, &pass.body(&text)))
        };
        let notes = Vec::from_iter(notes.into_iter().map(edit_note));
        has_text |= !layout.text.is_empty() && !marks.is_garbled();
        scans.extend(marks.lacks_text_layer().then(|| number.to_string()));
        marks.removed.iter().for_each(|&what| pass.remove(what));
        drawing.iter_mut().for_each(|drawing| drawing.page(&marks, &layout.places, &edits, &notes));
    }
    pass.reading.pages = Some(pdf.pages().len());
    note_extras(&pdf, pass);
    let listed = scans[..scans.len().min(MOST_LISTED)].join(", ")
        + if scans.len() > MOST_LISTED { " and more" } else { "" };
    match &scans[..] {
        [] if pdf.pages().is_empty() => return Err(damaged("it has no page")),
        [] => {}
        _ if !has_text => {
            return Err(format!("this PDF has no text layer that can be read, as a scan has none; {OCR}"));
        }
        _ if pass.keeps_pictures => {
            return Err(format!(
                "page {listed} has no text layer, so its picture would show every name; {OCR}"
            ));
        }
        _ => pass.warn(
            "PDFs with pages that have no text layer, which are not read",
            format!("page {listed}; {OCR}"),
        ),
    }
    Ok(drawing.map(Drawing::finish).unwrap_or_default())
}
