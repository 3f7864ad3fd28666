//! Reads back the table that we write, with one row for each entity. The rows may have been sorted or edited.

use std::collections::{BTreeMap, btree_map};

use super::super::draft::{Counting, Draft, Parser, Span, whole_number};
use super::{Row, Rows};
use crate::document::set_key;
use crate::error::quoted;
use crate::units::Unit;
use crate::write::{DOCUMENT_TEXT, ENTITY_COLUMNS, KEY_PREFIX, our_column, unguard};
use crate::{Document, Notes, Result};

pub(super) struct Layout {
    names: Vec<String>,
    text: usize,
}

impl Layout {
    pub fn of(header: &[String]) -> Option<Self> {
        let names: Vec<String> =
            header.iter().map(|name| our_column(name).unwrap_or(name).to_owned()).collect();
        let text = names.iter().position(|name| name == DOCUMENT_TEXT)?;
        ["document", "start", "end", "label"]
            .iter()
            .all(|needed| names.iter().any(|name| name == needed))
            .then_some(Self { names, text })
    }
}

pub(super) struct Entities {
    rows: Rows,
    layout: Layout,
    /// Cells that could run as formulas carry a guard.
    is_guarded: bool,
    documents: BTreeMap<u64, Draft>,
}

impl Entities {
    pub fn new(rows: Rows, mut layout: Layout, is_guarded: bool) -> Self {
        layout.names.iter_mut().filter(|_| is_guarded).for_each(unguard);
        Self { rows, layout, is_guarded, documents: BTreeMap::new() }
    }

    fn add(&mut self, Row { place, mut cells }: Row) -> Result<()> {
        cells.iter_mut().filter(|_| self.is_guarded).for_each(unguard);
        let Layout { names, text } = &self.layout;
        let cell = |name: &str| {
            names.iter().zip(&cells).find(|(own, _)| *own == name).map_or("", |(_, cell)| cell.as_str())
        };
        let number = |name: &str| {
            let problem =
                || place.bad_record(format!("`{name}` is {}; write a whole number", quoted(cell(name))));
            cell(name).trim().parse().ok().and_then(whole_number).ok_or_else(problem)
        };
        let span = match cell("label") {
            "" => None,
            label => Some(Span {
                quote: Some(cell("text").to_owned()).filter(|quote| !quote.is_empty()),
                score: cell("score")
                    .replace(',', ".")
                    .parse()
                    .ok()
                    .filter(|score| (0.0..=1.0).contains(score)),
                partial: cell("partial").eq_ignore_ascii_case("true"),
                origin: Some((place.line, "entity".into())),
                ..Span::new(number("start")?..number("end")?, label)
            }),
        };
        let draft = match self.documents.entry(number("document")? as u64) {
            btree_map::Entry::Occupied(known) => known.into_mut(),
            new => new.or_insert(Document { place: Some(place.clone()), ..Document::new("") }.into()),
        };
        draft.counting = Counting::Stated(Unit::CodePoints);
        if span.is_some() || !cell("entities").is_empty() {
            draft.document.entities.get_or_insert_default();
        }
        draft.spans.extend(span);
        if draft.document.text.is_empty() {
            // A long text goes on in the unnamed columns after its own.
            let is_text = |at: &usize| at == text || names.get(*at).is_none_or(String::is_empty);
            draft.document.text =
                (*text..cells.len()).take_while(is_text).map(|at| cells[at].as_str()).collect();
        }
        for (name, cell) in names
            .iter()
            .zip(&cells)
            .filter(|(name, cell)| !cell.is_empty() && !["", DOCUMENT_TEXT].contains(&name.as_str()))
        {
            if name == "id" || !ENTITY_COLUMNS.contains(&name.as_str()) {
                set_key(
                    &mut draft.document,
                    name.strip_prefix(KEY_PREFIX)
                        .filter(|key| !["text", "entities"].contains(key))
                        .unwrap_or(name),
                    cell,
                );
            }
        }
        Ok(())
    }
}

impl Parser for Entities {
    fn next(&mut self, notes: &mut Notes) -> Result<Option<Vec<Draft>>> {
        while let Some(row) = self.rows.next(notes)? {
            self.add(row)?;
        }
        let Some((number, draft)) = self.documents.pop_first() else { return Ok(None) };
        match &draft.document.place {
            Some(place) if draft.document.text.is_empty() && !draft.spans.is_empty() => Err(place
                .bad_record(format!(
                    "no row of document {number} has its `{DOCUMENT_TEXT}`; put it back in one"
                ))),
            _ => Ok(Some(vec![draft])),
        }
    }
}
