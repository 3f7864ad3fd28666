//! The `held` command line.

mod address;
mod commands;
mod demo;
mod input;
mod interrupt;
mod method;
mod output;
mod progress;
mod reading;
mod scores;
mod table;
mod terminal;

use std::ffi::OsString;
use std::io;

use clap::{Args, Parser, Subcommand};
use held::jobs::Context;
use held::{ErrorKind, Result};

pub use progress::{Message, narrator};

/// Finds nested entities and their roles, with a model that you train on your own documents.
#[derive(Parser)]
#[command(name = "held", version, after_help = "New here? Try `held demo`.")]
struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    common: Common,
}

#[derive(Args)]
#[command(next_help_heading = "General")]
struct Common {
    /// The number of threads; results do not depend on it [default: all cores]
    #[arg(long, global = true, value_name = "N", value_parser = clap::value_parser!(u16).range(1..))]
    threads: Option<u16>,
    /// Show no progress, only warnings and errors
    #[arg(short, long, global = true)]
    quiet: bool,
}

impl Common {
    fn context(&self) -> Context {
        let quiet = self.quiet;
        let listener = narrator(!quiet, move |message| match message {
            Message::Status(_) if quiet => {}
            Message::Status(message) => terminal::say(message),
            Message::Warning(message) => terminal::warn(message),
        });
        Context { threads: self.threads.map_or(0, usize::from), ..Context::new(listener) }
    }
}

#[derive(Subcommand)]
enum Command {
    /// Write a sample project, train on it, score it, and tag new reports
    Demo(commands::demo::Demo),
    /// Label documents in your browser, while a model learns and suggests
    Annotate(commands::annotate::Annotate),
    /// Train a model on labelled documents
    Train(commands::train::Train),
    /// Find entities in texts
    Tag(commands::tag::Tag),
    /// Offer a model over HTTP, with a page to paste text into
    Serve(commands::serve::Serve),
    /// Score a model, or a file of predictions, against labelled documents
    Eval(commands::eval::Eval),
    /// Show a model's labels, training and recipe
    Info(commands::info::Info),
    /// Replace the entities in texts by placeholders such as [VICTIM_1], made-up names or bars
    Redact(commands::redact::Redact),
    /// Put the originals back into redacted texts, from their key
    Restore(commands::restore::Restore),
    /// Write documents in another format
    Convert(commands::convert::Convert),
    /// Count the labels of labelled documents, and find what is wrong with them
    Check(commands::check::Check),
    /// Measure how far annotators agree
    Agree(commands::agree::Agree),
    /// Divide labelled documents into train, dev and test, each with its share of every label
    Split(commands::split::Split),
    /// Learn word vectors from your own text (word2vec)
    Vectors(commands::vectors::Vectors),
    /// Print a script with which a shell completes held's commands and options
    Completions(commands::completions::Completions),
}

impl Command {
    fn run(self, common: &Common) -> Result<()> {
        match self {
            Self::Demo(command) => command.run(common),
            Self::Annotate(command) => command.run(common),
            Self::Train(command) => command.run(common),
            Self::Tag(command) => command.run(common),
            Self::Serve(command) => command.run(common),
            Self::Eval(command) => command.run(common),
            Self::Info(command) => command.run(common),
            Self::Redact(command) => command.run(common),
            Self::Restore(command) => command.run(common),
            Self::Convert(command) => command.run(common),
            Self::Check(command) => command.run(common),
            Self::Agree(command) => command.run(common),
            Self::Split(command) => command.run(common),
            Self::Vectors(command) => command.run(common),
            Self::Completions(command) => command.run(),
        }
    }
}

/// For a program that allocates with mimalloc. Memory that goes back to the system sooner is soon asked for again,
/// page by page.
#[doc(hidden)]
pub fn keep_freed_memory() {
    const MILLISECONDS: std::ffi::c_long = 10_000;
    mimalloc::option_set(mimalloc::sys::mi_option_purge_delay, MILLISECONDS);
}

/// Runs a command line, whose first word is the program's name. Returns the exit status: 0 for success,
/// 1 for bad input or a failed job, 2 for wrong usage, 130 after Ctrl-C.
pub fn run(arguments: impl IntoIterator<Item = impl Into<OsString> + Clone>) -> u8 {
    let Cli { command, common } = match Cli::try_parse_from(arguments) {
        Ok(cli) => cli,
        // It may quote an argument, such as a file's name.
        Err(usage) if usage.use_stderr() => {
            terminal::say(usage.to_string().trim_end());
            return 2;
        }
        Err(help) => {
            let _ = help.print();
            return 0;
        }
    };
    let resumes = matches!(command, Command::Train(_));
    let Err(error) = command.run(&common) else { return 0 };
    match error.kind() {
        ErrorKind::Io(io::ErrorKind::BrokenPipe) => 0,
        ErrorKind::Interrupted => {
            let remedy = if resumes { "; run the same command with --resume to go on" } else { "" };
            terminal::error(format!("{error}{remedy}"));
            interrupt::EXIT_STATUS
        }
        _ => {
            terminal::error(error);
            1
        }
    }
}
