use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::Result;
use copyproof_harness::{Evidence, PassChoice};
use serde_json::json;

use crate::args::{FrontendArgs, TargetArgs, VerdictArgs, duration};
use crate::output::{Entry, Exit, emit, remark};
use crate::progress::Progress;

/// Shrink the first failing function of an input to a case file
#[derive(clap::Args)]
pub(crate) struct Reduce {
    /// Any input of `check`
    input: PathBuf,
    /// What a pass made of it. Both files are then shrunk together, and no pass is run
    #[arg(value_name = "AFTER.mir", conflicts_with_all = ["llc", "exec", "fault"])]
    after: Option<PathBuf>,
    /// A pass, a chain or `all` [default: the case's own]
    #[arg(long)]
    pass: Option<PassChoice>,
    /// Where to write the case; `-` is standard output
    #[arg(short, long, value_name = "OUT.mir", default_value = "-")]
    output: PathBuf,
    /// Stop with the smallest case so far after this long
    #[arg(long, default_value = "10m", value_parser = duration)]
    time: Duration,
    #[command(flatten)]
    target: TargetArgs,
    #[command(flatten)]
    frontend: FrontendArgs,
    #[command(flatten)]
    verdicts: VerdictArgs,
}

impl Reduce {
    pub(crate) fn run(self) -> Result<Exit> {
        let mut request = self.verdicts.request(self.pass.as_slice(), self.target.choice());
        request.frontend = self.frontend.frontend()?;
        let (progress, deadline) = (Progress::new(), Some(Instant::now() + self.time));
        let shrinking = |size| progress.now_and_then(&format!("{size} instructions are left"));
        let (size, shrunk, checked) = match &self.after {
            Some(after) => {
                let mut pair = request.first_failing_pair(
                    [&self.input, after],
                    &self.verdicts.allow,
                    &progress,
                )?;
                let size = pair.module.functions[0].instruction_count();
                pair.reduce(deadline, &shrinking);
                (size, pair.case(self.output.clone()), pair.checked)
            }
            None => {
                let failing =
                    request.first_failure(&self.input, &self.verdicts.allow, &progress)?;
                let size = failing.module.functions[0].instruction_count();
                let (case, checked) = failing.shrink(self.output.clone(), deadline, &shrinking)?;
                (size, case, checked)
            }
        };
        drop(progress);
        let function = &shrunk.module.functions[0];
        remark(format!(
            "shrunk {} from {size} instructions to {}",
            function.name,
            function.instruction_count()
        ));
        if self.output.as_os_str() == "-" {
            emit(shrunk.text());
        } else {
            shrunk.write()?;
            let program = shrunk.write_program()?;
            if let Some(path) = &program {
                remark(format!(
                    "{}: {}",
                    path.display(),
                    Evidence::Source.meaning(checked.judgement.verdict)
                ));
            }
            let mut reporter = self.verdicts.reporter();
            reporter.function(&Entry {
                file: &self.output,
                function,
                chain: shrunk.header.as_ref().map(|header| &header.chain),
                checked: &checked,
            });
            reporter.finish(json!({"original_instructions": size, "source_path": program.map(|path| path.display().to_string())}));
        }
        Ok(Exit::Success)
    }
}
