//! The formats, each with its reader beside its writer, and the registry that knows them all.
//!
//! A new format is a file or folder here that defines a [`Codec`], and its line in [`CODECS`].

pub(crate) mod brat;
pub(crate) mod columns;
pub(crate) mod conllu;
pub(crate) mod csv;
pub(crate) mod doccano;
pub(crate) mod excel;
pub(crate) mod gliner;
pub(crate) mod html;
pub(crate) mod huggingface;
pub(crate) mod json;
pub(crate) mod label_studio;
pub(crate) mod office;
pub(crate) mod parquet;
pub(crate) mod prodigy;
pub(crate) mod pubtator;
pub(crate) mod spacy;
pub(crate) mod table;
pub(crate) mod text;
pub(crate) mod webanno;

use std::sync::LazyLock;

use crate::codec::{Codec, Dialect, Dialects, InputFormat, OutputFormat, choices};

/// Help shows the formats in this order, and of two that recognise a file the earlier wins.
static CODECS: &[&Codec] = &[
    &json::LINES,
    &json::LIST,
    &columns::CODEC,
    &conllu::CODEC,
    &doccano::CODEC,
    &label_studio::CODEC,
    &prodigy::CODEC,
    &spacy::CODEC,
    &huggingface::CODEC,
    &gliner::CODEC,
    &brat::CODEC,
    &webanno::CODEC,
    &pubtator::CODEC,
    &csv::CSV,
    &csv::TSV,
    &excel::CODEC,
    &parquet::CODEC,
    &office::WORD,
    &office::OPEN_DOCUMENT,
    &office::PDF,
    &office::MAIL,
    &office::MAILBOX,
    &html::CODEC,
    &text::CODEC,
];

pub(crate) fn readable() -> impl Iterator<Item = InputFormat> {
    CODECS.iter().copied().filter(|codec| codec.reading.is_some()).map(InputFormat)
}

pub(crate) fn writable() -> impl Iterator<Item = OutputFormat> {
    CODECS.iter().copied().filter(|codec| codec.writing.is_some()).map(OutputFormat)
}

pub(crate) fn dialects() -> Dialects {
    static BY_RANK: LazyLock<Vec<&Dialect>> = LazyLock::new(|| {
        let mut all = Vec::from_iter(readable().filter_map(|format| format.reading().dialect.as_ref()));
        all.sort_by_key(|dialect| dialect.rank);
        all
    });
    &BY_RANK
}

choices!(InputFormat, readable().map(|format| (format, format.0.names)));
choices!(OutputFormat, writable().map(|format| (format, format.0.names)));
