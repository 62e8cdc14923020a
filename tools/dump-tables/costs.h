// Writes costs.yaml from LLVM's scheduling models.

#pragma once

#include "opcodes.h"

unsigned latency(const Cpu &cpu, const MCInstrDesc &desc) {
  const MCSchedModel &model = cpu.subtarget->getSchedModel();
  if (!model.hasInstrSchedModel())
    return 1;
  const MCSchedClassDesc &schedClass = *model.getSchedClassDesc(desc.getSchedClass());
  bool isFixed = schedClass.isValid() && !schedClass.isVariant();
  return isFixed ? MCSchedModel::computeInstrLatency(*cpu.subtarget, schedClass) : 1;
}

// The models express a slow vector opcode as a longer latency: one cycle more for each further cycle of issue.
// A scalar opcode or one that reaches memory has a latency that says nothing about its rate.
void writeCosts(std::ostream &out, const OpcodeDump &dump, std::vector<Cpu> &cpus) {
  unsigned plainest = *find_if(dump.opcodes, [&](unsigned opcode) { return dump.name(opcode) == "V_AND_B32_e32"; });
  std::map<std::map<unsigned, Words>, string> schedules;
  out << Header << "amendments:\n";
  for (Cpu &cpu : cpus) {
    std::map<unsigned, Words> byCost;
    unsigned fullRate = latency(cpu, dump.info.get(plainest));
    for (unsigned opcode : dump.opcodes) {
      const MCInstrDesc &desc = dump.info.get(opcode);
      if ((desc.TSFlags & VectorFlag) && !desc.mayLoad() && !desc.mayStore() && latency(cpu, desc) > fullRate)
        byCost[latency(cpu, desc) - fullRate + 1].push_back(dump.name(opcode));
    }
    auto [schedule, isNew] = schedules.try_emplace(byCost, "sched-" + cpu.name);
    cpu.schedule = schedule->second;
    if (isNew)
      for (auto &[cost, names] : byCost)
        out << "  - when: [" << cpu.schedule << "]\n    issue_cost: " << cost
            << "\n    opcodes: " << list(names, "      ") << "\n";
  }
}
