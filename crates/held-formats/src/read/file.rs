//! One file's records, as checked documents.
//!
//! Records stream, until the first one in which the unit of the offsets could matter. Then the rest of the file is
//! taken in, to decide on the unit.

use std::collections::VecDeque;

use held_core::document::check_entities;
use held_core::error::is_bad_record;
use held_core::nesting::tidy;
use held_core::{Document, Notes, Result};

use super::offset_check::OffsetCheck;
use super::offset_unit::{decide, may_matter};
use super::register::{ColumnCheck, fetch_text};
use crate::codec::{Counting, Draft, Options, Parser, Unit, Wanted};

pub(super) struct FileReader {
    parser: Box<dyn Parser>,
    waiting: VecDeque<Result<Draft>>,
    unit: Option<Unit>,
    offset_check: OffsetCheck,
    column_check: ColumnCheck,
}

impl FileReader {
    pub fn new(parser: Box<dyn Parser>) -> Self {
        Self {
            parser,
            waiting: VecDeque::new(),
            unit: None,
            offset_check: OffsetCheck::default(),
            column_check: ColumnCheck::default(),
        }
    }

    /// After a bad record it can go on.
    pub fn next(&mut self, options: &Options, notes: &mut Notes) -> Result<Option<Document>> {
        while self.waiting.is_empty() {
            if !self.parse_one(options, notes)? {
                options.register.iter().try_for_each(|register| self.column_check.check(register))?;
                return self.offset_check.check().map(|()| None);
            }
            if self.unit.or(options.offsets).is_none() && self.waiting.iter().flatten().any(may_matter) {
                while self.parse_one(options, notes)? {}
                self.unit = Some(decide(self.waiting.iter().flatten(), notes)?);
            }
        }
        let mut draft = self.waiting.pop_front().expect("the loop ends with one")?;
        fetch_text(&mut draft.document, options, notes)?;
        let unit = options.offsets.unwrap_or(match draft.counting {
            Counting::Stated(unit) => unit,
            _ => self.unit.unwrap_or(Unit::CodePoints),
        });
        if unit == Unit::CodePoints && options.offsets.is_none() && options.wanted != Wanted::Text {
            self.offset_check.add(&draft)?;
        }
        let mut document = draft.into_document(unit, options.gaps, notes)?;
        check_entities(&mut document)?;
        match options.wanted {
            Wanted::Text => document.entities = None,
            _ => {
                tidy(&mut document, notes);
                options.register.iter().for_each(|register| self.column_check.add(&document, register));
                options.complete_labels(&mut document, notes)?;
            }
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
}
