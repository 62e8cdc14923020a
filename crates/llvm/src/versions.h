// What differs between the versions of LLVM that the plug-in can be built for.

#pragma once

#include "llvm/CodeGen/MachineFunction.h"
#include "llvm/CodeGen/TargetInstrInfo.h"
#include "llvm/CodeGen/TargetSubtargetInfo.h"
#include "llvm/Config/llvm-config.h"

#if LLVM_VERSION_MAJOR >= 22
#include "llvm/Plugins/PassPlugin.h"
#else
#include "llvm/Passes/PassPlugin.h"
#endif

namespace mirfold {

using namespace llvm;

#if LLVM_VERSION_MAJOR >= 22

using YamlKey = StringRef;
constexpr size_t PluginInfoWords = 5;

inline const TargetRegisterClass *operandClass(const MachineFunction &function, const MCInstrDesc &description,
                                               unsigned position) {
  return function.getSubtarget().getInstrInfo()->getRegClass(description, position);
}

#else

using YamlKey = const char *;
constexpr size_t PluginInfoWords = 4;

inline const TargetRegisterClass *operandClass(const MachineFunction &function, const MCInstrDesc &description,
                                               unsigned position) {
  const TargetSubtargetInfo &subtarget = function.getSubtarget();
  return subtarget.getInstrInfo()->getRegClass(description, position, subtarget.getRegisterInfo(), function);
}

#endif

} // namespace mirfold
