//! The options that say how to read documents.

use std::path::PathBuf;
use std::sync::Arc;

use clap::Args;
use held::Result;
use held::jobs::Context;
use held_core::coverage::Coverage;
use held_core::register::Register;
use held_core::relabel::LabelMap;
use held_formats::read::TextFolder;

use crate::Common;
use crate::reading::FormatOptions;

#[derive(Args, Default)]
#[command(next_help_heading = "Input")]
pub(crate) struct InputOptions {
    #[command(flatten)]
    pub format: FormatOptions,
    /// Rename a label of the files or the model; an empty NEW drops it
    #[arg(long, value_name = "OLD=NEW", value_parser = pair)]
    pub map: Vec<(String, String)>,
}

/// Parses `KEY=VALUE`.
pub(crate) fn pair(argument: &str) -> Result<(String, String), &'static str> {
    let (key, value) =
        argument.split_once('=').filter(|(key, _)| !key.is_empty()).ok_or("write a name, `=` and a value")?;
    Ok((key.trim().to_owned(), value.trim().to_owned()))
}

impl InputOptions {
    pub fn context(&self, common: &Common, force: bool) -> Result<Context> {
        let map = LabelMap::new(self.map.iter().map(|(old, new)| (old.as_str(), new.as_str())))?;
        Ok(Context { reading: self.format.options(), map, force, ..common.context() })
    }
}

/// The same where labels are read.
#[derive(Args)]
#[command(next_help_heading = "Input")]
pub(crate) struct LabelledInput {
    #[command(flatten)]
    register: RegisterInput,
    /// Only these labels were looked for, in documents that do not say so themselves
    #[arg(long, value_name = "LABEL,...", value_delimiter = ',')]
    annotated_for: Vec<String>,
}

/// The same where a register can be read.
#[derive(Args)]
#[command(next_help_heading = "Input")]
pub(crate) struct RegisterInput {
    /// This column of a table holds the names that have this label; may be repeated
    #[arg(long, value_name = "LABEL[=COLUMN]")]
    names: Vec<String>,
    /// The folder with each row's text, in the file whose name is the row's id
    #[arg(long, value_name = "DIR", conflicts_with = "text_column")]
    texts: Option<PathBuf>,
    #[command(flatten)]
    input: InputOptions,
}

impl RegisterInput {
    pub fn context(&self, common: &Common, force: bool) -> Result<Context> {
        let mut context = self.input.context(common, force)?;
        let register = Register::new(self.names.iter().map(String::as_str))?;
        context.reading.register = (!self.names.is_empty()).then(|| Arc::new(register));
        context.reading.texts = self.texts.as_deref().map(TextFolder::open).transpose()?.map(Arc::new);
        Ok(context)
    }
}

impl LabelledInput {
    pub fn context(&self, common: &Common, force: bool) -> Result<Context> {
        let mut context = self.register.context(common, force)?;
        if !self.annotated_for.is_empty() {
            context.reading.annotated_for =
                Coverage::only(self.annotated_for.iter().map(|label| label.trim()));
        }
        Ok(context)
    }
}
