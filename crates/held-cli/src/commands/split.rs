//! `held split`

use std::collections::BTreeMap;
use std::path::PathBuf;

use clap::Args;
use held::jobs::Part;
use held::{Result, jobs};
use held_core::score::labelled_token_counts;
use held_core::split::Division;

use crate::input::LabelledInput;
use crate::output::Force;
use crate::table::table;
use crate::{Common, terminal};

#[derive(Args)]
pub(crate) struct Split {
    /// Labelled files or folders, in any input format [default: standard input]
    #[arg(value_name = "INPUT", default_value = "-", hide_default_value = true)]
    inputs: Vec<PathBuf>,
    /// The folder for train.jsonl, dev.jsonl and test.jsonl
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,
    #[command(flatten)]
    force: Force,
    /// The sizes of train, dev and test; with two numbers, of train and dev
    #[arg(long, value_name = "A,B,C", default_value = "60,20,20", value_parser = ratios)]
    ratios: [f64; 3],
    /// The seed of all random choices
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    #[command(flatten)]
    cases: Cases,
    #[command(flatten)]
    input: LabelledInput,
}

/// Which documents go where.
#[derive(Args)]
pub(crate) struct Cases {
    /// Keep documents in one part if they agree in this column or key, such as a case number
    #[arg(long, value_name = "KEY")]
    keep_together: Option<String>,
    /// Test on the documents that come last by this column or key, such as a date
    #[arg(long, value_name = "KEY")]
    order_by: Option<String>,
}

impl Cases {
    pub fn division(self, seed: u64) -> Division {
        Division { keep_together: self.keep_together, order_by: self.order_by, seed }
    }
}

fn ratios(argument: &str) -> Result<[f64; 3], &'static str> {
    let number = |field: &str| field.trim().parse().ok().filter(|ratio| (0.0..=1e12).contains(ratio));
    match argument.split(',').map(number).collect::<Option<Vec<f64>>>().as_deref() {
        Some(&[train, dev]) if train > 0.0 => Ok([train, dev, 0.0]),
        Some(&[train, dev, test]) if train > 0.0 => Ok([train, dev, test]),
        _ => Err("give two or three numbers, the first above 0, such as 80,10,10"),
    }
}

impl Split {
    pub fn run(self, common: &Common) -> Result<()> {
        let Self { inputs, output, force, ratios, seed, cases, input } = self;
        let parts = jobs::Split { inputs, output, ratios, division: cases.division(seed) }
            .run(&input.context(common, force.force)?)?;
        terminal::print(shares(&parts))
    }
}

/// Each label's tokens, and its share of the labelled tokens of each part.
fn shares(parts: &[Part]) -> String {
    let documents = parts.iter().flat_map(|part| &part.documents);
    let counts: Vec<BTreeMap<&str, usize>> =
        parts.iter().map(|part| labelled_token_counts(&part.documents)).collect();
    let mut rows: Vec<Vec<String>> = Vec::new();
    for (label, tokens) in labelled_token_counts(documents.clone()) {
        let share = |counts: &BTreeMap<&str, usize>| {
            format!(
                "{:.3}",
                *counts.get(label).unwrap_or(&0) as f64 / counts.values().sum::<usize>().max(1) as f64
            )
        };
        rows.push(
            [label.to_owned(), tokens.to_string()].into_iter().chain(counts.iter().map(share)).collect(),
        );
    }
    let sizes = parts.iter().map(|part| part.documents.len().to_string());
    rows.push(["documents".to_owned(), documents.count().to_string()].into_iter().chain(sizes).collect());
    let header: Vec<&str> =
        ["Share of labelled tokens", "All"].into_iter().chain(parts.iter().map(|part| part.name)).collect();
    table(&header, rows)
}
