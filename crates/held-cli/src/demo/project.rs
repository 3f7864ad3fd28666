//! The files of the sample project.

use std::fs;
use std::path::Path;

use held::{Document, Result};
use held_core::Place;
use held_formats::output::{create_folder, write_file};
use serde_json::json;

use super::register::register;
use super::reports::reports;

pub(crate) const MODEL: &str = "model.held";
pub(crate) const TAGGED: &str = "tagged.jsonl";
pub(crate) const TABLE: &str = "who-did-what.csv";
pub(crate) const REGISTER: &str = "register.csv";
const SPLITS: [(&str, usize); 3] = [("train", 400), ("dev", 60), ("test", 60)];

const README: &str = "\
# A sample project for held

These police reports are synthetic and model-labelled: a language model wrote the templates and their
labels, and a program combined them. Every person, place and event is fictional. Scores on them show that
the program works, and say nothing about its accuracy on real text.

| File | What it holds |
|---|---|
| `train.jsonl`, `dev.jsonl`, `test.jsonl` | Labelled reports, one a line. Write your own data like this. |
| `labels.toml` | The label tree: which labels are roles of which. |
| `register.csv` | Further reports with typed names instead of labels. Its last rows are not yet filled in. |
| `new.txt` | Reports without labels, one a line. |
| `model.held`, `tagged.jsonl`, `who-did-what.csv` | What `held train` and `held tag` made of them. |
";

const LABELS: &str = r#"# INVOLVED is a suspect or a witness. LOC_DEATH is where the victim died, LOC_RES where they lived.
PERSON = ["VICTIM", "PARENTS", "INVOLVED"]
LOCATION = ["LOC_DEATH", "LOC_RES"]
"#;

/// Fictional. The second is the first with two names swapped.
const NEW_REPORTS: &str = "\
Na noite de sábado, Renato Valadão matou Iara Monteiro a facadas na Rua dos Sabiás. A mãe da vítima, Neide Monteiro, disse que ela morava em Monte Brando.
Na noite de sábado, Iara Monteiro matou Renato Valadão a facadas na Rua dos Sabiás. A mãe da vítima, Neide Monteiro, disse que ele morava em Monte Brando.
O corpo de Wilson Tavares, filho de Cícero Tavares, foi encontrado na oficina de Denise Prado. Ele residia na Travessa do Sol, bairro Vila Mansa. A morte de Wilson teria sido motivada por dívidas.
";

/// Writes the project into `folder`. Files of an earlier demo are replaced, and no others.
pub(crate) fn write(folder: &Path) -> Result<()> {
    let fixed = [("README.md", README), ("labels.toml", LABELS), ("new.txt", NEW_REPORTS)];
    let mut files: Vec<_> = fixed.iter().map(|(name, text)| (folder.join(name), text.to_string())).collect();
    let mut reports = reports();
    for (split, count) in SPLITS {
        let lines =
            (1..=count).zip(&mut reports).map(|(number, report)| line(&format!("{split}-{number}"), &report));
        files.push((folder.join(format!("{split}.jsonl")), lines.collect()));
    }

    files.push((folder.join(REGISTER), register(reports)));

    let is_ours = |path: &Path, text: &str| fs::read(path).is_ok_and(|bytes| bytes == text.as_bytes());
    let changed =
        files.iter().find(|(path, text)| path.exists() && !is_ours(path, text)).map(|(path, _)| path.clone());
    let results = [MODEL, TAGGED, TABLE].map(|name| folder.join(name));
    let foreign = results.into_iter().find(|path| path.exists() && !is_ours(&files[0].0, README));
    if let Some(path) = changed.or(foreign) {
        let problem =
            "the demo would overwrite this file; name another folder, as in `held demo other-folder`";
        return Err(Place::of_path(&path).error(problem));
    }
    create_folder(folder)?;
    files.iter().try_for_each(|(path, text)| write_file(path, text.as_bytes()))
}

/// A record with no more keys than a user needs to write, and the mark of its origin.
fn line(id: &str, report: &Document) -> String {
    let entities = report.entities.iter().flatten().map(|entity| {
        let (text, label) = (json!(entity.text), json!(entity.label));
        format!(r#"{{"start":{},"end":{},"text":{text},"label":{label}}}"#, entity.start, entity.end)
    });
    let (text, entities) = (json!(report.text), entities.collect::<Vec<_>>().join(","));
    format!(r#"{{"id":"{id}","text":{text},"entities":[{entities}],"source":"synthetic, model-labelled"}}"#)
        + "\n"
}
