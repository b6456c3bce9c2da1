//! Sums up `--pass pipeline`: what was proved, what wasn't and why, and what to run next.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::path::Path;

use copyproof_harness::mir::Function;
use copyproof_harness::oracle::Verdict;
use copyproof_harness::{Checked, OpenStage};

use crate::output::{counted, say};

/// The functions so far, of any number of files.
#[derive(Default)]
pub(crate) struct Outcome {
    functions: u64,
    proved: u64,
    /// By the verdict and the pass: how many functions, and the first with its reason.
    open: BTreeMap<(Verdict, &'static str), (u64, String)>,
    /// The file, the function and the pass that most need a look, by the rank of that verdict.
    worst: Option<((bool, Verdict), [String; 3])>,
}

impl Outcome {
    pub(crate) fn add(&mut self, file: &Path, function: &Function, checked: &Checked) {
        let verdict = checked.judgement.verdict;
        self.functions += 1;
        self.proved += u64::from(verdict == Verdict::Proved);
        let mut stages: Vec<_> = checked.open_stages.iter().collect();
        stages.sort_by_key(|own| (own.verdict, own.pass));
        stages.dedup_by_key(|own| (own.verdict, own.pass));
        for OpenStage { pass, verdict, reason, .. } in stages {
            let example = || (0, format!("{}: {reason}", function.name));
            self.open.entry((*verdict, pass)).or_insert_with(example).0 += 1;
        }
        let rank = (!verdict.is_failure() || checked.is_old(), verdict);
        if let Some(pass) =
            checked.stage().filter(|_| self.worst.as_ref().is_none_or(|(own, _)| rank < *own))
        {
            self.worst =
                Some((rank, [file.display().to_string(), function.name.clone(), pass.into()]));
        }
    }

    /// `flags` are those of the command that choose the compiler.
    pub(crate) fn print(&self, flags: &[String]) {
        if self.functions == 0 {
            return;
        }
        say(format!(
            "proved from instruction selection to emission: {} of {}",
            self.proved,
            counted(self.functions, "function")
        ));
        let mut open: Vec<_> = self.open.iter().collect();
        open.sort_by_key(|((verdict, _), (count, _))| (!verdict.is_failure(), Reverse(*count)));
        for ((verdict, pass), (count, example)) in open {
            say(format!("{verdict} in {pass}: {}, such as {example}", counted(*count, "function")));
        }
        let Some(((is_doubt, _), [file, function, pass])) = &self.worst else {
            return say(
                "next: if the program is wrong, look at the IR, instruction selection and the assembler",
            );
        };
        let words = match is_doubt {
            true => vec!["check", file, "--pass", pass, "--function", function, "--budget", "10"],
            false => vec!["reduce", file, "--pass", pass, "--function", function, "-o", "case.mir"],
        };
        let words = words.into_iter().chain(flags.iter().map(String::as_str));
        say(format!("next: copyproof {}", shlex::try_join(words).unwrap_or_default()));
    }
}
