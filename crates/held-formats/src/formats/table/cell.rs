//! A table's cells. No cell of a CSV file can run as a formula, and a long text fills several cells of a workbook.

use held_core::register::NOBODY;
use serde::{Deserialize, Serialize};

#[derive(Clone, Serialize, Deserialize)]
pub(crate) enum Cell {
    Text(String),
    Number(f64),
    /// A model has filled it in.
    Suggested(String),
}

impl Cell {
    pub fn text(&self) -> Option<&str> {
        match self {
            Self::Text(text) | Self::Suggested(text) => Some(text),
            Self::Number(_) => None,
        }
    }
}

impl From<&str> for Cell {
    fn from(text: &str) -> Self {
        Self::Text(text.to_owned())
    }
}

impl From<usize> for Cell {
    fn from(number: usize) -> Self {
        Self::Number(number as f64)
    }
}

/// Whether a spreadsheet might run this cell of a CSV file. One that starts with the guard needs another, so
/// that guards can be taken off again.
pub(crate) fn needs_guard(cell: &str) -> bool {
    let core = cell.trim_start_matches('\'');
    let is_negative_number = core
        .strip_prefix('-')
        .is_some_and(|rest| !rest.is_empty() && rest.bytes().all(|byte| b"0123456789.,".contains(&byte)));
    core.starts_with(['\t', '\r'])
        || (core.trim_start().starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠'])
            && !is_negative_number
            && cell != NOBODY)
}

/// Takes off the apostrophe that kept a cell from running as a formula.
pub(crate) fn unguard(cell: &mut String) {
    if cell.starts_with('\'') && needs_guard(cell) {
        cell.remove(0);
    }
}

/// The most UTF-16 units in a cell.
pub(crate) const LONGEST_CELL: usize = 32_767;

/// Whether a text may go on in the next cell. Workbooks from release 0.1 were cut by UTF-8 bytes.
pub(crate) fn is_full_cell(text: &str) -> bool {
    let is_near = |length: usize| (LONGEST_CELL - 3..=LONGEST_CELL).contains(&length);
    text.len() >= LONGEST_CELL - 3 && (is_near(text.len()) || is_near(text.encode_utf16().count()))
}
