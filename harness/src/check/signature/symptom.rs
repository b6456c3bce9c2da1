//! What a failure has in common with every other that fails in the same way.
//!
//! A finding's id is a hash of this. Users store ids, so the phrases here are part of the format of
//! a case file: they are never shown and never change, however the messages are reworded.

use copyproof_oracle::{Cause, Verdict};

use crate::check::{Checked, Header};
use crate::target::PassRef;

/// The phrase for each flaw of a result. `{}` is the cause's own words, `$` a register and `0` a
/// number.
const FLAWS: &[(&str, &str)] = &[
    ("debug-def", "a debug instruction defines a register"),
    ("no-such-part", "$ names no part of its register"),
    ("operand-order", "an explicit operand follows an implicit one"),
    ("operand-count", "{} takes 0 explicit operands, not 0"),
    ("not-an-immediate", "operand 0 must be an immediate that the instruction can encode"),
    ("not-a-def", "operand 0 must be a register def"),
    ("not-a-use", "operand 0 must be a register use"),
    ("not-a-block", "operand 0 must be a block"),
    ("not-a-symbol", "operand 0 must be a symbol"),
    ("missing-implicit-use", "`implicit $` is missing"),
    ("missing-implicit-def", "`implicit-def $` is missing"),
    ("wrong-class", "$ is not in {}"),
    ("wrong-opaque-class", "$ is not in its operand's class"),
    ("impossible-copy", "no instruction can do this copy"),
    ("kill-operands", "KILL takes registers"),
    ("no-result", "the first operand must be a def"),
    ("second-result", "only one result is allowed"),
    ("phi-operands", "PHI takes virtual registers and blocks"),
    ("pseudo-operands", "the number or kind of operands is wrong"),
    ("copy-source", "the source must be a register"),
    ("copy-members", "the two sides of a copy have different numbers of members"),
    ("copy-size", "the two sides of a copy have different sizes"),
    ("wrong-index", "the sub-register index names no part of the register"),
    ("misplaced-phi", "a PHI must open a block other than the entry"),
    ("after-terminator", "the block's branch or return comes before this"),
    ("no-fallthrough", "ends in a conditional branch, with no block to fall into"),
    ("wrong-successors", "lists other successors than its branches reach"),
    ("phi-inputs", "a PHI needs one input for each predecessor"),
    ("broken-tie", "$ and $ are tied, but differ"),
    ("overlapping-defs", "the def $ overlaps $"),
    ("early-clobber-overlap", "the early-clobber def $ overlaps $"),
    ("undefined-physical", "$ is read, but is neither live-in nor defined"),
    ("undefined-virtual", "$ is read, but not defined on every path"),
    ("not-lowered", "{} should be lowered by now"),
    ("not-allocated", "$ is virtual, after register allocation"),
    ("not-ssa", "$ is a second or partial def, in SSA form"),
    ("renamable-reserved", "$ is reserved, yet marked renamable"),
    ("stale-dead", "$ is marked dead, but is read later or live out"),
    ("stale-kill", "$ is marked killed, but is read later or live out"),
];

/// What stands before each of those.
const OF_A_FLAW: &str = "in the result, ";

pub(super) const VALUE_ENDED: &str = "liveness flags end a value that is needed";

const NOT_MIR: &str = "the result is not MIR";

/// The phrases for other causes. A program's own words follow after a colon.
const OTHERS: [(&str, &str); 7] = [
    ("value-ended", VALUE_ENDED),
    ("parted-undef-reads", "undef reads of one register must agree, but the result gives them two"),
    ("result-rejected", "LLVM's verifier rejects the result"),
    ("not-mir", NOT_MIR),
    ("no-result-printed", "the output has no function of this name"),
    ("no-results-printed", "the output lacks several functions"),
    ("pass-panicked", "the pass panicked"),
];

/// The two halves of the name of a program's death, and of its phrase.
const PROGRAMS: [(&str, &str); 2] = [("llc", "llc"), ("command", "the command")];
const ENDS: [(&str, &str); 6] = [
    ("exited", "exited with code 0"),
    ("aborted", "aborted"),
    ("segfault", "died of a segmentation fault"),
    ("signal", "died of signal 0"),
    ("flooded", "was stopped for printing over 0 MiB"),
    ("out-of-memory", "was stopped for holding over 0 MiB of memory (--memory-limit)"),
];

/// The verdict, the stage and the cause, without any register or number.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Symptom {
    pub(crate) verdict: Verdict,
    pub(super) phrase: String,
    /// Whether it leaves many bugs together, so that only a shrunk case tells which this is.
    pub(super) is_broad: bool,
}

impl Symptom {
    pub(crate) fn of(checked: &Checked) -> Self {
        Self::new(checked.judgement.verdict, checked.stage, &checked.judgement.cause)
    }

    pub(crate) fn new(verdict: Verdict, stage: Option<PassRef>, cause: &Cause) -> Self {
        Self::of_key(verdict, stage, cause.key())
    }

    /// That of the failure which a case expects.
    pub(crate) fn of_header(header: &Header) -> Self {
        let Some((name, words)) = &header.cause else {
            // A header need not have a cause. Its reason is then the phrase, with more detail.
            let end =
                header.reason.find(NOT_MIR).map_or(header.reason.len(), |at| at + NOT_MIR.len());
            return Self::of_phrase(header.expect, &header.reason[..end]);
        };
        Self::of_key(header.expect, header.stage, (name, words))
    }

    fn of_key(verdict: Verdict, stage: Option<PassRef>, (name, words): (&str, &str)) -> Self {
        let death = || {
            let (program, end) = name.split_once('-')?;
            Some(format!("{} {}", look_up(&PROGRAMS, program)?, look_up(&ENDS, end)?))
        };
        let words = words.replace(char::is_control, " ");
        let phrase = match look_up(FLAWS, name) {
            Some(flaw) => format!("{OF_A_FLAW}{}", flaw.replace("{}", &words)),
            None => {
                let lead = death().unwrap_or_else(|| look_up(&OTHERS, name).unwrap_or(name).into());
                if words.is_empty() { lead } else { format!("{lead}: {words}") }
            }
        };
        let stage = stage.map(|pass| format!("in {}: ", pass.name)).unwrap_or_default();
        Self::of_phrase(verdict, &(stage + &phrase))
    }

    fn of_phrase(verdict: Verdict, phrase: &str) -> Self {
        let is_general =
            |word: &&str| !word.contains(|c: char| c.is_ascii_digit() || "$%".contains(c));
        let words = phrase.split(", at `").next().unwrap_or_default().split(' ').filter(is_general);
        let (words, is_broad) = match verdict {
            // Where a wrong value comes to light says nothing of why it is wrong.
            Verdict::Miscompiled | Verdict::Suspect => (Vec::new(), true),
            Verdict::Hung => (Vec::new(), false),
            // Our verifier's rules are few and broad. LLVM's abort with a message, as a crash does.
            Verdict::InvalidOutput => {
                (words.collect(), phrase.contains(OF_A_FLAW) || phrase.contains(VALUE_ENDED))
            }
            _ => (words.collect(), false),
        };
        Self { verdict, phrase: words.join(" "), is_broad }
    }
}

fn look_up(table: &[(&str, &'static str)], name: &str) -> Option<&'static str> {
    table.iter().find(|(own, _)| *own == name).map(|(_, phrase)| *phrase)
}
