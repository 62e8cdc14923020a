// The passes that take the places of si-fold-operands and machine-cse. LLVM's headers take long to compile, so this is
// the only translation unit.

#include "bitcode_mark.h"
#include "host_options.h"
#include "pipeline.h"
#include "saving.h"
#include "stock_pass.h"
#include "llvm/CodeGen/MachineFunctionPass.h"
#include "llvm/CodeGen/MachineModuleInfo.h"
#include "llvm/CodeGen/TargetPassConfig.h"
#include "llvm/Target/RegisterTargetPassConfigCallback.h"

namespace mirfold {
namespace {

// LLVM makes passes without arguments, so they find each other here. The counts include a place before `-start-after`,
// whose pass LLVM makes and destroys at once.
struct PipelineBeingBuilt {
  std::weak_ptr<Pipeline> shared;
  unsigned foldPlaces = 0, csePlaces = 0;

  std::shared_ptr<Pipeline> join() {
    std::shared_ptr<Pipeline> pipeline = shared.lock();
    if (!pipeline)
      shared = pipeline = std::make_shared<Pipeline>();
    return pipeline;
  }
};
thread_local PipelineBeingBuilt beingBuilt;

bool isForMirfold(const MachineFunction &function) {
  return function.getTarget().getTargetTriple().isAMDGCN() && !function.empty();
}

class FoldPass : public MachineFunctionPass {
public:
  static inline char ID = 0;

  FoldPass() : MachineFunctionPass(ID), isFirst(beingBuilt.foldPlaces == 0) {
    pipeline->foldPlaces = ++beingBuilt.foldPlaces;
  }

  // Unlike LLVM's pass, mirfold's may remove edges and blocks.
  void getAnalysisUsage(AnalysisUsage &usage) const override {
    if (!isFirst && Settings::get().secondPasses.empty())
      usage.setPreservesCFG();
    MachineFunctionPass::getAnalysisUsage(usage);
  }

  MachineFunctionProperties getRequiredProperties() const override { return MachineFunctionProperties().setIsSSA(); }

  bool doFinalization(Module &module) override {
    warnIfNoneIsToBeSaved(module);
    return false;
  }

  bool runOnMachineFunction(MachineFunction &function) override {
    if (!isForMirfold(function) || skipFunction(function.getFunction()))
      return false;
    BitcodeMark::removeFrom(*function.getFunction().getParent());
    if (isToBeSaved(function.getFunction()))
      save(function, getAnalysis<MachineModuleInfoWrapperPass>().getMMI(), isFirst ? "first" : "second");
    if (!pipeline->isLeftToLLVM(function)) {
      std::string names = passes();
      if (names.empty())
        return false;
      Failure failure;
      bool hasChanged = pipeline->fold(function, names, failure);
      if (!failure)
        return hasChanged;
      pipeline->leaveToLLVM(function, failure);
    }
    pipeline->countStockRun(function);
    return stock.run(*this, function);
  }

private:
  // At -O1 there is one place, where the passes for the second follow the others.
  std::string passes() const {
    const Settings &settings = Settings::get();
    if (pipeline->foldPlaces == 1)
      return settings.passes + "," + settings.secondPasses;
    return isFirst ? settings.passes : settings.secondPasses;
  }

  std::shared_ptr<Pipeline> pipeline = beingBuilt.join();
  bool isFirst;
  StockPass stock{findPass(StockFoldName)};
};

// The fold numbers values itself, so LLVM's CSE runs only on a function that mirfold does not fold. Its first place
// comes before the fold, and so has to foresee which those are.
class CsePass : public MachineFunctionPass {
public:
  static inline char ID = 0;

  CsePass() : MachineFunctionPass(ID), isFirst(beingBuilt.csePlaces++ == 0) {}

  void getAnalysisUsage(AnalysisUsage &usage) const override {
    usage.setPreservesCFG();
    MachineFunctionPass::getAnalysisUsage(usage);
  }

  MachineFunctionProperties getRequiredProperties() const override { return MachineFunctionProperties().setIsSSA(); }

  bool runOnMachineFunction(MachineFunction &function) override {
    if (!Settings::get().numbersValues || !isForMirfold(function) || pipeline->isLeftToLLVM(function))
      return stock.run(*this, function);
    if (!isFirst || skipFunction(function.getFunction()))
      return false;
    if (Failure failure = foreseeFailure(function)) {
      pipeline->leaveToLLVM(function, failure);
      return stock.run(*this, function);
    }
    return removeCopiesOfConstants(function);
  }

private:
  // With the built-in tables, only what they lack is a likely cause. A user's tables or the interpreter take a whole
  // run.
  Failure foreseeFailure(MachineFunction &function) {
    const Settings &settings = Settings::get();
    Tables &tables = pipeline->tablesFor(function);
    Failure failure = tables.failure;
    if (failure)
      return failure;
    if (settings.checks || settings.hasOwnTables) {
      pipeline->rehearse(function, settings.passes, failure);
      return failure;
    }
    for (const MachineBasicBlock &block : function)
      for (const MachineInstr &instruction : block.instrs())
        tables.opcodes.toMirfold(instruction.getOpcode(), failure);
    return failure;
  }

  // peephole-opt, which runs before the fold, counts on LLVM's CSE for this. It turns such a copy into an S_MOV_B64
  // even where the constant needs all 64 bits, and the encoder then keeps the low 32.
  static bool removeCopiesOfConstants(MachineFunction &function) {
    MachineRegisterInfo &registers = function.getRegInfo();
    bool hasChanged = false;
    SmallVector<Register, 32> constants;
    for (MachineBasicBlock &block : function)
      for (MachineInstr &move : block)
        if (move.isMoveImmediate() && move.getOperand(0).getReg().isVirtual())
          constants.push_back(move.getOperand(0).getReg());
    for (Register constant : constants) {
      // A copy may have copies in its turn.
      SmallVector<Register, 4> registersOfIt = {constant};
      SmallVector<MachineInstr *, 4> copies;
      while (!registersOfIt.empty()) {
        for (MachineInstr &user : registers.use_nodbg_instructions(registersOfIt.pop_back_val())) {
          if (!user.isFullCopy() || !user.getOperand(0).getReg().isVirtual() ||
              !registers.constrainRegAttrs(constant, user.getOperand(0).getReg()))
            continue;
          copies.push_back(&user);
          registersOfIt.push_back(user.getOperand(0).getReg());
        }
      }
      for (MachineInstr *copy : copies) {
        Register result = copy->getOperand(0).getReg();
        copy->eraseFromParent();
        registers.replaceRegWith(result, constant);
      }
      if (!copies.empty())
        registers.clearKillFlags(constant);
      hasChanged |= !copies.empty();
    }
    return hasChanged;
  }

  std::shared_ptr<Pipeline> pipeline = beingBuilt.join();
  bool isFirst;
  StockPass stock{findPass(StockCseName)};
};

void substitute(TargetMachine &machine, PassManagerBase &, TargetPassConfig *configuration) {
  if (!machine.getTargetTriple().isAMDGCN())
    return;
  if (!findPass(StockFoldName) || !findPass(StockCseName))
    failHost("this LLVM has not registered the passes that the plug-in replaces");
  // A bad value is refused even where no function reaches the pass.
  Settings::get();
  beingBuilt = {};
  configuration->substitutePass(findPass(StockFoldName)->getTypeInfo(), &FoldPass::ID);
  configuration->substitutePass(findPass(StockCseName)->getTypeInfo(), &CsePass::ID);
}

const HostOptions hostOptions;
RegisterPass<FoldPass> foldRegistration(PassName, "mirfold");
RegisterPass<CsePass> cseRegistration(CseName, "mirfold in the place of machine-cse");
RegisterTargetPassConfigCallback substitution(substitute);

} // namespace
} // namespace mirfold

// src/lib.rs gives it the name that LLVM looks for, and has a copy of the struct.
extern "C" void mirfold_llvm_describe(llvm::PassPluginLibraryInfo *info) {
  static_assert(sizeof(llvm::PassPluginLibraryInfo) == mirfold::PluginInfoWords * sizeof(void *));
  *info = {LLVM_PLUGIN_API_VERSION, mirfold::PassName, mirfold_version(), mirfold::BitcodeMark::addTo};
}
