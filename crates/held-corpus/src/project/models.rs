//! The models that a project keeps, as the bytes of their files.

use std::collections::HashMap;
use std::time::Duration;

use rusqlite::OptionalExtension;

use super::Project;
use crate::Result;

const PIECE_BYTES: usize = 1 << 20;
/// Between two pieces, so that a waiting save gets its turn.
const PAUSE: Duration = Duration::from_millis(3);

/// A project keeps one model of each kind.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// The one that every training starts from.
    Start,
    /// The latest.
    Trained,
}

impl Kind {
    fn name(self) -> &'static str {
        match self {
            Self::Start => "start",
            Self::Trained => "trained",
        }
    }
}

/// A model, and how it relates to the project.
#[derive(Debug, PartialEq)]
pub struct StoredModel {
    /// Its file.
    pub bytes: Vec<u8>,
    /// The id of each label, under the name that the model knows.
    pub names: HashMap<String, i64>,
    /// The project's clock when its training began.
    pub clock: u64,
}

impl Project {
    /// Replaces the model of this kind, whole or not at all. A new start also ends the trained model.
    pub fn store_model(&self, kind: Kind, model: &StoredModel) -> Result<()> {
        let id = self.write(|database| {
            let row = (kind.name(), serde_json::to_string(&model.names)?, model.clock);
            Ok(database.prepare("INSERT INTO models (kind, names, clock) VALUES (?, ?, ?)")?.insert(row)?)
        })?;
        for piece in model.bytes.chunks(PIECE_BYTES) {
            self.write(|database| {
                Ok(database.execute("INSERT INTO pieces (model, bytes) VALUES (?, ?)", (id, piece))?)
            })?;
            std::thread::sleep(PAUSE);
        }
        self.write(|database| {
            database.execute("UPDATE models SET bytes = ? WHERE id = ?", (model.bytes.len(), id))?;
            Ok(database
                .execute("DELETE FROM models WHERE id < ? AND kind IN (?, 'trained')", (id, kind.name()))?)
        })?;
        let remove_one = "DELETE FROM pieces WHERE id = (SELECT min(id) FROM pieces WHERE model NOT IN (SELECT id FROM models))";
        while self.write(|database| Ok(database.execute(remove_one, [])?))? > 0 {
            std::thread::sleep(PAUSE);
        }
        Ok(())
    }

    /// The model of this kind, if there is one.
    pub fn model(&self, kind: Kind) -> Result<Option<StoredModel>> {
        let found = self.read(|database| {
            let latest =
                "SELECT id, names, clock FROM models WHERE kind = ? AND bytes NOT NULL ORDER BY id DESC";
            let row = database
                .query_row(latest, [kind.name()], |row| <(i64, String, u64)>::try_from(row))
                .optional()?;
            row.map(|(id, names, clock)| Ok((id, serde_json::from_str(&names)?, clock))).transpose()
        })?;
        let Some((id, names, clock)) = found else { return Ok(None) };
        let (mut bytes, mut last) = (Vec::new(), 0);
        let next = "SELECT id, bytes FROM pieces WHERE model = ? AND id > ? ORDER BY id";
        while let Some((number, piece)) = self.read(|database| {
            Ok(database.query_row(next, [id, last], |row| <(i64, Vec<u8>)>::try_from(row)).optional()?)
        })? {
            bytes.extend(piece);
            last = number;
        }
        Ok(Some(StoredModel { bytes, names, clock }))
    }
}
