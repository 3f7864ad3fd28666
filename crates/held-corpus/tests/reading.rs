//! The readers. All names in the samples are fictional.

use std::io::{Cursor, Write};
use std::path::Path;

use held_corpus::read::{Options, Reader, Source};
use held_corpus::{Document, Entity, Place, Result};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

fn read(name: &str, bytes: impl Into<Vec<u8>>) -> Result<Vec<Document>> {
    let source = Source::new(Place::file(name), Box::new(Cursor::new(bytes.into())))?;
    Reader::new(source, Path::new(name), Options::default())?.collect()
}

fn nested(document: &Document) -> Vec<(&str, &str, usize)> {
    document.entities.iter().flatten().map(|entity| (&*entity.text, &*entity.label, entity.depth)).collect()
}

#[test]
fn each_case_file_gives_what_is_expected_beside_it() {
    let files = std::fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cases")).unwrap();
    let cases: Vec<_> =
        files.map(|file| file.unwrap().path()).filter(|path| path.extension().unwrap() == "conll").collect();
    assert!(cases.len() >= 6);
    for path in cases {
        let expected: Value =
            serde_json::from_slice(&std::fs::read(path.with_extension("expected.json")).unwrap()).unwrap();
        match Reader::open(&path, Options::default()).and_then(Iterator::collect::<Result<Vec<_>>>) {
            Err(error) => {
                let mentions = expected["error_mentions"].as_array().unwrap_or_else(|| panic!("{error}"));
                assert!(
                    mentions.iter().all(|part| error.to_string().contains(part.as_str().unwrap())),
                    "{error}"
                );
            }
            Ok(documents) => {
                let essence = |documents: &Value| -> Vec<Value> {
                    let span = |entity: &Value| json!([entity["start"], entity["end"], entity["label"]]);
                    let spans = |document: &Value| {
                        document["entities"].as_array().unwrap().iter().map(span).collect::<Value>()
                    };
                    documents
                        .as_array()
                        .unwrap()
                        .iter()
                        .map(|document| json!([document["text"], spans(document)]))
                        .collect()
                };
                assert_eq!(essence(&json!(documents)), essence(&expected["documents"]), "{}", path.display());
            }
        }
    }
}

#[test]
fn nesting_follows_from_containment_in_every_column_layout() {
    let layouts = [
        "TU B-ORG O\nDarmstadt I-ORG B-LOC\n# O O\n",
        "#\tsource\t[2020]\n1\tTU\tB-ORG\tO\t\n2\tDarmstadt\tI-ORG\tB-LOC\n3\t#\tO\tO\n",
        "TU\tO\tB-ORG\tO\t\nDarmstadt\tB-LOC\tI-ORG\tO\t\n#\tO\tO\tO\t\n",
    ];
    for layout in layouts {
        let documents = read("a.tsv", layout).unwrap();
        assert_eq!(documents[0].text, "TU Darmstadt #");
        assert_eq!(nested(&documents[0]), [("TU Darmstadt", "ORG", 0), ("Darmstadt", "LOC", 1)]);
    }
}

#[test]
fn byte_order_marks_line_ends_and_gzip_change_nothing() {
    let folder = tempfile::tempdir().unwrap();
    for clean in
        ["Zoë B-PER\nran O\n\nAda B-PER\n", "{\"text\":\"Zoë\",\"entities\":[]}\n{\"text\":\"Ada\"}\n"]
    {
        let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
        gzip.write_all(clean.as_bytes()).unwrap();
        let utf16 = format!("\u{feff}{clean}").encode_utf16().flat_map(u16::to_le_bytes).collect();
        let windows = format!("\u{feff}{}", clean.replace('\n', "\r\n")).into_bytes();
        for bytes in [windows, utf16, gzip.finish().unwrap(), clean.trim_end().into()] {
            let path = folder.path().join("data");
            std::fs::write(&path, bytes).unwrap();
            let documents: Vec<_> =
                Reader::open(&path, Options::default()).unwrap().map(Result::unwrap).collect();
            assert_eq!(json!(documents), json!(read("data", clean).unwrap()));
            assert_eq!(documents.len(), 2);
        }
    }
}

#[test]
fn prose_is_one_untouched_document_even_where_it_looks_like_tags() {
    for text in ["Vitamin B-12 helps.\r\nSo does rest.\n\nSleep well.\n", "O\n", "{not json} at all", ""] {
        let documents = read("notes", text).unwrap();
        assert_eq!((documents.len(), &*documents[0].text, &documents[0].entities), (1, text, &None));
    }
}

#[test]
fn other_keys_pass_through_exactly() {
    let line = r#"{"id":12345678901234567890123,"text":"a","entities":[],"z":{"n":1.10},"a":null}"#;
    assert_eq!(serde_json::to_string(&read("a.jsonl", line).unwrap()[0]).unwrap(), line);
}

#[test]
fn a_bad_record_is_refused_with_its_line() {
    let with = |entity: &str| format!(r#"{{"text":"Zoë","entities":[{{{entity}}}]}}"#).into_bytes();
    let cases = [
        (with(r#""start":0,"end":4,"label":"P""#), "past the text"),
        (with(r#""start":2,"end":2,"label":"P""#), "empty or backwards"),
        (with(r#""start":-1,"end":2,"label":"P""#), "malformed"),
        (with(r#""start":0,"end":2"#), "label"),
        (with(r#""start":0,"end":2,"label":" ""#), "is empty"),
        (with(r#""start":0,"end":2,"label":"P","text":"Zoë""#), "covers"),
        (br#"{"entities":[]}"#.to_vec(), "no `text`"),
        (br#"{"text":"\ud800"}"#.to_vec(), "Unicode"),
        (br#"{"text":"cut"#.to_vec(), "not a JSON object"),
        (b"{\"text\":\"Zo\xeb\"}".to_vec(), "UTF-8"),
    ];
    for (record, cause) in cases {
        let message =
            read("a.jsonl", [b"{\"text\":\"ok\"}\n\n", &record[..]].concat()).unwrap_err().to_string();
        assert!(message.starts_with("a.jsonl, line 3: ") && message.contains(cause), "{message}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(0), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn json_lines_round_trip_and_count_code_points(before in "(?s).{0,9}", name in "(?s).{1,9}", after in "(?s).{0,9}") {
        let start = before.chars().count();
        let entity = Entity::new(start, start + name.chars().count(), "P");
        let document = Document::annotated(format!("{before}{name}{after}"), [entity]);
        let back = read("a.jsonl", serde_json::to_vec(&document).unwrap()).unwrap();
        prop_assert_eq!(&back[0].text, &document.text);
        prop_assert_eq!(nested(&back[0]), [(&*name, "P", 0)]);
    }

    #[test]
    fn any_column_file_is_read_or_refused_by_name(text in "(O|B-P|I-P|E-Q|é|1|#|-DOCSTART-| | |\t|\n|\n|\r){0,30}") {
        match read("a.conll", text) {
            Ok(documents) => prop_assert!(documents.iter().flat_map(nested).all(|(text, ..)| !text.is_empty())),
            Err(error) => prop_assert!(error.to_string().starts_with("a.conll")),
        }
    }
}
