//! Pairs of small functions, and the verdicts that they must get.

mod control_flow;
mod counterexamples;
mod effects;
mod first_difference;
mod forks;
mod motion;
mod opaque;
mod registers;
mod scalable;
mod undefined;
mod unusual;
mod wrong_pairs;

use copyproof_mir::{Function, parse};
use copyproof_oracle::{Judgement, Settings, SolverUse, Verdict, judge};

/// The function with these lines, which `;` may part too. The entry block needs no label. A line
/// that starts with `yaml` is a key of the function, with `<` and `>` for braces.
fn function(lines: &str) -> Function {
    let lines = lines.split([';', '\n']).map(str::trim);
    let keys = lines.clone().filter_map(|line| Some(format!("{}\n", line.strip_prefix("yaml ")?)));
    let keys = keys.collect::<String>().replace('<', "{").replace('>', "}");
    let mut text = format!("---\nname: f\ntracksRegLiveness: true\n{keys}body: |\n  bb.0:\n");
    for line in lines.filter(|line| !line.starts_with("yaml ")) {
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
