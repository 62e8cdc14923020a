// The host's own options that bear on the plug-in.

#pragma once

#include "output.h"
#include "llvm/Support/CommandLine.h"

namespace mirfold {

// Calls `act` on the option's value now, and again whenever the host sets it: `-load` may come first or last.
template <class Value> class OptionWatch {
public:
  OptionWatch(StringRef name, void (*act)(Value &))
      : option(static_cast<cl::opt<Value> *>(cl::getRegisteredOptions().lookup(name))) {
    if (!option)
      return;
    act(option->getValue());
    option->setCallback([option = option, act](const Value &) { act(option->getValue()); });
  }

  // The option outlives the plug-in's code.
  ~OptionWatch() {
    if (option)
      option->setCallback(nullptr);
  }

private:
  cl::opt<Value> *option;
};

// A pipeline looks for the pass that it runs, and not for the one that was replaced.
inline void renameStockPass(std::string &place) {
  StringRef name = StringRef(place).split(',').first;
  if (name == StockFoldName)
    place.replace(0, name.size(), PassName);
  else if (name == StockCseName)
    place.replace(0, name.size(), CseName);
}

inline void refuseNewPassManager(bool &isEnabled) {
  if (isEnabled)
    failHost("-enable-new-pm builds a pipeline in which no plug-in can replace a pass; "
             "leave out the option or the plug-in");
}

struct HostOptions {
  OptionWatch<std::string> startBefore{"start-before", renameStockPass};
  OptionWatch<std::string> startAfter{"start-after", renameStockPass};
  OptionWatch<std::string> stopBefore{"stop-before", renameStockPass};
  OptionWatch<std::string> stopAfter{"stop-after", renameStockPass};
  OptionWatch<bool> newPassManager{"enable-new-pm", refuseNewPassManager};
};

} // namespace mirfold
