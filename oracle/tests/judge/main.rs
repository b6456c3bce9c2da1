//! Pairs of small functions, and the verdicts that they must get.

mod accesses;
mod aliasing;
mod control_flow;
mod counterexamples;
mod effects;
mod expansions;
mod first_difference;
mod forks;
mod frames;
mod motion;
mod opaque;
mod registers;
mod reshaped;
mod scalable;
mod undefined;
mod unusual;
mod wrong_pairs;

use copyproof_mir::{Function, parse};
use copyproof_oracle::{Judgement, Settings, SolverUse, Verdict, judge};

/// The function with these lines, which `;` may part too. The entry block needs no label. A line
/// that starts with `yaml` is a key of the function, with `<` and `>` for braces. One that starts with
/// `ir` is a line of the module's IR, in the same way.
fn function(lines: &str) -> Function {
    let lines = lines.split([';', '\n']).map(str::trim);
    let [keys, ir] = [("yaml ", ""), ("ir ", "  ")].map(|(prefix, indent)| {
        let own = lines
            .clone()
            .filter_map(|line| Some(format!("{indent}{}\n", line.strip_prefix(prefix)?)));
        own.collect::<String>().replace('<', "{").replace('>', "}")
    });
    let ir = if ir.is_empty() { ir } else { format!("--- |\n{ir}...\n") };
    let mut text = format!("{ir}---\nname: f\ntracksRegLiveness: true\n{keys}body: |\n  bb.0:\n");
    for line in lines.filter(|line| !line.starts_with("yaml ") && !line.starts_with("ir ")) {
        text += &format!("  {}{line}\n", if line.starts_with("bb.") { "" } else { "  " });
    }
    parse(&text).unwrap_or_else(|error| panic!("{error}\n{text}")).functions.remove(0)
}

/// Judges `pair`, in which `{a|b}` stands for `a` in the original and `b` in the result. Z3 must
/// come to the same verdict when it is asked about every block.
#[track_caller]
fn expect(verdict: Verdict, pair: &str) -> Judgement {
    let [before, after] = [0, 1].map(|side| {
        let pieces = pair.split(['{', '}']).enumerate();
        let pick = |(place, piece): (usize, _)| str::split(piece, '|').nth(place % 2 * side);
        function(&pieces.filter_map(pick).collect::<String>())
    });
    let [judgement, _] = [SolverUse::WhenNeeded, SolverUse::Always].map(|solver| {
        let mut settings = Settings::default();
        (settings.solver, settings.relation) = (solver, true);
        let judgement = judge(&before, &after, &settings);
        assert_eq!(judgement.verdict, verdict, "{solver:?}: {}\n{before}{after}", judgement.reason);
        judgement
    });
    let mut sparing = Settings::default();
    sparing.tests_unchanged = false;
    if before.same_code_as(&after) {
        assert_eq!(judge(&before, &after, &sparing).verdict, verdict, "{before}{after}");
    }
    judgement
}

#[track_caller]
fn proved(pair: &str) -> Judgement {
    expect(Verdict::Proved, pair)
}

#[track_caller]
fn miscompiled(pair: &str) -> Judgement {
    expect(Verdict::Miscompiled, pair)
}

/// For results that are wrong in a way that no run can show.
#[track_caller]
fn unproved(pair: &str) -> Judgement {
    expect(Verdict::Unproved, pair)
}

#[track_caller]
fn ill_formed(pair: &str) -> Judgement {
    expect(Verdict::InvalidOutput, pair)
}
