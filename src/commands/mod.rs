//! One file for each command.

mod check;
mod doctor;
mod faults;
mod fuzz;
mod generate;
mod opt;
mod passes;
mod reduce;
mod replay;
mod report;
mod run;
mod shell;
mod write_up;

use crate::output::Exit;

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    Check(check::Check),
    Fuzz(fuzz::Fuzz),
    Reduce(reduce::Reduce),
    Replay(replay::Replay),
    WriteUp(write_up::WriteUp),
    Gen(generate::Generate),
    Opt(opt::Opt),
    Run(run::Run),
    Report(report::Report),
    Passes(passes::Passes),
    Faults(faults::Faults),
    Doctor(doctor::Doctor),
    Completions(shell::Completions),
    Man(shell::Man),
}

impl Command {
    pub(crate) fn run(self) -> anyhow::Result<Exit> {
        match self {
            Self::Check(command) => command.run(),
            Self::Fuzz(command) => command.run(),
            Self::Reduce(command) => command.run(),
            Self::Replay(command) => command.run(),
            Self::WriteUp(command) => command.run(),
            Self::Gen(command) => command.run(),
            Self::Opt(command) => command.run(),
            Self::Run(command) => command.run(),
            Self::Report(command) => command.run(),
            Self::Passes(command) => command.run(),
            Self::Faults(command) => Ok(command.run()),
            Self::Doctor(command) => Ok(command.run()),
            Self::Completions(command) => Ok(command.run()),
            Self::Man(command) => command.run(),
        }
    }
}
