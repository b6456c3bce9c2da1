use std::path::PathBuf;

use anyhow::{Result, ensure};
use copyproof_harness::{PassChoice, Source};
use serde_json::Value;

use crate::args::{BaselineArgs, FrontendArgs, TargetArgs, VerdictArgs};
use crate::output::Exit;
use crate::progress::Progress;
use crate::real_code;

/// Judge a pair of MIR files, or run a pass on MIR, LLVM IR, C or C++ and judge the result
#[derive(clap::Args)]
pub(crate) struct Check {
    /// BEFORE.mir AFTER.mir; or a case file; or with --pass, any of .mir, .ll, .bc, C, C++ and
    /// compile_commands.json. `-` is standard input
    #[arg(required = true, value_name = "INPUT")]
    inputs: Vec<PathBuf>,
    /// A pass, a chain such as `a,b`, `all`, or `pipeline` for every machine pass; repeat it for several
    #[arg(long)]
    pass: Vec<PassChoice>,
    /// Print the register relation that was proved for each block
    #[arg(long)]
    relation: bool,
    /// Where proofs about LLVM IR, C and C++ are kept for the next run [default: ~/.cache/copyproof]
    #[arg(long, value_name = "DIR")]
    cache: Option<PathBuf>,
    /// Neither use nor keep such proofs
    #[arg(long, conflicts_with = "cache")]
    no_cache: bool,
    #[command(flatten)]
    baseline: BaselineArgs,
    #[command(flatten)]
    target: TargetArgs,
    #[command(flatten)]
    frontend: FrontendArgs,
    #[command(flatten)]
    verdicts: VerdictArgs,
}

impl Check {
    pub(crate) fn run(self) -> Result<Exit> {
        let mut reporter = self.verdicts.reporter();
        let mut request =
            self.verdicts.request(&self.pass, self.baseline.add_to(self.target.choice()));
        (request.frontend, request.settings.relation) = (self.frontend.frontend()?, self.relation);
        request.drops_proved = true;
        request.cache = self.cache.clone().or_else(usual_cache).filter(|_| !self.no_cache);
        let progress = Progress::new();
        let (mut sources, mut errors) = (Vec::new(), Vec::new());
        match &self.inputs[..] {
            [before, after] if self.pass.is_empty() && !request.target.is_explicit() => {
                ensure!(
                    request.target.baseline.is_none(),
                    "--baseline runs a pass, and a pair names none"
                );
                let outcome = progress.during(before, || {
                    request.check_files(before, after, &mut |one| {
                        progress.aside(|| reporter.judged(one))
                    })
                });
                errors.extend(outcome.err());
            }
            inputs => {
                let mut sort = |path| match Source::all_in(path)? {
                    Some(units) => {
                        sources.extend(units);
                        Ok(())
                    }
                    None => progress.during(path, || {
                        request.check_mir(path, &mut |one| progress.aside(|| reporter.judged(one)))
                    }),
                };
                errors.extend(inputs.iter().filter_map(|path| sort(path).err()));
            }
        }
        drop(progress);
        if self.pass.is_empty() {
            // One complaint says it for all the units of a database.
            sources.truncate(1);
        }
        let whole = real_code::report(&request, &sources, &mut reporter);
        errors.iter().for_each(|error| reporter.reject(error));
        if !reporter.has_rejected() {
            request.ensure_found(reporter.tally.functions)?;
        }
        let (is_text, exit) = (!reporter.json, reporter.finish(Value::Null));
        if is_text {
            whole.print(&[self.target.words(), self.frontend.words()].concat());
        }
        Ok(exit)
    }
}

fn usual_cache() -> Option<PathBuf> {
    let chosen =
        std::env::var_os("XDG_CACHE_HOME").map(PathBuf::from).filter(|own| own.is_absolute());
    Some(chosen.or_else(|| Some(std::env::home_dir()?.join(".cache")))?.join("copyproof"))
}
