//! Opens the model that an argument names.

use std::path::Path;

use held::{Model, Result};

use crate::progress::Progress;
use crate::terminal::Terminal;

/// A checkpoint is downloaded here first, so that there is a bar to watch.
pub(crate) fn load(path: &Path, terminal: Terminal) -> Result<Model> {
    if let Some(name) = held_encoder::hub::checkpoint_name(path) {
        let mut progress = Progress::new(terminal);
        held_encoder::hub::locate(name, &mut |file, bytes, total| {
            progress.download(file, bytes, total);
            Ok(())
        })?;
    }
    Model::load(path)
}
