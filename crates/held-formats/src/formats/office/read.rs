//! A file is a document, and so is each mail of a mailbox and each attachment.

use std::io::{BufRead, Cursor};
use std::ops::ControlFlow;
use std::path::Path;
use std::sync::Arc;

use held_core::document::{Excerpt, Original, PAGES, set_key, set_raw_key};
use held_core::error::io_error;
use held_core::{Document, Notes, Place, Result};
use held_office::{Kind, Pass, Reading, messages, obstacle};
use serde_json::value::to_raw_value;

use super::MAILBOX;
use crate::codec::{Draft, Input, Options, Parser};
use crate::html::is_our_page;
use crate::input::zip::read_whole;
use crate::input::{Bytes, extension};

/// People take these for documents too. They are opened, to say how to convert them.
const UNREADABLE: [&str; 8] = ["doc", "rtf", "msg", "png", "jpg", "jpeg", "tif", "tiff"];
const DATE: &str = "date";

/// Whether a file with this extension is an office's document.
pub(crate) fn is_named(extension: &str) -> bool {
    Kind::named(extension).is_some() || extension == "mbox" || UNREADABLE.contains(&extension)
}

fn is_page(start: &[u8]) -> bool {
    let start = start.strip_prefix("\u{feff}".as_bytes()).unwrap_or(start).trim_ascii_start();
    [&b"<!doctype html"[..], b"<html"]
        .iter()
        .any(|own| start.get(..own.len()).is_some_and(|start| start.eq_ignore_ascii_case(own)))
}

/// The file's parser, or else its bytes back. The content counts for more than the name.
pub(crate) fn open(mut bytes: Bytes, input: &Input) -> Result<ControlFlow<Box<dyn Parser>, Bytes>> {
    let Input { path, place, options, .. } = input;
    let (extension, given) = (extension(path), options.format.map(|format| format.0));
    let start = bytes.fill_buf().map_err(|cause| io_error("read", place, &cause))?;
    let is_binary =
        [&b"%PDF-"[..], b"PK\x03\x04", b"\xd0\xcf\x11\xe0"].iter().any(|own| start.starts_with(own))
            || obstacle(start).is_some();
    let named = match given {
        Some(given) => Kind::named(given.names[0]),
        // Programs give their web pages the name of a Word file, which then opens them.
        None if ["", "doc", "docx", "pdf"].contains(&&*extension) && is_page(start) => Some(Kind::Page),
        None => Kind::named(&extension),
    };
    let file = File {
        place: place.at(0),
        id: (*path != Path::new("-")).then(|| path.to_string_lossy().into_owned()),
        options: Arc::clone(options),
    };
    if !is_binary && given.map_or(extension == "mbox", |given| *given == MAILBOX) {
        if !start.is_empty() && !start.trim_ascii_start().starts_with(b"From ") {
            let problem =
                "this is no mailbox, whose first line starts with \"From \"; give --from eml or --from text";
            return Ok(ControlFlow::Break(Box::new(Single(file, Some(Err(problem))))));
        }
        return Ok(ControlFlow::Break(Box::new(Mailbox {
            file,
            messages: Box::new(messages(bytes)),
            count: 0,
        })));
    } else if !is_binary && named.is_none() {
        return Ok(ControlFlow::Continue(bytes));
    }
    let whole = read_whole(bytes, place)?;
    let content = match (Kind::of(&whole), obstacle(&whole), named) {
        (None, Some(obstacle), _) => Err(obstacle),
        (None, None, Some(Kind::Page)) if given.is_none() && is_our_page(&whole) => {
            Err("this is a web page that held wrote; give the documents that it shows, or --from html")
        }
        (Some(kind), ..) | (None, None, Some(kind)) => Ok((kind, whole)),
        (None, None, None) => return Ok(ControlFlow::Continue(Box::new(Cursor::new(whole)))),
    };
    Ok(ControlFlow::Break(Box::new(Single(file, Some(content)))))
}

#[derive(Clone)]
struct File {
    place: Place,
    id: Option<String>,
    options: Arc<Options>,
}

impl File {
    fn document(&self, reading: Reading) -> Document {
        let Options { is_for_sharing, named_columns, .. } = &*self.options;
        // Redaction would warn that it leaves out a key which the user has never seen.
        let is_wanted = |key| !is_for_sharing || named_columns.iter().any(|named| named == key);
        let mut document = Document { place: Some(self.place.clone()), ..Document::new(reading.body) };
        let id = Vec::from_iter(self.id.iter().chain(&reading.name).map(String::as_str));
        if !id.is_empty() {
            set_key(&mut document, "id", &id.join("/"));
        }
        if let Some(pages) = reading.pages.filter(|_| is_wanted(PAGES)) {
            set_raw_key(&mut document, PAGES.into(), to_raw_value(&pages).expect("a number is valid JSON"));
        }
        if let Some(date) = reading.date.filter(|_| is_wanted(DATE)) {
            set_key(&mut document, DATE, &date);
        }
        document
    }

    fn read(&self, kind: Kind, bytes: Vec<u8>, notes: &mut Notes) -> Result<Vec<Draft>> {
        let Options { is_for_sharing, keeps_files, encoding, .. } = *self.options;
        let mut pass = Pass { parts_attachments: !is_for_sharing, encoding, ..Pass::default() };
        pass.run(kind, &bytes).map_err(|problem| self.place.bad_record(problem))?;
        pass.warnings.into_iter().for_each(|one| notes.add(one.kind, self.place.clone(), one.detail));
        let mut own = self.document(pass.reading);
        let file =
            Original { extension: kind.extensions()[0], encoding: encoding.map(|one| one.name()), bytes };
        own.original = (is_for_sharing || keeps_files).then(|| Arc::new(file));
        let attachments = pass
            .attachments
            .into_iter()
            .map(|reading| Document { excerpt: Excerpt::Attachment, ..self.document(reading) });
        Ok([own].into_iter().chain(attachments).map(Draft::from).collect())
    }
}

/// Its content, or why that cannot be read. That is a bad record, which costs only this file.
struct Single(File, Option<Result<(Kind, Vec<u8>), &'static str>>);

impl Parser for Single {
    fn next(&mut self, notes: &mut Notes) -> Result<Option<Vec<Draft>>> {
        let Some(content) = self.1.take() else { return Ok(None) };
        let (kind, bytes) = content.map_err(|problem| self.0.place.bad_record(problem))?;
        self.0.read(kind, bytes, notes).map(Some)
    }
}

struct Mailbox {
    file: File,
    messages: Box<dyn Iterator<Item = std::io::Result<Vec<u8>>> + Send>,
    count: usize,
}

impl Parser for Mailbox {
    fn next(&mut self, notes: &mut Notes) -> Result<Option<Vec<Draft>>> {
        let Some(message) = self.messages.next() else { return Ok(None) };
        let File { place, id, options } = self.file.clone();
        let message = message.map_err(|cause| io_error("read", &place, &cause))?;
        self.count += 1;
        let id = Some(id.map_or(String::new(), |id| id + "/") + &self.count.to_string());
        let place = Place::file(format!("{place}, mail {}", self.count));
        File { place, id, options }.read(Kind::Mail, message, notes).map(Some)
    }
}
