//! Tells a file's format from its name or, failing that, from how it starts.

use std::path::Path;

use serde::de::IgnoredAny;

use super::layout::{Layout, could_be_row, is_document_start};
use super::{Format, Source};
use crate::Result;

/// Blank lines and comments that may come before the first telling line.
const MOST_SKIPPED: usize = 200;

/// Reads no further than it must, so that a line typed into a pipe is answered at once.
pub(super) fn detect(path: &Path, source: &mut Source) -> Result<Format> {
    let name = path.to_string_lossy().to_ascii_lowercase();
    match name.trim_end_matches(".gz").rsplit_once('.').map(|(_, extension)| extension) {
        Some("jsonl" | "ndjson" | "json") => return Ok(Format::Jsonl),
        Some("conll" | "iob" | "iob2" | "bio" | "bmes") => return Ok(Format::Columns),
        Some(extension @ ("csv" | "conllu" | "ann")) => {
            return Err(source.place().error(format!(
                ".{extension} files cannot be read; give JSON Lines or columns, or use --from text"
            )));
        }
        Some("tsv") => return Ok(Format::Columns),
        _ => {}
    }
    for index in 0..MOST_SKIPPED {
        let Some(line) = source.peek(index)?.map(str::trim) else { break };
        if is_json_object(line) {
            return Ok(Format::Jsonl);
        }
        if is_document_start(line) {
            return Ok(Format::Columns);
        }
        if could_be_row(line) {
            return Ok(if Layout::looks_tagged(source)? { Format::Columns } else { Format::Text });
        }
        if !line.is_empty() && !line.starts_with('#') {
            break;
        }
    }
    Ok(Format::Text)
}

/// A broken first record must give an error, not be tagged as prose, so its opening is enough.
fn is_json_object(line: &str) -> bool {
    line.strip_prefix('{').is_some_and(|rest| {
        rest.trim_start().starts_with('"') || serde_json::from_str::<IgnoredAny>(line).is_ok()
    })
}
