//! Our errors as Python's own exceptions.

use held::ErrorKind;
use pyo3::PyErr;
use pyo3::exceptions::{PyFloatingPointError, PyKeyboardInterrupt, PyValueError};

pub(crate) fn exception(error: held::Error) -> PyErr {
    let message = error.to_string();
    match error.kind() {
        // PyO3 picks the subclass of OSError.
        ErrorKind::Io(kind) => std::io::Error::new(kind, message).into(),
        ErrorKind::Diverged => PyFloatingPointError::new_err(message),
        ErrorKind::Interrupted => PyKeyboardInterrupt::new_err(message),
        _ => PyValueError::new_err(message),
    }
}
