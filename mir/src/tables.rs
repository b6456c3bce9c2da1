//! What each version of LLVM says of AArch64, as `tables/regenerate` wrote it down.
//!
//! A line `KIND VERSIONS DETAIL` states a fact about each name on the indented lines below it.
//!
//! | Kind | Names | Detail |
//! |---|---|---|
//! | `class` | Register classes | The members |
//! | `subclass` | The classes that TableGen makes up | A class, and which of its members belong, as bits in hexadecimal |
//! | `number` | Classes, as inline assembly spells them | The number that stands for the class there |
//! | `mask` | Register masks | What they preserve |
//! | `index` | Sub-register indices | |
//! | `register` | Registers other than tuples | |
//! | `opcode` | Opcodes | `PROPERTY... \| OPERAND... \| IMPLICIT...` |
//!
//! An operand is its class, or `_` if it is no register. `=` before it marks a def, `!` after it an
//! early clobber, and `~N` a tie to operand N.

use std::ops::RangeInclusive;
use std::sync::LazyLock;

use rustc_hash::FxHashMap;

const TEXT: &str = include_str!("../tables/llvm.txt");

/// The versions that the table describes.
pub(crate) const VERSIONS: RangeInclusive<u32> = 13..=23;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Kind {
    Class,
    Subclass,
    Number,
    Mask,
    Index,
    Register,
    Opcode,
}

#[derive(Clone, Copy)]
pub(crate) struct Fact {
    pub(crate) name: &'static str,
    pub(crate) detail: &'static str,
    /// Bit `n` is set if it holds in LLVM `n`.
    versions: u32,
}

impl Fact {
    /// A version later than the table's is taken to be like its newest.
    pub(crate) fn holds_in(&self, version: u32) -> bool {
        self.versions >> version.clamp(*VERSIONS.start(), *VERSIONS.end()) & 1 == 1
    }
}

/// The facts of one kind.
pub(crate) struct Section {
    /// Those about one name stand together, newest first.
    facts: Vec<Fact>,
    first_by_name: FxHashMap<&'static str, usize>,
}

pub(crate) fn section(kind: Kind) -> &'static Section {
    static SECTIONS: [LazyLock<Section>; 7] = [
        LazyLock::new(|| Section::read("class")),
        LazyLock::new(|| Section::read("subclass")),
        LazyLock::new(|| Section::read("number")),
        LazyLock::new(|| Section::read("mask")),
        LazyLock::new(|| Section::read("index")),
        LazyLock::new(|| Section::read("register")),
        LazyLock::new(|| Section::read("opcode")),
    ];
    &SECTIONS[kind as usize]
}

impl Section {
    fn read(kind: &str) -> Self {
        let (mut facts, mut current) = (Vec::new(), None);
        for line in TEXT.lines() {
            if let Some(names) = line.strip_prefix(' ') {
                let about = current.iter().flat_map(|&(versions, detail)| {
                    names.split(' ').map(move |name| Fact { name, detail, versions })
                });
                facts.extend(about);
            } else {
                current = line.split_once(' ').filter(|(own, _)| *own == kind).map(|(_, rest)| {
                    let (versions, detail) = rest.split_once(' ').unwrap_or((rest, ""));
                    (read_versions(versions), detail)
                });
            }
        }
        facts.sort_unstable_by_key(|fact| (fact.name, std::cmp::Reverse(fact.versions)));
        let first_by_name = facts.iter().enumerate().rev().map(|(at, f)| (f.name, at)).collect();
        Self { facts, first_by_name }
    }

    pub(crate) fn all(&self) -> &[Fact] {
        &self.facts
    }

    /// The place in [`Self::all`] of the newest fact about `name`.
    pub(crate) fn place_of(&self, name: &str) -> Option<usize> {
        self.first_by_name.get(name).copied()
    }

    pub(crate) fn newest(&self, name: &str) -> Option<&Fact> {
        Some(&self.facts[self.place_of(name)?])
    }

    /// What `version` says of `name`, if it has that name.
    pub(crate) fn find(&self, name: &str, version: u32) -> Option<&Fact> {
        let about = self.facts[self.place_of(name)?..].iter().take_while(|fact| fact.name == name);
        about.into_iter().find(|fact| fact.holds_in(version))
    }

    /// Whether `name` is one that other versions have, and `version` doesn't.
    pub(crate) fn lacks(&self, name: &str, version: u32) -> bool {
        self.place_of(name).is_some() && self.find(name, version).is_none()
    }
}

/// Reads a list such as `13-15,17`.
fn read_versions(list: &str) -> u32 {
    let run = |run: &str| {
        let (first, last) = run.split_once('-').unwrap_or((run, run));
        let [first, last] = [first, last].map(|end| end.parse::<u32>().expect("a version"));
        (first..=last).map(|version| 1 << version).sum::<u32>()
    };
    list.split(',').map(run).sum()
}
