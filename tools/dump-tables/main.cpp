// Writes the AMDGPU tables of an installed LLVM. Run it through dump-tables.sh.
// The parts are headers, so that LLVM's large ones are compiled only once.

#include "costs.h"
#include "encodings.h"
#include "registers.h"
#include "llvm/IR/Function.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/TargetSelect.h"
#include <fstream>

int main(int argc, char **argv) {
  if (argc != 2)
    report_fatal_error("usage: dump-tables OUT_DIR", false);
  LLVMInitializeAMDGPUTargetInfo();
  LLVMInitializeAMDGPUTarget();
  LLVMInitializeAMDGPUTargetMC();
  LLVMInitializeAMDGPUAsmParser();
  LLVMInitializeAMDGPUDisassembler();
  LLVMContext context;
  Module module("empty", context);
  Function *function = Function::Create(FunctionType::get(Type::getVoidTy(context), false),
                                        GlobalValue::ExternalLinkage, "empty", module);

  Cpu probe("gfx900", *function);
  // Plain names come first, since made-up features are named after the first CPU that has them.
  std::vector<Cpu> cpus;
  for (bool wantsPlain : {true, false})
    for (const SubtargetSubTypeKV &cpu : probe.subtarget->getAllProcessorDescriptions())
      if (StringRef name = cpu.Key; wantsPlain == (name.starts_with("gfx") && !name.contains('-')))
        cpus.emplace_back(cpu.Key, *function);

  auto write = [&](const char *file, auto dump) {
    std::ofstream out(string(argv[1]) + "/" + file);
    dump(out);
    if (!out.flush())
      report_fatal_error(Twine("cannot write ") + file, false);
  };
  OpcodeDump opcodes(cpus, *function);
  write("registers.yaml", [&](auto &out) { RegisterDump(*probe.subtarget->getRegisterInfo()).write(out); });
  write("opcodes.yaml", [&](auto &out) { opcodes.writeOpcodes(out); });
  write("twins.yaml", [&](auto &out) { opcodes.writeTwins(out); });
  write("costs.yaml", [&](auto &out) { writeCosts(out, opcodes, cpus); });
  write("encodings.yaml", [&](auto &out) { EncodingDump(opcodes, cpus).write(out); });
  write("cpus.yaml", [&](auto &out) { writeCpus(out, cpus); });
}
