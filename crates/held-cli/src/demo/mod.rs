//! The sample project of `held demo`.

mod highlight;
pub(crate) mod project;
mod reports;

pub(crate) use highlight::highlight;
