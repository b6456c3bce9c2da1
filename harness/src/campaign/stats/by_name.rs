//! Stores maps whose keys are verdicts, passes or mechanisms under the names that users know.

use std::collections::BTreeMap;

use serde::de::Error;
use serde::{Deserialize, Deserializer, Serializer};

type Named<V> = BTreeMap<String, V>;

pub(crate) mod verdicts {
    use copyproof_oracle::Verdict;

    use super::*;

    type Counts = BTreeMap<Verdict, u64>;

    pub(crate) fn serialize<S: Serializer>(counts: &Counts, to: S) -> Result<S::Ok, S::Error> {
        to.collect_map(counts.iter().map(|(verdict, count)| (verdict.name(), count)))
    }

    pub(crate) fn deserialize<'d, D: Deserializer<'d>>(from: D) -> Result<Counts, D::Error> {
        look_up(Named::deserialize(from)?, Verdict::from_name)
    }
}

pub(crate) mod mechanisms {
    use super::*;
    use crate::target::{PassInfo, PassKind};

    type Counts = BTreeMap<PassKind, BTreeMap<&'static str, u64>>;

    pub(crate) fn serialize<S: Serializer>(counts: &Counts, to: S) -> Result<S::Ok, S::Error> {
        to.collect_map(counts.iter().map(|(pass, counts)| (pass.name(), counts)))
    }

    pub(crate) fn deserialize<'d, D: Deserializer<'d>>(from: D) -> Result<Counts, D::Error> {
        // Another release may have had mechanisms that this one lacks.
        let of_pass = |(pass, counts): (PassKind, Named<u64>)| {
            let names = pass.info().builtin().into_iter().flat_map(|own| own.mechanisms);
            (pass, names.filter_map(|name| Some((*name, *counts.get(*name)?))).collect())
        };
        let by_pass =
            look_up(Named::deserialize(from)?, |name| Some(PassInfo::named(name).ok()?.kind));
        by_pass.map(|by_pass| by_pass.into_iter().map(of_pass).collect())
    }
}

fn look_up<K: Ord, V, E: Error>(
    named: Named<V>,
    key: fn(&str) -> Option<K>,
) -> Result<BTreeMap<K, V>, E> {
    let unknown = |name: &str| E::custom(format!("unknown name `{name}`"));
    let entry = |(name, value): (String, V)| Ok((key(&name).ok_or_else(|| unknown(&name))?, value));
    named.into_iter().map(entry).collect()
}
