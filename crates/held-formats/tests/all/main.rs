//! The crate's tests are one program, since each further one is compiled and linked on its own.

mod bad_input;
mod common;
mod dialects;
mod doubt;
mod names;
mod offsets;
mod reading;
mod scoring;
mod tables;
mod writing;
