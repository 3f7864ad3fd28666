//! `--rows` and `--with`. All names are fictional.

use serde_json::json;

use crate::common::{Folder, TRAIN, labels};

#[test]
fn each_kind_of_row_is_the_same_in_every_format() {
    let folder = Folder::with_model();
    folder.write("cases.csv", "id;VICTIM;Narrative\n=7;typed;Ada robbed Bea today\n8;;\n");
    let tag = "tag model cases.csv --text-column Narrative --id-column id";
    let groups = folder.json(&format!("{tag} --rows groups"));
    let row = |group, name, label, at: usize| {
        json!({"document": 1, "id": "=7", "group": group, "name": name, "label": label, "score": groups[at]["score"],
               "mentions": 1, "evidence": "Ada robbed Bea today"})
    };
    assert_eq!(groups, [row("1", "Ada", "SUSPECT", 0), row("2", "Bea", "VICTIM", 1)]);
    assert_eq!(folder.json(&format!("{tag} --rows groups --to json")), [json!(groups)]);
    let documents = folder.json(&format!("{tag} --rows documents"));
    let first = json!({"id": "=7", "text": "Ada robbed Bea today", "document.VICTIM": "typed", "SUSPECT": "Ada", "VICTIM": "Bea",
                       "score": documents[0]["score"], "check": ""});
    assert_eq!((&documents[0], &documents[1]["VICTIM"]), (&first, &json!("")));

    for name in ["out.csv", "out.tsv", "out.xlsx", "out.jsonl", "out.json"] {
        for _ in 0..2 {
            assert_eq!(
                folder.messages(&format!("{tag} --rows groups -o {name} --quiet")).find(".old"),
                None,
                "{name}"
            );
        }
        if !name.contains("json") {
            let read = folder.json(&format!("convert {name} --text-column evidence"));
            assert_eq!(
                (read.len(), &read[1]["name"], &read[1]["label"]),
                (2, &json!("Bea"), &json!("VICTIM")),
                "{name}"
            );
        }
        folder.succeed(&format!("{tag} --rows documents -o {name} --force"));
        let column = if name.contains("json") { "text" } else { "Narrative" };
        let read = folder.json(&format!("convert {name} --text-column {column}"));
        assert_eq!(
            (&read[0]["VICTIM"], &read[0]["document.VICTIM"]),
            (&first["VICTIM"], &json!("typed")),
            "{name}"
        );
    }
    assert!(folder.read("out.csv").contains("\"'=7\";\"typed\";\"Ada robbed Bea today\";\"Ada\";\"Bea\""));
    assert!(
        folder.messages(&format!("{tag} --rows groups -o out.html")).contains("html cannot hold these rows")
    );
}

#[test]
fn a_table_of_entities_has_only_the_groups_that_came_with_the_input() {
    let folder = Folder::with_model();
    folder.write(
        "in.jsonl",
        r#"{"text":"Ada robbed Bea today","entities":[{"start":0,"end":3,"label":"PERSON","group":"a"}]}"#,
    );
    for format in ["csv", "doccano", "label-studio"] {
        assert!(!folder.succeed(&format!("tag model in.jsonl --to {format}")).contains("group"), "{format}");
        assert!(
            folder.succeed(&format!("tag model in.jsonl --keep-spans --to {format}")).contains("group"),
            "{format}"
        );
    }
}

#[test]
fn with_adds_nested_spans_gives_them_roles_and_yields_where_they_clash() {
    let folder = Folder::with_model();
    let train = |name: &str, spans: serde_json::Value| {
        let line =
            |at| json!({"text": format!("Ada robbed Bea today {at}"), "label": spans}).to_string() + "\n";
        folder.write("other.jsonl", (0..40).map(line).collect::<String>());
        folder.succeed(
            &TRAIN.replace("train.jsonl --labels labels.toml -o model", &format!("other.jsonl -o {name}")),
        );
    };
    train("deeds", json!([[0, 3, "NAME"], [4, 14, "DEED"]]));
    train("tails", json!([[11, 20, "TAIL"]]));
    train("people", json!([[11, 20, "PER"]]));
    folder.write("in.txt", "Ada robbed Bea today");
    let found = |options: &str| labels(&folder.json(&format!("tag model in.txt {options}"))[0]).join(" ");
    assert_eq!(found("--with deeds --with tails"), "SUSPECT DEED VICTIM");
    assert_eq!(found("--with tails --with deeds"), "SUSPECT TAIL VICTIM");
    assert_eq!(found("--with deeds --map DEED=ACT --map VICTIM=HARMED"), "SUSPECT ACT HARMED");
    assert_eq!(found("--with deeds --map DEED="), "SUSPECT VICTIM");
    assert_eq!(found("--with people --map PER=PERSON"), "SUSPECT VICTIM VICTIM");

    let redacted = |options: &str| {
        folder.json(&format!("redact model in.txt --with deeds --with tails {options}"))[0]["text"].clone()
    };
    assert!(
        ["Ada", "robbed", "Bea", "today"].iter().all(|word| !redacted("").as_str().unwrap().contains(word))
    );
    assert_eq!(redacted("--only TAIL"), "Ada robbed [TAIL_1]");
    assert_eq!(
        folder.json("eval train.jsonl --model model --with tails --json")[0]["rows"]["labels"]["TAIL"]["correct"],
        0
    );
    assert!(folder.messages(&format!("{TRAIN} --with people")).contains("--map OLD=PERSON"));
}
