//! Every reader of documents, and then a writer. The first byte chooses the file's name, and the second the options.
#![no_main]

use std::io::Cursor;
use std::path::Path;
use std::sync::{Arc, LazyLock};

use held_core::Place;
use held_core::check::Checker;
use held_formats::read::{Gaps, Options, Reader, Wanted};
use held_formats::write::{Purpose, Writer};

const EXTENSIONS: [&str; 8] = ["jsonl", "json", "conll", "conllu", "tsv", "csv", "txt", "ann"];
const OUTPUTS: [&str; 4] = ["html", "doccano", "csv", "columns"];
static FOLDER: LazyLock<tempfile::TempDir> = LazyLock::new(|| tempfile::tempdir().unwrap());

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let [name, flags, bytes @ ..] = data else { return };
    let (path, mut bytes) =
        (FOLDER.path().join("a").with_extension(EXTENSIONS[usize::from(*name) % 8]), bytes);
    if path.ends_with("a.ann") {
        // The text comes first, up to a zero.
        let (text, rest) = bytes.split_at(bytes.iter().position(|&byte| byte == 0).unwrap_or(0));
        std::fs::write(path.with_extension("txt"), text).unwrap();
        bytes = rest.get(1..).unwrap_or_default();
    }
    let options = Options {
        skip_bad: flags & 1 > 0,
        lines: flags & 2 > 0,
        wanted: if flags & 4 > 0 { Wanted::Text } else { Wanted::Gold },
        gaps: (flags & 8 > 0).then_some(Gaps::Split),
        tag_names: [(0, "O".into()), (5, "B-X".into()), (6, "I-X".into())].into(),
        listener: Some(Arc::new(|notes| notes.messages().for_each(drop))),
        ..Options::default()
    };
    let Ok(reader) = Reader::new(Place::file("a"), Box::new(Cursor::new(bytes.to_vec())), &path, options)
    else {
        return;
    };
    let mut writer = Writer::create(
        Path::new("/dev/null"),
        OUTPUTS[usize::from(flags >> 4) % 4].parse().unwrap(),
        Purpose::Labels,
    )
    .unwrap();
    let mut checker = Checker::default();
    for document in reader.flatten() {
        let entities = document.entities.clone().unwrap_or_default();
        for entity in &entities {
            assert!(document.text.chars().take(entity.end).skip(entity.start).eq(entity.text.chars()));
        }
        writer.write(&document).unwrap();
        let mut copy = document.clone();
        let mut redaction = held_redact::Redaction::begin(&mut copy, &Default::default());
        let masks = held_redact::Masks { sure: entities, ..Default::default() };
        redaction.hide(&[masks], &Default::default(), held_redact::Style::Surrogate);
        redaction.finish(&mut copy);
        checker.add(document);
    }
});
