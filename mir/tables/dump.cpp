// Prints what an installed LLVM knows of AArch64's opcodes, register classes and register masks.
// mir/src/tables.rs reads the output, and describes its format.

#include "llvm/CodeGen/TargetRegisterInfo.h"
#include "llvm/CodeGen/TargetSubtargetInfo.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/IR/Module.h"
#include "llvm/MC/MCInstrInfo.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/Support/raw_ostream.h"
#include "llvm/Target/TargetMachine.h"

#include <map>
#include <set>

using namespace llvm;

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
  };
  std::string text;
  for (auto [holds, name] : all)
    if (holds)
      text += std::string(" ") + name;
  return text;
}

static std::string signature(const MCInstrDesc &opcode, const TargetRegisterInfo &registers,
                             std::set<unsigned> &classes) {
  std::string text = "opcodes" + properties(opcode) + " |";
  for (unsigned index = 0; index < opcode.getNumOperands(); ++index) {
    int id = opcode.operands()[index].RegClass;
    text += index < opcode.getNumDefs() ? " =" : " ";
    if (id >= 0 && unsigned(id) < registers.getNumRegClasses()) {
      classes.insert(id);
      text += StringRef(registers.getRegClassName(registers.getRegClass(id))).lower();
    } else {
      text += "_";
    }
    if (int def = opcode.getOperandConstraint(index, MCOI::TIED_TO); def >= 0)
      text += "~" + std::to_string(def);
  }
  text += " |";
  for (unsigned reg : opcode.implicit_defs())
    text += " =" + registerName(registers, reg);
  for (unsigned reg : opcode.implicit_uses())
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
  Triple triple("aarch64-linux-gnu");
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

  std::set<unsigned> classes;
  std::map<std::string, std::set<std::string>> bySignature;
  for (unsigned number = 0; number < opcodes.getNumOpcodes(); ++number)
    if (!opcodes.get(number).isPreISelOpcode())
      bySignature[signature(opcodes.get(number), registers, classes)].insert(
          opcodes.getName(number).str());

  outs() << "# Written by mir/tables/regenerate from LLVM " LLVM_VERSION_STRING ".\n";
  for (const TargetRegisterClass *members : registers.regclasses()) {
    std::string name = StringRef(registers.getRegClassName(members)).lower();
    // The names of the classes that TableGen makes up say what is in them.
    if (!classes.count(members->getID()) &&
        (StringRef(name).contains("_with_") || StringRef(name).contains("_and_")))
      continue;
    outs() << "class " << name;
    for (unsigned reg : *members)
      outs() << " " << registerName(registers, reg);
    outs() << "\n";
  }
  for (auto [name, mask] : zip(registers.getRegMaskNames(), registers.getRegMasks()))
    printMask(name, mask, registers);
  for (const auto &[line, names] : bySignature) {
    outs() << line;
    size_t width = 100;
    for (const std::string &name : names) {
      if ((width += name.size() + 1) > 100) {
        outs() << "\n";
        width = name.size() + 1;
      }
      outs() << " " << name;
    }
    outs() << "\n";
  }
}
