//! `held restore`

use crate::common::Folder;

const RULES: &str = "[[rule]]\nlabel = 'PERSON'\nwords = ['Ada Quill', 'Bea Marsh']";

fn with_rules() -> Folder {
    let folder = Folder::empty();
    folder.write("r.toml", RULES);
    folder
}

#[test]
fn every_style_and_format_comes_back_as_it_was() {
    let folder = with_rules();
    let inputs = [
        ("txt", "", "Ada Quill met\r\nQUILL, ada@x.example.\r\n"),
        ("lines.txt", "--lines", "Ada Quill ran\n\nBea Marsh and marsh_7"),
        (
            "jsonl",
            "",
            "{\"id\":\"quill-1\",\"text\":\"Ada Quill ran\"}\n{\"id\":\"marsh-1\",\"text\":\"Bea Marsh ran\"}\n",
        ),
        ("csv", "", "id,text\r\n1,Ada Quill ran\r\n2,Bea Marsh sat\r\n"),
    ];
    for (extension, flag, content) in inputs {
        folder.write(&format!("in.{extension}"), content);
        for style in ["placeholder", "surrogate", "black"] {
            folder.succeed(&format!("redact rules:r.toml in.{extension} {flag} --style {style} -o out.{extension} --key key --force"));
            assert!(!folder.read(&format!("out.{extension}")).to_lowercase().contains("quill"));
            folder.succeed(&format!("restore out.{extension} {flag} --key key -o back.{extension} --force"));
            assert_eq!(
                folder.read(&format!("back.{extension}")).replace('"', ""),
                content.replace('"', ""),
                "{style}"
            );
        }
    }
}

#[test]
fn an_edited_text_takes_the_names_of_its_own_document_or_none() {
    let folder = with_rules();
    std::fs::create_dir(folder.path("in")).unwrap();
    folder.write("in/a.txt", "Quill, or Ada Quill.");
    folder.write("in/b.txt", "Bea Marsh sat.");
    folder.succeed("redact rules:r.toml in -o out/ --key key");
    assert_eq!(folder.json("restore out --key key")[0]["id"], "in/a.txt");
    folder.write("out/0000002-b.txt", "So [PERSON_1] met [PERSON_2].");
    let restore = "restore out/0000002-b.txt --key key --to text";
    assert_eq!(folder.succeed(restore), "So Bea Marsh met [PERSON_2].");
    assert!(folder.messages(restore).contains("does not explain"));
    folder.write("summary.txt", "[PERSON_1] left.");
    folder.write("summary.jsonl", r#"{"text":"[PERSON_1] left."}"#);
    for name in ["summary.txt", "summary.jsonl"] {
        assert!(folder.messages(&format!("restore {name} --key key -o back")).contains("nothing says which"));
    }
    assert!(!folder.path("back").exists());
    assert!(folder.messages("restore summary.txt --key in/a.txt").contains("a.txt, line 1"));
}

#[test]
fn sorted_rows_get_their_own_names_or_none() {
    let folder = with_rules();
    folder.write("a.csv", "text\n- Ada Quill fell.\nBea Marsh ran off.\nBea Marsh sat.\n");
    folder.succeed("redact rules:r.toml a.csv -o b.csv --key key");
    let written = folder.read("b.csv");
    let [header, first, second, third] = Vec::from_iter(written.lines())[..] else { panic!() };
    folder.write("b.csv", [header, second, first, third].join("\n"));
    assert_eq!(
        folder.succeed("restore b.csv --key key --to text"),
        "Bea Marsh ran off.\n- Ada Quill fell.\nBea Marsh sat.\n"
    );
    folder.write("b.csv", [header, second, &first.replace("fell", "slid"), third].join("\n"));
    assert!(folder.messages("restore b.csv --key key -o c.csv").contains("nothing says which"));
}
