//! `held demo`

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use clap::{Args, Parser};
use console::style;
use held::Result;

use crate::demo::project::{self, MODEL, REGISTER, TABLE, TAGGED};
use crate::demo::register::COLUMNS;
use crate::demo::{highlight, who_did_what};
use crate::terminal::print;
use crate::{Cli, Common};

#[derive(Args)]
pub(crate) struct Demo {
    /// The folder to write the project into
    #[arg(value_name = "DIR", default_value = "held-demo")]
    folder: PathBuf,
}

impl Demo {
    pub fn run(self, common: &Common) -> Result<()> {
        project::write(&self.folder)?;
        print(format!(
            "Wrote a sample project to {}: fictional police reports in Portuguese, synthetic and \
             model-labelled.\nScores on them say nothing about accuracy on real text.",
            self.folder.display()
        ))?;
        // A path that starts with a hyphen would be read as an option.
        let hyphen = self.folder.as_os_str().as_encoded_bytes().starts_with(b"-");
        let folder = if hyphen { Path::new(".").join(&self.folder) } else { self.folder };
        let commands = [
            format!("train /train.jsonl --dev /dev.jsonl --labels /labels.toml -o /{MODEL} --set epochs=15"),
            format!("eval /test.jsonl --model /{MODEL}"),
            format!("tag /{MODEL} /new.txt --lines -o /{TAGGED}"),
            format!("tag /{MODEL} /new.txt --lines --rows groups -o /{TABLE}"),
        ];
        let mut shown = Vec::new();
        for command in commands {
            let in_folder =
                |word: &str| word.strip_prefix('/').map_or(word.into(), |name| folder.join(name).into());
            let words: Vec<OsString> =
                ["held"].into_iter().chain(command.split(' ')).map(in_folder).collect();
            let line =
                words.iter().map(|word| shell_word(&word.to_string_lossy())).collect::<Vec<_>>().join(" ");
            print(format!("\n{}", style(format!("$ {line}")).bold()))?;
            Cli::parse_from(words).command.run(common)?;
            shown.push(line);
        }
        let reports = held::read(folder.join(TAGGED))?;
        reports.iter().try_for_each(|report| print(format!("\n{}", highlight(report))))?;
        print(format!(
            "\nThe commands were these. Run them on your own files next:\n  {}",
            shown.join("\n  ")
        ))?;
        let path = |name: &str| shell_word(&folder.join(name).to_string_lossy());
        let register =
            path(REGISTER) + &COLUMNS.map(|(label, column)| format!(" --names {label}={column}")).concat();
        print(format!(
            "\nA table of typed names can teach too. To learn from one, and fill in its new rows:\n  \
             held train {register} --labels {} -o {1}\n  held tag {1} {register} --rows documents -o {2}",
            path("labels.toml"),
            path("register.held"),
            path("filled.xlsx")
        ))?;
        print(format!(
            "\nWho did what. {} has the evidence too.\n\n{}",
            folder.join(TABLE).display(),
            who_did_what(&reports)
        ))
    }
}

/// A word as it is typed into a shell.
fn shell_word(word: &str) -> String {
    let is_plain = |c: char| c.is_alphanumeric() || "-_./:=".contains(c) || c == std::path::MAIN_SEPARATOR;
    if word.chars().all(is_plain) { word.to_owned() } else { format!("'{}'", word.replace('\'', r"'\''")) }
}
