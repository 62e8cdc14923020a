// Keeps a linker from generating the code of `mirfold cc`'s bitcode without the plug-in, unnoticed.
//
// The bitcode asks for a library that does not exist, and whose name says what to do. lld reports that, unless
// `mirfold cc` tells it to ignore such requests.

#pragma once

#include "settings.h"
#include "llvm/IR/Module.h"
#include "llvm/Passes/PassBuilder.h"

namespace mirfold {

struct BitcodeMark : PassInfoMixin<BitcodeMark> {
  static bool isRequired() { return true; }

  PreservedAnalyses run(Module &module, ModuleAnalysisManager &) {
    if (module.getTargetTriple().isAMDGCN() && Settings::get().marksBitcode) {
      LLVMContext &context = module.getContext();
      MDString *name =
          MDString::get(context, "this was compiled through mirfold cc, so link it through mirfold cc too");
      module.getOrInsertNamedMetadata("llvm.dependent-libraries")->addOperand(MDNode::get(context, name));
    }
    return PreservedAnalyses::all();
  }

  static void addTo(PassBuilder &builder) {
    builder.registerPipelineStartEPCallback([](ModulePassManager &passes, auto) { passes.addPass(BitcodeMark()); });
  }
};

} // namespace mirfold
