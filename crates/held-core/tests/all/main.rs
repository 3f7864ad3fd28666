//! The crate's tests are one program, since each further one is compiled and linked on its own.

mod comparison;
mod details;
mod groups;
mod labels;
mod register;
mod rows;
mod split;
mod tokeniser;
mod typed;
