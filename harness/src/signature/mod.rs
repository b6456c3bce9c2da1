//! Groups failures by their likely cause.

mod mechanism;
mod pair;

use std::hash::Hasher;

use copyproof_mir::Function;
use copyproof_oracle::{Judgement, Verdict};

use self::pair::Pair;
use crate::Chain;

/// What a failure's reason says that holds for every function that fails in the same way.
pub(crate) fn cause(judgement: &Judgement) -> String {
    match judgement.verdict {
        // Where a wrong value comes to light says nothing of why it is wrong.
        Verdict::Miscompiled | Verdict::Suspect | Verdict::Hung => String::new(),
        _ => generalise(&judgement.reason),
    }
}

/// `message` without its instruction, register names and numbers.
pub(crate) fn generalise(message: &str) -> String {
    let problem = message.split(", at `").next().unwrap_or_default();
    let is_general = |word: &&str| !word.contains(|c: char| c.is_ascii_digit() || "$%".contains(c));
    problem.split(' ').filter(is_general).collect::<Vec<_>>().join(" ")
}

/// The id of the finding that a failure belongs to, if that can be told before it is shrunk.
pub(crate) fn id_by_cause(chain: &Chain, judgement: &Judgement) -> Option<String> {
    let needs_case = match judgement.verdict {
        Verdict::Miscompiled | Verdict::Suspect => true,
        // Our verifier's rules are few and broad. LLVM's abort with a message, as a crash does.
        Verdict::InvalidOutput => judgement.reason.contains("in the result, "),
        _ => false,
    };
    (!needs_case).then(|| id(chain, judgement, &cause(judgement)))
}

/// The id of the finding that a shrunk case belongs to, such as `machine-cp-3fa91c`.
pub(crate) fn finding_id(
    chain: &Chain,
    judgement: &Judgement,
    before: &Function,
    after: Option<&Function>,
) -> String {
    id_by_cause(chain, judgement).unwrap_or_else(|| {
        let pair = Pair { before, after: after.unwrap_or(before) };
        id(chain, judgement, &mechanism::describe(&pair, &cause(judgement)))
    })
}

fn id(chain: &Chain, judgement: &Judgement, cause: &str) -> String {
    let mut hasher = fnv::FnvHasher::default();
    hasher.write(format!("{} {cause}", judgement.verdict).as_bytes());
    let hash = hasher.finish();
    format!(
        "{}-{:06x}",
        chain.to_string().replace(',', "+"),
        (hash ^ hash >> 24 ^ hash >> 48) & 0xff_ffff
    )
}

impl crate::Case {
    /// The id of the finding that each function stands for. None if no failure is expected.
    pub fn finding_ids(&self) -> Vec<String> {
        let Some(header) = self.header.as_ref().filter(|header| header.expect.is_failure()) else {
            return Vec::new();
        };
        let judgement = Judgement::new(header.expect, &header.reason);
        let id =
            |function| finding_id(&header.chain, &judgement, function, self.result_of(function));
        self.module.functions.iter().map(id).collect()
    }
}
