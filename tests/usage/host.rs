//! Handing a function over by ids, and following the edits.

use mirfold::host::{
    ClassId, Edit, Instruction, InstructionFlags, MemoryOperand, OpcodeId, Operand, PhysicalId, RegisterFlags,
    SubregisterId,
};
use mirfold::{Block, Builder, ErrorKind, Function, MirFile, OperandKind, Options, Pass, VReg, verify};

use crate::gfx900;

const BRANCHES: &str = "
name: branches
body: |
  bb.0:
    %0:vreg_64 = COPY $vgpr0_vgpr1
    %1:sreg_32 = S_MOV_B32 target-flags(amdgpu-abs32-lo) @table + 4
    %2:vgpr_32 = nsz V_MAC_F32_e32 %0.sub0, killed %0.sub1, undef %3:vgpr_32, implicit $mode, implicit $exec
    S_CMP_EQ_U32 1, 1, implicit-def $scc
    S_CBRANCH_SCC1 %bb.2, implicit $scc
  bb.1:
    INLINEASM &\"s_nop 0\", 1, 10, def %4:vgpr_32, 2147483657, %2(tied-def 3), $noreg
  bb.2:
    %5:vreg_64 = REG_SEQUENCE %2, %subreg.sub0, %2, %subreg.sub1
    S_ENDPGM 0, implicit %5, implicit %1
";

fn parsed(text: &str) -> Function {
    MirFile::parse(text).unwrap().function(0, &gfx900()).unwrap()
}

fn body(function: &Function) -> String {
    function.to_string().split_once("body:").unwrap().1.to_owned()
}

fn instruction(name: &str) -> Instruction {
    Instruction::new(OpcodeId::find(&gfx900(), name).unwrap())
}

#[test]
fn a_function_that_is_read_out_and_built_again_by_ids_is_the_same() {
    let (original, mut builder) = (parsed(BRANCHES), Builder::new("copy", &gfx900()));
    (0..6).for_each(|number| _ = builder.add_register(original.class_id(number.into())).unwrap());
    (0..2).for_each(|_| _ = builder.block());
    for block in original.layout() {
        for old in block.instructions() {
            let own = |operand| match original.symbol(operand) {
                Some(OperandKind::Text(text)) => Operand::Text(builder.add_text(text).unwrap()),
                Some(OperandKind::Global { name, offset, target_flags }) => {
                    Operand::Global(builder.add_global(name, offset, target_flags).unwrap())
                }
                _ => operand,
            };
            let operands: Vec<Operand> = old.host_operands().map(own).collect();
            assert_eq!(builder.append(block.id(), old.header(), &operands, &[]), Ok(old.id()));
        }
    }
    assert_eq!(body(&builder.finish().unwrap()), body(&original));
}

#[test]
fn a_folded_branch_lists_its_instructions_then_its_edges_then_its_block() {
    let before = parsed(BRANCHES);
    let mut function = before.clone();
    Pass::FoldOperands.run(&mut function).unwrap();
    let [entry, skipped, exit] = [0, 1, 2].map(Block::from);
    let expected = [
        Edit::Change(4.into()),
        Edit::Remove(3.into()),
        Edit::Remove(5.into()),
        Edit::RemoveEdge(entry, skipped),
        Edit::RemoveEdge(skipped, exit),
        Edit::RemoveBlock(skipped),
    ];
    let edits = function.edits_since(&before);
    assert!(edits.ends_with(&expected), "{edits:?}");
    assert_eq!(function.instruction(4.into()).unwrap().opcode(), "S_BRANCH");
    assert!(function.instruction(5.into()).is_none());
    assert_eq!(function.edits_since(&function), []);
}

#[test]
fn a_new_instruction_comes_after_its_register_and_has_the_line_of_the_one_that_it_serves() {
    let before = parsed("name: f\nbody: |\n  bb.0:\n    %0:vgpr_32 = V_MUL_LO_U32_e64 1000, 2, implicit $exec\n");
    let mut function = before.clone();
    Pass::LegalizeOperands.run(&mut function).unwrap();
    let insert = Edit::Insert { instruction: 1.into(), block: 0.into(), after: None };
    assert_eq!(function.edits_since(&before), [Edit::AddRegister(1.into()), insert, Edit::Change(0.into())]);
    assert_eq!(function.instruction(1.into()).unwrap().header().line, 4);
}

#[test]
fn memory_operands_and_fixed_stack_objects_are_printed_and_obeyed() {
    let (target, entry) = (gfx900(), Block::from(0));
    let mut builder = Builder::new("loads", &target);
    let exec = Operand::register(PhysicalId::find(&target, "exec").unwrap(), RegisterFlags::IMPLICIT);
    let mut result = |class| builder.add_register(ClassId::find(&target, class)).unwrap();
    let (address, results) = (result("vgpr_32"), [result("vgpr_32"), result("vgpr_32")]);
    let slot = Operand::FixedStackObject(builder.add_fixed_stack_object(4, 16));
    let operands = [Operand::register(address, RegisterFlags::DEF), slot, exec];
    builder.append(entry, instruction("V_MOV_B32_e32"), &operands, &[]).unwrap();
    for (result, is_volatile) in results.into_iter().zip([false, true]) {
        let mut memory = MemoryOperand::default();
        (memory.loads, memory.is_volatile, memory.bytes, memory.address_space) = (true, is_volatile, Some(4), 3);
        let [result, address] = [(result, RegisterFlags::DEF), (address, RegisterFlags::empty())]
            .map(|(register, flags)| Operand::register(register, flags));
        let operands = [result, address, Operand::Number(0), Operand::Number(0), exec];
        builder.append(entry, instruction("DS_READ_B32_gfx9"), &operands, &[memory]).unwrap();
    }
    let mut function = builder.finish().unwrap();
    Pass::DeadCode.run(&mut function).unwrap();
    verify(&function).unwrap();
    let text = function.to_string();
    assert_eq!(text.matches("DS_READ").count(), 1, "{text}");
    assert!(text.contains(":: (volatile load (s32), addrspace 3)") && text.contains("offset: 16"), "{text}");
    verify(&parsed(&text)).unwrap();
}

#[test]
fn facts_from_a_host_are_printed_and_read_back() {
    let mut builder = Builder::new("facts", &gfx900());
    builder.set_entry_point(true);
    let block = builder.add_block();
    builder.set_asm_goto_target(block).unwrap();
    builder.set_block_alignment(block, 16).unwrap();
    assert!(builder.set_block_alignment(block, 3).is_err());
    let end = builder.append(block, instruction("S_ENDPGM"), &[Operand::Number(0)], &[]).unwrap();
    builder.set_debug_number(end, 5).unwrap();
    assert!(builder.set_debug_number(1.into(), 6).is_err());
    let text = builder.finish().unwrap().to_string();
    for fact in ["isEntryFunction: true", "bb.1 (inlineasm-br-indirect-target, align 16):", "0, debug-instr-number 5"] {
        assert!(text.contains(fact), "{text}");
    }
    assert_eq!(parsed(&text).instruction(end).unwrap().debug_number(), Some(5));
}

#[test]
fn an_id_that_names_nothing_is_an_error() {
    let (target, entry) = (gfx900(), Block::from(0));
    let mut builder = Builder::new("wrong", &target);
    let mut flagged = instruction("INLINEASM");
    flagged.flags = InstructionFlags::from(1 << 25);
    let errors = [
        builder.add_register(Some(u32::MAX.into())).err(),
        builder.add_live_in(entry, 0.into()).err(),
        builder.add_argument(PhysicalId::find(&target, "vgpr0").unwrap(), Some(VReg::from(0))).err(),
        builder.set_successors(entry, &[(1.into(), 1)]).err(),
        builder.append(1.into(), instruction("INLINEASM"), &[], &[]).err(),
        builder.append(entry, flagged, &[], &[]).err(),
        builder.append(entry, instruction("INLINEASM"), &[], &[MemoryOperand::default()]).err(),
        builder.add_text("two\nlines").err(),
    ];
    for (index, error) in errors.into_iter().enumerate() {
        assert_eq!(error.map(|error| error.kind()), Some(ErrorKind::InvalidArgument), "call {index}");
    }
    assert_eq!(builder.finish().unwrap().instruction_count(), 0);
    assert_eq!(SubregisterId::from(0).name(&target), None);
}

#[test]
fn each_register_id_that_is_accepted_is_the_id_of_its_name() {
    let target = gfx900();
    let ids = [1, 2, 3, 4, 64, 129].into_iter().flat_map(|units| (0..6000).map(move |first| units << 16 | first));
    let named: Vec<_> = ids.map(PhysicalId::from).filter_map(|id| Some((id, id.name(&target)?))).collect();
    assert!(named.iter().any(|entry| entry.1 == "vgpr0_vgpr1") && named.iter().any(|entry| entry.1 == "exec"));
    named.iter().for_each(|(id, name)| assert_eq!(PhysicalId::find(&target, name), Some(*id), "{name}"));
}

#[test]
fn a_disabled_rule_has_to_exist() {
    let mut options = Options::default();
    options.disabled_rules.push("fews".to_owned());
    let error = Pass::FoldOperands.run_with(&mut parsed(BRANCHES), &options).unwrap_err();
    assert!(error.message().starts_with("unknown rule `fews`"), "{error}");
}
