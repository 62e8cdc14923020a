// LLVM's own si-fold-operands, kept outside the pipeline for the functions that mirfold cannot take over.

#pragma once

#include "llvm/CodeGen/MachineFunction.h"
#include "llvm/IR/Function.h"
#include "llvm/Pass.h"
#include "llvm/PassInfo.h"
#include "llvm/PassRegistry.h"

namespace mirfold {

using namespace llvm;

class StockPass {
public:
  // Null in an LLVM without the AMDGPU target.
  static const PassInfo *info() { return PassRegistry::getPassRegistry()->getPassInfo(StringRef("si-fold-operands")); }

  StockPass() : pass(info() ? static_cast<FunctionPass *>(info()->createPass()) : nullptr) {
    if (pass)
      pass->getAnalysisUsage(usage);
  }

  ArrayRef<AnalysisID> requiredAnalyses() const { return usage.getRequiredSet(); }

  // `host` is the pass that stands in the pipeline, and has required those analyses.
  bool run(const Pass &host, MachineFunction &function) {
    if (!pass->getResolver()) {
      pass->setResolver(new AnalysisResolver(host.getResolver()->getPMDataManager()));
      pass->doInitialization(*function.getFunction().getParent());
    }
    pass->getResolver()->clearAnalysisImpls();
    for (AnalysisID analysis : requiredAnalyses())
      pass->getResolver()->addAnalysisImplsPair(analysis, host.getResolver()->findImplPass(analysis));
    return pass->runOnFunction(function.getFunction());
  }

private:
  std::unique_ptr<FunctionPass> pass;
  AnalysisUsage usage;
};

} // namespace mirfold
