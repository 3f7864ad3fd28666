//! Adds documents to a project, and sets some aside as the test set.

use rusqlite::{Connection, OptionalExtension};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::labels::find_or_add;
use super::{Outcome, Project, Span, State, advance_clock};
use crate::document::{is_held_out, place_of, set_held_out};
use crate::error::quoted;
use crate::score::entities;
use crate::tokenise::tokenise;
use crate::{Document, Entity, Notes, Result};

/// The page shows a document whole, with a mark for every entity.
const MOST_BYTES: usize = 4 << 20;

/// What an import did.
#[derive(Debug, Default)]
pub struct Imported {
    /// The number of new documents.
    pub added: usize,
    /// Of those, the ones that came annotated.
    pub done: usize,
    /// What was left out.
    pub notes: Notes,
}

/// A document of the project with the same text as a new one.
struct Twin {
    id: i64,
    is_untouched: bool,
    /// What labelling it adds to the tokens learned. A document of the same import is counted at the import's end.
    tokens: u64,
}

impl Twin {
    fn of(database: &Connection, document: &Document, lot: i64, last: i64) -> Outcome<Option<Self>> {
        // Within one import, labelled twins are all kept, since they may be labelled differently.
        let mut twins = database.prepare_cached(
            "SELECT id, state = 'unseen' AND revision = 0, iif(held_out OR id > ?2, 0, tokens) FROM work
             WHERE lot = ?1 AND (id <= ?2 OR state = 'unseen' OR ?3) ORDER BY id LIMIT 1",
        )?;
        let twin =
            twins.query_row((lot, last, document.entities.is_none()), |row| row.try_into()).optional()?;
        Ok(twin.map(|(id, is_untouched, tokens)| Self { id, is_untouched, tokens }))
    }

    /// Says what became of `document`.
    fn take_labels(self, database: &Connection, document: &Document) -> Outcome<&'static str> {
        if !self.is_untouched || entities(document).is_empty() {
            return Ok(
                "documents whose text is in the project already, left out with any labels that they have",
            );
        }
        let finish = "UPDATE work SET state = 'done', revision = 1, spans = ? WHERE id = ?";
        database.execute(finish, (stored_spans(database, document)?, self.id))?;
        advance_clock(database, self.tokens)?;
        Ok("labelled documents whose text was waiting in the project, which now has their labels")
    }
}

/// Adds the labels that the project lacks.
fn stored_spans(database: &Connection, document: &Document) -> Outcome<String> {
    let span = |entity: &Entity| Ok(Span::of(entity, find_or_add(database, &entity.label)?));
    Ok(serde_json::to_string(&entities(document).iter().map(span).collect::<Outcome<Vec<_>>>()?)?)
}

impl Project {
    /// Adds all of `documents` or, after an error, none. They are checked, as a reader gives them.
    ///
    /// Annotated ones count as done, unless a model chose their entities. A text that the project has is passed over,
    /// though its labels go to a twin that nobody has touched.
    pub fn import(&self, documents: impl Iterator<Item = Result<Document>>) -> Result<Imported> {
        self.write(|database| {
            let last: i64 = database.query_row("SELECT ifnull(max(id), 0) FROM work", [], |row| row.get(0))?;
            let (mut imported, mut has_scores) = (Imported::default(), false);
            for document in documents {
                let mut document = document?;
                if entities(&document).iter().any(|entity| entity.score.is_some()) {
                    let kind = "documents whose entities have scores, added without them (--init MODEL suggests entities)";
                    imported.notes.add_briefly(kind, place_of(&document, 0), quoted(&document.text));
                    (document.entities, has_scores) = (None, true);
                }
                self.add(database, document, last, &mut imported)?;
            }
            if has_scores {
                // Beside a model's entities, an empty list means that it found none, not that someone checked.
                let reopen = "UPDATE work SET state = 'unseen' WHERE id > ? AND state = 'done' AND spans = '[]'";
                imported.done -= database.execute(reopen, [last])?;
            }
            self.hold_out(database, last)?;
            let learned = "SELECT ifnull(sum(tokens), 0) FROM work WHERE id > ? AND state = 'done' AND NOT held_out";
            advance_clock(database, database.query_row(learned, [last], |row| row.get(0))?)?;
            Ok(imported)
        })
    }

    /// `last` is the number of the last document from before this import.
    fn add(
        &self,
        database: &Connection,
        mut document: Document,
        last: i64,
        imported: &mut Imported,
    ) -> Outcome<()> {
        let place = place_of(&document, 0);
        if document.text.len() > MOST_BYTES {
            let problem = format!(
                "the document is larger than the {} MB that can be annotated; split it, or use --lines if each line is a document",
                MOST_BYTES >> 20
            );
            return Err(place.error(problem).into());
        }
        let lot = (xxh3_64_with_seed(document.text.as_bytes(), self.seed) >> 1).cast_signed();
        if let Some(twin) = Twin::of(database, &document, lot, last)? {
            let kind = twin.take_labels(database, &document)?;
            imported.notes.add_briefly(kind, place, quoted(&document.text));
            return Ok(());
        }
        let tokens = tokenise(&document.text).len();
        if tokens == 0 {
            imported.notes.add_briefly("documents without text, left out", place, "blank");
            return Ok(());
        }
        let spans = stored_spans(database, &document)?;
        let state = if document.entities.is_some() { State::Done } else { State::Unseen };
        let held_out = is_held_out(&document);
        set_held_out(&mut document, false);
        let id = database
            .prepare_cached("INSERT INTO texts (keys, text) VALUES (?, ?)")?
            .insert((serde_json::to_string(&document.other_keys)?, &document.text))?;
        database
            .prepare_cached(
                "INSERT INTO work (id, lot, tokens, held_out, state, spans) VALUES (?, ?, ?, ?, ?, ?)",
            )?
            .execute((id, lot, tokens, held_out, state.name(), spans))?;
        imported.added += 1;
        imported.done += usize::from(state == State::Done);
        Ok(())
    }

    /// Fills the test set up to its share with the new documents of the lowest lots, so equal texts stay together.
    /// Older ones may have been trained on.
    fn hold_out(&self, database: &Connection, last: i64) -> Outcome<()> {
        let (all, held_out): (f64, f64) =
            database.query_row("SELECT count(*), total(held_out) FROM work", [], |row| row.try_into())?;
        let missing = ((self.test_share * all).round() - held_out).max(0.0) as i64;
        database.execute(
            "UPDATE work SET held_out = 1 WHERE lot IN (
                 SELECT lot FROM (SELECT lot FROM work WHERE id > ?1 AND NOT held_out ORDER BY lot LIMIT ?2)
                 UNION SELECT lot FROM work WHERE id > ?1 AND held_out)",
            [last, missing],
        )?;
        Ok(())
    }
}
