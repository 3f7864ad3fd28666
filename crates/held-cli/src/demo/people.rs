//! The table of who did what, for a terminal.

use held::{Document, Row, rows};

use crate::table::table_with_text;

pub(crate) fn who_did_what(reports: &[Document]) -> String {
    let cells = |number: usize, Row { name, label, score, mentions, .. }| {
        vec![number.to_string(), name, label, format!("{:.2}", score.unwrap_or(1.0)), mentions.to_string()]
    };
    let rows = reports
        .iter()
        .zip(1..)
        .flat_map(|(report, number)| rows(report).into_iter().map(move |row| cells(number, row)));
    table_with_text(&["Report", "Name", "Label", "Score", "Mentions"], 3, rows)
}
