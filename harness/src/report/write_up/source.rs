//! Tries a case's LLVM IR on the llc at hand, and tells a reader how to do the same.

use std::path::Path;

use super::Bug;
use super::markdown::{block, quoted_name};
use crate::check::{Pipeline, fails_only_when_optimised, is_wrong_value};
use crate::error::{Error, Result};
use crate::target::{Compiler, Frontend, Llc, Source, join_flags};

/// Whether the IR at `path` leads the pipeline to the same verdict in the same pass, and for a wrong value, to a
/// program that fails.
pub(super) fn is_evidence(bug: &Bug, llc: &Llc, ir: &str, path: &Path) -> Result<bool> {
    let verdict = bug.checked.judgement.verdict;
    let try_it = || {
        let source =
            Source::all_in(path)?.into_iter().flatten().next().expect("it is named like LLVM IR");
        let (pipeline, mut is_reached) =
            (Pipeline::open(&source, &Frontend::default(), &bug.choice)?, false);
        for stage in pipeline.stages(&bug.header.chain) {
            let (_, all) = pipeline.check(&stage, &Default::default(), None)?;
            let is_alike = |own| own == verdict || is_wrong_value(own) && is_wrong_value(verdict);
            is_reached |= all.iter().any(|checked| is_alike(checked.judgement.verdict));
        }
        Ok(is_reached && (!is_wrong_value(verdict) || is_a_failing_program(bug, llc, ir)?))
    };
    match try_it() {
        // It is for another version of LLVM.
        Err(Error::Usage(_) | Error::Unavailable(_)) => Ok(false),
        outcome => outcome,
    }
}

fn is_a_failing_program(bug: &Bug, llc: &Llc, ir: &str) -> Result<bool> {
    fails_only_when_optimised(
        &Compiler::open(llc.clone(), bug.choice.llc_args.clone(), bug.choice.timeout)?,
        ir,
    )
}

/// Paragraphs of Markdown on IR that is evidence.
pub(super) fn account(bug: &Bug, ir: &str, path: &Path) -> String {
    let (llc, file) = (format!("llc {}", join_flags(&bug.choice.llc_args)), quoted_name(path));
    let llc = llc.trim_end();
    if !ir.contains("@main(") {
        let pass = bug.header.chain.rows()[0]
            .llc_name(bug.llc.as_ref().map_or(u32::MAX, |own| own.version));
        let command =
            block("sh", &format!("{llc} -verify-machineinstrs -stop-after={pass} {file} -o -"));
        return format!(
            "This function leads llc's ordinary pipeline to it.\n\n{}\n{command}",
            block("llvm", ir)
        );
    }
    let commands = format!(
        "{llc} -filetype=obj {file} -o program.o\n\
         clang --target=aarch64-linux-gnu -fuse-ld=lld -static program.o -o program && qemu-aarch64 ./program"
    );
    let function: Vec<_> = ir.lines().skip_while(|line| !line.starts_with("define")).collect();
    let length =
        function.iter().position(|line| *line == "}").map_or(function.len(), |last| last + 1);
    format!(
        "{}\nThe whole program calls this function on one input, and checks one output. It exits with 1, and with 0 \
         when llc is also given `-O0`. Unicorn has run llc's object code both ways. On AArch64, leave out \
         `qemu-aarch64`.\n\n{}",
        block("llvm", &function[..length].join("\n")),
        block("sh", &commands)
    )
}
