//! `held agree`

use std::path::PathBuf;

use clap::Args;
use held::Result;
use held::jobs::{self, Agreement, Figures, Given};
use held_core::error::counted;

use crate::input::LabelledInput;
use crate::table::{table, table_with_text};
use crate::{Common, terminal};

/// `--json` has all.
const CONFUSIONS_SHOWN: usize = 10;

#[derive(Args)]
pub(crate) struct Agree {
    /// A team's project; or a labelled file for each annotator, with the same texts
    #[arg(value_name = "INPUT", required = true)]
    inputs: Vec<PathBuf>,
    /// The label tree, for figures at each of its levels
    #[arg(long, value_name = "TREE")]
    labels: Option<PathBuf>,
    /// Print the figures as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    input: LabelledInput,
}

impl Agree {
    pub fn run(self, common: &Common) -> Result<()> {
        let job = jobs::Agree { inputs: self.inputs, labels: self.labels.map(Given::Path) };
        let agreement = job.run(&self.input.context(common, false)?)?;
        if self.json { terminal::print_json(&agreement) } else { terminal::print(render(&agreement)) }
    }
}

fn render(Agreement { documents, levels, labels, confusions }: &Agreement) -> String {
    let row = |name: String, Figures { entities, f1, alpha }: &Figures| {
        let alpha = alpha.map_or("-".into(), |alpha| format!("{alpha:.3}"));
        vec![name, entities.to_string(), format!("{:.1}", 100.0 * f1), alpha]
    };
    let header = |first| [first, "Entities", "Span F1", "Alpha"];
    let mut parts = vec![
        format!("{} that two or more have annotated", counted(*documents, "document")),
        table(
            &header("Level"),
            levels.iter().zip(1..).map(|(figures, level)| row(format!("{level}"), figures)),
        ),
        table(&header("Label"), labels.iter().map(|(label, figures)| row(label.clone(), figures))),
    ];
    let confused = confusions
        .iter()
        .take(CONFUSIONS_SHOWN)
        .map(|one| [&one.labels[..], &[one.count.to_string()]].concat());
    parts.extend(
        (!confusions.is_empty()).then(|| table_with_text(&["Confused", "with", "Times"], 2, confused)),
    );
    parts.join("\n\n")
}
