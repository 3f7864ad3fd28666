//! `held restore`

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use held_core::document::{place_of, set_key};
use held_core::error::{counted, quoted};
use held_core::{Document, Notes, Result};
use held_formats::read::{Source, Wanted};
use held_formats::write::Purpose;
use held_redact::{KeyLine, checksum};

use super::{Context, Destination};

/// The name of a redacted document's file starts with so many digits of its number.
const DIGITS: usize = 7;

pub struct Restore {
    pub inputs: Vec<PathBuf>,
    pub key: PathBuf,
    pub output: Destination,
}

/// What a restoration did.
#[derive(Default, serde::Serialize)]
pub struct Restored {
    pub documents: usize,
    pub mentions: usize,
    /// The documents that were not as the redaction wrote them.
    pub edited: usize,
}

struct Key {
    lines: Vec<KeyLine>,
    /// The lines that have each redacted id.
    of_id: HashMap<String, Vec<usize>>,
    /// The same for each checksum.
    of_text: HashMap<String, Vec<usize>>,
}

/// How a document's line was found.
#[derive(Clone, Copy, PartialEq)]
enum Clue {
    Id,
    FileName,
    /// No other line has its text.
    Text,
    Place,
}

impl Key {
    fn read(path: &Path) -> Result<Self> {
        let mut source = Source::open(path)?;
        let mut lines: Vec<KeyLine> = Vec::new();
        while let Some(line) = source.next_line()? {
            // The cause could quote a name.
            let refuse = |_| {
                source.place().error("this is no line of a key; name the file that `held redact --key` wrote")
            };
            lines.extend(
                (!line.trim().is_empty()).then(|| serde_json::from_str(&line).map_err(refuse)).transpose()?,
            );
        }
        if lines.is_empty() {
            return Err(source
                .place()
                .at(0)
                .error("the key is empty; name the file that `held redact --key` wrote"));
        }
        let index = |key: fn(&KeyLine) -> Option<String>| {
            let mut index: HashMap<String, Vec<usize>> = HashMap::new();
            lines.iter().enumerate().for_each(|(at, line)| {
                key(line).into_iter().for_each(|key| index.entry(key).or_default().push(at))
            });
            index
        };
        Ok(Self { of_id: index(KeyLine::redacted_id), of_text: index(|line| line.checksum.clone()), lines })
    }

    /// The number of the line for the `document` at this `position` of the input.
    fn line_for(&self, document: &Document, position: usize) -> Option<(usize, Clue)> {
        let id = document.id();
        let by_file_name = || {
            let is_file = document.place.as_ref().is_some_and(|place| Some(&*place.file) == id.as_deref());
            let name = Path::new(id.as_ref().filter(|_| is_file)?).file_name()?.to_str()?;
            let number: usize =
                name.split(['-', '.']).next().filter(|digits| digits.len() >= DIGITS)?.parse().ok()?;
            self.lines.binary_search_by_key(&number, |line| line.document).ok()
        };
        let namesakes = id.as_ref().and_then(|id| self.of_id.get(id)).map(Vec::as_slice);
        match (namesakes, self.of_text.get(&checksum(&document.text)).map(Vec::as_slice)) {
            (Some(&[only]), _) => Some((only, Clue::Id)),
            (_, Some(&[only])) => {
                Some((only, if by_file_name() == Some(only) { Clue::FileName } else { Clue::Text }))
            }
            (None, _) if let Some(line) = by_file_name() => Some((line, Clue::FileName)),
            _ if self.lines.len() == 1 => Some((0, Clue::Id)),
            (_, twins) => {
                let has = |lines: &[usize]| lines.binary_search(&position).is_ok();
                let is_possible =
                    twins.or(namesakes).map_or(id.is_none() && position < self.lines.len(), has);
                is_possible.then_some((position, Clue::Place))
            }
        }
    }
}

/// Takes off the apostrophe that kept a cell of a CSV file from running as a formula.
fn unguard(document: &mut Document) {
    let is_guarded =
        |rest: &str| rest.trim_start_matches('\'').trim_start().starts_with(['=', '+', '-', '@']);
    if document.table.as_ref().is_some_and(|table| table.delimiter.is_some())
        && document.text.strip_prefix('\'').is_some_and(is_guarded)
    {
        document.text.remove(0);
    }
}

impl Restore {
    pub fn run(self, context: &Context) -> Result<Restored> {
        let key = Key::read(&self.key)?;
        let mut writer = self.output.create(self.inputs.iter().chain([&self.key]), Purpose::Text, context)?;
        let (mut done, mut notes) = (Restored::default(), Notes::default());
        let (mut first_guess, mut is_reordered) = (None, false);
        // Another document's names would be worse than none.
        let unknown = |document: &Document| {
            place_of(document, 0).error(format!(
                "the key has {}, and nothing says which is this one's; keep each document's id or file name, read a text of \
                 several with --lines, or give a key with only its line",
                counted(key.lines.len(), "document")
            ))
        };
        for document in context.stream(&self.inputs, Wanted::Text) {
            let mut document = document?;
            unguard(&mut document);
            let (at, clue) = key.line_for(&document, done.documents).ok_or_else(|| unknown(&document))?;
            is_reordered |= at != done.documents;
            first_guess = first_guess.or((clue == Clue::Place).then(|| unknown(&document)));
            let restored = key.lines[at].restore(&mut document);
            if clue == Clue::Place && restored.is_edited {
                let kind = "edited documents that only their place links to the key";
                notes.add_briefly(
                    kind,
                    place_of(&document, 0),
                    "if they were sorted, they now have each other's names",
                );
            }
            key.lines[at]
                .id
                .iter()
                .filter(|_| clue == Clue::FileName)
                .for_each(|id| set_key(&mut document, "id", id));
            for stand_in in &restored.unknown {
                notes.add(
                    "placeholders and bars that the key does not explain, left as they are",
                    place_of(&document, 0),
                    quoted(stand_in),
                );
            }
            done.documents += 1;
            done.mentions += restored.mentions;
            done.edited += usize::from(restored.is_edited);
            writer.write(&document)?;
        }
        first_guess.filter(|_| is_reordered || done.documents != key.lines.len()).map_or(Ok(()), Err)?;
        context.finish(writer)?;
        context.warn_of(&notes);
        Ok(done)
    }
}
