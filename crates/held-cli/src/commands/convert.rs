//! `held convert`

use std::path::PathBuf;

use clap::Args;
use held::{Result, jobs};

use crate::Common;
use crate::input::LabelledInput;
use crate::output::OutputOptions;

#[derive(Args)]
pub(crate) struct Convert {
    /// Files or folders in any input format [default: standard input]
    #[arg(value_name = "INPUT", default_value = "-", hide_default_value = true)]
    inputs: Vec<PathBuf>,
    #[command(flatten)]
    output: OutputOptions,
    /// The label tree, which gives each entity its path, and merges a label with its role on one span
    #[arg(long, value_name = "TREE")]
    labels: Option<PathBuf>,
    #[command(flatten)]
    input: LabelledInput,
}

impl Convert {
    pub fn run(self, common: &Common) -> Result<()> {
        let Self { inputs, output, labels, input } = self;
        let context = input.context(common, output.force.force)?;
        jobs::Convert { inputs, output: output.destination(), labels }.run(&context)
    }
}
