//! `held redact`

use crate::common::{Folder, TRAIN};
use serde_json::Value;

#[test]
fn redact_keeps_a_table_and_writes_the_key_only_if_asked() {
    let folder = Folder::with_model();
    folder.write("a.csv", "ID;unit;Text\n0042;=1+1;Ada robbed Bea today\n");
    let before = folder.files().len();
    assert!(folder.messages("redact model a.csv -o b.csv").contains("--keep copies one): \"unit\""));
    assert_eq!(folder.read("b.csv"), "ID;Text\r\n0042;\"[SUSPECT_1] robbed [VICTIM_1] today\"\r\n");
    folder.succeed("redact model a.csv -o b.csv --keep 2");
    assert!(folder.read("b.csv").starts_with("ID;unit;Text\r\n0042;\"'=1+1\";"));
    assert!(folder.messages("redact model a.csv -o c.csv --keep unti").contains("choose from: \"unit\""));
    assert_eq!(folder.files().len(), before + 1);

    assert_eq!(
        folder.succeed("redact model a.csv --only VICTIM --to text --key key"),
        "Ada robbed [VICTIM_1] today\n"
    );
    let key: Value = serde_json::from_slice(&std::fs::read(folder.path("key")).unwrap()).unwrap();
    assert_eq!((&key["id"], &key["replacements"][0]["text"]), (&"0042".into(), &"Bea".into()));
    #[cfg(unix)]
    assert_eq!(std::os::unix::fs::MetadataExt::mode(&folder.path("key").metadata().unwrap()) & 0o077, 0);
    assert!(folder.messages("redact model a.csv --only VICTM").contains("choose from"));
    assert!(folder.messages("redact model a.csv -o c --key ./c").contains("file of its own"));
}

#[test]
fn redact_counts_leaks_and_passes_on_no_gold_text() {
    let folder = Folder::with_model();
    let line = |spans: &str| {
        format!(
            "{{\"text\":\"Ada robbed Bea today\",\"spans\":[{spans}],\"tokens\":[{{\"text\":\"Ada\"}}]}}\n"
        )
    };
    folder.write(
        "gold.jsonl",
        line(r#"{"start":0,"end":3,"label":"SUSPECT"}"#) + &line(r#"{"start":11,"end":20,"label":"VICTIM"}"#),
    );
    assert!(folder.messages("redact model gold.jsonl").contains("1 of 2 labelled documents still leak"));
    assert!(folder.messages("redact model gold.jsonl --only SUSPECT").contains("0 of 2"));
    folder.write("other.jsonl", line(r#"{"start":15,"end":20,"label":"PER"}"#));
    for (map, count) in [("", "1 of 1"), ("--map PER=PERSON", "1 of 1"), ("--map PER=SUSPECT", "0 of 1")] {
        assert!(
            folder.messages(&format!("redact model other.jsonl --only VICTIM {map}")).contains(count),
            "{map}"
        );
    }
    assert!(!folder.succeed("redact model gold.jsonl").contains("Ada"));
}

#[test]
fn an_unsure_role_is_masked_under_its_parent() {
    let folder = Folder::with_data();
    let line = |at: usize| format!("Ada B-{}\nwas O\n{} O\n\n", ["SUSPECT", "VICTIM"][at % 2], at / 2);
    folder.write("coin.conll", (0..200).map(line).collect::<String>());
    folder.succeed(&TRAIN.replace("train.jsonl", "coin.conll"));
    folder.write("a.txt", "Ada was 7");
    for role in ["SUSPECT", "VICTIM"] {
        assert_eq!(
            folder.succeed(&format!("redact model a.txt --only {role} --to text")),
            "[PERSON_1] was 7"
        );
    }
}

#[test]
fn no_name_is_left_in_a_column_an_id_a_file_name_or_a_first_row() {
    let folder = Folder::with_model();
    folder.write("a.csv", "Case ID,victim,text,notes\nBea,Bea,Ada robbed Bea today,Dov robbed Eli today\n");
    assert_eq!(
        folder.succeed("redact model a.csv --keep victim --column notes --to csv").replace('"', ""),
        "Case ID,victim,text,notes\r\n[VICTIM_1],[VICTIM_1],[SUSPECT_1] robbed [VICTIM_1] today,[SUSPECT_2] robbed [VICTIM_2] today\r\n"
    );
    folder.write("b.csv", "A-1,Report,Ada robbed Bea today\nA-2,Note,Dov robbed Eli today\n");
    assert_eq!(
        folder.succeed("redact model b.csv --text-column 3 --to csv").matches("[VICTIM_1] today").count(),
        2
    );
    std::fs::create_dir(folder.path("in")).unwrap();
    folder.write("in/bea.txt", "Ada robbed Bea today");
    folder.succeed("redact model in -o out/");
    assert_eq!(folder.read("out/0000001-VICTIM_1.txt"), "[SUSPECT_1] robbed [VICTIM_1] today");
}

#[test]
fn every_recipe_masks_what_is_too_unsure_to_be_tagged() {
    let folder = Folder::empty();
    let line = |at: usize| {
        format!("{} O\nsaw O\nAda {}\n\n", at + 100, if at.is_multiple_of(4) { "B-PER" } else { "O" })
    };
    folder.write("coin.conll", (0..400).map(line).collect::<String>());
    folder.write("dev.conll", "x O\nAda B-PER\n");
    folder.write("a.txt", "77 saw Ada");
    for recipe in ["fast", "cnn", "blstm-crf"] {
        folder.succeed(&format!("train coin.conll --dev dev.conll -o model --recipe {recipe} --set width=8 --set epochs=1 --set batch_tokens=30 --set learning_rate=0.01 --set min_documents=100"));
        assert!(!folder.succeed("tag model a.txt").contains("PER"), "{recipe}");
        assert_eq!(folder.succeed("redact model a.txt --to text"), "77 saw [PER_1]", "{recipe}");
    }
}

#[test]
fn addresses_and_numbers_are_masked_unless_only_leaves_them_out() {
    let folder = Folder::with_model();
    let secrets = [
        "zed@x.example",
        "+49 30 901820",
        "4111 1111 1111 1111",
        "DE89 3704 0044 0532 0130 00",
        "529.982.247-26",
    ];
    folder.write("a.jsonl", serde_json::json!({"id": "ivy.t@x.example", "text": format!("Ada robbed Bea today {}", secrets.join("; "))}).to_string());
    let all = folder.succeed("redact model a.jsonl");
    assert!(
        all.contains("[EMAIL_1]")
            && !all.contains("ivy")
            && !secrets.iter().any(|secret| all.contains(secret)),
        "{all}"
    );
    let some = folder.succeed("redact model a.jsonl --only EMAIL");
    assert!(
        some.contains("Ada robbed Bea")
            && !some.contains(secrets[0])
            && secrets[1..].iter().all(|secret| some.contains(secret))
    );
}

#[test]
fn one_line_that_ends_like_a_tag_is_text() {
    let folder = Folder::empty();
    for text in ["The patient Ada has HLA-B", "Ada Quill rang about B-Wing"] {
        folder.write("a.txt", text);
        assert_eq!(folder.succeed("redact rules:builtin a.txt --to text"), text);
    }
}

#[test]
fn a_recall_is_promised_only_as_far_as_dev_can_tell() {
    let folder = Folder::with_model();
    folder.write("a.txt", "Ada robbed Bea today");
    assert!(folder.messages("redact model a.txt --recall 0.5").contains("expect a recall of 100.0%"));
    let doubted = folder.messages("redact model a.txt --recall 0.99");
    assert!(
        doubted.contains("too small to tell") && doubted.contains("gives a recall of 100.0%"),
        "{doubted}"
    );
    assert!(folder.messages("redact rules:builtin a.txt --recall 0.9").contains("measured no recall"));
    assert_eq!(folder.run("redact model a.txt --recall 95").status.code(), Some(2));
}

#[test]
fn reviewed_spans_are_applied_exactly_and_unchecked_documents_stay_out() {
    let folder = Folder::empty();
    let checked = r#"{"id":"quill","text":"Ada Quill met Quill, a@x.example","entities":[{"start":0,"end":9,"label":"P"}]}"#;
    folder.write("a.jsonl", format!("{checked}\n{{\"text\":\"Bea ran\"}}\n"));
    assert_eq!(
        folder.succeed("redact --reviewed a.jsonl"),
        "{\"id\":\"[P_1]\",\"text\":\"[P_1] met Quill, a@x.example\"}\n"
    );
    let said = folder.messages("redact --reviewed a.jsonl");
    assert!(
        said.contains("nobody has reviewed") && said.contains("14..19") && !said.contains("Bea"),
        "{said}"
    );
    folder.write("b.txt", "Bea ran");
    assert!(
        folder.messages("redact --reviewed b.txt -o c.txt").contains("has been checked")
            && !folder.path("c.txt").exists()
    );
    assert!(folder.messages("redact --reviewed a.jsonl --only P").contains("leave out"));
}
