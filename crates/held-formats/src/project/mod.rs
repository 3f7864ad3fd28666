//! An annotation project: one SQLite file with documents, labels, work and models.
//!
//! It uses a rollback journal rather than a write-ahead log, so the file alone holds every confirmed change. A
//! reader then blocks writers, which is why all reading is done a page at a time.
//!
//! A save carries the revision that it builds on, and is refused if that is old. Spans name labels by id, so renaming
//! a label touches no document and no open tab. The tables are in `schema/`, with a file for each version.

mod annotators;
mod conflicts;
mod disputes;
mod import;
mod labels;
mod late_labels;
mod models;
mod records;
mod reviews;
mod rounds;
mod schema;
mod seats;
mod spans;
mod test_set;
mod twins;
mod upheld;
mod versions;

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

pub use annotators::{Link, Member, OWNER, Person};
pub use conflicts::Rival;
pub use disputes::Version;
pub use import::{Batch, Imported};
pub use labels::{Label, LabelChange, LabelSaved, Labels};
pub use models::{Kind, StoredModel};
pub use records::{Counts, Filter, Record, Saved, State, Work};
pub use reviews::{Mask, Review, ReviewCounts, Signature};
pub use rounds::{Answers, Point, Round};
use rusqlite::backup::{Backup, StepResult};
use rusqlite::config::DbConfig;
use rusqlite::{Connection, ErrorCode, OpenFlags, TransactionBehavior};
pub use schema::Settings;
use schema::VERSION;
pub use spans::Span;
pub use versions::{Sight, Standing};
use xxhash_rust::xxh3::xxh3_64;

use crate::input::SQLITE;
use held_core::error::{error, io_error};
use held_core::output::{OLD, private_file};
use held_core::{Error, ErrorKind, Place, Result};

/// SQLite keeps an application's mark at this byte of its header.
const MARK: (usize, [u8; 4]) = (68, *b"HELD");
/// How long to wait for another program that is using the file.
const PATIENCE: Duration = Duration::from_secs(10);
/// `secure_delete` clears what is freed, but not the stale copies that rows leave when they move between pages.
const SCRUB: &str = "VACUUM";

/// An open project. Threads can share it, and so can programs.
pub struct Project {
    /// This is `None` once the project is closed.
    connection: Mutex<Option<Connection>>,
    place: Place,
    /// It differs between any two projects, and between a project and its copy.
    pub identity: String,
    /// It did not exist until it was opened.
    pub is_new: bool,
    /// Where the file is kept as it was, if opening it has changed its format.
    pub old_copy: Option<PathBuf>,
    /// The share of the documents that is held out.
    pub test_share: f64,
    /// This seeds the random order and training.
    pub seed: u64,
}

/// What can go wrong inside a transaction.
enum Failure {
    Database(rusqlite::Error),
    Content(String),
    Refused(Error),
}

type Outcome<T> = Result<T, Failure>;

impl From<rusqlite::Error> for Failure {
    fn from(cause: rusqlite::Error) -> Self {
        Self::Database(cause)
    }
}

impl From<serde_json::Error> for Failure {
    fn from(cause: serde_json::Error) -> Self {
        Self::Content(cause.to_string())
    }
}

impl From<Error> for Failure {
    fn from(cause: Error) -> Self {
        Self::Refused(cause)
    }
}

impl Failure {
    fn refused(problem: impl std::fmt::Display) -> Self {
        Self::Refused(error(ErrorKind::Input, problem))
    }

    fn at(self, place: &Place) -> Error {
        let failed = |kind, problem: String| error(ErrorKind::Io(kind), format!("{place}: {problem}"));
        let damaged = |cause: &dyn std::fmt::Display| {
            let problem = format!("the project is damaged ({cause}); go back to a copy");
            failed(std::io::ErrorKind::InvalidData, problem)
        };
        let cause = match self {
            Self::Refused(problem) => return problem,
            Self::Content(cause) => return damaged(&cause),
            Self::Database(cause) => cause,
        };
        let remedy = match cause.sqlite_error_code() {
            Some(ErrorCode::DatabaseBusy | ErrorCode::DatabaseLocked) => "close the program that is using it",
            Some(ErrorCode::DiskFull) => "free some space and try again",
            Some(ErrorCode::SystemIoFailure) => "check the disk and its free space",
            Some(ErrorCode::ReadOnly | ErrorCode::CannotOpen | ErrorCode::PermissionDenied) => {
                "check that it is still there, its permissions, and those of its folder"
            }
            _ => return damaged(&cause),
        };
        failed(std::io::ErrorKind::Other, format!("{cause}; {remedy}"))
    }
}

/// Whether `path` is a project's file. Do not ask while it is open: closing a file drops the process's locks on it.
pub fn is_project(path: &Path) -> bool {
    let mut header = [0; MARK.0 + 4];
    path.is_file()
        && File::open(path).and_then(|mut file| file.read_exact(&mut header)).is_ok()
        && header.starts_with(SQLITE)
        && header.ends_with(&MARK.1)
}

fn check_mark(path: &Path) -> Result<()> {
    if is_project(path) {
        return Ok(());
    }
    if path.is_file() || !path.exists() {
        File::open(path).map_err(|cause| io_error("read", path.display(), &cause))?;
    }
    Err(Place::file(path.display()).error(
        "this is not an annotation project; name the project first and the documents after it, as in \
         `held annotate cases.db reports/`",
    ))
}

fn configured(connection: Connection) -> Outcome<Connection> {
    connection.busy_timeout(PATIENCE)?;
    // The file may come from someone else.
    for feature in [DbConfig::SQLITE_DBCONFIG_ENABLE_TRIGGER, DbConfig::SQLITE_DBCONFIG_ENABLE_VIEW] {
        connection.set_db_config(feature, false)?;
    }
    connection.set_prepared_statement_cache_capacity(32);
    Ok(connection)
}

/// The connection, and the version of the file.
fn connect(path: &Path) -> Outcome<(Connection, i32)> {
    // SQLite would take a relative name such as "file:x" or ":memory:" for something else.
    let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    let connection = configured(Connection::open_with_flags(Path::new(".").join(path), flags)?)?;
    // Without spilling, the file is untouched until a commit, so that an import that is killed leaves it whole.
    connection.execute_batch(
        "PRAGMA synchronous = EXTRA; PRAGMA fullfsync = ON; PRAGMA secure_delete = ON; PRAGMA cache_spill = OFF",
    )?;
    let version = schema::version(&connection)?;
    if version > VERSION {
        let problem = format!(
            "the project has format version {version}, and this held reads up to {VERSION}; upgrade held"
        );
        return Err(Place::file(path.display()).error(problem).into());
    }
    Ok((connection, version))
}

/// Copies the project to the first free name of `PATH.1.old`, `PATH.2.old` and so on.
fn keep_copy(original: &Connection, path: &Path) -> Outcome<PathBuf> {
    let named = |number: u32| path.with_added_extension(format!("{number}.{OLD}"));
    let mut number = 1;
    while let Err(cause) = private_file().create_new(true).open(named(number)) {
        if cause.kind() != std::io::ErrorKind::AlreadyExists {
            return Err(io_error("write", named(number).display(), &cause).into());
        }
        number += 1;
    }
    copy_into(original, connect(&named(number))?.0).map(|_| named(number))
}

fn copy_into(original: &Connection, mut copy: Connection) -> Outcome<Connection> {
    if Backup::new(original, &mut copy)?.step(-1)? != StepResult::Done {
        let busy = rusqlite::ffi::Error::new(rusqlite::ffi::SQLITE_BUSY);
        return Err(rusqlite::Error::SqliteFailure(busy, None).into());
    }
    Ok(copy)
}

impl Project {
    /// Opens a project in order to read it. The file stays as it is, even in an older format.
    pub fn open(path: &Path) -> Result<Self> {
        check_mark(path)?;
        let open = || {
            let (mut connection, version) = connect(path)?;
            if version < VERSION {
                // The empty name gives a scratch file.
                connection = copy_into(&connection, configured(Connection::open("")?)?)?;
                schema::upgrade(&mut connection, Settings::default())?;
            }
            connection.pragma_update(None, "query_only", true)?;
            Self::of(connection, path, false)
        };
        open().map_err(|failure| failure.at(&Place::file(path.display())))
    }

    /// Opens a project in order to change it. One in an older format is copied, and then brought to today's. Where
    /// there is no file or an empty one, it is made with `settings`.
    pub fn edit(path: &Path, settings: Settings) -> Result<Self> {
        if !path.exists() {
            // The file is never replaced, since another program may be making the same project.
            private_file().open(path).map_err(|cause| io_error("write", path.display(), &cause))?;
        }
        if !path.metadata().is_ok_and(|file| file.is_file() && file.len() == 0) {
            check_mark(path)?;
        }
        let open = || -> Outcome<Self> {
            let (mut connection, version) = connect(path)?;
            let old_copy =
                (1..VERSION).contains(&version).then(|| keep_copy(&connection, path)).transpose()?;
            let is_upgraded = version < VERSION && schema::upgrade(&mut connection, settings)?;
            if is_upgraded && version > 0 {
                connection.execute_batch(SCRUB)?;
            }
            Ok(Self { old_copy, ..Self::of(connection, path, is_upgraded && version == 0)? })
        };
        open().map_err(|failure| failure.at(&Place::file(path.display())))
    }

    fn of(connection: Connection, path: &Path, is_new: bool) -> Outcome<Self> {
        let (test_share, seed, identity): (f64, i64, String) =
            connection
                .query_row("SELECT test_share, seed, identity FROM project", [], |row| row.try_into())?;
        let real_path = path.canonicalize().unwrap_or_else(|_| path.to_owned());
        Ok(Self {
            connection: Mutex::new(Some(connection)),
            place: Place::file(path.display()),
            identity: format!("{identity}-{:x}", xxh3_64(real_path.as_os_str().as_encoded_bytes())),
            is_new,
            old_copy: None,
            test_share,
            seed: seed.cast_unsigned(),
        })
    }

    /// Waits for the change that is being written and refuses any further, so that the program can end at once.
    pub fn close(&self) {
        self.connection.lock().unwrap_or_else(PoisonError::into_inner).take();
    }

    /// It grows by a document's tokens whenever what training would read of it changes, and with every changed label.
    pub fn clock(&self) -> Result<u64> {
        self.read(|database| Ok(database.query_row("SELECT clock FROM project", [], |row| row.get(0))?))
    }

    fn read<T>(&self, work: impl FnOnce(&Connection) -> Outcome<T>) -> Result<T> {
        self.transact(TransactionBehavior::Deferred, work)
    }

    /// All of it is on the disk when this returns, or none of it.
    fn write<T>(&self, work: impl FnOnce(&Connection) -> Outcome<T>) -> Result<T> {
        self.transact(TransactionBehavior::Immediate, work)
    }

    fn transact<T>(
        &self,
        behaviour: TransactionBehavior,
        work: impl FnOnce(&Connection) -> Outcome<T>,
    ) -> Result<T> {
        self.connected(|connection| {
            let transaction = connection.transaction_with_behavior(behaviour)?;
            let result = work(&transaction)?;
            transaction.commit()?;
            Ok(result)
        })
    }

    fn connected<T>(&self, work: impl FnOnce(&mut Connection) -> Outcome<T>) -> Result<T> {
        let mut connection = self.connection.lock().unwrap_or_else(PoisonError::into_inner);
        let connection =
            connection.as_mut().ok_or_else(|| error(ErrorKind::Interrupted, "held is stopping"))?;
        work(connection).map_err(|failure| failure.at(&self.place))
    }
}

fn advance_clock(database: &Connection, by: u64) -> Outcome<()> {
    database.execute("UPDATE project SET clock = clock + ?", [by])?;
    Ok(())
}
