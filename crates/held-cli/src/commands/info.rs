//! `held info`

use std::collections::BTreeSet;
use std::path::PathBuf;

use clap::Args;
use console::style;
use held::{Model, Result, jobs};
use held_core::error::counted;
use held_core::tree::families;

use crate::Common;
use crate::table::table;
use crate::terminal::{self, percent};

#[derive(Args)]
pub(crate) struct Info {
    /// A model from `held train`, hf:NAME for one from Hugging Face, rules:FILE or rules:builtin
    model: PathBuf,
    /// Print the facts as JSON
    #[arg(long)]
    json: bool,
}

impl Info {
    pub fn run(self, common: &Common) -> Result<()> {
        let model = jobs::load(&self.model, &common.context())?;
        if self.json {
            return terminal::print(terminal::printable_json(&jobs::facts_as_json(&model)));
        }
        let info = model.info();
        let recipe =
            format!("{}\n{}", style("Recipe").bold(), terminal::shown(model.recipe().to_toml().trim_end()));
        terminal::print([facts(&info), labels(&model, &info), recipe].join("\n\n"))
    }
}

fn facts(info: &held::Info) -> String {
    let dev = match info.dev_documents {
        0 => "its training data (there was no dev data, so scores are not calibrated)".to_owned(),
        count => format!("{count} dev documents"),
    };
    let words = match info.min_documents {
        1 => "even those of a single document can be worked out from the file: keep it as confidential as its data".to_owned(),
        count => format!("those that {count} or more documents share can be worked out from the file"),
    };
    let words = if info.readable_words { words + "; those of the vectors are listed in it" } else { words };
    let versions = format!(
        "tokeniser {}, features {}, hash {}",
        info.tokeniser_version, info.features_version, info.hash
    );
    let unlabelled = match info.unlabelled_tokens {
        0 => String::new(),
        tokens => format!(" and {tokens} unlabelled"),
    };
    let lines = [
        (
            "Format",
            format!("version {} ({versions}), trained by held {}", info.format_version, info.trained_by),
        ),
        (
            "Training",
            format!("{} documents, {} tokens{unlabelled}, seed {}", info.documents, info.tokens, info.seed),
        ),
        (
            "Best",
            format!("epoch {} of {}, F1 {} on {dev}", info.best_epoch, info.epochs, percent(info.dev_f1)),
        ),
        (
            "Nesting",
            if info.nesting_levels == 1 { "flat".into() } else { format!("{} levels", info.nesting_levels) },
        ),
        (
            "Roles",
            if info.pools_roles { "one for each group, from all its mentions" } else { "mention by mention" }
                .into(),
        ),
        ("Size", format!("{} learned weights, {} word vectors", info.parameters, info.vectors)),
        ("Words", words),
    ];
    let imported =
        [("Imported", "trained elsewhere; flat labels, and scores that are not calibrated".to_owned())];
    let encoder = info.encoder.clone().map(|name| ("Encoder", name));
    let masking = info.masking_recall.zip(info.masking_precision).map(|(recall, precision)| {
        (
            "Masking",
            format!(
                "on dev, redaction has a recall of {} at a precision of {}",
                percent(recall),
                percent(precision)
            ),
        )
    });
    let rules = info.rules.as_ref().map(|own| ("Rules", rules(own)));
    let lines = if info.documents > 0 { &lines[..] } else { &imported[..usize::from(encoder.is_some())] };
    let lines = lines.iter().chain(&encoder).chain(&masking).chain(&rules);
    lines
        .map(|(name, value)| format!("{:<9} {}", style(name).bold(), terminal::shown(value)))
        .collect::<Vec<_>>()
        .join("\n")
}

fn rules(rules: &held::RulesInfo) -> String {
    let lists = rules
        .lists
        .iter()
        .map(|(label, entries)| format!("a list of {} for {label}", counted(*entries, "name")));
    let others = [
        (rules.never > 0).then(|| format!("a list of {} for `never`", counted(rules.never, "name"))),
        (rules.patterns > 0).then(|| counted(rules.patterns, "pattern")),
        rules.builtin.then(|| "the builtin rules".to_owned()),
    ];
    let all = Vec::from_iter(lists.chain(others.into_iter().flatten())).join(", ");
    let role = if rules.are_features { ", as features" } else { "" };
    let risk = if rules.lists.is_empty() && rules.never == 0 {
        ""
    } else {
        "; whoever has the file can test whether a name is on a list"
    };
    format!("it stores {all}{role}{risk}")
}

/// The labels as an indented tree, with their numbers of training entities.
fn labels(model: &Model, info: &held::Info) -> String {
    let tree = model.labels();
    let listed = families(tree).iter().flat_map(|(parent, children)| children.iter().chain([parent]));
    let paths: BTreeSet<Vec<String>> =
        info.labels.keys().chain(listed).map(|label| tree.path(label)).collect();
    let row = |path: Vec<String>| {
        let label = &path[path.len() - 1];
        let none = if families(tree).contains_key(label) { "" } else { "0" };
        let count = info.labels.get(label).map_or(none.to_owned(), usize::to_string);
        vec![
            format!("{}{label}", "  ".repeat(path.len() - 1)),
            if info.documents == 0 { "-".into() } else { count },
        ]
    };
    table(&["Labels", "Examples"], paths.into_iter().map(row))
}
