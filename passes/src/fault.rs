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
    }

    "phi-node-elimination" {
    }

    "strong-phi-elimination" {
    }

    "twoaddressinstruction" {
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
