//! Messages go to standard error, results to standard output.

use std::fmt::Display;
use std::io::{self, Write};
use std::sync::Arc;

use console::style;
use held::Result;
use held_corpus::output::Output;

/// What a job tells its user.
pub enum Message {
    /// Progress.
    Status(String),
    /// Something was guessed, repaired or left out.
    Warning(String),
}

/// Where a job's messages go.
#[derive(Clone)]
pub struct Terminal {
    /// Only warnings are wanted.
    pub quiet: bool,
    /// It takes the place of standard error.
    pub listener: Option<Arc<dyn Fn(Message) + Send + Sync>>,
}

impl Terminal {
    pub(crate) fn status(&self, message: impl Display) {
        match &self.listener {
            _ if self.quiet => {}
            Some(listener) => listener(Message::Status(message.to_string())),
            None => say(message),
        }
    }

    /// Shown even if it is quiet.
    pub fn warn(&self, message: impl Display) {
        match &self.listener {
            Some(listener) => listener(Message::Warning(message.to_string())),
            None => warn(message),
        }
    }
}

/// Shown even with `--quiet`: nothing is repaired or left out in silence.
pub(crate) fn warn(message: impl Display) {
    say(format_args!("{} {message}", style("warning:").for_stderr().yellow().bold()));
}

pub(crate) fn error(message: impl Display) {
    say(format_args!("{} {message}", style("error:").for_stderr().red().bold()));
}

/// A closed standard error must not end the job, as `eprintln!` would.
pub(crate) fn say(message: impl Display) {
    let _ = io::stderr().write_all(format!("{message}\n").as_bytes());
}

/// Prints a result and a line end.
pub(crate) fn print(result: impl Display) -> Result<()> {
    let mut output = Output::stdout();
    output.write(format!("{result}\n").as_bytes())?;
    output.finish()
}

pub(crate) fn print_json(result: &impl serde::Serialize) -> Result<()> {
    print(serde_json::to_string_pretty(result).expect("results hold only strings and numbers"))
}

/// A fraction as a percentage with two decimals.
pub(crate) fn percent(fraction: f64) -> String {
    format!("{:.2}", 100.0 * fraction)
}
