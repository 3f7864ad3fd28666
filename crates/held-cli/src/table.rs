//! Plain-text tables.

use console::{Alignment, measure_text_width, pad_str, style};
use held_core::error::printable_name;

/// Lays out `rows` under a bold `header`: the first column to the left, the others to the right.
pub(crate) fn table(header: &[&str], rows: impl IntoIterator<Item = Vec<String>>) -> String {
    table_with_text(header, 1, rows)
}

/// The same with so many columns to the left.
pub(crate) fn table_with_text(
    header: &[&str],
    left: usize,
    rows: impl IntoIterator<Item = Vec<String>>,
) -> String {
    let header = header.iter().map(|title| style(printable_name(title)).bold().to_string()).collect();
    let rows = rows.into_iter().map(|row| row.iter().map(|cell| printable_name(cell).into_owned()).collect());
    let rows: Vec<Vec<String>> = [header].into_iter().chain(rows).collect();
    let width = |column: usize| {
        rows.iter().filter_map(|row| row.get(column)).map(|cell| measure_text_width(cell)).max()
    };
    let widths: Vec<usize> = (0..).map_while(width).collect();
    let line = |row: &Vec<String>| {
        let cells = row.iter().zip(&widths).enumerate().map(|(column, (cell, &width))| {
            pad_str(cell, width, if column < left { Alignment::Left } else { Alignment::Right }, None)
        });
        cells.collect::<Vec<_>>().join("  ").trim_end().to_owned()
    };
    rows.iter().map(line).collect::<Vec<_>>().join("\n")
}
