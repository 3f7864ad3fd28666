//! Bad records, and input past the limits.

use std::io::{BufReader, Read};
use std::path::Path;

use crate::common::{gzip, read, read_path, read_with, refusal, seeded, shown, zip};
use held_core::Place;
use held_formats::read::{Options, Reader};
use proptest::prelude::*;

#[test]
fn a_bad_record_stops_the_job_or_is_listed_in_every_format() {
    let row = |form: &str| format!("1\t{form}\t_\t_\t_\t_\t_\t_\t_\t_\n\n");
    let files = [
        ("a.jsonl", "{\"text\":\"a\"}\n{\"text\":\"cut\n{\"text\":\"b\"}\n".to_owned(), 2),
        ("a.jsonl", "{\"text\":\"a\"}\n{\"text\":\"x\",\"entities\":[\n{\"text\":\"b\"}\n".into(), 2),
        ("a.jsonl", "{\"text\":\"a\"}\nprose\n{\"text\":\"b\"}\n".into(), 2),
        (
            "a.json",
            "[{\"text\":\"a\"},\n\n{\"text\":\"é\",\"label\":[[0,9,\"P\"]]},{\"text\":\"b\"}]".into(),
            3,
        ),
        ("a.json", "[{\"text\":\"a\"},\n{\"text\":\"b\"},\n".into(), 3),
        ("a.conll", "a O\n\nx O\ny\nz O\n\nb O\n".into(), 4),
        ("a.conll", "-DOCSTART- O\n\na O\n\n-DOCSTART- O\n\nx -\n\ny O\n\n-DOCSTART- O\n\nb O\n".into(), 7),
        ("a.conllu", format!("{}1\tx\n\n{}", row("a"), row("b")), 3),
        ("a.csv", "id,text\n1,a\n2,\"x\n3,\"b\"\n".into(), 3),
    ];
    for (name, file, line) in files {
        let place = format!("{name}, line {line}");
        assert!(refusal(name, &*file).starts_with(&place), "{file}");
        let (documents, warnings) =
            read_with(name, &*file, Options { skip_bad: true, ..Options::default() }).unwrap();
        assert_eq!(Vec::from_iter(documents.iter().map(|document| &*document.text)), ["a", "b"], "{file}");
        assert!(warnings.contains(&format!("bad records, left out: 1\n  {place}")), "{warnings}");
    }
}

#[test]
fn endless_input_is_refused_at_a_limit() {
    for (name, start, filler) in [
        ("a.jsonl", "{\"text\":\"", b'a'),
        ("a.json", "", b'['),
        ("a.txt", "", b'a'),
        ("a.csv", "id,text\n1,\"", b'\n'),
        ("a.conll", "", b'a'),
    ] {
        let endless = BufReader::new(start.as_bytes().chain(std::io::repeat(filler)));
        let outcome = Reader::new(Place::file(name), Box::new(endless), Path::new(name), Options::default())
            .and_then(|mut reader| reader.next().unwrap());
        assert!(outcome.unwrap_err().to_string().contains("limit"), "{name}");
    }
}

#[test]
fn deep_nesting_and_too_many_labels_are_refused() {
    let nested = |depth: usize| {
        format!(
            "{{\"text\":\"{}\",\"label\":{:?}}}",
            "a".repeat(200),
            Vec::from_iter((1..=depth).map(|end| (0, end, "P")))
        )
        .replace('(', "[")
        .replace(')', "]")
    };
    assert_eq!(read("a.jsonl", nested(100)).unwrap()[0].entities.as_ref().unwrap()[99].depth, 99);
    assert!(refusal("a.jsonl", nested(101)).contains("limit of 100 entities"));
    let labels: String = (0..10_001).map(|label| format!("a B-{label}\n\n")).collect();
    assert!(refusal("a.conll", labels).starts_with("a.conll, line 20001: the input has more than the limit"));
}

#[test]
fn packed_data_may_be_large_but_not_out_of_all_proportion() {
    let (folder, blanks) = (tempfile::tempdir().unwrap(), vec![b' '; 100 << 20]);
    let path = folder.path().join("a.txt.gz");
    std::fs::write(&path, gzip(&blanks)).unwrap();
    assert!(read_path(&path, Options::default()).unwrap_err().to_string().contains("limit"));
    assert!(refusal("a.xlsx", zip(&[("xl/sharedStrings.xml", &blanks)])).contains("limit"));
    std::fs::write(&path, gzip(&blanks[..5 << 20])).unwrap();
    assert_eq!(read_path(&path, Options::default()).unwrap().0[0].text.len(), 5 << 20);
    std::fs::write(&path, &gzip(b"Ada left early")[..20]).unwrap();
    assert!(read_path(&path, Options::default()).unwrap_err().to_string().contains("damaged or cut"));
}

#[test]
fn other_kinds_of_file_are_named() {
    let word = zip(&[("[Content_Types].xml", b"<a/>"), ("word/document.xml", b"<a/>")]);
    let files: [(&str, &[u8], &str); 4] = [
        ("a.docx", &word, "damaged"),
        ("a.json", b"[('a', {'entities': []})]", "Python"),
        ("a.txt", b"<html><p>", "web page"),
        ("a.ann", b"", ".txt beside it"),
    ];
    for (name, bytes, cause) in files {
        assert!(refusal(name, bytes).contains(cause), "{name}");
    }
}

proptest! {
    #![proptest_config(seeded(3000))]

    #[test]
    fn a_damaged_case_file_is_read_or_refused_by_name(file: prop::sample::Index, edits: [(prop::sample::Index, prop::sample::Index); 2], skip_bad: bool) {
        let mut paths: Vec<_> = std::fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cases")).unwrap().map(|file| file.unwrap().path()).collect();
        paths.retain(|path| !path.to_string_lossy().contains("expected"));
        paths.sort();
        let (name, mut bytes) = (file.get(&paths).to_str().unwrap(), std::fs::read(file.get(&paths)).unwrap());
        for (at, from) in edits {
            let at = at.index(bytes.len());
            bytes[at] = *from.get(&bytes);
        }
        match read_with(name, bytes, Options { skip_bad, ..Options::default() }) {
            Ok((documents, _)) => prop_assert!(documents.iter().flat_map(|one| one.entities.iter().flatten()).all(|entity| !entity.text.trim().is_empty()), "{:?}", shown(&documents)),
            Err(error) => prop_assert!(error.to_string().starts_with(name), "{error}"),
        }
    }
}

#[test]
fn a_file_name_cannot_command_the_terminal() {
    assert!(refusal("a\u{1b}[2J\n.jsonl", "{").starts_with("a\\u{1b}[2J\\n.jsonl, line 1"));
}
