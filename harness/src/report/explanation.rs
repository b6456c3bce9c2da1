//! The evidence for a verdict, as text.

use std::fmt::{self, Display, Formatter};

use copyproof_mir::Function;
use copyproof_oracle::{BlockRelation, Counterexample, Judgement, TakenBranch, WrongValue};

use super::diff::write_diff;
use crate::check::Checked;

const MOST_INPUTS: usize = 24;

/// What differs and on which input, what each oracle saw, and both functions as a diff.
pub fn explanation(before: &Function, checked: &Checked) -> impl Display {
    fmt::from_fn(move |f| {
        if let Some(counterexample) = &checked.judgement.counterexample {
            write_counterexample(f, counterexample, &checked.judgement)?;
        }
        let (original, judgement) = (checked.original(before), &checked.judgement);
        // The places in a later stage of a chain are in a function that isn't kept.
        let focus = judgement.first_difference.as_ref().map(|first| first.locations);
        let focus = focus.filter(|_| checked.is_about_original);
        write_diff(f, [original, checked.after.as_ref().unwrap_or(original)], focus)
    })
}

/// For each block, which registers of the result stand for which of the original's.
pub fn relation(blocks: &[BlockRelation]) -> impl Display {
    fmt::from_fn(move |f| {
        blocks.iter().try_for_each(|BlockRelation { blocks: [before, after], pairs, .. }| {
            let pairs: Vec<_> =
                pairs.iter().map(|(before, after)| format!("{before} -> {after}")).collect();
            writeln!(
                f,
                "  bb.{before} -> bb.{after}: {}",
                if pairs.is_empty() { "nothing is needed".into() } else { pairs.join(", ") }
            )
        })
    })
}

fn write_counterexample(
    f: &mut Formatter,
    counterexample: &Counterexample,
    judgement: &Judgement,
) -> fmt::Result {
    let mut row = |label: &str, text: &dyn Display| writeln!(f, "  {label:<13}{text}");
    if let Some(WrongValue { name, lost_bits, interpreter, unicorn, .. }) = &counterexample.value {
        row("wrong bits", &format!("{} of {name}", bit_span(*lost_bits)))?;
        let undefined = if interpreter.iter().any(|value| value.undefined != 0) {
            "  (? is undefined)"
        } else {
            ""
        };
        row(
            "interpreter",
            &format!("original {}, result {}{undefined}", interpreter[0], interpreter[1]),
        )?;
        if let Some([before, after]) = unicorn {
            let is_confirmed = judgement.confirmed_by.contains(&copyproof_oracle::Oracle::Unicorn);
            let caveat = if is_confirmed { "" } else { "  (right by luck of this lowering)" };
            row("unicorn", &format!("original {before}, result {after}{caveat}"))?;
        }
    } else {
        let names: Vec<_> = judgement.confirmed_by.iter().map(|oracle| oracle.name()).collect();
        row("seen by", &names.join(", "))?;
    }
    for (side, branch) in
        ["original", "result"].into_iter().zip(counterexample.branches.iter().flatten())
    {
        row(
            if side == "original" { "branch" } else { "" },
            &format!("{side}: {}", branch_in_words(branch)),
        )?;
    }
    counterexample.failed_proof.iter().try_for_each(|reason| row("prover", reason))?;
    for (number, (name, value)) in counterexample.inputs.iter().enumerate().take(MOST_INPUTS) {
        row(if number == 0 { "input" } else { "" }, &format!("{name} = {value}"))?;
    }
    match counterexample.inputs.len().saturating_sub(MOST_INPUTS) {
        0 => Ok(()),
        more => row("", &format!("and {more} more, which --format json lists")),
    }
}

/// Such as "`CBZW $w0, %bb.2` in bb.1 has $w0 = 0x0, and goes to bb.2".
pub(super) fn branch_in_words(
    TakenBranch { block, instruction, values, next_block, .. }: &TakenBranch,
) -> String {
    let values: Vec<_> = values.iter().map(|(name, value)| format!("{name} = {value}")).collect();
    let tested =
        if values.is_empty() { String::new() } else { format!(" has {}, and", values.join(", ")) };
    let way = next_block.map_or("may go either way".into(), |next| format!("goes to bb.{next}"));
    format!("`{instruction}` in bb.{block}{tested} {way}")
}

/// From the lowest set bit to the highest.
fn bit_span(mask: u128) -> String {
    match (mask.trailing_zeros(), mask.checked_ilog2().unwrap_or_default()) {
        (lowest, highest) if lowest == highest => lowest.to_string(),
        (lowest, highest) if mask.count_ones() == highest + 1 - lowest => {
            format!("{lowest} to {highest}")
        }
        (lowest, highest) => format!("{} from {lowest} to {highest}", mask.count_ones()),
    }
}
