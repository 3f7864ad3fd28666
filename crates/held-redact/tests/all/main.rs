//! Redaction of single records. All names are fictional.

mod common;
mod forms;
mod records;
mod restoring;
mod surrogates;
