//! The verifier.

use super::encoding::check_encoding;
use super::kills::check_kills;
use super::objects::check_frame_indexes;
use super::operands::check_operands;
use super::physical::check_physical_reads;
use super::{Fault, Illegal, check_ssa};
use crate::analysis::Cfg;
use crate::mir::{Block, Error, ErrorKind, Function, Inst, InstFlags, Operand, check_shape};
use crate::target::{Opcode, OpcodeFlags};
use crate::text::check_kept_text;

/// Checks a function, and returns its first fault. A function that passes has:
///
/// - operands of the number, kinds and classes that each opcode asks for, in a form that the CPU can encode;
/// - offsets and other fields that fit, and flags that suit a read or a definition;
/// - well-formed memory operands and types;
/// - a declared stack object for each frame index;
/// - one definition for each virtual register, which dominates its uses;
/// - PHIs at the start of blocks, with a value for each predecessor, and terminators at the end;
/// - each branch target among its block's successors;
/// - no read of a register after a `killed` or `dead` flag;
/// - no read of a physical register that holds no value, if its text says `tracksRegLiveness`.
#[doc = example!(
    "mirfold::verify(&function)?;"
    r#"builder.define("vgpr_32", "V_ADD_U32_e64", &[1000.into(), 1.into(), 0.into()])?;"#
    r#"assert!(mirfold::verify(&builder.finish()?).unwrap_err().message().contains("no literal on gfx900"));"#
)]
pub fn verify(function: &Function) -> Result<(), Error> {
    for inst in function.all_insts() {
        let shape = check_shape(function.target(), function.opcode(inst), function.operands(inst));
        shape.map_err(|cause| Error::new(function.inst(inst).line, cause).of_kind(ErrorKind::Illegal))?;
    }
    let cfg = Cfg::new(function);
    check_ssa(function, &cfg)?;
    for block in function.blocks() {
        check_terminators(function, block)?;
    }
    if let Some(error) = illegal_instructions(function).next() {
        return Err(error);
    }
    for inst in function.all_insts() {
        check_operands(function, inst)?;
    }
    check_kept_text(function)?;
    check_frame_indexes(function)?;
    check_kills(function, &cfg)?;
    check_physical_reads(function)
}

/// Judges an instruction of the function, with its registers' classes as they are.
pub(crate) fn check_as_it_is(function: &Function, inst: Inst) -> Result<(), Illegal> {
    let opcode = function.opcode(inst);
    if opcode.is_debug() {
        return Ok(());
    }
    match check_encoding(function, function.desc(inst), function.operands(inst))?.narrowings.first() {
        Some(&(_, _, position)) => match function.desc(inst).class(position as usize) {
            Some(wanted) => Err(Fault::WrongClass(wanted).at(position as usize)),
            None => Err(Fault::NoSuchPart.at(position as usize)),
        },
        None => Ok(()),
    }
}

pub(crate) fn illegal_instructions(function: &Function) -> impl Iterator<Item = Error> {
    function.all_insts().filter_map(|inst| fault_at(function, inst))
}

/// The instructions that no bytes stand for, each with the reason. The function may be at any stage.
#[cfg(feature = "cli")]
pub(crate) fn unencodable_instructions(function: &Function) -> impl Iterator<Item = (Inst, String)> {
    function.all_insts().filter_map(|inst| {
        let (opcode, operands) = (function.opcode(inst), function.operands(inst));
        let has_objects = operands.iter().any(|operand| matches!(operand, Operand::FrameIndex(_)));
        if opcode.is_generic() || has_objects || check_shape(function.target(), opcode, operands).is_err() {
            return None;
        }
        // Further implicit operands only tell of liveness.
        let desc = function.desc(inst);
        let own = operands.len().min(desc.slots().len() + desc.writes().len() + desc.reads().len());
        let illegal = check_encoding(function, desc, &operands[..own]).err()?;
        if is_only_avoided(desc, operands, illegal) {
            return None;
        }
        let name = function.target().opcode_name(opcode);
        Some((inst, format!("{name} has no encoding: {}", illegal.explain(function, opcode, operands))))
    })
}

/// Whether LLVM has an encoding for an instruction that the passes would not make.
#[cfg(feature = "cli")]
fn is_only_avoided(desc: crate::target::Desc, operands: &[Operand], illegal: Illegal) -> bool {
    let element = |position: usize| desc.slots().get(position).and_then(|slot| slot.element);
    let number = |position: usize| operands.get(position).and_then(Operand::as_imm);
    let at = illegal.position;
    match illegal.fault {
        // CPUs may read these, and the high half of a 32-bit literal, in different ways.
        Fault::Misread => true,
        Fault::TooWide => {
            let is_word = number(at).is_some_and(|value| u32::try_from(value).is_ok() || i32::try_from(value).is_ok());
            // Late passes put a whole 64-bit number where its low part is read, and the encoder takes that part.
            is_word || element(at).is_some_and(|element| element.bits() <= 32)
        }
        // An f64 source may share the 64-bit literal that its opcode always carries.
        Fault::LiteralTaken(holder) => {
            let holder = holder as usize;
            number(at).is_some() && number(at) == number(holder) && element(at) == element(holder)
        }
        _ => false,
    }
}

/// Why an instruction of the function is illegal, if it is.
pub(crate) fn fault_at(function: &Function, inst: Inst) -> Option<Error> {
    let cause = check_as_it_is(function, inst).err()?.explain(function, function.opcode(inst), function.operands(inst));
    Some(function.error_at(inst, cause))
}

fn check_terminators(function: &Function, block: Block) -> Result<(), Error> {
    let mut successors: Vec<Block> = function.successors(block).collect();
    successors.sort_unstable();
    let mut terminated = false;
    for inst in function.insts(block) {
        let data = function.inst(inst);
        if data.opcode.is_debug() || data.opcode == Opcode::PHI || data.flags.contains(InstFlags::IN_BUNDLE) {
            continue;
        }
        let is_terminator = function.is(inst, OpcodeFlags::TERMINATOR);
        if terminated && !is_terminator {
            return Err(function.error_at(inst, "it comes after a terminator"));
        }
        terminated = is_terminator;
        let mut targets = function.operands(inst).iter().filter_map(Operand::as_block);
        if is_terminator && targets.any(|target| successors.binary_search(&target).is_err()) {
            return Err(function.error_at(inst, "it names a block that is no successor"));
        }
    }
    Ok(())
}
