//! `held annotate`

use std::path::PathBuf;

use clap::Args;
use held::{Result, jobs};
use held_core::error::{counted, quoted};
use held_web::Access;

use crate::Common;
use crate::address::{Address, announce};
use crate::input::LabelledInput;

#[derive(Args)]
pub(crate) struct Annotate {
    /// The project's file, such as cases.db; it is created if it is not there
    project: PathBuf,
    /// Documents to add, in any input format; labelled ones count as done
    #[arg(value_name = "INPUT")]
    inputs: Vec<PathBuf>,
    /// Labels to add, as a tree in TOML: PERSON = ["VICTIM", "SUSPECT"], and PLACE = [] for one without roles
    #[arg(long, value_name = "TREE")]
    labels: Option<PathBuf>,
    /// A model that suggests from the start, and from which every training starts; the project keeps it
    #[arg(long, value_name = "MODEL")]
    init: Option<PathBuf>,
    /// Also suggest what this model finds, such as rules:FILE or hf:NAME; may be repeated
    #[arg(long, value_name = "MODEL")]
    with: Vec<PathBuf>,
    /// Keep your marks under this name [default: owner]
    #[arg(long, value_name = "NAME")]
    annotator: Option<String>,
    /// From now on, give this share of the documents to two people, without suggestions; the project keeps it
    #[arg(long, value_name = "P", value_parser = overlap)]
    overlap: Option<f64>,
    /// For a new project: the share of the documents that is set aside for testing [default: 0.1]
    #[arg(long, value_name = "P", value_parser = share)]
    test_share: Option<f64>,
    /// For a new project: the seed of all random choices [default: 0]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    #[command(flatten)]
    address: Address,
    #[command(flatten)]
    input: LabelledInput,
}

fn share(argument: &str) -> Result<f64, &'static str> {
    argument.parse().ok().filter(|share| (0.0..=0.5).contains(share)).ok_or("give a number from 0 to 0.5")
}

fn overlap(argument: &str) -> Result<f64, &'static str> {
    argument
        .parse()
        .ok()
        .filter(|share| (0.0..=1.0).contains(share))
        .ok_or("give a number from 0 to 1, such as 0.2")
}

impl Annotate {
    pub fn run(self, common: &Common) -> Result<()> {
        let Self {
            project: path,
            inputs,
            labels,
            init,
            with,
            annotator,
            overlap,
            test_share,
            seed,
            address,
            input,
        } = self;
        let mut server = address.bind(8701, Access::Address)?;
        let context = input.context(common, false)?;
        let job = jobs::Annotate {
            project: path.clone(),
            inputs,
            labels,
            init,
            with,
            annotator,
            overlap,
            test_share,
            seed,
        };
        let workplace = job.run(&context, || server.proceed())?;
        let jobs::Workplace { project, owner, .. } = &workplace;
        let counts = project.counts()?;
        let mut summary = format!(
            "{} {}: {}, {} done.",
            if project.is_new { "Created" } else { "Opened" },
            path.display(),
            counted(counts.total(), "document"),
            counts.done
        );
        if project.is_team()? {
            summary += &format!(" You annotate as {}.", quoted(&owner.name));
        }
        let name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        server.annotate(workplace, name, context.threads, |url| announce(&summary, url, &context))
    }
}
