//! Placeholders. All names are fictional.

mod common;

use held_corpus::redact::{leaks, redact};
use held_corpus::{Document, Entity};
use proptest::prelude::*;

/// Each name is found only where it occurs first.
fn redacted(text: &str, names: &[(&str, &str)]) -> String {
    let entity = |(name, label): &(&str, &str)| {
        let start = text[..text.find(name).unwrap()].chars().count();
        Entity::new(start, start + name.chars().count(), *label)
    };
    let mut document = Document::new(text);
    redact(&mut document, &Vec::from_iter(names.iter().map(entity)));
    document.text
}

#[test]
fn every_mention_of_a_name_gets_its_placeholder() {
    let text = "Zoë Quill met Ada. ZOE\u{308}\nQUILL, or Quill, or Quill Zoe, has a quill. Adam saw ada.";
    let expected = "[VICTIM_1] met [VICTIM_2]. [VICTIM_1], or [VICTIM_1], or [VICTIM_1], has a quill. Adam saw [VICTIM_2].";
    assert_eq!(redacted(text, &[("Zoë Quill", "VICTIM"), ("Ada", "VICTIM")]), expected);
    assert_eq!(redacted("王伟说王伟在", &[("王伟", "P")]), "[P_1]说[P_1]在");
}

#[test]
fn a_shared_surname_stands_for_neither() {
    assert_eq!(
        redacted("Ada Quill, Bea Quill, Quill, Bea", &[("Ada Quill", "P"), ("Bea Quill", "P")]),
        "[P_1], [P_2], [P_3], [P_2]"
    );
}

#[test]
fn nested_and_crossing_spans_are_covered_and_a_taken_placeholder_is_passed_over() {
    let names = [("Bank of Harwick", "ORG"), ("Harwick", "LOC"), ("Harwick Road", "LOC")];
    assert_eq!(
        redacted("Bank of Harwick Road; [ORG_1] is in Harwick", &names),
        "[ORG_2]; [ORG_1] is in [LOC_1]"
    );
}

proptest! {
    #![proptest_config(common::seeded(300))]

    #[test]
    fn no_entity_leaks_and_the_key_restores_the_text(text in "(Ada|Bea|é|ß|🚚|語|-| | |\n|\\[P_1\\]){1,30}", spans in prop::collection::vec((0..60usize, 1..9usize), 0..5)) {
        let chars: Vec<char> = text.chars().collect();
        let entity = |&(start, length): &(usize, usize)| {
            let mut entity = Entity::new(start % chars.len(), chars.len().min(start % chars.len() + length), "P");
            entity.text = chars[entity.start..entity.end].iter().collect();
            entity
        };
        let (entities, mut document) = (Vec::from_iter(spans.iter().map(entity)), Document::new(&text));
        let key = redact(&mut document, &entities);
        prop_assert!(entities.iter().all(|entity| !leaks(entity, &key) && leaks(entity, &[]) == entity.text.contains(char::is_alphanumeric)));
        prop_assert_eq!(key.iter().fold(document.text, |text, one| text.replacen(&one.placeholder, &one.text, 1)), text);
    }
}
