//! The passes under test, by LLVM's names. `table.rs` says what is known of each.

use std::fmt;
use std::str::FromStr;
use std::sync::Mutex;

use copyproof_generate::Aim;
use copyproof_mir::Form;
use copyproof_passes::BuiltinPass;

use super::table::{PASSES, PIPELINE, REWRITER};

/// The passes that are built in. [`Chain::names`] tells the others apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[non_exhaustive]
pub enum PassKind {
    /// `peephole-opt`
    Peephole,
    /// `phi-node-elimination`
    PhiElimination,
    /// `strong-phi-elimination`, which no llc has.
    StrongPhiElimination,
    /// `twoaddressinstruction`
    TwoAddress,
    /// `register-coalescer`
    Coalescer,
    /// `machine-cp`
    MachineCp,
    /// Any pass that only llc has.
    Other,
}

/// One or more passes that run one after another.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Chain {
    rows: Vec<PassRef>,
    kinds: Vec<PassKind>,
}

/// A row of the table.
pub(crate) type PassRef = &'static PassInfo;

/// All that is known of one pass.
#[derive(PartialEq, Eq)]
pub(crate) struct PassInfo {
    /// Ours, and that of the newest llc.
    pub(crate) name: &'static str,
    /// What llc called it up to and including this version.
    pub(super) former_name: Option<(&'static str, u32)>,
    /// Other names that users may give, such as the new pass manager's.
    pub(super) aliases: &'static [&'static str],
    /// Which built-in pass does the same, if any.
    pub(crate) kind: PassKind,
    /// For a pass that no llc has: the one whose place it takes.
    pub(crate) in_place_of: Option<&'static str>,
    /// The form that it takes, and the form that it must leave.
    pub(crate) forms: [Form; 2],
    /// What the generator gives it. `None` for a pass outside the model: what it may assume and do is not
    /// known, so it is not fuzzed, and a result of it that differs may yet be right.
    pub(crate) aim: Option<Aim>,
    /// For an allocator: whether it only chooses registers, and leaves the rest to the rewriter.
    pub(super) is_rewritten: bool,
    /// The pass that must run just before it, in the same llc.
    pub(super) prelude: Option<&'static str>,
    /// For a pass that llc's pipeline lacks: the flag that puts it in the place of this other one.
    pub(crate) selected_by: Option<(&'static str, &'static str)>,
    /// Options without which it does nothing, or next to nothing. Campaigns add them.
    pub(crate) needs: &'static [&'static str],
    /// What `-run-pass` must name before it, for it to work as it does in the pipeline.
    pub(super) analyses: &'static [Analysis],
    /// Options that switch on more of it.
    pub(crate) switches: &'static [&'static str],
    /// Options that take it along other paths, each with one setting or two to choose from.
    pub(crate) knobs: &'static [&'static [&'static str]],
    /// The run of it in llc's pipeline, counted from 0, that acts as if it had this flag.
    pub(crate) instance_flag: Option<(usize, &'static str)>,
    /// Whether one proof seldom covers both it and the passes before it.
    pub(crate) starts_span: bool,
    /// Whether it rewrites or reorders opaque instructions by what they mean, so that made-up values show nothing.
    pub(crate) knows_opaque: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Analysis {
    /// `livevars`, once in a chain. It is fatal to llc on a function that isn't in SSA form.
    LiveVariables,
    /// `machine-loops`
    Loops,
    /// `liveintervals`, where lanes are tracked. The verifier then checks the input's lanes, before
    /// the pass can be blamed for them.
    LaneIntervals,
    /// `liveintervals` in the place of `livevars`, where llc's flags ask for them early.
    EarlyIntervals,
    /// Until LLVM 19, a pass that only serves to leave SSA form. llc takes a function without virtual
    /// registers to be in that, and would run the pass as it does before allocation.
    OutOfSsa,
}

impl PassKind {
    /// In the order of LLVM's pipeline.
    pub const ALL: &[Self] = &[
        Self::Peephole,
        Self::PhiElimination,
        Self::StrongPhiElimination,
        Self::TwoAddress,
        Self::Coalescer,
        Self::MachineCp,
    ];

    /// What `--pass` calls it.
    pub fn name(self) -> &'static str {
        self.info().name
    }

    pub(crate) fn info(self) -> PassRef {
        static OTHER: PassInfo = PassInfo::new("other", [Form::Any; 2]);
        PASSES.iter().find(|pass| pass.kind == self && self != Self::Other).unwrap_or(&OTHER)
    }
}

impl PassInfo {
    /// Whether llc's pipeline sets kill flags between the pass before it and itself.
    pub(super) fn needs_live_variables_first(&self) -> bool {
        self.analyses.first() == Some(&Analysis::LiveVariables)
    }

    /// Whether it relies on what an earlier pass has found out.
    pub(crate) fn has_prelude(&self) -> bool {
        self.prelude.is_some()
    }

    /// A pass that works on copies, and that needs nothing.
    pub(super) const fn new(name: &'static str, forms: [Form; 2]) -> Self {
        Self::aimed(name, forms, Aim::Copies)
    }

    pub(super) const fn outside_model(name: &'static str) -> Self {
        Self { aim: None, ..Self::new(name, [Form::Any; 2]) }
    }

    pub(super) const fn aimed(name: &'static str, forms: [Form; 2], aim: Aim) -> Self {
        Self {
            aim: Some(aim),
            is_rewritten: false,
            prelude: None,
            selected_by: None,
            needs: &[],
            name,
            former_name: None,
            aliases: &[],
            kind: PassKind::Other,
            in_place_of: None,
            forms,
            analyses: &[],
            switches: &[],
            knobs: &[],
            instance_flag: None,
            starts_span: false,
            knows_opaque: false,
        }
    }

    /// By any of its names. One that the table lacks gets a row outside the model, and llc decides
    /// whether there is such a pass.
    pub(crate) fn named(name: &str) -> Result<PassRef, String> {
        static OTHERS: Mutex<Vec<PassRef>> = Mutex::new(Vec::new());
        let has_name = |pass: &PassRef| {
            let former = pass.former_name.map(|(former, _)| former);
            pass.name == name || former == Some(name) || pass.aliases.contains(&name)
        };
        if let Some(pass) = PASSES.iter().find(has_name) {
            return Ok(pass);
        }
        let is_word = name.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c));
        // These write files or start viewers, and a case from anywhere may name one.
        let only_shows = ["dot-", "view-"].iter().any(|start| name.starts_with(start));
        if !is_word || only_shows || !name.starts_with(|c: char| c.is_ascii_alphabetic()) {
            return Err(unknown_pass(name));
        } else if name == REWRITER {
            return Err(format!(
                "{REWRITER} only runs after an allocator, and is a part of greedy and regallocbasic"
            ));
        }
        let mut others = OTHERS.lock().expect("nothing panics with the lock held");
        Ok(others.iter().copied().find(has_name).unwrap_or_else(|| {
            let row = &*Box::leak(Box::new(Self::outside_model(String::from(name).leak())));
            others.push(row);
            row
        }))
    }

    pub(crate) fn is_modelled(&self) -> bool {
        self.aim.is_some()
    }

    /// The last of llc's passes that it stands for.
    pub(crate) fn last_llc_name(&self, version: u32) -> &'static str {
        if self.is_rewritten { REWRITER } else { self.llc_name(version) }
    }

    /// What llc `version` calls it, or the pass whose place it takes.
    pub(crate) fn llc_name(&self, version: u32) -> &'static str {
        match self.former_name {
            Some((former, last)) if version <= last => former,
            _ => self.in_place_of.unwrap_or(self.name),
        }
    }

    pub(crate) fn builtin(&self) -> Option<&'static BuiltinPass> {
        BuiltinPass::named(self.name)
    }
}

pub(super) fn unknown_pass(name: &str) -> String {
    format!("unknown pass `{name}`: `copyproof passes` lists them")
}

impl fmt::Debug for PassInfo {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.name)
    }
}

impl Chain {
    pub(crate) fn of(rows: &[PassRef]) -> Self {
        Self { rows: rows.into(), kinds: rows.iter().map(|pass| pass.kind).collect() }
    }

    /// Its passes, in order.
    pub fn passes(&self) -> &[PassKind] {
        &self.kinds
    }

    /// Their names.
    pub fn names(&self) -> impl Iterator<Item = &'static str> {
        self.rows.iter().map(|pass| pass.name)
    }

    /// Whether it is `pipeline`, which stands for all that llc runs after instruction selection.
    pub fn is_pipeline(&self) -> bool {
        self.rows == [&PIPELINE]
    }

    pub(crate) fn rows(&self) -> &[PassRef] {
        &self.rows
    }

    pub(crate) fn input_form(&self) -> Form {
        self.rows[0].forms[0]
    }

    /// The same, after the pass that its first needs to follow, if there is one.
    pub(crate) fn with_prelude(&self) -> Self {
        let prelude = PASSES.iter().find(|pass| Some(pass.name) == self.rows[0].prelude);
        Self::of(&prelude.into_iter().chain(self.rows.iter().copied()).collect::<Vec<_>>())
    }

    /// Two neighbours of which the first needn't leave the form that the second takes.
    pub(crate) fn misfit(&self) -> Option<[PassRef; 2]> {
        let mut neighbours = self.rows.windows(2).map(|pair| [pair[0], pair[1]]);
        neighbours.find(|[first, second]| first.forms[1] != second.forms[0])
    }
}

impl From<PassKind> for Chain {
    fn from(pass: PassKind) -> Self {
        Self::of(&[pass.info()])
    }
}

impl FromStr for Chain {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        if text.trim() == PIPELINE.name {
            return Ok(Self::of(&[&PIPELINE]));
        }
        let mut rows: Vec<PassRef> = Vec::new();
        for name in text.split(',').map(str::trim) {
            if name != REWRITER || !rows.last().is_some_and(|last| last.is_rewritten) {
                rows.push(PassInfo::named(name)?);
            }
        }
        Ok(Self::of(&rows))
    }
}

impl fmt::Display for Chain {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.names().collect::<Vec<_>>().join(","))
    }
}
