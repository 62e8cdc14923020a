//! The interpreter against the tables, which it doesn't read: each must agree with the other.

use super::decode::has_semantics;
use crate::check::{CompareOptions, Verdict, compare};
use crate::mir::{Function, Operand, Place, RegFlags, implicit_operands, modifiers};
use crate::target::{Opcode, OpcodeFlags, Role, SubReg, Takes};
use crate::{Architecture, Target};

/// Moderate in every float format, and different in every integer one.
const SOURCES: [i64; 3] = [0x4009_3E11_3FA1_3D03, 0x3FF3_4122_4053_4105, 0x4011_3C33_3F15_4207];

fn targets() -> [Target; 4] {
    ["gfx600", "gfx803", "gfx950", "gfx1250"].map(|cpu| Architecture::amdgpu().target(cpu, "").unwrap())
}

fn available(target: &Target) -> impl Iterator<Item = Opcode> {
    target.opcodes().filter(|&opcode| target.flags(opcode).contains(OpcodeFlags::AVAILABLE))
}

/// A function that shows the first result of one instruction.
fn with_one(target: &Target, opcode: Opcode, sources: [i64; 3]) -> Function {
    let mut function = Function::new("one", target);
    let desc = target.desc(opcode);
    let end = Place::End(function.new_block());
    let carry = target.roles().carry.unwrap();
    let any_class = target.registers().find_class("vreg_64").unwrap();
    function.insert(end, Opcode::COPY, &[Operand::physical(carry, RegFlags::DEF), Operand::Imm(sources[2])]);
    let mut operands = Vec::new();
    for (position, slot) in desc.slots().iter().enumerate() {
        let plays = |roles: [Role; 3]| roles.iter().position(|&role| desc.position(role) == Some(position));
        let value = sources[plays(Role::SOURCES).unwrap_or(2)];
        let register = function.new_vreg(desc.class(position).unwrap_or(any_class));
        operands.push(match slot.takes {
            _ if position < desc.def_count() => Operand::def(register),
            Takes::Embedded => Operand::Imm(value),
            _ if plays(Role::MODIFIERS).is_some() && desc.is(OpcodeFlags::PACKED_MODIFIERS) => {
                Operand::Imm(modifiers::OP_SEL_HI)
            }
            Takes::Field => Operand::Imm(0),
            _ => {
                function.insert(end, Opcode::COPY, &[Operand::def(register), Operand::Imm(value)]);
                Operand::read(register, SubReg::WHOLE)
            }
        });
    }
    let mut shown = match operands.first().and_then(Operand::defined_vreg) {
        Some(result) => Operand::read(result, SubReg::WHOLE),
        None => Operand::physical(carry, RegFlags::empty()),
    };
    shown.as_reg_mut().unwrap().flags = RegFlags::IMPLICIT;
    operands.extend(implicit_operands(target, opcode));
    function.insert(end, opcode, &operands);
    function.insert(end, target.find_opcode("S_ENDPGM").unwrap(), &[Operand::Imm(0), shown]);
    function
}

fn verdict(before: &Function, after: &Function) -> Verdict {
    compare(before, after, &CompareOptions { runs: 1, ..CompareOptions::default() }).verdict
}

#[test]
fn every_opcode_that_the_folder_evaluates_has_semantics() {
    let [target, ..] = targets();
    let is_evaluated =
        |opcode: &Opcode| target.desc(*opcode).meaning().is_some_and(|it| it.is_integer() || it.adds.is_some());
    let evaluated: Vec<Opcode> = target.opcodes().filter(is_evaluated).collect();
    let lacking = evaluated.iter().filter(|&&opcode| !has_semantics(&target, opcode));
    assert_eq!(lacking.map(|&opcode| target.opcode_name(opcode)).collect::<Vec<_>>(), [""; 0]);
    assert!(evaluated.len() > 200);
    assert!(!has_semantics(&target, target.find_opcode("V_SAD_U32_e64").unwrap()));
}

#[test]
fn every_arithmetic_and_memory_opcode_runs() {
    let runs = OpcodeFlags::VECTOR | OpcodeFlags::SCALAR | OpcodeFlags::MAY_LOAD | OpcodeFlags::MAY_STORE;
    for target in targets() {
        // Image opcodes are many and alike.
        for opcode in
            available(&target).filter(|opcode| !target.desc(*opcode).is(OpcodeFlags::IMAGE) || opcode.0 % 64 == 0)
        {
            let function = with_one(&target, opcode, SOURCES);
            let desc = target.desc(opcode);
            match verdict(&function, &function) {
                Verdict::Equal => {}
                Verdict::Undecided(_) if !desc.is(runs) || desc.is(OpcodeFlags::TERMINATOR) => {}
                other => panic!("{}: {other:?}", target.opcode_name(opcode)),
            }
        }
    }
}

#[test]
fn twins_and_commuted_sources_give_the_same_value() {
    let swapped = [SOURCES[1], SOURCES[0], SOURCES[2]];
    let mut faults = Vec::new();
    for target in targets() {
        // What the other half of a 16-bit result holds does depend on the encoding, so only what both define counts.
        let same = |pair: [(Opcode, [i64; 3]); 2]| {
            let [first, second] = pair.map(|(opcode, sources)| with_one(&target, opcode, sources));
            [verdict(&first, &second), verdict(&second, &first)].iter().any(|verdict| matches!(verdict, Verdict::Equal))
        };
        for opcode in available(&target).filter(|&opcode| target.desc(opcode).is_creatable()) {
            let twins = target.twins(opcode).filter(|twin| target.desc(twin.opcode).is_creatable());
            let twins = twins.map(|twin| (twin.opcode, if twin.swapped { swapped } else { SOURCES }));
            let commuted = target.desc(opcode).is(OpcodeFlags::SYMMETRIC).then_some((opcode, swapped));
            for other in twins.chain(commuted).filter(|&other| !same([(opcode, SOURCES), other])) {
                faults.push(format!(
                    "{}: {} and {}",
                    target.cpu(),
                    target.opcode_name(opcode),
                    target.opcode_name(other.0)
                ));
            }
        }
        for name in ["V_SUB_F32_e64", "V_LSHLREV_B32_e32", "V_CMP_LT_I32_e64", "V_DIV_FIXUP_F32_e64"] {
            let opcode = target.find_opcode(name).unwrap();
            assert!(!same([(opcode, SOURCES), (opcode, swapped)]), "{name}");
        }
    }
    assert!(faults.is_empty(), "{faults:#?}");
}
