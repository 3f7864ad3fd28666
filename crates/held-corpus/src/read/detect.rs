//! Tells a file's format from its name and from how it starts.

use std::path::Path;

use super::columns::Layout;
use super::{Format, Options, Source, Wanted, conllu, table, webanno};
use crate::output::extension;
use crate::{Notes, Result};

fn by_name(extension: &str) -> Option<Format> {
    match extension {
        "jsonl" | "ndjson" | "json" | "json1" => Some(Format::Json(None)),
        "conll" | "iob" | "iob2" | "bio" | "bmes" | "bioes" | "bilou" => Some(Format::Columns),
        "conllu" | "conllup" => Some(Format::Conllu),
        "ann" => Some(Format::Brat),
        // Some programs give plain tables a workbook's name.
        "csv" | "xlsx" | "xlsm" | "xls" => Some(Format::Table(None)),
        "tsv" | "tab" => Some(Format::Table(Some('\t'))),
        _ => None,
    }
}

/// Whether a file with this extension is read when it lies in a folder.
pub(super) fn is_readable(extension: &str) -> bool {
    by_name(extension).is_some() || ["", "txt", "text", "md"].contains(&extension)
}

/// A broken first record must give an error, not be tagged as prose, so its opening is enough.
fn is_json(start: &[u8]) -> bool {
    let marks: Vec<u8> = start.iter().copied().filter(|byte| !byte.is_ascii_whitespace()).take(4).collect();
    let has_mapping = start.windows(10).any(|key| key == b"\"entities\"");
    matches!(marks[..], [b'{', b'"' | b'}', ..] | [b'[', b'{', b'"', ..] | [b'[', b'[', b'"', ..])
        || (marks.starts_with(b"[\"") && has_mapping)
}

/// With `--lines` it reads no further than it must, so that a line typed into a pipe is answered at once.
pub(super) fn detect(
    path: &Path,
    source: &mut Source,
    options: &Options,
    notes: &mut Notes,
) -> Result<Format> {
    let (extension, file) = (extension(path), source.place().clone());
    let (named, start) = (by_name(&extension), source.start()?);
    let opening = start.trim_ascii_start().iter().take(14).map(u8::to_ascii_lowercase).collect::<Vec<_>>();
    if start.starts_with(webanno::HEADER.as_bytes()) {
        return Ok(Format::WebAnno);
    } else if is_json(start) && named.is_none_or(|format| format != Format::Table(None)) {
        return Ok(Format::Json(None));
    } else if extension == "spacy" {
        return Err(
            file.error("spaCy's binary format cannot be read; write each document with Doc.to_json()")
        );
    } else if extension.starts_with("htm") || opening == b"<!doctype html" {
        return Err(
            file.bad_record("this is a web page; give its text, or --from text to read the markup as it is")
        );
    } else if opening.starts_with(b"[(") && start.windows(8).any(|key| key == b"entities") {
        return Err(file.error("this is Python, not JSON; write the list with json.dump"));
    }
    match named {
        Some(Format::Columns) if conllu::looks_like(source)? => Ok(Format::Conllu),
        Some(Format::Table(Some(_))) | None => by_content(source, named, options).inspect(|&format| {
            // A list such as "Take I-95" looks like columns, and would lose its second words.
            if format == Format::Columns && named.is_none() && options.wanted != Wanted::Gold {
                notes.add(
                    "files that look like columns, read as such (--from text overrides this)",
                    file,
                    "only the tokens are kept",
                );
            }
        }),
        Some(format) => Ok(format),
    }
}

fn by_content(source: &mut Source, named: Option<Format>, options: &Options) -> Result<Format> {
    let is_surely_text = options.lines && named.is_none() && options.text_column.is_none();
    if is_surely_text && options.wanted != Wanted::Gold {
        return Ok(Format::Text);
    }
    // --text-column may be meant for another file of the same command.
    let lines = source.sample(1 << 12)?;
    let is_named = options.text_column.is_some() && lines.iter().any(|line| table::is_header(line, options));
    let is_table =
        is_named || (!is_surely_text && lines.first().is_some_and(|line| table::is_header(line, options)));
    Ok(match named {
        _ if conllu::looks_like(source)? => Format::Conllu,
        _ if !is_named && Layout::looks_tagged(source)? => Format::Columns,
        Some(table) => table,
        None if is_table => Format::Table(None),
        None => Format::Text,
    })
}
