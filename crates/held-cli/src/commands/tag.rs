//! `held tag`

use std::path::PathBuf;

use clap::{Args, ValueEnum};
use held::{Result, jobs};

use crate::Common;
use crate::input::RegisterInput;
use crate::output::OutputOptions;

#[derive(Args)]
pub(crate) struct Tag {
    /// A model from `held train`, hf:NAME for one from Hugging Face, rules:FILE or rules:builtin
    model: PathBuf,
    /// Text files, folders, tables or any labelled format [default: standard input]
    #[arg(value_name = "INPUT", default_value = "-", hide_default_value = true)]
    inputs: Vec<PathBuf>,
    #[command(flatten)]
    output: OutputOptions,
    /// Add the spans of this model too; may be repeated
    #[arg(long, value_name = "MODEL", conflicts_with = "keep_spans")]
    with: Vec<PathBuf>,
    /// Write a row for each entity, for each group and role, or for each document
    #[arg(long, value_name = "OF", value_enum, default_value_t, ignore_case = true)]
    rows: Rows,
    /// Keep only entities that score at least this; an unsure role first backs off to its parent
    #[arg(long, value_name = "P", default_value_t = 0.0, value_parser = probability)]
    min_score: f32,
    /// Keep the input's entities, and only choose their roles and groups
    #[arg(long)]
    keep_spans: bool,
    #[command(flatten)]
    input: RegisterInput,
}

#[derive(Clone, Copy, Default, ValueEnum)]
enum Rows {
    #[default]
    Entities,
    Groups,
    Documents,
}

fn probability(argument: &str) -> Result<f32, &'static str> {
    argument.parse().ok().filter(|p| (0.0..=1.0).contains(p)).ok_or("give a number from 0 to 1")
}

impl Tag {
    pub fn run(self, common: &Common) -> Result<()> {
        let Self { model, inputs, output, with, rows, min_score, keep_spans, input } = self;
        let rows = match rows {
            Rows::Entities => jobs::Rows::Entities,
            Rows::Groups => jobs::Rows::Groups,
            Rows::Documents => jobs::Rows::Documents,
        };
        let context = input.context(common, output.force.force)?;
        jobs::Tag { model, with, inputs, output: output.destination(), rows, min_score, keep_spans }
            .run(&context)
    }
}
