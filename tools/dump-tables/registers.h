// Writes registers.yaml.

#pragma once

#include "cpus.h"
#include "llvm/Support/Regex.h"

struct Place {
  string file; // Empty for a special register.
  unsigned offset, bits;
};

class RegisterDump {
  const TargetRegisterInfo &info;
  std::map<unsigned, Place> places;
  std::map<string, unsigned> fileSizes;

  string name(unsigned reg) const { return StringRef(info.getName(reg)).lower(); }

  void placeInFile(unsigned reg, const string &file, unsigned index) {
    string text = name(reg);
    StringRef spelling(text);
    unsigned bits = spelling.ends_with("16") && (spelling.contains("_lo") || spelling.contains("_hi"))
                        ? 16
                        : 32 * (spelling.count('_') + 1);
    places[reg] = {file, 32 * index + (spelling.ends_with("_hi16") ? 16 : 0), bits};
    fileSizes[file] = std::max(fileSizes[file], index + 1);
  }

  unsigned placeSpecial(unsigned reg, unsigned offset) {
    const TargetRegisterClass *base = info.getPhysRegBaseClass(reg);
    unsigned bits = std::max(base ? unsigned(info.getRegSizeInBits(*base)) : 0, 32u);
    for (MCSubRegIndexIterator sub(reg, &info); sub.isValid(); ++sub) {
      unsigned at = info.getSubRegIdxOffset(sub.getSubRegIndex());
      unsigned size = info.getSubRegIdxSize(sub.getSubRegIndex());
      places[sub.getSubReg()] = {"", offset + at, size};
      bits = std::max(bits, at + size);
    }
    // An aperture has no name for its high half, and is twice as wide as its low one.
    for (MCPhysReg sub : info.subregs(reg))
      if (name(sub) == name(reg) + "_lo")
        bits = std::max(bits, 64u);
    places[reg] = {"", offset, bits};
    return bits;
  }

  // Members as arithmetic runs within a register file, and the special registers by name.
  string members(const TargetRegisterClass &regClass) const {
    std::map<std::tuple<string, unsigned, unsigned>, unsigned> sorted;
    Words runs, specials;
    for (unsigned reg : regClass)
      if (auto found = places.find(reg); found != places.end())
        sorted[{found->second.file, found->second.bits, found->second.offset}] = reg;
    for (auto first = sorted.begin(); first != sorted.end();) {
      auto [file, bits, offset] = first->first;
      if (file.empty()) {
        specials.push_back(name(first++->second));
        continue;
      }
      unsigned count = 1, step = 32;
      auto next = std::next(first);
      for (; next != sorted.end(); ++next, ++count) {
        auto [nextFile, nextBits, nextOffset] = next->first;
        if (nextFile != file || nextBits != bits || (count > 1 && nextOffset != offset + count * step))
          break;
        step = (nextOffset - offset) / count;
      }
      runs.push_back("{file: " + file + ", bits: " + number(bits) + ", offset: " + number(offset) +
                     ", step: " + number(step) + ", count: " + number(count) + "}");
      first = next;
    }
    return (runs.empty() ? "" : ", runs: " + list(runs)) + (specials.empty() ? "" : ", registers: " + list(specials));
  }

public:
  explicit RegisterDump(const TargetRegisterInfo &info) : info(info) {
    Regex encoded("_(ci|vi|gfx9plus|gfxpre11|gfx11plus)(_|$)"), filed("^(vgpr|agpr|sgpr|ttmp)([0-9]+)");
    unsigned specialBits = 0;
    for (unsigned reg = 1; reg < info.getNumRegs(); ++reg) {
      SmallVector<StringRef> match;
      string text = name(reg);
      if (encoded.match(text))
        continue;
      if (filed.match(text, &match))
        placeInFile(reg, match[1].str(), std::stoi(match[2].str()));
      else if (info.superregs(reg).empty())
        specialBits += placeSpecial(reg, specialBits);
    }
  }

  void write(std::ostream &out) const {
    const std::map<string, string> banks = {
        {"vgpr", "vector"}, {"agpr", "accumulator"}, {"sgpr", "scalar"}, {"ttmp", "scalar"}};
    out << Header << "register_files:\n";
    for (auto &[file, count] : fileSizes)
      out << "  - {name: " << file << ", count: " << count << ", bank: " << banks.at(file) << "}\n";
    out << "special_registers:\n";
    for (auto &[reg, place] : places)
      if (place.file.empty())
        out << "  - {name: " << name(reg) << ", offset: " << place.offset << ", bits: " << place.bits
            << (info.isConstantPhysReg(reg) ? ", constant: true" : "") << "}\n";
    out << "subregisters:\n";
    for (unsigned index = 1; index < info.getNumSubRegIndices(); ++index)
      out << "  - {name: " << info.getSubRegIndexName(index) << ", offset: " << info.getSubRegIdxOffset(index)
          << ", bits: " << info.getSubRegIdxSize(index) << "}\n";
    out << "classes:\n";
    for (const TargetRegisterClass *regClass : info.regclasses())
      out << "  - {name: " << StringRef(info.getRegClassName(regClass)).lower()
          << ", bits: " << unsigned(info.getRegSizeInBits(*regClass))
          << (regClass->isAllocatable() ? "" : ", allocatable: false") << members(*regClass) << "}\n";
  }
};
