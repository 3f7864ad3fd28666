//! Reads documents from every input format, as a stream.

mod detect;
mod duplicates;
mod file;
mod folder;
mod foreign;
mod offset_check;
mod offset_unit;
mod project;
mod register;

use std::collections::HashSet;
use std::io::BufRead;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use held_core::document::{entities, place_of, set_held_out};
use held_core::error::{into_bad_record, io_error};
use held_core::limits::LABELS;
use held_core::notes::{SKIPPED, UNREAD};
use held_core::{Document, Notes, Place, Result};

use crate::codec::Input;
pub use crate::codec::InputFormat as Format;
pub use crate::codec::choice::Choice;
pub use crate::codec::options::{
    EmptyAnn, Gaps, Listener, Options, TagNames, Wanted, encoding_named, parse_encoding, parse_tag_names,
};
pub use crate::codec::units::Unit;
use crate::formats::{self, brat, office, text};
use crate::input::store::{self, Store};
pub use crate::input::texts::TextFolder;
pub use crate::input::{Bytes, Source, binary_kind, open_bytes, too_long};
use crate::input::{extension, unpacked, zip};
use crate::parts::{Part, Split};
use crate::project::{Project, is_project};
pub use encoding_rs::Encoding;
use file::FileReader;
use held_office::Kind;

impl Format {
    /// Plain text, for what a user types rather than uploads.
    pub const TEXT: Self = Self(&text::CODEC);
}

/// The documents of a file, a folder, a zip archive or a project, in order. It ends at the first error.
#[derive(Default)]
pub struct Reader {
    options: Arc<Options>,
    store: Store,
    /// These files are still to come, the next one last.
    files: Vec<PathBuf>,
    current: Option<FileReader>,
    /// All JSON files of a folder or an archive, if there are several.
    json_files: Vec<PathBuf>,
    /// What those files label is looked up when the first document without entities comes.
    labelled: Option<duplicates::Labelled>,
    /// These files of a folder hold the test part of a split, and the current one may be among them.
    test_files: HashSet<PathBuf>,
    is_test: bool,
    /// Only a folder has one.
    census: Option<folder::Census>,
    /// The current file is an office's document in a folder, so that its problems cost only itself.
    is_spared: bool,
    /// It has given a document.
    was_read: bool,
    labels: HashSet<String>,
    /// This is `None` once the reader has ended.
    notes: Option<Notes>,
}

impl Reader {
    /// Opens `path`, or standard input for `-`.
    pub fn open(path: &Path, options: Options) -> Result<Self> {
        if path != Path::new("-") && path.is_dir() {
            return Self::with_options(options).list(path, store::on_disk(path)?);
        }
        if is_project(path) {
            let parser = Box::new(project::ProjectParser::new(Project::open(path)?, &options));
            let current = Some(FileReader::new(parser));
            return Ok(Self { current, notes: Some(Notes::default()), ..Self::with_options(options) });
        }
        let (place, bytes) = open_bytes(path)?;
        Self::new(place, bytes, path, options)
    }

    /// Reads `bytes`, whose name `path` is a hint at their format.
    pub fn new(place: Place, bytes: Bytes, path: &Path, options: Options) -> Result<Self> {
        Self::with_options(options).begin(place, bytes, path)
    }

    fn begin(mut self, place: Place, mut bytes: Bytes, path: &Path) -> Result<Self> {
        if bytes.fill_buf().map_err(|cause| io_error("read", &place, &cause))?.starts_with(b"PK\x03\x04") {
            let packed = zip::read_whole(bytes, &place)?;
            let is_document = Kind::of(&packed).or(Kind::named(&extension(path))).is_some();
            if !is_document
                && let members = zip::unpack(&packed, &place)?
                && !zip::is_office_file(&members)
            {
                let files;
                (self.store, files) = store::in_zip(path, members);
                return self.list(path, files);
            }
            bytes = Box::new(std::io::Cursor::new(packed));
        }
        let mut notes = Notes::default();
        self.current = Some(self.start(place, bytes, path, &mut notes)?);
        Ok(Self { notes: Some(notes), ..self })
    }

    /// Reads a file that was sent from elsewhere, and may be gzipped. No file on the disk is read beside it.
    pub fn upload(name: &str, content: Vec<u8>, options: Options) -> Result<Self> {
        let bytes = unpacked(Box::new(std::io::Cursor::new(content)));
        let bytes = bytes.map_err(|cause| Place::file(name).error(cause))?;
        let alone = Self { store: Store::Zip(Default::default()), ..Self::with_options(options) };
        alone.begin(Place::file(name), bytes, Path::new(name))
    }

    fn with_options(options: Options) -> Self {
        Self { options: Arc::new(options), ..Self::default() }
    }

    fn list(self, folder: &Path, files: Vec<PathBuf>) -> Result<Self> {
        let mut notes = Notes::default();
        let (mut files, census) = folder::choose(folder, files, &self.options, &mut notes)?;
        let empty_ann = brat::meaning_of_empty(folder, &files, &self.store, &self.options)?;
        let options = Arc::new(Options { empty_ann, ..Options::clone(&self.options) });
        let mut json_files =
            Vec::from_iter(files.iter().filter(|file| extension(file).contains("json")).cloned());
        if json_files.len() < 2 || options.wanted != Wanted::Gold {
            json_files.clear();
        }
        let split = Split::among(files.iter().filter_map(|file| file.to_str()));
        let is_test = |file: &&PathBuf| {
            options.wanted == Wanted::Gold && split.part_of(&file.to_string_lossy()) == Some(Part::Test)
        };
        let test_files = files.iter().filter(is_test).cloned().collect();
        files.reverse();
        Ok(Self { options, files, json_files, test_files, census: Some(census), notes: Some(notes), ..self })
    }

    fn start(&self, place: Place, bytes: Bytes, path: &Path, notes: &mut Notes) -> Result<FileReader> {
        let Self { store, options, .. } = self;
        let mut input = Input { path, place, store, options, dialects: formats::dialects(), notes };
        detect::open(bytes, &mut input).map(FileReader::new)
    }

    fn read(&mut self, notes: &mut Notes) -> Result<Option<Document>> {
        loop {
            if let Some(current) = &mut self.current
                && let Some(mut document) = current.next(&self.options, notes)?
            {
                if self.is_labelled_elsewhere(&document) {
                    let kind = "copies with no entity of texts that another file labels, left out";
                    notes.add_document(kind, &document);
                    continue;
                }
                if self.is_test {
                    set_held_out(&mut document, true);
                }
                self.was_read = true;
                return self.count_labels(&document).map(|()| Some(document));
            }
            self.current = None;
            let has_failed = std::mem::take(&mut self.is_spared) && !self.was_read;
            self.census.iter_mut().for_each(|census| census.failed += usize::from(has_failed));
            let Some(path) = self.files.pop() else {
                return self.census.take().map_or(Ok(()), |census| census.close(notes)).map(|()| None);
            };
            (self.is_spared, self.was_read) = (office::is_named(&extension(&path)), false);
            let (place, bytes) = self.store.open(&path)?;
            self.is_test = self.test_files.contains(&path);
            if self.is_test {
                let kind = "test files of a split in a folder, marked `held_out`";
                notes.add(kind, place.clone(), "no model learns from it");
            }
            self.current = Some(self.start(place, bytes, &path, notes)?);
        }
    }

    fn is_labelled_elsewhere(&mut self, document: &Document) -> bool {
        if self.json_files.is_empty() || document.entities != Some(Vec::new()) {
            return false;
        }
        let look_ahead = || {
            let options = Options { skip_bad: true, listener: None, ..Options::clone(&self.options) };
            let store = self.store.clone();
            let files = self.json_files.clone();
            duplicates::Labelled::among(
                Self { store, files, notes: Some(Notes::default()), ..Self::with_options(options) }.flatten(),
            )
        };
        self.labelled.get_or_insert_with(look_ahead).elsewhere(document)
    }

    fn count_labels(&mut self, document: &Document) -> Result<()> {
        for entity in entities(document) {
            if !self.labels.contains(&entity.label)
                && self.labels.insert(entity.label.clone())
                && self.labels.len() > LABELS
            {
                let problem = format!(
                    "the input has more than the limit of {LABELS} labels; is the label in the right field?"
                );
                return Err(place_of(document, entity.start).error(problem));
            }
        }
        Ok(())
    }
}

impl Iterator for Reader {
    type Item = Result<Document>;

    fn next(&mut self) -> Option<Self::Item> {
        let mut notes = self.notes.take()?;
        let last = loop {
            match self.read(&mut notes).map_err(into_bad_record) {
                Ok(Some(document)) => {
                    self.notes = Some(notes);
                    return Some(Ok(document));
                }
                Ok(None) => break None,
                Err(Ok((place, problem))) if self.is_spared => notes.add(UNREAD, place, problem),
                Err(Ok((place, problem))) if self.options.skip_bad => notes.add(SKIPPED, place, problem),
                Err(Ok((place, problem))) => {
                    break Some(Err(place.error(format!("{problem} (--skip-bad leaves out bad records)"))));
                }
                Err(Err(error)) => break Some(Err(error)),
            }
        };
        if let Some(listener) = &self.options.listener {
            listener(notes);
        }
        last
    }
}
