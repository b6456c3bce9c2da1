//! Types, and their layout on AArch64.

use std::fmt;
use std::sync::Arc;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Type {
    Void,
    /// Of 1 to 128 bits.
    Int(u32),
    /// Of 16, 32 or 64 bits.
    Float(u32),
    Pointer,
    Vector(usize, Arc<Type>),
    Array(usize, Arc<Type>),
    Struct {
        fields: Arc<[Type]>,
        is_packed: bool,
    },
    Metadata,
}

pub(crate) const I1: Type = Type::Int(1);
pub(crate) const I8: Type = Type::Int(8);
pub(crate) const I32: Type = Type::Int(32);
pub(crate) const I64: Type = Type::Int(64);

/// The low `bits` bits.
pub(crate) fn mask(bits: u32) -> u128 {
    u128::MAX.checked_shr(128 - bits).unwrap_or(0)
}

/// `value`, read as a signed number of `bits` bits.
pub(crate) fn signed(value: u128, bits: u32) -> i128 {
    (value << (128 - bits)) as i128 >> (128 - bits)
}

impl Type {
    pub(crate) fn times(self, count: usize) -> Self {
        Self::Vector(count, self.into())
    }

    pub(crate) fn of_fields(fields: impl IntoIterator<Item = Self>) -> Self {
        Self::Struct { fields: fields.into_iter().collect(), is_packed: false }
    }

    pub(crate) fn bytes(count: usize) -> Self {
        Self::Array(count, I8.into())
    }

    /// The type of a vector's lanes, or else `self`.
    pub(crate) fn scalar(&self) -> &Self {
        if let Self::Vector(_, lane) = self { lane } else { self }
    }

    /// `scalar` in as many lanes as `self` has.
    pub(crate) fn with_scalar(&self, scalar: Self) -> Self {
        if let Self::Vector(count, _) = self { scalar.times(*count) } else { scalar }
    }

    /// The width of a scalar or a vector, and 0 for anything else.
    pub(crate) fn bits(&self) -> u32 {
        match self {
            Self::Int(bits) | Self::Float(bits) => *bits,
            Self::Pointer => 64,
            Self::Vector(count, lane) => *count as u32 * lane.bits(),
            _ => 0,
        }
    }

    /// How many lanes, elements or fields it has. `None` for a scalar.
    pub(crate) fn count(&self) -> Option<usize> {
        match self {
            Self::Vector(count, _) | Self::Array(count, _) => Some(*count),
            Self::Struct { fields, .. } => Some(fields.len()),
            _ => None,
        }
    }

    pub(crate) fn member(&self, index: usize) -> Option<&Self> {
        match self {
            Self::Vector(_, own) | Self::Array(_, own) => Some(own),
            Self::Struct { fields, .. } => fields.get(index),
            _ => None,
        }
    }

    pub(crate) fn members(&self) -> impl Iterator<Item = &Self> {
        (0..self.count().unwrap_or(0)).filter_map(|index| self.member(index))
    }

    pub(crate) fn alignment(&self) -> u64 {
        match self {
            Self::Struct { is_packed: true, .. } => 1,
            Self::Struct { fields, .. } => fields.iter().map(Self::alignment).max().unwrap_or(1),
            Self::Array(_, element) => element.alignment(),
            _ => u64::from(self.bits().div_ceil(8)).next_power_of_two(),
        }
    }

    /// In bytes, with the padding that it has in an array.
    pub(crate) fn size(&self) -> u64 {
        let end = match self {
            Self::Array(count, element) => element.size().saturating_mul(*count as u64),
            Self::Struct { fields, .. } => self.offset(fields.len()),
            _ => self.bits().div_ceil(8).into(),
        };
        end.checked_next_multiple_of(self.alignment()).unwrap_or(u64::MAX)
    }

    /// Of member `index`, in bytes.
    pub(crate) fn offset(&self, index: usize) -> u64 {
        let Self::Struct { fields, is_packed } = self else {
            return self.member(0).map_or(0, Self::size).wrapping_mul(index as u64);
        };
        let aligned = |offset: u64, field: Option<&Self>| {
            let alignment = field.filter(|_| !is_packed).map_or(1, Self::alignment);
            offset.checked_next_multiple_of(alignment).unwrap_or(u64::MAX)
        };
        let after =
            |offset, field: &Self| aligned(offset, Some(field)).saturating_add(field.size());
        aligned(fields.iter().take(index).fold(0, after), fields.get(index))
    }

    /// As it is spelt in the name of an intrinsic, such as `v4i32`.
    pub(crate) fn mangled(&self) -> String {
        let all = || self.members().map(Self::mangled).collect::<String>();
        match self {
            Self::Float(bits) => format!("f{bits}"),
            Self::Pointer => "p0".into(),
            Self::Vector(count, lane) => format!("v{count}{}", lane.mangled()),
            Self::Array(count, element) => format!("a{count}{}", element.mangled()),
            Self::Struct { .. } => format!("sl_{}s", all()),
            _ => self.to_string(),
        }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Void => f.write_str("void"),
            Self::Int(bits) => write!(f, "i{bits}"),
            Self::Float(16) => f.write_str("half"),
            Self::Float(32) => f.write_str("float"),
            Self::Float(_) => f.write_str("double"),
            Self::Pointer => f.write_str("ptr"),
            Self::Vector(count, lane) => write!(f, "<{count} x {lane}>"),
            Self::Array(count, element) => write!(f, "[{count} x {element}]"),
            Self::Struct { fields, is_packed } => {
                let fields = fields.iter().map(Self::to_string).collect::<Vec<_>>().join(", ");
                if *is_packed { write!(f, "<{{ {fields} }}>") } else { write!(f, "{{ {fields} }}") }
            }
            Self::Metadata => f.write_str("metadata"),
        }
    }
}
