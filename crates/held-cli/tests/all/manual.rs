//! Runs the manual's shell, HTTP and Rust examples. `python/tests/test_manual.py` runs those in Python.
//!
//! A block fenced as `sh` is run. One fenced as `shell` is not: it installs something, or needs a corpus or a cluster.
#![cfg(unix)]

use std::fs;
use std::path::Path;
use std::process::Command;

use crate::common::{Folder, TRAIN};
use held_encoder::toy::Toy;

/// A server goes on in the background and takes a free port of loopback, to which `curl` is then sent.
const PRELUDE: &str = r#"
set -euo pipefail
servers=()
trap 'kill "${servers[@]}" 2>/dev/null || true' EXIT
held() {
    if [[ $1 != serve && $1 != annotate ]]; then "$HELD" "$@"; return; fi
    rm -f .address && mkfifo .address
    "$HELD" "${@/0.0.0.0/127.0.0.1}" --port 0 > .address &
    servers+=($!)
    read -r address < .address
    [[ $address =~ :([0-9]+)/ ]] && port=${BASH_REMATCH[1]}
}
curl() {
    set -- "${@/SERVER:/127.0.0.1:}"
    command curl --silent --show-error --fail --noproxy '*' "${@/:8700/:$port}"
}
"#;

fn page(name: &str) -> String {
    fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(name)).unwrap()
}

fn blocks(page: &str, language: &str) -> Vec<String> {
    let fenced = page.split("```").skip(1).step_by(2);
    fenced.filter_map(|block| block.strip_prefix(language)?.strip_prefix('\n')).map(String::from).collect()
}

/// Every file that an example takes for granted. The names in them are fictional.
fn readers_folder() -> Folder {
    let folder = Folder::with_data();
    let all = fs::read_to_string(folder.path("train.jsonl")).unwrap();
    let some =
        |skipped| all.lines().skip(skipped).step_by(4).flat_map(|line| [line, "\n"]).collect::<String>();
    for (name, skipped) in [("labelled", 0), ("new", 1), ("dev", 2), ("test", 3)] {
        folder.write(&format!("{name}.jsonl"), some(skipped));
    }
    folder.write("from-another-tool.jsonl", some(3).replace("SUSPECT", "PER").replace("VICTIM", "PER"));
    let place = |day| format!(r#"{{"text":"Harwick slept on day {day}","label":[[0,7,"LOC"]]}}"#) + "\n";
    folder.write("train.jsonl", some(0) + &(1..5).map(place).collect::<String>());
    folder.write("rules.toml", &blocks(&page("docs/rules.md"), "toml")[0]);
    folder.write("officers.txt", "Ivy\nJon\n");
    folder.write("report.txt", "Ada robbed Bea today\n");
    for name in ["reports", "archive", "more"] {
        fs::create_dir(folder.path(name)).unwrap();
        folder.write(&format!("{name}/1.txt"), "Ivy robbed Jon today\n");
        folder.write(&format!("{name}/2.txt"), "Jon robbed Ivy today\n");
    }
    folder.write("cases.csv", "id,Narrative,Summary,Unit\n1,Ada robbed Bea today at noon,Ada fled,North\n");
    let row = |(number, (a, b))| {
        format!("{number},2026-01-{number:02},{},{a},{b},{a} robbed {b} today\n", number / 2)
    };
    let pairs = ["Ada", "Bea", "Dov", "Eli"].into_iter().flat_map(|a| ["Fay", "Gus", "Hal"].map(|b| (a, b)));
    let rows: String = (1..).zip(pairs).map(row).collect();
    folder.write(
        "register.csv",
        format!("id,Date,Case,Suspect,Victim,text\n{rows}13,2026-02-01,9,,,Ivy robbed Jon today\n"),
    );
    for (model, name) in [("", "model.held"), (" --map SUSPECT=PER --map VICTIM=PER", "general.held")] {
        let tree = if model.is_empty() { "--labels labels.toml" } else { "" };
        folder
            .succeed(&(TRAIN.replace("--labels labels.toml -o model", &format!("{tree} -o {name}")) + model));
    }
    for line in [
        "convert test.jsonl -o test.conll",
        "tag model.held test.conll -o other-tool.conll",
        "convert train.jsonl -o train.tsv",
        "convert archive --to text -o archive.txt.gz",
        "convert archive -o archive.txt",
        "vectors archive.txt -o vectors.bin --set width=8",
    ] {
        folder.succeed(line);
    }
    let cases = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cases");
    for name in ["cases.xlsx", "export.zip"] {
        fs::copy(cases.join(name), folder.path(name)).unwrap();
    }
    folder
}

/// Toy checkpoints stand in for those that the examples name.
fn add_checkpoints(folder: &Folder) {
    let encoder = Toy::with_layers("bert", 0, 4);
    let tagger = Toy::new("bert", 0).with_tags(&["O", "B-PER", "I-PER"]);
    encoder.write(&folder.path("my-bert")).unwrap();
    tagger.write(&folder.path("tuned-on-a-gpu")).unwrap();
    for (name, toy) in [
        ("FacebookAI--xlm-roberta-base", &encoder),
        ("google-bert--bert-base-german-cased", &encoder),
        ("dslim--bert-base-NER", &tagger),
    ] {
        let (home, commit) = (folder.path(&format!("hub/models--{name}")), "a".repeat(40));
        toy.write(&home.join("snapshots").join(&commit)).unwrap();
        fs::create_dir(home.join("refs")).unwrap();
        fs::write(home.join("refs/main"), commit).unwrap();
    }
}

/// What the reader does in the annotation page.
const LABEL_BY_PAGE: &str =
    "held annotate cases.db labelled.jsonl dev.jsonl --labels labels.toml; kill $!; wait $! || true\n";

#[test]
fn the_shell_examples_of_every_page_run_in_order() {
    let docs = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("../../docs")).unwrap();
    let names = docs.map(|entry| format!("docs/{}", entry.unwrap().file_name().display()));
    let mut printed = String::new();
    let files = readers_folder();
    add_checkpoints(&files);
    for name in names.filter(|name| name.ends_with(".md")).chain(["README.md".into()]) {
        let examples = blocks(&page(&name), "sh").concat();
        if examples.is_empty() {
            continue;
        }
        let folder = Folder::empty();
        assert!(
            Command::new("cp").arg("-R").args([files.path("."), folder.path("")]).status().unwrap().success()
        );
        let start = if examples.contains("cases.db") { LABEL_BY_PAGE } else { "" };
        let done = Command::new("bash")
            .args(["-c", &format!("{PRELUDE}{start}set -x\n{examples}")])
            .current_dir(folder.path(""))
            .env("HELD", env!("CARGO_BIN_EXE_held"))
            .env("HF_HUB_CACHE", folder.path("hub"))
            .env("HF_HUB_OFFLINE", "1")
            .env_remove("HELD_TOKEN")
            .output()
            .unwrap();
        assert!(done.status.success(), "{name}: {}", String::from_utf8_lossy(&done.stderr));
        printed += &String::from_utf8_lossy(&done.stdout);
    }
    assert!(printed.contains(r#"{"text":"Anna robbed Ada","entities":["#), "the answer of /v1/tag");
}

#[test]
fn the_rust_example_of_the_readme_runs() -> held::Result<()> {
    let folder = Folder::with_model();
    fs::rename(folder.path("model"), folder.path("model.held")).unwrap();
    std::env::set_current_dir(folder.path("")).unwrap();

    let model = held::Model::load("model.held")?;
    for entity in model.tag("Anna stole Ada's car")? {
        println!("{} is a {}", entity.text, entity.label);
    }

    let unindented = |code: &str| code.lines().map(str::trim).collect::<Vec<_>>().join("\n");
    let [example] = &blocks(&page("README.md"), "rust")[..] else { panic!("each example needs a test") };
    assert!(unindented(include_str!("manual.rs")).contains(&unindented(example)), "copy the example here");
    Ok(())
}
