//! Work that has been done before: an instruction again, or a compare that recovers a lane mask.

use super::Generator;
use super::instruction::Request;
use crate::analysis::Access;
use crate::mir::{Block, Inst, Operand, Operands};
use crate::target::{Bank, Element, SubReg, WORD};

pub(super) fn instruction(generator: &mut Generator) -> Option<()> {
    let earlier = generator.choose(&generator.scope.clone())?;
    let function = &generator.function;
    let defines = |&inst: &_| function.operands(inst).first().and_then(Operand::defined_vreg) == Some(earlier);
    let inst = function.all_insts().find(defines)?;
    repeat(generator, inst)?;
    generator.publish(Operand::read(earlier, SubReg::WHOLE));
    Some(())
}

/// Repeats some of what the blocks after the head of an if have computed from values that the head had.
pub(super) fn from_other_arm(generator: &mut Generator, head: Block) {
    let function = &generator.function;
    let mut of_the_arm = Vec::new();
    let mut repeatable = Vec::new();
    for inst in function.all_insts().filter(|&inst| function.block_of(inst) > Some(head)) {
        let operands = function.operands(inst);
        if !operands.iter().filter_map(Operand::used_vreg).any(|source| of_the_arm.contains(&source)) {
            repeatable.push(inst);
        }
        of_the_arm.extend(operands.iter().filter_map(Operand::defined_vreg));
    }
    for inst in repeatable {
        if generator.percent(40) {
            repeat(generator, inst);
        }
    }
}

fn repeat(generator: &mut Generator, inst: Inst) -> Option<()> {
    let function = &generator.function;
    let (data, desc, operands) = function.contents(inst);
    let earlier = operands.first()?.defined_vreg().filter(|_| Access::of(function, inst).reads.is_empty())?;
    let opcode = desc.opcode;
    let flags = data.flags;
    let class = function.class(earlier)?;
    let is_plain = desc.meaning().is_some() && desc.def_count() == 1 && !desc.slots()[0].early_clobber;
    let sources = operands.get(1..desc.slots().len()).filter(|_| is_plain)?;
    let sources = Operands::from_slice(sources);
    let result = generator.register_of(class);
    let repeat = generator.push(opcode, &[&[Operand::def(result)], &sources[..]].concat());
    generator.facts[result].defined &= generator.facts[earlier].defined;
    generator.function.inst_mut(repeat).flags = flags;
    generator.publish_results(repeat);
    Some(())
}

pub(super) fn compare_of_select(generator: &mut Generator) -> Option<()> {
    let arm = |this: &mut Generator| {
        if this.percent(90) { Operand::Imm(this.rng.i64(-1..3)) } else { this.value(Bank::Vector, WORD, Element::I32) }
    };
    let [first, second, third] = [(); 3].map(|()| arm(generator));
    let select = generator.one_of(&["V_CNDMASK_B32_e64"])?;
    let selected = generator.compute(select, &Request::plain().with_sources(&[first, second]))?;
    generator.interleave();
    let compare = generator.one_of(&["V_CMP_EQ_U32_e64", "V_CMP_NE_U32_e64", "V_CMP_LT_I32_e64"])?;
    generator.finish_with(compare, &Request::plain().with_sources(&[selected, third]))
}
