//! Marks that a model has doubted and a person has found right. They are not asked about again.

use std::collections::HashSet;

use super::{Project, Span};
use held_core::Result;

impl Project {
    /// Records one such mark of a document.
    pub fn uphold(&self, id: i64, span: &Span) -> Result<()> {
        let insert = "INSERT OR IGNORE INTO upheld SELECT id, ?2, ?3, ?4 FROM work WHERE id = ?1";
        self.write(|database| {
            Ok(database.execute(insert, (id, span.start, span.end, span.label)).map(drop)?)
        })
    }

    /// Each one's document, start, end and label.
    pub fn upheld(&self) -> Result<HashSet<(i64, usize, usize, i64)>> {
        self.read(|database| {
            let mut query = database.prepare("SELECT document, start, end, label FROM upheld")?;
            Ok(query.query_map([], |row| row.try_into())?.collect::<Result<_, _>>()?)
        })
    }
}
