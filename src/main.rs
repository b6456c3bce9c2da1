//! The `copyproof` command: arguments and printing.

mod args;
mod commands;
mod output;
mod pipeline;
mod progress;
mod real_code;
mod summary;

use std::process::ExitCode;

use clap::Parser;
use copyproof_harness::fit_address_space;

/// A tenth of the time goes to small, short-lived allocations with the system's allocator.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Proofs recurse along chains of values, which are as long as the longest block.
/// The second size is for a process whose address space is limited.
const STACK_BYTES: [usize; 2] = [256 << 20, 16 << 20];

/// A differential fuzzer and translation validator for register-copy passes on AArch64
#[derive(Parser)]
#[command(version, after_help = output::EXIT_CODES)]
struct Cli {
    #[command(subcommand)]
    command: commands::Command,
    /// How many threads to use [default: one for each core]
    #[arg(long, short, global = true, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    jobs: Option<u16>,
}

fn main() -> ExitCode {
    let cli = Cli::parse();
    let pool = |stack| {
        let threads = cli.jobs.map_or(0, usize::from);
        rayon::ThreadPoolBuilder::new().num_threads(threads).stack_size(stack).build()
    };
    let outcome = pool(STACK_BYTES[0])
        .or_else(|_| pool(STACK_BYTES[1]))
        .map_err(|cause| anyhow::anyhow!("cannot start the threads: {cause}; try a lower --jobs"))
        .and_then(|pool| {
            if let Some(bytes) = fit_address_space(pool.current_num_threads()) {
                let needed = bytes >> 20;
                output::remark(format!("warning: Unicorn is left out: with these --jobs it needs {needed} MiB of address space, which `ulimit` forbids"));
            }
            pool.install(|| cli.command.run())
        });
    outcome
        .unwrap_or_else(|error| {
            output::complain(&error);
            output::Exit::BadInput
        })
        .into()
}
