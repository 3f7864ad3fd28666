//! An annotation project, read like a file.

use held_core::coverage::Coverage;
use held_core::document::{place_of, set_key};
use held_core::{Document, Notes, Result};

use crate::codec::{Draft, Options, Parser, Wanted};
use crate::project::{Filter, Labels, Project, Record, Review, Standing, State};

pub(super) struct ProjectParser {
    project: Project,
    wanted: Wanted,
    wants_reviews: bool,
    last: i64,
}

/// Nobody can mark a name in an id.
fn name_by_number(document: &mut Document, number: i64) {
    set_key(document, "id", &format!("redacted-{number}"));
}

/// What stands before a record's number in English, German, Spanish and Portuguese.
const RECORD_WORDS: &str = "case doc document file id no note record ref report row text \
    akte bericht dokument fall nr vorgang caso documento expediente informe laudo processo registro relatório";

/// More numbers may be a date of birth, and a longer one a telephone or identity number.
const MOST_NUMBERS: usize = 2;
const LONGEST_NUMBER: usize = 5;

/// Whether an id is only a reference, such as `case-17`, `CR 17/2024` or a hash. Any other word may be a name.
fn is_reference(id: &str) -> bool {
    let is_hash = id.len() >= 16
        && id.contains(char::is_alphabetic)
        && id.chars().all(|c| c.is_ascii_hexdigit() || c == '-');
    let runs = |of: fn(char) -> bool| id.split(move |c| !of(c)).filter(|run| !run.is_empty());
    let is_listed = |word: &str| RECORD_WORDS.split(' ').any(|listed| listed == word.to_lowercase());
    let unlisted = Vec::from_iter(runs(char::is_alphabetic).filter(|word| !is_listed(word)));
    let has_only_a_code = match unlisted[..] {
        [] => true,
        [code] => code.is_ascii() && (code.len() == 1 || (code.len() == 2 && code == code.to_uppercase())),
        _ => false,
    };
    let is_serial = (1..=MOST_NUMBERS).contains(&runs(char::is_numeric).count())
        && runs(char::is_numeric).all(|number| number.len() <= LONGEST_NUMBER);
    is_hash || (has_only_a_code && is_serial)
}

impl ProjectParser {
    pub fn new(project: Project, options: &Options) -> Self {
        Self { project, wanted: options.wanted, wants_reviews: options.wants_reviews, last: 0 }
    }

    fn reviewed(&self, record: Record, review: Review, labels: &Labels) -> Result<Document> {
        let mut document = record.document;
        if review.signature.is_some() {
            Coverage::default().mark(&mut document);
            name_by_number(&mut document, record.id);
            document.entities = Some(review.masks.iter().map(|mask| mask.to_entity(&labels.tree)).collect());
            (document.text, document.original) = (review.text, self.project.file(record.id)?);
        }
        Ok(document)
    }
}

impl Parser for ProjectParser {
    fn next(&mut self, notes: &mut Notes) -> Result<Option<Vec<Draft>>> {
        let records = self.project.page(Filter::default(), self.last)?;
        let labels = self.project.labels()?;
        if self.last == 0 && self.wanted != Wanted::Text {
            for id in self.project.conflicts()? {
                let kind = "texts whose copies have different labels, all read (choose between them in `held annotate`)";
                if let Some(Record { document, .. }) = self.project.record(id)? {
                    notes.add_document(kind, &document);
                }
            }
        }
        let Some(last) = records.last() else { return Ok(None) };
        self.last = last.id;
        let mut wanted = Vec::new();
        for record in records {
            // It is in its mail's copy.
            let is_covered = self.wants_reviews
                && record.mail.map(|mail| self.project.review(mail)).transpose()?.flatten().is_some();
            wanted.extend((!is_covered).then_some(record));
        }
        let draft = |mut record: Record| {
            if self.wants_reviews
                && let Some(review) = self.project.review(record.id)?
            {
                return self.reviewed(record, review, &labels).map(Draft::from);
            }
            let is_root = |label: &i64| labels.all.get(label).is_some_and(|label| label.parent.is_none());
            if self.wants_reviews
                && record.work.state == State::Done
                && record.late_labels.iter().any(is_root)
            {
                let kind = "documents finished before a label was added, read as not reviewed (do the quick pass in `held annotate`)";
                notes.add_briefly(
                    kind,
                    place_of(&record.document, 0),
                    "what has that label would not be masked",
                );
                return Ok(Draft::from(record.document));
            } else if record.standing == Some(Standing::Disputed) && self.wanted != Wanted::Text {
                let kind =
                    "documents still in dispute, read as not annotated (settle them in `held annotate`)";
                notes.add_document(kind, &record.document);
            } else if record.work.state != State::Done
                && !record.work.spans.is_empty()
                && self.wanted != Wanted::Text
            {
                let kind = "documents that have marks but are not done, read as not annotated";
                notes.add_document(kind, &record.document);
            }
            if self.wants_reviews && record.document.id().is_some_and(|id| !is_reference(&id)) {
                name_by_number(&mut record.document, record.id);
            }
            record.into_document(&labels).map(Draft::from)
        };
        wanted.into_iter().map(draft).collect::<Result<_>>().map(Some)
    }
}
