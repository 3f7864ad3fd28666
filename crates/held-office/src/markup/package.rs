//! The zip archive around a Word file or an OpenDocument text.

use std::io::{Cursor, Read, Write};

use zip::write::SimpleFileOptions;
use zip::{ZipArchive, ZipWriter};

use crate::limits;
use crate::pass::{Result, damaged};

/// It unpacks a part only when that is asked for.
pub(super) struct Package<'a> {
    archive: ZipArchive<Cursor<&'a [u8]>>,
    /// The bytes that may still be unpacked.
    left: u64,
}

impl<'a> Package<'a> {
    pub fn open(bytes: &'a [u8]) -> Result<Self> {
        let archive = ZipArchive::new(Cursor::new(bytes)).map_err(damaged)?;
        let left = limits::unpacked(bytes.len());
        if archive.decompressed_size().is_some_and(|size| size > left.into()) {
            return Err(limits::swells());
        }
        Ok(Self { archive, left })
    }

    /// Word tells no capitals from small letters in a part's name.
    pub fn part(&mut self, name: &str) -> Result<Option<Vec<u8>>> {
        let loosely = || {
            self.archive
                .file_names()
                .position(|own| own.is_ok_and(|own| own.replace('\\', "/").eq_ignore_ascii_case(name)))
        };
        let Some(index) = self.archive.index_for_name(name).or_else(loosely) else { return Ok(None) };
        let mut content = Vec::new();
        self.archive
            .by_index(index)
            .map_err(damaged)?
            .take(self.left + 1)
            .read_to_end(&mut content)
            .map_err(damaged)?;
        self.left = self.left.checked_sub(content.len() as u64).ok_or_else(limits::swells)?;
        Ok(Some(content))
    }

    /// A part that is XML, in UTF-8 or as its byte order mark says.
    pub fn text(&mut self, name: &str) -> Result<Option<String>> {
        let decode = |bytes: Vec<u8>| match encoding_rs::UTF_8.decode(&bytes) {
            (text, _, false) => Ok(text.into_owned()),
            _ => Err(damaged(format_args!("{name} is not UTF-8"))),
        };
        self.part(name)?.map(decode).transpose()
    }
}

/// It holds no time.
pub(super) fn packed<'a>(parts: impl Iterator<Item = (&'a String, &'a Vec<u8>)>) -> Result<Vec<u8>> {
    let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, content) in parts {
        archive.start_file(name, SimpleFileOptions::DEFAULT).map_err(damaged)?;
        archive.write_all(content).map_err(damaged)?;
    }
    Ok(archive.finish().map_err(damaged)?.into_inner())
}
