//! Which registers matter outside a function, whatever its instructions say.

use std::sync::Arc;

use crate::alias::EmbeddedIr;
use crate::analysis::Footprint;
use crate::platform::{PLATFORM_REGISTER, reserved_by_features, reserved_by_triple};
use crate::{
    Bank, Frame, Function, Instruction, InstructionFlags, Operand, Operation, PhysReg, Processor,
    RegMask, RegOperand, Unit, UnitSet,
};

pub(crate) const BASE_POINTER: Unit = Unit::new(Bank::General, 19);

/// Up to so many bytes of arguments, `$sp` reaches the slot that LLVM keeps for emergencies.
const SMALL_CALL_FRAME: u64 = 255;

/// What the command line adds to a function's own text.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct AbiOptions {
    /// Registers that are reserved besides those that always are.
    pub reserved: UnitSet,
    /// Whether prologues have been inserted. `None` goes by the function.
    pub after_prologue: Option<bool>,
    /// Whether `reserved` comes of a triple that takes the place of the embedded IR's.
    pub overrides_triple: bool,
}

/// What embedded LLVM IR says about a function's registers.
#[derive(Clone, Debug, Default)]
pub struct Declaration {
    /// The module's target triple.
    pub triple: Option<Arc<str>>,
    pub(crate) reserved: UnitSet,
    pub(crate) lacks_neon: bool,
    pub(crate) has_sve: bool,
    pub(crate) metadata: Metadata,
    pub(crate) frame_pointer: Option<FramePointer>,
    pub(crate) convention: Option<Arc<str>>,
    /// Whether there is any IR for the function.
    pub(crate) is_defined: bool,
    /// Its other attributes that change what code it gets, sorted.
    pub(crate) attributes: Arc<[Box<str>]>,
    /// The functions of its module that return twice, each with its `@`.
    pub(crate) returning_twice: Arc<[Box<str>]>,
    /// That of its whole module.
    pub(crate) ir: Option<Arc<EmbeddedIr>>,
}

/// Sums up the numbered metadata nodes of a module.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Metadata {
    pub(crate) count: u32,
    pub(crate) hash: u64,
}

/// When a function's attribute has it keep `$fp`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum FramePointer {
    Never,
    WithCalls,
    /// With calls too. Without any, later versions of LLVM reserve `$fp` and earlier ones allocate it.
    NonLeaf,
    Always,
}

impl FramePointer {
    /// From the value of `"frame-pointer"` or of `framePointerPolicy`.
    pub(crate) fn from_name(name: &str) -> Self {
        match name {
            "none" => Self::Never,
            "non-leaf-no-reserve" => Self::WithCalls,
            "non-leaf" => Self::NonLeaf,
            _ => Self::Always,
        }
    }
}

impl Declaration {
    /// Whether the triple says so.
    pub fn is_big_endian(&self) -> bool {
        self.triple.as_ref().is_some_and(|triple| triple.starts_with("aarch64_be"))
    }

    /// Whether the triple may be one with pointers of 32 bits.
    pub fn has_short_pointers(&self) -> bool {
        self.triple.as_ref().is_some_and(|own| own.contains("_32") || own.contains("ilp32"))
    }

    /// Whether any function of its module has these words among its attributes.
    pub(crate) fn mentions(&self, words: &str) -> bool {
        self.ir.as_ref().is_some_and(|ir| ir.attributes().contains(words))
    }

    pub(crate) fn probes_stack(&self) -> bool {
        self.attributes.iter().any(|own| own.starts_with("\"probe-stack"))
    }

    pub(crate) fn has(&self, attribute: &str) -> bool {
        self.attributes.iter().any(|own| own.trim_matches('"') == attribute)
    }

    /// Whether its body runs in SME's streaming mode.
    pub(crate) fn is_streaming(&self) -> bool {
        self.has("aarch64_pstate_sm_enabled") || self.has("aarch64_pstate_sm_body")
    }

    pub(crate) fn may_stream(&self) -> bool {
        self.is_streaming() || self.has("aarch64_pstate_sm_compatible")
    }

    pub(crate) fn is_kept_by(&self, result: &Self) -> bool {
        let [old, new] = [self, result].map(|own| own.convention.as_deref().unwrap_or("ccc"));
        !self.is_defined
            || !result.is_defined
            || old == new
                && self.attributes == result.attributes
                && result.reserved.contains_all(self.reserved)
                && result.frame_pointer >= self.frame_pointer
    }
}

/// The registers that a function shares with its surroundings.
///
/// Both functions of a pair are judged by the original's: llc fills in frame information as it
/// reads a file, so its output can seem to reserve other registers than its input did.
#[derive(Clone, Debug)]
pub struct Abi {
    /// Always live, and observed at calls and returns.
    pub reserved: UnitSet,
    /// Callee-saved registers that every return observes. Empty before prologue insertion.
    pub restored: Vec<PhysReg>,
    /// Those of them that the function never writes. A call that throws passes them to the catcher.
    pub pristine: UnitSet,
    /// A calling convention that decides what is restored, and that isn't modelled.
    pub(crate) unknown_convention: Option<Arc<str>>,
    /// The reserved registers, other than `$sp`, through which stack objects may be reached.
    pub frame_registers: UnitSet,
    /// Whether call-frame markers move `$sp`.
    pub has_dynamic_frame: bool,
    /// Whether a landing pad gets back only what the standard convention preserves, as on Linux.
    pub unwinds_as_standard: bool,
    /// What the command line says of the processor. [`Self::of`] leaves it to its caller.
    pub processor: Processor,
    /// Whether `$fp` is reserved only because the size of the call frame, or the version of LLVM, is not known.
    pub(crate) is_frame_pointer_provisional: bool,
}

impl AbiOptions {
    /// The options that these llc flags imply.
    pub fn from_llc_args(args: &[String]) -> Self {
        let (mut features, mut reserved, mut overrides_triple) =
            (UnitSet::EMPTY, UnitSet::EMPTY, false);
        for (place, arg) in args.iter().enumerate().filter(|(_, arg)| arg.starts_with('-')) {
            let (flag, next) = (arg.trim_start_matches('-'), args.get(place + 1));
            match flag.split_once('=').unwrap_or((flag, next.map_or("", String::as_str))) {
                ("mattr", list) => features = reserved_by_features(features, list),
                ("mtriple", triple) => {
                    (reserved, overrides_triple) = (reserved | reserved_by_triple(triple), true)
                }
                ("frame-pointer", "all" | "non-leaf" | "reserved") => reserved.insert(Unit::FP),
                _ => {}
            }
        }
        Self { reserved: reserved | features, after_prologue: None, overrides_triple }
    }

    /// Adds what these llc flags imply.
    pub fn add_llc_args(&mut self, args: &[String]) {
        let implied = Self::from_llc_args(args);
        self.reserved |= implied.reserved;
        self.overrides_triple |= implied.overrides_triple;
    }
}

impl Abi {
    /// What `function`, its declaration and `options` come to.
    pub fn of(function: &Function, options: &AbiOptions) -> Self {
        let mut reserved = options.reserved | UnitSet::of(Unit::SP) | UnitSet::of(Unit::ZERO);
        let (declaration, frame) = (&function.declaration, function.frame());
        let triple = declaration.triple.as_deref().filter(|_| !options.overrides_triple);
        reserved |= declaration.reserved | reserved_by_triple(triple.unwrap_or_default());
        // The attribute overrides the flag, but not a system that also takes `$x18`.
        let is_given_up = declaration.frame_pointer == Some(FramePointer::Never)
            && !reserved.contains(PLATFORM_REGISTER);
        let is_asked_for = reserved.contains(Unit::FP) && !is_given_up;
        reserved = reserved - UnitSet::of(Unit::FP);
        let need = frame_pointer_need(function, &frame, is_asked_for);
        if need != Need::None {
            reserved.insert(Unit::FP);
        }
        let after_prologue = options.after_prologue.unwrap_or_else(|| {
            frame.has_callee_saved_info
                || function.instructions().any(|i| i.flags.has(InstructionFlags::FRAME_SETUP))
        });
        let mut frame_registers = reserved & UnitSet::of(Unit::FP);
        let is_allocated = |o: &RegOperand| o.renamable && o.units().contains(BASE_POINTER);
        if frame.has_base_pointer(function)
            && !function.instructions().flat_map(|i| i.regs()).any(is_allocated)
        {
            reserved.insert(BASE_POINTER);
            frame_registers.insert(BASE_POINTER);
        }
        let mut abi = Self {
            reserved,
            restored: Vec::new(),
            pristine: UnitSet::EMPTY,
            unknown_convention: None,
            frame_registers,
            processor: Processor::default(),
            is_frame_pointer_provisional: need == Need::Provisional,
            has_dynamic_frame: frame.is_dynamic(),
            unwinds_as_standard: declaration
                .triple
                .as_ref()
                .is_none_or(|own| own.contains("linux")),
        };
        match after_prologue.then(|| callee_saved(function)) {
            Some(Some(mask)) => {
                let saved = (UnitSet::ALL - mask.destroyed() - reserved).iter();
                let is_whole =
                    |unit: &Unit| unit.bank() == Bank::Vector && mask.kept_bits(unit.upper()) > 0;
                let kept = |unit: Unit| {
                    if is_whole(&unit) { unit.upper() } else { unit }.register(mask.kept_bits(unit))
                };
                abi.restored.extend(saved.map(kept));
                let predicates = Unit::scalable().filter(|unit| unit.bank() == Bank::Flags);
                abi.restored.extend(predicates.map(Unit::whole).filter(|reg| mask.keeps(*reg)));
                // Without embedded IR, only the frame shows an unusual convention.
                let saved = frame.objects.iter().filter_map(|object| object.restores);
                for reg in
                    saved.filter(|reg| !mask.keeps(*reg) && !reg.units().intersects(reserved))
                {
                    abi.restored.retain(|known| known.units() != reg.units());
                    abi.restored.push(reg);
                }
            }
            Some(None) => abi.unknown_convention.clone_from(&declaration.convention),
            None => {}
        }
        if !abi.restored.is_empty() {
            // A call may not keep all that this function must, and then the prologue has saved it.
            let spoils = |instruction: &Instruction| {
                let lost =
                    |reg: &&PhysReg| instruction.mask().is_some_and(|mask| !mask.keeps(**reg));
                let masked =
                    abi.restored.iter().filter(lost).map(|reg| reg.unit(0)).collect::<UnitSet>();
                Footprint::of(instruction).defs | masked
            };
            let written = function.instructions().fold(reserved, |all, own| all | spoils(own));
            abi.pristine = abi.always_live() - written - UnitSet::of(Unit::LR);
        }
        abi
    }

    /// The same as a register allocator sees it, if that differs. By then llc has worked out the size of
    /// the call frame, and may give `$fp` away.
    pub fn for_allocation(&self) -> Option<Self> {
        let free = UnitSet::of(Unit::FP);
        self.is_frame_pointer_provisional.then(|| Self {
            reserved: self.reserved - free,
            frame_registers: self.frame_registers - free,
            is_frame_pointer_provisional: false,
            ..self.clone()
        })
    }

    /// The registers that hold values at a block's entry even if its live-ins omit them.
    pub fn always_live(&self) -> UnitSet {
        self.reserved | self.restored.iter().map(|reg| reg.unit(0)).collect()
    }

    /// The registers that an instruction of this kind observes without naming them.
    pub fn observed_by(&self, operation: Operation) -> UnitSet {
        match operation {
            Operation::Return | Operation::TailCall => self.always_live(),
            Operation::Call => self.reserved | self.pristine,
            _ => UnitSet::EMPTY,
        }
    }
}

/// What the function must preserve for its caller. `None` for a convention that isn't modelled.
pub(crate) fn callee_saved(function: &Function) -> Option<RegMask> {
    if let Some(list) = function.tree("calleeSavedRegisters") {
        let names = list.items().iter().filter_map(|name| name.text()?.strip_prefix('$'));
        return Some(RegMask::keeping("".into(), names.filter_map(PhysReg::from_name)));
    }
    let name = match function.declaration.convention.as_deref() {
        None | Some("ccc" | "fastcc" | "coldcc" | "tailcc" | "swiftcc" | "graalcc") => "aapcs",
        Some("swifterror") => "aapcs_swifterror",
        Some("swifttailcc") => "aapcs_swifttail",
        Some("aarch64_vector_pcs") => "aavpcs",
        Some("aarch64_sve_vector_pcs") => "sve_aapcs",
        Some("preserve_mostcc") => "rt_mostregs",
        Some("preserve_allcc") => "rt_allregs",
        Some("preserve_nonecc") => "noneregs",
        Some("ghccc") => "noregs",
        Some(_) => return None,
    };
    RegMask::from_name(&format!("csr_aarch64_{name}"))
}

#[derive(PartialEq)]
enum Need {
    None,
    Provisional,
    Certain,
}

/// LLVM reserves `$fp` until it knows that the call frame is small, and when it builds a frame.
/// Versions differ in the details, so a function in which it has been allocated has the last word.
fn frame_pointer_need(function: &Function, frame: &Frame, is_asked_for: bool) -> Need {
    let depends_on_version =
        function.declaration.frame_pointer.max(frame.frame_pointer) == Some(FramePointer::NonLeaf);
    let mut set_up = is_asked_for && !depends_on_version;
    for instruction in function.instructions() {
        for operand in instruction.regs().filter(|operand| operand.units().contains(Unit::FP)) {
            if operand.renamable {
                return Need::None;
            }
            set_up |= operand.is_def && instruction.flags.has(InstructionFlags::FRAME_SETUP);
        }
    }
    let is_certain = set_up || demands_frame_pointer(function, frame);
    let is_large = |marker: &Instruction| {
        marker.operation() == Operation::CallFrame
            && marker.operands.first().and_then(Operand::imm) > Some(SMALL_CALL_FRAME as i64)
    };
    match frame.max_call_frame_size {
        _ if is_certain => Need::Certain,
        Some(..=SMALL_CALL_FRAME) if depends_on_version => Need::Provisional,
        Some(..=SMALL_CALL_FRAME) => Need::None,
        None if !function.instructions().any(is_large) => Need::Provisional,
        _ => Need::Certain,
    }
}

/// Whether what `function` declares has llc give it a frame pointer.
pub(crate) fn demands_frame_pointer(function: &Function, frame: &Frame) -> bool {
    let least = if frame.has_calls { FramePointer::WithCalls } else { FramePointer::Always };
    function.declaration.frame_pointer.max(frame.frame_pointer) >= Some(least)
        || frame.is_realigned()
        || frame.is_inspected
        || frame.is_dynamic()
        || function.has_funclets()
}
