//! Copies of a text that came with different labels. All stay, until someone says which labels are right.

use rusqlite::Connection;
use serde::Serialize;

use super::twins::{Fingerprint, agree, are_one_record, carry, with_keys};
use super::{Outcome, Project, Record, Span, State, Work};
use held_core::Result;

/// The copies that somebody has labelled.
const LABELLED: &str = "(state = 'done' OR spans != '[]')";

/// Another copy of a document's text, with other labels.
#[derive(Debug, Serialize)]
pub struct Rival {
    /// Its number.
    pub id: i64,
    /// Its spans, in the text of the document.
    pub spans: Vec<Span>,
}

impl Project {
    /// The first labelled copy of each text that is in conflict.
    pub fn conflicts(&self) -> Result<Vec<i64>> {
        self.read(|database| {
            let mut query = database.prepare_cached(&format!(
                "SELECT min(id) FROM conflicts CROSS JOIN work USING (fingerprint) WHERE {LABELLED}
                 GROUP BY fingerprint ORDER BY 1"
            ))?;
            Ok(query.query_map([], |row| row.get(0))?.collect::<Result<_, _>>()?)
        })
    }

    /// A copy that `record` is in conflict with.
    pub fn rival(&self, record: &Record) -> Result<Option<Rival>> {
        if record.work.state != State::Done && record.work.spans.is_empty() {
            return Ok(None);
        }
        self.read(|database| {
            let rivals = differing(record, self.disputed_copies(database, record.fingerprint)?);
            Ok(rivals.into_iter().next().map(|rival| Rival {
                id: rival.id,
                spans: carry(&rival.work.spans, &rival.document.text, &record.document.text),
            }))
        })
    }

    /// Decides for the labels of document `id`. Another copy of its record goes, and another case takes its labels.
    pub fn settle(&self, id: i64) -> Result<()> {
        self.write(|database| {
            let winner = self.existing(database, id)?;
            for mut rival in differing(&winner, self.disputed_copies(database, winner.fingerprint)?) {
                if are_one_record(&winner.document, &rival.document) {
                    database.execute("UPDATE imports SET document = ? WHERE document = ?", [id, rival.id])?;
                    rival.remove(database)?;
                } else {
                    let spans = carry(&winner.work.spans, &winner.document.text, &rival.document.text);
                    let bare = Vec::from_iter(spans.into_iter().map(|span| Span { keys: None, ..span }));
                    let spans = with_keys(&bare, &rival.work.spans);
                    let work = Work { spans, ..rival.work.clone() };
                    rival.replace_work(database, &work)?;
                }
            }
            self.review_conflict(database, winner.fingerprint)
        })
    }

    /// Ends the conflict over a text if its copies agree by now.
    pub(super) fn review_conflict(&self, database: &Connection, text: Fingerprint) -> Outcome<()> {
        let mut copies = self.disputed_copies(database, text)?;
        if copies.pop().is_none_or(|one| differing(&one, copies).is_empty()) {
            database.prepare_cached("DELETE FROM conflicts WHERE fingerprint = ?")?.execute([text])?;
        }
        Ok(())
    }

    fn disputed_copies(&self, database: &Connection, text: Fingerprint) -> Outcome<Vec<Record>> {
        let condition = format!(
            "fingerprint = (SELECT fingerprint FROM conflicts WHERE fingerprint = ?) AND {LABELLED} ORDER BY id"
        );
        self.select_all(database, &condition, [text])
    }
}

fn differing(record: &Record, mut copies: Vec<Record>) -> Vec<Record> {
    copies.retain(|copy| {
        !agree(&record.work.spans, &carry(&copy.work.spans, &copy.document.text, &record.document.text))
    });
    copies
}
