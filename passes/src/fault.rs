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
        HoistIgnoreLackingPath = "hoist-ignore-lacking-path":
            "A copy that is redundant on some paths into its block goes from all of them.",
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
        PhiSkipCarrier = "phi-skip-carrier":
            "Predecessors write a PHI's result itself, although its old value may still be read.",
        PhiShareUnequal = "phi-share-unequal":
            "Two PHIs share their copies although they agree on only one edge.",
        PhiSkipImplicitDef = "phi-skip-implicit-def":
            "An undefined input leaves a path on which the PHI's register has no def.",
        PhiEraseReadImplicitDef = "phi-erase-read-implicit-def":
            "An IMPLICIT_DEF goes with the PHI that read it, although it has other readers.",
        SplitDropLiveIns = "split-drop-live-ins":
            "The block on a split edge lacks the live-ins of its successor.",
        SplitIgnoreFallthrough = "split-ignore-fallthrough":
            "The block on a split edge is put where another edge falls through.",
    }

    "strong-phi-elimination" {
        StrongIgnoreLaterRead = "strong-ignore-later-read":
            "A register is merged with one that is defined before its last read in a block.",
        StrongIgnoreLiveOut = "strong-ignore-live-out":
            "A register is merged with one that is defined in a block that it outlives.",
        StrongIgnoreEarlyClobber = "strong-ignore-early-clobber":
            "An early-clobber def is merged with an input of its instruction.",
        StrongIgnoreRegisterClass = "strong-ignore-register-class":
            "A merged register keeps a register class that not all its operands allow.",
        StrongLoseCopy = "strong-lose-copy":
            "A copy for a critical edge overwrites a value that another successor needs.",
        StrongIgnoreBranchRead = "strong-ignore-branch-read":
            "A copy for a PHI overwrites the register that the branch after it tests.",
        StrongIgnoreRivalPhi = "strong-ignore-rival-phi":
            "PHIs in two successors of a block take different values through one register.",
        StrongIgnoreSwap = "strong-ignore-swap":
            "The copies for an edge run in any order, although one overwrites another's source.",
    }

    "twoaddressinstruction" {
        TwoAddressKeepKill = "two-address-keep-kill":
            "A copy keeps the killed flag of an operand, although the register is read again.",
        TwoAddressIgnoreEarlyClobber = "two-address-ignore-early-clobber":
            "Another read of a tied input is renamed to an early-clobber result.",
        TwoAddressSkipUndefFlag = "two-address-skip-undef-flag":
            "The first piece of a tuple is written as if the tuple already had a value.",
        TwoAddressDiscardPieces = "two-address-discard-pieces":
            "Every piece of a tuple is written with undef, which discards the earlier ones.",
        CommuteKeepOpcode = "commute-keep-opcode":
            "The inputs of a bitwise select trade places, but its opcode stays.",
        RescheduleIgnoreReader = "reschedule-ignore-reader":
            "An instruction moves below a read of its result.",
        RescheduleIgnoreFlags = "reschedule-ignore-flags":
            "An instruction moves although it reads or writes the flags or a physical register.",
        RescheduleIgnoreMemory = "reschedule-ignore-memory":
            "A load or a store moves across other accesses to memory.",
    }

    "peephole-opt" {
        TrackThroughTruncation = "track-through-truncation":
            "A wide value is followed through a copy or move of its low bits alone.",
        TrackDropSubregister = "track-drop-subregister":
            "A source's sub-register index is dropped, so the wrong member of a tuple is followed.",
        TrackPastInsert = "track-past-insert":
            "Lanes that an INSERT_SUBREG replaces are followed into its base.",
        TrackPhysicalSource = "track-physical-source":
            "A physical register becomes a source although it may have been overwritten.",
        TrackLoseZeros = "track-lose-zeros":
            "A real move is bypassed although the upper bits that it zeroes are exposed later.",
        TrackDirectExposureOnly = "track-direct-exposure-only":
            "Upper bits count as hidden when a copy or PHI passes them on before they are exposed.",
        TrackFirstPhiInput = "track-first-phi-input":
            "A PHI with several inputs is taken for a copy of the first.",
        FoldIgnoreSubregister = "fold-ignore-subregister":
            "Copies of different parts of one register count as repeats.",
        FoldIgnoreClass = "fold-ignore-class":
            "A repeated copy is replaced by one into another register class.",
        FoldAcrossBlocks = "fold-across-blocks":
            "A copy is replaced by one in an earlier block, which need not dominate it.",
        FoldIgnoreReservedWrite = "fold-ignore-reserved-write":
            "A reserved register still counts as equal to its copy after it is written.",
        PeepholeKeepKills = "peephole-keep-kills":
            "A register stays marked as killed although a rewritten copy reads it later.",
    }
}

struct Entry {
    fault: Fault,
    name: &'static str,
    pass: &'static str,
    description: &'static str,
}

impl Fault {
    /// Pass by pass.
    pub fn all() -> impl Iterator<Item = Fault> {
        ENTRIES.iter().map(|entry| entry.fault)
    }

    /// As `copyproof faults` lists it.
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
