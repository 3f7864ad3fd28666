//! A redacted copy of a Word file, a PDF, a web page or a mail, in its own format.

use std::collections::{BTreeSet, HashMap};
use std::ops::Range;
use std::sync::Arc;

use held_core::Document;
use held_core::document::{Original, set_raw_key};
use held_core::error::counted;
use held_formats::read::Encoding;
use held_office::{ANONYMOUS_ADDRESS, Edit, Edits, Kind, Pass, Reading, Result, within};
use held_redact::{Redaction, Replacement};
use serde_json::value::to_raw_value;

/// While a record is redacted, these keys hold its file's other texts. The first are read by the model.
pub(super) const ASIDES: &str = "(other texts)";
pub(super) const VALUES: &str = "(inner names)";

/// A file whose copy is to be made.
pub(super) struct Copying {
    original: Arc<Original>,
    pub kind: Kind,
    keeps_pictures: bool,
    /// It has one if a person has reviewed all of its texts as one.
    layout: Option<Layout>,
}

/// Where a file's texts lie in what a reviewer is shown.
pub(super) struct Layout {
    pub body: Range<usize>,
    asides: Vec<Range<usize>>,
}

/// The body, and then each different aside as a paragraph, so that the copy has no text that the reviewer has not seen.
fn as_one_text(Reading { body, asides, .. }: &Reading) -> (String, Layout) {
    let (mut text, body) = (body.clone(), 0..body.chars().count());
    let (mut places, mut end) = (HashMap::new(), body.end);
    let place = |aside: &String| {
        let append = || {
            text.extend(["\n\n", aside]);
            let start = end + 2;
            end = start + aside.chars().count();
            start..end
        };
        if aside.trim().is_empty() {
            0..0
        } else {
            places.entry(aside.clone()).or_insert_with(append).clone()
        }
    };
    let asides = asides.iter().map(place).collect();
    (text, Layout { body, asides })
}

pub(super) struct Copy {
    pub kind: Kind,
    pub bytes: Vec<u8>,
    /// What it lacks.
    pub removed: BTreeSet<String>,
}

fn edits(replacements: &[Replacement]) -> Vec<Edit> {
    let edit = |one: &Replacement| Edit { extent: one.start..one.end, stand_in: one.placeholder.clone() };
    replacements.iter().map(edit).collect()
}

fn set_texts(document: &mut Document, key: &str, texts: &[String]) {
    set_raw_key(document, key.into(), to_raw_value(texts).expect("strings are valid JSON"));
}

impl Copying {
    pub fn new(document: &Document, keeps_pictures: bool) -> Option<Self> {
        let original = document.original.clone()?;
        Some(Self { kind: Kind::named(original.extension)?, original, keeps_pictures, layout: None })
    }

    fn pass(&self) -> Pass<'static> {
        let encoding = self.original.encoding.and_then(|name| Encoding::for_label(name.as_bytes()));
        Pass { keeps_pictures: self.keeps_pictures, encoding, ..Pass::default() }
    }

    fn read(&self) -> Result<Reading> {
        let mut pass = self.pass();
        pass.run(self.kind, &self.original.bytes).map(|_| pass.reading)
    }

    /// Gives the `document` the file's other texts, so that they are redacted with it.
    pub fn prepare(&self, document: &mut Document) -> Result<()> {
        let Reading { body, asides, values, .. } = self.read()?;
        // An attachment that cannot be copied is left out of the text too.
        document.text = body;
        set_texts(document, ASIDES, &asides);
        set_texts(document, VALUES, &values);
        Ok(())
    }

    /// What a reviewer is shown.
    pub fn for_review(&self) -> Result<(String, Layout)> {
        self.read().map(|reading| as_one_text(&reading))
    }

    /// Prepares a `document` whose text is what a reviewer was shown.
    pub fn prepare_reviewed(&mut self, document: &mut Document) -> Result<()> {
        let reading = self.read()?;
        let (text, layout) = as_one_text(&reading);
        if text != document.text {
            return Err("its file is read differently than when it was signed off; review it again".into());
        }
        set_texts(document, VALUES, &reading.values);
        self.layout = Some(layout);
        Ok(())
    }

    /// Writes the copy, and reads it back.
    pub fn finish(&self, redaction: &Redaction) -> Result<Copy> {
        let [asides, values] =
            [ASIDES, VALUES].map(|key| redaction.replacements_under(key).map(edits).collect());
        let mut edits = Edits { body: edits(redaction.replacements()), asides, values };
        if let Some(Layout { body, asides }) = &self.layout {
            edits.asides = asides.iter().map(|aside| within(&edits.body, aside.clone())).collect();
            edits.body = within(&edits.body, body.clone());
        }
        let mut pass = Pass { edits: Some(&edits), ..self.pass() };
        let bytes = pass.run(self.kind, &self.original.bytes)?;
        self.verify(&bytes, redaction)?;
        Ok(Copy { kind: self.kind, bytes, removed: pass.removed })
    }

    fn verify(&self, copy: &[u8], redaction: &Redaction) -> Result<()> {
        const REMEDY: &str = "so none was written; redact it to a .txt file instead";
        let mut pass = Pass::default();
        pass.run(self.kind, copy)
            .map_err(|problem| format!("its copy cannot be read back ({problem}), {REMEDY}"))?;
        let Reading { body, asides, values, .. } = pass.reading;
        // These are the copy's own words, whatever was masked.
        let own = [ANONYMOUS_ADDRESS, "From: ", "To: ", "Bcc: ", "Cc: ", "Subject: "];
        let body =
            own.iter().filter(|_| self.kind == Kind::Mail).fold(body, |body, word| body.replace(word, ""));
        // A reviewer has seen each aside once, however often the file has it.
        let mut seen = BTreeSet::new();
        let asides = asides.iter().filter(|aside| self.layout.is_none() || seen.insert(*aside));
        match redaction.names_shown([&body].into_iter().chain(asides).chain(&values).map(String::as_str)) {
            0 => Ok(()),
            count => Err(format!(
                "its copy would still show a masked name in {}, {REMEDY}",
                counted(count, "place")
            )),
        }
    }
}

#[cfg(test)]
mod tests {
    use held_core::Entity;
    use held_core::groups::Grouper;
    use held_redact::{Masks, Selection, Style};

    use super::*;

    #[test]
    fn a_copy_that_still_shows_a_name_is_refused() {
        // The name is fictional.
        let mut document = Document::new("Ada Quill left.");
        document.original = Some(Arc::new(Original {
            extension: "html",
            encoding: None,
            bytes: b"<p>Ada Quill left.".into(),
        }));
        let copying = Copying::new(&document, false).unwrap();
        let mut redaction = Redaction::begin(&mut document, &Selection::default());
        let sure = vec![Entity { text: "Ada Quill".into(), ..Entity::new(0, 9, "PERSON") }];
        redaction.hide(&[Masks { sure, ..Masks::default() }], &Grouper::default(), Style::Placeholder);
        assert!(copying.finish(&redaction).is_ok());
        for leak in
            ["<p>Ada Quill left.", "<p>[PERSON_1] left, said QUILL.", "<p title='Quill'>[PERSON_1] left."]
        {
            assert!(
                copying.verify(leak.as_bytes(), &redaction).unwrap_err().contains("still show"),
                "{leak}"
            );
        }
    }
}
