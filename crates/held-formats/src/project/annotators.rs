//! The people who work on a project, and their links.

use rusqlite::{Connection, OptionalExtension};
use serde::Serialize;

use super::{Failure, Outcome, Project};
use held_core::Result;
use held_core::document::folded;
use held_core::error::quoted;

/// The name of whoever has the token and has given no other.
pub const OWNER: &str = "owner";
const LONGEST_NAME: usize = 60;

/// The SHA-256 hash of the token in a link.
pub type Link = [u8; 32];

/// Whoever is at the page.
#[derive(Clone, Debug, Serialize)]
pub struct Person {
    /// Their marks are kept under it.
    pub id: i64,
    /// What the others call them.
    pub name: String,
    /// They came with the token, and not by a link.
    pub is_owner: bool,
    /// They may read any report in order to sign it off.
    pub may_review: bool,
}

/// A person as the owner sees them.
#[derive(Debug, Serialize)]
#[allow(missing_docs, reason = "the names say it")]
pub struct Member {
    pub id: i64,
    pub name: String,
    pub has_link: bool,
    pub may_review: bool,
    pub done: usize,
    pub unfinished: usize,
}

/// A project is a team's once it knows a name, or has shared out documents.
pub(super) fn is_team(database: &Connection) -> Outcome<bool> {
    let is_team = "SELECT overlap > 0 OR EXISTS (SELECT 1 FROM annotators WHERE id > 1)
                   OR EXISTS (SELECT 1 FROM versions) FROM project";
    Ok(database.prepare_cached(is_team)?.query_row([], |row| row.get(0))?)
}

/// Names that differ only in case are one person's.
fn find_or_add(database: &Connection, name: &str) -> Outcome<(i64, String)> {
    let name = Vec::from_iter(name.split_whitespace()).join(" ");
    if name.is_empty() || name.chars().count() > LONGEST_NAME || name.contains(char::is_control) {
        let problem =
            format!("{} cannot be an annotator's name; give 1 to {LONGEST_NAME} letters", quoted(&name));
        return Err(Failure::refused(problem));
    }
    let mut query = database.prepare("SELECT id, name FROM annotators")?;
    let all: Vec<(i64, String)> = query.query_map([], |row| row.try_into())?.collect::<Result<_, _>>()?;
    if let Some(known) = all.into_iter().find(|(_, own)| folded(own) == folded(&name)) {
        return Ok(known);
    }
    database.execute("INSERT INTO annotators (name) VALUES (?)", [&name])?;
    Ok((database.last_insert_rowid(), name))
}

impl Project {
    /// Whether several people work on it.
    pub fn is_team(&self) -> Result<bool> {
        self.read(is_team)
    }

    /// The owner under this name.
    pub fn owner_named(&self, name: &str) -> Result<Person> {
        let (id, name) = self.write(|database| find_or_add(database, name))?;
        Ok(Person { id, name, is_owner: true, may_review: true })
    }

    /// Whoever has this link.
    pub fn guest(&self, link: Link) -> Result<Option<Person>> {
        self.read(|database| {
            let mut query =
                database.prepare_cached("SELECT id, name, may_review FROM annotators WHERE link = ?")?;
            let found = query.query_row([link], |row| row.try_into()).optional()?;
            Ok(found.map(|(id, name, may_review)| Person { id, name, is_owner: false, may_review }))
        })
    }

    /// Gives a link to the person with this name. One who has a link already must lose that first.
    pub fn invite(&self, name: &str, link: Link, may_review: bool) -> Result<()> {
        self.write(|database| {
            let (id, name) = find_or_add(database, name)?;
            let invite =
                "UPDATE annotators SET link = ?, may_review = ? WHERE id = ? AND link IS NULL AND id > 1";
            match database.execute(invite, (link, may_review, id))? {
                0 if id == 1 => Err(Failure::refused("that name is the owner's; choose another")),
                0 => Err(Failure::refused(format!(
                    "{} has a link; withdraw it first, or choose another name for another person",
                    quoted(&name)
                ))),
                _ => Ok(()),
            }
        })
    }

    /// Ends a person's link, and frees their unfinished documents for others. All of their marks stay.
    pub fn withdraw(&self, annotator: i64) -> Result<()> {
        self.write(|database| {
            database.execute("UPDATE annotators SET link = NULL WHERE id = ?", [annotator])?;
            self.free_seats(database, annotator)
        })
    }

    /// All who have had a link or a name.
    pub fn members(&self) -> Result<Vec<Member>> {
        self.read(|database| {
            let count =
                |state| format!("(SELECT count(*) FROM versions WHERE annotator = id AND state = '{state}')");
            let all = format!(
                "SELECT id, name, link NOT NULL, may_review, {}, {} FROM annotators ORDER BY id",
                count("done"),
                count("unseen")
            );
            let mut query = database.prepare(&all)?;
            let rows = query.query_map([], |row| {
                let (id, name, has_link, may_review, done, unfinished) = row.try_into()?;
                Ok(Member { id, name, has_link, may_review, done, unfinished })
            })?;
            Ok(rows.collect::<Result<_, _>>()?)
        })
    }
}
