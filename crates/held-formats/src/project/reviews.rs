//! Review before release: the files that documents came from, the masks, and who has signed them off.

use std::sync::Arc;

use held_office::Kind;
use rusqlite::{Connection, OptionalExtension};
use serde::{Deserialize, Serialize};

use super::twins::{Fingerprint, name_of};
use super::{Failure, Outcome, Person, Project, Record, Saved, Span};
use held_core::document::Original;
use held_core::offsets::CharIndex;
use held_core::{Document, Entity, LabelTree, Result};

const SIGNATURES: &str =
    "SELECT signatures.document, name, time, signatures.masks, checksum, signature NOT NULL
    FROM signatures JOIN annotators ON annotators.id = annotator
    LEFT JOIN reviews ON reviews.document = signatures.document AND signature = signatures.id";

/// A stretch of a report that is to be hidden.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Mask {
    /// It counts code points.
    pub start: usize,
    /// Exclusive.
    pub end: usize,
    /// What its placeholder calls it, which need not be a label of the project.
    pub label: String,
    /// Masks of one group have one stand-in. Without one, it is worked out.
    pub group: Option<String>,
}

impl Mask {
    /// The mask that hides `entity`.
    pub fn of(entity: &Entity) -> Self {
        Self {
            start: entity.start,
            end: entity.end,
            label: entity.label.clone(),
            group: entity.group.clone(),
        }
    }

    /// It lacks its text.
    pub fn to_entity(&self, tree: &LabelTree) -> Entity {
        let path = tree.path(&self.label);
        Entity { path, group: self.group.clone(), ..Entity::new(self.start, self.end, &self.label) }
    }
}

/// A review that someone has begun.
#[derive(Debug)]
pub struct Review {
    /// All that the reviewer was shown.
    pub text: String,
    /// They lie in that text, in order.
    pub masks: Vec<Mask>,
    /// How often it was saved.
    pub revision: u64,
    /// Any change of the masks ends it.
    pub signature: Option<Signature>,
}

/// Who signed off what, and when.
#[derive(Debug, Serialize)]
pub struct Signature {
    /// Its number.
    pub document: i64,
    /// Their name.
    pub signed_by: String,
    /// ISO 8601, in UTC.
    pub time: String,
    /// How many there were.
    pub masks: usize,
    /// The SHA-256 hash of the text with its placeholders.
    pub checksum: String,
    /// The document is still there, with those masks.
    pub is_current: bool,
}

/// How far the review has come.
#[derive(Debug, Serialize)]
#[allow(missing_docs, reason = "the names say it")]
pub struct ReviewCounts {
    pub signed: usize,
    pub all: usize,
}

fn signatures(
    database: &Connection,
    condition: &str,
    values: impl rusqlite::Params,
) -> Outcome<Vec<Signature>> {
    let mut query = database.prepare(&format!("{SIGNATURES} WHERE {condition} ORDER BY signatures.id"))?;
    let rows = query.query_map(values, |row| {
        let (document, signed_by, time, masks, checksum, is_current) = row.try_into()?;
        Ok(Signature { document, signed_by, time, masks, checksum, is_current })
    })?;
    Ok(rows.collect::<Result<_, _>>()?)
}

/// Keeps the file of `document`, if a copy can be made of it, for the same record in the project.
pub(super) fn keep_file(database: &Connection, document: &Document) -> Outcome<()> {
    let has_copies = |file: &&Arc<Original>| Kind::named(file.extension).is_some_and(Kind::has_copies);
    let Some(file) = document.original.as_ref().filter(has_copies) else { return Ok(()) };
    let insert =
        "INSERT OR IGNORE INTO files SELECT id, ?, ?, ? FROM work WHERE fingerprint = ? AND name = ?";
    let row =
        (file.extension, file.encoding, &file.bytes, Fingerprint::of(&document.text), name_of(document));
    Ok(database.execute(insert, row).map(drop)?)
}

impl Record {
    /// Ends the signature of its report if a mark is new whose words that still shows.
    pub(super) fn question_signature(
        &self,
        database: &Connection,
        old: &[Span],
        new: &[Span],
    ) -> Outcome<()> {
        let signed =
            "SELECT document, text, masks FROM reviews WHERE document IN (?, ?) AND signature NOT NULL";
        let mut signed = database.prepare_cached(signed)?;
        let signed: Vec<(i64, String, String)> =
            signed.query_map((self.id, self.mail), |row| row.try_into())?.collect::<Result<_, _>>()?;
        for (report, text, masks) in signed {
            let mut shown = Vec::from_iter(text.chars());
            for mask in serde_json::from_str::<Vec<Mask>>(&masks)? {
                shown.iter_mut().take(mask.end).skip(mask.start).for_each(|letter| *letter = '█');
            }
            let (shown, index) = (String::from_iter(shown), CharIndex::new(&self.document.text));
            let added = new
                .iter()
                .filter(|span| old.iter().all(|old| (old.start, old.end) != (span.start, span.end)));
            let mut words =
                added.filter_map(|span| index.slice(span.start, span.end)).flat_map(str::split_whitespace);
            if words.any(|word| shown.contains(word)) {
                database.execute(
                    "UPDATE reviews SET signature = NULL, revision = revision + 1 WHERE document = ?",
                    [report],
                )?;
            }
        }
        Ok(())
    }
}

impl Project {
    /// The documents that are attachments of this one.
    pub fn attachments(&self, id: i64) -> Result<Vec<Record>> {
        self.read(|database| self.select_all(database, "mail = ?", [id]))
    }

    /// Keeps the file of a document that was imported without it.
    pub fn keep_file(&self, document: &Document) -> Result<()> {
        document.original.as_ref().map_or(Ok(()), |_| self.write(|database| keep_file(database, document)))
    }

    /// The file that a document came from.
    pub fn file(&self, id: i64) -> Result<Option<Arc<Original>>> {
        self.read(|database| {
            let query = "SELECT extension, encoding, bytes FROM files WHERE document = ?";
            let row: Option<(String, Option<String>, _)> =
                database.query_row(query, [id], |row| row.try_into()).optional()?;
            let Some((extension, encoding, bytes)) = row else { return Ok(None) };
            let kind =
                Kind::named(&extension).ok_or_else(|| Failure::Content("a file of no known kind".into()))?;
            let encoding = encoding.and_then(|name| encoding_rs::Encoding::for_label(name.as_bytes()));
            Ok(Some(Arc::new(Original {
                extension: kind.extensions()[0],
                encoding: encoding.map(|one| one.name()),
                bytes,
            })))
        })
    }

    /// The review of a document, if one was saved.
    pub fn review(&self, id: i64) -> Result<Option<Review>> {
        self.read(|database| {
            let query = "SELECT text, masks, revision, signature FROM reviews WHERE document = ?";
            let row: Option<(_, String, _, Option<i64>)> =
                database.query_row(query, [id], |row| row.try_into()).optional()?;
            let Some((text, masks, revision, signature)) = row else { return Ok(None) };
            let signature = signatures(database, "signatures.id = ?", [signature])?.pop();
            Ok(Some(Review { text, masks: serde_json::from_str(&masks)?, revision, signature }))
        })
    }

    /// Saves masks that build on `revision`, which is 0 at first. A `signer` comes with the checksum of the result.
    pub fn save_review(
        &self,
        id: i64,
        (text, masks): (&str, &[Mask]),
        revision: u64,
        signer: Option<(&Person, &str)>,
    ) -> Result<Saved> {
        self.write(|database| {
            self.existing(database, id)?;
            let stored = "SELECT ifnull(max(revision), 0) FROM reviews WHERE document = ?";
            if database.query_row(stored, [id], |row| row.get::<_, u64>(0))? != revision {
                return Ok(Saved::Conflict);
            }
            let sign = |(person, checksum): (&Person, &str)| {
                let insert = "INSERT INTO signatures (document, annotator, time, masks, checksum)
                              VALUES (?, ?, strftime('%Y-%m-%dT%H:%M:%SZ'), ?, ?)";
                database.prepare(insert)?.insert((id, person.id, masks.len(), checksum))
            };
            let row = (id, revision + 1, serde_json::to_string(masks)?, signer.map(sign).transpose()?, text);
            database.execute("INSERT OR REPLACE INTO reviews VALUES (?, ?, ?, ?, ?)", row)?;
            Ok(Saved::As(revision + 1))
        })
    }

    /// The first document after this number that is not signed off, or else the very first such.
    pub fn next_to_review(&self, after: i64) -> Result<Option<i64>> {
        let next = "SELECT id FROM work WHERE id > ? AND mail IS NULL
                    AND NOT EXISTS (SELECT 1 FROM reviews WHERE document = id AND signature NOT NULL) ORDER BY id LIMIT 1";
        self.read(|database| {
            let first = |after: i64| database.query_row(next, [after], |row| row.get(0)).optional();
            Ok(first(after)?.or(first(0)?))
        })
    }

    /// How many reports are signed off. An attachment is part of its mail.
    pub fn review_counts(&self) -> Result<ReviewCounts> {
        let counts =
            "SELECT (SELECT count(signature) FROM reviews JOIN work ON id = document WHERE mail IS NULL),
                      (SELECT count(*) FROM work) - (SELECT count(*) FROM work WHERE mail NOT NULL)";
        let (signed, all) =
            self.read(|database| Ok(database.query_row(counts, [], |row| row.try_into())?))?;
        Ok(ReviewCounts { signed, all })
    }

    /// Every signature that was ever given, the earliest first.
    pub fn signatures(&self) -> Result<Vec<Signature>> {
        self.read(|database| signatures(database, "true", []))
    }
}
