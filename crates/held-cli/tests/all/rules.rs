//! Rules as a model, beside a model, and in training.

use std::process::Stdio;

use serde_json::{Value, json};

use crate::common::{Folder, TRAIN, labels};

const SMALL: &str = "--set width=16 --set x.table_width=8 --set learning_rate=0.02";

fn found(document: &Value) -> Vec<String> {
    let show = |entity: &Value| {
        format!("{} {}", entity["text"].as_str().unwrap(), entity["label"].as_str().unwrap())
    };
    document["entities"].as_array().unwrap().iter().map(show).collect()
}

fn list(label: &str, words: &[impl AsRef<str>]) -> String {
    format!(
        "[[rule]]\nlabel = '{label}'\nwords = {}\n",
        json!(Vec::from_iter(words.iter().map(AsRef::as_ref)))
    )
}

/// Made-up words, which no spelling tells apart.
fn names(count: usize) -> Vec<String> {
    let syllable = |number: usize| ["ka", "lo", "mi", "ru", "ze", "ta", "vo", "ni"][number % 8];
    let name =
        |number: usize| format!("Q{}{}{}", syllable(number), syllable(number / 8), syllable(number / 64));
    (0..count).map(|number| name(number * 37 % 512)).collect()
}

#[test]
fn rules_alone_are_a_model_for_every_command() {
    let folder = Folder::with_data();
    folder.write("r.toml", list("SUSPECT", &["ada"]));
    folder.write(
        "a.txt",
        "Ada wrote to a@x.example, A@X.example and b@x.example on 3 May 2021, CPF 529.982.247-25",
    );
    let [tagged] = &folder.json("tag rules:r.toml a.txt --with rules:builtin")[..] else { panic!() };
    assert_eq!(labels(tagged), ["SUSPECT", "EMAIL", "EMAIL", "EMAIL", "DATE", "CPF"]);
    let entities = tagged["entities"].as_array().unwrap();
    assert_eq!(Vec::from_iter(entities[1..4].iter().map(|entity| entity["group"].clone())), ["2", "2", "3"]);
    assert_eq!((&entities[5]["path"], &entities[5]["score"]), (&json!(["ID", "CPF"]), &json!(1.0)));
    assert_eq!(folder.json("tag rules:r.toml a.txt --rows documents")[0]["SUSPECT"], "Ada");
    assert_eq!(folder.json("eval train.jsonl --model rules:r.toml --json")[0]["micro"]["precision"], 0.5);
    assert!(folder.succeed("info rules:r.toml").contains("a list of 1 name for SUSPECT"));
    assert!(folder.messages("tag r.toml a.txt").contains("write rules:r.toml"));
    assert!(folder.messages("tag rules:r.toml a.txt -o r.toml").contains("is also an input"));

    let model = held::Model::from_bytes(&held::Model::load("rules:builtin").unwrap().to_bytes()).unwrap();
    for _ in 0..2 {
        assert_eq!(model.tag("Ask a@x.example").unwrap()[0].label, "EMAIL");
    }
}

#[test]
fn a_rule_wins_over_a_model_unless_it_leaves_the_role_open_and_never_holds_for_all() {
    let folder = Folder::with_model();
    folder.write("a.txt", "Ada robbed Bea today");
    let with = |rules: String| {
        folder.write("r.toml", rules);
        found(&folder.json("tag model a.txt --with rules:r.toml")[0])
    };
    assert_eq!(with(list("OFFICER", &["Ada"])), ["Ada OFFICER", "Bea VICTIM"]);
    assert_eq!(with(list("PERSON", &["Ada"])), ["Ada SUSPECT", "Bea VICTIM"]);
    assert_eq!(with(list("ACT", &["robbed Bea"])), ["Ada SUSPECT", "robbed Bea ACT", "Bea VICTIM"]);
    assert_eq!(with(format!("never = ['BEA', 'today']\n{}", list("TIME", &["today"]))), ["Ada SUSPECT"]);
    assert_eq!(
        folder.succeed("redact model a.txt --with rules:r.toml --to text"),
        "[SUSPECT_1] robbed Bea today"
    );
}

#[test]
fn a_list_is_a_feature_in_training_and_can_be_exchanged_later() {
    let folder = Folder::empty();
    let names = names(300);
    let line = |(at, name): (usize, &String)| {
        let entities = json!([{"start": 4, "end": 11, "label": if at.count_ones().is_multiple_of(2) { "OFFICER" } else { "OTHER" }}]);
        format!("{}\n", json!({"text": format!("Ask {name} now"), "entities": entities}))
    };
    let lines = Vec::from_iter(names.iter().enumerate().map(line));
    folder.write("train.jsonl", lines[..240].concat());
    folder.write("test.jsonl", lines[240..].concat());
    let half =
        |rest| Vec::from_iter((0..names.len()).filter(|at| at.count_ones() % 2 == rest).map(|at| &names[at]));
    let [even, odd] = [0, 1].map(|rest| list("STAFF", &half(rest)));
    folder.write("even.toml", even);
    folder.write("odd.toml", odd);
    let said = folder.messages(&format!("train train.jsonl --with rules:even.toml -o model {SMALL}"));
    assert!(
        said.contains("STAFF (150 names)")
            && folder.succeed("info model").contains("150 names for STAFF, as features"),
        "{said}"
    );
    folder.succeed("train train.jsonl --init model --set epochs=0 -o same");
    folder.succeed("train train.jsonl --init model --set epochs=0 --with rules:odd.toml -o other");
    std::fs::remove_file(folder.path("even.toml")).unwrap();
    let f1 = |model| {
        folder.json(&format!("eval test.jsonl --model {model} --json"))[0]["micro"]["f1"].as_f64().unwrap()
    };
    assert!(
        f1("model") > 0.95 && f1("same") > 0.95 && f1("other") < 0.2,
        "{:?}",
        ["model", "same", "other"].map(f1)
    );
    assert!(!String::from_utf8_lossy(&std::fs::read(folder.path("model")).unwrap()).contains(&names[0]));
}

#[test]
fn with_no_labels_a_first_model_finds_names_that_are_on_no_list() {
    let folder = Folder::with_data();
    let names = names(200);
    let line = |(at, name): (usize, &String)| {
        format!("Then officer {name} drove to the {} gate.\n", ["north", "Old", "south"][at % 3])
    };
    folder.write("archive.txt", names[..180].iter().enumerate().map(line).collect::<String>());
    folder.write("r.toml", list("OFFICER", &[&names[..60], &["Zed Tarn".into()]].concat()));
    let train = format!("train --unlabelled archive.txt --with rules:r.toml -o model --force {SMALL}");
    assert!(folder.messages(&train).contains("OFFICER (61 names)"));
    folder.write("a.txt", format!("{}We met zed tarn.\n", line((1, &names[190]))));
    let tagged = folder.json("tag model a.txt --lines");
    assert_eq!(found(&tagged[0]), [format!("{} OFFICER", names[190])]);
    assert!(found(&tagged[1]).contains(&"zed tarn OFFICER".into()));

    let piped = Stdio::from(std::fs::File::open(folder.path("train.jsonl")).unwrap());
    assert!(
        folder.command(&format!("{train} --set epochs=1")).stdin(piped).output().unwrap().status.success()
    );
    assert_eq!(
        folder.json("info model --json")[0]["labels"].as_object().unwrap().keys().collect::<Vec<_>>(),
        ["SUSPECT", "VICTIM"]
    );
}

#[test]
fn a_teacher_alone_gives_a_first_model() {
    let folder = Folder::with_model();
    folder.succeed("convert train.jsonl -o archive.txt");
    folder.succeed(
        &TRAIN
            .replace("train.jsonl", "--unlabelled archive.txt --teacher model")
            .replace("-o model", "-o first"),
    );
    assert_eq!(folder.json("eval train.jsonl --model first --json")[0]["micro"]["f1"], 1.0);
}
