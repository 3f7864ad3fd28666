//! A page that shows the documents with their entities, coloured by root label, and who did what in each.

use std::collections::BTreeMap;

use askama::Template;
use held_core::document::entities;
use held_core::error::counted;
use held_core::output::Output;
use held_core::rows::{Mentions, Row, by_row, rows};
use held_core::{Document, Entity, Notes, Result};
use held_office::Kind;
use indexmap::{IndexMap, IndexSet};

use super::office;
use crate::codec::{Codec, Destination, Encoder, Loss, Product, Purpose, Writing};
use crate::html::{COLOURS, Head, Highlighted, render};

pub(crate) static CODEC: Codec = Codec {
    names: &["html"],
    reading: office::reading(Kind::Page.extensions()),
    writing: Some(Writing {
        extensions: |_| &["html", "htm"],
        create: Page::create,
        loses: &[Loss::Keys, Loss::EntityKeys],
        product: |_| Product::Page,
        has_rows: false,
    }),
};

const STYLE: &str = include_str!("../html/entities.css");

/// The page runs no script, so each group's number needs a rule of style. Later groups of a document do not light up.
const MOST_LIGHTS: usize = 500;

/// Each root, in the order of the colours, has the counts of its labels.
type Roots = IndexMap<String, BTreeMap<String, usize>>;

#[derive(Template)]
#[template(path = "entities.html", block = "start")]
struct Start {
    head: Head<'static>,
}

#[derive(Template)]
#[template(path = "entities.html", block = "article")]
struct Article<'a> {
    name: String,
    people: Vec<Person>,
    text: Highlighted<'a>,
}

/// A row of the table above a text.
struct Person {
    row: Row,
    colour: usize,
    /// Its group's number in the document, if it is among those that light up.
    light: Option<usize>,
}

#[derive(Template)]
#[template(path = "entities.html", block = "legend")]
struct Legend {
    entities: String,
    documents: String,
    roots: Roots,
    lights: usize,
}

struct Page {
    output: Output,
    roots: Roots,
    documents: usize,
    /// The most groups that one document had.
    lights: usize,
    /// The output is a web page's redacted copy instead.
    is_copy: bool,
}

impl Page {
    fn create(destination: Box<dyn Destination>, _: Purpose) -> Result<Box<dyn Encoder>> {
        let output = destination.file()?;
        Ok(Box::new(Self { output, roots: IndexMap::new(), documents: 0, lights: 0, is_copy: false }))
    }

    fn start(&mut self) -> Result<()> {
        let head = Head { title: "Entities", style: STYLE, has_script: false };
        if self.documents == 0 { self.output.write(render(&Start { head }).as_bytes()) } else { Ok(()) }
    }
}

impl Encoder for Page {
    fn write(&mut self, document: &Document, number: usize, _: &mut Notes) -> Result<()> {
        if self.is_copy {
            return Err(office::one_only(document));
        }
        self.start()?;
        for entity in entities(document) {
            let labels = self.roots.entry(entity.path[0].clone()).or_default();
            *labels.entry(entity.label.clone()).or_default() += 1;
        }
        self.documents = number;
        let name = document.id().unwrap_or_else(|| number.to_string());
        let colour = |root: &str| self.roots.get_index_of(root).unwrap_or(0) % COLOURS;
        let groups: IndexSet<&String> =
            entities(document).iter().filter_map(|entity| entity.group.as_ref()).collect();
        self.lights = self.lights.max(groups.len()).min(MOST_LIGHTS);
        let light = |entity: &Entity| {
            groups.get_index_of(entity.group.as_ref()?).filter(|&number| number < MOST_LIGHTS)
        };
        let person = |(row, mentions): (Row, Mentions)| Person {
            row,
            colour: colour(&mentions.0[0].path[0]),
            light: light(mentions.0[0]),
        };
        let people = if groups.is_empty() {
            Vec::new()
        } else {
            rows(document).into_iter().zip(by_row(entities(document))).map(person).collect()
        };
        let text = Highlighted::new(document, colour, light);
        self.output.write(render(&Article { name, people, text }).as_bytes())
    }

    fn takes_copy(&self, kind: Kind) -> bool {
        kind == Kind::Page
    }

    fn write_copy(&mut self, document: &Document, number: usize, _: Kind, copy: &[u8]) -> Result<()> {
        self.is_copy = true;
        if number == 1 { self.output.write(copy) } else { Err(office::one_only(document)) }
    }

    fn finish(mut self: Box<Self>) -> Result<()> {
        if self.is_copy {
            return self.output.finish();
        }
        self.start()?;
        let Self { mut output, roots, documents, lights, .. } = *self;
        let entities = counted(roots.values().flat_map(BTreeMap::values).sum(), "entity");
        let documents = counted(documents, "document");
        output.write(render(&Legend { entities, documents, roots, lights }).as_bytes())?;
        output.finish()
    }
}
