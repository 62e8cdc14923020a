// What the plug-in tells people: warnings, statistics, the trace and optimization remarks.

#pragma once

#include "import.h"
#include "skipped.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/CodeGen/MachineOptimizationRemarkEmitter.h"
#include "llvm/Support/Format.h"
#include <map>
#include <mutex>

namespace mirfold {

constexpr char PassName[] = "mirfold", CseName[] = "mirfold-cse";

// lld compiles on several threads, so each piece is written whole.
inline void print(const Twine &text) {
  static std::mutex mutex;
  std::lock_guard lock(mutex);
  errs() << text.str();
}

// Once for each cause. It is no diagnostic of LLVM's, which -Werror or --fatal-warnings would turn into an error.
inline void warn(const Twine &consequence, StringRef cause) {
  static std::mutex mutex;
  static StringSet<> causes;
  std::lock_guard lock(mutex);
  if (causes.insert(cause).second)
    print("mirfold: warning: " + consequence + ": " + cause + "\n");
}

inline ArrayRef<MirfoldRemark> remarksOf(const MirfoldReport *report) {
  size_t count = 0;
  const MirfoldRemark *remarks = mirfold_report_remarks(report, &count);
  return {remarks, count};
}

// What one run of a code generator has done, in both places.
struct Statistics {
  size_t taken = 0, left = 0, undecided = 0, rewrites = 0;
  std::map<std::string, size_t> rules;
  // The module may be gone by the time that this is printed.
  std::string file, cpu;
  // The rewrites in each kernel or shader, by its symbol. There are none in any function that is left to LLVM.
  MapVector<std::string, std::optional<size_t>, std::map<std::string, unsigned>> functions;

  // Also prints the trace, whose numbers go on from those that are counted already.
  void add(const MachineFunction &function, const MirfoldReport *report) {
    size_t number = rewrites;
    for (const MirfoldRemark &remark : remarksOf(report)) {
      if (remark.kind == MIRFOLD_REMARK_KIND_COUNT)
        rules[remark.name] += remark.count;
      if (remark.kind == MIRFOLD_REMARK_KIND_REWRITE && Settings::get().traces)
        print("mirfold: rewrite " + Twine(++number) + " in " + function.getName() + ": " + remark.name + "\n" +
              remark.text + "\n");
      if (remark.kind == MIRFOLD_REMARK_KIND_UNDECIDED) {
        print("mirfold: " + function.getName() + ": undecided: " + remark.text + "\n");
        ++undecided;
      }
    }
    ++taken;
    rewrites += mirfold_report_rewrites(report);
    if (!Settings::get().counts)
      return;
    noteModule(function);
    if (!isCallableCC(function.getFunction().getCallingConv())) {
      std::optional<size_t> &count = functions[function.getName().str()];
      count = count.value_or(0) + mirfold_report_rewrites(report);
    }
  }

  void addStockRun(const MachineFunction &function) {
    ++left;
    noteModule(function);
    functions[function.getName().str()] = std::nullopt;
  }

  void noteModule(const MachineFunction &function) {
    file = function.getFunction().getParent()->getSourceFileName();
    cpu = function.getSubtarget().getCPU();
  }

  std::string text() const {
    std::string text = "mirfold: statistics of " + file + " for " + (cpu.empty() ? "no CPU" : cpu) + "\n";
    raw_string_ostream out(text);
    auto row = [&](size_t count, StringRef name) { out << format_decimal(count, 9) << "  " << name << "\n"; };
    row(taken, "runs on a function");
    row(left, "runs left to LLVM's pass");
    if (Settings::get().checks)
      row(undecided, "runs undecided");
    row(rewrites, "rewrites");
    for (const auto &[rule, count] : rules)
      row(count, rule);
    for (const auto &[symbol, count] : functions)
      row(count.value_or(0), "rewrites in " + plainName(symbol) + (count ? "" : ", which is left to LLVM's pass"));
    return text;
  }
};

// It needs the function as it was before the edits.
inline void emitRemarks(MachineOptimizationRemarkEmitter &emitter, const MirfoldReport *report,
                        const Originals &originals) {
  for (const MirfoldRemark &remark : remarksOf(report)) {
    const MachineInstr *instruction = originals.atLine(remark.line);
    DebugLoc location = instruction ? instruction->getDebugLoc() : DebugLoc();
    const MachineBasicBlock *block = instruction ? instruction->getParent() : originals.blocks.front();
    auto emit = [&](auto &&diagnostic, const Twine &text) {
      diagnostic.insert(text.str());
      emitter.emit(diagnostic);
    };
    if (remark.kind == MIRFOLD_REMARK_KIND_REWRITE)
      emit(MachineOptimizationRemark(PassName, remark.name, location, block), Twine(remark.name) + "\n" + remark.text);
    else if (remark.kind == MIRFOLD_REMARK_KIND_LEFTOVER)
      emit(MachineOptimizationRemarkMissed(PassName, remark.name, location, block), remark.text);
    else if (remark.kind == MIRFOLD_REMARK_KIND_WARNING)
      emit(MachineOptimizationRemarkAnalysis(PassName, "illegal-input", location, block), remark.text);
  }
}

} // namespace mirfold
