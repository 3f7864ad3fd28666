//! Model files: every released version keeps loading, and damage is told from a newer version.

use std::path::{Path, PathBuf};

use held::{ErrorKind, Model, Recipe};
use serde_json::Value;
use xxhash_rust::xxh3::xxh3_128;

/// The files in `cases/version-N` come from a held that wrote that format, and from fictional sentences. Never
/// write them again. Beside each model lie what `held tag` wrote with it, and its recipe as `held info` printed it.
const VERSION_1: &[u8] = include_bytes!("../cases/version-1/fast.held");
const VERSION_2: &[u8] = include_bytes!("../cases/version-2/accurate.held");

fn stored(extension: &str) -> Vec<PathBuf> {
    let cases = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cases");
    let versions = cases.read_dir().unwrap().map(|entry| entry.unwrap().path()).filter(|path| path.is_dir());
    let files = versions.flat_map(|version| version.read_dir().unwrap()).map(|entry| entry.unwrap().path());
    let found: Vec<_> = files.filter(|path| path.extension().unwrap() == extension).collect();
    assert!(found.len() >= 7);
    found
}

/// The model with another `header`.
fn with_header(model: &[u8], change: impl FnOnce(&mut Value)) -> Vec<u8> {
    let end = 20 + u64::from_le_bytes(model[12..20].try_into().unwrap()) as usize;
    let mut header = serde_json::from_slice(&model[20..end]).unwrap();
    change(&mut header);
    let header = header.to_string().into_bytes();
    let content =
        [&model[..12], &(header.len() as u64).to_le_bytes(), &header, &model[end..model.len() - 16]].concat();
    [&content[..], &xxh3_128(&content).to_le_bytes()].concat()
}

fn resealed(change: impl FnOnce(&mut [u8])) -> Vec<u8> {
    let mut bytes = VERSION_1.to_vec();
    let (content, checksum) = bytes.split_last_chunk_mut::<16>().unwrap();
    change(content);
    *checksum = xxh3_128(content).to_le_bytes();
    bytes
}

#[test]
fn stored_models_give_the_entities_that_they_gave_when_written() {
    for path in stored("held") {
        let expected = held::read(path.with_extension("jsonl")).unwrap();
        let loaded = Model::load(&path).unwrap();
        for model in [&Model::from_bytes(&loaded.to_bytes()).unwrap(), &loaded] {
            let [found, expected] =
                [crate::common::tagged(model, &expected), expected.clone()].map(|documents| {
                    documents.into_iter().flat_map(|one| one.entities.unwrap()).collect::<Vec<_>>()
                });
            assert!(found.len() == expected.len() && found.len() > 4, "{path:?}");
            for (found, expected) in found.iter().zip(expected) {
                assert_eq!(
                    (found.start, found.end, &found.label),
                    (expected.start, expected.end, &expected.label)
                );
                assert!((found.score.unwrap() - expected.score.unwrap()).abs() < 5e-3);
            }
        }
    }
}

#[test]
fn stored_recipes_keep_every_setting_in_their_file_and_in_their_model() {
    for path in stored("toml") {
        let model = Model::load(path.with_extension("held")).unwrap();
        for recipe in [Recipe::load(&path).unwrap(), model.recipe()] {
            let printed = recipe.to_toml();
            for line in std::fs::read_to_string(&path).unwrap().lines() {
                assert!(printed.lines().any(|own| own == line), "{path:?} lost {line}");
            }
        }
    }
}

#[test]
fn a_loaded_model_tags_as_the_trained_one_and_holds_no_plain_word() {
    let documents = crate::common::corpus(60, 0, crate::common::sentence);
    let model = crate::common::trainer(&[("epochs", "3")]).train(&documents).unwrap();
    let bytes = model.to_bytes();
    let entities = model.tag(&documents[0].text).unwrap();
    assert!(!entities.is_empty());
    assert_eq!(Model::from_bytes(&bytes).unwrap().tag(&documents[0].text).unwrap(), entities);
    assert!(!bytes.windows(6).any(|window| window == b"robbed"));
}

#[test]
fn every_cut_and_every_flipped_bit_is_damage() {
    for at in (0..64).chain((64..VERSION_1.len()).step_by(97)).chain([VERSION_1.len() - 1]) {
        let mut altered = VERSION_1.to_vec();
        altered[at] ^= 1 << (at % 8);
        for bytes in [&altered, &VERSION_1[..at]] {
            assert_eq!(Model::from_bytes(bytes).unwrap_err().kind(), ErrorKind::DamagedModel, "at byte {at}");
        }
    }
}

#[test]
fn a_newer_version_is_not_called_damaged() {
    let error = Model::from_bytes(&resealed(|bytes| bytes[8] = 200)).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::NewerModel);
    assert!(error.to_string().contains("upgrade"));
}

#[test]
fn a_header_with_any_digit_changed_is_refused_or_still_tags() {
    let header = 20..20 + u64::from_le_bytes(VERSION_1[12..20].try_into().unwrap()) as usize;
    for (at, digit) in
        header.filter(|&at| VERSION_1[at].is_ascii_digit()).flat_map(|at| [(at, b'0'), (at, b'9')])
    {
        match Model::from_bytes(&resealed(|bytes| bytes[at] = digit)) {
            Ok(model) => assert!(model.tag("Today Ada robbed Bea Quill.").is_ok()),
            Err(error) => assert_eq!(error.kind(), ErrorKind::DamagedModel),
        }
    }
}

#[test]
fn a_header_with_a_key_more_or_less_is_refused_in_each_version() {
    for (version, model) in [(1, &include_bytes!("../cases/version-1/accurate.held")[..]), (2, VERSION_2)] {
        for part in ["", "/recipe", "/classes/0", "/extent", "/calibration", "/history", "/encoder"] {
            let mut keys = Vec::new();
            let same = with_header(model, |header| {
                keys.extend(header.pointer(part).unwrap().as_object().unwrap().keys().cloned())
            });
            assert_eq!(Model::from_bytes(&same).unwrap().info().format_version, version);
            for key in keys.into_iter().chain(["unknown", "min_documents", "tanh_gelu"].map(String::from)) {
                let changed = with_header(model, |header| {
                    let object = header.pointer_mut(part).unwrap().as_object_mut().unwrap();
                    object.remove(&key).or_else(|| object.insert(key.clone(), 1.into()));
                });
                let kind = Model::from_bytes(&changed).err().map(|error| error.kind());
                assert_eq!(kind, Some(ErrorKind::DamagedModel), "version {version}: {part}/{key}");
            }
        }
    }
}

#[test]
fn a_model_of_version_1_is_saved_as_the_latest_and_still_admits_to_words_of_one_document() {
    let saved = Model::from_bytes(&Model::from_bytes(VERSION_1).unwrap().to_bytes()).unwrap().info();
    assert_eq!((saved.format_version, saved.min_documents), (3, 1));
    assert_eq!(Model::from_bytes(VERSION_2).unwrap().info().min_documents, 2);
}
