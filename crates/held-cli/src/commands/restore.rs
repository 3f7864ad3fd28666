//! `held restore`

use std::path::PathBuf;

use clap::Args;
use held::{Result, jobs};
use held_core::error::counted;

use crate::Common;
use crate::input::InputOptions;
use crate::output::OutputOptions;

#[derive(Args)]
pub(crate) struct Restore {
    /// Redacted files or folders, edited or not [default: standard input]
    #[arg(value_name = "INPUT", default_value = "-", hide_default_value = true)]
    inputs: Vec<PathBuf>,
    /// The file that `held redact --key` wrote
    #[arg(long, value_name = "FILE")]
    key: PathBuf,
    #[command(flatten)]
    output: OutputOptions,
    #[command(flatten)]
    input: InputOptions,
}

impl Restore {
    pub fn run(self, common: &Common) -> Result<()> {
        let Self { inputs, key, output, input } = self;
        let context = input.context(common, output.force.force)?;
        let jobs::Restored { documents, mentions, edited } =
            jobs::Restore { inputs, key, output: output.destination() }.run(&context)?;
        let edits = if edited > 0 {
            format!(" In the {edited} that had been edited, each got its fullest name.")
        } else {
            String::new()
        };
        context.notice(format!(
            "Restored {} in {}.{edits}",
            counted(mentions, "mention"),
            counted(documents, "document")
        ));
        Ok(())
    }
}
