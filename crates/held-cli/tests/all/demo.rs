//! The first run.

use crate::common::{Folder, labels};
use held::{Document, Entity};

/// The report with two of its people's names swapped wherever they stand, if it has two in different roles.
fn with_names_swapped(report: &Document) -> Option<String> {
    let people: Vec<&Entity> =
        report.entities.iter().flatten().filter(|entity| !entity.label.starts_with("LOC")).collect();
    let (one, other) = (people[0], people.iter().rfind(|other| other.label != people[0].label)?);
    let mut text: Vec<char> = report.text.chars().collect();
    for person in people.iter().rev() {
        let name = [(one, *other), (other, one)].into_iter().find(|(old, _)| old.text == person.text);
        text.splice(person.start..person.end, name.map_or(&person.text, |(_, new)| &new.text).chars());
    }
    Some(String::from_iter(text))
}

#[test]
fn the_demo_runs_and_its_roles_stay_put_when_names_are_swapped() {
    let folder = Folder::empty();
    let shown = folder.succeed("demo");
    for part in [
        "synthetic and model-labelled",
        "$ held train",
        "micro",
        "[Iara Monteiro VICTIM]",
        "[Iara Monteiro INVOLVED]",
    ] {
        assert!(shown.contains(part), "{part} is not in {shown}");
    }
    let last_row = Vec::from_iter(
        shown.lines().last().unwrap().split("  ").filter(|cell| !cell.is_empty()).map(str::trim),
    );
    assert_eq!(last_row[..3], ["3", "Vila Mansa", "LOC_RES"]);
    assert!(folder.read("held-demo/who-did-what.csv").contains(r#""Wilson Tavares","VICTIM","#));
    let reports = held::read(folder.path("held-demo/test.jsonl")).unwrap();
    let swapped: Vec<(&Document, String)> =
        reports.iter().filter_map(|one| Some((one, with_names_swapped(one)?))).collect();
    assert!(swapped.len() > 50);
    folder.write("swapped.txt", swapped.iter().map(|(_, text)| format!("{text}\n")).collect::<String>());
    for ((report, text), tagged) in
        swapped.iter().zip(folder.json("tag held-demo/model.held swapped.txt --lines"))
    {
        assert_eq!(
            labels(&tagged),
            report.entities.iter().flatten().map(|e| &e.label).collect::<Vec<_>>(),
            "{text}"
        );
    }
}

#[test]
fn the_demo_overwrites_no_file_of_the_user() {
    for name in ["train.jsonl", "model.held"] {
        let folder = Folder::empty();
        folder.write(name, "mine");
        let before = folder.files();
        assert_eq!(folder.run("demo .").status.code(), Some(1));
        assert!(folder.files() == before);
    }
}
