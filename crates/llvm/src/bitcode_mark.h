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
  static constexpr char List[] = "llvm.dependent-libraries";
  static constexpr char Name[] = "this was compiled through mirfold cc, so link it through mirfold cc too";

  static bool isRequired() { return true; }

  PreservedAnalyses run(Module &module, ModuleAnalysisManager &) {
    if (module.getTargetTriple().isAMDGCN() && Settings::get().marksBitcode) {
      LLVMContext &context = module.getContext();
      module.getOrInsertNamedMetadata(List)->addOperand(MDNode::get(context, MDString::get(context, Name)));
    }
    return PreservedAnalyses::all();
  }

  // An object would inherit the mark, though its code has been folded.
  static void removeFrom(Module &module) {
    NamedMDNode *list = module.getNamedMetadata(List);
    if (!list)
      return;
    SmallVector<MDNode *> libraries(list->operands());
    list->clearOperands();
    for (MDNode *library : libraries)
      if (library->getNumOperands() != 1 || !library->getOperand(0).equalsStr(Name))
        list->addOperand(library);
    if (list->getNumOperands() == 0)
      list->eraseFromParent();
  }

  static void addTo(PassBuilder &builder) {
    builder.registerPipelineStartEPCallback([](ModulePassManager &passes, auto) { passes.addPass(BitcodeMark()); });
  }
};

} // namespace mirfold
