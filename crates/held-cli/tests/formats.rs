//! `convert`, `check`, `redact` and `eval --html`, and other commands on other formats.

mod common;

use common::{Folder, TRAIN, labels};
use serde_json::Value;

fn messages(folder: &Folder, line: &str) -> String {
    String::from_utf8(folder.run(line).stderr).unwrap()
}

#[test]
fn converting_a_file_never_changes_the_model() {
    let folder = Folder::with_model();
    for (name, to) in [
        ("a.conll", ""),
        ("a.xlsx", ""),
        ("a.csv.gz", ""),
        ("a.json", "--to label-studio"),
        ("b.jsonl", "--to doccano"),
        ("brat", "--to brat"),
    ] {
        folder.succeed(&format!("convert train.jsonl -o {name} {to}"));
        folder.succeed(&TRAIN.replace("train.jsonl", name).replace("-o model", "-o again"));
        assert!(
            std::fs::read(folder.path("again")).unwrap() == std::fs::read(folder.path("model")).unwrap(),
            "{name}"
        );
    }
}

#[test]
fn tag_reads_a_table_and_skips_bad_rows_only_when_told() {
    let folder = Folder::with_model();
    folder.write("a.csv", "nr;story\n007;Ada robbed Bea today\n8;one;too many\n9;\n");
    assert!(
        messages(&folder, "tag model a.csv -o out.jsonl").contains("error: a.csv, line 3")
            && !folder.path("out.jsonl").exists()
    );
    let tagged = folder.json("tag model a.csv --id-column nr --skip-bad");
    assert_eq!(
        (&tagged[0]["id"], labels(&tagged[0]), tagged.len()),
        (&"007".into(), vec!["SUSPECT", "VICTIM"], 2)
    );
}

#[test]
fn tag_names_come_as_a_list_with_numbers_or_from_a_file() {
    let folder = Folder::empty();
    folder.write("a.jsonl", r#"{"tokens":["Ada","left"],"ner_tags":[1,0]}"#);
    folder.write("names.txt", "O\r\nB-PER\r\n");
    folder.write("config.json", r#"{"id2label":{"0":"O","1":"B-PER"}}"#);
    for names in ["O,B-PER", "1=B-PER,0=O", "names.txt", "config.json"] {
        assert_eq!(labels(&folder.json(&format!("convert a.jsonl --tag-names {names}"))[0]), ["PER"]);
    }
}

#[test]
fn check_finds_each_fault_at_its_place() {
    let folder = Folder::with_data();
    let lines = [
        r#"{"text":"Ada  robbed Bea today","label":[[0,3,"VICTIM"]]}"#,
        r#"{"text":"Old Harbour Ferry","label":[[0,11,"victim"],[4,17,"ORG"]]}"#,
        r#"{"text":"Harwick ","label":[[0,3,"ORG"],[0,8,"ORG"]]}"#,
        r#"{"text":"Harwick "}"#,
    ];
    folder.write("b.jsonl", lines.join("\n"));
    let report = &folder.json("check train.jsonl b.jsonl --labels labels.toml --json")[0];
    let kinds = [
        ("overlap", 1),
        ("two ways", 1),
        ("cross", 2),
        ("only in case", 2),
        ("missing from the tree", 3),
        ("rare", 2),
        ("cannot reach", 3),
        ("trimmed", 3),
        ("duplicate texts", 4),
        ("not annotated", 4),
    ];
    let findings = report["findings"].as_array().unwrap();
    for (kind, line) in kinds {
        let cases = findings
            .iter()
            .find(|finding| finding["kind"].as_str().unwrap().contains(kind))
            .unwrap_or_else(|| panic!("{kind}"))["cases"]
            .as_array()
            .unwrap();
        assert!(
            cases
                .iter()
                .any(|case| case["file"] == "b.jsonl" && (case["line"] == line || kind.contains("tree"))),
            "{kind}"
        );
    }
    assert_eq!(
        (findings.len(), &report["labels"]["VICTIM"]["entities"], &report["depths"][1]),
        (kinds.len(), &Value::from(65), &Value::from(1))
    );
    assert!(folder.succeed("check train.jsonl").contains("Nothing to report"));
}

#[test]
fn redact_keeps_a_table_and_writes_the_key_only_if_asked() {
    let folder = Folder::with_model();
    folder.write("a.csv", "ID;unit;Text\n0042;=1+1;Ada robbed Bea today\n");
    let before = folder.files().len();
    assert!(
        messages(&folder, "redact model a.csv -o b.csv")
            .contains("not the id or these keys and columns: \"unit\"")
    );
    assert_eq!(
        std::fs::read_to_string(folder.path("b.csv")).unwrap(),
        "ID;unit;Text\r\n\"0042\";\"'=1+1\";\"[SUSPECT_1] robbed [VICTIM_1] today\"\r\n"
    );
    assert_eq!(folder.files().len(), before + 1);

    assert_eq!(
        folder.succeed("redact model a.csv --only VICTIM --to text --key key"),
        "Ada robbed [VICTIM_1] today\n"
    );
    let key: Value = serde_json::from_slice(&std::fs::read(folder.path("key")).unwrap()).unwrap();
    assert_eq!((&key["id"], &key["replacements"][0]["text"]), (&"0042".into(), &"Bea".into()));
    #[cfg(unix)]
    assert_eq!(std::os::unix::fs::MetadataExt::mode(&folder.path("key").metadata().unwrap()) & 0o077, 0);
    assert!(messages(&folder, "redact model a.csv --only VICTM").contains("choose from"));
    assert!(messages(&folder, "redact model a.csv -o c --key ./c").contains("file of its own"));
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
    assert!(messages(&folder, "redact model gold.jsonl").contains("1 of 2 labelled documents still leak"));
    assert!(messages(&folder, "redact model gold.jsonl --only SUSPECT").contains("0 of 2"));
    folder.write("other.jsonl", line(r#"{"start":15,"end":20,"label":"PER"}"#));
    for (map, count) in [("", "1 of 1"), ("--map PER=PERSON", "1 of 1"), ("--map PER=SUSPECT", "0 of 1")] {
        assert!(
            messages(&folder, &format!("redact model other.jsonl --only VICTIM {map}")).contains(count),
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
            "[PERSON_1] was 7\n"
        );
    }
}

#[test]
fn the_page_of_scores_holds_each_error_as_text() {
    let folder = Folder::with_model();
    folder.write("gold.jsonl", r#"{"text":"Ada robbed Bea today </script><img>","label":[[0,3,"VICTIM"],[11,14,"VICTIM"],[15,20,"<img>"]]}"#);
    folder.succeed("eval gold.jsonl --model model --html page.html");
    let page = std::fs::read_to_string(folder.path("page.html")).unwrap();
    assert!(
        page.contains("<li data-kind=\"0\">")
            && page.contains("&lt;/script&gt;")
            && page.contains("<polyline")
    );
    assert!(!page.contains("<img") && !page.contains("http:") && !page.contains("https:"));
}
