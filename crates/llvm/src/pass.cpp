// The pass, and how it takes both places of si-fold-operands. LLVM's headers take long to compile, so this is the only
// translation unit.

#include "edits.h"
#include "host_options.h"
#include "output.h"
#include "stock_pass.h"
#include "llvm-c/Core.h"
#include "llvm/CodeGen/MachineFunctionPass.h"
#include "llvm/CodeGen/MachineModuleInfo.h"
#include "llvm/CodeGen/TargetPassConfig.h"
#include "llvm/Plugins/PassPlugin.h"
#include "llvm/Target/RegisterTargetPassConfigCallback.h"

namespace mirfold {
namespace {

// What the places of one pipeline share. A pipeline runs on one thread.
struct Pipeline {
  unsigned places = 0;
  Statistics statistics;
  DenseMap<const TargetSubtargetInfo *, std::unique_ptr<Tables>> tables;

  ~Pipeline() {
    if (statistics.taken + statistics.left > 0 && Settings::get().counts)
      print(statistics.text());
  }
};

// LLVM makes passes without arguments, so they find each other here.
thread_local std::weak_ptr<Pipeline> pipelineBeingBuilt;
// This counts a place before `-start-after` too, whose pass LLVM makes and destroys at once.
thread_local unsigned placesSoFar = 0;

class FoldPass : public MachineFunctionPass {
public:
  static inline char ID = 0;

  FoldPass() : MachineFunctionPass(ID), pipeline(pipelineBeingBuilt.lock()) {
    if (!pipeline)
      pipelineBeingBuilt = pipeline = std::make_shared<Pipeline>();
    isFirst = placesSoFar == 0;
    pipeline->places = ++placesSoFar;
  }

  // Unlike LLVM's pass, it may remove edges and blocks, and so preserves no analysis of the graph.
  void getAnalysisUsage(AnalysisUsage &usage) const override {
    for (AnalysisID analysis : stock.requiredAnalyses())
      usage.addRequiredID(analysis);
    MachineFunctionPass::getAnalysisUsage(usage);
  }

  MachineFunctionProperties getRequiredProperties() const override { return MachineFunctionProperties().setIsSSA(); }

  bool runOnMachineFunction(MachineFunction &function) override {
    if (!function.getTarget().getTargetTriple().isAMDGCN() || function.empty() || skipFunction(function.getFunction()))
      return false;
    if (function.getFunction().hasName() && function.getName() == Settings::get().savedFunction)
      save(function, getAnalysis<MachineModuleInfoWrapperPass>().getMMI(), isFirst ? "first" : "second");
    Failure failure;
    bool hasChanged = fold(function, failure);
    if (!failure)
      return hasChanged;
    warn("LLVM's pass takes `" + function.getName() + "`, and any other function with this cause", failure.cause());
    ++pipeline->statistics.left;
    return stock.run(*this, function);
  }

private:
  // After a failure the function is as it was.
  bool fold(MachineFunction &function, Failure &failure) {
    std::unique_ptr<Tables> &tables = pipeline->tables[&function.getSubtarget()];
    if (!tables)
      tables = std::make_unique<Tables>(function.getSubtarget());
    if ((failure = tables->failure))
      return false;

    Originals originals;
    Owned<MirfoldFunction> copy = Importer(function, *tables, originals, failure).run();
    if (failure)
      return false;
    MachineOptimizationRemarkEmitter emitter(function, /*MBFI=*/nullptr);
    MirfoldOptions options = optionsFor(emitter);
    Owned<MirfoldReport> report =
        failure.make<MirfoldReport>(mirfold_function_run, copy.get(), passes().c_str(), &options);
    Editor editor(function, *tables, originals, failure);
    editor.translate(copy.get(), report.get());
    if (failure)
      return false;

    pipeline->statistics.add(function, report.get());
    if (emitter.allowExtraAnalysis(PassName))
      emitRemarks(emitter, report.get(), originals);
    return editor.apply();
  }

  // At -O1 there is one place, where the passes for the second follow the others.
  std::string passes() const {
    const Settings &settings = Settings::get();
    if (pipeline->places == 1)
      return settings.passes + "," + settings.secondPasses;
    return isFirst || settings.secondPasses.empty() ? settings.passes : settings.secondPasses;
  }

  MirfoldOptions optionsFor(const MachineOptimizationRemarkEmitter &emitter) const {
    const Settings &settings = Settings::get();
    MirfoldRunFlags flags = settings.traces * MIRFOLD_RUN_TRACE | settings.counts * MIRFOLD_RUN_COUNT |
                            settings.checks * MIRFOLD_RUN_CHECK | settings.maxRewrites.has_value() * MIRFOLD_RUN_LIMIT;
    if (emitter.allowExtraAnalysis(PassName))
      flags |= MIRFOLD_RUN_TRACE | MIRFOLD_RUN_EXPLAIN;
    size_t limit = settings.maxRewrites.value_or(0);
    return {flags, limit - std::min(limit, pipeline->statistics.rewrites), settings.disabledRules.c_str()};
  }

  std::shared_ptr<Pipeline> pipeline;
  bool isFirst;
  StockPass stock;
};

bool isBuiltForHost() {
  unsigned major = 0, minor = 0;
  LLVMGetVersion(&major, &minor, nullptr);
  return major == LLVM_VERSION_MAJOR && minor == LLVM_VERSION_MINOR;
}

void substitute(TargetMachine &machine, PassManagerBase &, TargetPassConfig *configuration) {
  if (!machine.getTargetTriple().isAMDGCN())
    return;
  if (!isBuiltForHost() || !StockPass::info())
    return warn("the plug-in does nothing", "it was built for LLVM " LLVM_VERSION_STRING ", and this is another");
  // A bad value is refused even where no function reaches the pass.
  Settings::get();
  pipelineBeingBuilt.reset();
  placesSoFar = 0;
  configuration->substitutePass(StockPass::info()->getTypeInfo(), &FoldPass::ID);
}

const std::unique_ptr<HostOptions> hostOptions = isBuiltForHost() ? std::make_unique<HostOptions>() : nullptr;
RegisterPass<FoldPass> registration(PassName, "mirfold");
RegisterTargetPassConfigCallback substitution(substitute);

} // namespace
} // namespace mirfold

// src/lib.rs gives it the name that LLVM looks for, and has a copy of the struct.
extern "C" void mirfold_llvm_describe(const char *version, llvm::PassPluginLibraryInfo *info) {
  static_assert(sizeof(llvm::PassPluginLibraryInfo) == 5 * sizeof(void *));
  *info = {LLVM_PLUGIN_API_VERSION, mirfold::PassName, version, [](llvm::PassBuilder &) {}};
}
