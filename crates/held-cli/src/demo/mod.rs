//! The sample project of `held demo`.

mod highlight;
mod people;
pub(crate) mod project;
mod reports;

pub(crate) use highlight::highlight;
pub(crate) use people::who_did_what;
