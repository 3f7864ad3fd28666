//! brat's standoff format: a folder of texts and `.ann` files, or one such pair.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::path::{Path, PathBuf};

use super::Encoder;
use super::text::Folder;
use crate::document::place_of;
use crate::error::quoted;
use crate::output::write_file;
use crate::score::entities;
use crate::{Document, Notes, Place, Result};

pub(super) fn create(path: &Path) -> Result<Box<dyn Encoder>> {
    if path == Path::new("-") {
        Err(Place::file("--to brat").error("brat needs a file for each document; give -o a new folder"))
    } else if path.extension().is_some_and(|extension| extension == "ann") {
        Ok(Box::new(Pair { path: path.to_owned(), files: None }))
    } else {
        Ok(Box::new(Collection { folder: Folder::new(path)?, labels: BTreeSet::new() }))
    }
}

/// The lines of an `.ann` file. An entity that wraps a line is a fragment on each.
fn annotations(document: &Document, labels: &mut BTreeSet<String>, notes: &mut Notes) -> String {
    let mut lines = String::new();
    for (entity, number) in entities(document).iter().zip(1..) {
        let label = entity.label.replace(char::is_whitespace, "_");
        if label != entity.label {
            notes.add_briefly(
                "entities whose label has a space, written with _",
                place_of(document, entity.start),
                quoted(&entity.label),
            );
        }
        let (mut start, mut places, mut quotes) = (entity.start, Vec::new(), Vec::new());
        for piece in entity.text.split(['\n', '\r', '\u{b}', '\u{c}', '\u{85}', '\u{2028}', '\u{2029}']) {
            let end = start + piece.chars().count();
            if end > start {
                places.push(format!("{start} {end}"));
                quotes.push(piece);
            }
            start = end + 1;
        }
        let _ = writeln!(lines, "T{number}\t{label} {}\t{}", places.join(";"), quotes.join(" "));
        labels.insert(label);
    }
    lines
}

struct Collection {
    folder: Folder,
    labels: BTreeSet<String>,
}

impl Encoder for Collection {
    fn write(&mut self, document: &Document, number: usize, notes: &mut Notes) -> Result<()> {
        self.folder.write(document, number, notes)?;
        if let Some(id) = document.id() {
            notes.add_briefly(
                "documents with an id, which is now part of a file's name",
                place_of(document, 0),
                quoted(&id),
            );
        }
        let (name, lines) = (
            format!("{}.ann", Folder::stem(document, number)),
            annotations(document, &mut self.labels, notes),
        );
        if document.entities.is_some() { self.folder.add(&name, &lines) } else { Ok(()) }
    }

    fn finish(self: Box<Self>) -> Result<()> {
        let labels = Vec::from_iter(self.labels).join("\n");
        let nesting = "<OVERLAP>\tArg1:<ENTITY>, Arg2:<ENTITY>, <OVL-TYPE>:<ANY>";
        self.folder.add(
            "annotation.conf",
            &format!("[entities]\n{labels}\n\n[relations]\n{nesting}\n\n[events]\n\n[attributes]\n"),
        )?;
        Box::new(self.folder).finish()
    }
}

struct Pair {
    path: PathBuf,
    /// The text and the annotations.
    files: Option<(String, String)>,
}

impl Encoder for Pair {
    fn write(&mut self, document: &Document, _: usize, notes: &mut Notes) -> Result<()> {
        match self.files.replace((document.text.clone(), annotations(document, &mut BTreeSet::new(), notes)))
        {
            Some(_) => Err(Place::of_path(&self.path)
                .error("an .ann file holds one document, and there are more; give --to brat -o FOLDER")),
            None => Ok(()),
        }
    }

    fn finish(self: Box<Self>) -> Result<()> {
        let ((text, annotations), text_path) =
            (self.files.unwrap_or_default(), self.path.with_extension("txt"));
        match std::fs::read(&text_path) {
            Ok(existing) if existing == text.as_bytes() => {}
            Ok(_) => {
                return Err(Place::of_path(&text_path)
                    .error("this holds another text, and would be overwritten; give -o another name"));
            }
            Err(_) => write_file(&text_path, text.as_bytes())?,
        }
        write_file(&self.path, annotations.as_bytes())
    }
}
