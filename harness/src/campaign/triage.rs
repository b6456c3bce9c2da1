//! Guesses which finding a failure belongs to, so that a common bug isn't shrunk again and again.
//!
//! An edit that survives shrinking, and that right results seldom have, is a telltale of its
//! finding. Failures with no telltale are the ones most likely to be news.

use std::collections::{HashMap, HashSet};
use std::time::Duration;

use copyproof_oracle::Verdict;

use super::feedback::Edit;
use crate::check::{Checked, Symptom};
use crate::target::Chain;

/// How many failures with one symptom and no telltale an epoch shrinks, given a count.
const SHRUNK_PER_SYMPTOM: usize = 4;

/// Against the clock, the share of the time up to which failures with no telltale are shrunk.
const SHARE_FOR_STRANGERS: f64 = 0.4;

/// The share that each finding has for failures that seem to be its own, whatever the others take. It buys smaller
/// cases, and bugs that hide behind another. It is halved each time that so many in a row are what they seemed.
const SHARE_FOR_REPEATS: f64 = 0.1;
const FORESEEN_PER_HALVING: f64 = 10.0;

/// The share that each symptom has whatever the others take. Ill-formed results get no more.
const SHARE_FOR_A_SYMPTOM: f64 = 0.03;

/// A symptom's share for failures with no telltale is halved each time that so many of them in a row
/// shrink to findings that are already there: it is 20 % after 100, and 10 % after 200.
const BARREN_PER_HALVING: f64 = 100.0;

/// All that can be told of a failure before it is shrunk.
#[derive(PartialEq, Eq, Hash)]
pub(super) struct Presentation {
    chain: String,
    symptom: Symptom,
    /// Whether a wrong value is undefined.
    is_undefined: bool,
    /// How many verifiers, ours and LLVM's, also object to a result with a wrong value.
    objections: usize,
    /// Whether the baseline fails too.
    is_old: bool,
}

#[derive(Default)]
pub(super) struct Triage {
    by_symptom: HashMap<Presentation, Diagnoses>,
    /// By the id that they seemed to have.
    repeats: HashMap<String, Repeats>,
    shrinking: Duration,
}

/// The failures that seemed to belong to one finding, and were shrunk all the same.
#[derive(Default)]
struct Repeats {
    time: Duration,
    /// How many of the latest did belong to it.
    foreseen: u32,
}

/// What the failures with one symptom have turned out to be.
#[derive(Default)]
struct Diagnoses {
    shrunk: usize,
    time: Duration,
    ids: HashSet<String>,
    /// How many have been shrunk since `ids` last grew.
    barren: u32,
    latest: String,
    telltales: HashMap<Edit, String>,
}

/// How much shrinking there is room for.
#[derive(Clone, Copy)]
pub(super) enum Budget {
    /// A fixed number in each epoch, so that the results repeat.
    Counted,
    /// A share of this much time.
    Timed(Duration),
}

impl Triage {
    /// The finding to put a failure down to. `None` if it should be shrunk.
    pub(super) fn guess(
        &self,
        symptom: &Presentation,
        edits: &[Edit],
        budget: Budget,
    ) -> Option<String> {
        let Diagnoses { shrunk, time, barren, latest, .. } = self.by_symptom.get(symptom)?;
        let told = self.told(symptom, edits);
        let is_minor = symptom.is_minor();
        let has_room = match (budget, told) {
            _ if symptom.is_old => false,
            (Budget::Counted, _) if is_minor => false,
            (Budget::Timed(effort), _) if is_minor => *time < effort.mul_f64(SHARE_FOR_A_SYMPTOM),
            (Budget::Counted, None) => *shrunk < SHRUNK_PER_SYMPTOM,
            (Budget::Counted, Some(_)) => false,
            (Budget::Timed(effort), None) => {
                let share = SHARE_FOR_STRANGERS * (-f64::from(*barren) / BARREN_PER_HALVING).exp2();
                self.shrinking < effort.mul_f64(share)
                    || *time < effort.mul_f64(SHARE_FOR_A_SYMPTOM)
            }
            (Budget::Timed(_), Some(id)) => self.has_room_for_repeats(symptom, id, budget),
        };
        (!has_room).then(|| told.unwrap_or(latest).clone())
    }

    /// Whether to shrink a failure that seems to belong to finding `id`.
    pub(super) fn has_room_for_repeats(
        &self,
        symptom: &Presentation,
        id: &str,
        budget: Budget,
    ) -> bool {
        let Budget::Timed(effort) = budget else { return true };
        let (spent, foreseen) = match self.repeats.get(id) {
            _ if symptom.is_minor() => (self.shrinking, 0),
            own => own.map_or((Duration::ZERO, 0), |own| (own.time, own.foreseen)),
        };
        let share = SHARE_FOR_REPEATS * (-f64::from(foreseen) / FORESEEN_PER_HALVING).exp2();
        spent < effort.mul_f64(share)
    }

    /// The finding of which one of `edits` is a telltale.
    pub(super) fn told(&self, symptom: &Presentation, edits: &[Edit]) -> Option<&String> {
        edits.iter().find_map(|edit| self.by_symptom.get(symptom)?.telltales.get(edit))
    }

    /// Notes that a failure which `seemed` to belong to a finding has been shrunk to `id`.
    pub(super) fn note_repeat(&mut self, seemed: String, id: &str, took: Duration) {
        let is_foreseen = seemed == id;
        let repeats = self.repeats.entry(seemed).or_default();
        repeats.time += took;
        repeats.foreseen = if is_foreseen { repeats.foreseen + 1 } else { 0 };
    }

    pub(super) fn has_met(&self, id: &str) -> bool {
        self.by_symptom.values().any(|own| own.ids.contains(id))
    }

    pub(super) fn has_spent_less_than(&self, time: Duration) -> bool {
        self.shrinking < time
    }

    pub(super) fn learn(
        &mut self,
        symptom: Presentation,
        id: &str,
        telltales: &[Edit],
        took: Duration,
    ) {
        let diagnoses = self.by_symptom.entry(symptom).or_default();
        diagnoses.shrunk += 1;
        diagnoses.time += took;
        diagnoses.barren = if diagnoses.ids.insert(id.into()) { 0 } else { diagnoses.barren + 1 };
        diagnoses.latest = id.into();
        diagnoses.telltales.extend(telltales.iter().map(|edit| (*edit, id.into())));
        self.shrinking += took;
    }
}

impl Presentation {
    /// Ill-formed results are common, and their message has already told most causes apart.
    pub(super) fn is_minor(&self) -> bool {
        self.symptom.verdict == Verdict::InvalidOutput
    }

    pub(super) fn of(chain: &Chain, checked: &Checked) -> Self {
        let value =
            checked.judgement.counterexample.as_ref().and_then(|found| found.value.as_ref());
        let is_undefined =
            value.is_some_and(|value| value.interpreter[1].undefined & value.lost_bits != 0);
        Self {
            chain: chain.to_string(),
            symptom: Symptom::of(checked),
            is_undefined,
            objections: value.map_or(0, |_| checked.other_warnings().count()),
            is_old: checked.is_old(),
        }
    }
}

#[cfg(test)]
mod tests {
    use copyproof_oracle::Cause;

    use super::*;

    fn symptom(chain: &str) -> Presentation {
        let symptom = Symptom::new(Verdict::Miscompiled, None, &Cause::Difference);
        Presentation {
            chain: chain.into(),
            symptom,
            is_undefined: false,
            objections: 0,
            is_old: false,
        }
    }

    #[test]
    fn a_wrong_value_with_a_stale_flag_presents_otherwise_than_one_without() {
        let function = |line: &str| {
            let body = format!("liveins: $x0, $x1\n    {line}\n    RET_ReallyLR implicit $x2");
            let text = format!(
                "---\nname: f\ntracksRegLiveness: true\nbody: |\n  bb.0:\n    {body}\n...\n"
            );
            copyproof_mir::parse(&text).unwrap().functions.remove(0)
        };
        let (before, chain) = (function("$x2 = COPY $x0"), "machine-cp".parse().unwrap());
        let [plain, other, stale] = ["$x2 = COPY $x1", "$x2 = COPY $xzr", "dead $x2 = COPY $x1"]
            .map(|line| {
                let judgement =
                    copyproof_oracle::judge(&before, &function(line), &Default::default());
                assert_eq!(judgement.verdict, Verdict::Miscompiled);
                Presentation::of(&chain, &Checked::bare(judgement))
            });
        assert!(plain == other && plain != stale);
    }

    #[test]
    fn a_common_bug_leaves_the_budget_to_others() {
        let (mut triage, second) = (Triage::default(), Duration::from_secs(1));
        assert_eq!(triage.guess(&symptom(""), &[1, 2], Budget::Timed(Duration::ZERO)), None);
        triage.learn(symptom(""), "common", &[2], second);
        triage.note_repeat("common".into(), "common", second);
        for budget in [Budget::Counted, Budget::Timed(4 * second)] {
            assert_eq!(triage.guess(&symptom(""), &[2, 3], budget).unwrap(), "common");
            assert_eq!(triage.guess(&symptom(""), &[1, 3], budget), None);
        }
        (1..SHRUNK_PER_SYMPTOM).for_each(|_| triage.learn(symptom(""), "rare", &[], second));
        for budget in [Budget::Counted, Budget::Timed(4 * second)] {
            assert_eq!(triage.guess(&symptom(""), &[1, 3], budget).unwrap(), "rare");
        }
    }

    #[test]
    fn a_sample_of_what_seems_known_is_shrunk_however_much_the_rest_takes() {
        let (mut triage, second) = (Triage::default(), Duration::from_secs(1));
        let budget = Budget::Timed(100 * second);
        triage.learn(symptom(""), "common", &[2], 90 * second);
        assert_eq!(triage.guess(&symptom(""), &[2], budget), None);
        (0..10).for_each(|_| triage.note_repeat("common".into(), "common", second * 6 / 10));
        assert_eq!(triage.guess(&symptom(""), &[2], budget).unwrap(), "common");
        triage.note_repeat("common".into(), "rare", second);
        assert_eq!(triage.guess(&symptom(""), &[2], budget), None);
    }

    #[test]
    fn a_barren_symptom_gives_way_to_the_search_and_to_a_rare_one() {
        let (mut triage, second) = (Triage::default(), Duration::from_secs(1));
        let is_shrunk = |triage: &Triage, pass, seconds| {
            triage.guess(&symptom(pass), &[], Budget::Timed(seconds * second)).is_none()
        };
        triage.learn(symptom("rare"), "a", &[], second);
        (0..300).for_each(|_| triage.learn(symptom("common"), "b", &[], second));
        assert!(is_shrunk(&triage, "rare", 400));
        assert!(!is_shrunk(&triage, "common", 2000));
        triage.learn(symptom("common"), "c", &[], second);
        assert!(is_shrunk(&triage, "common", 2000));
    }
}
