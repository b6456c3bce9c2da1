//! The checks behind the targets that read text: MIR, case headers and campaign folders.
//!
//! Bytes that are text are read as they are. Any others edit a well-formed sample.

use std::path::Path;
use std::sync::LazyLock;

use arbitrary::Unstructured;
use copyproof_generate::stretched;
use copyproof_mir::parse;
use copyproof_oracle::{Settings, judge};
use copyproof_passes::Fault;

use super::{Outcome, any_form, generate};
use crate::campaign::{Campaign, Limit};
use crate::check::Case;
use crate::error::{Error, Result};
use crate::files::{decode, read_text, write_whole};
use crate::report::Review;
use crate::target::{PassKind, TargetChoice, is_harmless};

const SAMPLE_CASE: &str = "\
# RUN: llc -mtriple aarch64 -run-pass=livevars,machine-cp \\
# RUN:   -mattr=+sve -o - %s | FileCheck %s
# copyproof-format: 1
# pass: machine-cp
# target: llc
# llc-args: -mcpu=apple-a14 '-enable-spill-copy-elim'
# fault: ignore-regmask
# after-prologue: false
# expect: miscompiled
# llvm: 16 19
# reason: $x0 differs at the return in bb.0
#| name: f
#| body: |
#|   bb.0:
#|     RET_ReallyLR implicit $x0
---
name: f
body: |
  bb.0:
    $x0 = COPY $x1
    RET_ReallyLR implicit $x0
...
";

/// What an edit may put in, besides the sample's own words.
const WORDS: [&str; 16] = [
    "0,",
    "-1,",
    "1e308,",
    "18446744073709551615,",
    "4294967296 ",
    "null,",
    "[],",
    "{},",
    "\"\",",
    "\"",
    "'",
    "\n",
    "-load=x ",
    "../",
    "```\n",
    "\\\n",
];

/// No text makes the parser, the verifier or the oracles panic, and what is printed reads back
/// the same.
pub fn parser(bytes: &[u8]) -> Outcome {
    let text = text_or_damaged(bytes, |u| generate(any_form(u), u).to_string());
    let Ok(module) = parse(&text) else { return Ok(()) };
    let printed = module.to_string();
    let again =
        parse(&printed).map_err(|error| format!("{error}, in what was printed:\n{printed}"))?;
    if again.to_string() != printed {
        return Err(format!("this prints differently once it is read back:\n{printed}"));
    }
    for (function, twin) in module.functions.iter().zip(&again.functions) {
        let judgement = judge(function, twin, &Settings::default());
        if judgement.verdict.is_failure() {
            return Err(format!(
                "{} against itself: {}\n{function}",
                judgement.verdict, judgement.reason
            ));
        }
    }
    Ok(())
}

/// No file makes the reader of cases panic, chooses a program, or gives llc a flag that isn't
/// harmless. A case that is written again reads back with the same header.
pub fn header(bytes: &[u8]) -> Outcome {
    let path = Path::new("case.mir");
    let text = text_or_damaged(bytes, |_| SAMPLE_CASE.into());
    let Ok(text) = decode(path, text.as_bytes()) else { return Ok(()) };
    let Ok((case, _)) = Case::from_text(path, &text) else { return Ok(()) };
    case.finding_ids();
    let given = TargetChoice { llc: Some("llc".into()), ..TargetChoice::default() };
    let Ok(choice) = case.with_flags(&given) else { return Ok(()) };
    if (&choice.llc, &choice.exec) != (&given.llc, &None)
        || !choice.llc_args.iter().all(|arg| is_harmless(arg))
    {
        return Err(format!("this case chooses {choice:?}:\n{text}"));
    }
    let essence = |case: &Case| {
        let header = case.header.clone()?;
        Some((header.chain, header.target, header.expect, header.llc_args, header.llvm_versions))
    };
    match Case::from_text(path, &case.text()) {
        Ok((again, _)) if case.header.is_none() || essence(&again) == essence(&case) => Ok(()),
        other => Err(format!("once it is written, this case reads as {other:?}:\n{text}")),
    }
}

/// No damage to a file of a campaign's folder makes `report` panic or fail to write its page.
pub fn campaign(bytes: &[u8]) -> Outcome {
    static SAMPLE: LazyLock<Result<Vec<(String, String)>>> = LazyLock::new(sample_folder);
    let files = SAMPLE.as_ref().map_err(ToString::to_string)?;
    let (chosen, bytes) = bytes.split_first().unwrap_or((&0, &[]));
    let (name, sample) = &files[usize::from(*chosen) % files.len()];
    let damaged = text_or_damaged(bytes, |_| sample.clone());
    let folder = tempfile::tempdir().map_err(|error| error.to_string())?;
    let report = || {
        for (own, text) in files {
            write_whole(&folder.path().join(own), if own == name { &damaged } else { text })?;
        }
        Review { folders: vec![folder.path().into()], ..Review::default() }.write(folder.path())
    };
    report().map(drop).map_err(|error| format!("{error}, with this {name}:\n{damaged}"))
}

/// The name and the text of each file that a short campaign with a finding writes.
fn sample_folder() -> Result<Vec<(String, String)>> {
    let folder = tempfile::tempdir().map_err(Error::at(std::env::temp_dir()))?;
    let fault = Fault::from_name("ignore-source-clobber");
    let target = TargetChoice { fault, ..TargetChoice::default() };
    let campaign = Campaign::new(target, vec![PassKind::MachineCp.into()], 1, folder.path().into());
    let (_, findings) = Campaign { limit: Limit::Count(50), ..campaign }.run(&())?;
    let of_finding = findings.iter().take(1).flat_map(|finding| {
        ["finding.json", "case.mir"].map(|name| format!("findings/{}/{name}", finding.id))
    });
    let names = ["campaign.json", "progress.json"].map(String::from).into_iter().chain(of_finding);
    names.map(|name| Ok((name.clone(), read_text(&folder.path().join(name))?))).collect()
}

fn text_or_damaged(bytes: &[u8], sample: impl FnOnce(&mut Unstructured) -> String) -> String {
    if let Ok(text) = str::from_utf8(bytes) {
        return text.into();
    }
    let bytes = stretched(bytes);
    let u = &mut Unstructured::new(&bytes);
    let edits: [(u16, u16, u8); 2] = u.arbitrary().unwrap_or_default();
    let text = sample(u);
    let mut words: Vec<&str> = text.split_inclusive([' ', ',', ':', '.', '\n']).collect();
    for (to, from, kind) in edits {
        let word = words[usize::from(from) % words.len()];
        let to = usize::from(to) % words.len();
        match kind % 5 {
            0 => words[to] = "",
            1 => words[to] = word,
            2 => words.insert(to, word),
            3 => words[to] = WORDS[usize::from(from) % WORDS.len()],
            _ => {}
        }
    }
    words.concat()
}
