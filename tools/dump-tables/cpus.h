// The CPUs.

#pragma once

#include "versions.h"
#include <map>
#include <ostream>
#include <set>

struct Cpu {
  string name;
  std::unique_ptr<TargetMachine> machine;
  const TargetSubtargetInfo *subtarget;
  // Made-up features. CPUs that are alike in one respect share one, named after the first of them.
  string encoding, isa, schedule;

  Cpu(const string &name, const Function &function, const string &features = "")
      : name(name), machine(createMachine(amdgpu(), name, features)), subtarget(machine->getSubtargetImpl(function)) {}

  // The opcode of this CPU's family that a pseudo-instruction is encoded as, or -1.
  int realOpcode(unsigned opcode) const {
    return reinterpret_cast<const SIInstrInfo *>(subtarget->getInstrInfo())->pseudoToMCOpcode(opcode);
  }
};

void writeCpus(std::ostream &out, const std::vector<Cpu> &cpus) {
  Words all;
  for (const SubtargetFeatureKV &feature : cpus[0].subtarget->getAllProcessorFeatures())
    all.push_back(feature.Key);
  out << Header << "llvm_version: " << LLVM_VERSION_MAJOR << "\nfeatures: " << list(all, "  ") << "\ncpus:\n";
  for (const Cpu &cpu : cpus) {
    Words features = {"llvm-" + number(LLVM_VERSION_MAJOR), cpu.encoding, cpu.isa, cpu.schedule};
    for (const SubtargetFeatureKV &feature : cpu.subtarget->getEnabledProcessorFeatures())
      features.push_back(feature.Key);
    out << "  - name: " << cpu.name << "\n    features: " << list(features, "      ") << "\n";
  }
}
