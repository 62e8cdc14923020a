// What the places of one pipeline share, and the fold of one function.

#pragma once

#include "edits.h"
#include "output.h"
#include "llvm/ADT/DenseSet.h"

namespace mirfold {

// A pipeline runs on one thread.
class Pipeline {
public:
  // How many places the pipeline has for the fold.
  unsigned foldPlaces = 0;

  ~Pipeline() {
    if (statistics.taken + statistics.left > 0 && Settings::get().counts)
      print(statistics.text());
  }

  Tables &tablesFor(const MachineFunction &function) {
    std::unique_ptr<Tables> &found = tables[&function.getSubtarget()];
    if (!found)
      found = std::make_unique<Tables>(function.getSubtarget());
    return *found;
  }

  // From here on, LLVM's own passes take the function in every place.
  void leaveToLLVM(const MachineFunction &function, const Failure &failure) {
    warn("LLVM's pass takes `" + function.getName() + "`, and any other function with this cause", failure.cause());
    leftFunctions.insert(&function.getFunction());
  }

  bool isLeftToLLVM(const MachineFunction &function) {
    return leftFunctions.contains(&function.getFunction()) || skipped.contains(function.getFunction());
  }

  void countStockRun(const MachineFunction &function) { statistics.addStockRun(function); }

  // Returns whether the function has changed. After a failure it is as it was.
  bool fold(MachineFunction &function, const std::string &passes, Failure &failure) {
    MachineOptimizationRemarkEmitter emitter(function, /*MBFI=*/nullptr);
    bool hasRemarks = emitter.allowExtraAnalysis(PassName);
    Run run(function, tablesFor(function), passes, optionsFor(hasRemarks), failure);
    if (failure)
      return false;
    statistics.add(function, run.report.get());
    if (hasRemarks)
      emitRemarks(emitter, run.report.get(), run.originals);
    return run.editor->apply();
  }

  // Finds what `fold` would fail for, and changes nothing.
  void rehearse(MachineFunction &function, const std::string &passes, Failure &failure) {
    Run(function, tablesFor(function), passes, optionsFor(/*hasRemarks=*/false), failure);
  }

private:
  // The passes have run on a copy, and their edits are ready to be made, unless there was a failure.
  struct Run {
    Originals originals;
    Owned<MirfoldReport> report;
    std::optional<Editor> editor;

    Run(MachineFunction &function, Tables &tables, const std::string &passes, MirfoldOptions options,
        Failure &failure) {
      if ((failure = tables.failure))
        return;
      Owned<MirfoldFunction> copy = Importer(function, tables, originals, failure).run();
      if (failure)
        return;
      report = failure.make<MirfoldReport>(mirfold_function_run, copy.get(), passes.c_str(), &options);
      editor.emplace(function, tables, originals, failure).translate(copy.get(), report.get());
    }
  };

  MirfoldOptions optionsFor(bool hasRemarks) const {
    const Settings &settings = Settings::get();
    MirfoldRunFlags flags = settings.traces * MIRFOLD_RUN_TRACE | settings.counts * MIRFOLD_RUN_COUNT |
                            settings.maxRewrites.has_value() * MIRFOLD_RUN_LIMIT;
    flags |= settings.checks ? MIRFOLD_RUN_CHECK : MIRFOLD_RUN_TRUST;
    if (hasRemarks)
      flags |= MIRFOLD_RUN_TRACE | MIRFOLD_RUN_EXPLAIN;
    size_t limit = settings.maxRewrites.value_or(0);
    return {flags, limit - std::min(limit, statistics.rewrites), settings.disabledRules.c_str()};
  }

  Statistics statistics;
  SkippedFunctions skipped;
  DenseMap<const TargetSubtargetInfo *, std::unique_ptr<Tables>> tables;
  DenseSet<const Function *> leftFunctions;
};

} // namespace mirfold
