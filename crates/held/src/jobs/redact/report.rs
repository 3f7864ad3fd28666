//! A project's document on its way through review: what is proposed, how it will look, and its copy.

use std::collections::{BTreeSet, HashMap};

use held_core::document::{check_entities, place_of};
use held_core::error::error;
use held_core::offsets::CharIndex;
use held_core::relabel::LabelMap;
use held_core::{Document, Entity, ErrorKind, LabelTree, Result};
use held_formats::project::{Labels, Mask, Project, Record, Standing};
use held_redact::Style;

use super::copy::Copying;
use super::{Hiding, reviewed};
use crate::Model;
use crate::pipeline::{MaskedLabels, Redactor};

/// A word is doubtful from this share of the chance at which it would be masked.
const DOUBT: f32 = 0.1;

pub struct Report {
    /// Its text is all that the copy will have of its file's.
    pub document: Document,
    /// From this code point on come the texts that lie elsewhere in the file.
    pub body_end: usize,
    /// What annotators have marked.
    marks: Vec<Entity>,
    tree: LabelTree,
}

pub struct Proposal {
    pub masks: Vec<Mask>,
    /// What a more cautious model would mask. These include the masks.
    pub doubts: Vec<Mask>,
}

/// What some masks do to a text.
pub struct Preview {
    /// They are in order and apart, and have groups.
    pub masks: Vec<Mask>,
    pub placeholders: Vec<String>,
    /// Other forms of masked names.
    pub lookalikes: Vec<Mask>,
    pub redacted: String,
}

/// A file to give away.
pub struct Release {
    pub extension: &'static str,
    pub bytes: Vec<u8>,
    /// The parts of its original that it lacks.
    pub removed: BTreeSet<String>,
}

fn masked(mut document: Document, masks: &[Mask], tree: &LabelTree) -> Result<Document> {
    document.entities = Some(masks.iter().map(|mask| mask.to_entity(tree)).collect());
    check_entities(&mut document).map(|()| document)
}

/// The project's, or in a dispute those of both annotators.
fn marks_in(project: &Project, record: &Record, labels: &Labels) -> Result<Vec<Entity>> {
    if record.standing != Some(Standing::Disputed) {
        return labels.entities(&record.work.spans);
    }
    let both = project.versions(record.id)?.into_iter().map(|one| labels.entities(&one.work.spans));
    // Two people number their groups differently.
    Ok(both
        .collect::<Result<Vec<_>>>()?
        .concat()
        .into_iter()
        .map(|mark| Entity { group: None, ..mark })
        .collect())
}

/// Marks stay where they are if the text before them is the same. Otherwise each place of their words is marked.
fn moved(marks: Vec<Entity>, from: &str, to: &str) -> Vec<Entity> {
    if to.starts_with(from) {
        return marks;
    }
    let index = CharIndex::new(from);
    let by_words = HashMap::<_, _>::from_iter(
        marks.iter().filter_map(|one| Some((index.slice(one.start, one.end)?, one))),
    );
    let places = by_words.into_iter().flat_map(|(words, mark)| {
        to.match_indices(words).map(move |(byte, _)| {
            let start = to[..byte].chars().count();
            Entity { start, end: start + mark.end - mark.start, ..mark.clone() }
        })
    });
    places.collect()
}

impl Preview {
    pub fn of(text: &str, masks: &[Mask], tree: &LabelTree) -> Result<Self> {
        let mut document = masked(Document::new(text), masks, tree)?;
        let redaction = reviewed::hide(&mut document, &Hiding::default());
        Ok(Self {
            masks: redaction.masked().iter().map(Mask::of).collect(),
            placeholders: redaction.replacements().iter().map(|one| one.placeholder.clone()).collect(),
            lookalikes: redaction.overlooked.iter().map(Mask::of).collect(),
            redacted: document.text,
        })
    }
}

impl Report {
    pub fn of(project: &Project, record: Record) -> Result<Self> {
        let labels = project.labels()?;
        let mut marks = marks_in(project, &record, &labels)?;
        let mut document = Document { original: project.file(record.id)?, ..record.document };
        let mut body_end = document.text.chars().count();
        if let Some(file) = Copying::new(&document, false) {
            let (text, layout) =
                file.for_review().map_err(|problem| place_of(&document, 0).error(problem))?;
            marks = moved(marks, &document.text, &text);
            for attachment in project.attachments(record.id)? {
                let own = marks_in(project, &attachment, &labels)?
                    .into_iter()
                    .map(|mark| Entity { group: None, ..mark });
                marks.extend(moved(own.collect(), &attachment.document.text, &text));
            }
            (document.text, body_end) = (text, layout.body.end);
        }
        Ok(Self { document, body_end, marks, tree: labels.tree })
    }

    /// Masks the annotators' marks and all that `held redact` would. The `map` gives the model's labels today's names.
    pub fn propose(&self, model: &Model, map: LabelMap) -> Result<Proposal> {
        let redactor = Redactor::new(model, MaskedLabels { only: Vec::new(), map })?;
        let both = redactor.propose(&mut model.tagger(1)?, &self.document.text, &self.marks, [1.0, DOUBT])?;
        let [masks, doubts] = both.map(|all| all.iter().map(Mask::of).collect());
        Ok(Proposal { masks, doubts })
    }

    /// The copy is in the format of its file, if it has one, and else or `as_text` in plain text.
    pub fn release(self, masks: &[Mask], style: Style, as_text: bool) -> Result<Release> {
        let refuse = |problem| error(ErrorKind::Input, problem);
        let mut file = Copying::new(&self.document, false).filter(|_| !as_text);
        let mut document = masked(self.document, masks, &self.tree)?;
        file.iter_mut().try_for_each(|file| file.prepare_reviewed(&mut document)).map_err(refuse)?;
        let redaction = reviewed::hide(&mut document, &Hiding { style, ..Hiding::default() });
        let Some(file) = file else {
            return Ok(Release {
                extension: "txt",
                bytes: document.text.into_bytes(),
                removed: BTreeSet::new(),
            });
        };
        let copy = file.finish(&redaction).map_err(refuse)?;
        Ok(Release { extension: copy.kind.extensions()[0], bytes: copy.bytes, removed: copy.removed })
    }
}
