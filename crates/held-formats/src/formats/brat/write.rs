//! Writes a folder of texts and `.ann` files, or one such pair.

use std::collections::{BTreeSet, HashMap};
use std::fmt::Write;
use std::path::Path;

use deunicode::deunicode_with_tofu;
use held_core::document::{entities, place_of};
use held_core::error::quoted;
use held_core::output::{Folder, Output};
use held_core::{Document, Notes, Place, Result};

use super::{ALL_CHECKED, CONFIGURATION};
use crate::codec::{Destination, Encoder, Purpose};
use crate::formats::text::stem;

pub(super) fn create(destination: Box<dyn Destination>, _: Purpose) -> Result<Box<dyn Encoder>> {
    let path = destination.path();
    if path == Path::new("-") {
        Err(Place::file("--to brat").error("brat needs a file for each document; give -o a new folder"))
    } else if path.extension().is_some_and(|extension| extension == "ann") {
        Ok(Box::new(Pair { output: destination.file()?, destination, files: None }))
    } else {
        Ok(Box::new(Collection {
            folder: destination.folder()?,
            types: Types::default(),
            has_unannotated: false,
        }))
    }
}

/// Where Python's `splitlines`, and so brat, ends a line.
const LINE_ENDS: [char; 10] =
    ['\n', '\r', '\u{b}', '\u{c}', '\u{1c}', '\u{1d}', '\u{1e}', '\u{85}', '\u{2028}', '\u{2029}'];

/// The labels' names in brat, which allows only ASCII letters, digits, `_` and `-`. No two labels share one.
#[derive(Default)]
struct Types {
    by_label: HashMap<String, String>,
    taken: BTreeSet<String>,
}

impl Types {
    fn name(&mut self, label: &str, place: impl FnOnce() -> Place, notes: &mut Notes) -> &str {
        self.by_label.entry(label.to_owned()).or_insert_with(|| {
            let plain = deunicode_with_tofu(label, "_")
                .replace(|c: char| !c.is_ascii_alphanumeric() && c != '-', "_");
            // A line of dashes is a separator in `annotation.conf`.
            let plain = if plain.trim_matches('-').is_empty() { format!("_{plain}") } else { plain };
            let mut name = plain.clone();
            let mut number = 1;
            while !self.taken.insert(name.clone()) {
                number += 1;
                name = format!("{plain}_{number}");
            }
            if name != label {
                let detail = format!("{} is written {name}", quoted(label));
                let kind = "labels that brat does not allow, renamed (--map NEW=OLD gives them back)";
                notes.add(kind, place(), detail);
            }
            name
        })
    }
}

/// The lines of an `.ann` file. An entity that wraps a line is a fragment on each.
fn annotations(document: &Document, types: &mut Types, notes: &mut Notes) -> String {
    let mut lines = String::new();
    for (entity, number) in entities(document).iter().zip(1..) {
        let label = types.name(&entity.label, || place_of(document, entity.start), notes);
        let mut start = entity.start;
        let mut places = Vec::new();
        let mut quotes = Vec::new();
        for piece in entity.text.split(LINE_ENDS) {
            let end = start + piece.chars().count();
            if end > start {
                places.push(format!("{start} {end}"));
                quotes.push(piece);
            }
            start = end + 1;
        }
        if places.is_empty() {
            notes.add_entity("entities of nothing but line ends, left out", document, entity);
            continue;
        }
        let _ = writeln!(lines, "T{number}\t{label} {}\t{}", places.join(";"), quotes.join(" "));
    }
    lines
}

struct Collection {
    folder: Folder,
    types: Types,
    has_unannotated: bool,
}

impl Encoder for Collection {
    fn write(&mut self, document: &Document, number: usize, notes: &mut Notes) -> Result<()> {
        self.folder.write(document, number, notes)?;
        self.has_unannotated |= document.entities.is_none();
        if let Some(id) = document.id() {
            let kind = "documents with an id, which is now part of a file's name";
            notes.add_briefly(kind, place_of(document, 0), quoted(&id));
        }
        let name = format!("{}.ann", stem(document, number));
        let lines = annotations(document, &mut self.types, notes);
        if document.entities.is_some() { self.folder.add(&name, &lines) } else { Ok(()) }
    }

    fn finish(mut self: Box<Self>) -> Result<()> {
        let labels = Vec::from_iter(self.types.taken).join("\n");
        let nesting = "<OVERLAP>\tArg1:<ENTITY>, Arg2:<ENTITY>, <OVL-TYPE>:<ANY>";
        let comment = if self.has_unannotated { String::new() } else { format!("{ALL_CHECKED}\n") };
        self.folder.add(
            CONFIGURATION,
            format!("{comment}[entities]\n{labels}\n\n[relations]\n{nesting}\n\n[events]\n\n[attributes]\n"),
        )?;
        self.folder.finish()
    }
}

struct Pair {
    destination: Box<dyn Destination>,
    output: Output,
    /// The text and the annotations.
    files: Option<(String, String)>,
}

impl Encoder for Pair {
    fn write(&mut self, document: &Document, _: usize, notes: &mut Notes) -> Result<()> {
        match self.files.replace((document.text.clone(), annotations(document, &mut Types::default(), notes)))
        {
            Some(_) => Err(Place::of_path(self.destination.path())
                .error("an .ann file holds one document, and there are more; give --to brat -o FOLDER")),
            None => Ok(()),
        }
    }

    fn finish(self: Box<Self>) -> Result<()> {
        let Self { destination, mut output, files } = *self;
        let (text, annotations) = files.unwrap_or_default();
        output.write(annotations.as_bytes()).and_then(|()| output.flush())?;
        destination.write_beside("txt", &text)?;
        output.finish()
    }
}
