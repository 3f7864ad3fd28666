//! `held restore`

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use held_core::document::place_of;
use held_core::error::{counted, quoted};
use held_core::{Document, Notes, Result};
use held_formats::read::{Source, Wanted};
use held_formats::write::Purpose;
use held_redact::KeyLine;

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
        let mut of_id: HashMap<String, Vec<usize>> = HashMap::new();
        for (at, id) in lines.iter().enumerate().filter_map(|(at, line)| Some((at, line.redacted_id()?))) {
            of_id.entry(id).or_default().push(at);
        }
        Ok(Self { lines, of_id })
    }

    /// The line for the `document` at this `position` of the input, and whether nothing but that position speaks for it.
    fn line_for(&self, document: &Document, position: usize) -> Option<(&KeyLine, bool)> {
        let id = document.id();
        let by_number = || {
            let name = Path::new(id.as_ref()?).file_name()?.to_str()?;
            let digits = name
                .split(['-', '.'])
                .next()
                .filter(|digits| digits.len() >= DIGITS && name.ends_with(".txt"))?;
            let number: usize = digits.parse().ok()?;
            self.lines
                .get(self.lines.partition_point(|line| line.document < number))
                .filter(|line| line.document == number)
        };
        match (&self.lines[..], id.as_ref().and_then(|id| self.of_id.get(id)).map(Vec::as_slice)) {
            (_, Some(&[only])) => Some((&self.lines[only], false)),
            ([only], _) => Some((only, false)),
            (_, None) if let Some(line) = by_number() => Some((line, false)),
            (_, namesakes) => {
                let line = self.lines.get(position)?;
                let is_possible =
                    id.is_none() || namesakes.is_some_and(|all| all.binary_search(&position).is_ok());
                (is_possible || line.fits(&document.text)).then(|| (line, !line.fits(&document.text)))
            }
        }
    }
}

impl Restore {
    pub fn run(self, context: &Context) -> Result<Restored> {
        let key = Key::read(&self.key)?;
        let mut writer = self.output.create(self.inputs.iter().chain([&self.key]), Purpose::Text, context)?;
        let (mut done, mut notes) = (Restored::default(), Notes::default());
        let mut first_guess = None;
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
            let (line, is_guess) =
                key.line_for(&document, done.documents).ok_or_else(|| unknown(&document))?;
            first_guess = first_guess.or(is_guess.then(|| unknown(&document)));
            let restored = line.restore(&mut document);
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
        first_guess.filter(|_| done.documents != key.lines.len()).map_or(Ok(()), Err)?;
        context.finish(writer)?;
        context.warn_of(&notes);
        Ok(done)
    }
}
