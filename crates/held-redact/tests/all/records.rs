//! Placeholders. All names are fictional.

use held_core::redact::{Redaction, Selection};
use held_core::{Document, Entity};
use proptest::prelude::*;
use serde_json::{Value, json};

/// Each name is found only where it occurs first in a text that the model reads.
fn redact(document: &mut Document, selection: &Selection, names: &[(&str, &str)]) -> Redaction {
    let mut redaction = Redaction::begin(document, selection);
    let entities = |text: std::borrow::Cow<str>| {
        let entity = |(name, label): &(&str, &str)| {
            let start = text[..text.find(name)?].chars().count();
            Some(Entity::new(start, start + name.chars().count(), *label))
        };
        names.iter().filter_map(entity).collect()
    };
    redaction.finish(document, &Vec::from_iter(redaction.texts().map(entities)));
    redaction
}

fn redacted(text: &str, names: &[(&str, &str)]) -> String {
    let mut document = Document::new(text);
    redact(&mut document, &Selection::default(), names);
    document.text
}

fn record(record: Value) -> Document {
    crate::common::read("a.json", record.to_string()).unwrap().remove(0)
}

#[test]
fn a_name_goes_from_an_id_in_any_spelling() {
    for (id, expected) in [
        ("cases/Zoe_Quill.txt", "cases/[P_1].txt"),
        ("ZoëQuill7", "[P_1]7"),
        ("quill, ZOE", "[P_1], [P_1]"),
        ("mrszoequill@x", "mrs[P_1]@x"),
        ("Bea_Marsh-2", "[P_2]-2"),
        ("A-42", "A-42"),
    ] {
        let mut document = record(json!({"id": id, "text": "Zoë Quill, 42, met Marsh."}));
        redact(
            &mut document,
            &Selection::default(),
            &[("Zoë Quill", "P"), ("42", "AGE"), ("Bea Marsh", "P")],
        );
        assert_eq!(document.id().unwrap(), expected);
        assert_eq!(document.text.contains("Marsh"), !id.contains("Marsh"));
    }
}

#[test]
fn only_chosen_keys_are_written_and_a_name_goes_from_all_of_them() {
    let mut document = record(json!({
        "id": 7, "text": "Ada Quill met Bea.", "tokens": ["Ada"], "unit": {"Quill": [1.50, "ada's", "North"]},
        "notes": "Call Bea Marsh on 5550142.", "phone": 5550142,
    }));
    let selection = Selection { columns: vec!["Notes".into()], kept: vec!["unit".into(), "phone".into()] };
    let redaction = redact(
        &mut document,
        &selection,
        &[("Ada Quill", "P"), ("Bea Marsh", "P"), ("5550142", "N"), ("North", "LOC")],
    );
    let expected = json!({
        "id": 7, "text": "[P_1] met [P_2].", "unit": {"[P_1]": [1.5, "[P_1]'s", "North"]},
        "notes": "Call [P_2] on [N_1].", "phone": "[N_1]",
    });
    assert_eq!((json!(document), &redaction.keys.left_out[..]), (expected, &["tokens".to_owned()][..]));
    let elsewhere = json!(Vec::from_iter(redaction.elsewhere()));
    assert_eq!(
        (&elsewhere[0]["key"], &elsewhere[0]["replacements"][0]["start"], &elsewhere[3]["item"]),
        (&json!("notes"), &json!(5), &json!(3))
    );
}

#[test]
fn a_name_that_is_left_under_another_key_leaks() {
    let gold =
        json!({"text": "Ada Quill left", "entities": [{"start": 0, "end": 9, "label": "P"}], "who": "Quill"});
    let entities = record(gold.clone()).entities.unwrap();
    let leaks = |kept: &[&str], found| {
        let selection =
            Selection { kept: kept.iter().map(|&key| key.into()).collect(), ..Selection::default() };
        let names = [("Ada", "P"), (found, "P")];
        redact(&mut record(gold.clone()), &selection, &names).leaks(&[&entities[0]]).len()
    };
    assert_eq!([leaks(&[], "Quill"), leaks(&["who"], "Quill"), leaks(&[], "left")], [0, 0, 1]);
    let mut apart = record(
        json!({"text": "Ada Quill left", "entities": [{"start": 0, "end": 9, "label": "P"}], "id": "adaquill"}),
    );
    assert_eq!(
        redact(&mut apart, &Selection::default(), &[("Ada", "P"), ("Quill", "P")])
            .leaks(&[&entities[0]])
            .len(),
        1
    );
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
    #![proptest_config(crate::common::seeded(300))]

    #[test]
    fn no_entity_leaks_and_the_key_restores_the_text(text in "(Ada|Bea|é|ß|🚚|語|-| | |\n|\\[P_1\\]){1,30}", spans in prop::collection::vec((0..60usize, 1..9usize), 0..5)) {
        let chars: Vec<char> = text.chars().collect();
        let entity = |&(start, length): &(usize, usize)| {
            let mut entity = Entity::new(start % chars.len(), chars.len().min(start % chars.len() + length), "P");
            entity.text = chars[entity.start..entity.end].iter().collect();
            entity
        };
        let (entities, mut document) = (Vec::from_iter(spans.iter().map(entity)), Document::new(&text));
        let mut redaction = Redaction::begin(&mut document, &Selection::default());
        let all = Vec::from_iter(&entities);
        prop_assert_eq!(redaction.leaks(&all).len(), all.iter().filter(|entity| entity.text.contains(char::is_alphanumeric)).count());
        redaction.finish(&mut document, std::slice::from_ref(&entities));
        prop_assert!(redaction.leaks(&all).is_empty());
        prop_assert_eq!(redaction.replacements().iter().fold(document.text, |text, one| text.replacen(&one.placeholder, &one.text, 1)), text);
    }
}
