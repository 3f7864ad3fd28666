//! One walk over a file's texts.

use std::collections::BTreeSet;
use std::ops::Range;

use encoding_rs::Encoding;

/// What is wrong with a file, and the remedy.
pub type Problem = String;
#[allow(missing_docs, reason = "it is the usual alias")]
pub type Result<T> = std::result::Result<T, Problem>;

pub(crate) fn damaged(cause: impl std::fmt::Display) -> Problem {
    let cause = String::from_iter(cause.to_string().chars().take(200));
    format!("this file is damaged or cut short ({cause}); copy or save it again")
}

/// Some code points of a text give way to a stand-in.
#[derive(Clone, Debug)]
pub struct Edit {
    /// Edits come in order, and do not overlap.
    pub extent: Range<usize>,
    /// It is empty for the later pieces of a stretch that was cut in two.
    pub stand_in: String,
}

/// The edits for each text of a [`Reading`].
#[derive(Default)]
#[allow(missing_docs, reason = "they are named as there")]
pub struct Edits {
    pub body: Vec<Edit>,
    pub asides: Vec<Vec<Edit>>,
    pub values: Vec<Vec<Edit>>,
}

/// One document's texts.
#[derive(Default)]
pub struct Reading {
    /// An attachment's name, after those of the attachments around it.
    pub name: Option<String>,
    /// What a reader sees, in reading order. A form feed stands between two pages of a PDF.
    pub body: String,
    /// Other texts that may name anybody: link targets, descriptions, a mail's second body.
    pub asides: Vec<String>,
    /// Names of styles and bookmarks, and the like.
    pub values: Vec<String>,
    /// Those of a PDF.
    pub pages: Option<usize>,
    /// That of a mail.
    pub date: Option<String>,
}

/// Something that was not read.
pub struct Warning {
    /// A plural phrase.
    pub kind: &'static str,
    /// Which part, and the remedy.
    pub detail: String,
}

/// It collects a file's texts, and may know what is to become of them.
#[derive(Default)]
pub struct Pass<'a> {
    /// With them, a copy is written.
    pub edits: Option<&'a Edits>,
    /// The copy keeps the pictures.
    pub keeps_pictures: bool,
    /// A mail's attachments are documents of their own. Such a pass is only for reading.
    pub parts_attachments: bool,
    /// That of a web page which declares none.
    pub encoding: Option<&'static Encoding>,
    /// The file's own.
    pub reading: Reading,
    /// Those of its attachments, if they are parted.
    pub attachments: Vec<Reading>,
    /// What could not be read.
    pub warnings: Vec<Warning>,
    /// What a copy lacks.
    pub removed: BTreeSet<String>,
    /// The code points of the body so far.
    pub length: usize,
}

/// Those of the `edits` that touch an `extent`, counted from its start.
pub fn within(edits: &[Edit], extent: Range<usize>) -> Vec<Edit> {
    let later = &edits[edits.partition_point(|edit| edit.extent.end <= extent.start)..];
    let cut = |edit: &Edit| Edit {
        extent: edit.extent.start.max(extent.start) - extent.start
            ..edit.extent.end.min(extent.end) - extent.start,
        stand_in: if edit.extent.start >= extent.start { edit.stand_in.clone() } else { String::new() },
    };
    later.iter().take_while(|edit| edit.extent.start < extent.end).map(cut).collect()
}

pub(crate) fn edited(text: &str, edits: &[Edit]) -> String {
    let mut edits = edits.iter().peekable();
    let mut new = String::with_capacity(text.len());
    for (at, c) in text.chars().enumerate() {
        edits.next_if(|edit| edit.extent.end <= at);
        match edits.peek() {
            Some(edit) if edit.extent.start == at => new += &edit.stand_in,
            Some(edit) if edit.extent.start < at => {}
            _ => new.push(c),
        }
    }
    new
}

impl Pass<'_> {
    pub(crate) fn writes(&self) -> bool {
        self.edits.is_some()
    }

    /// Appends `text` to the body, and returns its edits.
    pub(crate) fn body(&mut self, text: &str) -> Vec<Edit> {
        let start = self.length;
        self.length += text.chars().count();
        self.reading.body += text;
        self.edits.map_or(Vec::new(), |edits| within(&edits.body, start..self.length))
    }

    /// Ends the body's last paragraph, if it has one.
    pub(crate) fn paragraph(&mut self) {
        while !self.reading.body.is_empty() && !self.reading.body.ends_with("\n\n") {
            self.body("\n");
        }
    }

    pub(crate) fn aside(&mut self, text: &str) -> Vec<Edit> {
        self.reading.asides.push(text.to_owned());
        self.edits
            .and_then(|edits| edits.asides.get(self.reading.asides.len() - 1))
            .cloned()
            .unwrap_or_default()
    }

    /// Returns it as it is to be written.
    pub(crate) fn value(&mut self, text: &str) -> String {
        self.reading.values.push(text.to_owned());
        edited(
            text,
            self.edits
                .and_then(|edits| edits.values.get(self.reading.values.len() - 1))
                .map_or(&[], Vec::as_slice),
        )
    }

    /// Whether a link may keep its `target`. One with a name in it would lead nowhere, and a path shows whose computer it is on.
    pub(crate) fn link(&mut self, target: &str) -> bool {
        let is_web = ["http://", "https://", "mailto:", "#"]
            .iter()
            .any(|start| target.to_lowercase().starts_with(start));
        let stays = is_web && self.aside(target).is_empty();
        if !stays {
            self.remove("the targets of some links");
        }
        stays
    }

    pub(crate) fn remove(&mut self, what: impl Into<String>) {
        self.removed.insert(what.into());
    }

    pub(crate) fn warn(&mut self, kind: &'static str, detail: impl Into<String>) {
        self.warnings.push(Warning { kind, detail: detail.into() });
    }
}
