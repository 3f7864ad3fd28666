//! The pages of a PDF.

use serde_json::value::to_raw_value;

use super::{Document, Entity};

/// The key that counts the pages of a PDF. Form feeds part them in its text.
pub const PAGES: &str = "pages";

/// Gives each entity the `page` that it starts on, from 1.
pub(super) fn set_pages(document: &Document, entities: &mut [Entity]) {
    let Some(count) = document.other_keys.get(PAGES) else { return };
    let breaks = Vec::from_iter(document.text.chars().enumerate().filter(|&(_, c)| c == '\u{c}'));
    if count.get().parse() != Ok(breaks.len() + 1) {
        return;
    }
    for entity in entities.iter_mut().filter(|entity| entity.other_keys.get("page").is_none()) {
        let page = 1 + breaks.partition_point(|&(at, _)| at < entity.start);
        entity.other_keys.0.push(("page".into(), to_raw_value(&page).expect("a number is valid JSON")));
    }
}
