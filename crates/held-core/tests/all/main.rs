//! The crate's tests are one program, since each further one is compiled and linked on its own.

mod details;
mod groups;
mod labels;
mod rows;
mod stratify;
mod tokeniser;
