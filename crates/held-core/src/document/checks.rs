//! Refuses entities that do not fit their text.

use super::{Document, Entity, place_of};
use crate::Result;
use crate::error::quoted;
use crate::limits::{LABEL_BYTES, NESTING};
use crate::offsets::CharIndex;

/// Says what is wrong with a label's name, if anything.
pub fn label_problem(label: &str) -> Option<String> {
    let problem = if label.trim().is_empty() {
        "is empty"
    } else if label.len() > LABEL_BYTES {
        "is longer than 1000 bytes"
    } else if label.contains(char::is_control) {
        "holds a control character"
    } else {
        return None;
    };
    Some(format!("the label {} {problem}; give it a plain name", quoted(label)))
}

/// Checks every entity against the text, and fills in its `text`.
pub fn check_entities(document: &mut Document) -> Result<()> {
    let Some(mut entities) = document.entities.take_if(|entities| !entities.is_empty()) else {
        return Ok(());
    };
    if let Some(offset) = overcrowded(&entities) {
        let problem = format!(
            "more than the limit of {NESTING} entities are nested or overlap at offset {offset}; remove some"
        );
        return Err(place_of(document, offset).bad_record(problem));
    }
    let index = CharIndex::new(&document.text);
    for entity in &mut entities {
        let refuse = |problem: String| Err(place_of(document, entity.start).bad_record(problem));
        if let Some(problem) = label_problem(&entity.label) {
            return refuse(problem);
        }
        let name = format!("the entity {} at {}..{}", entity.label, entity.start, entity.end);
        if entity.start >= entity.end {
            return refuse(format!("{name} is empty or backwards; `end` is one past its last character"));
        }
        let Some(text) = index.slice(entity.start, entity.end) else {
            return refuse(format!(
                "{name} reaches past the text, which has {} characters; offsets count Unicode code points, \
                 unless --offsets says otherwise",
                index.count()
            ));
        };
        if !entity.text.is_empty() && entity.text.trim() != text.trim() {
            return refuse(format!(
                "{name} covers {} but its `text` says {}; offsets count Unicode code points (unless --offsets says otherwise), end exclusive",
                quoted(text),
                quoted(&entity.text)
            ));
        }
        text.clone_into(&mut entity.text);
    }
    document.entities = Some(entities);
    Ok(())
}

/// An offset that too many entities cover. Each holds a copy of its text, so this also bounds the memory.
fn overcrowded(entities: &[Entity]) -> Option<usize> {
    if entities.len() <= NESTING {
        return None;
    }
    let real = || entities.iter().filter(|entity| entity.start < entity.end);
    let (mut starts, mut ends): (Vec<usize>, Vec<usize>) =
        real().map(|entity| (entity.start, entity.end)).unzip();
    starts.sort_unstable();
    ends.sort_unstable();
    starts.into_iter().skip(NESTING).zip(ends).find(|(start, end)| start < end).map(|(start, _)| start)
}
