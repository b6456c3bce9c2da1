use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use copyproof_harness::mir::{Function, Module};
use copyproof_harness::oracle::{Judgement, Oracle, Verdict};
use copyproof_harness::{Case, Checked, Checker, Source, reduce};
use serde_json::json;

use crate::args::{FrontendArgs, PassChoice, TargetArgs, VerdictArgs, duration};
use crate::output::{Entry, Exit, emit, place, remark};
use crate::real_code::RealCode;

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

/// A function that fails, with what it needs of its module.
struct Failing {
    checker: Checker,
    module: Module,
    checked: Checked,
}

impl Reduce {
    pub(crate) fn run(self) -> Result<Exit> {
        let Failing { checker, module, checked } = match Source::all_in(&self.input)? {
            Some(sources) => self.find_in_sources(&sources)?,
            None => self.find_in_mir()?,
        };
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

    fn fails(&self, checked: &Checked) -> bool {
        let verdict = checked.judgement.verdict;
        verdict.is_failure() && !self.verdicts.allow.contains(&verdict)
    }

    /// Where nothing fails, an unproved function may: inputs seldom reach all of real code.
    fn is_doubtful(&self, checked: &Checked) -> bool {
        checked.judgement.verdict == Verdict::Unproved
            && !self.verdicts.allow.contains(&Verdict::Unproved)
            && self.verdicts.settings(None).oracles.contains(&Oracle::Prover)
    }

    fn find_in_mir(&self) -> Result<Failing> {
        let (mut case, unreadable) = Case::read_partly(&self.input)?;
        for (_, Checked { judgement, .. }) in &unreadable {
            remark(format!(
                "{}: {}; it is left out",
                place(&self.input, judgement),
                judgement.reason
            ));
        }
        self.verdicts.narrow(&mut case.module);
        self.verdicts.ensure_found(case.module.functions.len() as u64)?;
        let (name, choice) = (self.input.display(), self.target.choice());
        let choice =
            if self.pass.is_some() { case.with_flags(&choice) } else { case.with_target(&choice) }?;
        let own_chain = case.header.as_ref().map(|header| vec![header.chain.clone()]);
        let chains = self.pass.as_ref().map(|pass| pass.chains(&choice)).or(own_chain);
        let (mut doubtful, mut target) = (None, String::new());
        for chain in chains.with_context(|| format!("{name}: name a pass with --pass"))? {
            let checker = Checker::new(&choice, chain, self.verdicts.settings(Some(&case)))?;
            target = checker.target().to_string();
            for (function, checked) in
                case.module.functions.iter().zip(checker.check(&case.module)?)
            {
                let failing = |checked| Failing {
                    checker: checker.clone(),
                    module: alone(&case.module, function),
                    checked,
                };
                let Judgement { verdict, reason, .. } = &checked.judgement;
                if self.fails(&checked) {
                    return Ok(failing(checked));
                } else if self.is_doubtful(&checked) {
                    doubtful.get_or_insert(failing(checked));
                } else if !reason.is_empty() {
                    remark(format!("{name}: {}: {verdict}: {reason}", function.name));
                }
            }
        }
        doubtful.with_context(|| {
            format!("{name}: no function fails on {target}, so there is nothing to shrink")
        })
    }

    fn find_in_sources(&self, sources: &[Source]) -> Result<Failing> {
        let (name, choice) = (self.input.display(), self.target.choice());
        let pass = self
            .pass
            .as_ref()
            .with_context(|| format!("{name}: name a pass with --pass, or say --pass all"))?;
        let real_code = RealCode {
            frontend: self.frontend.frontend()?,
            choice: &choice,
            chains: pass.chains(&choice),
            settings: self.verdicts.settings(None),
            only: self.verdicts.function.as_deref(),
        };
        let (mut doubtful, mut judged) = (None, 0);
        for source in sources {
            let (pipeline, stages) = real_code.judge(source)?;
            for (stage, outcome) in stages {
                let (module, verdicts) = outcome?;
                judged += verdicts.len() as u64;
                for (function, seen) in module.functions.iter().zip(verdicts) {
                    if !self.fails(&seen) && (!self.is_doubtful(&seen) || doubtful.is_some()) {
                        continue;
                    }
                    let place =
                        format!("{}: {} ({})", source.path().display(), function.name, stage.chain);
                    remark(format!(
                        "{place}: {}: {}",
                        seen.judgement.verdict, seen.judgement.reason
                    ));
                    let (checker, module) =
                        (pipeline.checker(&stage, &real_code.settings)?, alone(&module, function));
                    let mut checked = checker.check(&module)?.remove(0);
                    if !self.fails(&checked) && !self.is_doubtful(&checked) {
                        remark(format!(
                            "{place}: the pass alone doesn't repeat it, so the case holds the pipeline's result"
                        ));
                        checked = seen;
                    }
                    if self.fails(&checked) {
                        return Ok(Failing { checker, module, checked });
                    }
                    doubtful.get_or_insert(Failing { checker, module, checked });
                }
            }
        }
        self.verdicts.ensure_found(judged)?;
        doubtful
            .with_context(|| format!("{name}: no function fails, so there is nothing to shrink"))
    }
}

fn alone(module: &Module, function: &Function) -> Module {
    Module { embedded_ir: module.embedded_ir.clone(), functions: vec![function.clone()] }
}
