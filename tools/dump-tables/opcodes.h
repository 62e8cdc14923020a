// Writes opcodes.yaml and twins.yaml.

#pragma once

#include "anchors.h"
#include "cpus.h"
#include "llvm/Support/Regex.h"
#include <deque>

// A CPU and features for each `mode` of limits.yaml.
const std::vector<std::pair<string, string>> Modes = {
    {"gfx900", ""}, {"gfx90a", ""}, {"gfx1250", ""}, {"gfx1250", "+wavefrontsize64"}, {"gfx1030", ""}};
// Bits of MCInstrDesc::TSFlags.
constexpr uint64_t VectorFlag = 1 << 1, PackedModifiersFlag = 1 << 12, ImageFlags = 7 << 20;

const std::vector<std::pair<unsigned, string>> GenericFlags = {
    {MCID::Variadic, "variadic"},
    {MCID::Meta, "meta"},
    {MCID::Return, "return"},
    {MCID::Call, "call"},
    {MCID::Barrier, "barrier"},
    {MCID::Terminator, "terminator"},
    {MCID::Branch, "branch"},
    {MCID::MayLoad, "may_load"},
    {MCID::MayStore, "may_store"},
    {MCID::MayRaiseFPException, "may_raise"},
    {MCID::UnmodeledSideEffects, "side_effects"},
    {MCID::Convergent, "convergent"},
};

// Every target has these; targets/generic.yaml declares them.
const std::set<string> SharedOpcodes = {"COPY",           "PHI",           "REG_SEQUENCE", "INSERT_SUBREG",
                                        "IMPLICIT_DEF",   "INLINEASM",     "INLINEASM_BR", "DBG_VALUE",
                                        "DBG_VALUE_LIST", "DBG_INSTR_REF", "DBG_PHI",      "DBG_LABEL"};

// The encoded opcodes that the patterns of instruction selection name, besides those for images. No pseudo-instruction
// stands for them, and amendments.yaml says which CPUs have them.
const Regex SelectedEncodings("^(V_MOV_B32_dpp8_gfx[0-9]+|S_(BUFFER_)?LOAD_.*_IMM_ci)$");

class OpcodeDump {
  std::map<string, unsigned> opcodeNumbers;
  std::map<unsigned, string> operandNames;
  unsigned operandNameCount = 255;
  std::map<unsigned, std::pair<string, string>> operandTypes = {{MCOI::OPERAND_IMMEDIATE, {"field", ""}},
                                                                {MCOI::OPERAND_REGISTER, {"register", ""}}};
  std::vector<Cpu> modes;
  std::deque<OperandClasses> classesByMode;
  mutable std::map<unsigned, Words> namesByOpcode;
  std::map<string, std::vector<bool>> encodings;
  std::map<Words, string> modeClasses;

  static int position(unsigned opcode, unsigned nameId) {
    return AMDGPU::getNamedOperandIdx(opcode, static_cast<OPERAND_NAME_TYPE>(nameId));
  }

  // LLVM checks no bound, and goes on into another opcode's row. For some opcode, that gives a position which it lacks
  // or has given already.
  void countOperandNames() {
    for (unsigned opcode = 0; opcode < info.getNumOpcodes(); ++opcode) {
      std::set<int> seen;
      for (unsigned id = 0; id < operandNameCount; ++id) {
        int index = position(opcode, id);
        if (index >= int(info.get(opcode).getNumOperands()) || (index >= 0 && !seen.insert(index).second))
          operandNameCount = id;
      }
    }
  }

  void learnOperandNames() {
    countOperandNames();
    for (auto &[anchor, labels] : NamedOperands) {
      if (!opcodeNumbers.count(anchor))
        continue;
      for (unsigned id = 0; id < operandNameCount; ++id) {
        size_t index = position(opcodeNumbers.at(anchor), id);
        if (index < labels.size() && !labels[index].empty() && !operandNames.emplace(id, labels[index]).second)
          report_fatal_error(Twine("two names for one operand: ") + labels[index], false);
      }
    }
  }

  void learnOperandTypes() {
    for (const TypedOperand &anchor : TypedOperands)
      if (auto found = opcodeNumbers.find(anchor.opcode); found != opcodeNumbers.end())
        if (auto operands = info.get(found->second).operands(); anchor.index < operands.size())
          operandTypes.try_emplace(operands[anchor.index].OperandType, anchor.takes, anchor.type);
    for (unsigned opcode : opcodes)
      for (auto [index, slot] : enumerate(info.get(opcode).operands()))
        if (slot.OperandType >= MCOI::OPERAND_FIRST_TARGET && !operandTypes.count(slot.OperandType)) {
          errs() << "warning: operand " << index << " of " << name(opcode)
                 << " has a type that anchors.h lacks, so no constant will be folded into it or its like\n";
          operandTypes[slot.OperandType] = {slot.RegClass < 0 ? "field" : "register", ""};
        }
  }

  void checkTargetFlags() const {
    for (auto &[bit, flag, opcode] : TargetFlags)
      if (opcodeNumbers.count(opcode) && !(info.get(opcodeNumbers.at(opcode)).TSFlags >> bit & 1))
        report_fatal_error(Twine("the flag `") + flag + "` of " + opcode + " has moved; mend anchors.h", false);
  }

  string className(unsigned opcode, unsigned index) {
    Words byMode;
    for (unsigned mode = 0; mode < Modes.size(); ++mode) {
      int id = operandClass(opcode, index, mode);
      // A mode that lacks the class never runs the opcode; the first mode's class keeps it readable.
      byMode.push_back(id >= 0 ? StringRef(registers.getRegClassName(registers.getRegClass(id))).lower()
                       : mode  ? byMode[0]
                               : "");
    }
    if (std::set<string>(byMode.begin(), byMode.end()).size() == 1)
      return byMode[0];
    if (byMode[0].empty())
      for (string &entry : byMode)
        entry = entry.empty() ? *std::max_element(byMode.begin(), byMode.end()) : entry;
    return modeClasses.try_emplace(byMode, byMode[0] + "." + number(modeClasses.size())).first->second;
  }

  string operand(unsigned opcode, unsigned index) {
    const MCInstrDesc &desc = info.get(opcode);
    const MCOperandInfo &slot = desc.operands()[index];
    Words fields;
    if (string label = operandName(opcode, index); !label.empty())
      fields.push_back("name: " + label);
    if (index < desc.getNumDefs())
      fields.push_back("def: true");
    string regClass = className(opcode, index);
    if (!regClass.empty())
      fields.push_back("class: " + regClass);
    auto type = operandTypes.find(slot.OperandType);
    auto [takes, element] = type != operandTypes.end() ? type->second : std::pair<string, string>{"anything", ""};
    if (takes != (regClass.empty() ? "field" : "register"))
      fields.push_back("takes: " + takes);
    if (!element.empty())
      fields.push_back("type: " + element);
    if (int tie = desc.getOperandConstraint(index, MCOI::TIED_TO); tie >= 0)
      fields.push_back("tied: " + number(tie));
    if (desc.getOperandConstraint(index, MCOI::EARLY_CLOBBER) >= 0)
      fields.push_back("early_clobber: true");
    string text = list(fields);
    return "{" + text.substr(1, text.size() - 2) + "}";
  }

  string properties(unsigned opcode) const {
    const MCInstrDesc &desc = info.get(opcode);
    Words flags, reads, writes, needs;
    for (auto &[bit, flag] : GenericFlags)
      if (desc.getFlags() >> bit & 1)
        flags.push_back(flag);
    for (auto &[bit, flag, anchor] : TargetFlags)
      if ((desc.TSFlags >> bit & 1) && !is_contained(flags, flag))
        flags.push_back(flag);
    if (desc.isCommutable() && AMDGPU::getCommuteRev(opcode) < 0 && AMDGPU::getCommuteOrig(opcode) < 0)
      flags.push_back("symmetric");
    for (MCPhysReg reg : desc.implicit_uses())
      reads.push_back(StringRef(registers.getName(reg)).lower());
    for (MCPhysReg reg : desc.implicit_defs())
      writes.push_back(StringRef(registers.getName(reg)).lower());
    for (auto &[encoding, has] : encodings)
      if (!has[opcode])
        needs.push_back("-" + encoding);
    string text;
    for (auto &[key, words] : {std::pair{"flags", flags}, {"reads", reads}, {"writes", writes}, {"needs", needs}})
      if (!words.empty())
        text += string("    ") + key + ": " + list(words) + "\n";
    return text;
  }

  void writePairs(std::ostream &out, const char *key, int (*twin)(OPCODE_TYPE)) const {
    for (unsigned opcode : opcodes)
      if (int other = twin(opcode); other >= 0 && unsigned(other) != opcode)
        out << "  - {" << key << ": " << list({name(opcode), name(other)}) << "}\n";
  }

public:
  const TargetInstrInfo &info;
  const TargetRegisterInfo &registers;
  // Those that instruction selection may give.
  std::vector<unsigned> opcodes;

  OpcodeDump(std::vector<Cpu> &cpus, Function &empty)
      : info(*cpus[0].subtarget->getInstrInfo()), registers(*cpus[0].subtarget->getRegisterInfo()) {
    for (unsigned opcode = 0; opcode < info.getNumOpcodes(); ++opcode) {
      const MCInstrDesc &desc = info.get(opcode);
      bool selected = desc.isPseudo() || (desc.TSFlags & ImageFlags) || name(opcode) == "V_ILLEGAL" ||
                      SelectedEncodings.match(name(opcode));
      if (selected && !info.getName(opcode).starts_with("G_") && !SharedOpcodes.count(name(opcode)))
        opcodes.push_back(opcode);
      opcodeNumbers[name(opcode)] = opcode;
    }
    learnOperandNames();
    learnOperandTypes();
    checkTargetFlags();
    for (auto &[cpu, features] : Modes) {
      bool exists = cpus[0].subtarget->isCPUStringValid(cpu);
      modes.emplace_back(exists ? cpu : Modes[0].first, empty, exists ? features : "");
      classesByMode.emplace_back(*modes.back().machine, empty);
    }
    std::map<std::vector<bool>, string> families;
    for (Cpu &cpu : cpus) {
      std::vector<bool> has(info.getNumOpcodes());
      for (unsigned opcode : opcodes)
        has[opcode] = cpu.realOpcode(opcode) != -1;
      cpu.encoding = families.try_emplace(has, "enc-" + cpu.name).first->second;
      encodings[cpu.encoding] = has;
    }
  }

  string name(unsigned opcode) const { return info.getName(opcode).str(); }

  const string &operandName(unsigned opcode, unsigned index) const {
    auto [entry, isNew] = namesByOpcode.try_emplace(opcode, info.get(opcode).getNumOperands());
    for (unsigned id = 0; isNew && id < operandNameCount; ++id)
      if (int at = position(opcode, id); at >= 0)
        entry->second.at(at) = operandNames.count(id) ? operandNames.at(id) : "op" + number(id);
    return entry->second[index];
  }

  // The class's number, or -1.
  int operandClass(unsigned opcode, unsigned index, unsigned mode) const {
    return classesByMode[mode].of(info.get(opcode), index);
  }

  // As limits.yaml has it.
  static unsigned modeOf(const MCSubtargetInfo &subtarget) {
    auto has = [&](StringRef name) {
      return any_of(subtarget.getEnabledProcessorFeatures(), [&](auto &feature) { return feature.Key == name; });
    };
    bool isWide = has("wavefrontsize64");
    return has("gfx1250-insts") ? 2 + isWide : has("gfx90a-insts") ? 1 : has("gfx10-insts") && !isWide ? 4 : 0;
  }

  void writeOpcodes(std::ostream &out) {
    std::map<Words, string> signatures;
    std::map<string, size_t> groupIndex;
    std::vector<std::pair<string, Words>> groups;
    out << Header << "signatures:\n";
    for (unsigned opcode : opcodes) {
      Words operands;
      for (unsigned index = 0; index < info.get(opcode).getNumOperands(); ++index)
        operands.push_back(operand(opcode, index));
      auto [signature, isNew] = signatures.try_emplace(operands, name(opcode));
      if (isNew)
        out << "  " << signature->second << ": " << list(operands) << "\n";
      string shared = "  - signature: " + signature->second + "\n" + properties(opcode);
      auto [group, isNewGroup] = groupIndex.try_emplace(shared, groups.size());
      if (isNewGroup)
        groups.push_back({shared, {}});
      groups[group->second].second.push_back(name(opcode));
    }
    out << "mode_classes:\n";
    for (auto &[byMode, label] : modeClasses)
      out << "  " << label << ": " << list(byMode) << "\n";
    out << "opcodes:\n";
    for (auto &[shared, names] : groups)
      out << shared << "    names: " << list(names, "      ") << "\n";
  }

  void writeTwins(std::ostream &out) const {
    out << Header << "twins:\n";
    writePairs(out, "same", AMDGPU::getVOPe32);
    writePairs(out, "same", AMDGPU::getMFMAEarlyClobberOp);
    writePairs(out, "swapped", AMDGPU::getCommuteRev);
    writePairs(out, "scalar_address", AMDGPU::getFlatScratchInstSSfromSV);
  }
};
