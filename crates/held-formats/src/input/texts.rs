//! The folder that holds the texts of a register's rows (`--texts`).

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};

use held_core::document::folded;
use held_core::error::quoted;
use held_core::{Place, Result};

use super::{extension, store};

/// Finds a file by a row's id.
pub struct TextFolder {
    /// The folder, as the user named it.
    pub path: PathBuf,
    /// Each file, and whether a row has asked for it.
    files: Vec<(PathBuf, AtomicBool)>,
    by_name: HashMap<String, Vec<usize>>,
}

/// A spreadsheet takes the zeros off 007, and pandas makes 7.0 of it.
fn loose(name: &str) -> String {
    let name = folded(name);
    let digits = name.strip_suffix(".0").unwrap_or(&name);
    if digits.bytes().all(|byte| byte.is_ascii_digit()) {
        format!("{:0>1}", digits.trim_start_matches('0'))
    } else {
        name
    }
}

fn stem(file: &Path) -> String {
    let file =
        if file.extension().is_some_and(|last| last == "gz") { &file.with_extension("") } else { file };
    file.file_stem().unwrap_or_default().to_string_lossy().into_owned()
}

impl TextFolder {
    /// Lists the files below `path`.
    pub fn open(path: &Path) -> Result<Self> {
        if !path.is_dir() {
            return Err(Place::of_path(path)
                .error("this is no folder; give --texts the folder with a file for each row"));
        }
        let mut files = store::on_disk(path)?;
        files.retain(|file| extension(file) != "ann");
        files.sort();
        let mut by_name: HashMap<String, Vec<usize>> = HashMap::new();
        for (number, file) in files.iter().enumerate() {
            let mut names =
                vec![loose(&stem(file)), loose(&file.file_name().unwrap_or_default().to_string_lossy())];
            names.dedup();
            names.into_iter().for_each(|name| by_name.entry(name).or_default().push(number));
        }
        Ok(Self {
            path: path.to_owned(),
            files: files.into_iter().map(|file| (file, false.into())).collect(),
            by_name,
        })
    }

    pub(crate) fn has(&self, id: &str) -> bool {
        !id.trim().is_empty() && self.by_name.contains_key(&loose(id))
    }

    /// The one file whose stem or name is `id`, or else what is wrong.
    pub(crate) fn file(&self, id: &str) -> Result<&Path, String> {
        if id.trim().is_empty() {
            return Err("this row has no id to find its text by; fill it in, or give --id-column".into());
        }
        let all = self.by_name.get(&loose(id)).map_or(&[][..], Vec::as_slice);
        let exact =
            Vec::from_iter(all.iter().copied().filter(|&number| stem(&self.files[number].0) == id.trim()));
        match *if exact.is_empty() { all } else { &exact } {
            [] => Err(format!(
                "{} has no file for the id {}; add it, or correct the id",
                self.path.display(),
                quoted(id)
            )),
            [number] => {
                self.files[number].1.store(true, Ordering::Relaxed);
                Ok(&self.files[number].0)
            }
            [first, second, ..] => {
                let [first, second] = [first, second].map(|number| self.files[number].0.display());
                Err(format!("the id {} fits both {first} and {second}; remove or rename one", quoted(id)))
            }
        }
    }

    /// The files that no row has asked for so far.
    pub fn unread(&self) -> impl Iterator<Item = &Path> {
        self.files
            .iter()
            .filter(|(_, is_read)| !is_read.load(Ordering::Relaxed))
            .map(|(file, _)| file.as_path())
    }
}
