// Which functions the user wants left to LLVM.

#pragma once

#include "settings.h"
#include "llvm/ADT/DenseSet.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/Demangle/Demangle.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/Module.h"

namespace mirfold {

// Both an annotation in the source and an attribute in IR.
constexpr char SkipMark[] = "mirfold-skip";

// Without its parameters and its result, as in `kernels::mix<19>`.
inline std::string plainName(const std::string &name) {
  ItaniumPartialDemangler demangler;
  if (demangler.partialDemangle(name.c_str()) || !demangler.isFunction())
    return name;
  std::unique_ptr<char, void (*)(void *)> plain(demangler.getFunctionName(nullptr, nullptr), std::free);
  return plain ? plain.get() : name;
}

class SkippedFunctions {
public:
  bool contains(const Function &function) {
    if (function.getParent() != module)
      readAnnotations(*function.getParent());
    return annotated.contains(&function) || function.hasFnAttribute(SkipMark) || isNamed(function);
  }

private:
  static bool isNamed(const Function &function) {
    const std::vector<GlobPattern> &patterns = Settings::get().skipped;
    if (patterns.empty())
      return false;
    std::string plain = plainName(function.getName().str());
    return any_of(patterns, [&](const GlobPattern &it) { return it.match(function.getName()) || it.match(plain); });
  }

  // clang lists each annotation as a struct that starts with the function and the text.
  void readAnnotations(const Module &next) {
    module = &next;
    annotated.clear();
    const GlobalVariable *list = next.getNamedGlobal("llvm.global.annotations");
    if (!list || !list->hasInitializer())
      return;
    for (const Value *element : list->getInitializer()->operand_values()) {
      const auto *entry = dyn_cast<ConstantStruct>(element);
      StringRef text;
      if (entry && entry->getNumOperands() >= 2 && getConstantStringInfo(entry->getOperand(1), text) &&
          text == SkipMark)
        annotated.insert(entry->getOperand(0)->stripPointerCasts());
    }
  }

  const Module *module = nullptr;
  DenseSet<const Value *> annotated;
};

} // namespace mirfold
