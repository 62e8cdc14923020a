// A pass of LLVM's own, kept outside the pipeline for the functions that mirfold cannot take over.

#pragma once

#include "llvm/CodeGen/MachineFunction.h"
#include "llvm/IR/Function.h"
#include "llvm/Pass.h"
#include "llvm/PassInfo.h"
#include "llvm/PassRegistry.h"
#include <map>

namespace mirfold {

using namespace llvm;

// Null if this LLVM lacks it, as one without the AMDGPU target does.
inline const PassInfo *findPass(StringRef name) { return PassRegistry::getPassRegistry()->getPassInfo(name); }

// It computes the analyses that the pipeline lacks, so that no other function pays for those.
class StockPass {
public:
  explicit StockPass(const PassInfo *info) : info(info) {}

  // `host` is the pass that stands in the pipeline.
  bool run(const Pass &host, MachineFunction &function) {
    if (!pass) {
      pass.reset(info->createPass());
      pass->setResolver(new AnalysisResolver(host.getResolver()->getPMDataManager()));
      pass->doInitialization(*function.getFunction().getParent());
    }
    if (pass->getPassKind() != PT_Function)
      return false;
    AnalysisUsage usage;
    pass->getAnalysisUsage(usage);
    pass->getResolver()->clearAnalysisImpls();
    for (AnalysisID analysis : usage.getRequiredSet())
      pass->getResolver()->addAnalysisImplsPair(analysis, provide(analysis, host, function));
    return static_cast<FunctionPass &>(*pass).runOnFunction(function.getFunction());
  }

private:
  Pass *provide(AnalysisID id, const Pass &host, MachineFunction &function) {
    if (Pass *available = host.getResolver()->getAnalysisIfAvailable(id))
      return available;
    std::unique_ptr<StockPass> &own = analyses[id];
    if (!own)
      own = std::make_unique<StockPass>(PassRegistry::getPassRegistry()->getPassInfo(id));
    own->run(host, function);
    return own->pass.get();
  }

  const PassInfo *info;
  std::unique_ptr<Pass> pass;
  std::map<AnalysisID, std::unique_ptr<StockPass>> analyses;
};

} // namespace mirfold
