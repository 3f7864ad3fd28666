//! The versions of the file format. A new project goes through the same steps as an old one.

use rusqlite::{Connection, Transaction};
use rusqlite_migration::{HookError, M, Migrations};

use super::models::forget_training;
use super::twins::{Fingerprint, name_of};
use super::{Failure, MARK, Outcome, test_set};
use held_core::Document;

/// The version that is written.
pub(super) const VERSION: i32 = 3;

/// What is fixed when a project is made.
#[derive(Clone, Copy, Debug, Default)]
pub struct Settings {
    /// The share of the documents that is held out.
    pub test_share: f64,
    /// This seeds the random order and training.
    pub seed: u64,
}

pub(super) fn version(database: &Connection) -> Outcome<i32> {
    Ok(database.pragma_query_value(None, "user_version", |row| row.get(0))?)
}

/// Brings a project, or an empty file, to [`VERSION`] in one transaction. Says `false` if another program was first.
pub(super) fn upgrade(database: &mut Connection, settings: Settings) -> Outcome<bool> {
    let begin = move |database: &Transaction| {
        database.pragma_update(None, "application_id", i32::from_be_bytes(MARK.1))?;
        let row = (settings.test_share, settings.seed.cast_signed());
        database.execute("INSERT INTO project (test_share, seed) VALUES (?, ?)", row)?;
        Ok(())
    };
    let migrations = Migrations::new(vec![
        M::up_with_hook(include_str!("1.sql"), begin),
        M::up_with_hook(include_str!("2.sql"), |database: &Transaction| Ok(find_twins(database)?)),
        M::up(include_str!("3.sql")),
    ]);
    database.set_transaction_behavior(rusqlite::TransactionBehavior::Immediate);
    match migrations.to_latest(database) {
        Ok(()) => Ok(true),
        Err(_) if version(database)? == VERSION => Ok(false),
        Err(rusqlite_migration::Error::RusqliteError { err, .. }) => Err(err.into()),
        Err(cause) => Err(Failure::Content(cause.to_string())),
    }
}

impl From<Failure> for HookError {
    fn from(failure: Failure) -> Self {
        match failure {
            Failure::Database(cause) => Self::RusqliteError(cause),
            Failure::Content(cause) => Self::Hook(cause),
            Failure::Refused(cause) => Self::Hook(cause.to_string()),
        }
    }
}

/// Version 1 told texts apart by their bytes, and kept a model that had read a deleted document.
fn find_twins(database: &Connection) -> Outcome<()> {
    let mut texts = database.prepare("SELECT id, keys, text FROM texts")?;
    let mut update = database.prepare("UPDATE work SET fingerprint = ?, name = ? WHERE id = ?")?;
    let mut rows = texts.query([])?;
    while let Some(row) = rows.next()? {
        let other_keys = serde_json::from_str(&row.get::<_, String>(1)?)?;
        let document = Document { other_keys, ..Document::new(row.get::<_, String>(2)?) };
        update.execute((Fingerprint::of(&document.text), name_of(&document), row.get::<_, i64>(0)?))?;
    }
    let may_know_deleted = "SELECT EXISTS (SELECT 1 FROM models, project WHERE kind = 'trained'
        AND bytes NOT NULL AND models.clock < project.clock
        AND (SELECT count(*) FROM work) < (SELECT seq FROM sqlite_sequence WHERE name = 'texts'))";
    if database.query_row(may_know_deleted, [], |row| row.get(0))? {
        forget_training(database)?;
    }
    test_set::take_in_twins(database, i64::MAX)
}
