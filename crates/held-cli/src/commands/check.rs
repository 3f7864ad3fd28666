//! `held check`

use std::path::PathBuf;

use clap::Args;
use held::{Result, jobs};
use held_core::check::Summary;
use held_core::register::NOT_FOUND;
use held_core::{Notes, Place};
use serde_json::json;

use crate::input::LabelledInput;
use crate::table::table;
use crate::{Common, terminal};

/// Cases of a kind that are shown in full. The others get their place, and `--json` has all in full.
const DESCRIBED: usize = 20;

#[derive(Args)]
pub(crate) struct Check {
    /// Labelled files or folders; give train, dev and test together to find overlap [default: standard input]
    #[arg(value_name = "INPUT", default_value = "-", hide_default_value = true)]
    inputs: Vec<PathBuf>,
    /// The label tree to compare the labels with
    #[arg(long, value_name = "TREE")]
    labels: Option<PathBuf>,
    /// Instead, train three models and list the N marks that they doubt most
    #[arg(long, value_name = "N")]
    slips: Option<usize>,
    /// Print the counts and every finding as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    input: LabelledInput,
}

impl Check {
    pub fn run(self, common: &Common) -> Result<()> {
        let context = self.input.context(common, false)?;
        if let Some(most) = self.slips {
            let job =
                jobs::FindSlips { inputs: self.inputs, labels: self.labels.map(jobs::Given::Path), most };
            let slips = job.run(&context)?;
            return if self.json {
                terminal::print_json(&slips)
            } else {
                terminal::print(render_slips(&slips))
            };
        }
        let (summary, notes) = jobs::Check { inputs: self.inputs, labels: self.labels }.run(&context)?;
        if !self.json {
            return terminal::print(render(&summary, &notes));
        }
        let case = |(place, detail): &(Place, String)| json!({"file": &*place.file, "line": place.line, "record": (place.record > 0).then_some(place.record), "detail": detail});
        let findings = notes.kinds().map(|(kind, cases)| json!({"kind": kind, "count": cases.count, "cases": Vec::from_iter(cases.listed.iter().map(case))}));
        let mut all = json!(summary);
        all["findings"] = findings.collect();
        terminal::print_json(&all)
    }
}

fn render_slips(slips: &[jobs::Slip]) -> String {
    let line = |jobs::Slip { place, text, label, proposed, chance, context, .. }: &jobs::Slip| {
        let doubt = format!(
            "{place}: {text:?} is marked {label} ({:.1}% likely), and may be {proposed}",
            100.0 * chance
        );
        format!("{}\n  {}", terminal::shown(&doubt), terminal::shown(context))
    };
    if slips.is_empty() {
        "No mark is doubted.".into()
    } else {
        Vec::from_iter(slips.iter().map(line)).join("\n")
    }
}

fn render(summary: &Summary, notes: &Notes) -> String {
    let row = |name: &str, counts: &[usize]| {
        Vec::from_iter([name.to_owned()].into_iter().chain(counts.iter().map(usize::to_string)))
    };
    let inputs =
        summary.inputs.iter().map(|input| row(&input.name, &[input.documents, input.tokens, input.entities]));
    let mut parts = vec![table(&["Input", "Documents", "Tokens", "Entities"], inputs)];
    if let Some(deepest) = &summary.deepest {
        let counts = 2 + usize::from(summary.partly_annotated > 0);
        let labels = summary
            .labels
            .iter()
            .map(|(label, count)| row(label, &[count.entities, count.documents, count.annotated][..counts]));
        parts.push(table(&["Label", "Entities", "Documents", "Looked for in"][..=counts], labels));
        let depths =
            summary.depths.iter().enumerate().map(|(depth, &count)| row(&depth.to_string(), &[count]));
        let deepest = if summary.depths.len() > 1 {
            format!("\nThe first of the deepest: {}", terminal::shown(deepest))
        } else {
            String::new()
        };
        parts.push(table(&["Nesting depth", "Entities"], depths) + &deepest);
    }
    parts.extend(notes.kinds().map(|(kind, cases)| {
        // Each needs its own correction.
        cases.message(kind, if kind == NOT_FOUND { usize::MAX } else { DESCRIBED }, usize::MAX)
    }));
    parts.extend(notes.kinds().next().is_none().then(|| "Nothing to report.".to_owned()));
    parts.join("\n\n")
}
