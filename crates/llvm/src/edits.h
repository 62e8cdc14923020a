// Makes mirfold's edits in the MachineFunction. Instructions are changed in place, and so keep their side data.
//
// All edits are translated and held to LLVM's tables before the first is made. Only that step can fail, so a function
// gets all of them or none.

#pragma once

#include "import.h"

namespace mirfold {

class Editor {
public:
  Editor(MachineFunction &function, Tables &tables, const Originals &originals, Failure &failure)
      : function(function), registerInfo(function.getRegInfo()), tables(tables), originals(originals), failure(failure),
        instructions(originals.instructions) {}

  void translate(const MirfoldFunction *folded, const MirfoldReport *report) {
    this->folded = folded;
    size_t count = 0;
    const MirfoldEdit *edits = mirfold_report_edits(report, &count);
    steps.reserve(count);
    for (const MirfoldEdit &edit : ArrayRef(edits, count)) {
      Step &step = steps.emplace_back();
      step.edit = edit;
      if (edit.kind == MIRFOLD_EDIT_KIND_ADD_REGISTER || edit.kind == MIRFOLD_EDIT_KIND_SET_CLASS)
        step.newClass = classOf(edit.subject);
      else if (edit.kind == MIRFOLD_EDIT_KIND_INSERT ||
               (edit.kind == MIRFOLD_EDIT_KIND_CHANGE && !translateSources(step)))
        translateInstruction(step);
    }
  }

  // Returns whether there was any edit.
  bool apply() {
    for (const Step &step : steps)
      apply(step);
    // Call sites in a `.mir` file count on numbers without gaps.
    if (function.size() < originals.blocks.size())
      function.RenumberBlocks();
    return !steps.empty();
  }

private:
  struct Step {
    MirfoldEdit edit;
    const TargetRegisterClass *newClass = nullptr;
    // Null if only some sources change. The edit then gives their positions, and `operands` has just those.
    const MCInstrDesc *description = nullptr;
    MirfoldInstruction header = {};
    SmallVector<MachineOperand, 2> operands;
    // The positions of a result and of the source that is tied to it.
    SmallVector<std::pair<unsigned, unsigned>, 1> ties;
  };

  MachineInstr *find(uint32_t id) const { return id < instructions.size() ? instructions[id] : nullptr; }

  const TargetRegisterClass *classOf(uint32_t number) {
    return tables.registerInfo.getRegClass(tables.classes.toLLVM(mirfold_function_class(folded, number), failure));
  }

  // Returns false if more changes than sources that are registers or numbers.
  bool translateSources(Step &step) {
    if (step.edit.after == MIRFOLD_NONE)
      return false;
    auto isPlain = [](const MachineOperand &it) {
      return it.isImm() || (it.isReg() && it.isUse() && !it.isInternalRead());
    };
    for (uint32_t positions = step.edit.after; positions; positions &= positions - 1) {
      unsigned position = countr_zero(positions);
      MirfoldOperand own = {};
      failure.check(mirfold_function_operand(folded, step.edit.subject, position, &own));
      const MachineOperand &old = find(step.edit.subject)->getOperand(position);
      step.operands.push_back(convert(own));
      if (!isPlain(old) || !isPlain(step.operands.back()) || (old.isReg() && old.isTied()) != (own.tie != 0)) {
        step.operands.clear();
        return false;
      }
    }
    return true;
  }

  void translateInstruction(Step &step) {
    SmallVector<MirfoldOperand, 32> operands;
    size_t count = operands.capacity();
    do {
      operands.resize_for_overwrite(count);
      failure.check(mirfold_function_instruction(folded, step.edit.subject, &step.header, operands.data(),
                                                 operands.size(), &count));
    } while (count > operands.size());
    if (failure)
      return;
    operands.truncate(count);
    step.description = &tables.instructionInfo.get(tables.opcodes.toLLVM(step.header.opcode, failure));
    step.operands.reserve(count);
    for (auto [position, operand] : enumerate(operands)) {
      step.operands.push_back(convert(operand));
      if (operand.tie)
        step.ties.emplace_back(operand.tie - 1, position);
    }
    const MachineInstr *old = find(step.edit.subject);
    if (!failure && (!old || &old->getDesc() != step.description) && !fitsDescription(step))
      failure.note("LLVM and the tables disagree on the operands of " +
                   tables.instructionInfo.getName(step.description->getOpcode()));
  }

  bool fitsDescription(const Step &step) {
    const MCInstrDesc &description = *step.description;
    ArrayRef<MachineOperand> all = step.operands;
    auto explicitOnes = all.take_until([](const MachineOperand &it) { return it.isReg() && it.isImplicit(); });
    if (explicitOnes.size() < description.getNumOperands() ||
        (explicitOnes.size() > description.getNumOperands() && !description.isVariadic()))
      return false;
    for (auto [position, operand] : enumerate(all.take_front(description.getNumOperands()))) {
      int tie = description.getOperandConstraint(position, MCOI::TIED_TO);
      if ((operand.isReg() && operand.isDef()) != (position < description.getNumDefs()) ||
          (tie >= 0 && !is_contained(step.ties, std::pair<unsigned, unsigned>(tie, position))))
        return false;
      const TargetRegisterClass *wanted = operandClass(function, description, position);
      if (wanted && operand.isReg() && operand.getReg().isVirtual() && !operand.getSubReg() &&
          !wanted->hasSubClassEq(classOf(operand.getReg().virtRegIndex())))
        return false;
    }
    auto has = [&](ArrayRef<MCPhysReg> listed, bool isDef) {
      return all_of(listed, [&](MCPhysReg reg) {
        return any_of(all.drop_front(explicitOnes.size()), [&](const MachineOperand &it) {
          return it.isReg() && it.isDef() == isDef && tables.registerInfo.regsOverlap(it.getReg(), reg);
        });
      });
    };
    return has(description.implicit_defs(), /*isDef=*/true) && has(description.implicit_uses(), /*isDef=*/false);
  }

  MachineOperand convert(const MirfoldOperand &operand) {
    switch (operand.kind) {
    case MIRFOLD_OPERAND_VIRTUAL:
      return convertRegister(Register::index2VirtReg(operand.value), operand);
    case MIRFOLD_OPERAND_PHYSICAL:
      return convertRegister(operand.value ? tables.registers.toLLVM(operand.value, failure) : 0, operand);
    case MIRFOLD_OPERAND_NUMBER:
      return MachineOperand::CreateImm(operand.value);
    case MIRFOLD_OPERAND_STACK_OBJECT:
      return MachineOperand::CreateFI(operand.value);
    case MIRFOLD_OPERAND_FIXED_STACK_OBJECT:
      return MachineOperand::CreateFI(operand.value + function.getFrameInfo().getObjectIndexBegin());
    case MIRFOLD_OPERAND_BLOCK:
      return MachineOperand::CreateMBB(originals.blocks[operand.value]);
    case MIRFOLD_OPERAND_SUBREGISTER:
      return MachineOperand::CreateImm(tables.subregisters.toLLVM(operand.value, failure));
    }
    if (auto found = originals.symbols.find({operand.kind, operand.value}); found != originals.symbols.end())
      return found->second;
    failure.note("a pass made an address that the function did not have");
    return MachineOperand::CreateImm(0);
  }

  MachineOperand convertRegister(Register reg, const MirfoldOperand &operand) {
    auto is = [&](MirfoldRegisterFlags flag) { return (operand.flags & flag) != 0; };
    bool isDef = is(MIRFOLD_REGISTER_DEF);
    unsigned subregister = operand.subregister ? tables.subregisters.toLLVM(operand.subregister, failure) : 0;
    return MachineOperand::CreateReg(reg, isDef, is(MIRFOLD_REGISTER_IMPLICIT), !isDef && is(MIRFOLD_REGISTER_KILLED),
                                     isDef && is(MIRFOLD_REGISTER_DEAD), is(MIRFOLD_REGISTER_UNDEF),
                                     is(MIRFOLD_REGISTER_EARLY_CLOBBER), subregister, /*isDebug=*/false,
                                     is(MIRFOLD_REGISTER_INTERNAL), is(MIRFOLD_REGISTER_RENAMABLE));
  }

  void apply(const Step &step) {
    uint32_t subject = step.edit.subject;
    switch (step.edit.kind) {
    case MIRFOLD_EDIT_KIND_ADD_REGISTER:
      registerInfo.createVirtualRegister(step.newClass);
      return;
    case MIRFOLD_EDIT_KIND_SET_CLASS:
      return registerInfo.setRegClass(Register::index2VirtReg(subject), step.newClass);
    case MIRFOLD_EDIT_KIND_INSERT:
      return insert(step);
    case MIRFOLD_EDIT_KIND_CHANGE:
      return step.description ? change(*find(subject), step) : changeSources(*find(subject), step);
    case MIRFOLD_EDIT_KIND_REMOVE:
      if (find(subject)->shouldUpdateAdditionalCallInfo())
        function.eraseAdditionalCallInfo(find(subject));
      return find(subject)->eraseFromBundle();
    case MIRFOLD_EDIT_KIND_REMOVE_EDGE:
      return originals.blocks[step.edit.block]->removeSuccessor(originals.blocks[subject], /*NormalizeSuccProbs=*/true);
    case MIRFOLD_EDIT_KIND_REDIRECT_EDGE:
      return originals.blocks[step.edit.block]->replaceSuccessor(originals.blocks[subject],
                                                                 originals.blocks[step.edit.after]);
    case MIRFOLD_EDIT_KIND_REMOVE_BLOCK:
      return originals.blocks[subject]->eraseFromParent();
    }
  }

  void insert(const Step &step) {
    instructions.resize(std::max<size_t>(instructions.size(), step.edit.subject + 1));
    MachineInstr *&instruction = instructions[step.edit.subject];
    if (instruction) {
      instruction->removeFromParent();
    } else {
      const MachineInstr *served = originals.atLine(step.header.line);
      instruction = function.CreateMachineInstr(*step.description, served ? served->getDebugLoc() : DebugLoc(),
                                                /*NoImplicit=*/true);
      fill(*instruction, step);
    }
    MachineBasicBlock &block = *originals.blocks[step.edit.block];
    MachineInstr *previous = find(step.edit.after);
    block.insert(previous ? std::next(previous->getIterator()) : block.instr_begin(), instruction);
  }

  void changeSources(MachineInstr &instruction, const Step &step) {
    uint32_t positions = step.edit.after;
    for (const MachineOperand &source : step.operands) {
      MachineOperand &own = instruction.getOperand(countr_zero(positions));
      positions &= positions - 1;
      if (source.isImm()) {
        own.ChangeToImmediate(source.getImm());
        continue;
      }
      own.ChangeToRegister(source.getReg(), /*isDef=*/false, source.isImplicit(), source.isKill(), /*isDead=*/false,
                           source.isUndef());
      own.setSubReg(source.getSubReg());
    }
  }

  void change(MachineInstr &instruction, const Step &step) {
    // Debug instructions may name a result by the instruction's number and the result's position.
    auto keepsItsPlace = [&](const MachineOperand &result) {
      return result.getOperandNo() < step.operands.size() && result.isIdenticalTo(step.operands[result.getOperandNo()]);
    };
    if (instruction.peekDebugInstrNum() && !all_of(instruction.defs(), keepsItsPlace))
      instruction.dropDebugNumber();
    while (unsigned count = instruction.getNumOperands())
      instruction.removeOperand(count - 1);
    instruction.setDesc(*step.description);
    fill(instruction, step);
  }

  void fill(MachineInstr &instruction, const Step &step) {
    for (const MachineOperand &operand : step.operands)
      instruction.addOperand(function, operand);
    for (auto [result, source] : step.ties)
      if (!instruction.getOperand(source).isTied())
        instruction.tieOperands(result, source);
    tables.setFlags(instruction, step.header.flags);
  }

  MachineFunction &function;
  MachineRegisterInfo &registerInfo;
  Tables &tables;
  const Originals &originals;
  Failure &failure;
  // The originals, and those that have been inserted.
  std::vector<MachineInstr *> instructions;
  const MirfoldFunction *folded = nullptr;
  std::vector<Step> steps;
};

} // namespace mirfold
