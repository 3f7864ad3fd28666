//! Which files of a folder are read, and how many.

use std::path::{Path, PathBuf};

use held_core::error::counted;
use held_core::{Notes, Place, Result};

use super::{Options, detect};
use crate::formats::{brat, office};
use crate::input::extension;

/// Counts a folder's files.
pub(super) struct Census {
    place: Place,
    chosen: usize,
    others: usize,
    /// These gave no document.
    pub failed: usize,
    has_office_files: bool,
}

/// The files to read, by name. A text with an `.ann` beside it is read through that.
pub(super) fn choose(
    folder: &Path,
    mut files: Vec<PathBuf>,
    options: &Options,
    notes: &mut Notes,
) -> Result<(Vec<PathBuf>, Census)> {
    files.sort();
    let reads_all = options.format.is_some_and(|format| *format.0 != brat::CODEC);
    let wants_office_files = !options.needs_labels && options.format.is_none();
    let is_readable = |extension: &str| {
        if office::is_named(extension) { wants_office_files } else { detect::is_readable(extension) }
    };
    let has_annotations = |file: &Path| files.binary_search(&file.with_extension("ann")).is_ok();
    let mut others = 0;
    let is_chosen = |file: &&PathBuf| match &*extension(file) {
        "txt" => !has_annotations(file),
        "conf" => false,
        other if reads_all || is_readable(other) => true,
        _ => {
            others += 1;
            notes.add(
                "files of other kinds in a folder, left out",
                Place::of_path(file),
                "name it to have it read",
            );
            false
        }
    };
    let chosen = Vec::from_iter(files.iter().filter(is_chosen).cloned());
    let place = Place::of_path(folder);
    if chosen.is_empty() {
        return Err(place.error(match files.iter().any(|file| office::is_named(&extension(file))) {
            true if options.needs_labels => {
                "there is no file of a known kind with labels in here; label its documents with `held annotate`"
            }
            _ => "there is no file of a known kind in here; name the files, or give --from",
        }));
    }
    let has_office_files = chosen.iter().any(|file| office::is_named(&extension(file)));
    let census = Census { place, chosen: chosen.len(), others, failed: 0, has_office_files };
    Ok((chosen, census))
}

impl Census {
    /// Ends a folder that was read through.
    pub fn close(&self, notes: &mut Notes) -> Result<()> {
        let Self { place, chosen, others, failed, has_office_files } = self;
        if failed == chosen {
            return Err(place.error("none of its files could be read; convert them as the warnings say"));
        }
        let left = [(failed, "could not be read"), (others, "of other kinds left out")];
        let left =
            left.iter().filter(|(count, _)| **count > 0).map(|(count, why)| format!("; {count} {why}"));
        let all = counted(chosen + others, "file");
        let summary = format!("{place}: read {} of {all}{}.", chosen - failed, String::from_iter(left));
        notes.summary = has_office_files.then_some(summary);
        Ok(())
    }
}
