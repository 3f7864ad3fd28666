//! Files that the page sends and takes. What it downloads, it can upload again.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};

use held::{LabelTree, Result};
use held_core::Notes;
use held_core::document::set_key;
use held_core::error::quoted;
use held_core::register::Register;
use held_core::tree::of_families;
use held_formats::output::extension;
use held_formats::project::{Batch, Filter, Project, State};
use held_formats::read::{Format, Options, Reader, Wanted, encoding_named};
use serde::{Deserialize, Serialize};

use super::Session;
use crate::lock;
use crate::problem::{Answer, Problem};

#[derive(Deserialize)]
pub(super) struct Upload {
    /// The file's. Pasted text has none.
    name: Option<String>,
    #[serde(default)]
    lines: bool,
    encoding: Option<String>,
    /// The arguments of `--names`, with semicolons between them.
    #[serde(default)]
    names: String,
}

#[derive(Serialize)]
pub(super) struct Uploaded {
    added: usize,
    warnings: Vec<String>,
}

impl Upload {
    pub fn take(self, content: Vec<u8>, session: &Session) -> Answer<Uploaded> {
        let project = &session.project;
        let unknown =
            |name| Problem::bad_request(format!("the encoding {} is unknown; choose another", quoted(name)));
        let encoding = self.encoding.as_deref().map(|name| encoding_named(name).ok_or_else(|| unknown(name)));
        let register = Register::new(self.names.split(';').filter(|name| !name.trim().is_empty()))?;
        let notes = Arc::new(Mutex::new(Notes::default()));
        let shared = notes.clone();
        let options = Options {
            format: self.name.is_none().then_some(Format::TEXT),
            lines: self.lines,
            encoding: encoding.transpose()?,
            wanted: Wanted::All,
            keeps_files: true,
            register: (!register.columns.is_empty()).then(|| Arc::new(register)),
            listener: Some(Arc::new(move |more| lock(&shared).append(more))),
            ..Options::default()
        };
        let name = self.name.as_deref().unwrap_or("pasted.txt");
        if extension(name.as_ref()) == "toml" {
            let text = String::from_utf8(content).map_err(|_| {
                Problem::bad_request(format!("{name}: a label tree must be in UTF-8; save it so"))
            })?;
            return Ok(Uploaded { added: 0, warnings: project.adopt_toml(&text)? });
        }
        let tree = self.name.as_ref().and_then(|_| tree_of_paths(&content));
        let batch = Batch::new(Reader::upload(name, content, options)?.collect::<Result<_>>()?)?;
        let mut warnings = Vec::from_iter(lock(&notes).messages());
        if let Some(tree) = tree {
            warnings.extend(project.adopt_labels(&[], &tree, true)?);
        }
        let imported = project.import(batch, || Ok(()))?;
        warnings.extend(imported.notes.messages());
        Ok(Uploaded { added: imported.added, warnings })
    }
}

/// The tree that the entities of held's own JSON Lines show in their `path`. Other content shows none.
fn tree_of_paths(content: &[u8]) -> Option<LabelTree> {
    #[derive(Deserialize)]
    struct Record {
        #[serde(default)]
        entities: Vec<Placed>,
    }
    #[derive(Deserialize, PartialEq, Eq, PartialOrd, Ord)]
    struct Placed {
        path: Vec<String>,
        #[serde(default)]
        partial: bool,
    }
    let mut entities = BTreeSet::new();
    for record in serde_json::Deserializer::from_slice(content).into_iter::<Record>() {
        entities.extend(record.ok()?.entities);
    }
    let steps = entities.iter().flat_map(|entity| entity.path.windows(2));
    let mut links = BTreeSet::from_iter(steps.map(|step| (&step[0], &step[1])));
    let parents = BTreeSet::from_iter(links.iter().map(|&(parent, _)| parent));
    let whole = entities.iter().filter(|entity| !entity.partial).filter_map(|entity| entity.path.last());
    links.extend(whole.filter(|label| parents.contains(label)).map(|label| (label, label)));
    of_families(&Vec::from_iter(
        links.into_iter().map(|(parent, child)| (parent.clone(), vec![child.clone()])),
    ))
    .ok()
}

fn json_lines(records: impl IntoIterator<Item = Result<impl Serialize>>) -> Answer<Vec<u8>> {
    let mut lines = Vec::new();
    for record in records {
        serde_json::to_writer(&mut lines, &record?).expect("memory takes any record");
        lines.push(b'\n');
    }
    Ok(lines)
}

/// Each finished version, with the key `annotator`.
fn versions(project: &Project) -> Answer<Vec<u8>> {
    let (labels, mut lines) = (project.labels()?, Vec::new());
    for found in project.finished_by(1)? {
        let (record, versions) = found?;
        lines.extend(json_lines(versions.iter().map(|version| {
            let mut document = version.to_document(&record, &labels)?;
            set_key(&mut document, "annotator", &version.annotator);
            Ok(document)
        }))?);
    }
    Ok(lines)
}

pub(super) fn download(name: &str, session: &Session) -> Answer<Vec<u8>> {
    let project = &session.project;
    let documents = |state| -> Answer<Vec<u8>> {
        let labels = project.labels()?;
        json_lines(
            project.records(Filter { state, held_out: None }, 0).map(|record| record?.into_document(&labels)),
        )
    };
    match name {
        "done.jsonl" => documents(Some(State::Done)),
        "all.jsonl" => documents(None),
        "annotators.jsonl" => versions(project),
        "signatures.jsonl" => json_lines(project.signatures()?.into_iter().map(Ok)),
        "labels.toml" => Ok(project.labels()?.to_toml().into_bytes()),
        "model.held" => match session.suggester()? {
            Some(suggester) => Ok(suggester.model.to_bytes()),
            None => Err(Problem::not_found("there is no model yet; finish a few documents")),
        },
        _ => Err(Problem::not_found("there is no such file")),
    }
}
