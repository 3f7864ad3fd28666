//! `held serve`

use std::path::PathBuf;
use std::sync::Arc;

use clap::Args;
use held::Result;
use held::jobs::{Redacting, Tagging, facts_as_json, load_with};
use held_core::Notes;
use held_core::document::approximate_bytes;
use held_web::{Access, Limits, Redact, Service, Tag};

use crate::Common;
use crate::address::{Address, announce};
use crate::input::{InputOptions, pair};

/// The allocator keeps freed memory for a while. Around a batch of this size, that is too much to keep.
const LARGE_BYTES: usize = 1 << 20;

#[derive(Args)]
pub(crate) struct Serve {
    /// A model from `held train`, hf:NAME for one from Hugging Face, rules:FILE or rules:builtin
    model: PathBuf,
    /// Add the spans of this model too; may be repeated
    #[arg(long, value_name = "MODEL")]
    with: Vec<PathBuf>,
    /// Rename a label of the model; an empty NEW drops it
    #[arg(long, value_name = "OLD=NEW", value_parser = pair)]
    map: Vec<(String, String)>,
    #[command(flatten)]
    address: Address,
    /// The largest request, in megabytes
    #[arg(long, value_name = "MB", default_value_t = 16, value_parser = clap::value_parser!(u8).range(1..=128))]
    max_body: u8,
    /// How many requests may wait or be at work; more are answered with 503
    #[arg(long, value_name = "N", default_value_t = 256, value_parser = clap::value_parser!(u16).range(1..))]
    max_queue: u16,
}

impl Serve {
    pub fn run(self, common: &Common) -> Result<()> {
        let server = self.address.bind(8700, Access::Open)?;
        let context = InputOptions { map: self.map, ..InputOptions::default() }.context(common, false)?;
        let model = Arc::new(load_with(&self.model, &self.with, &context)?);
        let tagging = Tagging::new(&model, false, &context);
        let tag: Tag = Box::new(move |tagger, documents, wants_rows| {
            let is_large = documents.iter().map(approximate_bytes).sum::<usize>() > LARGE_BYTES;
            let give_back = || is_large.then(|| mimalloc::collect(true));
            give_back();
            let work = if wants_rows { Tagging::summarise } else { Tagging::tag };
            let tagged = work(&tagging, tagger, documents, &mut Notes::default());
            give_back();
            tagged
        });
        let (own_model, own_context) = (model.clone(), context.clone());
        let redacting: Redact = Box::new(move |hiding| Redacting::new(&own_model, hiding, &own_context));
        let limits = Limits { body_bytes: usize::from(self.max_body) << 20, requests: self.max_queue.into() };
        let service =
            Service { facts: facts_as_json(&model), model, tag, redacting, threads: context.threads, limits };
        server.serve(service, |url| announce(&format!("Serving {}.", self.model.display()), url, &context))
    }
}
