//! One file's records, as checked documents.

use std::collections::VecDeque;
use std::sync::{Arc, OnceLock};

use super::bytes::Verdict;
use super::counting::{decide, may_matter};
use super::draft::{Counting, Draft, Parser};
use super::{Options, Wanted};
use crate::document::check_entities;
use crate::error::is_bad_record;
use crate::nesting::tidy;
use crate::units::Unit;
use crate::{Document, Notes, Place, Result};

pub(super) struct FileReader {
    place: Place,
    parser: Box<dyn Parser>,
    verdict: Arc<OnceLock<Verdict>>,
    waiting: VecDeque<Result<Draft>>,
    unit: Option<Unit>,
}

impl FileReader {
    pub fn new(place: Place, parser: Box<dyn Parser>, verdict: Arc<OnceLock<Verdict>>) -> Self {
        Self { place, parser, verdict, waiting: VecDeque::new(), unit: None }
    }

    /// After a bad record it can go on.
    pub fn next(&mut self, options: &Options, notes: &mut Notes) -> Result<Option<Document>> {
        while self.waiting.is_empty() {
            if !self.parse_one(options, notes)? {
                return Ok(None);
            }
            if self.unit.or(options.offsets).is_none() && self.waiting.iter().flatten().any(may_matter) {
                while self.parse_one(options, notes)? {}
                self.unit = Some(decide(self.waiting.iter().flatten(), notes)?);
            }
        }
        let draft = self.waiting.pop_front().expect("the loop ends with one")?;
        let unit = options.offsets.unwrap_or(match draft.counting {
            Counting::Stated(unit) => unit,
            _ => self.unit.unwrap_or(Unit::CodePoints),
        });
        let mut document = draft.into_document(unit, options.gaps, notes)?;
        check_entities(&mut document)?;
        match options.wanted {
            Wanted::Text => document.entities = None,
            _ => tidy(&mut document, notes),
        }
        Ok(Some(document))
    }

    /// Says whether there was a record.
    fn parse_one(&mut self, options: &Options, notes: &mut Notes) -> Result<bool> {
        match self.parser.next(notes) {
            Ok(None) => return Ok(false),
            Ok(Some(drafts)) => self.waiting.extend(drafts.into_iter().map(Ok)),
            Err(error) if options.skip_bad && is_bad_record(&error) => self.waiting.push_back(Err(error)),
            Err(error) => return Err(error),
        }
        Ok(true)
    }

    pub fn close(self, notes: &mut Notes) {
        if let Some(verdict) = self.verdict.get().filter(|verdict| verdict.is_guess) {
            let kind = "files that are not UTF-8, whose encoding was guessed (--encoding overrides this)";
            notes.add(kind, self.place, format_args!("read as {}", verdict.encoding.name()));
        }
    }
}
