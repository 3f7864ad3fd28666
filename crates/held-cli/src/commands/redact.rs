//! `held redact`

use std::path::PathBuf;

use clap::Args;
use held::{Result, jobs};
use held_core::error::counted;

use crate::input::InputOptions;
use crate::output::OutputOptions;
use crate::{Common, terminal};

#[derive(Args)]
#[command(after_help = "A model misses names. Have a person read the result before it is shared.")]
pub(crate) struct Redact {
    /// A model from `held train`, or hf:NAME for a Hugging Face token-classification model
    model: PathBuf,
    /// Files or folders in any input format; labelled ones also show what leaks [default: standard input]
    #[arg(value_name = "INPUT", default_value = "-", hide_default_value = true)]
    inputs: Vec<PathBuf>,
    #[command(flatten)]
    output: OutputOptions,
    /// Mask what this model finds too; may be repeated
    #[arg(long, value_name = "MODEL")]
    with: Vec<PathBuf>,
    /// Mask only this label and those below it; may be repeated [default: all]
    #[arg(long, value_name = "LABEL")]
    only: Vec<String>,
    /// Also redact this column or key, with the text's placeholders; may be repeated [default: only the id and the text]
    #[arg(long, value_name = "NAME")]
    column: Vec<String>,
    /// Copy this column or key, but for the names that are masked elsewhere in its record; may be repeated
    #[arg(long, value_name = "NAME")]
    keep: Vec<String>,
    /// Also write what each placeholder stands for, to a file that only you can read
    #[arg(long, value_name = "FILE")]
    key: Option<PathBuf>,
    #[command(flatten)]
    input: InputOptions,
}

impl Redact {
    pub fn run(self, common: &Common) -> Result<()> {
        let Self { model, inputs, output, with, only, column, keep, key, input } = self;
        let context = input.context(common, output.force.force)?;
        let job = jobs::Redact { model, with, inputs, output: output.destination(), only, column, keep, key };
        let jobs::Redacted { documents, mentions, annotated, leaking } = job.run(&context)?;
        if annotated > 0 {
            let share = 100.0 * leaking as f64 / annotated as f64;
            terminal::say(format!("{leaking} of {annotated} labelled documents still leak ({share:.1}%)."));
        }
        context.notice(format!(
            "Replaced {} in {}. A model misses names: read the result before you share it.",
            counted(mentions, "mention"),
            counted(documents, "document")
        ));
        Ok(())
    }
}
