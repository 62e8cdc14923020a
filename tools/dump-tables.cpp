// Writes targets/amdgpu/generated/ from an installed LLVM 22. Run it through dump-tables.sh.

#include "llvm/CodeGen/TargetInstrInfo.h"
#include "llvm/CodeGen/TargetRegisterInfo.h"
#include "llvm/CodeGen/TargetSubtargetInfo.h"
#include "llvm/IR/Function.h"
#include "llvm/IR/Module.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/Regex.h"
#include "llvm/Target/TargetMachine.h"
#include <fstream>
#include <map>
#include <set>

extern "C" void LLVMInitializeAMDGPUTargetInfo();
extern "C" void LLVMInitializeAMDGPUTarget();
extern "C" void LLVMInitializeAMDGPUTargetMC();

// The AMDGPU headers are not installed, but the static libraries hold these symbols.
namespace llvm {
namespace AMDGPU {
enum class OpName : uint8_t {};
OpName getOperandIdxName(uint16_t, int16_t);
int getVOPe32(uint16_t);
int getCommuteRev(uint16_t);
int getCommuteOrig(uint16_t);
int getMFMAEarlyClobberOp(uint16_t);
int getFlatScratchInstSSfromSV(uint16_t);
} // namespace AMDGPU
class SIInstrInfo {
public:
  int pseudoToMCOpcode(int) const;
};
} // namespace llvm

using namespace llvm;
using std::string;
using Words = std::vector<string>;

namespace {

constexpr unsigned HardwareModes = 5;
constexpr unsigned UnnamedOperand = 138;
const char *const Header = "# Generated from LLVM 22 by tools/dump-tables.sh. Do not edit.\nformat: 1\n";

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

struct Cpu {
  string name;
  std::unique_ptr<TargetMachine> machine;
  const TargetSubtargetInfo *subtarget;
  string encoding, schedule;
};

Cpu makeCpu(const string &name, const Function &function) {
  string error;
  Triple triple("amdgcn-amd-amdhsa");
  const Target *target = TargetRegistry::lookupTarget(triple, error);
  std::unique_ptr<TargetMachine> machine(target->createTargetMachine(triple, name, "", {}, std::nullopt));
  const TargetSubtargetInfo *subtarget = machine->getSubtargetImpl(function);
  return {name, std::move(machine), subtarget, "", ""};
}

// ---- Registers ----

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

// ---- Opcodes ----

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
    {1, {"field", ""}},          {2, {"register", ""}},        {13, {"constant", "i32"}},
    {14, {"constant", "i64"}},   {15, {"constant", "i16"}},    {16, {"constant", "f32"}},
    {17, {"constant", "f64"}},   {18, {"constant", "bf16"}},   {19, {"constant", "f16"}},
    {20, {"constant", "v2bf16"}}, {21, {"constant", "v2f16"}}, {22, {"constant", "v2f16_splat"}},
    {23, {"constant", "v2i16"}}, {24, {"literal", "v2f16"}},   {25, {"constant", "v2i32"}},
    {26, {"constant", "v2f32"}}, {27, {"inline", "i16"}},      {28, {"inline", "i32"}},
    {29, {"inline", "i64"}},     {30, {"inline", "bf16"}},     {31, {"inline", "f16"}},
    {32, {"inline", "f32"}},     {33, {"inline", "f64"}},      {34, {"inline", "v2i16"}},
    {35, {"inline", "v2bf16"}},  {36, {"inline", "v2f16"}},    {37, {"field", ""}},
    {38, {"embedded", "i32"}},   {39, {"embedded", "i16"}},    {40, {"embedded", "f64"}},
    {41, {"accumulator", "i32"}}, {42, {"accumulator", "f32"}}, {43, {"accumulator", "f64"}},
    {44, {"inline_halves", "i64"}}, {45, {"field", ""}},       {46, {"register", ""}},
};

const std::vector<std::pair<unsigned, string>> GenericFlags = {
    {MCID::Variadic, "variadic"},     {MCID::Meta, "meta"},
    {MCID::Return, "return"},         {MCID::Call, "call"},
    {MCID::Barrier, "barrier"},       {MCID::Terminator, "terminator"},
    {MCID::Branch, "branch"},         {MCID::MayLoad, "may_load"},
    {MCID::MayStore, "may_store"},    {MCID::MayRaiseFPException, "may_raise"},
    {MCID::UnmodeledSideEffects, "side_effects"}, {MCID::Convergent, "convergent"},
};

const std::vector<std::pair<unsigned, string>> TargetFlags = {
    {0, "scalar"},  {1, "vector"},  {2, "short"},   {3, "short"},   {4, "short"},   {5, "short"},
    {7, "short"},   {8, "short"},   {9, "short"},   {10, "long"},   {12, "packed_modifiers"},
    {13, "interpolation"}, {14, "sdwa"}, {15, "dpp"}, {17, "buffer"}, {18, "buffer"}, {20, "image"},
    {21, "image"},  {22, "image"},  {24, "flat"},   {25, "local_memory"}, {29, "interpolation"},
    {54, "matrix"}, {55, "dot"},    {56, "scratch"}, {59, "matrix"}, {63, "matrix"},
};

// Every target has these; targets/generic.yaml declares them.
const std::set<string> SharedOpcodes = {
    "COPY",      "PHI",          "REG_SEQUENCE", "INSERT_SUBREG",  "IMPLICIT_DEF",  "INLINEASM",
    "INLINEASM_BR", "DBG_VALUE", "DBG_VALUE_LIST", "DBG_INSTR_REF", "DBG_PHI",      "DBG_LABEL"};

class OpcodeDump {
  const TargetInstrInfo &info;
  const TargetRegisterInfo &registers;
  std::vector<unsigned> opcodes;
  std::map<unsigned, string> operandNames;
  std::map<string, std::vector<bool>> encodings;
  std::map<Words, string> modeClasses;

  string name(unsigned opcode) const { return info.getName(opcode).str(); }

  unsigned nameId(unsigned opcode, unsigned index) const {
    return unsigned(AMDGPU::getOperandIdxName(opcode, index));
  }

  string className(const MCOperandInfo &operand) {
    Words byMode;
    for (unsigned mode = 0; mode < HardwareModes; ++mode) {
      int id = info.MCInstrInfo::getOpRegClassID(operand, mode);
      // A mode that lacks the class never runs the opcode; the first mode's class keeps it readable.
      byMode.push_back(id >= 0 ? StringRef(registers.getRegClassName(registers.getRegClass(id))).lower()
                               : mode ? byMode[0] : "");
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
    if (unsigned id = nameId(opcode, index); id != UnnamedOperand)
      fields.push_back("name: " + (operandNames.count(id) ? operandNames.at(id) : "op" + number(id)));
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
  explicit OpcodeDump(std::vector<Cpu> &cpus)
      : info(*cpus[0].subtarget->getInstrInfo()), registers(*cpus[0].subtarget->getRegisterInfo()) {
    constexpr uint64_t ImageFlags = 7 << 20;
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
    // CPUs that encode the same opcodes share a made-up feature, named after the first of them.
    std::map<std::vector<bool>, string> families;
    for (Cpu &cpu : cpus) {
      std::vector<bool> has(info.getNumOpcodes());
      auto *encoder = reinterpret_cast<const SIInstrInfo *>(cpu.subtarget->getInstrInfo());
      for (unsigned opcode : opcodes)
        has[opcode] = encoder->pseudoToMCOpcode(opcode) != -1;
      cpu.encoding = families.try_emplace(has, "enc-" + cpu.name).first->second;
      encodings[cpu.encoding] = has;
    }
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

  // The models keep a vector unit busy only for matrix and transcendental opcodes. They give the other
  // slow ones a longer latency instead, by one cycle for each further cycle that they take to issue.
  unsigned issueCost(const Cpu &cpu, unsigned opcode, unsigned fullRate) const {
    const MCSchedModel &model = cpu.subtarget->getSchedModel();
    const MCInstrDesc &desc = info.get(opcode);
    constexpr uint64_t Vector = 1 << 1;
    if (!(desc.TSFlags & Vector) || desc.mayLoad() || desc.mayStore() || !model.hasInstrSchedModel())
      return 1;
    return std::max(latency(cpu, opcode) + 1, fullRate + 1) - fullRate;
  }

  unsigned latency(const Cpu &cpu, unsigned opcode) const {
    const MCSchedModel &model = cpu.subtarget->getSchedModel();
    if (!model.hasInstrSchedModel())
      return 1;
    const MCSchedClassDesc &schedClass = *model.getSchedClassDesc(info.get(opcode).getSchedClass());
    return schedClass.isValid() && !schedClass.isVariant() ? MCSchedModel::computeInstrLatency(*cpu.subtarget, schedClass) : 1;
  }

  unsigned find(StringRef wanted) const {
    return *find_if(opcodes, [&](unsigned opcode) { return info.getName(opcode) == wanted; });
  }

  // CPUs with the same costs share a made-up feature, named after the first of them.
  void writeCosts(std::ostream &out, std::vector<Cpu> &cpus) const {
    std::map<std::map<unsigned, Words>, string> schedules;
    out << Header << "amendments:\n";
    for (Cpu &cpu : cpus) {
      std::map<unsigned, Words> byCost;
      unsigned fullRate = latency(cpu, find("V_AND_B32_e32"));
      for (unsigned opcode : opcodes)
        if (unsigned cost = issueCost(cpu, opcode, fullRate); cost > 1)
          byCost[cost].push_back(name(opcode));
      auto [schedule, isNew] = schedules.try_emplace(byCost, "sched-" + cpu.name);
      cpu.schedule = schedule->second;
      if (isNew)
        for (auto &[cost, names] : byCost)
          out << "  - when: [" << cpu.schedule << "]\n    issue_cost: " << cost << "\n    opcodes: " << list(names, "      ") << "\n";
    }
  }

  void writeTwins(std::ostream &out) const {
    out << Header << "twins:\n";
    writePairs(out, "same", AMDGPU::getVOPe32);
    writePairs(out, "same", AMDGPU::getMFMAEarlyClobberOp);
    writePairs(out, "swapped", AMDGPU::getCommuteRev);
    writePairs(out, "scalar_address", AMDGPU::getFlatScratchInstSSfromSV);
  }
};

void writeCpus(std::ostream &out, const std::vector<Cpu> &cpus) {
  Words all;
  for (const SubtargetFeatureKV &feature : cpus[0].subtarget->getAllProcessorFeatures())
    all.push_back(feature.Key);
  out << Header << "features: " << list(all, "  ") << "\ncpus:\n";
  for (const Cpu &cpu : cpus) {
    Words features = {cpu.encoding, cpu.schedule};
    for (const SubtargetFeatureKV &feature : cpu.subtarget->getEnabledProcessorFeatures())
      features.push_back(feature.Key);
    out << "  - name: " << cpu.name << "\n    features: " << list(features, "      ") << "\n";
  }
}

} // namespace

int main(int argc, char **argv) {
  if (argc != 2)
    report_fatal_error("usage: dump-tables OUT_DIR", false);
  LLVMInitializeAMDGPUTargetInfo();
  LLVMInitializeAMDGPUTarget();
  LLVMInitializeAMDGPUTargetMC();
  LLVMContext context;
  Module module("empty", context);
  Function *function = Function::Create(FunctionType::get(Type::getVoidTy(context), false),
                                        GlobalValue::ExternalLinkage, "empty", module);

  Cpu probe = makeCpu("gfx900", *function);
  Words names;
  for (const SubtargetSubTypeKV &cpu : probe.subtarget->getAllProcessorDescriptions())
    names.push_back(cpu.Key);
  std::stable_partition(names.begin(), names.end(),
                        [](StringRef name) { return name.starts_with("gfx") && !name.contains('-'); });
  std::vector<Cpu> cpus;
  for (const string &name : names)
    cpus.push_back(makeCpu(name, *function));

  auto write = [&](const char *file, auto dump) {
    std::ofstream out(string(argv[1]) + "/" + file);
    dump(out);
    if (!out.flush())
      report_fatal_error(Twine("cannot write ") + file, false);
  };
  OpcodeDump opcodes(cpus);
  write("registers.yaml", [&](auto &out) { RegisterDump(*probe.subtarget->getRegisterInfo()).write(out); });
  write("opcodes.yaml", [&](auto &out) { opcodes.writeOpcodes(out); });
  write("twins.yaml", [&](auto &out) { opcodes.writeTwins(out); });
  write("costs.yaml", [&](auto &out) { opcodes.writeCosts(out, cpus); });
  write("cpus.yaml", [&](auto &out) { writeCpus(out, cpus); });
}
