//! `held redact`

use std::path::PathBuf;

use clap::Args;
use held::Result;
use held::jobs::{self, Given, Hiding, Style};
use held_core::error::counted;

use crate::input::InputOptions;
use crate::output::OutputOptions;
use crate::{Common, terminal};

#[derive(Args)]
#[command(after_help = "A model misses names. Have a person read the result before it is shared.")]
pub(crate) struct Redact {
    /// A model from `held train`, hf:NAME for one from Hugging Face, rules:FILE or rules:builtin
    #[arg(required_unless_present = "reviewed")]
    model: Option<PathBuf>,
    /// Files or folders in any input format; labelled ones also show what leaks [default: standard input]
    #[arg(value_name = "INPUT")]
    inputs: Vec<PathBuf>,
    /// Take no MODEL, and mask exactly the spans of a project or a file that a person has checked
    #[arg(long)]
    reviewed: bool,
    #[command(flatten)]
    output: OutputOptions,
    /// Mask what this model finds too; may be repeated
    #[arg(long, value_name = "MODEL")]
    with: Vec<PathBuf>,
    /// Mask only this label and those below it; may be repeated [default: all]
    #[arg(long, value_name = "LABEL")]
    only: Vec<String>,
    /// Mask so much that this share of the labelled words is hidden on the model's dev data, such as 0.95
    #[arg(long, value_name = "P", value_parser = share)]
    recall: Option<f64>,
    /// What stands in a name's place: placeholder, surrogate (a made-up name) or black (a bar)
    #[arg(long, value_name = "STYLE", default_value = "placeholder")]
    style: Style,
    /// Also redact this column or key, with the text's placeholders; may be repeated [default: only the id and the text]
    #[arg(long, value_name = "NAME")]
    column: Vec<String>,
    /// Copy this column or key, but for the names that are masked elsewhere in its record; may be repeated
    #[arg(long, value_name = "NAME")]
    keep: Vec<String>,
    /// Leave the pictures in a copy of a Word file, a PDF, a web page or a mail, though they may show a face or a name
    #[arg(long)]
    keep_pictures: bool,
    /// Also write what each placeholder stands for, to a file that only you can read
    #[arg(long, value_name = "FILE")]
    key: Option<PathBuf>,
    #[command(flatten)]
    input: InputOptions,
}

fn share(argument: &str) -> Result<f64, &'static str> {
    argument
        .parse()
        .ok()
        .filter(|&share| share > 0.0 && share <= 1.0)
        .ok_or("give a share above 0 and up to 1, such as 0.95")
}

impl Redact {
    pub fn run(self, common: &Common) -> Result<()> {
        let Self {
            mut model,
            mut inputs,
            reviewed,
            output,
            with,
            only,
            recall,
            style,
            column,
            keep,
            key,
            keep_pictures,
            input,
        } = self;
        inputs.splice(..0, model.take_if(|_| reviewed));
        inputs.extend(inputs.is_empty().then(|| "-".into()));
        let context = input.context(common, output.force.force)?;
        let job = jobs::Redact {
            model: model.map(Given::Path),
            with: with.into_iter().map(Given::Path).collect(),
            inputs,
            output: output.destination(),
            hiding: Hiding { only, column, keep, recall, style },
            key,
            keep_pictures,
        };
        let jobs::Redacted { documents, mentions, annotated, leaking } = job.run(&context)?;
        if annotated > 0 {
            let share = 100.0 * leaking as f64 / annotated as f64;
            terminal::say(format!("{leaking} of {annotated} labelled documents still leak ({share:.1}%)."));
        }
        context.notice(format!(
            "Replaced {} in {}.{}",
            counted(mentions, "mention"),
            counted(documents, "document"),
            if reviewed { "" } else { " A model misses names: read the result before you share it." }
        ));
        Ok(())
    }
}
