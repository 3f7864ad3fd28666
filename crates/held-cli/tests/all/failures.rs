//! Bad input and cut-off runs leave earlier files as they were.

use std::time::{Duration, Instant};

use crate::common::{Folder, TRAIN};

#[test]
fn bad_input_gets_one_message_and_exit_1() {
    let folder = Folder::with_model();
    let model = std::fs::read(folder.path("model")).unwrap();
    folder.write("empty.jsonl", "");
    folder.write("one.conll", "Ada B-PER\nleft O\n\nAda B-PER\nleft O\n");
    folder.write("none.jsonl", r#"{"text":"a","entities":[]}"#);
    folder.write(
        "past.jsonl",
        "{\"text\":\"a\"}\n{\"text\":\"a\",\"entities\":[{\"start\":0,\"end\":2,\"label\":\"X\"}]}",
    );
    folder.write("cycle.toml", "A = ['B']\nB = ['A']");
    folder.write("recipe.toml", "epochs = 1\nepohcs = 2");
    folder.write("cut", &model[..model.len() / 2]);
    folder.write("out.jsonl", "earlier results");
    folder.write("text.txt", "Ada robbed Bea");
    folder.write("blank.txt", " \n\n");
    folder.write("noise.txt", b"words\nand \0\x81\x9d\xff\0");
    folder.write("zip", b"PK\x03\x04");
    folder.write("pickle", b"\x80\x04\x95");
    folder.write("narrow.vec", "2 2\nAda 1 2\nBea 1\n");
    let cases = [
        (
            "train train.jsonl -o model --unlabelled text.txt --unlabelled blank.txt",
            "blank.txt: the file is empty",
        ),
        ("train train.jsonl -o model --unlabelled noise.txt", "noise.txt, line 2"),
        ("train train.jsonl -o model --unlabelled missing.txt", "missing.txt"),
        ("train train.jsonl -o model --vectors zip", "zip: this is a zip archive"),
        ("train train.jsonl -o model --vectors pickle", "pickle: this is a Python pickle"),
        ("train train.jsonl -o model --vectors narrow.vec", "narrow.vec, line 3"),
        ("train train.jsonl -o model --recipe plsner --set word_window=4", "must be odd"),
        ("vectors blank.txt -o out.jsonl", "blank.txt: the file is empty"),
        ("vectors zip -o out.jsonl", "zip: this is a zip archive"),
        ("vectors text.txt -o out.jsonl", "lower min_count"),
        ("vectors text.txt -o text.txt", "also an input"),
        ("vectors train.jsonl -o out.jsonl --set size=5", "the keys for vectors are"),
        ("vectors train.jsonl -o out.jsonl --set learning_rate=1e30", "NaN"),
        ("train one.conll -o model", "--set min_documents=1"),
        ("train empty.jsonl -o model", "empty.jsonl: the file is empty"),
        ("train none.jsonl -o model", "none.jsonl: the training data has no entities"),
        ("train past.jsonl -o model", "past.jsonl, line 2"),
        ("train missing.jsonl -o model", "missing.jsonl"),
        ("train train.jsonl -o model --dev none.jsonl", "the dev data has no entities"),
        ("train train.jsonl -o model --labels cycle.toml", "cycle.toml, line 2: the tree has a cycle"),
        ("train train.jsonl -o model --recipe recipe.toml", "recipe.toml, line 2: unknown recipe key"),
        ("train train.jsonl -o model --recipe slow", "no base recipe"),
        ("train train.jsonl -o model --set epoch=2", "did you mean epochs?"),
        ("train train.jsonl -o model --set dropout=1", "dropout cannot be"),
        ("train train.jsonl -o model --set learning_rate=1e30", "NaN"),
        ("train train.jsonl -o model --set mask=token", "it belongs to held"),
        ("train train.jsonl -o model --recipe held --set loss=hinge", "loss cannot be `hinge`"),
        ("train train.jsonl -o model --recipe held --set words=frozen", "give --vectors"),
        ("train train.jsonl -o model --set augment=1 --set augment_by=both", "give --vectors"),
        ("train train.jsonl -o model --set epochs=0", "give --init"),
        ("train train.jsonl -o new --init cut", "cut is damaged"),
        ("train train.jsonl -o new --init model --recipe cnn", "cannot start from fast models"),
        ("train train.jsonl -o new --init model --set width=7", "width is 16 in the model of --init"),
        ("split empty.jsonl -o parts", "empty.jsonl: the file is empty"),
        ("split train.jsonl -o .", "also an input"),
        ("train train.jsonl -o train.jsonl", "also an input"),
        ("train train.jsonl -o nowhere/model", "cannot write nowhere/model"),
        ("train train.jsonl -o new/", "name a file, not a folder"),
        ("tag model train.jsonl -o new/", "name a file, not a folder"),
        ("convert train.jsonl -o new/", "name a file, not a folder"),
        ("eval train.jsonl --model model --html new/", "name a file, not a folder"),
        ("redact model train.jsonl -o out.jsonl --key new/", "name a file, not a folder"),
        ("tag cut train.jsonl -o out.jsonl", "cut is damaged"),
        ("tag train.jsonl model", "not a held model"),
        ("tag model train.jsonl past.jsonl -o out.jsonl", "past.jsonl, line 2"),
        ("eval train.jsonl --predictions none.jsonl", "same texts"),
    ];
    let before = folder.files();
    for (line, cause) in cases {
        let output = folder.run(&format!("{line} --quiet"));
        let message = String::from_utf8(output.stderr).unwrap();
        assert!(
            message.starts_with("error: ") && message.contains(cause) && message.lines().count() == 1,
            "{line}: {message}"
        );
        assert_eq!(output.status.code(), Some(1), "{line}");
        assert!(folder.files() == before, "{line} changed a file");
    }
}

#[test]
fn a_killed_training_resumes_to_the_same_bytes() {
    let (folder, line) = (Folder::with_data(), format!("{TRAIN} --set epochs=40 --set patience=0 --quiet"));
    folder.succeed(&line);
    let unbroken = folder.files();
    folder.write("model", "an earlier model");
    let (mut child, start) = (folder.command(&line).spawn().unwrap(), Instant::now());
    while !folder.path("model.checkpoint").exists() && start.elapsed() < Duration::from_secs(60) {
        std::thread::sleep(Duration::from_millis(1));
    }
    child.kill().unwrap();
    assert!(!child.wait().unwrap().success());
    assert_eq!(std::fs::read(folder.path("model")).unwrap(), b"an earlier model");
    folder.succeed(&format!("{line} --resume"));
    assert!(std::fs::read(folder.path("model")).unwrap() == unbroken[&folder.path("model")]);
    assert!(!folder.path("model.checkpoint").exists());
}

/// A limit on the size of files stands in for a full disk.
#[cfg(unix)]
#[test]
fn a_write_that_fails_halfway_harms_no_file() {
    let folder = Folder::with_model();
    folder.write("out.jsonl", "earlier results");
    let before = folder.files();
    for line in [TRAIN, "tag model train.jsonl -o out.jsonl"] {
        let script = format!("trap '' XFSZ; ulimit -f 4; exec \"$0\" {line}");
        let mut shell = std::process::Command::new("sh");
        let output = shell
            .args(["-c", &script, env!("CARGO_BIN_EXE_held")])
            .current_dir(folder.path(""))
            .output()
            .unwrap();
        assert_eq!(output.status.code(), Some(1));
        assert!(String::from_utf8(output.stderr).unwrap().contains("error: cannot write"));
        assert!(folder.files() == before);
    }
}
