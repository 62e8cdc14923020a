// Pairs LLVM's opcodes, classes, subregister indexes and registers with mirfold's, by name and on first use.

#pragma once

#include "settings.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/CodeGen/TargetInstrInfo.h"
#include "llvm/CodeGen/TargetRegisterInfo.h"
#include "llvm/CodeGen/TargetSubtargetInfo.h"
#include <array>
#include <functional>
#include <mutex>

namespace mirfold {

// One kind of name. A lookup that fails gives 0, which is in range for LLVM.
class IdMap {
public:
  using Namer = std::function<StringRef(unsigned)>;

  IdMap(const MirfoldTarget *target, MirfoldTable table, StringRef noun, unsigned first, unsigned end, Namer nameOf)
      : target(target), table(table), noun(noun), first(first), end(end), nameOf(std::move(nameOf)),
        idsPlusOne(static_cast<uint32_t *>(safe_calloc(end, sizeof(uint32_t))), std::free) {}

  // MIRFOLD_NONE if the tables lack it.
  uint32_t find(unsigned number) { return idsPlusOne[number] ? idsPlusOne[number] - 1 : findByName(number); }

  uint32_t toMirfold(unsigned number, Failure &failure) {
    uint32_t id = find(number);
    if (id == MIRFOLD_NONE)
      noteMissing(number, failure);
    return id;
  }

  unsigned toLLVM(uint32_t id, Failure &failure) {
    if (auto known = numbers.find(id); known != numbers.end())
      return known->second;
    Owned<char> name = failure.make<char>(mirfold_target_name, target, table, id);
    if (!name)
      return 0;
    if (std::optional<unsigned> number = search(name.get()))
      return numbers[id] = *number;
    failure.note("LLVM has no " + noun + " `" + name.get() + "`");
    return 0;
  }

  // Numbers from each of these to the next, or to the end, are in the order of their names.
  SmallVector<unsigned, 2> sortedRuns;

private:
  bool isOpcodes() const { return table == MIRFOLD_TABLE_OPCODES; }

  [[gnu::noinline]] uint32_t findByName(unsigned number) {
    StringRef name = nameOf(number);
    uint32_t id = mirfold_target_find(target, table, (isOpcodes() ? name.str() : name.lower()).c_str());
    if (id != MIRFOLD_NONE) {
      idsPlusOne[number] = id + 1;
      numbers[id] = number;
    }
    return id;
  }

  [[gnu::noinline]] void noteMissing(unsigned number, Failure &failure) const {
    failure.note("the tables have no " + noun + " `" + nameOf(number) + "`");
  }

  std::optional<unsigned> search(StringRef name) const {
    unsigned stop = end;
    for (unsigned start : reverse(sortedRuns)) {
      auto run = seq(start, stop);
      auto found = partition_point(run, [&](unsigned number) { return nameOf(number) < name; });
      if (found != run.end() && nameOf(*found) == name)
        return *found;
      stop = start;
    }
    for (unsigned number : seq(first, stop))
      if (nameOf(number).equals_insensitive(name))
        return number;
    return std::nullopt;
  }

  const MirfoldTarget *target;
  MirfoldTable table;
  StringRef noun;
  unsigned first, end;
  Namer nameOf;
  // By LLVM's number, and 0 until that has been asked for. Unlike a vector, calloc leaves the other pages untouched.
  std::unique_ptr<uint32_t[], void (*)(void *)> idsPlusOne;
  // Keys are wide, since a map of 32-bit keys keeps MIRFOLD_NONE for itself.
  DenseMap<uint64_t, unsigned> numbers;
};

// All that belongs to one subtarget.
class Tables {
public:
  // Why there is no target.
  Failure failure;
  const TargetInstrInfo &instructionInfo;
  const TargetRegisterInfo &registerInfo;
  const MirfoldTarget *target;
  IdMap opcodes, classes, subregisters, registers;

  explicit Tables(const TargetSubtargetInfo &subtarget)
      : instructionInfo(*subtarget.getInstrInfo()), registerInfo(*subtarget.getRegisterInfo()),
        target(chooseTarget(subtarget)),
        opcodes(target, MIRFOLD_TABLE_OPCODES, "opcode", 0, instructionInfo.getNumOpcodes(),
                [this](unsigned number) { return instructionInfo.getName(number); }),
        classes(target, MIRFOLD_TABLE_CLASSES, "register class", 0, registerInfo.getNumRegClasses(),
                [this](unsigned number) { return registerInfo.getRegClassName(registerInfo.getRegClass(number)); }),
        subregisters(target, MIRFOLD_TABLE_SUBREGISTERS, "subregister index", 1, registerInfo.getNumSubRegIndices(),
                     [this](unsigned number) { return registerInfo.getSubRegIndexName(number); }),
        registers(target, MIRFOLD_TABLE_REGISTERS, "register", 1, registerInfo.getNumRegs(),
                  [this](unsigned number) { return registerInfo.getName(number); }) {
    // TableGen lists the generic opcodes, then the target's pseudo-instructions by name, then the others by name.
    auto own = seq<unsigned>(TargetOpcode::GENERIC_OP_END + 1, instructionInfo.getNumOpcodes());
    auto isPseudo = [&](unsigned opcode) { return instructionInfo.get(opcode).isPseudo(); };
    opcodes.sortedRuns = {*own.begin(), unsigned(*own.begin() + (partition_point(own, isPseudo) - own.begin()))};
    for (auto [flag, name] : FlagNames)
      flagIds[countr_zero(uint32_t(flag))] = mirfold_target_find(target, MIRFOLD_TABLE_FLAGS, name);
    startsBundle = mirfold_target_find(target, MIRFOLD_TABLE_FLAGS, "starts-bundle");
    inBundle = mirfold_target_find(target, MIRFOLD_TABLE_FLAGS, "in-bundle");
  }

  uint32_t flagsOf(const MachineInstr &instruction) const {
    uint32_t ids = instruction.isBundledWithPred() ? inBundle : instruction.isBundledWithSucc() ? startsBundle : 0;
    for (uint32_t flags = instruction.getFlags(); flags; flags &= flags - 1)
      ids |= flagIds[countr_zero(flags)];
    return ids;
  }

  // Bundles stay as they are.
  void setFlags(MachineInstr &instruction, uint32_t ids) const {
    if (ids == flagsOf(instruction))
      return;
    for (auto [flag, name] : FlagNames)
      (ids & flagIds[countr_zero(uint32_t(flag))]) ? instruction.setFlag(flag) : instruction.clearFlag(flag);
  }

private:
  using MI = MachineInstr;
  static constexpr std::pair<MI::MIFlag, const char *> FlagNames[] = {
      {MI::FrameSetup, "frame-setup"},
      {MI::FrameDestroy, "frame-destroy"},
      {MI::FmNoNans, "nnan"},
      {MI::FmNoInfs, "ninf"},
      {MI::FmNsz, "nsz"},
      {MI::FmArcp, "arcp"},
      {MI::FmContract, "contract"},
      {MI::FmAfn, "afn"},
      {MI::FmReassoc, "reassoc"},
      {MI::NoUWrap, "nuw"},
      {MI::NoSWrap, "nsw"},
      {MI::IsExact, "exact"},
      {MI::NoFPExcept, "nofpexcept"},
      {MI::NoMerge, "nomerge"},
      {MI::Unpredictable, "unpredictable"},
      {MI::NoConvergent, "noconvergent"},
      {MI::NonNeg, "nneg"},
      {MI::Disjoint, "disjoint"},
      {MI::NoUSWrap, "nusw"},
      {MI::SameSign, "samesign"},
#if LLVM_VERSION_MAJOR >= 22
      {MI::InBounds, "inbounds"},
#endif
  };

  // Every feature is named, so that the target has just those that LLVM has worked out.
  const MirfoldTarget *chooseTarget(const TargetSubtargetInfo &subtarget) {
    const MirfoldArchitecture *architecture = Settings::get().architecture.get();
    std::string features;
    for (const SubtargetFeatureKV &feature : subtarget.getAllProcessorFeatures()) {
      bool isOn = subtarget.hasFeature(feature.Value);
      if (isOn || mirfold_architecture_has_feature(architecture, feature.Key))
        features.append(isOn ? ",+" : ",-").append(feature.Key);
    }
    // LLVM warns of a CPU that it does not know, and then compiles as for the generic one.
    std::string cpu = subtarget.isCPUStringValid(subtarget.getCPU()) ? subtarget.getCPU().str() : "generic";
    if (LLVM_VERSION_MAJOR == 21 && cpu == "gfx1250") {
      failure.note("LLVM 21 selects opcodes for gfx1250 that it cannot encode, so any other schedule may crash it");
      return nullptr;
    }
    // A target decodes the tables as it goes, so all pipelines share it, and it lasts as long as the process.
    static std::mutex mutex;
    static auto &targets = *new StringMap<const MirfoldTarget *>;
    std::lock_guard lock(mutex);
    const MirfoldTarget *&shared = targets[cpu + features];
    if (!shared)
      shared = failure.make<MirfoldTarget>(mirfold_target_new, architecture, cpu.c_str(), features.c_str()).release();
    return shared;
  }

  // By the number of LLVM's bit.
  std::array<uint32_t, 32> flagIds = {};
  uint32_t startsBundle, inBundle;
};

} // namespace mirfold
