//! Values at run time.

use crate::instruction::Value;
use crate::types::Type;

/// An array with more elements is never one value.
const MOST_MEMBERS: usize = 1 << 16;

/// A vector or an aggregate always has its members, each of which may be poison.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Datum {
    Bits(u128),
    Poison,
    Members(Vec<Datum>),
}

impl From<Option<u128>> for Datum {
    fn from(bits: Option<u128>) -> Self {
        bits.map_or(Self::Poison, Self::Bits)
    }
}

impl Datum {
    /// The value of a constant.
    pub(crate) fn of(
        ty: &Type,
        value: &Value,
        address_of: &dyn Fn(&str) -> Option<u64>,
    ) -> Option<Self> {
        Some(match value {
            Value::Local(_) => return None,
            Value::Bits(bits) => Self::Bits(*bits),
            Value::Zero => Self::filled(ty, &Self::Bits(0))?,
            Value::Poison | Value::Register(_) => Self::filled(ty, &Self::Poison)?,
            Value::Address(name, offset) => {
                address_of(name).map(|start| start.wrapping_add_signed(*offset).into()).into()
            }
            Value::Bytes(bytes) => {
                Self::Members(bytes.iter().map(|own| Self::Bits((*own).into())).collect())
            }
            Value::Members(all) => {
                let members =
                    ty.members().zip(all.iter()).map(|(ty, own)| Self::of(ty, own, address_of));
                Self::Members(members.collect::<Option<_>>()?)
            }
        })
    }

    /// A `ty` in which each scalar is `scalar`.
    pub(super) fn filled(ty: &Type, scalar: &Self) -> Option<Self> {
        match ty.count() {
            None => Some(scalar.clone()),
            Some(_) if ty.size() > MOST_MEMBERS as u64 || ty.count() > Some(MOST_MEMBERS) => None,
            Some(_) => ty
                .members()
                .map(|own| Self::filled(own, scalar))
                .collect::<Option<_>>()
                .map(Self::Members),
        }
    }

    pub(super) fn bits(&self) -> Option<u128> {
        if let Self::Bits(bits) = self { Some(*bits) } else { None }
    }

    pub(super) fn members(&self) -> &[Self] {
        if let Self::Members(all) = self { all } else { &[] }
    }

    /// `self` with `member` at the end of `path`.
    pub(super) fn with(&self, path: &[usize], member: &Self) -> Option<Self> {
        let Some((index, rest)) = path.split_first() else { return Some(member.clone()) };
        let mut all = self.members().to_vec();
        all[*index] = all.get(*index)?.with(rest, member)?;
        Some(Self::Members(all))
    }

    /// Applies `compute` to each lane of `inputs`. A scalar among vectors counts for every lane. The inner
    /// `None` is poison, and the outer one undefined behaviour.
    pub(super) fn by_lanes(
        inputs: &[Self],
        compute: impl Fn(&[Option<u128>]) -> Option<Option<u128>>,
    ) -> Option<Self> {
        let lane = |index: usize| {
            let of = |input: &Self| input.members().get(index).unwrap_or(input).bits();
            compute(&inputs.iter().map(of).collect::<Vec<_>>()).map(Self::from)
        };
        match inputs.first()? {
            Self::Members(all) => {
                (0..all.len()).map(lane).collect::<Option<_>>().map(Self::Members)
            }
            _ => lane(0),
        }
    }

    /// The same, where poison in any input makes the lane poison, and so does `None`.
    pub(super) fn by_defined_lanes(
        inputs: &[Self],
        compute: impl Fn(&[u128]) -> Option<u128>,
    ) -> Option<Self> {
        Self::by_lanes(inputs, |own| {
            Some(own.iter().copied().collect::<Option<Vec<_>>>().and_then(|all| compute(&all)))
        })
    }

    /// `bitcast`
    pub(super) fn reinterpreted(&self, from: &Type, to: &Type) -> Self {
        let (old, new) = (from.scalar().bits() as usize, to.scalar().bits() as usize);
        let bit = |place: usize| {
            Some(self.members().get(place / old).unwrap_or(self).bits()? >> (place % old) & 1)
        };
        let lane = |index: usize| {
            (0..new).map(|at| Some(bit(index * new + at)? << at)).sum::<Option<u128>>().into()
        };
        to.count().map_or_else(|| lane(0), |count| Self::Members((0..count).map(lane).collect()))
    }

    /// Its bytes in memory, without the padding at the end of a scalar or a vector. `None` stands for poison.
    pub(crate) fn to_bytes(&self, ty: &Type) -> Option<Vec<Option<u8>>> {
        if ty.count().is_none() {
            let count = ty.bits().is_multiple_of(8).then_some(ty.bits() / 8)?;
            return Some(
                (0..count)
                    .map(|index| self.bits().map(|bits| (bits >> (8 * index)) as u8))
                    .collect(),
            );
        }
        let mut bytes = Vec::new();
        for (index, (own, member)) in ty.members().zip(self.members()).enumerate() {
            bytes.resize(place(ty, index)?, None);
            bytes.extend(member.to_bytes(own)?);
        }
        Some(bytes)
    }

    /// The reverse. It fails if `bytes` end too soon.
    pub(super) fn from_bytes(ty: &Type, bytes: &[Option<u8>]) -> Option<Self> {
        if ty.count().is_none() {
            let own =
                bytes.get(..ty.bits().is_multiple_of(8).then_some(ty.bits() / 8)? as usize)?;
            return Some(
                own.iter()
                    .rev()
                    .try_fold(0, |all, byte| Some(all << 8 | u128::from((*byte)?)))
                    .into(),
            );
        }
        let member = |(index, own)| Self::from_bytes(own, bytes.get(place(ty, index)?..)?);
        ty.members().enumerate().map(member).collect::<Option<_>>().map(Self::Members)
    }
}

/// Where member `index` starts. The lanes of a vector have no padding between them.
fn place(ty: &Type, index: usize) -> Option<usize> {
    match ty {
        Type::Vector(_, lane) => Some(index * lane.bits() as usize / 8),
        _ => ty.offset(index).try_into().ok(),
    }
}
