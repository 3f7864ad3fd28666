//! `held completions`

use clap::{Args, CommandFactory};
use clap_complete::Shell;
use held::Result;

use crate::{Cli, terminal};

#[derive(Args)]
#[command(after_help = "For bash, add this to ~/.bashrc: source <(held completions bash)")]
pub(crate) struct Completions {
    /// The shell that will read the script
    #[arg(ignore_case = true)]
    shell: Shell,
}

impl Completions {
    pub fn run(self) -> Result<()> {
        // The generator panics on a closed pipe, so it writes to memory.
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Cli::command(), "held", &mut script);
        terminal::print(String::from_utf8_lossy(&script).trim_end())
    }
}
