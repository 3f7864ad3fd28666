use held_core::groups::Grouper;
use held_core::{Document, Entity};
use held_redact::{KeyLine, Masks, Redaction, Selection, Style};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::json;

use crate::common::{record, redact, styled};

fn restored(key: &KeyLine, text: &str) -> String {
    let mut document = Document::new(text);
    key.restore(&mut document);
    document.text
}

#[test]
fn an_edited_text_gets_each_groups_fullest_name() {
    let names = [("Ada\nQuill", "VICTIM"), ("Tom Marsh", "SUSPECT")];
    let text = "Quill said Tom Marsh hit Ada\nQuill. Marsh ran.";
    let key = styled(text, &names, Style::Placeholder).1.key_line(1);
    assert_eq!(
        restored(&key, "[SUSPECT_1] hit [VICTIM_1], not [VICTIM_10]."),
        "Tom Marsh hit Ada Quill, not [VICTIM_10]."
    );
    let (hidden, redaction) = styled(text, &names, Style::Surrogate);
    let [surname, suspect] = [0, 1].map(|at| &redaction.replacements()[at].placeholder);
    let summary = format!("{suspect}'s victim is {surname}. X{surname}");
    assert_eq!(
        restored(&redaction.key_line(1), &summary),
        format!("Tom Marsh's victim is Ada Quill. X{surname}"),
        "{hidden}"
    );
    let (hidden, redaction) = styled(text, &names, Style::Black);
    assert_eq!(hidden, "█████ said █████ hit █████. █████ ran.");
    assert_eq!(redaction.key_line(1).restore(&mut Document::new("So █████ ran.")).unknown.len(), 1);
}

#[test]
fn a_key_of_the_first_release_restores() {
    let replacements = json!([{"placeholder": "[P_1]", "start": 0, "end": 3, "text": "Ada"}, {"placeholder": "[P_1]", "start": 5, "end": 14, "text": "Ada Quill"}]);
    let key: KeyLine =
        serde_json::from_value(json!({"document": 1, "id": null, "replacements": replacements})).unwrap();
    assert_eq!(
        [restored(&key, "[P_1], [P_1]."), restored(&key, "So [P_1]")],
        ["Ada, Ada Quill.", "So Ada Quill"]
    );
}

#[test]
fn the_id_and_the_columns_are_restored_too() {
    let original = record(json!({"id": "quill_7", "text": "Ada Quill ran.", "notes": ["x", "ask ada"]}));
    let mut document = original.clone();
    let selection = Selection { columns: vec!["notes".into()], ..Selection::default() };
    let key = redact(&mut document, &selection, &[("Ada Quill", "P")]).key_line(1);
    assert_eq!((key.redacted_id(), document.id()), (Some("[P_1]_7".into()), Some("[P_1]_7".into())));
    key.restore(&mut document);
    assert_eq!(json!(document), json!(original));
}

proptest! {
    #![proptest_config(Config { cases: 1500, rng_seed: RngSeed::Fixed(0), failure_persistence: None, ..Config::default() })]

    #[test]
    fn no_entity_leaks_and_the_key_restores_the_text(
        text in "(Ada|Bea|Mr|é|e\u{301}|ß|ﬁ|½|🚚|語|한|و|-|'s| | |\n|\u{ad}|%41|&amp;|Ã£|@|\\.|3|May|2001|█|\\[P_1\\]){1,30}",
        spans in prop::collection::vec((0..60usize, 1..12usize, 0..7usize, any::<bool>()), 0..6),
        style in prop::sample::select(vec![Style::Placeholder, Style::Surrogate, Style::Black]),
    ) {
        let length = text.chars().count();
        let mut masks = Masks::default();
        for (start, size, label, is_sure) in spans {
            let label = ["P", "PERSON", "LOC", "DATE", "ID", "STREET", "ORG"][label];
            let entity = Entity::new(start % length, length.min(start % length + size), label);
            if is_sure { masks.sure.push(entity) } else { masks.doubted.push(entity) }
        }
        let mut document = Document::new(&text);
        let mut redaction = Redaction::begin(&mut document, &Selection::default());
        redaction.hide(std::slice::from_ref(&masks), &Grouper::default(), style);
        redaction.finish(&mut document);
        let is_hidden = |at: usize| redaction.replacements().iter().any(|one| (one.start..one.end).contains(&at));
        for entity in &masks.sure {
            prop_assert!(text.chars().enumerate().take(entity.end).skip(entity.start).all(|(at, c)| !c.is_alphanumeric() || is_hidden(at)));
        }
        let key: KeyLine = serde_json::from_str(&serde_json::to_string(&redaction.key_line(1)).unwrap()).unwrap();
        prop_assert_eq!(restored(&key, &document.text), text);
    }
}
