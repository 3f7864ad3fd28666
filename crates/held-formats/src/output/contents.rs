//! Tells what a file holds, whatever its name.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use held_core::document::entities;
use indexmap::IndexMap;
use serde::de::IgnoredAny;

use crate::codec::Options;
use crate::formats::table::GROUP_COLUMNS;
use crate::input::open_bytes;
use crate::project::is_project;
use crate::read::Reader;

/// Starts a model file. The high first byte and the line ends show a file that was handled as text.
pub const MODEL_MAGIC: &[u8; 8] = b"\x89HELD\r\n\x1a";
/// Starts a key of `held redact`.
const KEY_START: &[u8] = br#"{"document":1,"#;
/// The text that is looked at. An output may be larger than memory.
const SAMPLE_BYTES: usize = 16 << 20;

/// What a file holds. Some variants have a sample of its text.
pub(super) enum Contents {
    Model,
    Project,
    /// Documents with entities, none of which has a score.
    Labelled,
    /// Documents with entities that all have one.
    Scored(String),
    /// A row for each group and role, with no other column.
    Groups,
    /// A page that held wrote.
    Page(String),
    Unknown(String),
}

impl Contents {
    pub fn of(path: &Path) -> io::Result<Self> {
        let mut start = Vec::new();
        File::open(path)?.take(MODEL_MAGIC.len() as u64).read_to_end(&mut start)?;
        if start == MODEL_MAGIC {
            return Ok(Self::Model);
        } else if is_project(path) {
            return Ok(Self::Project);
        }
        // What cannot be unpacked or read is unknown, and so is never dropped.
        let mut sample = Vec::new();
        let _ = open_bytes(path).map(|(_, bytes)| bytes.take(SAMPLE_BYTES as u64).read_to_end(&mut sample));
        Ok(if crate::html::is_our_page(&sample) {
            Self::Page(String::from_utf8_lossy(&sample).into_owned())
        } else if sample.starts_with(KEY_START)
            && String::from_utf8_lossy(&sample).contains(r#""replacements":"#)
        {
            Self::Unknown(String::new())
        } else if has_group_rows(path, &sample) {
            Self::Groups
        } else {
            Self::of_documents(path, &sample)
        })
    }

    fn of_documents(path: &Path, sample: &[u8]) -> Self {
        let options = Options { skip_bad: true, ..Options::default() };
        // A workbook's text shows only in its documents, and that of a table whose text column is in doubt only in
        // its bytes.
        let mut text = String::from_utf8_lossy(sample).into_owned();
        let mut scored = false;
        let mut unscored = false;
        let most = text.len() + SAMPLE_BYTES / 8;
        for document in Reader::open(path, options).into_iter().flatten().map_while(Result::ok) {
            scored |= entities(&document).iter().any(|entity| entity.score.is_some());
            unscored |= entities(&document).iter().any(|entity| entity.score.is_none());
            text += &document.text;
            if text.len() > most {
                break;
            }
        }
        match (scored, unscored) {
            (true, false) => Self::Scored(text),
            (false, true) => Self::Labelled,
            _ => Self::Unknown(text),
        }
    }

    /// Whether its text has a placeholder such as `[VICTIM_1]`, with one of these labels.
    pub fn has_placeholder(&self, labels: &[String]) -> bool {
        let (Self::Scored(text) | Self::Page(text) | Self::Unknown(text)) = self else { return false };
        held_core::placeholder::placeholders(text).any(|(label, _)| labels.iter().any(|own| own == label))
    }
}

fn has_group_rows(path: &Path, sample: &[u8]) -> bool {
    let sample = String::from_utf8_lossy(sample);
    let first = sample.lines().find(|line| *line != "[").unwrap_or_default().trim_end_matches(',');
    if let Ok(record) = serde_json::from_str::<IndexMap<String, IgnoredAny>>(first) {
        return record.keys().eq(GROUP_COLUMNS);
    }
    let options =
        Options { text_column: GROUP_COLUMNS.last().map(|&name| name.into()), ..Options::default() };
    let shape = Reader::open(path, options).ok().and_then(|mut rows| rows.next()?.ok()?.table);
    shape.is_some_and(|shape| shape.columns.iter().map(|column| &column.name).eq(GROUP_COLUMNS))
}
