// The plug-in's options. They come from the environment, since lld reads -mllvm before it loads a plug-in.

#pragma once

#include "handles.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/MemoryBuffer.h"
#include <cstdlib>
#include <optional>

namespace mirfold {

class Settings {
public:
  bool counts = isOn("MIRFOLD_STATS");
  bool traces = isOn("MIRFOLD_TRACE");
  bool checks = isOn("MIRFOLD_CHECK");
  std::string disabledRules = variable("MIRFOLD_DISABLE_RULE");
  std::string passes = variable("MIRFOLD_RUN_PASS");
  std::string secondPasses = variable("MIRFOLD_SECOND_PASS");
  std::string savedFunction = variable("MIRFOLD_SAVE");
  std::optional<size_t> maxRewrites;
  Owned<MirfoldArchitecture> architecture;
  // What is wrong with the options.
  Failure failure;

  static const Settings &get() {
    static const Settings settings;
    return settings;
  }

private:
  Settings() {
    if (passes.empty())
      passes = "si-fold-operands";
    std::string limit = variable("MIRFOLD_MAX_REWRITES");
    if (!limit.empty() && !to_integer(limit, maxRewrites.emplace(), 10))
      failure.note("MIRFOLD_MAX_REWRITES: `" + limit + "` is no number");
    architecture = failure.make<MirfoldArchitecture>(mirfold_architecture_amdgpu);
    std::string tables = variable("MIRFOLD_EXTEND_TARGET");
    if (!tables.empty())
      extend(tables);
  }

  static std::string variable(const char *name) {
    const char *value = std::getenv(name);
    return value ? value : "";
  }

  static bool isOn(const char *name) { return !is_contained({"", "0"}, StringRef(variable(name))); }

  void extend(StringRef paths) {
    std::vector<std::unique_ptr<MemoryBuffer>> buffers;
    std::vector<MirfoldTableFile> files;
    for (StringRef path : split(paths, ':')) {
      auto buffer = MemoryBuffer::getFile(path);
      if (!buffer)
        return failure.note("MIRFOLD_EXTEND_TARGET: " + path + ": " + buffer.getError().message());
      files.push_back({(*buffer)->getBufferIdentifier().data(), (*buffer)->getBufferStart()});
      buffers.push_back(std::move(*buffer));
    }
    architecture =
        failure.make<MirfoldArchitecture>(mirfold_architecture_load, architecture.get(), files.data(), files.size());
  }
};

} // namespace mirfold
