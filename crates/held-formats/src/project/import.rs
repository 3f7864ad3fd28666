//! Adds documents to a project without losing any, or any work on those that it has.

use std::collections::{HashMap, HashSet};

use rusqlite::Connection;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::labels::find_or_add;
use super::late_labels::{FINISHED, note_late_labels};
use super::reviews::keep_file;
use super::twins::{Fingerprint, NAMELESS, agree, are_one_record, carry, name_of, plain_keys, with_keys};
use super::{Labels, Outcome, Project, Record, Span, Standing, State, Work, advance_clock};
use held_core::coverage::{ANNOTATED_FOR, Coverage};
use held_core::document::{Excerpt, entities};
use held_core::document::{is_held_out, place_of, set_held_out};
use held_core::error::quoted;
use held_core::tokenise::tokenise;
use held_core::{Document, Entity, Notes, Result};

/// The page shows a document whole, with a mark for every entity.
const MOST_BYTES: usize = 4 << 20;

const KNOWN: &str = "documents that the project has already, not added again";
const LABELLED: &str = "labelled documents whose text had no labels in the project, and now has theirs";
const CONFLICT: &str =
    "documents with other labels than a copy of their text; both are kept until you choose in the page";

/// Documents that a project can take.
pub struct Batch {
    documents: Vec<Document>,
    notes: Notes,
}

impl Batch {
    /// `documents` are checked, as a reader gives them. Entities that a model chose are left out.
    pub fn new(mut documents: Vec<Document>) -> Result<Self> {
        if let Some(large) = documents.iter().find(|document| document.text.len() > MOST_BYTES) {
            return Err(place_of(large, 0).error(format!(
                "the document is larger than the {} MB that can be annotated; split it, or use --lines if each line is a document",
                MOST_BYTES >> 20
            )));
        }
        let is_scored = |document: &Document| entities(document).iter().any(|entity| entity.score.is_some());
        let mut notes = Notes::default();
        if documents.iter().any(is_scored) {
            for document in &mut documents {
                if is_scored(document) {
                    let kind = "documents whose entities have scores, added without them (--init MODEL suggests entities)";
                    notes.add_briefly(kind, place_of(document, 0), quoted(&document.text));
                    document.entities = None;
                }
                // Beside a model's entities, an empty list means that it found none, not that someone checked.
                document.entities.take_if(|entities| entities.is_empty());
            }
        }
        Ok(Self { documents, notes })
    }
}

/// What an import did.
#[derive(Debug, Default)]
pub struct Imported {
    /// The number of new documents.
    pub added: usize,
    /// This many of those came annotated.
    pub done: usize,
    /// What was merged, left out or is in conflict.
    pub notes: Notes,
}

impl Project {
    /// Adds all of `batch` or, after an error, none. Annotated documents count as done. `proceed` is asked now and
    /// then, and may give that error.
    pub fn import(&self, batch: Batch, mut proceed: impl FnMut() -> Result<()>) -> Result<Imported> {
        self.write(|database| {
            let last = database.query_row("SELECT ifnull(max(id), 0) FROM work", [], |row| row.get(0))?;
            // A file may well lack a rare label that another has, but in the page nobody could have given it.
            let in_page = format!("SELECT json_group_array(id) FROM work WHERE {FINISHED} AND revision > 0");
            let in_page: String = database.query_row(&in_page, [], |row| row.get(0))?;
            let labels = Labels::read(database)?;
            let mut import = Import {
                project: self,
                database,
                last,
                digests: HashMap::new(),
                disputed: HashSet::new(),
                imported: Imported { notes: batch.notes, ..Imported::default() },
            };
            let mut mail = None;
            for (index, document) in batch.documents.into_iter().enumerate() {
                if index % 100 == 0 {
                    proceed()?;
                }
                let file = document.original.is_some().then(|| document.clone());
                let is_attachment = document.excerpt == Excerpt::Attachment;
                match import.take(document)? {
                    Some(id) if is_attachment => {
                        _ = database.execute("UPDATE work SET mail = ? WHERE id = ?", (mail, id))?
                    }
                    id if !is_attachment => mail = id,
                    _ => {}
                }
                file.map_or(Ok(()), |document| keep_file(database, &document))?;
            }
            note_late_labels(
                database,
                &labels,
                &format!("id IN (SELECT value FROM json_each('{in_page}'))"),
            )?;
            import.finish()
        })
    }
}

struct Import<'a> {
    project: &'a Project,
    database: &'a Connection,
    /// The number of the last document from before this import.
    last: i64,
    /// The document that each record of this import became, or went into.
    digests: HashMap<i64, i64>,
    disputed: HashSet<Fingerprint>,
    imported: Imported,
}

/// A record on its way in.
struct Arrival {
    document: Document,
    fingerprint: Fingerprint,
    held_out: bool,
    spans: Vec<Span>,
}

impl Arrival {
    fn spans_in(&self, twin: &Record) -> Vec<Span> {
        carry(&self.spans, &self.document.text, &twin.document.text)
    }
}

impl Import<'_> {
    fn note(&mut self, kind: &'static str, document: &Document) {
        self.imported.notes.add_briefly(kind, place_of(document, 0), quoted(&document.text));
    }

    /// Returns the number that the document has, unless nothing was done with it.
    fn take(&mut self, mut document: Document) -> Outcome<Option<i64>> {
        let digest = xxh3_64(&serde_json::to_vec(&document)?).cast_signed();
        if self.database.prepare_cached("SELECT 1 FROM imports WHERE digest = ?")?.exists([digest])? {
            self.note(KNOWN, &document);
            return Ok(None);
        } else if tokenise(&document.text).is_empty() {
            self.note("documents without text, left out", &document);
            return Ok(None);
        }
        let span = |entity: &Entity| Ok(Span::of(entity, find_or_add(self.database, &entity.label)?));
        let spans = entities(&document).iter().map(span).collect::<Outcome<_>>()?;
        let held_out = is_held_out(&document);
        set_held_out(&mut document, false);
        let arrival = Arrival { fingerprint: Fingerprint::of(&document.text), document, held_out, spans };
        // A corpus may repeat a sentence, and comes out as it went in.
        let is_repeated = arrival.document.entities.is_some()
            && arrival.document.id().is_none()
            && self.digests.get(&digest).is_some_and(|&id| id > self.last);
        let id = match if is_repeated { None } else { self.own_copy(&arrival)? } {
            Some(copy) => self.merge(arrival, copy)?,
            None if is_repeated => self.insert(&arrival)?,
            None => self.add(&arrival)?,
        };
        self.digests.insert(digest, id);
        Ok(Some(id))
    }

    /// The project's copy of the same record; of several, one with the same labels.
    fn own_copy(&self, arrival: &Arrival) -> Outcome<Option<Record>> {
        let select = |name: Option<i64>| match name {
            Some(name) => self.project.select(
                self.database,
                "fingerprint = ? AND name = ? LIMIT 50",
                (arrival.fingerprint, name),
            ),
            None => self.project.select(self.database, "fingerprint = ? LIMIT 50", [arrival.fingerprint]),
        };
        let name = name_of(&arrival.document);
        let mut copies = select(Some(name))?;
        if copies.is_empty() {
            copies = select((name != NAMELESS).then_some(NAMELESS))?;
        }
        copies.retain(|copy| are_one_record(&arrival.document, &copy.document));
        Ok(copies.into_iter().min_by_key(|copy| !agree(&copy.work.spans, &arrival.spans_in(copy))))
    }

    /// Returns the number of the document that has the arrival's labels.
    fn merge(&mut self, mut arrival: Arrival, mut copy: Record) -> Outcome<i64> {
        self.merge_keys(&arrival, &mut copy)?;
        let Work { state, revision, .. } = copy.work;
        let spans = arrival.spans_in(&copy);
        // Only in the page does an empty list surely mean that someone has read the text.
        let is_checked = state == State::Done && revision > 0;
        let is_empty = copy.work.spans.is_empty() && !is_checked;
        if spans.is_empty() {
            self.note(KNOWN, &arrival.document);
        } else if copy.standing == Some(Standing::Disputed) {
            self.note(
                "labelled documents on which two annotators differ, left for you to settle in the page",
                &arrival.document,
            );
        } else if is_empty || agree(&spans, &copy.work.spans) {
            let spans = if is_empty { spans } else { with_keys(&copy.work.spans, &spans) };
            let work = Work { state: State::Done, spans, ..copy.work.clone() };
            self.note(if is_empty { LABELLED } else { KNOWN }, &arrival.document);
            if is_empty {
                copy.cover(self.database, &Coverage::of(&arrival.document))?;
            }
            if work != copy.work {
                copy.replace_work(self.database, &work)?;
            }
        } else {
            arrival.document.other_keys.extend(Vec::from_iter(
                copy.document.other_keys.into_iter().filter(|(key, _)| {
                    !arrival.document.other_keys.contains_key(key) && key != ANNOTATED_FOR
                }),
            ));
            self.dispute(&arrival);
            return self.insert(&arrival);
        }
        Ok(copy.id)
    }

    /// Gives `copy` the keys that it lacks, and the arrival's place in the test set.
    fn merge_keys(&mut self, arrival: &Arrival, copy: &mut Record) -> Outcome<()> {
        let own = plain_keys(&copy.document);
        let mut new = plain_keys(&arrival.document);
        // It goes with the labels.
        new.retain(|key, _| *key != ANNOTATED_FOR);
        let missing = Vec::from_iter(new.keys().filter(|&key| !own.contains_key(key)));
        if new.iter().any(|(key, value)| *key != "id" && own.get(key).is_some_and(|own| own != value)) {
            let kind = "documents with a key whose value differs in the project, which keeps its own";
            self.note(kind, &arrival.document);
        }
        if !missing.is_empty() {
            for &key in missing {
                copy.document.other_keys.insert(key.to_owned(), arrival.document.other_keys[key].clone());
            }
            let keys = serde_json::to_string(&copy.document.other_keys)?;
            self.database.execute("UPDATE texts SET keys = ? WHERE id = ?", (keys, copy.id))?;
            self.database
                .execute("UPDATE work SET name = ? WHERE id = ?", (name_of(&copy.document), copy.id))?;
        }
        if arrival.held_out && !copy.held_out {
            super::test_set::hold_out(self.database, copy.id, self.last)?;
        }
        Ok(())
    }

    /// Adds a new record, which may still have the text of another.
    fn add(&mut self, arrival: &Arrival) -> Outcome<i64> {
        if arrival.document.entities.is_some() {
            let done = "fingerprint = ? AND state = 'done' LIMIT 1";
            let twin = self.project.select(self.database, done, [arrival.fingerprint])?.pop();
            if twin.is_some_and(|twin| !agree(&twin.work.spans, &arrival.spans_in(&twin))) {
                self.dispute(arrival);
            }
        }
        if !arrival.spans.is_empty() {
            // Another tool may have given the text an id of its own.
            let waiting = "fingerprint = ? AND state = 'unseen' AND revision = 0 AND id <= ?";
            for mut twin in
                self.project.select_all(self.database, waiting, (arrival.fingerprint, self.last))?
            {
                let work = Work { state: State::Done, spans: arrival.spans_in(&twin), ..twin.work.clone() };
                twin.cover(self.database, &Coverage::of(&arrival.document))?;
                twin.replace_work(self.database, &work)?;
                self.note(LABELLED, &arrival.document);
            }
        }
        self.insert(arrival)
    }

    fn dispute(&mut self, arrival: &Arrival) {
        self.disputed.insert(arrival.fingerprint);
        self.imported.notes.add_document(CONFLICT, &arrival.document);
    }

    fn insert(&mut self, Arrival { document, fingerprint, held_out, spans }: &Arrival) -> Outcome<i64> {
        let state = if document.entities.is_some() { State::Done } else { State::Unseen };
        let shuffle_key = (xxh3_64_with_seed(document.text.as_bytes(), self.project.seed) >> 1).cast_signed();
        let mut texts = self.database.prepare_cached("INSERT INTO texts (keys, text) VALUES (?, ?)")?;
        let id = texts.insert((serde_json::to_string(&document.other_keys)?, &document.text))?;
        let mut work = self.database.prepare_cached(
            "INSERT INTO work (id, lot, tokens, held_out, state, spans, fingerprint, name)
             VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
        )?;
        let tokens = tokenise(&document.text).len();
        let spans = serde_json::to_string(spans)?;
        work.execute((
            id,
            shuffle_key,
            tokens,
            held_out,
            state.name(),
            spans,
            fingerprint,
            name_of(document),
        ))?;
        self.imported.added += 1;
        self.imported.done += usize::from(state == State::Done);
        Ok(id)
    }

    fn finish(self) -> Outcome<Imported> {
        let database = self.database;
        let mut remember = database.prepare("INSERT INTO imports (digest, document) VALUES (?, ?)")?;
        for row in self.digests {
            remember.execute(row)?;
        }
        for text in self.disputed {
            database.execute("INSERT OR IGNORE INTO conflicts VALUES (?)", [text])?;
            self.project.review_conflict(database, text)?;
        }
        self.project.fill_test_set(database, self.last)?;
        let learned =
            "SELECT ifnull(sum(tokens), 0) FROM work WHERE id > ? AND state = 'done' AND NOT held_out";
        advance_clock(database, database.query_row(learned, [self.last], |row| row.get(0))?)?;
        Ok(self.imported)
    }
}
