//! Unpacks zip archives, workbooks among them, in bounded memory.

use std::collections::BTreeMap;
use std::io::{Cursor, Read};
use std::path::{Path, PathBuf};

use held_core::error::io_error;
use held_core::limits::{UNPACKED_ALLOWANCE, UNPACKED_BYTES, UNPACKED_RATIO};
use held_core::{Error, Place, Result};
use zip::ZipArchive;

use super::Bytes;

/// Each file's content. The names are only ever shown, never opened.
pub(crate) type Members = BTreeMap<PathBuf, Vec<u8>>;

pub(crate) fn too_large(place: &Place) -> Error {
    place.error(format!(
        "this unpacks to over the limit of {} MB, or of {UNPACKED_RATIO} times its size; unpack it, or save it as CSV",
        UNPACKED_BYTES >> 20
    ))
}

/// Takes in a file that can be read only as a whole.
pub(crate) fn read_whole(bytes: Bytes, place: &Place) -> Result<Vec<u8>> {
    let mut whole = Vec::new();
    bytes
        .take(UNPACKED_BYTES + 1)
        .read_to_end(&mut whole)
        .map_err(|cause| io_error("read", place, &cause))?;
    if whole.len() as u64 > UNPACKED_BYTES { Err(too_large(place)) } else { Ok(whole) }
}

/// The most bytes that a file of this size may grow to, if it is not held in memory at once.
pub(crate) fn growth(packed: &[u8]) -> u64 {
    UNPACKED_ALLOWANCE + UNPACKED_RATIO * packed.len() as u64
}

/// The most bytes that a file of this size may unpack to.
pub(crate) fn budget(packed: &[u8]) -> u64 {
    UNPACKED_BYTES.min(growth(packed))
}

pub(crate) fn unpack(packed: &[u8], place: &Place) -> Result<Members> {
    let damaged = |cause: &dyn std::fmt::Display| {
        place.error(format!(
            "this is a zip archive or an Office file that cannot be opened ({cause}); copy or save it again"
        ))
    };
    let mut archive = ZipArchive::new(Cursor::new(packed)).map_err(|cause| damaged(&cause))?;
    if archive.decompressed_size().is_some_and(|size| size > budget(packed).into()) {
        return Err(too_large(place));
    }
    let mut members = Members::new();
    let mut left = budget(packed);
    for index in 0..archive.len() {
        let member = archive.by_index(index).map_err(|cause| damaged(&cause))?;
        let name = PathBuf::from(
            String::from_utf8_lossy(member.name_raw()).replace('\\', "/").trim_start_matches('/'),
        );
        let is_file = member.is_file();
        let size = member.size();
        let mut content = Vec::new();
        left = left.checked_sub(size).ok_or_else(|| too_large(place))?;
        member.take(size + 1).read_to_end(&mut content).map_err(|cause| damaged(&cause))?;
        if content.len() as u64 > size {
            return Err(damaged(&"a file in it is larger than it says"));
        }
        members.extend(is_file.then_some((name, content)));
    }
    Ok(members)
}

/// Whether an archive is one document, such as a workbook, rather than a folder of them.
pub(crate) fn is_office_file(members: &Members) -> bool {
    ["[Content_Types].xml", "mimetype"].iter().any(|name| members.contains_key(Path::new(name)))
}
