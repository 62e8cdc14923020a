// The plug-in's options. They come from the environment, since lld reads -mllvm before it loads a plug-in.

#pragma once

#include "handles.h"
#include "versions.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/GlobPattern.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Signals.h"
#include "llvm/Support/raw_ostream.h"
#include <cstdlib>
#include <deque>
#include <optional>

namespace mirfold {

constexpr char StockFoldName[] = "si-fold-operands", StockCseName[] = "machine-cse";

// Removes the host's unfinished outputs, and ends it. clang would report one of LLVM's fatal errors as its own crash.
[[noreturn]] inline void failHost(const Twine &cause) {
  errs() << ("mirfold: error: " + cause + "\n").str();
  sys::RunInterruptHandlers();
  std::_Exit(1);
}

class Settings {
public:
  bool counts = isOn("MIRFOLD_STATS");
  bool traces = isOn("MIRFOLD_TRACE");
  bool checks = isOn("MIRFOLD_CHECK");
  bool marksBitcode = isOn("MIRFOLD_MARK_BITCODE");
  std::string disabledRules = variable("MIRFOLD_DISABLE_RULE");
  std::string passes = variable("MIRFOLD_RUN_PASS");
  std::string secondPasses = variable("MIRFOLD_SECOND_PASS");
  std::string savedFunction = variable("MIRFOLD_SAVE");
  std::optional<size_t> maxRewrites;
  // For the names of the functions that are left to LLVM.
  std::vector<GlobPattern> skipped;
  // The fold is among the passes, and so LLVM's CSE need not run.
  bool numbersValues = false;
  bool hasOwnTables = false;
  Owned<MirfoldArchitecture> architecture;

  // A bad value ends the host, here and on one thread.
  static const Settings &get() {
    static const Settings settings;
    return settings;
  }

private:
  Settings() {
    if (passes.empty())
      passes = StockFoldName;
    numbersValues = any_of(split(passes, ','), [](StringRef name) { return name.trim() == StockFoldName; });
    std::string limit = variable("MIRFOLD_MAX_REWRITES");
    if (!limit.empty() && !to_integer(limit, maxRewrites.emplace(), 10))
      refuse("MIRFOLD_MAX_REWRITES", "expected a number");
    readSkipped();
    Failure failure;
    architecture = failure.make<MirfoldArchitecture>(mirfold_architecture_amdgpu_of_llvm, LLVM_VERSION_MAJOR);
    std::string tables = variable("MIRFOLD_EXTEND_TARGET");
    hasOwnTables = !tables.empty();
    if (hasOwnTables)
      extend(tables);

    // Most hosts name nothing, and making a target takes time.
    if (passes != StockFoldName || !secondPasses.empty() || !disabledRules.empty() || hasOwnTables)
      checkNames(failure);
  }

  void readSkipped() {
    std::string value = variable("MIRFOLD_SKIP");
    for (StringRef rest = value; !rest.empty();) {
      // The arguments of a template have commas of their own.
      int depth = 0;
      StringRef item = rest.take_until([&](char next) {
        depth += (next == '<') - (next == '>');
        return next == ',' && depth <= 0;
      });
      rest = rest.substr(item.size() + 1);
      item = item.trim();
      if (!item.consume_front("@")) {
        addSkipped(item);
        continue;
      }
      auto buffer = MemoryBuffer::getFile(item);
      if (!buffer)
        refuse("MIRFOLD_SKIP", item + ": " + buffer.getError().message());
      StringRef text = (*buffer)->getBuffer();
      text.consume_front("\xEF\xBB\xBF");
      for (StringRef line : split(text, '\n'))
        addSkipped(line.split('#').first.trim());
    }
  }

  void addSkipped(StringRef pattern) {
    if (pattern.empty())
      return;
    // A GlobPattern refers to its text.
    Expected<GlobPattern> glob = GlobPattern::create(patterns.emplace_back(pattern));
    if (!glob)
      refuse("MIRFOLD_SKIP", pattern + ": " + toString(glob.takeError()));
    skipped.push_back(std::move(*glob));
  }

  void checkNames(Failure &failure) const {
    Owned<MirfoldTarget> target = failure.make<MirfoldTarget>(mirfold_target_new, architecture.get(), "", "");
    if (failure)
      refuse("MIRFOLD_EXTEND_TARGET", failure.cause());
    check("MIRFOLD_RUN_PASS", mirfold_target_check_names(target.get(), passes.c_str(), nullptr));
    check("MIRFOLD_SECOND_PASS", mirfold_target_check_names(target.get(), secondPasses.c_str(), nullptr));
    check("MIRFOLD_DISABLE_RULE", mirfold_target_check_names(target.get(), nullptr, disabledRules.c_str()));
  }

  [[noreturn]] static void refuse(const char *name, const Twine &cause) {
    failHost(Twine(name) + "=" + variable(name) + ": " + cause);
  }

  static void check(const char *name, MirfoldError *error) {
    if (error)
      refuse(name, mirfold_error_message(error));
  }

  static std::string variable(const char *name) {
    const char *value = std::getenv(name);
    return value ? value : "";
  }

  static bool isOn(const char *name) {
    std::string value = StringRef(variable(name)).lower();
    if (value.empty() || value == "0")
      return false;
    if (!is_contained({"1", "on", "true", "yes"}, StringRef(value)))
      refuse(name, "expected 1 or 0");
    return true;
  }

  void extend(StringRef paths) {
    std::vector<std::unique_ptr<MemoryBuffer>> buffers;
    std::vector<MirfoldTableFile> files;
    for (StringRef path : split(paths, ':')) {
      auto buffer = MemoryBuffer::getFile(path);
      if (!buffer)
        refuse("MIRFOLD_EXTEND_TARGET", path + ": " + buffer.getError().message());
      files.push_back({(*buffer)->getBufferIdentifier().data(), (*buffer)->getBufferStart()});
      buffers.push_back(std::move(*buffer));
    }
    MirfoldArchitecture *extended = nullptr;
    check("MIRFOLD_EXTEND_TARGET",
          mirfold_architecture_load(architecture.get(), files.data(), files.size(), &extended));
    architecture.reset(extended);
  }

  std::deque<std::string> patterns;
};

} // namespace mirfold
