// Spells YAML.

#pragma once

#include "llvm/Config/llvm-config.h"
#include <cstdint>
#include <string>
#include <vector>

using std::string;
using Words = std::vector<string>;

const string Header = "# Generated from LLVM " + std::to_string(LLVM_VERSION_MAJOR) +
                      " by tools/dump-tables.sh. Do not edit.\nformat: 1\n";

// Joins words as a YAML flow sequence, wrapped for the sake of diffs.
string list(const Words &words, const string &indent = "") {
  string text = "[";
  size_t lineStart = 0;
  for (const string &word : words) {
    if (text.size() > 1) {
      bool wrap = !indent.empty() && text.size() - lineStart + word.size() > 110;
      text += wrap ? ",\n" + indent : ", ";
      if (wrap)
        lineStart = text.size();
    }
    text += word;
  }
  return text + "]";
}

string number(uint64_t value) { return std::to_string(value); }
