// The parts of LLVM that are private, or that differ between its versions.
// A fork may lie between two releases, so each difference is detected, and not read off the version's number.

#pragma once

#include "yaml.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/CodeGen/MachineFunction.h"
#include "llvm/CodeGen/MachineModuleInfo.h"
#include "llvm/CodeGen/MachineRegisterInfo.h"
#include "llvm/CodeGen/TargetInstrInfo.h"
#include "llvm/CodeGen/TargetRegisterInfo.h"
#include "llvm/CodeGen/TargetSubtargetInfo.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Target/TargetMachine.h"

// The AMDGPU headers are not installed, but the static libraries hold these symbols.
// dump-tables.sh reads the types of their parameters from there.
namespace llvm {
namespace AMDGPU {
enum class OpName : uint8_t {};
int16_t getNamedOperandIdx(OPCODE_TYPE, OPERAND_NAME_TYPE);
int getVOPe32(OPCODE_TYPE);
int getCommuteRev(OPCODE_TYPE);
int getCommuteOrig(OPCODE_TYPE);
int getMFMAEarlyClobberOp(OPCODE_TYPE);
int getFlatScratchInstSSfromSV(OPCODE_TYPE);
} // namespace AMDGPU
class SIInstrInfo {
public:
  int pseudoToMCOpcode(int) const;
};
} // namespace llvm

using namespace llvm;

const Triple AmdHsa("amdgcn-amd-amdhsa");

const Target &amdgpu() {
  string error;
  Triple triple = AmdHsa;
  return *TargetRegistry::lookupTarget("", triple, error);
}

TargetMachine *createMachine(const auto &target, StringRef cpu, StringRef features) {
  if constexpr (requires { target.createTargetMachine(AmdHsa, cpu, features, {}, std::nullopt); })
    return target.createTargetMachine(AmdHsa, cpu, features, {}, std::nullopt);
  else
    return target.createTargetMachine(AmdHsa.str(), cpu, features, {}, std::nullopt);
}

MCSubtargetInfo *createSubtarget(const auto &target, StringRef cpu, StringRef features) {
  if constexpr (requires { target.createMCSubtargetInfo(AmdHsa, cpu, features); })
    return target.createMCSubtargetInfo(AmdHsa, cpu, features);
  else
    return target.createMCSubtargetInfo(AmdHsa.str(), cpu, features);
}

// Gives the class that the verifier wants of an operand on one CPU.
class OperandClasses {
  // MachineModuleInfo takes a subclass of TargetMachine where LLVM has one.
  struct AnyMachine {
    const TargetMachine *machine;
    template <std::derived_from<TargetMachine> Machine> operator const Machine *() const {
      return static_cast<const Machine *>(machine);
    }
  };

  MachineModuleInfo module;
  MachineFunction &function;

  int find(const auto &info, const MCInstrDesc &desc, unsigned index) const {
    const TargetSubtargetInfo &subtarget = function.getSubtarget();
    if constexpr (requires { info.getOpRegClassID(desc.operands()[index]); }) {
      return info.getOpRegClassID(desc.operands()[index]);
    } else {
      if (desc.operands()[index].RegClass < 0)
        return -1;
      return info.getRegClass(desc, index, subtarget.getRegisterInfo(), function)->getID();
    }
  }

public:
  OperandClasses(const TargetMachine &machine, Function &empty)
      : module(AnyMachine{&machine}), function(module.getOrCreateMachineFunction(empty)) {
    // Before this, memory opcodes take no accumulators.
    function.getRegInfo().freezeReservedRegs();
  }

  // The class's number, or -1.
  int of(const MCInstrDesc &desc, unsigned index) const {
    return find(*function.getSubtarget().getInstrInfo(), desc, index);
  }
};
