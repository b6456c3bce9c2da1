// Prints what an installed LLVM, 13 or later, knows of AArch64's opcodes and registers: one fact on
// each line. merge.py adds them to llvm.txt, whose format mir/src/tables.rs describes.

#include "llvm/ADT/StringExtras.h"
#include "llvm/CodeGen/TargetRegisterInfo.h"
#include "llvm/CodeGen/TargetSubtargetInfo.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/IR/Module.h"
#include "llvm/MC/MCInstrInfo.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/Support/raw_ostream.h"
#include "llvm/Target/TargetMachine.h"
#if LLVM_VERSION_MAJOR >= 14
#include "llvm/MC/TargetRegistry.h"
#else
#include "llvm/Support/TargetRegistry.h"
#endif

using namespace llvm;

#if LLVM_VERSION_MAJOR >= 16
static ArrayRef<MCPhysReg> implicitDefs(const MCInstrDesc &opcode) { return opcode.implicit_defs(); }
static ArrayRef<MCPhysReg> implicitUses(const MCInstrDesc &opcode) { return opcode.implicit_uses(); }
#else
static ArrayRef<MCPhysReg> implicitDefs(const MCInstrDesc &opcode) {
  return {opcode.getImplicitDefs(), opcode.getNumImplicitDefs()};
}
static ArrayRef<MCPhysReg> implicitUses(const MCInstrDesc &opcode) {
  return {opcode.getImplicitUses(), opcode.getNumImplicitUses()};
}
#endif

static std::string registerName(const TargetRegisterInfo &registers, unsigned reg) {
  return StringRef(registers.getName(reg)).lower();
}

static std::string properties(const MCInstrDesc &opcode) {
  const std::pair<bool, const char *> all[] = {
      {opcode.mayLoad(), "load"},
      {opcode.mayStore(), "store"},
      {opcode.hasUnmodeledSideEffects(), "effects"},
      {opcode.mayRaiseFPException(), "raises"},
      {opcode.isCommutable(), "commutes"},
      {opcode.isVariadic(), "variadic"},
      {opcode.isCall(), "call"},
      {opcode.isReturn(), "return"},
      {opcode.isIndirectBranch(), "indirect"},
      {opcode.isTerminator(), "terminator"},
      {opcode.isPseudo(), "pseudo"},
  };
  std::string text;
  for (const auto &property : all)
    if (property.first)
      text += std::string(" ") + property.second;
  return text;
}

static std::string signature(const MCInstrDesc &opcode, const TargetRegisterInfo &registers) {
  std::string text = properties(opcode) + " |";
  unsigned index = 0;
  for (const MCOperandInfo &operand : opcode.operands()) {
    text += index < opcode.getNumDefs() ? " =" : " ";
    bool hasClass = operand.RegClass >= 0 && unsigned(operand.RegClass) < registers.getNumRegClasses();
#if LLVM_VERSION_MAJOR < 22
    hasClass &= !operand.isLookupPtrRegClass();
#endif
    text += hasClass ? StringRef(registers.getRegClassName(registers.getRegClass(operand.RegClass))).lower() : "_";
    if (opcode.getOperandConstraint(index, MCOI::EARLY_CLOBBER) >= 0)
      text += "!";
    int def = opcode.getOperandConstraint(index++, MCOI::TIED_TO);
    if (def >= 0)
      text += "~" + std::to_string(def);
  }
  text += " |";
  for (unsigned reg : implicitDefs(opcode))
    text += " =" + registerName(registers, reg);
  for (unsigned reg : implicitUses(opcode))
    text += " " + registerName(registers, reg);
  return text;
}

static void printMask(StringRef name, const uint32_t *mask, const TargetRegisterInfo &registers) {
  // Tuples add nothing to their members, nor parts to a whole.
  auto isListed = [&](unsigned reg) {
    return (mask[reg / 32] >> reg % 32 & 1) && !StringRef(registers.getName(reg)).contains('_');
  };
  outs() << "mask " << name.lower();
  for (unsigned reg = 1; reg < registers.getNumRegs(); ++reg)
    if (isListed(reg) && none_of(registers.superregs(reg), isListed))
      outs() << " " << registerName(registers, reg);
  outs() << "\n";
}

int main() {
  LLVMInitializeAArch64TargetInfo();
  LLVMInitializeAArch64Target();
  LLVMInitializeAArch64TargetMC();
#if LLVM_VERSION_MAJOR >= 21
  Triple triple("aarch64-linux-gnu");
#else
  std::string triple("aarch64-linux-gnu");
#endif
  std::string error;
  const Target *target = TargetRegistry::lookupTarget(triple, error);
  if (!target) {
    errs() << error << "\n";
    return 1;
  }
  std::unique_ptr<TargetMachine> machine(target->createTargetMachine(triple, "", "", {}, {}));
  LLVMContext context;
  Module module("", context);
  Function *function = Function::Create(FunctionType::get(Type::getVoidTy(context), false),
                                        Function::ExternalLinkage, "f", module);
  const TargetRegisterInfo &registers = *machine->getSubtargetImpl(*function)->getRegisterInfo();
  const MCInstrInfo &opcodes = *machine->getMCInstrInfo();

  outs() << LLVM_VERSION_MAJOR << "\n";
  for (unsigned id = 0; id < registers.getNumRegClasses(); ++id) {
    const TargetRegisterClass *members = registers.getRegClass(id);
    outs() << "class " << registers.getRegClassName(members);
    for (unsigned reg : *members)
      outs() << " " << registerName(registers, reg);
    outs() << "\n";
  }
  for (size_t index = 0; index < registers.getRegMasks().size(); ++index)
    printMask(registers.getRegMaskNames()[index], registers.getRegMasks()[index], registers);
  for (unsigned index = 1; index < registers.getNumSubRegIndices(); ++index)
    outs() << "index " << registers.getSubRegIndexName(index) << "\n";
  for (unsigned reg = 1; reg < registers.getNumRegs(); ++reg)
    outs() << "register " << registerName(registers, reg) << "\n";
  for (unsigned number = 0; number < opcodes.getNumOpcodes(); ++number)
    if (!opcodes.get(number).isPreISelOpcode())
      outs() << "opcode " << opcodes.getName(number) << signature(opcodes.get(number), registers) << "\n";
}
