//! How to read an input.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use encoding_rs::Encoding;
use held_core::coverage::Coverage;
use held_core::error::error;
use held_core::register::Register;
use held_core::{Document, ErrorKind, Notes, Result};
use serde_json::Value;

use super::InputFormat;
use super::choice::choices;
use super::units::Unit;
use crate::input::Source;
use crate::input::texts::TextFolder;

/// What the caller needs of each record.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Wanted {
    /// The entities are needed. A record that its annotator rejected or skipped is left out.
    #[default]
    Gold,
    /// The entities are needed, if any count. No record is left out.
    All,
    /// Only the text is needed.
    Text,
}

/// What becomes of a brat entity whose fragments have words between them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Gaps {
    /// One entity, from the first fragment to the last.
    Join,
    /// An entity for each fragment.
    Split,
}

choices!(Gaps { Join: ["join"], Split: ["split"] });

/// What an empty `.ann` file says of its text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EmptyAnn {
    /// Someone read it, and it has no entity.
    Checked,
    /// Nobody has labelled it yet.
    Unannotated,
}

choices!(EmptyAnn { Checked: ["checked"], Unannotated: ["unannotated"] });

/// The name of each tag or label that a file writes as a number.
pub type TagNames = BTreeMap<u64, String>;

/// Hears, when an input ends, of all that was guessed, repaired or left out in it.
pub type Listener = Arc<dyn Fn(Notes) + Send + Sync>;

/// How to read an input. What is not given is detected.
#[derive(Clone, Default)]
pub struct Options {
    /// The format of every file.
    pub format: Option<InputFormat>,
    /// Plain text has one document per line.
    pub lines: bool,
    /// Otherwise it comes a passage at a time, so that a file of any size can be read.
    pub passages: bool,
    /// What is needed of each record.
    pub wanted: Wanted,
    /// Documents without labels are of no use, so a folder's Word files, PDFs and mail are passed over.
    pub needs_labels: bool,
    /// The encoding of files with no byte order mark.
    pub encoding: Option<&'static Encoding>,
    /// What offsets count.
    pub offsets: Option<Unit>,
    /// The column or key that holds the text.
    pub text_column: Option<String>,
    /// The column or key that names a document.
    pub id_column: Option<String>,
    /// The sheet of a workbook.
    pub sheet: Option<String>,
    /// What is read will be shared. So hidden rows are left out, and a row that may be no header is a document.
    pub is_for_sharing: bool,
    /// A document of an office keeps its file, as it does for sharing.
    pub keeps_files: bool,
    /// Where a project has a review of a document, that stands for it: signed masks as entities, and else none.
    pub wants_reviews: bool,
    /// Further columns that the user has named, which shows a row with one of them to be the header.
    pub named_columns: Vec<String>,
    /// These columns hold typed names, whose mentions become the entities.
    pub register: Option<Arc<Register>>,
    /// A row that has no text takes that of the file with its id.
    pub texts: Option<Arc<TextFolder>>,
    /// This holds for labelled documents that do not say what they are annotated for.
    pub annotated_for: Coverage,
    /// The names of tags and labels that are written as numbers.
    pub tag_names: TagNames,
    /// Without a choice, an entity with a gap is a bad record.
    pub gaps: Option<Gaps>,
    /// Without a choice, a folder with mostly empty `.ann` files is refused.
    pub empty_ann: Option<EmptyAnn>,
    /// A bad record is noted and left out, rather than an error.
    pub skip_bad: bool,
    /// Without one, nobody hears of what was guessed, repaired or left out.
    pub listener: Option<Listener>,
}

impl Options {
    /// The columns that hold typed names.
    pub(crate) fn name_columns(&self) -> impl Iterator<Item = &String> {
        self.register.iter().flat_map(|register| &register.columns).map(|(_, column)| column)
    }

    /// Gives a checked document the labels of its typed names, and says what it is annotated for.
    pub fn complete_labels(&self, document: &mut Document, notes: &mut Notes) -> Result<()> {
        held_core::coverage::check(document)?;
        self.register.iter().try_for_each(|register| register.annotate(document, notes))?;
        let own = Coverage::of(document);
        if document.entities.is_some() {
            if own.labels().is_some() { &own } else { &self.annotated_for }.mark(document);
        }
        Ok(())
    }
}

/// The encoding with this name, such as `windows-1250`.
pub fn encoding_named(name: &str) -> Option<&'static Encoding> {
    Encoding::for_label_no_replacement(name.replace("latin-", "latin").as_bytes())
}

/// Finds an encoding by name, or gives examples of names.
pub fn parse_encoding(name: &str) -> Result<&'static Encoding> {
    let unknown = || error(ErrorKind::Input, "give a name such as utf-8, utf-16, windows-1252 or shift_jis");
    encoding_named(name).ok_or_else(unknown)
}

/// Parses `O,B-PER,I-PER` or `3=LOC,4=PER`, or reads the file of that name. A file has a name on each line, or
/// JSON: a list, or `id2label` as in a model's `config.json`.
pub fn parse_tag_names(argument: &str) -> Result<TagNames> {
    let text = match Path::new(argument).is_file() {
        true => Source::open(Path::new(argument))?.into_text()?,
        false => argument.to_owned(),
    };
    let json: Value = serde_json::from_str(&text).unwrap_or_default();
    let items: Option<Vec<String>> = match json.get("id2label").unwrap_or(&json) {
        Value::Array(names) => names.iter().map(|name| name.as_str().map(str::to_owned)).collect(),
        Value::Object(names) => {
            names.iter().map(|(number, name)| Some(format!("{number}={}", name.as_str()?))).collect()
        }
        _ => Some(text.trim().split([',', '\n']).map(|name| name.trim().to_owned()).collect()),
    };
    let item = |(item, position): (String, u64)| match item.split_once('=') {
        Some((number, name)) => Some((number.trim().parse().ok()?, name.trim().to_owned())),
        None => (!item.is_empty()).then_some((position, item)),
    };
    let names: Option<TagNames> = items.and_then(|items| items.into_iter().zip(0..).map(item).collect());
    names
        .filter(|names| names.len() > 1 || text.contains('='))
        .ok_or_else(|| error(ErrorKind::Input, "write O,B-PER,I-PER or 3=LOC,4=PER, or name a file of tags"))
}
