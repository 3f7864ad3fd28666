//! The commands, as a user runs them.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use crate::common::{Folder, TRAIN, labels};
use serde_json::json;

#[test]
fn train_says_what_it_held_out_and_info_describes_the_model() {
    let folder = Folder::with_data();
    let output = folder.run(TRAIN);
    let messages = String::from_utf8(output.stderr).unwrap();
    assert!(
        output.stdout.is_empty()
            && messages.contains("holding out 6 of 64")
            && messages.contains("epoch   8")
    );
    let info = &folder.json("info model --json")[0];
    assert_eq!((&info["labels"]["VICTIM"], &info["recipe"]["width"]), (&json!(58), &json!(16)));
    assert!(folder.succeed("info model").contains("\n  VICTIM"));
    assert!(folder.run(&format!("{TRAIN} --quiet")).stderr.is_empty());
}

#[test]
fn a_recipe_file_from_a_model_trains_the_same_model() {
    let folder = Folder::with_model();
    folder.write("recipe.toml", folder.succeed("info model").split_once("Recipe\n").unwrap().1);
    folder.succeed("train train.jsonl --labels labels.toml -o again --recipe recipe.toml");
    assert!(folder.files()[&folder.path("model")] == folder.files()[&folder.path("again")]);
}

#[test]
fn tag_keeps_order_count_and_other_keys() {
    let folder = Folder::with_model();
    folder.write("a.txt", "Zoë robbed Ada today\r\n\nBea robbed Dov today\n");
    folder.write("b.jsonl", r#"{"case":[1],"id":"7","text":"Eli robbed Zoë today","entities":[]}"#);
    assert_eq!(folder.json("tag model a.txt").len(), 1);
    let documents = folder.json("tag model a.txt b.jsonl --lines");
    assert_eq!(documents.iter().map(|document| labels(document).len()).collect::<Vec<_>>(), [2, 0, 2, 2]);
    let (last, score) = (&documents[3], &documents[3]["entities"][1]["score"]);
    assert_eq!((&last["id"], &last["case"]), (&json!("7"), &json!([1])));
    let path = ["PERSON", "VICTIM"];
    let expected = json!({"start": 11, "end": 14, "text": "Zoë", "group": "2", "label": "VICTIM", "path": path, "depth": 0, "score": score});
    assert_eq!(last["entities"][1], expected);
    assert_eq!(labels(&folder.json("tag model b.jsonl --map SUSPECT= --map VICTIM=V")[0]), ["V"]);
}

#[test]
fn eval_scores_a_model_and_its_predictions_alike() {
    let folder = Folder::with_model();
    folder.succeed("tag model train.jsonl -o tagged.jsonl");
    let report = folder.json("eval train.jsonl --model model --json");
    assert_eq!(
        report,
        folder.json("eval train.jsonl --predictions tagged.jsonl --labels labels.toml --json")
    );
    assert_eq!(report[0]["micro"]["correct"], 128);
    assert!(folder.succeed("eval train.jsonl --model model").contains("right span, wrong role"));
}

#[test]
fn a_pipe_is_answered_line_by_line_and_may_close() {
    let folder = Folder::with_model();
    let mut child =
        folder.command("tag model --lines").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let (mut input, mut answer) = (child.stdin.take().unwrap(), String::new());
    input.write_all(b"Ada robbed Bea today\n").unwrap();
    BufReader::new(child.stdout.take().unwrap()).read_line(&mut answer).unwrap();
    assert!(answer.contains("VICTIM"));
    input.write_all(b"Nobody reads this\n").unwrap();
    drop(input);
    assert_eq!(child.wait().unwrap().code(), Some(0));
}

#[test]
fn wrong_usage_exits_with_2() {
    for line in ["", "train train.jsonl", "tag model --min-score 2", "eval gold", "tag model --threads 0"] {
        assert_eq!(Folder::empty().run(line).status.code(), Some(2), "{line}");
    }
}

#[test]
fn keep_spans_gives_roles_to_another_tools_entities_and_keeps_the_rest() {
    let folder = Folder::with_model();
    let entities = json!([{"start": 0, "end": 2, "label": "PER"}, {"start": 11, "end": 14, "label": "PERSON"}, {"start": 15, "end": 20, "label": "DATE"}]);
    folder.write("other.jsonl", json!({"text": "Eli robbed Zoë today", "entities": entities}).to_string());
    let line = "tag model other.jsonl --keep-spans --map PER=PERSON --map VICTIM=V";
    let tagged = &folder.json(line)[0];
    assert_eq!(
        (labels(tagged), &tagged["entities"][0]["text"]),
        (vec!["SUSPECT", "V", "DATE"], &json!("El"))
    );
    assert!(String::from_utf8(folder.run(line).stderr).unwrap().contains("other.jsonl, line 1: DATE"));
}

#[test]
fn init_brings_its_recipe_and_tree_under_the_new_names() {
    let folder = Folder::with_model();
    folder.succeed("train train.jsonl --init model -o renamed --map VICTIM=PREY --set epochs=0");
    assert_eq!(folder.json("tag renamed train.jsonl")[0]["entities"][1]["path"], json!(["PERSON", "PREY"]));
}

#[test]
fn split_loses_no_document_prints_shares_and_warns_of_a_rare_label() {
    let folder = Folder::with_data();
    folder.write("rare.conll", "Harwick B-LOC\nsleeps O\n");
    let output = folder.run("split train.jsonl rare.conll -o parts");
    let parts =
        ["train", "dev", "test"].map(|name| held::read(folder.path(&format!("parts/{name}.jsonl"))).unwrap());
    assert_eq!(parts.each_ref().map(Vec::len), [39, 13, 13]);
    let table = String::from_utf8(output.stdout).unwrap();
    let row = table.lines().find(|line| line.starts_with("VICTIM")).unwrap();
    assert_eq!(row.split_whitespace().collect::<Vec<_>>(), ["VICTIM", "64", "0.494", "0.500", "0.500"]);
    assert!(
        String::from_utf8(output.stderr)
            .unwrap()
            .contains("LOC has too few documents (1), and is missing from dev and test")
    );
}

#[test]
#[cfg(target_os = "linux")]
fn bash_completes_commands_options_and_values() {
    let script = Folder::empty().succeed("completions bash");
    for (words, expected) in
        [("held tr", "train"), ("held tag --min", "--min-score"), ("held tag --to ex", "excel")]
    {
        let ask = r#"COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); _held held "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"; echo "${COMPREPLY[@]}""#;
        let folder = Folder::empty();
        folder.write("complete", format!("{script}\nCOMP_WORDS=({words}); {ask}"));
        let answer = std::process::Command::new("bash").arg(folder.path("complete")).output().unwrap();
        assert_eq!(String::from_utf8(answer.stdout).unwrap().trim(), expected);
    }
}

#[test]
fn each_point_of_the_pages_curve_is_what_its_threshold_gives() {
    let folder = Folder::with_data();
    folder.succeed(&format!("{TRAIN} --set epochs=2"));
    folder.succeed("eval train.jsonl --model model --html scores.html");
    let page = folder.read("scores.html");
    let points = page.split("data-points=\"").nth(1).unwrap().split('"').next().unwrap();
    let points: Vec<[f64; 4]> = serde_json::from_str(points).unwrap();
    assert!(points.len() > 3);
    for [threshold, precision, recall, _] in points.iter().step_by(points.len() / 3) {
        folder.succeed(&format!("tag model train.jsonl --min-score {threshold} -o tagged.jsonl"));
        let report =
            &folder.json("eval train.jsonl --predictions tagged.jsonl --labels labels.toml --json")[0];
        for (name, shown) in [("precision", precision), ("recall", recall)] {
            assert!(
                (100.0 * report["micro"][name].as_f64().unwrap() - shown).abs() < 0.051,
                "{name} at {threshold}"
            );
        }
    }
}
