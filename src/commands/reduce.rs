use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::Result;
use copyproof_harness::{Case, Failing, PassChoice, reduce};
use serde_json::json;

use crate::args::{FrontendArgs, TargetArgs, VerdictArgs, duration};
use crate::output::{Entry, Exit, emit, remark};
use crate::real_code::Progress;

/// Shrink the first failing function of an input to a case file
#[derive(clap::Args)]
pub(crate) struct Reduce {
    /// Any input of `check`
    input: PathBuf,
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
        let Failing { checker, module, checked, .. } =
            request.first_failure(&self.input, &self.verdicts.allow, &Progress::new())?;
        let size = module.functions[0].instruction_count();
        let (module, checked) =
            reduce(&checker, module, checked, Some(Instant::now() + self.time))?;

        let shrunk = Case::record(self.output.clone(), &checker, module, &checked);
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
            let mut reporter = self.verdicts.reporter();
            reporter.function(&Entry {
                file: &self.output,
                function,
                chain: Some(checker.chain()),
                checked: &checked,
            });
            reporter.finish(json!({"original_instructions": size}));
        }
        Ok(Exit::Success)
    }
}
