//! `rules:builtin`: addresses, numbers and dates of Brazil, Portugal, Spain, Germany, the UK and the US.

mod addresses;
mod forms;
pub mod months;
mod plausible;
mod scan;

use forms::FORMS;
use xxhash_rust::xxh3::xxh3_64;

use crate::Match;

pub(crate) const ID: &str = "ID";
const EMAIL: &str = "EMAIL";
const URL: &str = "URL";
const ROOTS: [&str; 8] = [EMAIL, URL, "PHONE", "DATE", "IBAN", "CARD", "IP", "PLATE"];
/// The root labels that redaction masks whatever its model knows.
pub const SECRETS: [&str; 5] = [EMAIL, "PHONE", "CARD", "IBAN", ID];

/// The roles of [`ID`], some of them more than once.
pub(crate) fn kinds_of_id() -> impl Iterator<Item = &'static str> {
    FORMS.iter().map(|form| form.label).filter(|label| !ROOTS.contains(label))
}

pub(crate) fn labels() -> impl Iterator<Item = &'static str> {
    ROOTS.into_iter().chain(kinds_of_id())
}

/// The matches, the surest first.
pub(crate) fn find(text: &str) -> Vec<Match<'static>> {
    let new = |label: &'static str, (bytes, is_doubtful)| Match {
        is_doubtful,
        ..Match::new(bytes, label, xxh3_64(label.as_bytes()))
    };
    let mut found = Vec::from_iter(addresses::emails(text).map(|email| new(EMAIL, email)));
    found.extend(addresses::urls(text).map(|url| new(URL, (url, false))));
    let mut numbers = scan::scan(text);
    numbers.sort_by_key(|hit| hit.form.check.is_none());
    found.extend(numbers.into_iter().map(|hit| new(hit.form.label, (hit.bytes, hit.is_doubtful))));
    found
}
