//! Annotation projects as files. The servers and their pages are tested in `python/tests`.

use crate::common::Folder;

/// From the release that wrote this format; never write it again. It has a starting and a trained model, a renamed
/// label, and documents in every state. The names are fictional.
const VERSION_1: &[u8] = include_bytes!("../cases/version-1.db");

fn with_project(bytes: &[u8]) -> Folder {
    let folder = Folder::empty();
    folder.write("cases.db", bytes);
    folder
}

#[test]
fn a_version_1_project_is_read_whole_and_left_as_it_is() {
    let folder = with_project(VERSION_1);
    assert_eq!(folder.succeed("convert cases.db"), include_str!("../cases/version-1.jsonl"));
    folder.succeed("check cases.db");
    assert!(folder.files().into_values().eq([VERSION_1]));
}

/// It has a conflict, an entity with keys of its own, and the twin of a test document. Never write it again.
#[test]
fn a_version_2_project_is_read_whole_and_left_as_it_is() {
    let bytes = include_bytes!("../cases/version-2.db");
    let folder = with_project(bytes);
    let output = folder.run("convert cases.db");
    assert_eq!(String::from_utf8_lossy(&output.stdout), include_str!("../cases/version-2.jsonl"));
    assert!(String::from_utf8_lossy(&output.stderr).contains("copies have different labels"));
    assert!(folder.files().into_values().eq([bytes]));
}

/// It has two annotators, a document of every standing, a late label, and a web page that is signed off. Never write it again.
#[test]
fn a_version_3_project_is_read_whole() {
    let folder = with_project(include_bytes!("../cases/version-3.db"));
    assert_eq!(
        String::from_utf8_lossy(&folder.run("convert cases.db").stdout),
        include_str!("../cases/version-3.jsonl")
    );
    assert!(folder.succeed("agree cases.db").contains("3 documents"));
    assert!(folder.run("redact --reviewed cases.db -o out/").status.success());
    let copy = std::fs::read_to_string(folder.path("out/0000001-redacted-5.html")).unwrap();
    assert!(copy.contains("<p>[PERSON_1] left."));
    assert_eq!(
        std::fs::read_dir(folder.path("out")).unwrap().count(),
        1,
        "nobody has looked for the late label in the others"
    );
}

#[test]
fn a_newer_project_asks_for_an_upgrade() {
    let mut bytes = VERSION_1.to_vec();
    // SQLite's `user_version`, big-endian.
    bytes[60..64].copy_from_slice(&999_u32.to_be_bytes());
    let output = with_project(&bytes).run("convert cases.db");
    assert!(String::from_utf8_lossy(&output.stderr).contains("format version 999"));
    assert_eq!(output.status.code(), Some(1));
}

#[test]
fn a_damaged_project_never_panics_and_a_cut_one_is_refused() {
    for at in (100..VERSION_1.len()).step_by(VERSION_1.len() / 40) {
        let mut bytes = VERSION_1.to_vec();
        bytes[at..].iter_mut().take(3000).for_each(|byte| *byte = !*byte);
        assert!(matches!(with_project(&bytes).run("convert cases.db").status.code(), Some(0 | 1)), "at {at}");
    }
    let output = with_project(&VERSION_1[..VERSION_1.len() / 2]).run("convert cases.db");
    assert!(String::from_utf8_lossy(&output.stderr).contains("cases.db: the project is damaged"));
}

#[test]
fn no_output_replaces_a_project() {
    let folder = Folder::with_data();
    folder.write("cases.db", VERSION_1);
    for line in ["convert train.jsonl --to jsonl -o cases.db", "train train.jsonl --set epochs=1 -o cases.db"]
    {
        assert_eq!(folder.run(line).status.code(), Some(1), "{line}");
        assert_eq!(std::fs::read(folder.path("cases.db")).unwrap(), VERSION_1);
    }
}
