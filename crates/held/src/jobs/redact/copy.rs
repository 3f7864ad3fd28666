//! A redacted copy of a Word file, a PDF, a web page or a mail, in its own format.

use std::collections::BTreeSet;
use std::sync::Arc;

use held_core::Document;
use held_core::document::{Original, set_raw_key};
use held_formats::read::Encoding;
use held_office::{ANONYMOUS_ADDRESS, Edit, Edits, Kind, Pass, Reading, Result};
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
    encoding: Option<&'static Encoding>,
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

impl Copying {
    pub fn new(
        document: &Document,
        keeps_pictures: bool,
        encoding: Option<&'static Encoding>,
    ) -> Option<Self> {
        let original = document.original.clone()?;
        Some(Self { kind: Kind::named(original.extension)?, original, keeps_pictures, encoding })
    }

    fn pass(&self) -> Pass<'static> {
        Pass { keeps_pictures: self.keeps_pictures, encoding: self.encoding, ..Pass::default() }
    }

    /// Gives the `document` the file's other texts, so that they are redacted with it.
    pub fn prepare(&self, document: &mut Document) -> Result<()> {
        let mut pass = self.pass();
        pass.run(self.kind, &self.original.bytes)?;
        // An attachment that cannot be copied is left out of the text too.
        document.text = pass.reading.body;
        for (key, texts) in [(ASIDES, pass.reading.asides), (VALUES, pass.reading.values)] {
            set_raw_key(document, key.into(), to_raw_value(&texts).expect("strings are valid JSON"));
        }
        Ok(())
    }

    /// Writes the copy, and reads it back.
    pub fn finish(&self, redaction: &Redaction) -> Result<Copy> {
        let [asides, values] =
            [ASIDES, VALUES].map(|key| redaction.replacements_under(key).map(edits).collect());
        let edits = Edits { body: edits(redaction.replacements()), asides, values };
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
        let body = body.replace(ANONYMOUS_ADDRESS, "");
        match redaction.names_shown([&body].into_iter().chain(&asides).chain(&values).map(String::as_str)) {
            0 => Ok(()),
            count => Err(format!("its copy would still show a masked name in {count} places, {REMEDY}")),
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
        document.original =
            Some(Arc::new(Original { extension: "html", bytes: b"<p>Ada Quill left.".into() }));
        let copying = Copying::new(&document, false, None).unwrap();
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
