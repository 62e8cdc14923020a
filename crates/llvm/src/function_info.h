// Reads the float mode and the scratch resource of a function, and whether it is an entry point.
//
// They are in SIMachineFunctionInfo, whose header LLVM does not install. The one way to them is the mapping that
// writes `machineFunctionInfo:`, so this takes the writer's place and picks those keys out.

#pragma once

#include "versions.h"
#include "llvm/CodeGen/MIRYamlMapping.h"
#include "llvm/CodeGen/MachineFunction.h"
#include "llvm/Target/TargetMachine.h"

namespace mirfold {

using namespace llvm;

class FunctionInfo : yaml::Output {
public:
  // Without its `$`.
  std::string scratchResource;
  // The settings of the float mode that are off.
  SmallVector<std::string, 6> turnedOff;
  bool isEntryPoint = false;

  explicit FunctionInfo(const MachineFunction &function) : yaml::Output(nulls()) {
    std::unique_ptr<yaml::MachineFunctionInfo> info(function.getTarget().convertFuncInfoToYAML(function));
    info->mappingImpl(*this);
  }

private:
  bool preflightKey(YamlKey name, bool, bool, bool &useDefault, void *&) override {
    StringRef key = name;
    useDefault = false;
    bool isWanted = !keys.empty() || key == "mode" || key == "scratchRSrcReg" || key == "isEntryFunction";
    if (isWanted)
      keys.push_back(key);
    return isWanted;
  }

  void scalarString(StringRef &value, yaml::QuotingType) override {
    if (keys.front() == "isEntryFunction")
      isEntryPoint = value == "true";
    else if (keys.front() == "scratchRSrcReg")
      scratchResource = value.ltrim('$').str();
    else if (value == "false")
      turnedOff.push_back(keys.back().str());
  }

  void postflightKey(void *) override { keys.pop_back(); }
  void beginMapping() override {}
  void endMapping() override {}

  SmallVector<StringRef, 2> keys;
};

} // namespace mirfold
