//! The sample project of `held demo`.

mod highlight;
mod people;
pub(crate) mod project;
pub(crate) mod register;
mod reports;

pub(crate) use highlight::highlight;
pub(crate) use people::who_did_what;
