//! The monthly round with a register. All names are fictional.

use serde_json::{Value, json};

use crate::common::{Folder, TRAIN, labels};

const NAMES: &str = "--names SUSPECT=Täter --names VICTIM";

/// With `model`, which has learned from a register alone.
fn trained() -> Folder {
    let folder = Folder::with_data();
    let names = ["Ada", "Bea", "Dov", "Eli", "Fay", "Gus", "Hal", "Zoë"];
    let row = |a: &str, b: &str| {
        if a == b { String::new() } else { format!("{};{b};{a} robbed {b} today\r\n", a.to_uppercase()) }
    };
    folder.write(
        "old.csv",
        format!("Täter;VICTIM;Bericht\r\n{}", names.map(|a| names.map(|b| row(a, b)).concat()).concat()),
    );
    assert!(folder.messages(&TRAIN.replace("train.jsonl", "old.csv")).contains("--names LABEL=COLUMN"));
    folder.succeed(&TRAIN.replace("train.jsonl", &format!("old.csv {NAMES}")));
    folder
}

#[test]
fn new_rows_are_filled_in_typed_ones_are_checked_and_the_result_can_be_learned_from() {
    let folder = trained();
    folder.write(
        "new.csv",
        "id,Täter,VICTIM,text\n1,,,Ada robbed Bea today\n2, ada ,=Bea,Ada robbed Bea today\n3,Bea,Ada,Ada robbed Bea today\n\
         4,Ada,Quill,Ada robbed Bea today\n5,Ada,,Ada robbed Bea today\n6,,,today\n7,,,\n",
    );
    let fill = format!("{NAMES} --rows documents");
    let rows = folder.json(&format!("tag model new.csv {fill}"));
    let cells = |rows: &[Value]| {
        Vec::from_iter(
            rows.iter()
                .map(|row| [&row["Täter"], &row["VICTIM"]].map(|cell| cell.as_str().unwrap()).join("|")),
        )
    };
    assert_eq!(cells(&rows), ["Ada|Bea", " ada |=Bea", "Bea|Ada", "Ada|Quill", "Ada|", "-|-", "|"]);
    for (row, reason) in rows.iter().zip([
        "",
        "",
        "disputed role: \"Bea\"",
        "not in the report: \"Quill\"",
        "may be missing: \"Bea\" as VICTIM",
    ]) {
        let (check, score) = (row["check"].as_str().unwrap(), row["score"].as_f64().unwrap());
        assert!(check.starts_with(reason) && check.is_empty() == reason.is_empty(), "{row}");
        assert_eq!(score > 0.8, reason.is_empty(), "{row}");
    }

    for name in ["filled.xlsx", "filled.csv", "filled.jsonl"] {
        folder.succeed(&format!("tag model new.csv {fill} -o {name}"));
        let again = folder.json(&format!("tag model {name} {fill}"));
        assert_eq!((cells(&again), again[0].as_object().unwrap().len()), (cells(&rows), 6), "{name}");
        let read = folder.json(&format!("convert {name} {NAMES}"));
        assert_eq!([0, 3, 5].map(|at| labels(&read[at]).len()), [2, 1, 0], "{name}");
        assert_eq!(
            [3, 5].map(|at| &read[at]["annotated_for"]),
            [&json!(["SUSPECT"]), &json!(["SUSPECT", "VICTIM"])]
        );
    }
    assert!(folder.read("filled.csv").contains(r#"6,"-","-","#));
    let shown = folder.succeed(&format!("eval old.csv {NAMES} --model model"));
    assert!(
        shown.starts_with("Rows") && shown.contains("100.00") && !shown.contains("Exact span"),
        "{shown}"
    );
    assert!(folder.succeed(&format!("check new.csv {NAMES}")).contains("new.csv, line 5: VICTIM \"Quill\""));
    for (options, cause) in [
        ("--names VICTIM", "--rows documents"),
        ("--names VICTIM=Opfer --rows documents", "no column \"Opfer\""),
        ("--names WITNESS=Täter --rows documents", "no label \"WITNESS\""),
    ] {
        assert!(folder.messages(&format!("tag model new.csv {options}")).contains(cause), "{options}");
    }
}

#[test]
fn a_row_takes_its_text_from_the_file_with_its_id() {
    let folder = Folder::empty();
    std::fs::create_dir(folder.path("texts")).unwrap();
    for (name, text) in [
        ("007.txt", "So Ada robbed Bea."),
        ("B 2.txt", "So Bea fell."),
        ("9.txt", "Nobody has a row for this."),
    ] {
        folder.write(&format!("texts/{name}"), text);
    }
    folder.write("r.csv", "Register of 2026\nUnit,Nr.,Täter,VICTIM\n9,7,Ada,Bea\n9,b 2,,Bea\n");
    folder.write(
        "r.jsonl",
        "{\"id\":7,\"Täter\":[\"Ada\"],\"VICTIM\":\"Bea\"}\n{\"id\":\"B 2.txt\",\"VICTIM\":[\"Bea\"]}\n",
    );
    for name in ["r.csv", "r.jsonl"] {
        let read = folder.json(&format!("convert {name} {NAMES} --texts texts"));
        assert_eq!(
            Vec::from_iter(read.iter().map(labels)),
            [&["SUSPECT", "VICTIM"][..], &["VICTIM"]],
            "{name}"
        );
        assert!(folder.succeed(&format!("check {name} {NAMES} --texts texts")).contains("9.txt"));
        assert!(
            folder
                .messages(&format!("convert {name} --names VICTIMS --texts texts"))
                .contains("no column \"VICTIMS\"")
        );
    }
    folder.write("r.csv", "id,Täter,VICTIM\n7,Ada,Bea\n8,Ada,\n");
    assert!(
        folder
            .messages(&format!("convert r.csv {NAMES} --texts texts"))
            .contains("r.csv, line 3: texts has no file for the id \"8\"")
    );
    folder.write("texts/007.md", "Another.");
    assert!(folder.messages(&format!("convert r.csv {NAMES} --texts texts")).contains("fits both"));
}

#[test]
fn annotated_for_is_given_to_those_that_lack_it_and_survives_a_table() {
    let folder = Folder::empty();
    let line = |key: &str| format!(r#"{{"text":"Ada fell{}","label":[[0,3,"PER"]]{key}}}"#, key.len()) + "\n";
    folder.write("in.jsonl", line("") + &line(r#","annotated_for":["PER"]"#));
    folder.succeed("convert in.jsonl --annotated-for PER,LOC --map PER=PERSON -o out.csv");
    let listed = Vec::from_iter(
        folder.json("convert out.csv").iter().map(|document| document["annotated_for"].clone()),
    );
    assert_eq!(listed, [json!(["PERSON", "LOC"]), json!(["PERSON"])]);
    assert!(folder.succeed("check out.csv").contains("Looked for in"));
    assert!(folder.messages("convert out.csv -o out.conll").contains("annotated for only some labels"));
    folder.write("bad.jsonl", line(r#","annotated_for":7"#));
    assert!(folder.messages("convert bad.jsonl").contains("line 1: `annotated_for` is malformed"));
}
