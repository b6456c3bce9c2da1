use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use copyproof_harness::mir::Module;
use copyproof_harness::{Case, Chain, Checker, reduce};
use serde_json::json;

use crate::args::{TargetArgs, VerdictArgs, duration};
use crate::output::{Entry, Exit, emit, remark};

/// Shrink the first failing function of a MIR file to a case file
#[derive(clap::Args)]
pub(crate) struct Reduce {
    input: PathBuf,
    /// A pass or a chain [default: the case's own]
    #[arg(long)]
    pass: Option<Chain>,
    /// Where to write the case; `-` is standard output
    #[arg(short, long, value_name = "OUT.mir", default_value = "-")]
    output: PathBuf,
    /// Stop with the smallest case so far after this long
    #[arg(long, default_value = "10m", value_parser = duration)]
    time: Duration,
    #[command(flatten)]
    target: TargetArgs,
    #[command(flatten)]
    verdicts: VerdictArgs,
}

impl Reduce {
    pub(crate) fn run(self) -> Result<Exit> {
        let mut case = Case::read(&self.input)?;
        self.verdicts.narrow(&mut case.module);
        self.verdicts.ensure_found(case.module.functions.len() as u64)?;
        let (name, choice) = (self.input.display(), self.target.choice());
        let choice =
            if self.pass.is_some() { case.with_flags(&choice) } else { case.with_target(&choice) }?;
        let chain = self.pass.clone().or(case.header.as_ref().map(|header| header.chain.clone()));
        let checker = Checker::new(
            &choice,
            chain.with_context(|| format!("{name}: name a pass with --pass"))?,
            self.verdicts.settings(Some(&case)),
        )?;

        let mut judged: Vec<_> =
            case.module.functions.iter().cloned().zip(checker.check(&case.module)?).collect();
        let fails = |verdict: copyproof_harness::oracle::Verdict| {
            verdict.is_failure() && !self.verdicts.allow.contains(&verdict)
        };
        let Some(first) = judged.iter().position(|(_, checked)| fails(checked.judgement.verdict))
        else {
            for (function, checked) in
                judged.iter().filter(|(_, checked)| !checked.judgement.reason.is_empty())
            {
                remark(format!(
                    "{name}: {}: {}: {}",
                    function.name, checked.judgement.verdict, checked.judgement.reason
                ));
            }
            bail!(
                "{name}: no function fails on {}, so there is nothing to shrink",
                checker.target()
            );
        };
        let (function, checked) = judged.swap_remove(first);
        let size = function.instruction_count();
        let module = Module { embedded_ir: case.module.embedded_ir, functions: vec![function] };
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
