use std::path::PathBuf;

use anyhow::{Result, anyhow};
use clap::CommandFactory;
use clap_complete::Shell;

use crate::Cli;
use crate::output::{Exit, emit};

/// Print the completions for a shell
#[derive(clap::Args)]
pub(crate) struct Completions {
    shell: Shell,
}

/// Write a man page for each command
#[derive(clap::Args)]
pub(crate) struct Man {
    #[arg(value_name = "DIR")]
    folder: PathBuf,
}

impl Completions {
    pub(crate) fn run(self) -> Exit {
        // The generator panics on a closed pipe.
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Cli::command(), "copyproof", &mut script);
        emit(String::from_utf8_lossy(&script));
        Exit::Success
    }
}

impl Man {
    pub(crate) fn run(self) -> Result<Exit> {
        std::fs::create_dir_all(&self.folder)
            .and_then(|()| clap_mangen::generate_to(Cli::command(), &self.folder))
            .map_err(|cause| anyhow!("{}: {cause}", self.folder.display()))?;
        Ok(Exit::Success)
    }
}
