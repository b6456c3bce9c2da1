//! Seeded faults: known bugs, for measuring whether the fuzzer and the oracles find them.

/// Declares [`Fault`] from one table. A description is also its variant's documentation.
macro_rules! faults {
    ($($pass:literal { $($variant:ident = $name:literal: $description:literal,)* })*) => {
        /// One safety condition that a pass can be told to drop.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Fault {
            $($(#[doc = $description] $variant,)*)*
        }

        const ENTRIES: &[Entry] = &[$($(
            Entry { fault: Fault::$variant, name: $name, pass: $pass, description: $description },
        )*)*];
    };
}

faults! {
    "machine-cp" {
        IgnoreRegmask = "ignore-regmask":
            "A copy stays available across a call that clobbers its registers.",
        IgnoreSourceClobber = "ignore-source-clobber":
            "A copy stays available after its source is overwritten.",
        IgnoreCopyWidth = "ignore-copy-width":
            "A wide copy is erased as a repeat of a narrower one.",
        IgnoreUndefSource = "ignore-undef-source":
            "A copy from an undef source counts as making its two registers equal.",
        IgnoreZeroingMove = "ignore-zeroing-move":
            "A W move counts as a plain copy, so its zeroing of the upper half can be lost.",
        IgnoreRegisterClass = "ignore-register-class":
            "An operand is renamed to a register outside its class.",
        IgnoreTie = "ignore-tie":
            "One of two tied operands is renamed without the other.",
        IgnoreEarlyClobber = "ignore-early-clobber":
            "Renaming makes an input overlap an early-clobber def.",
        IgnoreLiveOuts = "ignore-live-outs":
            "A register that only a successor reads counts as dead.",
        IgnoreHalfPreserved = "ignore-half-preserved":
            "A register counts as dead before a call that preserves its low half.",
        KeepStaleFlags = "keep-stale-flags":
            "A killed or dead flag stays although the value now lives longer.",
        BackwardIgnoreMemberRead = "backward-ignore-member-read":
            "A def is retargeted although a part of its old register is still read.",
        BackwardIgnoreDestinationRead = "backward-ignore-destination-read":
            "A def is retargeted to a register whose old value is still read.",
        SpillIgnoreBorrower = "spill-ignore-borrower":
            "A spill is folded away although other code borrows the register that it saved.",
        SpillIgnoreWiderDef = "spill-ignore-wider-def":
            "A write to a wider register is not seen as overwriting a slot of a spill chain.",
    }

    "register-coalescer" {
        JoinIgnoreDeadDef = "join-ignore-dead-def":
            "A def that nothing reads may overwrite a live value of the other register.",
        JoinIgnoreEarlyClobber = "join-ignore-early-clobber":
            "An early-clobber def is joined with one of its instruction's inputs.",
        JoinIgnoreValue = "join-ignore-value":
            "A copy into a live lane is erased although it brings another value.",
        JoinIgnoreCopyWidth = "join-ignore-copy-width":
            "A narrow copy of a value counts as all of that value.",
        JoinIgnoreDefinedLanes = "join-ignore-defined-lanes":
            "One undefined lane in a copy hides the conflicts of the other lanes.",
        JoinIgnoreClass = "join-ignore-class":
            "A joined register keeps the class of one side only.",
        JoinKeepUndefFlag = "join-keep-undef-flag":
            "A partial def keeps its undef flag after a join, and so discards a live lane.",
        JoinOmitUndefFlag = "join-omit-undef-flag":
            "A def that becomes partial gets no undef flag, and so reads a register with no def.",
        JoinKeepKillFlags = "join-keep-kill-flags":
            "A killed or dead flag stays on a register that now lives longer.",
        DropLiveImplicitDef = "drop-live-implicit-def":
            "An IMPLICIT_DEF goes although it is the only def on some path to a read.",
        EraseLivePhysicalDef = "erase-live-physical-def":
            "An instruction with a dead virtual result goes although its physical result is read.",
        InflateIgnoreUses = "inflate-ignore-uses":
            "A class is widened beyond what the instructions that read it accept.",
        ReservedIgnoreClobber = "reserved-ignore-clobber":
            "A copy of a reserved register is replaced by it although it changes meanwhile.",
        ReservedIgnoreObserver = "reserved-ignore-observer":
            "A def writes straight to a reserved register whose old value is still observed.",
        ReservedIgnorePostIndex = "reserved-ignore-post-index":
            "The zero register replaces a post-index amount, where it means the size of the access.",
        AdjustIgnoreOverwrite = "adjust-ignore-overwrite":
            "A copy back goes although its destination was given another value meanwhile.",
        HoistIgnoreLiveDestination = "hoist-ignore-live-destination":
            "A copy moves to a predecessor although its destination is in use before it.",
        CommuteIgnoreLiveOperand = "commute-ignore-live-operand":
            "A def is commuted onto an operand whose register is still in use.",
        RematIgnoreOperandChange = "remat-ignore-operand-change":
            "A def is repeated where one of its operands holds another value.",
        RematIgnoreOtherLanes = "remat-ignore-other-lanes":
            "A copy of several live lanes is replaced by the def of one.",
        RematClobberNeighbours = "remat-clobber-neighbours":
            "A def repeated into a physical register also defines the rest of its old tuple.",
    }

    "phi-node-elimination" {
    }

    "strong-phi-elimination" {
    }

    "twoaddressinstruction" {
    }

    "peephole-opt" {
    }
}

struct Entry {
    fault: Fault,
    name: &'static str,
    pass: &'static str,
    description: &'static str,
}

impl Fault {
    pub fn all() -> impl Iterator<Item = Fault> {
        ENTRIES.iter().map(|entry| entry.fault)
    }

    pub fn from_name(name: &str) -> Option<Fault> {
        Self::all().find(|fault| fault.name() == name)
    }

    /// Its name on the command line.
    pub fn name(self) -> &'static str {
        self.entry().name
    }

    /// LLVM's name for the pass that it is seeded in.
    pub fn pass(self) -> &'static str {
        self.entry().pass
    }

    /// What goes wrong, in one sentence.
    pub fn description(self) -> &'static str {
        self.entry().description
    }

    fn entry(self) -> &'static Entry {
        &ENTRIES[self as usize]
    }
}
