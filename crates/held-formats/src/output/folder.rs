//! Decides what becomes of the files in a folder that is written to.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use held_core::error::{io_error, quoted};
use held_core::output::{Fate, Folder, OLD, refusal};
use held_core::{Place, Result};

use super::contents::Contents;
use super::{INPUT, NO_REDACTION, Product, READ_ONLY, Target};
use crate::formats::{brat, office, text};

pub(super) fn open(target: &Target) -> Result<Folder> {
    let list = || {
        let path = std::path::absolute(&target.path)?;
        if !path.components().as_path().exists() {
            return Ok(BTreeSet::new());
        }
        fs::read_dir(path)?.map(|entry| Ok(entry?.file_name().to_string_lossy().into_owned())).collect()
    };
    let names = list().map_err(|cause| io_error("write", target.path.display(), &cause))?;
    let (old, others) = names.into_iter().partition(|name: &String| is_ours(name, &target.product));
    let fate = if target.force { Fate::Replaced } else { fate(target, &old, &others)? };
    Folder::new(&target.path, old, fate)
}

fn is_ours(name: &str, product: &Product) -> bool {
    let is_copy = matches!(product, Product::Redaction(_)) && office::is_copy(name);
    name == brat::CONFIGURATION
        || (text::is_numbered(name) && (is_copy || name.ends_with(".txt") || name.ends_with(".ann")))
}

/// `old` are the files that an earlier run may have written.
fn fate(target: &Target, old: &BTreeSet<String>, others: &BTreeSet<String>) -> Result<Fate> {
    let folder = &target.path;
    let is_redaction = matches!(target.product, Product::Redaction(_));
    let is_harmless = |name: &str| {
        name.starts_with('.')
            || ["lost+found", "Thumbs.db", "desktop.ini"].contains(&name)
            || (!is_redaction && Path::new(name).extension().is_some_and(|last| last == OLD))
    };
    let labels = old.iter().find(|name| is_redaction && name.ends_with(".ann"));
    if let Some(name) = others.iter().find(|name| !is_harmless(name)).or(labels) {
        return Err(Place::of_path(folder).error(format!(
            "this holds {}, which may be someone's work; give -o a new or empty folder, or give --force",
            quoted(name)
        )));
    }
    let real = fs::canonicalize(folder).unwrap_or_default();
    let lies_inside = |input| fs::canonicalize(input).is_ok_and(|input| input.starts_with(&real));
    if !old.is_empty() && (target.reads(folder) || target.inputs.iter().any(lies_inside)) {
        return Err(refusal(folder, INPUT));
    }
    let mut paths = old.iter().map(|name| folder.join(name));
    if let Some(path) =
        paths.clone().find(|path| fs::metadata(path).is_ok_and(|old| old.permissions().readonly()))
    {
        return Err(refusal(&path, READ_ONLY));
    }
    let Product::Redaction(labels) = &target.product else { return Ok(Fate::Kept(target.warn.clone())) };
    let is_redacted =
        paths.any(|path| Contents::of(&path).is_ok_and(|contents| contents.has_placeholder(labels)));
    Ok(if is_redacted { Fate::Replaced } else { Fate::Refused(NO_REDACTION) })
}
