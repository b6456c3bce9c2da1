//! Makes up values for opaque instructions.
//!
//! A value may depend only on bits that the original defines: where the result has defined more
//! bits of an input, it must still get what the original got.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Inputs;
use crate::semantics::{Computation, Port};
use crate::value::{Concrete, Value};

/// Each time that a run asked for a value: the inputs, and the answer.
#[derive(Default)]
pub(crate) struct Answers(FxHashMap<Computation, Calls>);

#[derive(Default)]
struct Calls {
    /// The answers for inputs that were all defined.
    whole: FxHashSet<u128>,
    partial: FxHashMap<u128, Vec<Value<Concrete>>>,
}

pub(crate) struct StandIn<'r> {
    inputs: &'r Inputs,
    /// The original's answers, if this run is the result's.
    precedent: Option<&'r Answers>,
    pub(super) answers: Answers,
    /// Whether the original got two answers that both apply, so that neither is known to be right.
    pub(super) is_torn: bool,
    /// The key in [`Inputs::made_up`] of the latest answer.
    pub(crate) latest: u128,
}

impl<'r> StandIn<'r> {
    pub(super) fn new(inputs: &'r Inputs, precedent: Option<&'r Answers>) -> Self {
        Self { inputs, precedent, answers: Answers::default(), is_torn: false, latest: 0 }
    }

    pub(super) fn value(&mut self, computation: &Computation, inputs: &[Value<Concrete>]) -> u128 {
        let computation = Computation { promises: Default::default(), ..*computation };
        let commutes = computation.commuting_inputs().is_some();
        let mut key: Vec<_> =
            inputs.iter().map(|v| (v.bits().value, v.undefined_bits().value)).collect();
        if commutes {
            key[..2].sort_unstable();
        }
        let mut own = self.inputs.random((computation, &key));
        self.latest = own;
        if computation.port == Port::StackObject {
            own &= (1 << 47) - 16;
        }
        own = self.inputs.made_up.get(&own).copied().unwrap_or(own);
        let Some(precedent) = self.precedent else {
            let calls = self.answers.0.entry(computation).or_default();
            match key.iter().all(|(_, undefined)| *undefined == 0) {
                true => _ = calls.whole.insert(own),
                false => _ = calls.partial.entry(own).or_insert_with(|| inputs.into()),
            }
            return own;
        };
        let Some(calls) = precedent.0.get(&computation) else { return own };
        let refines = |earlier: &[Value<Concrete>], swapped: bool| {
            let ours = |at: usize| &inputs[if swapped && at < 2 { 1 - at } else { at }];
            earlier.len() == inputs.len()
                && earlier.iter().enumerate().all(|(at, value)| value.lost_in(ours(at)).value == 0)
        };
        let partial = calls
            .partial
            .iter()
            .filter(|(_, earlier)| refines(earlier, false) || commutes && refines(earlier, true));
        let mut fitting =
            calls.whole.get(&own).into_iter().chain(partial.map(|(answer, _)| answer));
        let answer = fitting.next().copied().unwrap_or(own);
        self.is_torn |= fitting.next().is_some();
        answer
    }
}
