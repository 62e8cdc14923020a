// Writes encodings.yaml: which CPUs have an opcode, and which bits of its fields are encoded.
// LLVM's instruction tables promise too much of both, so each is tried: encoded, and read back.

#pragma once

#include "assembler.h"
#include "opcodes.h"
#include "llvm/ADT/StringSwitch.h"

// The fields that folding sets, with their widths in bits.
const std::map<string, unsigned> ProbedFields = {
    {"src0_modifiers", 5}, {"src1_modifiers", 5}, {"src2_modifiers", 5}, {"clamp", 1}, {"omod", 2}};
constexpr int64_t OpSelHi = 8, SelectDword = 6;

class EncodingDump {
  using FieldBits = std::map<string, unsigned>;

  const OpcodeDump &dump;
  std::vector<Cpu> &cpus;
  std::map<std::pair<const Cpu *, string>, std::unique_ptr<Assembler>> assemblers;
  std::map<int, std::vector<MCRegister>> choices;
  std::map<std::pair<unsigned, unsigned>, MCInst> plainInstructions;

  // Some opcodes are for a mode of the CPU that is not its default, and their names say which.
  Assembler &assemblerFor(const Cpu &cpu, unsigned opcode) {
    StringRef name = dump.info.getName(opcode);
    string mode = name.contains("_t16")      ? "+real-true16"
                  : name.contains("_fake16") ? "-real-true16"
                  : name.contains("_w64")    ? "+wavefrontsize64"
                                             : "";
    std::unique_ptr<Assembler> &assembler = assemblers[{&cpu, mode}];
    if (!assembler) {
      // llc compiles for the generic CPUs as it does for these, but the assembler knows nothing of them.
      StringRef model =
          StringSwitch<StringRef>(cpu.name).Case("generic", "gfx600").Case("generic-hsa", "gfx700").Default(cpu.name);
      assembler = std::make_unique<Assembler>(*cpu.machine, model.str(), mode);
    }
    return *assembler;
  }

  // The members of a class that are in the bank which every encoding takes.
  const std::vector<MCRegister> &registersOf(int regClass) {
    std::vector<MCRegister> &members = choices[regClass];
    for (StringRef bank : {"VGPR", "AGPR", "SGPR", ""})
      if (members.empty())
        copy_if(*dump.registers.getRegClass(regClass), back_inserter(members), [&](MCRegister reg) {
          StringRef name = dump.registers.getName(reg);
          return name.starts_with(bank) && !name.ends_with("_HI16");
        });
    return members;
  }

  // An instruction with distinct registers and with fields that change nothing.
  MCInst plain(const Cpu &cpu, unsigned opcode) {
    unsigned mode = assemblerFor(cpu, opcode).mode;
    auto [entry, isNew] = plainInstructions.try_emplace({opcode, mode});
    for (unsigned index = 0; isNew && index < dump.info.get(opcode).getNumOperands(); ++index)
      entry->second.addOperand(plainOperand(entry->second, opcode, index, mode));
    MCInst inst = entry->second;
    inst.setOpcode(cpu.realOpcode(opcode));
    // A real DPP opcode has one field more.
    while (inst.size() < dump.info.get(inst.getOpcode()).getNumOperands())
      inst.addOperand(MCOperand::createImm(0));
    return inst;
  }

  MCOperand plainOperand(const MCInst &earlier, unsigned opcode, unsigned index, unsigned mode) {
    const MCInstrDesc &desc = dump.info.get(opcode);
    if (int tie = desc.getOperandConstraint(index, MCOI::TIED_TO); tie >= 0)
      return earlier.getOperand(tie);
    string name = dump.operandName(opcode, index);
    int regClass = dump.operandClass(opcode, index, mode);
    if (name == "dst_sel")
      return MCOperand::createImm(SelectDword);
    if (regClass < 0) {
      bool isPacked = (desc.TSFlags & PackedModifiersFlag) && !dump.info.getName(opcode).contains("_MIX");
      return MCOperand::createImm(isPacked && StringRef(name).ends_with("_modifiers") ? OpSelHi : 0);
    }
    if (name == "src1" && dump.info.getName(opcode).starts_with("V_DIV_SCALE"))
      return earlier.getOperand(index - 2);
    const std::vector<MCRegister> &members = registersOf(regClass);
    auto free = find_if(members, [&](MCRegister reg) {
      return none_of(earlier, [&](MCOperand it) { return it.isReg() && dump.registers.regsOverlap(it.getReg(), reg); });
    });
    return MCOperand::createReg(free == members.end() ? members.front() : *free);
  }

  // ---- Which CPUs have an opcode ----

  static StringRef mnemonic(StringRef text) { return text.split(' ').first; }

  static bool exists(Assembler &assembler, const string &text, const string &bytes) {
    // The printer's remark where the real opcode has other operands than the pseudo-instruction.
    if (StringRef(text).contains("/*Invalid"))
      return false;
    if (assembler.disassembles())
      return mnemonic(assembler.disassemble(bytes)) == mnemonic(text);
    string error = assembler.assemble({text})[0].error;
    return !StringRef(error).contains("not supported") && !StringRef(error).starts_with("invalid instruction");
  }

  // Whether the CPU has the opcode, or would have it with one feature toggled.
  bool has(const Cpu &cpu, unsigned opcode, std::optional<unsigned> toggled = {}) {
    Assembler &assembler = assemblerFor(cpu, opcode);
    MCInst inst = plain(cpu, opcode);
    string text = assembler.print(inst), bytes = assembler.encode(inst);
    if (toggled)
      assembler.toggle(*toggled);
    bool result = exists(assembler, text, bytes);
    if (toggled)
      assembler.toggle(*toggled);
    return result;
  }

  // A condition that holds for `having` and not for `lacking`. It names the features that make the difference,
  // so that it follows -mattr too. CPUs that no single feature tells apart are left in `lacking`.
  Words needs(unsigned opcode, const std::vector<const Cpu *> &having, std::vector<const Cpu *> &lacking) {
    std::vector<std::pair<const SubtargetFeatureKV *, bool>> causes;
    auto isOn = [](const Cpu *cpu, const SubtargetFeatureKV *feature) {
      return cpu->subtarget->hasFeature(feature->Value);
    };
    auto excluded = [&](auto cause) {
      return count_if(lacking, [&](const Cpu *cpu) { return isOn(cpu, cause.first) != cause.second; });
    };
    if (having.empty() || lacking.empty())
      return {};
    for (const SubtargetFeatureKV &feature : having[0]->subtarget->getAllProcessorFeatures()) {
      std::pair cause{&feature, isOn(having[0], &feature)};
      if (all_of(having, [&](const Cpu *cpu) { return isOn(cpu, &feature) == cause.second; }) && excluded(cause) &&
          (!has(*having[0], opcode, feature.Value) || has(*lacking[0], opcode, feature.Value)))
        causes.push_back(cause);
    }
    Words condition;
    while (!causes.empty()) {
      auto best = *std::max_element(causes.begin(), causes.end(),
                                    [&](auto left, auto right) { return excluded(left) < excluded(right); });
      condition.push_back((best.second ? "" : "-") + string(best.first->Key));
      erase_if(lacking, [&](const Cpu *cpu) { return isOn(cpu, best.first) != best.second; });
      erase_if(causes, [&](auto cause) { return !excluded(cause); });
    }
    return condition;
  }

  // ---- Which bits its fields have ----

  // The fields that lack a bit. A bit counts if it shows in the text, and the text and the bytes give each other.
  FieldBits fieldBits(const Cpu &cpu, unsigned opcode) {
    Assembler &assembler = assemblerFor(cpu, opcode);
    const MCInst base = plain(cpu, opcode);
    const string baseText = assembler.print(base), baseBytes = assembler.encode(base);
    FieldBits fields;
    Words texts = {baseText};
    struct Candidate {
      string field;
      unsigned bit;
      string bytes;
    };
    std::vector<Candidate> candidates = {{"", 0, baseBytes}};
    for (unsigned index = 0; index < dump.info.get(opcode).getNumOperands(); ++index) {
      auto field = ProbedFields.find(dump.operandName(opcode, index));
      for (unsigned bit = 1; field != ProbedFields.end() && bit < 1u << field->second; bit <<= 1) {
        fields.try_emplace(field->first, 0);
        MCInst inst = base;
        inst.getOperand(index).setImm(base.getOperand(index).getImm() ^ bit);
        string text = assembler.print(inst), bytes = assembler.encode(inst);
        if (text == baseText || bytes == baseBytes)
          continue;
        texts.push_back(text);
        candidates.push_back({field->first, bit, bytes});
      }
    }
    if (fields.empty())
      return fields;
    std::vector<Assembler::Assembled> assembled = assembler.assemble(texts);
    auto disassembles = [&](size_t index) {
      return assembler.disassembles() && assembler.disassemble(candidates[index].bytes) == texts[index];
    };
    auto assembles = [&](size_t index) { return assembled[index].bytes == candidates[index].bytes; };
    // A tool that already misreads the plain instruction, for the sake of some other field, has no say.
    bool asksDisassembler = disassembles(0), asksAssembler = assembles(0);
    for (size_t index = 1; index < texts.size(); ++index)
      if ((!asksDisassembler || disassembles(index)) && (!asksAssembler || assembles(index)))
        fields[candidates[index].field] |= candidates[index].bit;
    for (auto &[field, width] : ProbedFields)
      if (fields.count(field) && fields[field] == (1u << width) - 1)
        fields.erase(field);
    return fields;
  }

  // The keys of an amendment for each way in which the encoding families limit the fields.
  Words fieldAmendments(unsigned opcode, const std::vector<const Cpu *> &having) {
    std::map<string, FieldBits> byFamily;
    std::set<FieldBits> distinct;
    for (const Cpu *cpu : having)
      if (!byFamily.count(cpu->encoding))
        distinct.insert(byFamily[cpu->encoding] = fieldBits(*cpu, opcode));
    Words amendments;
    for (const FieldBits &fields : distinct) {
      Words masks, own, others;
      for (auto &[field, bits] : fields)
        masks.push_back(field + ": " + number(bits));
      for (auto &[family, bits] : byFamily)
        bits == fields ? own.push_back(family) : others.push_back("-" + family);
      string keys = "field_bits: {" + join(masks, ", ") + "}";
      if (masks.empty())
        continue;
      if (others.size() < own.size())
        amendments.push_back(others.empty() ? keys : keys + "\n    when: " + list(others));
      else
        for (const string &family : own)
          amendments.push_back(keys + "\n    when: [" + family + "]");
    }
    return amendments;
  }

public:
  EncodingDump(const OpcodeDump &dump, std::vector<Cpu> &cpus) : dump(dump), cpus(cpus) {}

  void write(std::ostream &out) {
    // Many names stand for the same features.
    std::map<FeatureBitset, const Cpu *> models;
    std::vector<const Cpu *> probed;
    for (const Cpu &cpu : cpus)
      if (models.try_emplace(cpu.subtarget->getFeatureBits(), &cpu).second)
        probed.push_back(&cpu);

    // Opcodes by the keys of their amendment.
    std::map<string, Words> amendments;
    std::map<unsigned, std::pair<Words, std::vector<const Cpu *>>> conditions;
    std::map<const Cpu *, std::vector<unsigned>> unexplained;
    for (unsigned opcode : dump.opcodes) {
      // The disassembler chooses among the image opcodes by their fields, so their names say too little to probe.
      // An opcode that is encoded already has the same bytes on every CPU.
      if ((dump.info.get(opcode).TSFlags & ImageFlags) || SelectedEncodings.match(dump.name(opcode)))
        continue;
      std::vector<const Cpu *> having, lacking;
      for (const Cpu *cpu : probed)
        if (int real = cpu->realOpcode(opcode); real >= 0 && !dump.info.get(real).isPseudo())
          (has(*cpu, opcode) ? having : lacking).push_back(cpu);
      if (having.empty() && lacking.empty())
        amendments["flags: [pseudo]"].push_back(dump.name(opcode));
      Words condition = needs(opcode, having, lacking);
      conditions[opcode] = {condition, lacking};
      for (const Cpu *cpu : lacking)
        unexplained[cpu].push_back(opcode);
      for (const string &keys : fieldAmendments(opcode, having))
        amendments[keys].push_back(dump.name(opcode));
    }

    std::map<std::vector<unsigned>, string> isas;
    for (Cpu &cpu : cpus)
      cpu.isa =
          isas.try_emplace(unexplained[models.at(cpu.subtarget->getFeatureBits())], "isa-" + cpu.name).first->second;
    for (auto &[opcode, entry] : conditions) {
      auto &[condition, lacking] = entry;
      for (const Cpu *cpu : lacking)
        if (!is_contained(condition, "-" + cpu->isa))
          condition.push_back("-" + cpu->isa);
      if (!condition.empty())
        amendments["needs: " + list(condition)].push_back(dump.name(opcode));
    }
    out << Header << "amendments:\n";
    for (auto &[keys, names] : amendments)
      out << "  - " << keys << "\n    opcodes: " << list(names, "      ") << "\n";
  }
};
