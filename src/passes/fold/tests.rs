//! Tests that go through the tables, where a `.mir` file could only list examples.

use crate::edit::{Draft, Rule};
use crate::expr::known_bits::{self, KnownBits};
use crate::expr::{Node, Op, Symbol, Width, demanded_bits, evaluate, ones};
use crate::mir::{Function, Operand, Place};
use crate::target::{Banks, ClassId, Opcode, OpcodeFlags, Role, SubReg, Target};
use crate::{Architecture, Pass, verify};

fn widest_class(target: &Target, banks: Banks, bits: u16, within: Option<ClassId>) -> Option<ClassId> {
    let classes = target.registers().class_ids().filter(|&id| {
        let class = target.class(id);
        class.allocatable
            && (class.banks, class.bits) == (banks, bits)
            && target.constrain(id, SubReg::WHOLE, within) == Some(id)
    });
    classes.max_by_key(|&id| target.class(id).member_count())
}

fn append(function: &mut Function, opcode: Opcode, operands: &[Operand]) {
    let block = function.blocks().next().unwrap();
    function.insert(Place::End(block), opcode, operands);
}

/// The opcode with both sources from one constant, by way of a tuple and copies.
fn with_one_constant(target: &Target, opcode: Opcode) -> Function {
    let mut function = Function::new("one_constant", target);
    function.new_block();
    let desc = target.desc(opcode);
    let scalar = |bits| widest_class(target, Banks::SCALAR, bits, None).unwrap();
    let (constant, pair) = (function.new_vreg(scalar(32)), function.new_vreg(scalar(64)));
    append(&mut function, target.find_opcode("S_MOV_B32").unwrap(), &[Operand::def(constant), Operand::Imm(13)]);
    let [low, high] = [0, 32].map(|offset| SubReg::new(offset, 32).unwrap());
    let input = Operand::read(constant, SubReg::WHOLE);
    append(
        &mut function,
        Opcode::REG_SEQUENCE,
        &[Operand::def(pair), input, Operand::SubRegIndex(low), input, Operand::SubRegIndex(high)],
    );

    let register_for = |function: &mut Function, position| {
        let (wanted, class) = desc.class(position).map(|id| (id, target.class(id))).unwrap();
        let banks = if class.banks.contains(Banks::VECTOR) { Banks::VECTOR } else { Banks::SCALAR };
        (function.new_vreg(widest_class(target, banks, class.bits, Some(wanted)).unwrap()), class.bits)
    };
    let sources = [(Role::Src0, low), (Role::Src1, high)].map(|(role, half)| {
        let (copy, bits) = register_for(&mut function, desc.position(role).unwrap());
        append(
            &mut function,
            Opcode::COPY,
            &[Operand::def(copy), Operand::read(pair, if bits == 64 { SubReg::WHOLE } else { half })],
        );
        Operand::read(copy, SubReg::WHOLE)
    });
    let results: Vec<_> =
        (0..desc.def_count()).map(|position| Operand::def(register_for(&mut function, position).0)).collect();
    let draft = Draft::new(target, opcode, &results, &sources).unwrap();
    append(&mut function, opcode, &draft.operands);

    // A compare is seen through its flag, and anything else through its value.
    let mut seen = *draft.operands.iter().filter_map(Operand::as_reg).find(|reg| reg.is_def()).unwrap();
    seen.flags = crate::mir::RegFlags::IMPLICIT;
    append(&mut function, target.find_opcode("S_ENDPGM").unwrap(), &[Operand::Imm(0), Operand::Reg(seen)]);
    function
}

/// LLVM's pass crashes on this shape: folding one source removes the operand that it meant to rewrite next.
#[test]
fn every_opcode_with_two_sources_takes_both_from_one_constant() {
    let mut tested = 0;
    for cpu in ["gfx700", "gfx900", "gfx1100", "gfx1200"] {
        let target = Architecture::amdgpu().target(cpu, if cpu == "gfx1200" { "+real-true16" } else { "" }).unwrap();
        for opcode in target.opcodes().filter(|&opcode| target.flags(opcode).contains(OpcodeFlags::AVAILABLE)) {
            let (desc, name) = (target.desc(opcode), target.opcode_name(opcode));
            let Some(meaning) = desc
                .meaning()
                .filter(|meaning| meaning.is_integer() && meaning.formula.nodes().contains(&Node::Variable(1)))
            else {
                continue;
            };
            if desc.position(Role::Src2).is_some() {
                continue;
            }
            let before = with_one_constant(&target, opcode);
            let mut after = before.clone();
            Pass::FoldOperands.run(&mut after).unwrap();
            verify(&after).unwrap_or_else(|error| panic!("{name} on {cpu}: {error}\n{after}"));
            if desc.def_count() > 0 && !meaning.formula.has(Symbol::Flag) {
                assert!(after.all_insts().all(|inst| after.opcode(inst) != opcode), "{name} on {cpu} stays:\n{after}");
            }
            #[cfg(feature = "cli")]
            {
                let verdict = crate::check::compare(&before, &after, &Default::default()).verdict;
                assert!(matches!(verdict, crate::check::Verdict::Equal), "{name} on {cpu}: {verdict:?}");
            }
            tested += 1;
        }
    }
    assert!(tested > 500, "only {tested} opcodes");
}

#[test]
fn the_manual_has_every_rule() {
    let manual =
        [include_str!("../../../docs/reference/rules.md"), include_str!("../../../docs/reference/prepass.md")].concat();
    let target = Architecture::amdgpu().target("", "").unwrap();
    for rule in Rule::built_in() {
        let name = rule.name(&target);
        assert!(manual.contains(&format!("`{name}`")), "{name} is missing");
    }
}

#[test]
fn every_rule_of_algebra_has_a_test() {
    let tests = include_str!("../../../mir-tests/fold/algebra.mir");
    for rule in Architecture::amdgpu().target("", "").unwrap().rules() {
        let is_traced = |line: &str| line.starts_with("# TRACE:") && line.contains(&format!("}}}}{}{{{{", rule.name));
        assert!(tests.lines().any(is_traced), "no TRACE line names {}", rule.name);
    }
}

/// `mirfold prove` settles this for all values. This needs no solver.
#[test]
fn known_and_demanded_bits_hold_for_random_values() {
    let mut state = 1_u64;
    let mut random = |bits| {
        state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        let word = state.rotate_left(29);
        [word, word & 63, !(word & 63), word << 12][(state >> 62) as usize] & ones(bits)
    };
    for (&op, bits) in Op::ALL.iter().flat_map(|op| [16, 32, 64].map(|bits| (op, bits))).cycle().take(60_000) {
        let (width, values) = (Width::new(bits), [(); 3].map(|()| random(bits)));
        let Some(exact) = evaluate(&width, op, values) else { continue };
        let partly = values.map(|value| {
            let doubt = random(bits) & random(bits) & random(bits);
            KnownBits { min: value & !doubt, max: value | doubt }
        });
        let known = known_bits::transfer(&width, op, partly);
        assert_eq!(known.join(KnownBits::constant(exact)), known, "{op:?} of {values:x?} at {bits} bits");

        let (demanded, mut changed) = (random(bits), values);
        for (index, mask) in demanded_bits::transfer(&width, op, demanded, partly).into_iter().enumerate() {
            changed[index] ^= if partly[index].as_constant().is_some() { 0 } else { random(bits) & !mask };
        }
        assert_eq!(
            (evaluate(&width, op, changed).unwrap() ^ exact) & demanded,
            0,
            "{op:?} of {values:x?} at {bits} bits"
        );
    }
}
