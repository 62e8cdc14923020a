// LLVM's encoder, printer, disassembler and assembler for one CPU.

#pragma once

#include "opcodes.h"
#include "llvm/MC/MCAsmInfo.h"
#include "llvm/MC/MCCodeEmitter.h"
#include "llvm/MC/MCContext.h"
#include "llvm/MC/MCDisassembler/MCDisassembler.h"
#include "llvm/MC/MCInstPrinter.h"
#include "llvm/MC/MCObjectFileInfo.h"
#include "llvm/MC/MCParser/MCAsmParser.h"
#include "llvm/MC/MCParser/MCTargetAsmParser.h"
#include "llvm/MC/MCStreamer.h"
#include "llvm/Support/SourceMgr.h"

class Assembler {
  const TargetMachine &machine;
  std::unique_ptr<MCSubtargetInfo> subtarget;
  MCContext context;
  std::unique_ptr<MCObjectFileInfo> sections;
  std::unique_ptr<MCCodeEmitter> emitter;
  std::unique_ptr<MCInstPrinter> printer;
  // LLVM has none before gfx8.
  std::unique_ptr<MCDisassembler> disassembler;

  struct Recorder : MCStreamer {
    std::vector<MCInst> instructions;

    explicit Recorder(MCContext &context) : MCStreamer(context) {}
    void emitInstruction(const MCInst &inst, const MCSubtargetInfo &) override { instructions.push_back(inst); }
    bool emitSymbolAttribute(MCSymbol *, MCSymbolAttr) override { return true; }
    void emitCommonSymbol(MCSymbol *, uint64_t, Align) override {}
    void emitZerofill(MCSection *, MCSymbol *, uint64_t, Align, SMLoc) override {}
  };

public:
  // What the assembler makes of one line.
  struct Assembled {
    string bytes, error;
  };

  // The column of the mode classes.
  const unsigned mode = OpcodeDump::modeOf(*subtarget);

  Assembler(const TargetMachine &machine, const string &cpu, const string &features)
      : machine(machine), subtarget(createSubtarget(amdgpu(), cpu, features)),
        context(AmdHsa, machine.getMCAsmInfo(), machine.getMCRegisterInfo(), subtarget.get()),
        sections(amdgpu().createMCObjectFileInfo(context, false)) {
    context.setObjectFileInfo(sections.get());
    emitter.reset(amdgpu().createMCCodeEmitter(*machine.getMCInstrInfo(), context));
    printer.reset(amdgpu().createMCInstPrinter(AmdHsa, 0, *machine.getMCAsmInfo(), *machine.getMCInstrInfo(),
                                               *machine.getMCRegisterInfo()));
    if (subtarget->checkFeatures("+gfx8-insts"))
      disassembler.reset(amdgpu().createMCDisassembler(*subtarget, context));
  }

  const FeatureBitset &features() const { return subtarget->getFeatureBits(); }
  void toggle(unsigned feature) { subtarget->ToggleFeature(feature); }
  bool disassembles() const { return disassembler != nullptr; }

  string encode(const MCInst &inst) const {
    SmallString<32> bytes;
    SmallVector<MCFixup> fixups;
    emitter->encodeInstruction(inst, bytes, fixups, *subtarget);
    return string(bytes);
  }

  string print(const MCInst &inst) const {
    string text;
    raw_string_ostream stream(text);
    printer->printInst(&inst, 0, "", *subtarget, stream);
    return StringRef(text).trim().str();
  }

  // Empty unless the bytes are exactly one instruction.
  string disassemble(const string &bytes) const {
    MCInst inst;
    uint64_t size = 0;
    auto status = disassembler->getInstruction(inst, size, arrayRefFromStringRef(bytes), 0, nulls());
    return status == MCDisassembler::Success && size == bytes.size() ? print(inst) : "";
  }

  std::vector<Assembled> assemble(const Words &lines) {
    std::vector<Assembled> results(lines.size());
    string text = join(lines, "\n") + "\n";
    SourceMgr sources;
    sources.AddNewSourceBuffer(MemoryBuffer::getMemBuffer(text), {});
    auto noteError = [](const SMDiagnostic &error, void *results) {
      static_cast<std::vector<Assembled> *>(results)->at(error.getLineNo() - 1).error = error.getMessage();
    };
    sources.setDiagHandler(noteError, &results);
    Recorder recorder(context);
    std::unique_ptr<MCAsmParser> parser(createMCAsmParser(sources, context, recorder, *machine.getMCAsmInfo()));
    std::unique_ptr<MCTargetAsmParser> targetParser(
        amdgpu().createMCAsmParser(*subtarget, *parser, *machine.getMCInstrInfo(), {}));
    parser->setTargetParser(*targetParser);
    parser->Run(/*NoInitialTextSection=*/false, /*NoFinalize=*/true);
    for (const MCInst &inst : recorder.instructions)
      results.at(sources.FindLineNumber(inst.getLoc()) - 1).bytes = encode(inst);
    return results;
  }
};
