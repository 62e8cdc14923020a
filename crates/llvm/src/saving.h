// Writes the functions that MIRFOLD_SAVE names to files.

#pragma once

#include "output.h"
#include "llvm/CodeGen/MIRPrinter.h"

namespace mirfold {

// The name may be a symbol, or a plain name with or without its scopes and its template's arguments.
inline bool isToBeSaved(const Function &function) {
  std::string wanted = Settings::get().savedFunction;
  if (wanted.empty() || !function.hasName())
    return false;
  if (function.getName() == wanted)
    return true;
  std::string plain = plainName(function.getName().str());
  erase(plain, ' ');
  erase(wanted, ' ');
  auto matches = [&](StringRef name) { return name.consume_back(wanted) && (name.empty() || name.ends_with("::")); };
  return matches(plain) || matches(StringRef(plain).split('<').first);
}

inline void warnIfNoneIsToBeSaved(const Module &module) {
  constexpr size_t Listed = 30;
  const std::string &wanted = Settings::get().savedFunction;
  auto definitions = make_filter_range(module, [](const Function &function) { return !function.isDeclaration(); });
  if (wanted.empty() || definitions.empty() || any_of(definitions, isToBeSaved))
    return;
  std::vector<std::string> names;
  for (const Function &function : definitions)
    names.push_back(plainName(function.getName().str()));
  std::string more = names.size() > Listed ? " and " + std::to_string(names.size() - Listed) + " more" : "";
  names.resize(std::min(names.size(), Listed));
  warn("MIRFOLD_SAVE=" + wanted,
       module.getSourceFileName() + " has no such function; its functions are " + join(names, ", ") + more);
}

// Writes NAME.PLACE.CPU.mir into the current directory, with LLVM's own printer.
inline void save(const MachineFunction &function, const MachineModuleInfo &moduleInfo, StringRef place) {
  constexpr size_t LongestName = 200;
  std::string name = function.getName().take_front(LongestName).str();
  std::replace_if(name.begin(), name.end(), [](char letter) { return !isAlnum(letter); }, '_');
  std::string path = (name + "." + place + "." + function.getSubtarget().getCPU() + ".mir").str();
  Error error = writeToOutput(path, [&](raw_ostream &out) {
    printMIR(out, *function.getFunction().getParent());
    printMIR(out, moduleInfo, function);
    return Error::success();
  });
  if (error)
    warn("`" + function.getName() + "` is not saved", toString(std::move(error)));
}

} // namespace mirfold
