//! The crate's tests are one program, since each further one is compiled and linked on its own.

mod commands;
mod common;
mod comparing;
mod demo;
mod encoders;
mod failures;
mod formats;
mod imports;
mod manual;
mod office;
mod outputs;
mod projects;
mod redact;
mod registers;
mod restore;
mod rows;
mod rules;
mod test_data;
