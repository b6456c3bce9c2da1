//! Chooses the function that `copyproof reduce` shrinks.

use std::path::{Path, PathBuf};
use std::time::Instant;

use copyproof_mir::Module;
use copyproof_oracle::{Judgement, Oracle, Verdict};

use super::{
    Case, Checked, Checker, Evidence, FailingPair, IrFailure, Judged, Listener, PassChoice,
    Request, alone, check_pair, reduce_with_progress,
};
use crate::error::{Error, Result};
use crate::target::{Chain, Source, TargetChoice, UNNAMED};

/// A function that fails, as [`reduce`](crate::reduce) takes it.
#[non_exhaustive]
pub struct Failing {
    /// What shows the failure.
    pub checker: Checker,
    /// The function, with its embedded IR.
    pub module: Module,
    /// The verdict on it.
    pub checked: Checked,
    /// The same as LLVM IR, where it comes from that and fails without the rest of its module.
    from_ir: Option<(IrFailure, TargetChoice)>,
    /// The LLVM IR that its case keeps, and the evidence.
    kept: (Option<String>, Option<Evidence>),
}

impl Failing {
    fn new(checker: Checker, module: Module, checked: Checked) -> Self {
        Self { checker, module, checked, from_ir: None, kept: (None, None) }
    }

    /// Shrinks it to a case for `path`, with its verdict. `progress` gets the size of each smaller function of MIR.
    /// One that comes from LLVM IR is shrunk as that first, and the case keeps a whole program where one shows it.
    pub fn shrink(
        self,
        path: PathBuf,
        deadline: Option<Instant>,
        progress: &dyn Fn(usize),
    ) -> Result<(Case, Checked)> {
        if let Some((failure, choice)) = self.from_ir {
            let smaller = failure.shrink(&choice.llc_args, deadline)?;
            if let Some(mir) = smaller.as_mir(&choice, true, deadline)? {
                return Ok((smaller.case(path, &mir)?, mir.checked));
            }
        }
        let (module, checked) =
            reduce_with_progress(&self.checker, self.module, self.checked, deadline, progress)?;
        let mut case = Case::record(path, &self.checker, module, &checked);
        case.header.iter_mut().for_each(|own| (own.ir, own.evidence) = self.kept.clone());
        Ok((case, checked))
    }
}

struct Search<'s> {
    request: &'s Request,
    path: &'s Path,
    allowed: &'s [Verdict],
    listener: &'s dyn Listener,
}

impl Request {
    /// The first function at `path` with a failure that is not `allowed`. Where there is none, it
    /// is the first that is unproved: inputs seldom reach all of real code, so that may be wrong too.
    pub fn first_failure(
        &self,
        path: &Path,
        allowed: &[Verdict],
        listener: &dyn Listener,
    ) -> Result<Failing> {
        let search = Search { request: self, path, allowed, listener };
        match Source::all_in(path)? {
            Some(sources) => search.in_sources(&sources),
            None => search.in_mir(),
        }
    }

    /// The same among the functions of `before` and their results in `after`.
    pub fn first_failing_pair(
        &self,
        [before, after]: [&Path; 2],
        allowed: &[Verdict],
        listener: &dyn Listener,
    ) -> Result<FailingPair> {
        let [search, other] =
            [before, after].map(|path| Search { request: self, path, allowed, listener });
        let (before, after) = (search.read()?, other.read()?);
        let chain = match &self.passes[..] {
            [] => Chain::of(&[&UNNAMED]),
            [PassChoice::Chain(chain)] => chain.clone(),
            _ => return Err(search.error("a pair comes from one pass or chain")),
        };
        let mut settings = self.settings_for(&before);
        settings.add_llc_args(&self.target.llc_args);
        let all = check_pair(&before.module, &after.module, Some(&chain), &settings);
        let first = |wanted: &dyn Fn(&Checked) -> bool| {
            all.iter().position(|(_, checked)| checked.after.is_some() && wanted(checked))
        };
        let index =
            first(&|own| search.fails(own)).or_else(|| first(&|own| search.is_doubtful(own)));
        let index = index
            .ok_or_else(|| search.error("no function fails, so there is nothing to shrink"))?;
        Ok(FailingPair {
            module: alone(&before.module, index),
            checked: all[index].1.clone(),
            chain,
            settings,
        })
    }
}

impl Search<'_> {
    fn fails(&self, checked: &Checked) -> bool {
        let verdict = checked.judgement.verdict;
        verdict.is_failure() && !self.allowed.contains(&verdict) && !checked.is_old()
    }

    fn is_doubtful(&self, checked: &Checked) -> bool {
        checked.judgement.verdict == Verdict::Unproved
            && !self.allowed.contains(&Verdict::Unproved)
            && self.request.settings.oracles.contains(&Oracle::Prover)
    }

    fn error(&self, problem: &str) -> Error {
        Error::Usage(format!("{}: {problem}", self.path.display()))
    }

    fn read(&self) -> Result<Case> {
        let (request, name) = (self.request, self.path.display());
        let (case, _) = request.read(self.path, &mut |Judged { checked, .. }| {
            let Judgement { position, reason, .. } = &checked.judgement;
            let at = position.map(|at| format!(":{}:{}", at.line, at.column)).unwrap_or_default();
            self.listener.remark(&format!("{name}{at}: {reason}; it is left out"));
        })?;
        request.ensure_found(case.module.functions.len() as u64)?;
        Ok(case)
    }

    fn in_mir(&self) -> Result<Failing> {
        let (request, name, case) = (self.request, self.path.display(), self.read()?);
        let (target, chains) = match (&request.passes[..], &case.header) {
            ([], None) => return Err(self.error("name a pass with --pass")),
            ([], Some(header)) => (case.with_target(&request.target)?, vec![header.chain.clone()]),
            (passes, _) => {
                let target = case.with_flags(&request.target)?;
                let chains =
                    passes.iter().flat_map(|pass| case.chains_for(pass, &target)).collect();
                (target, chains)
            }
        };
        let (mut doubtful, mut tried) = (None, String::new());
        for chain in chains {
            let checker = Checker::new(&target, chain, request.settings_for(&case))?;
            tried = checker.target().to_string();
            for (index, checked) in checker.check(&case.module)?.into_iter().enumerate() {
                let own = case
                    .header
                    .as_ref()
                    .filter(|own| own.chain == checker.chain && own.llc_args == target.llc_args);
                let failing = |checked| Failing {
                    kept: own.map(|own| (own.ir.clone(), own.evidence)).unwrap_or_default(),
                    ..Failing::new(checker.clone(), alone(&case.module, index), checked)
                };
                let Judgement { verdict, reason, .. } = &checked.judgement;
                if self.fails(&checked) {
                    return Ok(failing(checked));
                } else if self.is_doubtful(&checked) {
                    doubtful.get_or_insert(failing(checked));
                } else if !reason.is_empty() {
                    let function = &case.module.functions[index].name;
                    self.listener.remark(&format!("{name}: {function}: {verdict}: {reason}"));
                }
            }
        }
        let problem = format!("no function fails on {tried}, so there is nothing to shrink");
        doubtful.ok_or_else(|| self.error(&problem))
    }

    fn in_sources(&self, sources: &[Source]) -> Result<Failing> {
        let (mut doubtful, mut judged) = (None, 0);
        for source in sources {
            let (pipeline, stages) = self.request.check_source(source, self.listener)?;
            for (stage, outcome) in stages {
                let (module, verdicts) = outcome?;
                judged += verdicts.len() as u64;
                for (index, seen) in verdicts.into_iter().enumerate() {
                    if !self.fails(&seen) && (!self.is_doubtful(&seen) || doubtful.is_some()) {
                        continue;
                    }
                    let stage = stage.deciding(&seen);
                    let (file, function) = (source.path().display(), &module.functions[index].name);
                    let remark = |news: &str| {
                        self.listener
                            .remark(&format!("{file}: {function} ({}): {news}", stage.chain));
                    };
                    remark(&format!("{}: {}", seen.judgement.verdict, seen.judgement.reason));
                    let checker = pipeline.checker(&stage, &self.request.settings)?;
                    let module = alone(&module, index);
                    let from_ir = match self.fails(&seen) {
                        true => {
                            pipeline.ir_failure(&stage, function, &seen, &self.request.settings)?
                        }
                        false => None,
                    };
                    let mut checked = checker.check(&module)?.remove(0);
                    if !self.fails(&checked) && !self.is_doubtful(&checked) {
                        remark(
                            "the pass alone doesn't repeat it, so the case holds the pipeline's result",
                        );
                        checked = seen;
                    }
                    if self.fails(&checked) {
                        return Ok(Failing { from_ir, ..Failing::new(checker, module, checked) });
                    }
                    doubtful.get_or_insert(Failing::new(checker, module, checked));
                }
            }
        }
        self.request.ensure_found(judged)?;
        doubtful.ok_or_else(|| self.error("no function fails, so there is nothing to shrink"))
    }
}
