//! The sample project's register, as a clerk would keep it.

use held::Document;
use held_core::groups::Grouper;
use held_core::register::NOBODY;
use held_core::rows::names_by_label;

/// Each label with its column.
pub(crate) const COLUMNS: [(&str, &str); 3] =
    [("VICTIM", "Vítima"), ("INVOLVED", "Envolvidos"), ("LOC_DEATH", "Local")];
const FILLED: usize = 290;
const NEW: usize = 10;

/// A CSV file with a byte order mark, without which Excel misreads it.
pub(super) fn register(reports: impl Iterator<Item = Document>) -> String {
    let mut table = format!("\u{feff}id,Data,{},text\r\n", COLUMNS.map(|(_, column)| column).join(","));
    for (number, mut report) in (0..FILLED + NEW).zip(reports) {
        Grouper::default().complete(&mut report);
        let names = names_by_label(report.entities.as_deref().unwrap_or_default(), &[]);
        let cell = |label: &str| match names.get(label) {
            _ if number >= FILLED => String::new(),
            Some(names) if number % 3 == 0 => names.to_uppercase(),
            Some(names) => names.clone(),
            None => NOBODY.into(),
        };
        let cells = COLUMNS.map(|(label, _)| cell(label)).into_iter().chain([report.text.clone()]);
        let cells = Vec::from_iter(cells.map(|cell| format!("\"{}\"", cell.replace('"', "\"\"")))).join(",");
        table += &format!("{},2025-{:02}-{:02},{cells}\r\n", number + 1, number / 25 + 1, number % 25 + 1);
    }
    table
}
