use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use copyproof_harness::mir::{Module, Rule};
use copyproof_harness::oracle::{Settings, Verdict};
use copyproof_harness::{Case, Chain, Checked, Checker, Source, TargetChoice, check_pair};
use serde_json::Value;

use crate::args::{FrontendArgs, PassChoice, TargetArgs, VerdictArgs};
use crate::output::{Entry, Exit, Reporter};
use crate::real_code::RealCode;

/// Judge a pair of MIR files, or run a pass on MIR, LLVM IR, C or C++ and judge the result
#[derive(clap::Args)]
pub(crate) struct Check {
    /// BEFORE.mir AFTER.mir; or a case file; or with --pass, any of .mir, .ll, .bc, C, C++ and
    /// compile_commands.json. `-` is standard input
    #[arg(required = true, value_name = "INPUT")]
    inputs: Vec<PathBuf>,
    /// A pass, a chain such as `a,b`, or `all`; repeat it for several
    #[arg(long)]
    pass: Vec<PassChoice>,
    /// Print the register relation that was proved for each block
    #[arg(long)]
    relation: bool,
    #[command(flatten)]
    target: TargetArgs,
    #[command(flatten)]
    frontend: FrontendArgs,
    #[command(flatten)]
    verdicts: VerdictArgs,
}

impl Check {
    pub(crate) fn run(self) -> Result<Exit> {
        let (mut reporter, choice) = (self.verdicts.reporter(), self.target.choice());
        let runs_nothing = self.pass.is_empty() && !choice.is_explicit();
        let outcomes = match &self.inputs[..] {
            [before, after] if runs_nothing => vec![self.check_files(before, after, &mut reporter)],
            inputs => {
                let mut sources = Vec::new();
                let sort = |path: &PathBuf| match Source::all_in(path)? {
                    Some(units) => {
                        sources.extend(units);
                        Ok(())
                    }
                    None => self.check_input(path, &choice, &mut reporter),
                };
                let mut outcomes: Vec<_> = inputs.iter().map(sort).collect();
                outcomes.push(self.check_sources(&sources, &choice, &mut reporter));
                outcomes
            }
        };
        outcomes.into_iter().filter_map(Result::err).for_each(|error| reporter.reject(&error));
        if !reporter.has_rejected() {
            self.verdicts.ensure_found(reporter.tally.functions)?;
        }
        Ok(reporter.finish(Value::Null))
    }

    /// Reports the functions that can't be read, and also returns their names.
    fn read(&self, path: &Path, reporter: &mut Reporter) -> Result<(Case, HashSet<String>)> {
        let (mut case, mut unreadable) = Case::read_partly(path)?;
        self.verdicts.narrow(&mut case.module);
        unreadable.retain(|(function, _)| self.verdicts.wants(function));
        for (function, checked) in &unreadable {
            reporter.unreadable(&Entry { file: path, function, chain: None, checked });
        }
        Ok((case, unreadable.into_iter().map(|(function, _)| function.name).collect()))
    }

    fn settings(&self, case: &Case) -> Settings {
        let mut settings = self.verdicts.settings(Some(case));
        settings.relation = self.relation;
        settings
    }

    fn check_files(&self, before: &Path, after: &Path, reporter: &mut Reporter) -> Result<()> {
        let (mut before, mut unreadable) = self.read(before, reporter)?;
        let (mut after, more) = self.read(after, reporter)?;
        unreadable.extend(more);
        // The pass is not to blame for their lack of a partner.
        for side in [&mut before, &mut after] {
            side.module.functions.retain(|function| !unreadable.contains(&function.name));
        }
        self.check_stored(&before, &after.module, None, reporter);
        Ok(())
    }

    fn check_stored(
        &self,
        case: &Case,
        after: &Module,
        chain: Option<&Chain>,
        reporter: &mut Reporter,
    ) {
        let mut settings = self.settings(case);
        let stored_args = case.header.iter().flat_map(|header| header.llc_args.iter().cloned());
        let args: Vec<_> = stored_args.chain(self.target.choice().llc_args).collect();
        settings.abi.add_llc_args(&args);
        for (function, checked) in check_pair(&case.module, after, chain, &settings) {
            reporter.function(&Entry { file: &case.path, function, chain, checked: &checked });
        }
    }

    fn check_sources(
        &self,
        sources: &[Source],
        choice: &TargetChoice,
        reporter: &mut Reporter,
    ) -> Result<()> {
        let Some(first) = sources.first() else { return Ok(()) };
        ensure!(
            !self.pass.is_empty(),
            "{}: name a pass with --pass, or say --pass all",
            first.path().display()
        );
        let mut settings = self.verdicts.settings(None);
        settings.relation = self.relation;
        let chains = self.pass.iter().flat_map(|pass| pass.chains(choice)).collect();
        let (frontend, only) = (self.frontend.frontend()?, self.verdicts.function.as_deref());
        RealCode { frontend, choice, chains, settings, only }.report(sources, reporter);
        Ok(())
    }

    fn check_input(
        &self,
        path: &Path,
        choice: &TargetChoice,
        reporter: &mut Reporter,
    ) -> Result<()> {
        let (case, unreadable) = self.read(path, reporter)?;
        for pass in &self.pass {
            let choice = case.with_flags(choice)?;
            self.check_with(&case, &choice, &pass.chains(&choice), pass.is_all(), reporter)?;
        }
        if !self.pass.is_empty() {
            return Ok(());
        }
        let header = case.header.as_ref().with_context(|| {
            format!(
                "{}: name a pass with --pass, or give the result as a second file",
                path.display()
            )
        })?;
        if let Some(mut result) = header.result.clone().filter(|_| !choice.is_explicit()) {
            self.verdicts.narrow(&mut result);
            result.functions.retain(|function| !unreadable.contains(&function.name));
            let stored =
                check_pair(&case.module, &result, Some(&header.chain), &self.settings(&case));
            // What only LLVM's verifier objects to can't be seen in the stored result.
            if header.expect != Verdict::InvalidOutput
                || stored.iter().any(|(_, checked)| checked.judgement.verdict.is_failure())
            {
                self.check_stored(&case, &result, Some(&header.chain), reporter);
                return Ok(());
            }
        }
        self.check_with(
            &case,
            &case.with_target(choice)?,
            std::slice::from_ref(&header.chain),
            false,
            reporter,
        )
    }

    /// With `only_fitting`, a function is spared the passes that don't take its form, if any does.
    fn check_with(
        &self,
        case: &Case,
        choice: &TargetChoice,
        chains: &[Chain],
        only_fitting: bool,
        reporter: &mut Reporter,
    ) -> Result<()> {
        let mut results = Vec::new();
        for chain in chains {
            results.push(
                Checker::new(choice, chain.clone(), self.settings(case))?.check(&case.module)?,
            );
        }
        let misfits = |checked: &Checked| {
            checked.judgement.verdict == Verdict::InvalidInput
                && checked.judgement.rule == Some(Rule::Form)
        };
        for (index, function) in case.module.functions.iter().enumerate() {
            let spares = only_fitting && results.iter().any(|all| !misfits(&all[index]));
            for (chain, all) in
                chains.iter().zip(&results).filter(|(_, all)| !spares || !misfits(&all[index]))
            {
                reporter.function(&Entry {
                    file: &case.path,
                    function,
                    chain: Some(chain),
                    checked: &all[index],
                });
            }
        }
        Ok(())
    }
}
