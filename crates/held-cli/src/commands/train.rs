//! `held train`

use std::io::{BufRead, IsTerminal, stdin};
use std::path::PathBuf;

use clap::Args;
use held::Result;
use held::jobs::{self, Given};

use crate::input::LabelledInput;
use crate::method::MethodOptions;
use crate::output::Force;
use crate::{Common, interrupt};

#[derive(Args)]
pub(crate) struct Train {
    /// Labelled files or folders, in any input format [default: standard input; with none there, --with and --teacher label the --unlabelled text]
    train: Vec<PathBuf>,
    /// The model file to write
    #[arg(short, long, value_name = "MODEL")]
    output: PathBuf,
    #[command(flatten)]
    force: Force,
    /// The label tree, in TOML: PERSON = ["VICTIM", "SUSPECT"]
    #[arg(long, value_name = "TREE")]
    labels: Option<PathBuf>,
    #[command(flatten)]
    method: MethodOptions,
    /// Rules that become features (rules:FILE), or a model that marks the people whom the labels leave out; may be repeated
    #[arg(long, value_name = "MODEL")]
    with: Vec<PathBuf>,
    /// Go on from MODEL.checkpoint after a run was cut off
    #[arg(long)]
    resume: bool,
    #[command(flatten)]
    input: LabelledInput,
}

/// What this looks at is still there to be read.
fn is_nothing_piped() -> bool {
    stdin().is_terminal() || stdin().lock().fill_buf().is_ok_and(|start| start.is_empty())
}

impl Train {
    pub fn run(mut self, common: &Common) -> Result<()> {
        let context = self.input.context(common, self.force.force)?;
        interrupt::watch(&context);
        let (method, unlabelled) = self.method.method(self.with);
        let has_labellers = !unlabelled.is_empty() && (method.teacher.is_some() || !method.with.is_empty());
        if self.train.is_empty()
            && !(has_labellers && (unlabelled.contains(&"-".into()) || is_nothing_piped()))
        {
            self.train.push("-".into());
        }
        let job = jobs::Train {
            train: self.train.into_iter().map(Given::Path).collect(),
            output: Some(self.output),
            labels: self.labels.map(Given::Path),
            unlabelled: unlabelled.into_iter().map(Given::Path).collect(),
            method,
            resume: self.resume,
        };
        job.run(&context).map(drop)
    }
}
