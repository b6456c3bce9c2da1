//! Sub-register indices.

use std::fmt;
use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use super::{Bank, Shape};

/// A sub-register index, such as `sub_32` or `qsub1_qsub2`: the low bits of some members.
///
/// LLVM versions spell one part differently (`qsub1_then_dsub`, `dsub1`). Each spelling is an
/// index of its own, so that a function prints as it was read.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct SubReg(u16);

struct Spelling {
    name: String,
    bank: Bank,
    bits: u8,
    /// Bit `n` is set when the index covers member `n`.
    members: u8,
}

static SPELLINGS: LazyLock<Vec<Spelling>> = LazyLock::new(spellings);

/// Every index, with the spelling that most versions read before its synonyms.
fn spellings() -> Vec<Spelling> {
    let general = [
        ("sub_32", 32, 1),
        ("sube32", 32, 1),
        ("subo32", 32, 2),
        ("sube64", 64, 1),
        ("subo64", 64, 2),
        ("subo64_then_sub_32", 32, 2),
        ("sub_32_subo64_then_sub_32", 32, 3),
    ];
    let mut all = Vec::from(general.map(|(name, bits, members)| Spelling {
        name: name.into(),
        bank: Bank::General,
        bits,
        members,
    }));
    all.extend([("psub0", 1), ("psub1", 2)].map(|(name, members)| Spelling {
        name: name.into(),
        bank: Bank::Flags,
        bits: Shape::P.bits,
        members,
    }));
    // The members of LS64's tuples, their low halves, and the pairs among them.
    let mut add =
        |name, bits, members| all.push(Spelling { name, bank: Bank::General, bits, members });
    add("sub_32_x8sub_1_then_sub_32".into(), 32, 3);
    for n in 0..8 {
        add(format!("x8sub_{n}"), 64, 1 << n);
        add(format!("x8sub_{n}_then_sub_32"), 32, 1 << n);
        if n % 2 == 0 {
            add(format!("x8sub_{n}_x8sub_{}", n + 1), 64, 3 << n);
            add(format!("x8sub_{n}_then_sub_32_x8sub_{}_then_sub_32", n + 1), 32, 3 << n);
        }
    }
    for bits in [8, 16, 32, 64, 128, Shape::Z.bits] {
        let start = all.len();
        for member in 0..4 {
            let earlier = start..all.len();
            for name in member_names(bits, member) {
                let spelling = |name, members| Spelling { name, bank: Bank::Vector, bits, members };
                all.push(spelling(name.clone(), 1 << member));
                // Only D, Q and Z registers form tuples, so only their indices compose.
                for prefix in earlier.clone().filter(|_| bits >= 64) {
                    let Spelling { name: prefix, members, .. } = &all[prefix];
                    all.push(spelling(format!("{prefix}_{name}"), members | 1 << member));
                }
            }
        }
    }
    all
}

/// The index of the low `bits` of a vector register.
fn low_name(bits: u8) -> Option<&'static str> {
    let names = [(8, "bsub"), (16, "hsub"), (32, "ssub"), (64, "dsub"), (128, "zsub")];
    names.into_iter().find(|(own, _)| *own == bits).map(|(_, name)| name)
}

fn member_names(bits: u8, member: u8) -> Vec<String> {
    let Some(low) = low_name(bits) else { return vec![format!("zsub{member}")] };
    let in_scalable = if member == 0 { low.into() } else { format!("zsub{member}_then_{low}") };
    let mut names = match (bits, member) {
        (128, _) => vec![format!("qsub{member}")],
        (64, 0) => vec!["dsub0".into()],
        (_, 0) => Vec::new(),
        (64, _) => vec![format!("dsub{member}"), format!("qsub{member}_then_dsub")],
        _ => vec![format!("dsub{member}_then_{low}"), format!("qsub{member}_then_{low}")],
    };
    names.push(in_scalable);
    names
}

impl SubReg {
    /// Such as `sub_32`.
    pub fn from_name(name: &str) -> Option<Self> {
        static BY_NAME: LazyLock<FxHashMap<&str, SubReg>> = LazyLock::new(|| {
            SPELLINGS.iter().map(|spelling| &*spelling.name).zip((0..).map(SubReg)).collect()
        });
        BY_NAME.get(name).copied()
    }

    /// The index of the part of `whole` that has shape `part` and starts at member `first`.
    ///
    /// `None` if there is no such part, or if LLVM versions disagree about its name.
    pub fn portable(whole: Shape, part: Shape, first: u8) -> Option<Self> {
        if whole.bank != part.bank || first + part.count > whole.count || whole == part {
            return None;
        }
        let members = (((1u16 << part.count) - 1) << first) as u8;
        let narrowed = part.bits < whole.bits;
        if narrowed && (members != 1 || part.bits > whole.bits) {
            return None;
        }
        if narrowed && part == Shape::D {
            return Self::from_name("dsub");
        }
        if narrowed && part == Shape::Q {
            return Self::from_name("zsub");
        }
        // `sub_32` covers the same lanes, but LLVM gives it to X registers alone.
        if whole == Shape::W.times(2) && members == 1 {
            return Self::from_name("sube32");
        }
        let mut all = (0..SPELLINGS.len() as u16).map(Self);
        all.find(|index| {
            index.spelling().members == members && index.shape_within(whole) == Some(part)
        })
    }

    fn spelling(self) -> &'static Spelling {
        &SPELLINGS[usize::from(self.0)]
    }

    /// The members that it covers, in order.
    pub fn members(self) -> impl Iterator<Item = u8> {
        let members = self.spelling().members;
        (0..8).filter(move |member| members >> member & 1 == 1)
    }

    /// Like [`SubReg::portable`], but where LLVM versions disagree it gives LLVM 22's spelling.
    pub fn newest(whole: Shape, part: Shape, first: u8) -> Option<Self> {
        if part.bits >= whole.bits || whole.bank != part.bank || !part.exists() {
            return Self::portable(whole, part, first);
        }
        let names = (first..first + part.count).map(|member| match (part.bank, member) {
            (Bank::General, 0) => "sub_32".into(),
            (Bank::General, _) => "subo64_then_sub_32".into(),
            (_, 0) => low_name(part.bits).unwrap_or_default().into(),
            _ => member_names(part.bits, member).swap_remove(0),
        });
        let index = Self::from_name(&names.collect::<Vec<String>>().join("_"))?;
        (index.shape_within(whole) == Some(part)).then_some(index)
    }

    /// The spelling of LLVM 19 and earlier for a narrow part of the members of a tuple.
    pub(crate) fn by_way_of_members(whole: Shape, part: Shape, first: u8) -> Option<Self> {
        let tuple = match whole.bits {
            _ if whole.bank != Bank::Vector => return None,
            64 => "dsub",
            128 => "qsub",
            _ => "zsub",
        };
        let low = low_name(part.bits)?;
        let name =
            |member| if member == 0 { low.into() } else { format!("{tuple}{member}_then_{low}") };
        Self::from_name(&(first..first + part.count).map(name).collect::<Vec<String>>().join("_"))
    }

    /// The shape of this part of a register of shape `whole`, if that has such a part.
    pub fn shape_within(self, whole: Shape) -> Option<Shape> {
        let Spelling { bank, bits, members, .. } = *self.spelling();
        let part = Shape { bank, bits, count: members.count_ones() as u8 };
        let inside =
            bank == whole.bank && bits <= whole.bits && u16::from(members) >> whole.count == 0;
        let is_for_tuples = || matches!(self.spelling().name.as_str(), "dsub0" | "sube32");
        let is_for_eight = || self.spelling().name.contains("x8sub");
        (inside
            && part != whole
            && (whole.count == 8 || bank != Bank::General || !is_for_eight())
            && (whole.count > 1 || !is_for_tuples()))
        .then_some(part)
    }
}

impl fmt::Display for SubReg {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.spelling().name)
    }
}

impl fmt::Debug for SubReg {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn composed_and_gapped_indices_name_their_members() {
        for (name, members, bits) in [
            ("qsub1_qsub2_qsub3", &[1, 2, 3][..], 128),
            ("dsub_qsub1_then_dsub", &[0, 1], 64),
            ("dsub_dsub2", &[0, 2], 64),
            ("qsub3_then_ssub", &[3], 32),
        ] {
            let index = SubReg::from_name(name).unwrap();
            assert_eq!(index.members().collect::<Vec<_>>(), members);
            assert_eq!(index.shape_within(Shape::Q.times(4)).unwrap().bits, bits);
        }
    }

    #[test]
    fn the_newest_spellings_cover_narrowed_members() {
        for (whole, part, first, name) in [
            (Shape::Q.times(2), Shape::D, 1, Some("dsub1")),
            (Shape::Q.times(3), Shape::D.times(2), 0, Some("dsub_dsub1")),
            (Shape::D.times(2), Shape::S, 1, Some("dsub1_then_ssub")),
            (Shape::D.times(2), Shape::D, 0, Some("dsub0")),
            (Shape::X.times(2), Shape::W, 1, Some("subo64_then_sub_32")),
            (Shape::Q.times(2), Shape::D, 2, None),
        ] {
            let index = SubReg::newest(whole, part, first).map(|index| index.to_string());
            assert_eq!(index.as_deref(), name);
        }
    }

    #[test]
    fn portable_indices_are_those_that_every_version_reads() {
        let name = |whole, part, first| SubReg::portable(whole, part, first).map(|i| i.to_string());
        assert_eq!(name(Shape::Q, Shape::D, 0).unwrap(), "dsub");
        assert_eq!(name(Shape::D.times(3), Shape::D.times(2), 0).unwrap(), "dsub0_dsub1");
        assert_eq!(name(Shape::X, Shape::W, 0).unwrap(), "sub_32");
        assert_eq!(name(Shape::W.times(2), Shape::W, 0).unwrap(), "sube32");
        assert_eq!(name(Shape::Q.times(2), Shape::D, 1), None);
    }
}
