//! The crate's tests are one program, since each further one is compiled and linked on its own.

mod accurate;
mod as_typed;
mod common;
mod documents;
mod imported;
mod init;
mod learning;
mod model_file;
mod partial;
mod privacy;
mod recipes;
mod repeatable;
mod tagging;
mod teacher;
mod unlabelled;
mod vectors;
