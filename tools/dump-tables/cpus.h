// The CPUs, and the private parts of LLVM that describe them.

#pragma once

#include "yaml.h"
#include "llvm/CodeGen/TargetInstrInfo.h"
#include "llvm/CodeGen/TargetRegisterInfo.h"
#include "llvm/CodeGen/TargetSubtargetInfo.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Target/TargetMachine.h"
#include <map>
#include <ostream>
#include <set>

// The AMDGPU headers are not installed, but the static libraries hold these symbols.
namespace llvm {
namespace AMDGPU {
enum class OpName : uint8_t {};
OpName getOperandIdxName(uint16_t, int16_t);
int getVOPe32(uint16_t);
int getCommuteRev(uint16_t);
int getCommuteOrig(uint16_t);
int getMFMAEarlyClobberOp(uint16_t);
int getFlatScratchInstSSfromSV(uint16_t);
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
  return *TargetRegistry::lookupTarget(AmdHsa, error);
}

struct Cpu {
  string name;
  std::unique_ptr<TargetMachine> machine;
  const TargetSubtargetInfo *subtarget;
  // Made-up features. CPUs that are alike in one respect share one, named after the first of them.
  string encoding, isa, schedule;

  Cpu(const string &name, const Function &function)
      : name(name), machine(amdgpu().createTargetMachine(AmdHsa, name, "", {}, std::nullopt)),
        subtarget(machine->getSubtargetImpl(function)) {}

  // The opcode of this CPU's family that a pseudo-instruction is encoded as, or -1.
  int realOpcode(unsigned opcode) const {
    return reinterpret_cast<const SIInstrInfo *>(subtarget->getInstrInfo())->pseudoToMCOpcode(opcode);
  }
};

void writeCpus(std::ostream &out, const std::vector<Cpu> &cpus) {
  Words all;
  for (const SubtargetFeatureKV &feature : cpus[0].subtarget->getAllProcessorFeatures())
    all.push_back(feature.Key);
  out << Header << "features: " << list(all, "  ") << "\ncpus:\n";
  for (const Cpu &cpu : cpus) {
    Words features = {cpu.encoding, cpu.isa, cpu.schedule};
    for (const SubtargetFeatureKV &feature : cpu.subtarget->getEnabledProcessorFeatures())
      features.push_back(feature.Key);
    out << "  - name: " << cpu.name << "\n    features: " << list(features, "      ") << "\n";
  }
}
