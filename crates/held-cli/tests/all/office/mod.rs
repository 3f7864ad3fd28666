//! Word files, PDFs, web pages, mail and Parquet. All names are fictional.

mod copies;
mod files;
mod reading;

use crate::common::Folder;

const MODEL: &str = "rules:r.toml";

fn with_rules() -> Folder {
    let folder = Folder::empty();
    folder.write("r.toml", "[[rule]]\nlabel = 'PERSON'\nwords = ['Ada Quill', 'Bea Marsh']");
    std::fs::create_dir(folder.path("in")).unwrap();
    folder
}

/// The texts of a file's documents.
fn texts(folder: &Folder, name: &str) -> Vec<String> {
    let documents = folder.json(&format!("tag {MODEL} {name}"));
    documents.iter().map(|document| document["text"].as_str().unwrap().to_owned()).collect()
}

fn words(folder: &Folder, name: &str) -> String {
    Vec::from_iter(texts(folder, name).join(" ").split_whitespace()).join(" ")
}
