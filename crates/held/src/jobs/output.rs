//! Where jobs write.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use held_core::Result;
use held_formats::output::{Product, Target};
use held_formats::write::{Format, Purpose, Writer};

use super::Context;

/// Where documents go, and in which format.
pub struct Destination {
    /// `-` is standard output.
    pub path: PathBuf,
    /// Without one, the path's name tells it.
    pub format: Option<Format>,
}

impl Context {
    /// Where a job that reads `inputs` writes its `product`.
    pub(super) fn target<'a>(
        &self,
        path: &Path,
        product: Product,
        inputs: impl IntoIterator<Item = &'a PathBuf>,
    ) -> Target {
        let context = self.clone();
        let warn = Arc::new(move |message| context.warn(message));
        Target {
            path: path.to_owned(),
            product,
            inputs: inputs
                .into_iter()
                .map(|input| held_rules::named(input).unwrap_or(input).to_owned())
                .chain(self.reading.texts.iter().map(|texts| texts.path.clone()))
                .collect(),
            force: self.force,
            warn,
        }
    }

    /// Completes the output, and warns of what its format could not hold.
    pub(super) fn finish(&self, writer: Writer) -> Result<()> {
        writer.finish().map(|losses| self.warn_of(&losses))
    }
}

impl Destination {
    /// For a job that reads `inputs`.
    pub(super) fn create<'a>(
        &self,
        inputs: impl IntoIterator<Item = &'a PathBuf>,
        purpose: Purpose,
        context: &Context,
    ) -> Result<Writer> {
        let format = self.format(purpose)?;
        Writer::open(&context.target(&self.path, format.product(purpose), inputs), format, purpose)
    }

    /// A line that comes through a pipe is answered before the next one comes.
    pub(super) fn answer_pipe(&self, writer: &mut Writer, inputs: &[PathBuf], context: &Context) {
        if context.reading.lines && inputs == [Path::new("-")] && self.path == Path::new("-") {
            writer.answer_at_once();
        }
    }

    pub(super) fn format(&self, purpose: Purpose) -> Result<Format> {
        Format::choose(self.format, &self.path, purpose)
    }
}
