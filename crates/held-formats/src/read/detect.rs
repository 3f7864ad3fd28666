//! Tells a file's format from its name and from how it starts.
//!
//! The registry knows extensions and signatures. Columns, tables and plain text have no signature, so they are
//! weighed against each other here.

use std::io::BufRead;
use std::ops::ControlFlow;

use held_core::error::io_error;
use held_core::{Notes, Result};

use super::{Options, Wanted, foreign};
use crate::codec::{Codec, Input, InputFormat, Parser, Start};
use crate::formats::columns::{self, Resemblance, resemblance};
use crate::formats::table::header::is_header;
use crate::formats::{self, brat, conllu, csv, excel, office, text, webanno};
use crate::input::{Bytes, Source, extension};

/// Opens one file with the parser of its format.
pub(super) fn open(bytes: Bytes, input: &mut Input) -> Result<Box<dyn Parser>> {
    let mut bytes = match office::open(bytes, input)? {
        ControlFlow::Break(parser) => return Ok(parser),
        ControlFlow::Continue(bytes) => bytes,
    };
    let start = bytes.fill_buf().map_err(|cause| io_error("read", &input.place, &cause))?;
    let mut binary = formats::readable().filter_map(|format| format.reading().binary.as_ref());
    if let Some(binary) = binary.find(|binary| binary.signatures.iter().any(|own| start.starts_with(own))) {
        return (binary.open)(bytes, input);
    }
    let mut source = Source::new(input.place.clone(), bytes, input.options.encoding)?;
    let extension = extension(input.path);
    let codec = match input.options.format.map(|format| format.0) {
        Some(given) if *given == brat::CODEC && extension == "txt" => &text::CODEC,
        Some(given) if *given == columns::CODEC && extension == "csv" => &csv::CSV,
        // Version 2 is a column file.
        Some(given)
            if *given == webanno::CODEC
                && source.sample(1 << 12)?.iter().any(|line| line.starts_with("#text=")) =>
        {
            &columns::CODEC
        }
        Some(given) => given,
        None => detect(&extension, &mut source, input.options, input.notes)?,
    };
    (InputFormat(codec).reading().open)(source, input)
}

fn by_name(extension: &str) -> Option<&'static Codec> {
    formats::readable().find(|format| format.reading().extensions.contains(&extension)).map(|format| format.0)
}

/// Whether a file with this extension is read when it lies in a folder.
pub(super) fn is_readable(extension: &str) -> bool {
    by_name(extension).is_some() || ["", "txt", "text", "md"].contains(&extension)
}

/// With `--lines` it reads no further than it must, so that a line typed into a pipe is answered at once.
fn detect(
    extension: &str,
    source: &mut Source,
    options: &Options,
    notes: &mut Notes,
) -> Result<&'static Codec> {
    let file = source.place().clone();
    let named = by_name(extension);
    let is_columns = named == Some(&columns::CODEC);
    let bytes = source.start()?;
    let text = String::from_utf8_lossy(&bytes[..bytes.len().min(1 << 13)]);
    let start =
        Start { bytes, text: &text, is_table: named == Some(&csv::CSV) || named == Some(&excel::CODEC) };
    if let Some(format) = formats::readable().find(|format| (format.reading().recognises)(&start)) {
        return Ok(format.0);
    }
    // A table's cells may hold any markup, but some programs give a web page a workbook's name.
    let may_be_foreign = named.is_none() || (!is_columns && text.trim_start().starts_with(['<', '[']));
    if may_be_foreign && let Some(problem) = foreign::problem(extension, &text) {
        return Err(file.bad_record(problem));
    } else if is_columns && conllu::looks_like(source)? {
        return Ok(&conllu::CODEC);
    } else if let Some(named) = named.filter(|&named| *named != csv::TSV) {
        return Ok(named);
    }
    let codec = by_content(source, named, options)?;
    if *codec == columns::CODEC && named.is_none() && options.wanted != Wanted::Gold {
        let kind = "files that look like columns, read as such (--from text overrides this)";
        notes.add(kind, file, "only the tokens are kept");
    }
    Ok(codec)
}

fn by_content(
    source: &mut Source,
    named: Option<&'static Codec>,
    options: &Options,
) -> Result<&'static Codec> {
    let is_surely_text = options.lines && named.is_none() && options.text_column.is_none();
    if is_surely_text && options.wanted != Wanted::Gold {
        return Ok(&text::CODEC);
    }
    // --text-column may be meant for another file of the same command.
    let lines = source.sample(1 << 12)?;
    // One line that ends in "HLA-B" is a sentence, and no token with its tag.
    let is_sentence = matches!(lines[..], [only] if only.len() < 1 << 12 && only.split(' ').count() > 3 && !only.contains('\t'));
    if is_sentence && named.is_none() && options.wanted != Wanted::Gold {
        return Ok(&text::CODEC);
    }
    let is_named = options.text_column.is_some() && lines.iter().any(|line| is_header(line, options));
    let is_table =
        is_named || (!is_surely_text && lines.first().is_some_and(|line| is_header(line, options)));
    // A token table has its tags after a comma or a semicolon.
    let as_rows = |delimiter| Vec::from_iter(lines.iter().map(|line| line.replace(delimiter, "\t")));
    let has_tokens = |delimiter| {
        resemblance(&Vec::from_iter(as_rows(delimiter).iter().map(String::as_str))) == Resemblance::Sure
    };
    let is_token_table = [',', ';'].into_iter().any(|mark| {
        lines.iter().take(3).all(|line| line.contains(mark) || line.is_empty()) && has_tokens(mark)
    });
    if conllu::looks_like(source)? {
        return Ok(&conllu::CODEC);
    }
    Ok(match (if is_named { Resemblance::None } else { resemblance(&source.sample(1 << 14)?) }, named) {
        (Resemblance::Sure, _) => &columns::CODEC,
        (_, Some(table)) => table,
        _ if is_table || is_token_table => &csv::CSV,
        (Resemblance::Unsure, _) => {
            let problem = "this may be tokens with their tags, or a list in plain text; give --from columns or --from text";
            return Err(source.place().bad_record(problem));
        }
        (Resemblance::None, None) => &text::CODEC,
    })
}
