use held_core::Document;
use held_redact::{Masks, Needs, Selection, Style, Tally};
use serde_json::json;

use crate::common::{marked, record, redact, redact_by, redacted};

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
    let key = json!(redaction.key_line(1));
    let under = |name: &str| {
        Vec::from_iter(key["elsewhere"].as_array().unwrap().iter().filter(|other| other["key"] == name))
    };
    assert_eq!(
        (&under("notes")[0]["replacements"][0]["start"], &under("unit")[1]["item"]),
        (&json!(5), &json!(3))
    );
}

#[test]
fn a_name_that_is_left_anywhere_leaks() {
    let leaks = |gold: &str, found: &str, kept: &[&str]| {
        let mut document = record(json!({"text": "Ada Quill met Bea", "who": "Bea"}));
        let mut gold = marked(&document.text, &[(gold, "P")]);
        gold[0].text = String::new();
        let selection =
            Selection { kept: kept.iter().map(|&key| key.into()).collect(), ..Selection::default() };
        redact(&mut document, &selection, &[(found, "P")]).leaks(&[&gold[0]]).len()
    };
    assert_eq!([leaks("Ada Quill", "Ada Quill", &[]), leaks("Ada Quill", "Ada", &[])], [0, 1]);
    assert_eq!([leaks("Bea", "Bea", &["who"]), leaks("Bea", "Ada", &["who"])], [0, 1]);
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

#[test]
fn a_group_has_one_placeholder_and_given_groups_are_kept() {
    let text = "Augusta Dias met Dr. Dias and A. Dias. Then Jo met Jo.";
    assert_eq!(
        redacted(text, &[("Augusta Dias", "P"), ("Dr. Dias", "P"), ("A. Dias", "P")]),
        "[P_1] met [P_1] and [P_1]. Then Jo met Jo."
    );
    let mut document = Document::new("Jo met Jo, and Jo.");
    let redaction = redact_by(&mut document, &Selection::default(), Style::Placeholder, |_| {
        let jo = |(start, group): (usize, &str)| held_core::Entity {
            group: Some(group.into()),
            ..held_core::Entity::new(start, start + 2, "P")
        };
        Masks { sure: [(0, "a"), (7, "b")].map(jo).into(), is_reviewed: true, ..Masks::default() }
    });
    assert_eq!(
        (&*document.text, redaction.overlooked.first().map(|one| one.start..one.end)),
        ("[P_1] met [P_2], and Jo.", Some(15..17))
    );
}

#[test]
fn what_is_doubted_fills_only_what_is_left() {
    let hide = |text: &str, sure: &[(&str, &str)], doubted: &[(&str, &str)]| {
        let mut document = Document::new(text);
        let masks = |text: &str| Masks {
            sure: marked(text, sure),
            doubted: marked(text, doubted),
            ..Masks::default()
        };
        redact_by(&mut document, &Selection::default(), Style::Placeholder, masks);
        document.text
    };
    assert_eq!(
        hide("Ada, Cy and Bea", &[("Ada", "P"), ("Bea", "P")], &[("Ada, Cy", "P")]),
        "[P_1], [P_2] and [P_3]"
    );
    assert_eq!(
        hide("Zed Quill ran. Zed fell.", &[("Quill", "P")], &[("Zed", "P")]),
        "[P_1] ran. [P_1] fell."
    );
    assert_eq!(
        hide("the Court of Tarn, a nurse, a nurse", &[], &[("Court", "ORG"), ("nurse", "DEM")]),
        "the Court of Tarn, a [DEM_1], a nurse"
    );
}

#[test]
fn words_are_counted_once_for_each_annotator_and_only_if_wholly_hidden() {
    let mut document =
        record(json!({"text": "Mr Ada Quill_7 of Tarn left", "masks": [[[0, 14]], [[3, 6], [18, 22]]]}));
    let gold = document.clone();
    let redaction = redact(&mut document, &Selection::default(), &[("Mr Ada Quill", "P"), ("left", "X")]);
    let mut all = Tally::default();
    Needs::of(&gold).count(&redaction, &mut all, &mut Default::default());
    assert_eq!(all, Tally { needed: 4, hidden: 4, right: 2 });
}
