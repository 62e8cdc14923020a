// The C API's handles as owning pointers, and its errors.

#pragma once

#include "mirfold.h"
#include "llvm/ADT/Twine.h"
#include <memory>
#include <string>

namespace mirfold {

using namespace llvm;

struct Free {
  void operator()(MirfoldArchitecture *handle) const { mirfold_architecture_free(handle); }
  void operator()(MirfoldBuilder *handle) const { mirfold_builder_free(handle); }
  void operator()(MirfoldError *handle) const { mirfold_error_free(handle); }
  void operator()(MirfoldFunction *handle) const { mirfold_function_free(handle); }
  void operator()(MirfoldReport *handle) const { mirfold_report_free(handle); }
  void operator()(MirfoldTarget *handle) const { mirfold_target_free(handle); }
  void operator()(char *string) const { mirfold_string_free(string); }
};

template <class T> using Owned = std::unique_ptr<T, Free>;

// The first reason why a function has to go to LLVM's pass. The C API refuses bad ids and null handles, so work on
// the copy may go on after a failure, and has to stop only before it changes LLVM's function.
class Failure {
public:
  explicit operator bool() const { return !firstCause.empty(); }
  const std::string &cause() const { return firstCause; }

  void note(const Twine &cause) {
    if (!*this)
      firstCause = cause.str();
  }

  // Takes what a call returned.
  void check(MirfoldError *error) {
    if (error)
      note(mirfold_error_message(Owned<MirfoldError>(error).get()));
  }

  // Makes a call whose last parameter receives a handle. That is null if the call fails.
  template <class T, class Call, class... Arguments> Owned<T> make(Call call, Arguments... arguments) {
    T *handle = nullptr;
    check(call(arguments..., &handle));
    return Owned<T>(handle);
  }

private:
  std::string firstCause;
};

} // namespace mirfold
