//! The report, in Markdown. Text from the case appears only as code.

use copyproof_mir::{Instruction, Opcode};
use copyproof_oracle::{Counterexample, Verdict, WrongValue};

use super::{Bug, Confirmation, lit};
use crate::check::Evidence;
use crate::report::explanation::branch_in_words;
use crate::target::{Llc, join_flags};

pub(super) fn report(
    failure: &Bug,
    confirmation: Option<&Confirmation>,
    versions: Option<&str>,
    (evidence, source): (Evidence, Option<String>),
) -> String {
    let judgement = &failure.checked.judgement;
    let pass = failure.checked.stage().map_or(failure.header.chain.to_string(), String::from);
    let result = failure.checked.after.as_ref().map(|after| block("", &after.body().to_string()));
    let sections = [
        ("From LLVM IR", source),
        ("Command", Some(command(failure))),
        ("Input", Some(block("yaml", &failure.module.to_string()))),
        ("Result", result),
        ("Backtrace", failure.backtrace().map(|text| block("", &text))),
        ("Expected and actual", judgement.counterexample.as_deref().map(values)),
        ("Why the input is well-defined", Some(well_defined(failure))),
        (
            "On llc's own machine code",
            confirmation.map(|confirmation| confirmation.account.clone()),
        ),
        ("Versions", versions.map(String::from)),
    ];
    let mut text = format!(
        "# [AArch64] {pass} {}\n\n{}\n\nEvidence: `{}`, which means that {}.\n",
        headline(judgement.verdict),
        code(&judgement.reason),
        evidence.name(),
        evidence.meaning(judgement.verdict)
    );
    for (heading, body) in sections {
        text.extend(body.map(|body| format!("\n## {heading}\n\n{}\n", body.trim_end())));
    }
    text
}

fn headline(verdict: Verdict) -> &'static str {
    match verdict {
        Verdict::Miscompiled => "miscompiles a function",
        Verdict::Suspect => "may miscompile a function",
        Verdict::InvalidOutput => "leaves ill-formed MIR",
        Verdict::Crashed => "crashes",
        Verdict::Hung => "does not finish",
        _ => "shows a fault in copyproof's own oracles",
    }
}

/// The file's name, as a shell in its folder takes it.
pub(super) fn quoted_name(path: &std::path::Path) -> String {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    format!("./{}", join_flags(&[name.into()]))
}

fn command(failure: &Bug) -> String {
    let Some(llc) = &failure.llc else {
        return block("sh", &format!("copyproof check {}", quoted_name(&failure.case.path)));
    };
    let command = lit::command(failure, llc, &quoted_name(&failure.case.path));
    format!(
        "With {}:\n\n{}",
        code(&full_version(failure, llc)),
        block("sh", &format!("{command} -o -"))
    )
}

fn full_version(failure: &Bug, llc: &Llc) -> String {
    let printed = failure
        .run_llc(llc, &["--version".into()], &Default::default(), failure.time_left())
        .unwrap_or_default();
    let line = printed.lines().find(|line| line.contains("LLVM version"));
    line.map_or(format!("LLVM {}", llc.version), |line| line.trim().into())
}

fn values(counterexample: &Counterexample) -> String {
    let mut text = String::new();
    if let Some(WrongValue { name, interpreter: [expected, actual], .. }) = &counterexample.value {
        text = format!(
            "| | {} |\n|---|---|\n| Expected | `{expected}` |\n| Actual | `{actual}` |\n\n",
            code(name)
        );
        if expected.undefined | actual.undefined != 0 {
            text += "A `?` is a digit with undefined bits.\n\n";
        }
    }
    if let Some([expected, actual]) = &counterexample.branches {
        let [expected, actual] =
            [expected, actual].map(|branch| code(&branch_in_words(branch).replace('`', "")));
        text += &format!(
            "The two take different paths.\n\n- Expected: {expected}\n- Actual: {actual}\n\n"
        );
    }
    let inputs: String =
        counterexample.inputs.iter().map(|(name, value)| format!("{name} = {value}\n")).collect();
    match inputs.is_empty() {
        true => text + "It needs no particular input.",
        false => text + "On this input:\n\n" + &block("", &inputs),
    }
}

fn well_defined(failure: &Bug) -> String {
    let (function, judgement) = (failure.function(), &failure.checked.judgement);
    let by_llvm =
        if failure.llc.is_some() { "LLVM's verifier accepts it, and so does" } else { "It passes" };
    let mut points = vec![format!(
        "{by_llvm} copyproof's verifier, which also checks every `killed` and `dead` flag, the live-ins, ties and early-clobber operands."
    )];
    let is_undefined =
        |i: &Instruction| i.opcode == Opcode::IMPLICIT_DEF || i.regs().any(|operand| operand.undef);
    match (function.instructions().any(is_undefined), &judgement.counterexample) {
        (false, _) => points.push("It has no `undef` operand and no `IMPLICIT_DEF`.".into()),
        (true, None) => points.push("It has undefined values, which MIR allows.".into()),
        (true, Some(_)) => {
            points.push("It has undefined values, but the difference rests on none of them.".into())
        }
    }
    if let Some(counterexample) = &judgement.counterexample {
        points.push("On that input, no branch and no address before the difference depends on an undefined bit.".into());
        points.extend(counterexample.value.as_ref().map(
            |WrongValue { name, lost_bits, .. }| {
                format!(
                    "The original defines the bits `{lost_bits:#x}` of {}, which the result loses.",
                    code(name)
                )
            },
        ));
    }
    if judgement.verdict == Verdict::Suspect {
        points.push("The verdict rests on the assumption that the first line names.".into());
    }
    points.iter().map(|point| format!("- {point}\n")).collect()
}

/// One more backtick than the longest run of them in `text`, and at least `least`.
fn ticks(text: &str, least: usize) -> String {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or_default();
    "`".repeat(least.max(longest + 1))
}

pub(crate) fn code(text: &str) -> String {
    let (ticks, text) = (ticks(text, 1), text.replace(char::is_control, " "));
    let space = if ticks.len() > 1 { " " } else { "" };
    format!("{ticks}{space}{text}{space}{ticks}")
}

pub(super) fn block(language: &str, text: &str) -> String {
    let fence = ticks(text, 3);
    format!("{fence}{language}\n{}\n{fence}\n", text.trim_end())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn backticks_in_the_text_cannot_end_its_code() {
        assert_eq!(code("at `x`\n# y"), "`` at `x` # y ``");
        assert_eq!(block("", "````\n<b>"), "`````\n````\n<b>\n`````\n");
    }
}
