//! `held._held`, the native part of the Python package. What users see is in `python/held`.

mod arguments;
mod background;
mod documents;
mod errors;
mod jobs;
mod model;
mod options;
mod redaction;
mod tagging;

use pyo3::prelude::*;

/// For the same reasons as in the `held` binary. It serves only this module, not Python.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[pymodule]
mod _held {
    use std::ffi::OsString;

    use pyo3::prelude::*;

    #[pymodule_export]
    use crate::{
        documents::{Origin, groups, html, names},
        jobs::{agree, compare, cross_validate, evaluate, fill, read, train},
        model::Model,
        redaction::{redact, redact_one, restore, restore_one},
        tagging::Tagging,
    };

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    #[pymodule_init]
    fn init(_module: &Bound<'_, PyModule>) -> PyResult<()> {
        held_cli::keep_freed_memory();
        Ok(())
    }

    /// Runs a command line, and returns its exit status.
    #[pyfunction]
    fn run(py: Python<'_>, arguments: Vec<OsString>) -> u8 {
        py.detach(|| held_cli::run(arguments))
    }
}
