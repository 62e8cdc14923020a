// Writes opcodes.yaml and twins.yaml.

#pragma once

#include "cpus.h"

constexpr unsigned HardwareModes = 5;
constexpr unsigned UnnamedOperand = 138;
// Bits of MCInstrDesc::TSFlags.
constexpr uint64_t VectorFlag = 1 << 1, PackedModifiersFlag = 1 << 12, ImageFlags = 7 << 20;

// LLVM keeps operand names as bare numbers, so each name is learnt from a known operand.
const std::map<string, Words> NamedOperands = {
    {"V_FMA_F32_e64",
     {"vdst", "src0_modifiers", "src0", "src1_modifiers", "src1", "src2_modifiers", "src2", "clamp", "omod"}},
    {"V_PK_FMA_F16", {"", "", "", "", "", "", "", "", "op_sel", "op_sel_hi", "neg_lo", "neg_hi"}},
    {"BUFFER_LOAD_DWORD_OFFEN", {"vdata", "vaddr", "srsrc", "soffset", "offset", "cpol", "swz"}},
    {"DS_WRITE2_B32", {"addr", "data0", "data1", "offset0", "offset1", "gds"}},
    {"V_MOV_B32_dpp", {"", "old", "", "dpp_ctrl", "row_mask", "bank_mask", "bound_ctrl"}},
    {"V_ADD_U32_sdwa", {"", "", "", "", "", "", "dst_sel", "dst_unused", "src0_sel", "src1_sel"}},
    {"V_ADD_CO_U32_e64", {"", "sdst"}},
    {"SCRATCH_LOAD_DWORD_SADDR", {"", "saddr"}},
    {"S_LOAD_DWORD_IMM", {"", "sbase"}},
    {"V_FMAAK_F32", {"", "", "", "imm"}},
    {"S_MOVK_I32", {"", "simm16"}},
    {"V_WRITELANE_B32", {"", "", "", "vdst_in"}},
    {"V_BITOP3_B32_e64", {"", "", "", "", "bitop3"}},
    {"V_CVT_F32_FP8_OP_SEL_e64", {"", "", "byte_sel"}},
};

// MCOperandInfo::OperandType: what else the operand takes besides a register, and as which type.
const std::map<unsigned, std::pair<string, string>> OperandTypes = {
    {1, {"field", ""}},           {2, {"register", ""}},
    {13, {"constant", "i32"}},    {14, {"constant", "i64"}},
    {15, {"constant", "i16"}},    {16, {"constant", "f32"}},
    {17, {"constant", "f64"}},    {18, {"constant", "bf16"}},
    {19, {"constant", "f16"}},    {20, {"constant", "v2bf16"}},
    {21, {"constant", "v2f16"}},  {22, {"constant", "v2f16_splat"}},
    {23, {"constant", "v2i16"}},  {24, {"literal", "v2f16"}},
    {25, {"constant", "v2i32"}},  {26, {"constant", "v2f32"}},
    {27, {"inline", "i16"}},      {28, {"inline", "i32"}},
    {29, {"inline", "i64"}},      {30, {"inline", "bf16"}},
    {31, {"inline", "f16"}},      {32, {"inline", "f32"}},
    {33, {"inline", "f64"}},      {34, {"inline", "v2i16"}},
    {35, {"inline", "v2bf16"}},   {36, {"inline", "v2f16"}},
    {37, {"field", ""}},          {38, {"embedded", "i32"}},
    {39, {"embedded", "i16"}},    {40, {"embedded", "f64"}},
    {41, {"accumulator", "i32"}}, {42, {"accumulator", "f32"}},
    {43, {"accumulator", "f64"}}, {44, {"inline_halves", "i64"}},
    {45, {"field", ""}},          {46, {"register", ""}},
};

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

const std::vector<std::pair<unsigned, string>> TargetFlags = {
    {0, "scalar"},
    {1, "vector"},
    {2, "short"},
    {3, "short"},
    {4, "short"},
    {5, "short"},
    {7, "short"},
    {8, "short"},
    {9, "short"},
    {10, "long"},
    {12, "packed_modifiers"},
    {13, "interpolation"},
    {14, "sdwa"},
    {15, "dpp"},
    {17, "buffer"},
    {18, "buffer"},
    {20, "image"},
    {21, "image"},
    {22, "image"},
    {24, "flat"},
    {25, "local_memory"},
    {29, "interpolation"},
    {54, "matrix"},
    {55, "dot"},
    {56, "scratch"},
    {59, "matrix"},
    {63, "matrix"},
};

// Every target has these; targets/generic.yaml declares them.
const std::set<string> SharedOpcodes = {"COPY",           "PHI",           "REG_SEQUENCE", "INSERT_SUBREG",
                                        "IMPLICIT_DEF",   "INLINEASM",     "INLINEASM_BR", "DBG_VALUE",
                                        "DBG_VALUE_LIST", "DBG_INSTR_REF", "DBG_PHI",      "DBG_LABEL"};

class OpcodeDump {
  std::map<unsigned, string> operandNames;
  std::map<string, std::vector<bool>> encodings;
  std::map<Words, string> modeClasses;

  unsigned nameId(unsigned opcode, unsigned index) const { return unsigned(AMDGPU::getOperandIdxName(opcode, index)); }

  string className(const MCOperandInfo &operand) {
    Words byMode;
    for (unsigned mode = 0; mode < HardwareModes; ++mode) {
      int id = info.MCInstrInfo::getOpRegClassID(operand, mode);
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
    string regClass = className(slot);
    if (!regClass.empty())
      fields.push_back("class: " + regClass);
    auto type = OperandTypes.find(slot.OperandType);
    auto [takes, element] = type != OperandTypes.end() ? type->second : std::pair<string, string>{"anything", ""};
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
    for (auto &[bit, flag] : TargetFlags)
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

  void writePairs(std::ostream &out, const char *key, int (*twin)(uint16_t)) const {
    for (unsigned opcode : opcodes)
      if (int other = twin(opcode); other >= 0 && unsigned(other) != opcode)
        out << "  - {" << key << ": " << list({name(opcode), name(other)}) << "}\n";
  }

public:
  const TargetInstrInfo &info;
  const TargetRegisterInfo &registers;
  // Those that instruction selection may give.
  std::vector<unsigned> opcodes;

  explicit OpcodeDump(std::vector<Cpu> &cpus)
      : info(*cpus[0].subtarget->getInstrInfo()), registers(*cpus[0].subtarget->getRegisterInfo()) {
    for (unsigned opcode = 0; opcode < info.getNumOpcodes(); ++opcode) {
      const MCInstrDesc &desc = info.get(opcode);
      bool selected = desc.isPseudo() || (desc.TSFlags & ImageFlags) || name(opcode) == "V_ILLEGAL";
      if (selected && !info.getName(opcode).starts_with("G_") && !SharedOpcodes.count(name(opcode)))
        opcodes.push_back(opcode);
      if (auto known = NamedOperands.find(name(opcode)); known != NamedOperands.end())
        for (auto [index, label] : enumerate(known->second))
          if (!label.empty() && !operandNames.emplace(nameId(opcode, index), label).second)
            report_fatal_error(Twine("two names for one operand: ") + label);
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

  string operandName(unsigned opcode, unsigned index) const {
    unsigned id = nameId(opcode, index);
    return id == UnnamedOperand ? "" : operandNames.count(id) ? operandNames.at(id) : "op" + number(id);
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
