// Builds mirfold's copy of a MachineFunction. Virtual registers and stack objects keep LLVM's numbers.

#pragma once

#include "function_info.h"
#include "tables.h"
#include "llvm/CodeGen/MachineFrameInfo.h"
#include "llvm/CodeGen/MachineRegisterInfo.h"

namespace mirfold {

// What the ids in mirfold's copy stand for.
struct Originals {
  std::vector<MachineBasicBlock *> blocks;
  // An instruction's line is one more than its id.
  std::vector<MachineInstr *> instructions;
  // Globals and texts, by their kind and value.
  DenseMap<std::pair<unsigned, int64_t>, MachineOperand> symbols;

  MachineInstr *atLine(size_t line) const { return line - 1 < instructions.size() ? instructions[line - 1] : nullptr; }
};

class Importer {
public:
  Importer(MachineFunction &function, Tables &tables, Originals &originals, Failure &failure)
      : function(function), registerInfo(function.getRegInfo()), tables(tables), originals(originals),
        failure(failure) {}

  // Null after a failure.
  Owned<MirfoldFunction> run() {
    std::string name;
    raw_string_ostream escaped(name);
    printEscapedString(function.getName(), escaped);
    builder = failure.make<MirfoldBuilder>(mirfold_builder_new, tables.target, name.empty() ? "unnamed" : name.c_str());
    addInfo();
    addAttributes();
    addStackObjects();
    addRegisters();
    addBlocks();
    for (auto [id, block] : enumerate(originals.blocks))
      for (MachineInstr &instruction : block->instrs())
        addInstruction(id, instruction);
    if (failure)
      return nullptr;
    Owned<MirfoldFunction> copy = failure.make<MirfoldFunction>(mirfold_builder_finish_for_pass, builder.release());
    // The allocator may look at the register that a hint names.
    for (unsigned number : seq(registerInfo.getNumVirtRegs()))
      if (Register hint = registerInfo.getSimpleHint(Register::index2VirtReg(number)); hint.isVirtual())
        failure.check(mirfold_function_track(copy.get(), hint.virtRegIndex()));
    return copy;
  }

private:
  void addInfo() {
    FunctionInfo info(function);
    failure.check(mirfold_builder_set_entry_point(builder.get(), info.isEntryPoint));
    for (const std::string &setting : info.turnedOff)
      failure.check(mirfold_builder_turn_off(builder.get(), setting.c_str()));
    uint32_t resource = mirfold_target_find(tables.target, MIRFOLD_TABLE_REGISTERS, info.scratchResource.c_str());
    if (resource != MIRFOLD_NONE)
      failure.check(mirfold_builder_set_scratch_resource(builder.get(), resource));
  }

  void addAttributes() {
    // LLVM ends both strings of an attribute with a zero.
    SmallVector<const char *, 64> strings;
    for (Attribute attribute : function.getFunction().getAttributes().getFnAttrs())
      if (attribute.isStringAttribute())
        strings.append({attribute.getKindAsString().data(), attribute.getValueAsString().data()});
    failure.check(mirfold_builder_set_attributes(builder.get(), strings.data(), strings.size()));
  }

  void addStackObjects() {
    const MachineFrameInfo &frame = function.getFrameInfo();
    for (int index : seq(frame.getObjectIndexBegin(), frame.getObjectIndexEnd())) {
      // One that is dead or of variable size has no size, but it has to keep its number.
      uint32_t size = std::clamp<int64_t>(frame.getObjectSize(index), 1, UINT32_MAX);
      uint32_t alignment = std::min<uint64_t>(frame.getObjectAlign(index).value(), 1U << 31);
      failure.check(index < 0
                        ? mirfold_builder_add_fixed_stack_object(builder.get(), size, frame.getObjectOffset(index))
                        : mirfold_builder_add_stack_object(builder.get(), size, alignment));
    }
  }

  void addRegisters() {
    std::vector<uint32_t> classes(registerInfo.getNumVirtRegs(), MIRFOLD_NONE);
    SmallVector<std::pair<uint32_t, StringLiteral>> flags;
    for (auto [number, id] : enumerate(classes)) {
      // Instruction selection leaves many registers that nothing names.
      Register reg = Register::index2VirtReg(number);
      const TargetRegisterClass *own = registerInfo.getRegClassOrNull(reg);
      if (registerInfo.reg_empty(reg)) {
        id = own ? tables.classes.find(own->getID()) : MIRFOLD_NONE;
        continue;
      }
      id = own ? tables.classes.toMirfold(own->getID(), failure) : MIRFOLD_NONE;
      for (StringLiteral flag : tables.registerInfo.getVRegFlagsOfReg(reg, function))
        flags.emplace_back(number, flag);
    }
    // Most instructions define a register, so that count is near enough.
    originals.instructions.reserve(classes.size());
    failure.check(mirfold_builder_add_registers(builder.get(), classes.data(), classes.size(), classes.size()));
    for (auto [number, flag] : flags)
      failure.check(mirfold_builder_set_register_flag(builder.get(), number, flag.data()));
    for (auto [physical, receiver] : registerInfo.liveins())
      failure.check(mirfold_builder_add_argument(builder.get(), tables.registers.toMirfold(physical, failure),
                                                 receiver.isVirtual() ? receiver.virtRegIndex() : MIRFOLD_NONE));
  }

  void addBlocks() {
    blockIds.resize(function.getNumBlockIDs());
    for (MachineBasicBlock &block : function) {
      if (!originals.blocks.empty())
        failure.check(mirfold_builder_add_block(builder.get(), &blockIds[block.getNumber()]));
      originals.blocks.push_back(&block);
    }
    for (auto [id, block] : enumerate(originals.blocks)) {
      SmallVector<MirfoldEdge, 2> edges;
      for (auto edge = block->succ_begin(); edge != block->succ_end(); ++edge)
        edges.push_back({blockIds[(*edge)->getNumber()], block->getSuccProbability(edge).getNumerator()});
      failure.check(mirfold_builder_set_successors(builder.get(), id, edges.data(), edges.size()));
      for (const MachineBasicBlock::RegisterMaskPair &entry : block->liveins_dbg())
        failure.check(
            mirfold_builder_add_live_in(builder.get(), id, tables.registers.toMirfold(entry.PhysReg, failure)));
      if (block->hasAddressTaken())
        failure.check(mirfold_builder_set_address_taken(builder.get(), id));
      if (block->isInlineAsmBrIndirectTarget())
        failure.check(mirfold_builder_set_asm_goto_target(builder.get(), id));
      if (uint64_t alignment = block->getAlignment().value(); alignment > 1)
        failure.check(mirfold_builder_set_block_alignment(builder.get(), id, std::min<uint64_t>(alignment, 1U << 31)));
    }
  }

  void addInstruction(uint32_t block, MachineInstr &instruction) {
    originals.instructions.push_back(&instruction);
    MirfoldInstruction header = {tables.opcodes.toMirfold(instruction.getOpcode(), failure),
                                 tables.flagsOf(instruction), uint32_t(originals.instructions.size())};
    SmallVector<MirfoldOperand, 16> operands;
    operands.resize_for_overwrite(instruction.getNumOperands());
    MirfoldOperand *own = operands.data();
    for (const MachineOperand &operand : instruction.operands())
      *own++ = convert(operand, instruction);
    SmallVector<MirfoldMemoryOperand, 2> accesses;
    for (const MachineMemOperand *access : instruction.memoperands())
      accesses.push_back(convert(*access));
    failure.check(mirfold_builder_append(builder.get(), block, header, operands.data(), operands.size(),
                                         accesses.data(), accesses.size()));
  }

  static MirfoldOperand plain(MirfoldOperandKind kind, int64_t value) { return {kind, 0, 0, 0, value}; }

  MirfoldOperand convert(const MachineOperand &operand, const MachineInstr &instruction) {
    if (operand.isReg())
      return convertRegister(operand);
    if (!operand.isImm() || operand.getTargetFlags())
      return convertAddress(operand);
    if (!isTargetSpecificOpcode(instruction.getOpcode()) &&
        instruction.isOperandSubregIdx(instruction.getOperandNo(&operand)))
      return plain(MIRFOLD_OPERAND_SUBREGISTER, tables.subregisters.toMirfold(operand.getImm(), failure));
    return plain(MIRFOLD_OPERAND_NUMBER, operand.getImm());
  }

  MirfoldOperand convertAddress(const MachineOperand &operand) {
    if (operand.isGlobal())
      return convertGlobal(operand);
    if (operand.getTargetFlags())
      return keep(operand);
    if (operand.isMBB())
      return plain(MIRFOLD_OPERAND_BLOCK, blockIds[operand.getMBB()->getNumber()]);
    if (operand.isFI() && operand.getIndex() < 0)
      return plain(MIRFOLD_OPERAND_FIXED_STACK_OBJECT,
                   operand.getIndex() - function.getFrameInfo().getObjectIndexBegin());
    return operand.isFI() ? plain(MIRFOLD_OPERAND_STACK_OBJECT, operand.getIndex()) : keep(operand);
  }

  MirfoldOperand convertRegister(const MachineOperand &operand) {
    Register reg = operand.getReg();
    MirfoldOperand own = reg.isVirtual()
                             ? plain(MIRFOLD_OPERAND_VIRTUAL, reg.virtRegIndex())
                             : plain(MIRFOLD_OPERAND_PHYSICAL, reg ? tables.registers.toMirfold(reg, failure) : 0);
    own.flags = operand.isDef() * MIRFOLD_REGISTER_DEF | operand.isImplicit() * MIRFOLD_REGISTER_IMPLICIT |
                operand.isInternalRead() * MIRFOLD_REGISTER_INTERNAL | operand.isDead() * MIRFOLD_REGISTER_DEAD |
                operand.isKill() * MIRFOLD_REGISTER_KILLED | operand.isUndef() * MIRFOLD_REGISTER_UNDEF |
                operand.isEarlyClobber() * MIRFOLD_REGISTER_EARLY_CLOBBER |
                (reg.isPhysical() && operand.isRenamable()) * MIRFOLD_REGISTER_RENAMABLE;
    if (operand.getSubReg() && reg)
      own.subregister = tables.subregisters.toMirfold(operand.getSubReg(), failure);
    if (operand.isUse() && operand.isTied())
      own.tie = operand.getParent()->findTiedOperandIdx(operand.getOperandNo()) + 1;
    return own;
  }

  MirfoldOperand convertGlobal(const MachineOperand &operand) {
    const char *flags = operand.getTargetFlags() ? nullptr : "";
    for (auto [value, name] : tables.instructionInfo.getSerializableDirectMachineOperandTargetFlags())
      if (value == operand.getTargetFlags())
        flags = name;
    if (!flags)
      return keep(operand);
    MirfoldOperand own = {};
    failure.check(mirfold_builder_add_global(builder.get(), operand.getGlobal()->getName().str().c_str(),
                                             operand.getOffset(), flags, &own));
    // Names don't tell all globals apart, since some have none.
    const MachineOperand &first = originals.symbols.try_emplace({own.kind, own.value}, operand).first->second;
    return first.isIdenticalTo(operand) ? own : keep(operand);
  }

  // Passes only carry such an operand along, so its text need say no more than its kind.
  MirfoldOperand keep(const MachineOperand &operand) {
    const char *text = operand.isMetadata() ? "<metadata>" : operand.isRegMask() ? "<register mask>" : "<symbol>";
    MirfoldOperand own = {};
    failure.check(mirfold_builder_add_text(builder.get(), text, &own));
    originals.symbols.try_emplace({own.kind, own.value}, operand);
    return own;
  }

  static MirfoldMemoryOperand convert(const MachineMemOperand &access) {
    LocationSize size = access.getSize();
    uint32_t bytes = size.hasValue() ? size.getValue().getKnownMinValue() : 0;
    bool isConstant = access.isInvariant() && access.isDereferenceable() && !access.isAtomic();
    MirfoldOrdering ordering = isConstant ? MIRFOLD_ORDERING_CONSTANT : convert(access.getMergedOrdering());
    return {access.isLoad(), access.isStore(), access.isVolatile(), ordering, bytes, access.getAddrSpace()};
  }

  static MirfoldOrdering convert(AtomicOrdering ordering) {
    switch (ordering) {
    case AtomicOrdering::NotAtomic:
      return MIRFOLD_ORDERING_NOT_ATOMIC;
    case AtomicOrdering::Unordered:
      return MIRFOLD_ORDERING_UNORDERED;
    case AtomicOrdering::Monotonic:
      return MIRFOLD_ORDERING_MONOTONIC;
    case AtomicOrdering::Acquire:
      return MIRFOLD_ORDERING_ACQUIRE;
    case AtomicOrdering::Release:
      return MIRFOLD_ORDERING_RELEASE;
    case AtomicOrdering::AcquireRelease:
      return MIRFOLD_ORDERING_ACQUIRE_RELEASE;
    default:
      return MIRFOLD_ORDERING_SEQUENTIALLY_CONSISTENT;
    }
  }

  MachineFunction &function;
  const MachineRegisterInfo &registerInfo;
  Tables &tables;
  Originals &originals;
  Failure &failure;
  Owned<MirfoldBuilder> builder;
  // By LLVM's number, which need not follow the layout.
  std::vector<uint32_t> blockIds;
};

} // namespace mirfold
